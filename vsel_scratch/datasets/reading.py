"""Read a table from a file. Every command reads its input here."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from vsel_scratch.errors import InputError, unknown

MISSING = ["", "?"]


def find_column(columns: Iterable[str], name: str) -> str:
    """The column that `name` means: itself, or the only one that differs from it in letter case."""
    columns = list(columns)
    if name in columns:
        return name
    matches = [column for column in columns if column.casefold() == name.strip().casefold()]
    if len(matches) != 1:
        raise unknown("column", name, columns)
    return matches[0]


def read_table(path: str | Path, *, text: Iterable[str] = ()) -> pd.DataFrame:
    """Read a table. A column of numbers becomes float64 and any other stays text; a missing cell is NaN.

    The columns named in `text` stay text even if they hold numbers. A name that the file lacks is ignored.
    """
    try:
        frame = pd.read_csv(path, dtype=str, keep_default_na=False, encoding="utf-8-sig")
    except (OSError, EOFError, ValueError) as error:
        raise InputError(f"cannot read {path}: {error}") from error
    frame.columns = frame.columns.str.strip()
    keep_text = {name.casefold() for name in text}
    columns = {}
    for name, cells in frame.items():
        cells = cells.str.strip()
        cells = cells.mask(cells.isin(MISSING))
        try:
            columns[name] = cells if name.casefold() in keep_text else cells.astype("float64")
        except ValueError:
            columns[name] = cells
    return pd.DataFrame(columns)
