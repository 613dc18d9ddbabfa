"""A leak test for anyone's code: change what it must not learn from, and see whether its answers move."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vsel_scratch.arrays import Ints, check_same_index
from vsel_scratch.errors import InputError, warn
from vsel_scratch.leakage.alterations import alter_features, alter_labels, columns_of, with_columns
from vsel_scratch.leakage.probes import plan_trials, split_for_probing, structural_columns
from vsel_scratch.splitting.splitter import Splitter
from vsel_scratch.splitting.stratified import Seed, substream

_MEANINGS = {
    "features": "Altering the features of other test rows moved the probe rows' outputs{}. Something is fitted "
    "on rows outside `train`: a scaler, an imputer, a selector, PCA, oversampling, or a choice scored on them.",
    "labels": "Altering only the test labels moved the outputs{}. They reach a decision: feature selection, "
    "oversampling, early stopping, a threshold or a hyperparameter.",
}
_OF_TIME = "\nOnly rows later than the probes were altered, and labels of their own moment: f may look ahead."
_OF_SPLITTERS = (
    "\nIf a row may use earlier rows, or others of its group, pass a splitter with those times or groups."
)


class LeakError(AssertionError):
    """Test rows influenced the fit. `alterations` holds "features", "labels" or both."""

    def __init__(self, message: str, alterations: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.alterations = alterations


class UnseededError(AssertionError):
    """The function answers differently to the same input, so a leak cannot be told from chance."""


def assert_no_leak(
    f: Callable[[Any, Any, Ints, Ints], ArrayLike],
    x: Any,
    y: ArrayLike,
    *,
    draws: int = 6,
    splitter: Splitter | None = None,
    seed: Seed = 0,
    tolerance: float = 1e-9,
) -> None:
    """Raise `LeakError` if what `f` learns depends on its test rows.

    `f(x, y, train, test)` gets the whole table, an array or a DataFrame, and two index arrays. It returns
    probabilities or decisions for the test rows. Each draw makes a new split and two alterations:

    1. The features of all test rows but a few probes change strongly. The probes' outputs must stay.
    2. The test labels change. Every output must stay.

    If the splitter has groups, the probes are whole groups. If it has times, they are the test rows up to
    some moment; only later features change, and the labels from that moment on.

    A pass is evidence, not proof: it cannot see what was done to x before, nor a column that gives
    the target away, nor related rows on both sides.
    """
    table = x if isinstance(x, pd.DataFrame) else np.asarray(x)
    labels = y if isinstance(y, pd.Series) else np.asarray(y)
    if labels.shape != (len(table),) or len(np.unique(labels)) < 2 or len(table) < 8 or draws < 1:
        raise InputError("the leak test needs 8 or more rows, a label for each, two classes and a draw")
    splitter = splitter or Splitter()
    check_same_index(x=x, y=y, groups=splitter.groups, times=splitter.times)
    splitter.check_rows(labels)
    fixed, rising = structural_columns(table, splitter)
    moves: dict[str, str] = {}
    reads_x = reads_y = could_alter = False
    for draw in range(draws):
        rng = np.random.default_rng(substream(seed, draw))
        train, test = split = split_for_probing(splitter, labels, substream(seed, draw, 0))
        call = partial(_call, f, train=train, test=test)
        before = call(table, labels)
        for alteration, (rows, watched) in plan_trials(splitter, split, len(table), rng).items():
            if alteration in moves or len(rows) == 0:
                continue
            if alteration == "labels":
                after = call(table, alter_labels(labels, rows, rng, draw), altered="labels")
            else:
                could_alter = True
                alter = partial(alter_features, table, train, rows, rng, draw, fixed=fixed, rising=rising)
                try:
                    after = call(alter(in_range=False), labels, altered="features")
                except InputError:  # fixed bins, say, have no place for a far value
                    after = call(alter(in_range=True), labels, altered="features")
            moved = _moved(before, after, tolerance)[watched]
            # Before blaming a leak, and once in any case, make sure that f agrees with itself.
            for _ in range(3 if moved.any() else int(draw == 0)):
                if _moved(before, call(table, labels), tolerance).any():
                    raise UnseededError(
                        "f gave different outputs for the very same input, so it is unseeded or keeps state "
                        "between calls. That is no leak, but it would hide one: fix its seeds, and test again."
                    )
            if moved.any():
                moves[alteration] = f" ({moved.sum()} of {len(moved)}, in draw {draw + 1})"
        # Outputs that stay prove something only if they can move at all.
        if not (moves or reads_x):
            shuffled = with_columns(table, [rng.permutation(values) for values in columns_of(table)])
            reads_x = _reacts(call, shuffled, labels, before, tolerance)
            one_class = alter_labels(labels, np.arange(len(table)), rng, draw=2)
            reads_y = reads_y or reads_x or _reacts(call, table, one_class, before, tolerance)
    if moves:
        found = tuple(name for name in _MEANINGS if name in moves)
        advice = _OF_SPLITTERS if splitter.kind == "stratified" else _OF_TIME * (splitter.times is not None)
        raise LeakError("\n".join(_MEANINGS[name].format(moves[name]) for name in found) + advice, found)
    if not reads_y:
        raise InputError(
            "f's outputs stay the same whatever x and y it is given, so nothing was tested. "
            "Does it read global variables in place of its arguments?"
        )
    if not reads_x:
        warn(
            "f's outputs stay the same whatever x it is given. If it reads a global table, that went untested"
        )
    elif not could_alter:
        warn("the test rows have just one time or group, so only their labels could be altered")


def _reacts(call: Callable[..., np.ndarray], x: Any, y: Any, before: np.ndarray, tolerance: float) -> bool:
    try:
        return bool(_moved(before, call(x, y, altered="rows"), tolerance).any())
    except InputError:  # an f that fails on them has read them
        return True


def _call(
    f: Callable[..., ArrayLike], x: Any, y: Any, train: Ints, test: Ints, altered: str = ""
) -> np.ndarray:
    """f's outputs as (test rows, columns). It gets copies, so it cannot spoil the next call."""
    try:
        outputs = np.array(f(x.copy(), y.copy(), train.copy(), test.copy()))
    except Exception as error:
        if altered:
            raise InputError(
                f"f ran on the real table, but raised {error!r} on altered test {altered}"
            ) from error
        raise
    if outputs.shape[:1] != test.shape:
        raise InputError(
            f"f must return one output for each of {len(test)} test rows; got shape {outputs.shape}"
        )
    if pd.isna(outputs).any() and not altered:
        raise InputError("f returned NaN, which stays the same whatever leaks")
    return outputs.reshape(len(test), -1)


def _moved(before: np.ndarray, after: np.ndarray, tolerance: float) -> np.ndarray:
    if before.shape != after.shape:
        return np.ones(len(before), dtype=bool)
    if before.dtype.kind == after.dtype.kind == "f":
        return np.asarray(~np.isclose(before, after, rtol=tolerance, atol=tolerance).all(axis=1))
    return np.asarray(np.not_equal(before, after).any(axis=1))
