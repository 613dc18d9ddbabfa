"""Table 2, and the analyses beyond the paper. Accuracies and rates are in percent, gaps in points.

The cells of one dataset share their rows, so they are not independent. Every interval and test here
first averages within each dataset, and counts a table that has two names once.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations

import pandas as pd

from vsel_scratch.statistics.comparisons import Mean, holm
from vsel_scratch.statistics.gap import ALPHA, gap_test
from vsel_scratch.study import paper, plan
from vsel_scratch.study.plan import PAPER_LOSSES
from vsel_scratch.study.results import Results

MARGIN = 1.0  # criteria within this many points of test accuracy count as equally good
CHOICE = ["loss", "criterion", "rule"]


def accepted(p_values: pd.DataFrame, alpha: float = ALPHA, column: str = "p_value") -> pd.Series:
    """100 where "no gap" is not rejected, and 0 where it is."""
    return 100.0 * (p_values[column] >= alpha)


def per_dataset(table: pd.DataFrame, values: pd.Series) -> pd.Series:
    """The mean of `values` over each dataset's rows of `table`."""
    return values[table.index].groupby(table["dataset"]).mean()


def with_interval(name: str, values: Sequence[float] | pd.Series) -> dict[str, float]:
    """A mean and its 95% interval. One value alone has none."""
    mean = Mean.of(values)
    low, high = mean.interval() if mean.n > 1 else (float("nan"), float("nan"))
    return {name: mean.mean, f"{name}_low": low, f"{name}_high": high}


def table2(results: Results) -> pd.DataFrame:
    """The share of cells in which "no gap" is not rejected, beside the paper's."""
    rows = []
    for loss in results.losses:
        for rule in paper.RULES:
            tests = results.p_values.query("loss == @loss and rule == @rule")
            ours = accepted(tests).groupby(tests["criterion"]).mean()
            theirs = paper.TABLE2.get((loss, rule), [None] * len(paper.CRITERIA))
            rows.append((loss, rule, len(tests) // len(ours), *ours[list(paper.CRITERIA)], *theirs))
    columns = [*paper.CRITERIA, *(f"paper_{criterion}" for criterion in paper.CRITERIA)]
    return pd.DataFrame(rows, columns=["loss", "rule", "cells", *columns])


def regret(results: Results) -> pd.DataFrame:
    """For every criterion and rule: the points lost against test-optimal, and the epochs spent."""
    rules = results.distinct(results.rules)
    lost = 100 * (rules["best_test_accuracy"] - rules["test_accuracy"])
    values = rules.assign(regret=lost, test_accuracy=100 * rules["test_accuracy"])
    columns = ["regret", "test_accuracy", "epoch", "halt_epoch"]
    means = values.groupby([*CHOICE, "dataset"], sort=False)[columns].mean()
    return pd.DataFrame(
        {
            **dict(zip(CHOICE, choice, strict=True)),
            "datasets": len(group),
            **with_interval("regret", group["regret"]),
            "test_accuracy": group["test_accuracy"].mean(),
            "epoch_kept": group["epoch"].median(),
            "epochs_spent": group["halt_epoch"].median(),
        }
        for choice, group in means.groupby(level=CHOICE, sort=False)
    )


def gain(results: Results, first: Mapping[str, str], second: Mapping[str, str]) -> pd.Series:
    """Per dataset, the points of test accuracy by which one choice beats another.

    A choice names a criterion and a rule, and a loss unless it is meant for all of them.
    """
    rules = results.distinct(results.rules)

    def accuracy(choice: Mapping[str, str]) -> pd.Series:
        rows = rules[(rules[list(choice)] == pd.Series(choice)).all(axis=1)]
        return rows.groupby("dataset")["test_accuracy"].mean()

    return (100 * (accuracy(first) - accuracy(second))).dropna().round(10)


def comparisons(results: Results) -> pd.DataFrame:
    """Every pair of the paper's criteria under each loss and rule. Holm's family is the whole table."""
    rows = []
    for loss in results.losses:
        for rule in paper.RULES:
            for first, second in combinations(paper.CRITERIA, 2):
                shared = {"loss": loss, "rule": rule}
                gains = gain(results, shared | {"criterion": first}, shared | {"criterion": second})
                mean = Mean.of(gains)
                rows.append(
                    {
                        **shared,
                        "first": first,
                        "second": second,
                        **with_interval("difference", gains),
                        "wins": int((gains > 0).sum()),
                        "defeats": int((gains < 0).sum()),
                        "p_value": mean.p_value,
                        "p_equivalent": mean.p_equivalent(MARGIN),
                    }
                )
    table = pd.DataFrame(rows)
    return table.assign(p_holm=holm(table["p_value"]))


def luck(results: Results) -> pd.DataFrame:
    """Per dataset: the gap to test-optimal as the test fold shows it, and what is left on fresh rows."""
    rows = []
    for name, folds in results.distinct(results.luck).groupby("dataset"):
        if len(folds) % results.settings.folds == 0:
            mean = 100 * folds.mean(numeric_only=True)
            oracle = gap_test(folds["truly_best_on_fold"], folds["test_optimal_on_fold"])
            rows.append(
                {
                    "dataset": name,
                    "n_test": round(folds["n_test"].mean()),
                    "n_truth": round(folds["n_truth"].mean()),
                    "apparent_gap": mean["test_optimal_on_fold"] - mean["selected_on_fold"],
                    "real_gap": mean["test_optimal_on_truth"] - mean["selected_on_truth"],
                    "attainable_gap": mean["truly_best_on_truth"] - mean["selected_on_truth"],
                    "p_truly_best": oracle.p_value,
                }
            )
    return pd.DataFrame(rows)


def stuck(results: Results) -> pd.DataFrame:
    """Acceptance with and without the tests in which some fold's kept network predicts one class."""
    tests = results.p_values
    groups = [("all cells", loss, tests[tests["loss"] == loss]) for loss in results.losses]
    onehot = _experiment(results, plan.ONEHOT).assign(loss="closs")
    if len(pairs := _shared(tests, onehot)):
        groups += [("subset", "closs", pairs), ("subset", "closs_onehot", _shared(onehot, tests))]
    return pd.DataFrame(
        {
            "cells_of": cells_of,
            "loss": loss,
            "cells": _count_cells(group),
            "one_class": 100 * group["one_class"].mean(),
            "test_accuracy": 100 * group["test_accuracy"].mean(),
            "best_test_accuracy": 100 * group["best_test_accuracy"].mean(),
            "acceptance": accepted(group).mean(),
            "acceptance_stuck": accepted(group[group["one_class"] > 0]).mean(),
            "acceptance_not_stuck": accepted(group[group["one_class"] == 0]).mean(),
        }
        for cells_of, loss, group in groups
    )


def sensitivity(results: Results) -> pd.DataFrame:
    """Table 2 again, under each other way to settle a choice that the paper leaves open."""
    tests = results.p_values
    variants = {
        "As reported": (tests, "p_value"),
        "Wilcoxon by the normal approximation": (tests, "p_normal_approximation"),
        "Shapiro-Wilk on each sample": (tests, "p_shapiro_on_samples"),
    }
    if len(results.distinct(tests)) < len(tests):
        variants["The duplicated table counted once"] = (results.distinct(tests), "p_value")
    unstopped = _experiment(results, plan.NO_FIT_STOP)
    if len(stopped := _shared(tests, unstopped)):
        variants["Subset, with the fit stop"] = (stopped, "p_value")
        variants["Subset, without the fit stop"] = (_shared(unstopped, tests), "p_value")
    return pd.DataFrame(
        {
            "variant": variant,
            **dict(zip(CHOICE, choice, strict=True)),
            "cells": len(group),
            "acceptance": accepted(group, column=column).mean(),
        }
        for variant, (table, column) in variants.items()
        for choice, group in table.groupby(CHOICE, sort=False)
    )


def summarise(results: Results) -> dict[str, pd.DataFrame]:
    """Every summary, by the name of its file."""
    analyses = {
        "regret": regret,
        "comparisons": comparisons,
        "luck_by_dataset": luck,
        "stuck": stuck,
        "sensitivity": sensitivity,
    }
    return {"table2": table2(results)} | {name: f(results) for name, f in analyses.items() if results.cells}


def is_loss(criteria: pd.Series) -> pd.Series:
    return criteria.isin(PAPER_LOSSES)


def _experiment(results: Results, name: str) -> pd.DataFrame:
    return results.extra_p_values[results.extra_p_values["experiment"] == name]


def _shared(table: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """The rows of `table` whose cell and loss `other` has too."""
    keys = ["dataset", "ratio", "loss"]
    return table[pd.MultiIndex.from_frame(table[keys]).isin(pd.MultiIndex.from_frame(other[keys]))]


def _count_cells(table: pd.DataFrame) -> int:
    return len(table[["dataset", "ratio"]].drop_duplicates())
