"""Make a copy of the project for students: fresh exercises, and no solutions or teacher's guide.

python tutorials/tools/student_copy.py FOLDER
"""

import argparse
import shutil
from pathlib import Path

from stubs import BLANKS, TUTORIALS, write_stubs

CONTENTS = ("vsel_scratch", "data", "docs", "tutorials", "tests", "Makefile", "README.md", "pyproject.toml")
WELCOME = "\n**Students, start here:** run `make lab`, and read how [the course](docs/course.md) works.\n"
LEFT_OUT = shutil.ignore_patterns(
    "solutions",
    "exercises",
    "teaching.md",
    "build_course.py",
    "test_course.py",
    "*.ipynb",
    "__pycache__",
    ".*",
)


def make_copy(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for source in (TUTORIALS.parent / name for name in CONTENTS):
        if source.is_dir():
            shutil.copytree(source, folder / source.name, ignore=LEFT_OUT)
        else:
            shutil.copy(source, folder)
    for name in ("exercises", BLANKS):
        write_stubs(folder / "tutorials" / name)
    title, *lines = (folder / "README.md").read_text(encoding="utf-8").splitlines(keepends=True)
    for_students = (line for line in lines if "teaching.md" not in line)
    (folder / "README.md").write_text("".join([title, WELCOME, *for_students]), encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Make a copy of the project for students.")
    parser.add_argument("folder", type=Path, help="a new or empty folder")
    folder = parser.parse_args().folder.resolve()
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        parser.error(f"{folder} is not empty; name a new folder")
    if any(folder.is_relative_to(TUTORIALS.parent / name) for name in CONTENTS):
        parser.error(f"{folder} is inside what would be copied; name a folder elsewhere")
    make_copy(folder)
    print(f"The student copy is in {folder}")
