"""The run that Figures 1 to 3 show, chosen without a look at any test curve."""

import numpy as np
import pandas as pd

from vsel_scratch.analysis.rows import GapTestRow
from vsel_scratch.study.plan import RunKey, ratio_nearest_one
from vsel_scratch.study.store import Store
from vsel_scratch.training.rules import select_epoch
from vsel_scratch.training.trajectory import Trajectory

COLUMNS = ["epoch", "train_loss", "train_accuracy", "ce", "accuracy", "test_accuracy"]


def example_run(store: Store, tests: list[GapTestRow]) -> tuple[RunKey | None, pd.DataFrame]:
    """The first tested run in which a patience of 10 and post-hoc selection keep different epochs.

    The search goes fold by fold, from the dataset of median GDV to the more separable ones, and then round
    again. The loss is CE if there is one, and the ratio that nearest 1. If no run differs, it is the first.
    """
    if not tests:
        return None, pd.DataFrame(columns=COLUMNS)
    loss = min((test.loss for test in tests), key=lambda name: (name != "ce", name))
    ratio = ratio_nearest_one(tuple(test.ratio for test in tests if test.loss == loss))
    names = {test.dataset for test in tests if (test.ratio, test.loss) == (ratio, loss)}
    by_gdv = sorted(names, key=lambda name: (-store.manifest["datasets"][name]["gdv"], name))
    middle, folds = len(by_gdv) // 2, range(1, store.settings.folds + 1)
    keys = [RunKey(name, ratio, loss, fold) for name in by_gdv[middle:] + by_gdv[:middle] for fold in folds]

    def trajectory(key: RunKey) -> Trajectory:
        run = store.load(key)
        assert run is not None  # it has been tested
        return run.trajectory

    def rules_differ(key: RunKey) -> bool:
        ce = trajectory(key).curves.ce
        return select_epoch(ce, 10) != select_epoch(ce)

    key = next(filter(rules_differ, keys), keys[0])
    curves, test = (chosen := trajectory(key)).curves, chosen.test
    values = curves.train_loss, curves.train_accuracy, curves.ce, curves.validation.accuracy, test.accuracy
    return key, pd.DataFrame(np.column_stack([np.arange(1, len(curves) + 1), *values]), columns=COLUMNS)
