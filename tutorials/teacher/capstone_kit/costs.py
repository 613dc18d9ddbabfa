"""Measure a capstone: the colleague's network repaired, and then with one thing changed at a time."""

from collections.abc import Collection
from statistics import mode

import numpy as np
import pandas as pd

from tutorials.teacher.capstone_kit.analysis import load_analysis, write_analysis
from tutorials.teacher.capstone_kit.design import Design
from vsel_scratch import Imputer, group_holdout, roc_auc

Scores = dict[str, list[float]]  # a ROC AUC for each seed


def measure(design: Design, table: pd.DataFrame, seeds: int) -> Scores:
    """Scores of "flawed", "honest", "baseline", "with LEAK", "without LOOK-ALIKE" and, if planted, "copies"."""

    def scores(leaks: Collection[str], without: Collection[str] = (), as_given: bool = False) -> list[float]:
        analysis = load_analysis(write_analysis(design, leaks, without, always_validate=not as_given), table)
        return [round(analysis(seed), 4) for seed in range(seeds)]

    measured = {
        "flawed": scores(design.planted, as_given=True),
        "honest": scores([]),
        "baseline": [round(_baseline(design, table, seed)[1], 4) for seed in range(seeds)],
    }
    measured |= {f"with {leak}": scores([leak]) for leak in design.planted}
    measured |= {f"without {name}": scores([], [name]) for name in design.look_alikes + design.innocent_steps}
    if "oversample" in design.leaks:
        measured["copies"] = scores(["rows", "oversample"])
    return measured


def best_column(design: Design, table: pd.DataFrame, seeds: int) -> str:
    """The column that is the baseline most often."""
    return mode(_baseline(design, table, seed)[0] for seed in range(seeds))


def _baseline(design: Design, table: pd.DataFrame, seed: int) -> tuple[str, float]:
    """The honest column that ranks the training rows best, either way up, and its score on the test rows."""
    features, y = table.iloc[:, 1:-1].drop(columns=design.late), table[design.target].to_numpy()
    train, test = group_holdout(y, table[design.identifier], 0.3, seed=seed)
    x = Imputer.fit(features.to_numpy()[train]).transform(features.to_numpy())
    edges = np.array([roc_auc(y[train], column) for column in x[train].T]) - 0.5
    best = np.abs(edges).argmax()
    return features.columns[best], roc_auc(y[test], np.sign(edges[best]) * x[test, best])
