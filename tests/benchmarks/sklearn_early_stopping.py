"""What `MLPClassifier(early_stopping=True)` costs on small tables, and which part of it causes the cost.

    python tests/benchmarks/sklearn_early_stopping.py DATA_DIR

The keyword changes three things: a tenth of the rows is held out, those rows choose the epoch, and they choose by
accuracy. Each fold records one run of scikit-learn's own training loop, and every stopping rule is played over that
record, so two rules differ in nothing else. All other settings are the defaults. Lesson 13 quotes the result.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits
from tqdm import tqdm

import vsel_scratch as vs
from vsel_scratch.datasets.catalog import read_catalog
from vsel_scratch.statistics.comparisons import Mean

FOLDS, MOST_ROWS = 5, 5000
DEFAULTS = MLPClassifier()
CHANGES = {
    "All of early_stopping=True": ("no early stopping", "accuracy, patience 10"),
    "1. Hold out a tenth": ("no early stopping", "a tenth held out"),
    "2. Stop on its loss": ("a tenth held out", "loss, patience 10"),
    "3. Watch its accuracy instead": ("loss, patience 10", "accuracy, patience 10"),
    "   3a. Accuracy picks the epoch": ("loss, patience 10", "loss halts, accuracy picks"),
    "   3b. Accuracy halts too": ("loss halts, accuracy picks", "accuracy, patience 10"),
    "Accuracy for loss, patience 50": ("loss, patience 50", "accuracy, patience 50"),
    "Accuracy for loss, post hoc": ("loss, post hoc", "accuracy, post hoc"),
    "early_stopping=True, patience 50": ("no early stopping", "accuracy, patience 50"),
}


class Recording(MLPClassifier):
    """With early_stopping=True, scikit-learn calls `_score` on its validation rows after each epoch."""

    def _score(self, x, y, sample_weight=None):
        p = self.predict_proba(x)
        of_true_class = p[np.arange(len(y)), np.searchsorted(self.classes_, y)]
        accuracy = np.mean(self.classes_[p.argmax(axis=1)] == y)
        on_test = np.mean(self.predict(self.test[0]) == self.test[1])
        self.record.append((-np.log(of_true_class.clip(1e-15)).mean(), accuracy, on_test))
        return accuracy


def halting_epoch(losses, patience):
    """scikit-learn's rule: halt after more than `patience` epochs in a row that gain less than `tol`."""
    best, waited = np.inf, 0
    for epoch, loss in enumerate(losses, start=1):
        waited = waited + 1 if loss > best - DEFAULTS.tol else 0
        best = min(best, loss)
        if waited > patience:
            return epoch
    return len(losses)


def one_fold(table, train, test, seed):
    """The test accuracy and the epoch of each way to stop."""
    x, y = table.encode(train), table.labels
    x = vs.Scaler.fit(x[train]).transform(x)
    run = Recording(early_stopping=True, n_iter_no_change=DEFAULTS.max_iter, random_state=seed)
    run.test, run.record = (x[test], y[test]), []
    loss, accuracy, on_test = np.transpose(run.fit(x[train], y[train]).record)

    epochs = {"a tenth held out": halting_epoch(run.loss_curve_, 10)}
    for name, curve in {"loss": loss, "accuracy": -accuracy}.items():
        for rule, patience in {"patience 10": 10, "patience 50": 50, "post hoc": np.inf}.items():
            epochs[f"{name}, {rule}"] = curve[: halting_epoch(curve, patience)].argmin() + 1
    epochs["loss halts, accuracy picks"] = accuracy[: halting_epoch(loss, 10)].argmax() + 1
    results = {name: (on_test[epoch - 1], epoch) for name, epoch in epochs.items()}

    real = MLPClassifier(early_stopping=True, random_state=seed).fit(x[train], y[train])
    assert real.n_iter_ == halting_epoch(-accuracy, 10), "the replay halts where scikit-learn does not"
    assert real.score(*run.test) == results["accuracy, patience 10"][0], "the replay keeps another epoch"
    plain = MLPClassifier(random_state=seed).fit(x[train], y[train])
    return {"no early stopping": (plain.score(*run.test), plain.n_iter_)} | results


def measure(folder):
    """A row for each table, fold and way to stop. A table that the catalog has under two names counts once."""
    slugs = [slug for slug, entry in read_catalog(folder).items() if entry.rows_complete < MOST_ROWS]
    tables = {table.contents(): table for table in (vs.load_dataset(slug, folder) for slug in slugs)}
    rows = [
        (table.name, len(table), name, 100 * accuracy, epoch)
        for table in tqdm(tables.values())
        for seed, fold in enumerate(vs.stratified_kfold(table.labels, FOLDS))
        for name, (accuracy, epoch) in one_fold(table, *fold, seed).items()
    ]
    return pd.DataFrame(rows, columns=["table", "rows", "stopping", "accuracy", "epoch"])


def report(results):
    summary = results.groupby("stopping", sort=False).agg({"accuracy": "mean", "epoch": "median"})
    print("Mean test accuracy in percent, and the median epoch kept", summary.round(1).to_string(), sep="\n")
    sizes = {"All": results, "Under 500 rows": results.query("rows < 500")}
    for size, part in (sizes | {"From 2,000 rows": results.query("rows >= 2000")}).items():
        scores = part.pivot_table("accuracy", "table", "stopping")
        print(f"\n{size}: {len(scores)} tables. Change in points, with a 95% interval over tables")
        for change, (before, after) in CHANGES.items():
            gain = (scores[after] - scores[before]).round(9)
            low, high = Mean.of(gain).interval()
            print(
                f"{change:34}{gain.mean():+5.1f} ({low:+.1f} to {high:+.1f}), median {gain.median():+.1f}, "
                f"worse on {(gain < 0).sum()}, better on {(gain > 0).sum()}"
            )


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        report(measure(Path(sys.argv[1])))
