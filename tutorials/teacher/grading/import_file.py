"""The class list with the marks filled in, as the platform that wrote it takes it back."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from tutorials.teacher.grading.class_list import (
    HEADERS,
    POINTS,
    POINTS_POSSIBLE,
    ClassList,
    Person,
    points_rows,
    worksheet_columns,
)
from vsel_scratch.errors import InputError

# Canvas reads no marks from a column whose name holds one of these, and puts such columns last.
TOTALS = re.compile(r"(Current|Final|Override) (Score|Points|Grade)")
EXCUSED = "EX"


@dataclass(frozen=True)
class ImportFile:
    table: pd.DataFrame
    column: str
    points: str  # for full marks, as the file writes it: 10.00 or 10,00
    is_new: bool

    def filled(self, percents: Mapping[Person, float]) -> list[list[str]]:
        """Every other cell stays as it is. In Canvas, an emptied one would delete a mark."""
        table = self.table.copy()
        for person, percent in percents.items():
            if not self.is_excused(person):
                mark = f"{percent / 100 * float(self.points.replace(',', '.')):.2f}"
                table.loc[person.row, self.column] = mark.replace(".", ",") if "," in self.points else mark
        return [list(table.columns), *table.to_numpy().tolist()]

    def is_excused(self, person: Person) -> bool:
        return self.table.loc[person.row, self.column].strip().upper() == EXCUSED


def plan_import(class_list: ClassList, name: str, points: float | None) -> ImportFile | None:
    """The marks go into the assignment called `name`, which is added if it is new.

    A Moodle worksheet is that of one assignment. If that is not graded in points, there is nothing to import.
    """
    table = class_list.table.copy()
    if class_list.platform == "Moodle":
        students = table.loc[[person.row for person in class_list.people]]
        columns = worksheet_columns(students)
        return ImportFile(table, columns[0], students[columns[1]].iloc[0], False) if columns else None
    column = _assignment(table, name)
    if is_new := column not in table:
        totals = [i for i, other in enumerate(table.columns) if TOTALS.search(other)]
        table.insert(min(totals, default=len(table.columns)), column, "")
    table[table == POINTS_POSSIBLE] = f"    {POINTS_POSSIBLE}"  # Canvas's indent, which the reading drops
    maxima = points_rows(table)
    maximum = f"{points or 100:.2f}"
    if is_new:
        table.loc[maxima, column] = maximum
    elif len(maxima):
        maximum = table.loc[maxima[0], column].strip()
        if not POINTS.fullmatch(maximum) or not maximum.strip("0.,"):
            raise InputError(f"the Points Possible of {column!r} are {maximum!r}, and no number above 0")
    return ImportFile(table, column, maximum, is_new)


def _assignment(table: pd.DataFrame, name: str) -> str:
    """Canvas adds the assignment's number to its title, as in "Week 1 (4711)". `name` may leave it out."""
    name = " ".join(name.split())
    title = re.compile(rf"{re.escape(name)}( \(\d+\))?", re.IGNORECASE)
    columns = [name] if name in table else [column for column in table.columns if title.fullmatch(column)]
    if len(columns) > 1:
        raise InputError(
            f"--column {name!r} could mean {' or '.join(map(repr, columns))}; give the whole name"
        )
    column = columns[0] if columns else name
    about_students = {"section", "sis user id", "sis login id", "integration id", "root account"}
    if not name or TOTALS.search(column) or column.lower() in about_students.union(*HEADERS.values()):
        raise InputError(f"{column!r} cannot hold marks; name another --column")
    return column
