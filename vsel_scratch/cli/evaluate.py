"""`vsel evaluate`: an honest score for the user's own table."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vsel_scratch.cli import tables
from vsel_scratch.cli.output import noted_warnings
from vsel_scratch.files import atomic_write, writing_the_rest_first

if TYPE_CHECKING:
    from vsel_scratch.datasets.examples import Examples
    from vsel_scratch.evaluation.scores import Evaluation


def add_parser(commands: Any) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "evaluate",
        help="score a network on your table, without leaks",
        description="Cross-validate a network on your table. Every fold refits all preprocessing.",
    )
    tables.add_table_flags(parser)
    tables.add_procedure_flags(parser)
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="also write report.html, evaluation.json and out_of_fold.csv"
    )
    return parser


def run(args: argparse.Namespace) -> int:
    said: list[str] = []
    with noted_warnings(said):
        table = tables.load_table(args)
        if args.out:
            tables.require_writable(args.out)
        evaluation, summary = evaluate_table(args, table)
    summary["warnings"] = list(dict.fromkeys(said))
    print(tables.as_json(summary) if args.json else as_text(summary))
    if args.out:
        from vsel_scratch.report.evaluation_page import write_evaluation_page

        with writing_the_rest_first():
            tables.write_json(args.out / "evaluation.json", summary)
            _write_predictions(args.out / "out_of_fold.csv", evaluation, table)
            write_evaluation_page(args.out / "report.html", evaluation, summary)
        print(f"Open {args.out / 'report.html'}", file=sys.stderr)
    return 0


def _write_predictions(path: Path, evaluation: Evaluation, examples: Examples) -> None:
    from vsel_scratch.cli.predict import as_spreadsheet_text

    table = evaluation.predictions()
    table["row"] = examples.row_numbers[table["row"]]
    table[["truth", "prediction"]] = table[["truth", "prediction"]].map(as_spreadsheet_text)
    with atomic_write(path) as file:
        table.to_csv(file, index=False, float_format="%.6g", lineterminator="\n")


def evaluate_table(args: argparse.Namespace, whole: Examples) -> tuple[Evaluation, dict[str, Any]]:
    """The evaluation that the flags ask for, and all that is printed of it."""
    from vsel_scratch.evaluation.comparison import compare
    from vsel_scratch.evaluation.logistic import Logistic
    from vsel_scratch.report.evaluation_summary import summarise
    from vsel_scratch.training.run import compile_kernel

    table = whole.for_modelling(args.keep)
    procedure, splitter = tables.procedure_and_splitter(args, table)
    compile_kernel()
    comparison = compare(
        {"network": procedure, "logistic": Logistic()},
        table.features,
        table.y,
        splitter,
        folds=args.folds,
        repeats=args.repeats,
        classes=table.classes,
        seed=args.seed,
        keep=args.keep,
    )
    about = {
        "file": args.file.name,
        "target": table.target,
        "left_out": table.left_out,
        "repeats": args.repeats,
    }
    return comparison.evaluations["network"], about | summarise(comparison, whole)


def as_text(summary: dict[str, Any]) -> str:
    from vsel_scratch.report.evaluation_summary import TITLES

    def shown(value: float | None) -> str:
        return "  n/a" if value is None else f"{value:.3f}"

    lines = [
        f"Predicting {summary['target']!r} from {len(summary['features'])} features: {summary['rows']:,} rows, "
        f"{len(summary['classes'])} classes, {summary['folds']} {summary['split']} folds",
        "",
        f"{'':19} mean   95% interval     logistic regression   majority baseline",
    ]
    for name, title in TITLES.items():
        mean, low, high = (shown(summary[name][part]) for part in ("mean", "low", "high"))
        logistic, majority = (shown(summary[other][name]["mean"]) for other in ("logistic", "baseline"))
        lines.append(f"{title:19}{mean}   {low} to {high}   {logistic:22}{majority}")
    lines += ["", *summary["remarks"], "", "   rows   precision   recall   average precision   class"]
    for row in summary["by_class"]:
        precision, recall, average = (
            shown(row[name]) for name in ("precision", "recall", "average_precision")
        )
        lines.append(f"{row['rows']:7,}   {precision:12}{recall:9}{average:20}{row['class']}")
    lines += ["", "Checklist"]
    for number, point in enumerate(summary["checklist"], 1):
        lines += [
            f"{number:3}. {'[' + point['status'] + ']':11}{point['point']}",
            f"{'':16}{point['detail']}",
        ]
    return "\n".join(
        [*lines, "", "No split reveals a column that gives the target away: run `vsel audit` too."]
    )
