"""How often do cross-validation's 95% intervals hold the truth? Prints the table of docs/intervals.md.

    python tests/benchmarks/interval_cover.py [TABLES_A_CASE] [SEED]

Each case draws many tables of two Gaussian classes. The truth is the mean score, on many fresh rows, of the
models of their first folds. The model is linear discriminant analysis, which is quick to fit.
"""

import sys
import warnings
from typing import NamedTuple

import numpy as np
from scipy import special

import vsel_scratch as vs
from vsel_scratch.statistics.metrics import METRICS, all_metrics

FEATURES = 4


class Case(NamedTuple):
    rows: int
    share: float  # of the second class
    distance: float  # between the classes' means, in standard deviations
    repeats: int = 1
    group_size: int = 1
    likeness: float = 0.0  # the share of the noise that a group has in common; with 0.9, its class too


CASES = [
    *(
        Case(n, share, d)
        for n in (60, 200, 1000)
        for share in (0.5, 0.05)
        for d in (1, 2.6, 4.4)
        if n * share > 5
    ),
    Case(200, 0.5, 1, 5),
    Case(200, 0.5, 4.4, 5),
    Case(200, 0.05, 2.6, 5),
    *(Case(400, 0.5, d, 1, size, likeness) for size in (5, 20) for likeness in (0.2, 0.9) for d in (1, 4.4)),
    Case(1000, 0.05, 2.6, 1, 5, 0.9),
]


class Discriminant:
    def fit(self, x, y):
        self.classes_ = np.unique(y)
        means = np.array([x[y == c].mean(axis=0) for c in self.classes_])
        spread = np.cov((x - means[np.searchsorted(self.classes_, y)]).T)
        self.weights = np.linalg.solve(spread, means.T)
        self.biases = (
            np.log([np.mean(y == c) for c in self.classes_]) - (means * self.weights.T).sum(axis=1) / 2
        )

    def predict_proba(self, x):
        return special.softmax(x @ self.weights + self.biases, axis=1)


def draw(case, rng):
    groups = np.arange(case.rows) // case.group_size
    y = rng.random(case.rows) < case.share
    y = (y[groups] if case.likeness > 0.5 else y).astype(int)
    shared, own = rng.normal(size=(2, case.rows, FEATURES))
    x = np.sqrt(case.likeness) * shared[groups] + np.sqrt(1 - case.likeness) * own
    x[:, 0] += case.distance * y
    return x, y, groups if case.group_size > 1 else None


def simulate(case, tables, rng):
    """For each metric: the truth, and for Nadeau and Bengio's interval alone and for ours, cover and width."""
    truths, intervals = [], []
    while len(truths) < tables:
        x, y, groups = draw(case, rng)
        if len(np.unique(np.arange(len(y))[y == 1] // case.group_size)) < 3 or y.all():
            continue
        evaluation = vs.cross_validate(Discriminant(), x, y, vs.Splitter(groups), repeats=case.repeats)
        x, y, _ = draw(case._replace(rows=4000, group_size=1), rng)
        p = evaluation.folds[0].fit.predict_proba(x)
        truths.append(list(all_metrics(y, p.argmax(axis=1), p, 1).values()))
        alone = [
            evaluation.over_folds(
                [value for value in score.folds if value is not None] or [np.nan]
            ).interval()
            for score in evaluation.scores.values()
        ]
        intervals.append([alone, [score[1:3] for score in evaluation.scores.values()]])
    truth, ends = np.mean(truths, axis=0), np.array(intervals, dtype=float)
    given = ~np.isnan(ends[:, 1, :, 0])
    covered = (ends[..., 0] <= truth) & (truth <= ends[..., 1])
    widths = np.diff(np.clip(ends[:, :, 0], 0, 1)).mean(axis=0)[:, 0]
    return truth, (covered * given[:, None]).sum(axis=0) / given.sum(axis=0), widths


def main():
    tables, seed = (*map(int, sys.argv[1:]), *(400, 0)[len(sys.argv) - 1 :])
    warnings.simplefilter("ignore")
    print(
        "| Rows | Second class | Accuracy | Design | Folds alone, accuracy |",
        " | ".join(METRICS),
        "| Width |",
    )
    print("|--:|--:|--:|---|" + "--:|" * (len(METRICS) + 2))
    for number, case in enumerate(CASES):
        truth, cover, widths = simulate(case, tables, np.random.default_rng([seed, number]))
        design = f"{case.repeats} repeats" if case.repeats > 1 else ""
        if case.group_size > 1:
            design = f"{'very' if case.likeness > 0.5 else 'slightly'} alike groups of {case.group_size}"
        shares = " | ".join(f"{100 * share:.0f}" for share in (cover[0, 0], *cover[1]))
        start = f"| {case.rows} | {case.share:.0%} | {truth[0]:.1%} | {design} |"
        print(start, shares, f"| {widths[1] / widths[0]:.2f} |", flush=True)


if __name__ == "__main__":
    main()
