"""Search all that students receive for answers: the wheel, a course folder and the student copy.

The site is made of the same lessons, pages and source; its own test sees that it adds no teacher's page.
"""

import ast
import json
import re
import subprocess
import sys
import zipfile

import pytest
from hatchling.builders.wheel import WheelBuilder

from tutorials.tools.student_copy import make_copy
from vsel_scratch.course import lessons
from vsel_scratch.course.folder import write_course

ROOT = lessons.TUTORIALS.parent
TEXT = (".py", ".ipynb", ".md", ".html", ".txt", ".json", ".toml", ".sh", "")
TEACHERS = re.compile(r"(^|/)(solutions|teacher|survivors)/|teaching\.md|grading\.md|build_course|key\.json")


@pytest.fixture(scope="module")
def received(tmp_path_factory):
    folder = tmp_path_factory.mktemp("received")
    (wheel,) = WheelBuilder(str(ROOT)).build(
        directory=str(tmp_path_factory.mktemp("dist")), versions=["standard"]
    )
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "wheel")
    write_course(folder / "course")
    make_copy(folder / "copy")
    return folder


@pytest.fixture(scope="module")
def texts(received):
    def text(path):
        if path.suffix == ".ipynb":
            return "\n".join("".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"])
        return path.read_text(encoding="utf-8") if path.suffix in TEXT else ""

    return {
        path.relative_to(received).as_posix(): text(path) for path in received.rglob("*") if path.is_file()
    }


def squeezed(text):
    return "".join(re.sub("#.*", "", text).split())


def test_no_file_is_the_teacher_s(texts):
    assert len(texts) > 500 and not list(filter(TEACHERS.search, texts))


def test_the_copy_has_every_page_that_its_readme_links_to(texts):
    pages = set(re.findall(r"\]\(([\w/-]+\.md)", texts["copy/README.md"]))
    assert "CHANGELOG.md" in pages and {f"copy/{page}" for page in pages} <= set(texts)


def test_no_solution_s_body_is_anywhere(texts):
    everything, searched = "".join(map(squeezed, set(texts.values()))), []
    for lesson in lessons.LESSONS:
        source = (lessons.TUTORIALS / "solutions" / lessons.module_file(lesson)).read_text(encoding="utf-8")
        for node in ast.parse(source).body:
            if getattr(node, "name", "") in lessons.exercises(lesson):
                body = "\n".join(source.splitlines()[node.body[1].lineno - 1 : node.end_lineno])
                searched.append((node.name, squeezed(body) in everything))
    assert len(searched) > 50 and [name for name, is_there in searched if is_there] == []


def test_only_the_capstone_s_own_text_names_its_columns_and_it_passes_no_verdict(texts):
    naming = {
        name.rpartition("/")[2] for name, text in texts.items() if re.search("nurse_calls|risk_score", text)
    }
    assert naming == {"capstone.py", "capstone.ipynb"}
    lines = texts["course/capstone.ipynb"].splitlines()
    assert [
        line for line in lines if re.search("nurse_calls|risk_score", line) and not line.startswith("| `")
    ] == []


@pytest.mark.slow
@pytest.mark.parametrize("place", ["wheel", "copy"])
def test_the_course_can_be_written_and_checked_from_what_students_have(place, received, tmp_path):
    def vsel(*arguments):
        command = [sys.executable, "-B", "-m", "vsel_scratch", *arguments]  # the package in `cwd` comes first
        return subprocess.run(
            command, cwd=received / place, capture_output=True, encoding="utf-8", check=False
        )

    assert vsel("course", tmp_path).returncode == 0
    ours, theirs = ({p.name: p.read_bytes() for p in f.glob("*.*")} for f in (received / "course", tmp_path))
    assert ours == theirs
    assert "to do  group_split" in vsel("check", "08", "--answers", tmp_path).stdout
