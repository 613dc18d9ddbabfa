"""One student's marks: which of their files answer which lesson, and what the checks make of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from tutorials.tools.grading.exports import Submission
from tutorials.tools.grading.roster import Person
from vsel_scratch.course.answers import Found, files_of, find_answers, is_personal, lesson_in_name
from vsel_scratch.course.lessons import TUTORIALS
from vsel_scratch.course.student import Student
from vsel_scratch.course.verdicts import Verdict, check_files, count_checks, run_checks

TEACHERS_CHECKS = TUTORIALS / "teacher" / "checks"
HANDED_OUT = {"makefile", "my_capstone.csv", *(path.name for path in TUTORIALS.glob("*.py"))}


@dataclass(frozen=True)
class Mark:
    lesson: str
    total: int
    status: str
    verdicts: Sequence[Verdict] = ()
    file: str = ""
    remark: str = ""

    @property
    def passed(self) -> int:
        return sum(verdict.passed for verdict in self.verdicts)

    @property
    def percent(self) -> float:
        return 100 * self.passed / self.total

    @property
    def first_failure(self) -> str:
        first = next((verdict.hint for verdict in self.verdicts if verdict.hint), self.remark)
        return " ".join(first.split())[:300]


@dataclass
class Work:
    """What one person handed in."""

    person: Person
    folder: Path | None = None
    found: Found = field(default_factory=Found)
    notes: list[str] = field(default_factory=list)

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.folder or "").as_posix()


def look_through(person: Person, submission: Submission, lessons: Sequence[str]) -> Work:
    found = find_answers(submission.folder)
    work = Work(person, submission.folder, found, ["Handed in late."] * submission.late)
    found.not_understood |= submission.not_understood
    others = [path for path in files_of(submission.folder) if path not in found.understood]
    code = [
        *found.sources.values(),
        *(p.read_bytes().decode(errors="replace") for p in others if p.suffix == ".py"),
    ]
    imported = set(re.findall(r"\w+", " ".join(re.findall(r"(?m)^\s*(?:import|from) .*", "\n".join(code)))))
    for path in others:
        is_helper = path.suffix == ".py" and path.stem in {*imported, "__init__"}
        if not is_helper and path.name.lower() not in HANDED_OUT:
            is_code = path.suffix.lower() in (".py", ".ipynb")
            reason = (
                "it defines no lesson's functions" if is_code else "only .py, .ipynb and .zip files are read"
            )
            found.not_understood.setdefault(path, reason)
    work.notes += [
        f"{work.name_of(path)} was not understood: {why}." for path, why in found.not_understood.items()
    ]
    for lesson in lessons:
        for path in found.passed_over.get(lesson, []):
            work.notes.append(
                f"{work.name_of(found.answers[lesson].path)} was graded, not {work.name_of(path)}."
            )
    return work


def mark(work: Work, lesson: str, seconds: float, seed: int, keys: Path | None) -> Mark:
    """`keys` has a folder for each student's own capstone, if they had one."""
    files, found = check_files(lesson, TEACHERS_CHECKS), work.found
    if lesson not in found.answers:
        # A file whose name says nothing may be the answer, unless the student's answers are elsewhere.
        meant = (lesson,) if found.answers else (lesson, None)
        doubts = [(path, why) for path, why in found.not_understood.items() if lesson_in_name(path) in meant]
        remark = " ".join(f"{work.name_of(path)}: {why}." for path, why in doubts)
        return Mark(lesson, _total(lesson), "not understood" if doubts else "missing", remark=remark)
    path = found.answers[lesson].path
    handout = keys / work.person.label if keys and lesson == "capstone" else None
    if handout and not handout.is_dir():
        return Mark(
            lesson, _total(lesson), "no key", (), work.name_of(path), f"{keys} has no key of this name."
        )
    if is_personal(path) and not keys:
        return Mark(lesson, _total(lesson), "no key", (), work.name_of(path), "Grade it with --capstones.")
    with Student(seconds) as student:
        student.load(lesson, found.sources, [path.parent, *filter(None, [work.folder])])
        verdicts = run_checks(files, student, seed, handout)
    troubles = [each.status for each in verdicts] + [each.status for each in student.bad_statements.values()]
    status = next((status for status in troubles if status != "graded"), "graded")
    remarks = (
        f"A line outside the functions was left out. {failure}" for failure in student.bad_statements.values()
    )
    return Mark(lesson, len(verdicts), status, verdicts, work.name_of(path), next(remarks, ""))


@cache
def _total(lesson: str) -> int:
    return count_checks(check_files(lesson, TEACHERS_CHECKS))
