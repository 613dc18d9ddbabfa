"""From a store to tidy tables. One trajectory is in memory at a time."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vsel_scratch.files import atomic_write
from vsel_scratch.protocol.stopping import Rule, select_epoch
from vsel_scratch.statistics.gap import gap_test
from vsel_scratch.study import paper, plan
from vsel_scratch.study.plan import MAIN, RunKey
from vsel_scratch.study.results import Results
from vsel_scratch.study.selections import Choices, Row, all_choices, paper_choices, select_all
from vsel_scratch.study.store import Store

_GROUP = ["dataset", "ratio", "loss", "criterion", "rule"]
_TESTS = ["test", "p_value", "p_normal_approximation", "p_shapiro_on_samples"]
_MEANS = ["test_accuracy", "best_test_accuracy", "epoch", "halt_epoch", "one_class"]
_LUCK = ["selected", "test_optimal", "truly_best"]


def analyse(store: Store, out: Path, own_rules: Mapping[str, Rule] | None = None) -> Results:
    """Write selections.csv to `out`, and return the tables that summarise it.

    A cell is tested once all of its folds are stored. If one of its runs has no finite epoch, it fails.
    """
    keys, reader = store.runs(), _Reader(store)
    p_values: list[tuple] = []
    rules: list[tuple] = []
    with atomic_write(out / "selections.csv") as file:
        file.write(f"{','.join(Row._fields)}\n".encode())
        for rows, complete in reader.groups(keys, MAIN, all_choices(own_rules or {})):
            papers = [row for row in rows if row.criterion in paper.CRITERIA and row.rule in paper.RULES]
            file.write("".join(f"{','.join(map(str, row))}\n" for row in papers).encode())
            if complete:
                p_values += _tests(papers)
                rules += [(*name, *_means(folds)) for name, folds in _by_choice(rows).items()]
    failed_cells = {(key.dataset, key.ratio) for key in reader.failed}
    p_values, rules = ([row for row in table if row[:2] not in failed_cells] for table in (p_values, rules))
    extra = [
        (experiment, *test)
        for experiment in (plan.ONEHOT, plan.NO_FIT_STOP)
        for rows, complete in reader.groups(keys, experiment, paper_choices())
        if complete
        for test in _tests([row for row in rows if row.rule in paper.RULES])
    ]
    datasets = store.manifest["datasets"]
    columns = ["rows", "n_train", "classes", "features", "gdv"]
    table1 = pd.DataFrame(
        [(name, *(facts[column] for column in columns)) for name, facts in datasets.items()],
        columns=["dataset", *columns],
    )
    example_key, example = _example(store, [row[:3] for row in p_values])
    about = {
        "settings": store.manifest["settings"],
        "history": store.manifest["history"],
        "runs": reader.runs,
        "runs_at_cap": reader.at_cap,
        "diverged": reader.diverged,
        "failed": [str(key) for key in reader.failed],
        "damaged": [str(key) for key in reader.damaged],
        "unfinished": len(_requested(store) - {key for key in keys if key not in reader.damaged}),
        "missing": {
            name: reason
            for request in store.manifest["history"]
            for name, reason in request["missing"].items()
            if name not in datasets
        },
        "duplicates": _duplicates(datasets),
        "own_rules": list(own_rules or {}),
        "example": example_key and example_key._asdict(),
    }
    return Results(
        table1,
        pd.DataFrame(p_values, columns=[*_GROUP, *_TESTS, *_MEANS]),
        pd.DataFrame(extra, columns=["experiment", *_GROUP, *_TESTS, *_MEANS]),
        pd.DataFrame(rules, columns=[*_GROUP, *_MEANS]),
        _luck(store, keys),
        example,
        about,
    )


class _Reader:
    """Turns the stored runs into selections, and keeps count of how the paper's runs ended."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.runs = self.at_cap = self.diverged = 0
        self.failed: list[RunKey] = []
        self.damaged: list[RunKey] = []

    def groups(
        self, keys: list[RunKey], experiment: str, choices: Choices
    ) -> Iterator[tuple[list[Row], bool]]:
        """For each dataset, ratio and loss: its selections, and whether they cover every fold."""
        for _, folds in groupby((key for key in keys if key.experiment == experiment), lambda key: key[:3]):
            rows: list[Row] = []
            for key in folds:
                run = self.store.load(key)
                if run is None:
                    self.damaged.append(key)
                    continue
                if len(run.trajectory):
                    rows += select_all(key, run, choices)
                elif experiment == MAIN:
                    self.failed.append(key)
                if experiment == MAIN:
                    self.runs += 1
                    self.at_cap += len(run.trajectory) == self.store.settings.epochs
                    self.diverged += run.trajectory.diverged
            yield rows, len({row.fold for row in rows}) == self.store.settings.folds


def _by_choice(rows: list[Row]) -> dict[tuple, list[Row]]:
    groups: dict[tuple, list[Row]] = {}
    for row in rows:
        groups.setdefault((*row[:3], row.criterion, row.rule), []).append(row)
    return groups


def _means(folds: list[Row]) -> list[float]:
    return [sum(getattr(row, name) for row in folds) / len(folds) for name in _MEANS]


def _tests(rows: list[Row]) -> Iterator[tuple]:
    """The paper's test as we read it, and its p under the two other readings."""
    for name, folds in _by_choice(rows).items():
        pairs = [row.test_accuracy for row in folds], [row.best_test_accuracy for row in folds]
        ours = gap_test(*pairs)
        approximate = gap_test(*pairs, exact=False) if ours.test == "wilcoxon" else ours
        on_samples = gap_test(*pairs, normality_of_gaps=False)
        yield (*name, ours.test, ours.p_value, approximate.p_value, on_samples.p_value, *_means(folds))


def _luck(store: Store, keys: list[RunKey]) -> pd.DataFrame:
    """Three epochs of each run, each scored on the small test fold and on the large second test set."""
    rows = []
    for key in keys:
        small = store.load(key) if key.experiment == plan.LUCK else None
        large = small and store.load(key._replace(experiment=plan.LUCK_TRUTH))
        if small and large and len(small.trajectory) == len(large.trajectory) > 0:
            fold, truth = small.trajectory.test, large.trajectory.test
            selected = [select_epoch(small.trajectory.curves.ce) - 1]
            # Many epochs tie for best on a small fold. The earliest is undertrained, so all of them count.
            epochs = [selected, *(part.accuracy == part.accuracy.max() for part in (fold, truth))]
            scores = [part.accuracy[chosen].mean() for part in (fold, truth) for chosen in epochs]
            rows.append((key.dataset, key.ratio, key.fold, fold.rows, truth.rows, *scores))
    scores_of = [f"{epoch}_on_{part}" for part in ("fold", "truth") for epoch in _LUCK]
    return pd.DataFrame(rows, columns=["dataset", "ratio", "fold", "n_test", "n_truth", *scores_of])


def _example(store: Store, groups: list[tuple]) -> tuple[RunKey | None, pd.DataFrame]:
    """The run for Figures 1 to 3, chosen without a look at any curve.

    It is fold 1 of the dataset of median GDV, under the first loss and the ratio nearest 1.
    """
    columns = ["epoch", "train_loss", "train_accuracy", "ce", "accuracy", "test_accuracy"]
    if not groups:
        return None, pd.DataFrame(columns=columns)
    loss = min((group[2] for group in groups), key=lambda name: (name != "ce", name))
    ratio = plan.ratio_nearest_one(tuple(group[1] for group in groups if group[2] == loss))
    names = {group[0] for group in groups if group[1:] == (ratio, loss)}
    by_gdv = sorted(names, key=lambda name: (store.manifest["datasets"][name]["gdv"], name))
    key = RunKey(by_gdv[len(by_gdv) // 2], ratio, loss, 1)
    run = store.load(key)
    assert run is not None  # it was read a moment ago
    curves = run.trajectory.curves
    values = curves.train_loss, curves.train_accuracy, curves.ce, curves.validation.accuracy
    table = np.column_stack([np.arange(1, len(curves) + 1), *values, run.trajectory.test.accuracy])
    return key, pd.DataFrame(table, columns=columns)


def _requested(store: Store) -> set[RunKey]:
    """Every run of the paper's grid that some command asked this store for."""
    return {
        RunKey(name, ratio, loss, fold)
        for request in store.manifest["history"]
        for name in request["datasets"]
        for ratio in request["ratios"]
        for loss in request["losses"]
        for fold in range(1, store.settings.folds + 1)
    }


def _duplicates(datasets: Mapping[str, Mapping[str, Any]]) -> dict[str, str]:
    """Each dataset whose contents an earlier one has, and that earlier one."""
    first: dict[str, str] = {}
    originals = {name: first.setdefault(facts["checksum"], name) for name, facts in datasets.items()}
    return {name: original for name, original in originals.items() if name != original}
