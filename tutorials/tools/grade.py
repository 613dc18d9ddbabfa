"""Grade a folder of submissions into a CSV file: a row for each student and lesson.

    python tutorials/tools/grade.py SUBMISSIONS --out grades.csv

Each student has a subfolder, with lesson_01.py and so on anywhere inside it. Every file is graded in a
process of its own, under a time limit. That contains accidents; it is no defence against malice.
"""

import argparse
import csv
import os
import re
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

from vsel_scratch.cli.arguments import names, positive_number
from vsel_scratch.cli.predict import as_spreadsheet_text
from vsel_scratch.study.workers import available_cores

CHECKS = Path(__file__).resolve().parents[1] / "checks"
LESSONS = sorted(path.stem.removeprefix("test_") for path in CHECKS.glob("test_*.py"))


def grade(student: Path, lesson: str, seconds: float) -> tuple[int, int, str, str]:
    """Checks passed, checks in all, the status, and the first failure's hint."""
    checks = CHECKS / f"test_{lesson}.py"
    total = len(re.findall(r"^def test_", checks.read_text(encoding="utf-8"), re.MULTILINE))
    # The shallowest match, so that an editor's backup folder does not count.
    files = sorted(student.rglob(f"lesson_{lesson}.py"), key=lambda path: (len(path.parts), path))
    if not files:
        return 0, total, "missing", ""
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch) / "report.xml"
        command = [sys.executable, "-B", "-m", "pytest", "-s", str(checks), f"--junitxml={report}"]
        process = subprocess.Popen(
            [*command, f"--answers={files[0].parent.resolve()}"],
            cwd=scratch,
            env=os.environ | {"MPLBACKEND": "Agg"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            return 0, total, "timed out", f"It ran for more than {seconds:g} seconds."
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # and whatever it started
            process.wait()
        cases = list(ElementTree.parse(report).iter("testcase")) if report.exists() else []
    if len(cases) != total or process.returncode not in (0, 1):
        return 0, total, "crashed", "It ended the grading process."
    failures = [case[0].text or "" for case in cases if len(case)]
    return total - len(failures), total, "graded", " ".join(failures[0].split())[:300] if failures else ""


def main() -> None:
    parser = argparse.ArgumentParser(description="Grade a folder of submissions into a CSV file.")
    parser.add_argument("submissions", type=Path, help="a folder with a subfolder for each student")
    parser.add_argument("--out", type=Path, default=Path("grades.csv"))
    parser.add_argument("--lessons", type=names, default=LESSONS, metavar="01,02", help="default: all")
    parser.add_argument("--seconds", type=positive_number, default=120, help="the limit for one file (120)")
    args = parser.parse_args()
    students = sorted(path for path in args.submissions.glob("[!._]*") if path.is_dir())
    if not students:
        parser.error(f"{args.submissions} has no subfolders; give each student one")
    if unknown := set(args.lessons) - set(LESSONS):
        parser.error(f"there is no lesson {min(unknown)}; choose from {', '.join(LESSONS)}")
    jobs = [(student, lesson) for student in students for lesson in args.lessons]
    try:
        file = args.out.open("w", newline="", encoding="utf-8-sig")
    except OSError as error:
        parser.error(f"cannot write {args.out}: {error.strerror}")
    with file, ThreadPoolExecutor(available_cores()) as pool:
        writer = csv.writer(file)
        writer.writerow(["student", "lesson", "passed", "total", "status", "first_failure"])
        grades = [pool.submit(grade, student, lesson, args.seconds) for student, lesson in jobs]
        for (student, lesson), future in zip(jobs, grades, strict=True):
            row = future.result()
            writer.writerow(as_spreadsheet_text(str(cell)) for cell in (student.name, lesson, *row))
            print(f"{student.name}, lesson {lesson}: {row[0]} of {row[1]}, {row[2]}", file=sys.stderr)
    print(f"Wrote {args.out}")


if __name__ == "__main__":
    main()
