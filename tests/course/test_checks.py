"""The checks pass the solutions and other right answers, and fail the blanks and typical mistakes.

Each lesson's other answers are in answers/lesson_NN.py, as edits of its solution:
MISTAKES has (old, new, a phrase of the hint), and OTHER_WAYS has (old, new).
"""

import runpy
from pathlib import Path

import pytest

from vsel_scratch.course import lessons
from vsel_scratch.course.student import Student
from vsel_scratch.course.verdicts import check_files, with_checks


@pytest.fixture(scope="module")
def student():
    with Student(120) as student:
        yield student


def faults(lesson, student, checks):
    """What the lesson's checks get wrong."""

    def run(source, seed=0, only=None):
        student.load(lesson, {lesson: source})
        return checks.run(student, seed, only=only)

    def first_hint(old, new):
        """Only the checks of the edited function are run."""
        assert solution.count(old) == 1, old
        name = solution[: solution.index(old) + len(old)].rpartition("\ndef ")[2].partition("(")[0]
        only = [verdict.check for verdict in solved if name in verdict.exercises] or None
        return next((each.hint for each in run(solution.replace(old, new), only=only) if each.hint), None)

    solution = (lessons.TUTORIALS / "solutions" / lessons.module_file(lesson)).read_text(encoding="utf-8")
    solved = list(run(solution, seed=1))  # a seed that practice does not use
    yield from (f"The solution fails {each.check}: {each.hint}" for each in solved if not each.passed)
    checked = {name for verdict in solved for name in verdict.exercises}
    yield from (f"{name} is unchecked, or no exercise" for name in checked ^ set(lessons.exercises(lesson)))
    for verdict in run(lessons.blank(lesson)):
        if not str(verdict.hint).startswith("Not written yet:"):
            yield f"On the blank, {verdict.check} says: {verdict.hint}"
    others = runpy.run_path(str(Path(__file__).parent / "answers" / lessons.module_file(lesson)))
    for old, new, phrase in others["MISTAKES"]:
        if phrase not in ((hint := first_hint(old, new)) or ""):
            yield f"The mistake {new!r} should draw {phrase!r}, and draws: {hint}"
    for old, new in others["OTHER_WAYS"]:
        if hint := first_hint(old, new):
            yield f"The right answer {new!r} fails: {hint}"


@pytest.mark.parametrize("lesson", lessons.LESSONS)
def test_the_checks_tell_right_answers_from_wrong_ones(lesson, student):
    files = check_files(lesson, lessons.TUTORIALS / "teacher" / "checks")
    found = with_checks(files, lambda checks: list(faults(lesson, student, checks)))
    assert not found, "\n".join(found)
