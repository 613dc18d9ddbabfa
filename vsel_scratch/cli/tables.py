"""The flags with which `evaluate`, `audit` and `fit` describe a user's table and a procedure."""

from __future__ import annotations

import argparse
import json
import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vsel_scratch.cli.arguments import at_least, name_or_function, names, positive_number, widths
from vsel_scratch.errors import InputError
from vsel_scratch.files import atomic_write, discard

if TYPE_CHECKING:
    from vsel_scratch.datasets.examples import Examples
    from vsel_scratch.datasets.splitter import Splitter
    from vsel_scratch.evaluation.procedure import Procedure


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
    add("--hidden", type=widths, metavar="32,16", help="the width of each hidden layer (64)")
    add("--optimiser", "--optimizer", metavar="NAME", help="sgd or adam (sgd)")
    add("--rate", type=positive_number, metavar="R", help="the learning rate (0.05, or 0.001 for adam)")
    add("--momentum", type=float, metavar="M", help="from 0 to under 1 (0)")
    add("--l1", type=float, metavar="L", help="a penalty on the size of the weights (0)")
    add("--l2", type=float, metavar="L", help="a penalty on their squares (0)")
    add("--dropout", type=float, metavar="P", help="the share of hidden units to silence in training (0)")
    add("--loss", metavar="NAME", help="ce, poly1, closs, closs_onehot or FILE.py:FUNCTION (ce)")
    add(
        "--criterion",
        metavar="NAME",
        help="what early stopping watches: accuracy, brier, FILE.py:FUNCTION... (ce)",
    )
    add("--oversample", action="store_true", help="repeat the training rows of rare classes")
    add(
        "--threshold",
        choices=("accuracy", "balanced_accuracy", "f1"),
        help="with two classes, choose the threshold for this metric on validation rows",
    )


def load_table(args: argparse.Namespace) -> Examples:
    from vsel_scratch.datasets.user_file import load_user_table

    roles = {name: getattr(args, name) for name in ("group", "time", "drop", "categorical")}
    return load_user_table(args.file, args.target, **roles)


def procedure_and_splitter(args: argparse.Namespace, table: Examples) -> tuple[Procedure, Splitter]:
    from vsel_scratch.datasets.splitter import Splitter
    from vsel_scratch.evaluation.procedure import Procedure
    from vsel_scratch.evaluation.search import Search

    if args.gap and not args.time:
        raise InputError("--gap needs --time")
    flags = ("hidden", "optimiser", "rate", "momentum", "l1", "l2", "dropout", "loss", "criterion")
    given = {flag: getattr(args, flag) for flag in flags if getattr(args, flag) is not None}
    given |= {flag: name_or_function(given[flag]) for flag in ("loss", "criterion") if flag in given}
    procedure = Procedure(oversample=args.oversample, threshold=args.threshold, **given)
    if args.tune:
        # What a flag has fixed is not searched. The rates are in proportion to the optimiser's usual one.
        rates = tuple(round(rate * procedure.rate / Procedure().rate, 9) for rate in Search().rate)
        fixed: dict[str, Any] = {flag: (given[flag],) for flag in ("hidden", "rate", "l2") if flag in given}
        procedure = replace(procedure, search=replace(Search(rate=rates), **fixed))
    return procedure, Splitter(table.group_codes, table.time_numbers, args.gap)


def require_writable(folder: Path) -> None:
    """Fail now, not after the training."""
    trial = folder / f".trial.{os.getpid()}.partial"  # on Windows, `tempfile` tries a barred folder for hours
    try:
        folder.mkdir(parents=True, exist_ok=True)
        trial.touch()
    except OSError as error:
        raise InputError(f"cannot write to the folder {folder}: {error.strerror}") from error
    discard(trial)


def as_json(result: dict[str, Any]) -> str:
    return json.dumps(result, indent=1, allow_nan=False)


def write_json(path: Path, result: dict[str, Any]) -> None:
    with atomic_write(path) as file:
        file.write(as_json(result).encode())
