"""The study's main tables as text, so that the terminal, the page, LaTeX and the docs print the same figures.

In each, the columns before `WORDS` hold words, and the others numbers.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from vsel_scratch.analysis import paper
from vsel_scratch.analysis.paper import label
from vsel_scratch.analysis.rule_comparison import BASELINES

WORDS = 2


def acceptance(table2: pd.DataFrame, criteria: Sequence[str], kind: str = "") -> pd.DataFrame:
    """Table 2, with the paper's figures in brackets. `kind` may be "count_" or "approximate_"."""
    theirs, digits, their_digits = ("paper_count_", 0, 0) if kind == "count_" else ("paper_", 1, 2)

    def entry(row: Mapping[Any, Any], criterion: str) -> str:
        ours, papers = row[kind + criterion], row[theirs + criterion]
        return f"{ours:.{digits}f}" + ("" if pd.isna(papers) else f" ({papers:.{their_digits}f})")

    return pd.DataFrame(
        [
            [label(row["loss"]), label(row["rule"]), str(row["cells"]), *(entry(row, c) for c in criteria)]
            for row in table2.to_dict("records")
        ],
        columns=["Trained with", "Rule", "Cells", *map(label, criteria)],
    )


def rule_comparison(comparison: pd.DataFrame, loss: str, rules: Sequence[str]) -> dict[str, pd.DataFrame]:
    """The paper's rules and these further ones under one training loss: two tables, by their titles."""
    order = list(dict.fromkeys([*paper.RULES, *rules]))
    by_choice = {
        (row["criterion"], row["rule"]): row
        for row in comparison[comparison["loss"] == loss].to_dict("records")
    }
    criteria = dict.fromkeys(criterion for criterion, _ in by_choice)
    accuracy, epochs = [], []
    for row in (by_choice[c, rule] for c in criteria for rule in order if (c, rule) in by_choice):
        name = {"Criterion": label(row["criterion"]), "Rule": label(row["rule"])}
        accuracy.append(
            name
            | {"Accuracy, %": f"{row['accuracy']:.1f}", "Regret": f"{row['regret']:.1f}"}
            | {"Accepted, %": f"{row['acceptance']:.1f}"}
            | _differences(row, "accuracy", "+.1f")
        )
        epochs.append(name | {"Epochs": f"{row['epochs']:,.0f}"} | _differences(row, "epochs", "+,.0f"))
        if "runs" in row:
            counted = pd.notna(row["runs"])
            epochs[-1]["Never halted"] = f"{row['not_halted']:.0f} of {row['runs']:.0f}" if counted else ""
    return {"Test accuracy": pd.DataFrame(accuracy), "Epochs spent": pd.DataFrame(epochs)}


def with_interval(row: Mapping[Any, Any] | pd.Series, name: str, spec: str = ".1f") -> str:
    """A mean, and in brackets its interval if it has one."""
    mean, low, high = (row[name + end] + 0.0 for end in ("", "_low", "_high"))
    return f"{mean:{spec}}" + ("" if pd.isna(low) else f" ({low:{spec}} to {high:{spec}})")


def _differences(row: Mapping[Any, Any], measure: str, spec: str) -> dict[str, str]:
    return {
        f"Against {label(rule)}": ""
        if row["rule"] == rule
        else with_interval(row, f"{measure}_vs_{rule}", spec)
        for rule in BASELINES
    }
