"""The flags with which `evaluate`, `audit` and `fit` describe a user's table and a procedure."""

from __future__ import annotations

import argparse
import json
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vsel_scratch.cli.arguments import at_least, names, positive_number
from vsel_scratch.errors import InputError
from vsel_scratch.files import atomic_write

if TYPE_CHECKING:
    from vsel_scratch.datasets.user_table import UserTable
    from vsel_scratch.protocol.procedure import Procedure
    from vsel_scratch.protocol.splitter import Splitter


def add_table_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    columns: dict[str, Any] = {"type": names, "action": "extend", "default": [], "metavar": "A,B"}
    add("file", type=Path, metavar="FILE", help="a .csv, .tsv, .gz or .xlsx table with a header")
    add("--target", required=True, metavar="COL", help="the column to predict")
    add("--group", metavar="COL", help="rows that share this value stay on one side of every split")
    add("--time", metavar="COL", help="train on the past and test on the future")
    add("--drop", **columns, help="columns to ignore")
    add("--categorical", **columns, help="columns whose numbers are codes")
    add("--json", action="store_true", help="print the result as JSON")


def add_procedure_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--keep",
        type=names,
        action="extend",
        default=[],
        metavar="A,B",
        help="use these, though they look like IDs",
    )
    add("--folds", type=at_least(2), metavar="K", help="folds (10, or as many as the groups or times allow)")
    add("--repeats", type=at_least(1), default=1, metavar="R", help="repeat the folds, dealt afresh (1)")
    add(
        "--gap",
        type=positive_number,
        default=0,
        help="leave out this much time before each test block (days, for dates)",
    )
    add("--seed", type=at_least(0), default=0, metavar="S", help="the seed of splits and training (0)")
    add("--tune", action="store_true", help="choose width, rate and L2 on inner folds; about 30 times slower")
    add("--oversample", action="store_true", help="repeat the training rows of rare classes")
    add(
        "--threshold",
        choices=("accuracy", "balanced_accuracy", "f1"),
        help="with two classes, choose the threshold for this metric on validation rows",
    )


def load_table(args: argparse.Namespace) -> UserTable:
    from vsel_scratch.datasets.user_table import load_user_table

    roles = {name: getattr(args, name) for name in ("group", "time", "drop", "categorical")}
    return load_user_table(args.file, args.target, **roles)


def procedure_and_splitter(args: argparse.Namespace, table: UserTable) -> tuple[Procedure, Splitter]:
    from vsel_scratch.protocol.procedure import Procedure, Search
    from vsel_scratch.protocol.splitter import Splitter

    if args.gap and not args.time:
        raise InputError("--gap needs --time")
    procedure = Procedure(
        oversample=args.oversample, threshold=args.threshold, search=Search() if args.tune else None
    )
    return procedure, Splitter(table.group_codes, table.time_numbers, args.gap)


def require_writable(folder: Path) -> None:
    """Fail now, not after the training."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write to the folder {folder}: {error.strerror}") from error


def as_json(result: dict[str, Any]) -> str:
    return json.dumps(result, indent=1, allow_nan=False)


def write_json(path: Path, result: dict[str, Any]) -> None:
    with atomic_write(path) as file:
        file.write(as_json(result).encode())
