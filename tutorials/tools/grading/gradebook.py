"""What grading writes: grades.csv, gradebook.csv, and a page of feedback for each student."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean

import jinja2

from tutorials.tools.grading.marking import Mark, Work
from tutorials.tools.grading.roster import file_name
from vsel_scratch.cli.predict import as_spreadsheet_text
from vsel_scratch.files import atomic_write

Results = Sequence[tuple[Work, Sequence[Mark]]]
GRADEBOOK, FEEDBACK = "gradebook.csv", "feedback"
_LOADERS = [jinja2.FileSystemLoader(Path(__file__).parent), jinja2.PackageLoader("vsel_scratch.report")]
_PAGES = jinja2.Environment(
    loader=jinja2.ChoiceLoader(_LOADERS), autoescape=True, undefined=jinja2.StrictUndefined
)


def write_grades(path: Path, results: Results) -> None:
    rows = (
        [work.person.label, mark.lesson, mark.passed, mark.total, mark.status, mark.first_failure]
        for work, marks in results
        for mark in marks
    )
    _write_table(path, ["student", "lesson", "passed", "total", "status", "first_failure"], rows)


def write_gradebook(path: Path, results: Results, counted: Sequence[str]) -> None:
    """A row for each student: the percentage of each lesson's checks, and their mean over the `counted` lessons."""
    lessons = [f"lesson_{mark.lesson}" for mark in results[0][1]]
    rows = []
    for work, marks in results:
        troubles = [f"Lesson {m.lesson}: {m.status}." for m in marks if m.status not in ("graded", "missing")]
        percents = [f"{percent:.1f}" for percent in (*(m.percent for m in marks), _mean(marks, counted))]
        person = work.person
        rows.append(
            [person.label, person.id, person.email, *percents, " ".join([*troubles, *work.notes])[:2000]]
        )
    _write_table(path, ["student", "id", "email", *lessons, "percent", "notes"], rows)


def write_feedback(folder: Path, results: Results, counted: Sequence[str]) -> None:
    folder.mkdir(exist_ok=True)
    taken: set[str] = set()
    for work, marks in results:
        name = file_name(work.person.label)
        while name.casefold() in taken:
            name += "+"
        taken.add(name.casefold())
        page = _PAGES.get_template("feedback.html").render(
            title=f"Feedback for {work.person.name}",
            notes=work.notes,
            marks=marks,
            counted=counted,
            percent=_mean(marks, counted),
        )
        with atomic_write(folder / f"{name}.html") as file:
            file.write(page.encode(errors="replace"))


def _mean(marks: Sequence[Mark], counted: Sequence[str]) -> float:
    return fmean(mark.percent for mark in marks if mark.lesson in counted)


def _write_table(path: Path, header: list[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO(newline="")
    csv.writer(text).writerows([header, *([as_spreadsheet_text(str(cell)) for cell in row] for row in rows)])
    with atomic_write(path) as file:
        file.write(text.getvalue().encode("utf-8-sig", errors="replace"))  # the mark tells Excel the encoding
