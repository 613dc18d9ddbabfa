"""From what a platform exports to the gradebook."""

import csv
import io
import json
import subprocess
import sys
import zipfile

import pytest

from tutorials.tools.grade import gather
from tutorials.tools.grading.exports import sort_export
from tutorials.tools.grading.marking import mark
from tutorials.tools.grading.roster import identify, read_class_list
from vsel_scratch.course import lessons
from vsel_scratch.errors import InputError

SOLUTION = (lessons.TUTORIALS / "solutions" / "lesson_08.py").read_text(encoding="utf-8")
NOTEBOOK = json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in SOLUTION.split("# %%\n")]})
MOODLE = "Student A_17_assignsubmission_file"


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def sorted_work(export, tmp_path):
    submissions, strays = sort_export(export, tmp_path / "scratch")
    return gather(submissions, [], ["08"]), strays


def grade(*arguments):
    command = [sys.executable, lessons.TUTORIALS / "tools" / "grade.py", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("as_zip", [False, True])
@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("Student A", {f"{MOODLE}/lesson_08.py": SOLUTION}),
        ("Student A", {f"{MOODLE}_/08_hidden_leaks.ipynb": NOTEBOOK}),
        ("Student A", {f"{MOODLE}_LESSON_8.PY": SOLUTION.replace("\n", "\r\n").encode("utf-8-sig")}),
        (
            "Student A",
            {f"{MOODLE}/work.ZIP": zipped({"a\\b\\Untitled.ipynb": NOTEBOOK, "__MACOSX/._a.py": "\0"})},
        ),
        ("astudent", {"astudent_17_9001_lesson_08-1.py": SOLUTION}),
        (
            "astudent",
            {"astudent_17_9001_all.zip": zipped({"inner.zip": zipped({"../../homework.py": SOLUTION})})},
        ),
        ("a", {"a.zip": zipped({"lesson_08.py": SOLUTION})}),
        ("a", {"a/lesson_08.py": lessons.blank("08"), "a/lesson_08 (1).py": SOLUTION, "z/": ""}),
        (
            "a",
            {"a/lesson_08.py": SOLUTION, "a/.ipynb_checkpoints/lesson_08.py": SOLUTION + "# old", "z/": ""},
        ),
    ],
)
def test_a_submission_is_found_in_every_layout(name, files, as_zip, tmp_path):
    if as_zip:
        export = write(tmp_path, {"export.zip": zipped(files)}) / "export.zip"
    else:
        export = write(tmp_path / "export", {path: text for path, text in files.items() if path[-1] != "/"})
    (work, *_), strays = sorted_work(export, tmp_path)
    assert (work.person.label, work.notes, strays) == (name, [], [])
    assert work.found.answers["08"].written == len(lessons.exercises("08"))


@pytest.mark.parametrize(
    ("files", "names"),
    [
        ({"lesson_08.py": SOLUTION}, ["export"]),
        ({"my-course/08_hidden_leaks.ipynb": NOTEBOOK, "my-course/reference/a.py": ""}, ["export"]),
        ({"my-course/08_hidden_leaks.ipynb": NOTEBOOK, "my-course/old/a.py": ""}, ["export"]),
        ({"class/a/lesson_08.py": SOLUTION, "class/b/lesson_08.py": SOLUTION}, ["a", "b"]),
        ({"a_1_10_lesson_08.py": "", "a_2_11_lesson_08.py": ""}, ["a 1", "a 2"]),
    ],
)
def test_whose_zip_it_is(files, names, tmp_path):
    works, _ = sorted_work(write(tmp_path, {"export.zip": zipped(files)}) / "export.zip", tmp_path)
    assert [work.person.label for work in works] == names


def test_the_later_copy_is_graded_and_the_other_is_named(tmp_path):
    files = {"a/lesson_08.py": SOLUTION + "# 0", "a/lesson_08 (2).py": SOLUTION, "notes.txt": ""}
    (work,), strays = sorted_work(write(tmp_path / "in", files), tmp_path)
    assert (work.notes, strays) == (["lesson_08 (2).py was graded, not lesson_08.py."], ["notes.txt"])


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("class.txt", "Żółta Uczennica\r\n\r\nStudent B\r\n"),
        ("class.csv", '\ufeff"First name","Last name","ID number"\nŻółta,Uczennica,7\nStudent,B,8\n'),
        (
            "class.csv",
            "Identifier;Full name;Grade\nParticipant 7;Żółta Uczennica;\nParticipant 8;Student B;\n",
        ),
        (
            "class.csv",
            'Student,ID,Work\n    Points Possible,,10\n"Uczennica, Żółta",7,\n"B, Student",8,\n"Student, Test",9,\n',
        ),
        ("class.csv", "Name\nŻółta Uczennica\nStudent B\n"),
    ],
)
def test_a_class_list_knows_its_people_by_any_platform_s_spelling(file, text, tmp_path):
    first, second = people = read_class_list(write(tmp_path, {file: text}) / file)
    names = "Żółta Uczennica", "uczennicażółta", "uczennicazolta", "bstudent", "Student C"
    assert [identify(people, name, "7") for name in names] == [first, first, first, second, None]


def test_namesakes_are_told_apart_by_number_or_not_at_all(tmp_path):
    path = write(
        tmp_path, {"class.csv": "Name,ID\nStudent A,1\nStudent A,2\n", "class.txt": "\u00c9\ne\u0301\n"}
    )
    people = read_class_list(path / "class.csv")
    assert identify(people, "Student A", "2").label == "Student A 2" and not identify(
        people, "Student A", "3"
    )
    with pytest.raises(InputError, match="2 people called"):
        read_class_list(path / "class.txt")


def test_a_personal_capstone_comes_first_and_needs_its_key(tmp_path):
    source = (lessons.TUTORIALS / "solutions" / "lesson_capstone.py").read_text(encoding="utf-8")
    book = json.dumps({"cells": [{"cell_type": "code", "source": source}]})
    export = write(tmp_path / "in", {"a/capstone.ipynb": book, "a/my_capstone.ipynb": book})
    (work,), _ = sorted_work(export, tmp_path)
    marks = [mark(work, "capstone", 60, 1, keys) for keys in (None, tmp_path / "keys")]
    assert [(each.file, each.status) for each in marks] == [("my_capstone.ipynb", "no key")] * 2


def test_from_an_export_to_the_gradebook(tmp_path):
    endless = "\ndef forward_split(times, n_test, gap):\n    while n_test == 1: pass\n    assert 0, '<b>=1'\n"
    files = {
        "astudent_1_10_08_hidden_leaks.ipynb": NOTEBOOK,
        "bstudent_LATE_2_11_lesson_08.py": "from tools import *",
        "bstudent_LATE_2_12_tools-1.py": SOLUTION,
        "cstudent_3_13_lesson_08.py": SOLUTION + endless.replace("n_test == 1", "False") + "while True: pass",
        "dstudent_4_14_answers.zip": "not a zip",
        "=formula/lesson_08.pdf": "",
    }
    names = "Name,ID\n" + "".join(f"Student {letter},{i}\n" for i, letter in enumerate("ABCDE", start=1))
    write(tmp_path, {"export.zip": zipped(files), "class.csv": names})
    options = "--lessons", "8", "--seconds", "8", "--class-list", tmp_path / "class.csv"
    result = grade(tmp_path / "export.zip", *options, "--out", tmp_path / "week" / "grades.csv")
    assert result.returncode == 0 and "answers.zip was not understood" in result.stderr
    grades, book = table(tmp_path / "week" / "grades.csv"), table(tmp_path / "week" / "gradebook.csv")
    assert list(grades[0]) == ["student", "lesson", "passed", "total", "status", "first_failure"]
    assert [(row["student"], row["status"]) for row in grades] == [
        ("Student A", "graded"),
        ("Student B", "graded"),
        ("Student C", "timed out"),
        ("Student D", "not understood"),
        ("Student E", "missing"),
        ("'=formula", "not understood"),
    ]
    percents = [float(row["percent"]) for row in book]
    assert percents[:2] + percents[3:] == [100, 100, 0, 0, 0] and 0 < percents[2] < 100
    assert len({row["total"] for row in grades}) == 1 and book[1]["notes"] == "Handed in late."
    page = (tmp_path / "week" / "feedback" / "Student C.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;=1" in page and "<b>" not in page and len(list(tmp_path.glob("week/feedback/*"))) == 6


def test_grading_draws_inputs_that_practice_does_not(tmp_path):
    write(tmp_path, {"in/a/notes.txt": ""})
    seeds = {
        grade(tmp_path / "in", "--lessons", "8", "--out", tmp_path / "g.csv").stdout.split()[-1] for _ in "12"
    }
    assert len(seeds - {"0"}) == 2


@pytest.mark.parametrize(
    ("name", "cause"),
    [("none.zip", "there is no"), ("cut.zip", "cannot be unzipped"), ("empty", "no submissions")],
)
def test_a_bad_export_is_named(name, cause, tmp_path):
    write(tmp_path, {"cut.zip": zipped({"a/lesson_08.py": SOLUTION})[:-30], "empty/notes.txt": ""})
    with pytest.raises(InputError, match=cause):
        sort_export(tmp_path / name, tmp_path / "scratch")
