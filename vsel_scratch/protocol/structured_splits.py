"""Splits for rows that are not independent: those of one group stay together, and time runs forward."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vsel_scratch.arrays import Floats, Ints
from vsel_scratch.datasets.roles import as_numbers
from vsel_scratch.errors import InputError
from vsel_scratch.protocol.splits import (
    Seed,
    Split,
    class_codes,
    holdout_size,
    warn_of_rare_classes,
)


def group_kfold(y: ArrayLike, groups: ArrayLike, k: int, *, seed: Seed = 0) -> Iterator[Split]:
    """Yield k pairs (train, test). Groups stay whole, and classes are as even as the groups allow."""
    if k < 2:
        raise InputError(f"k must be at least 2; got {k}")
    fold = _deal_groups(y, groups, np.full(k, 1 / k), seed)
    warn_of_rare_classes(*class_codes(y), k)
    return ((np.flatnonzero(fold != i), np.flatnonzero(fold == i)) for i in range(k))


def group_holdout(y: ArrayLike, groups: ArrayLike, fraction: float, *, seed: Seed = 0) -> Split:
    """(kept, held out), holding out whole groups with about `fraction` of each class."""
    holdout_size(np.size(y), fraction)
    side = _deal_groups(y, groups, np.array([1 - fraction, fraction]), seed)
    return np.flatnonzero(side == 0), np.flatnonzero(side == 1)


def _deal_groups(y: ArrayLike, groups: ArrayLike, shares: Floats, seed: Seed) -> Ints:
    """Each row's part. Large groups go first, each to the part that most lacks its classes."""
    (classes, labels), group_of = class_codes(y), group_codes(groups)
    if len(group_of) != len(labels):
        raise InputError(f"there are {len(labels)} labels but {len(group_of)} group entries")
    n_groups = int(group_of.max(initial=-1)) + 1
    if n_groups < len(shares):
        raise InputError(
            f"cannot make {len(shares)} parts from {n_groups} groups: each part needs a whole group"
        )
    content = np.zeros((n_groups, len(classes)))  # each group's share of each class
    np.add.at(content, (group_of, labels), 1 / np.bincount(labels)[labels])
    # The jitter lets the seed matter even where no two groups are the same size.
    size = content.sum(axis=1) * np.random.default_rng(seed).uniform(1, 1.5, n_groups)
    filled, part_of = np.zeros((len(shares), len(classes))), np.empty(n_groups, dtype=int)
    for position, group in enumerate(np.argsort(-size)):
        # The growth of Σ filled² / share, which is least when every part has its share of every class.
        growth = (filled + content[group] / 2) @ content[group] / shares + 1e-12 * filled.sum(axis=1)
        if n_groups - position <= len(shares):
            empty = ~filled.any(axis=1)
            growth[~empty] += np.inf if empty.sum() == n_groups - position else 0
        part_of[group] = growth.argmin()
        filled[part_of[group]] += content[group]
    return part_of[group_of]


def time_splits(times: ArrayLike, k: int, *, gap: float = 0) -> Iterator[Split]:
    """Forward chaining: cut time into k + 1 blocks, and test each but the first on all that came before.

    Equal stamps stay together. Rows within `gap` before a test block, in the unit of `times` or in days
    for dates, are in neither part.
    """
    stamps = time_stamps(times)
    distinct, counts = np.unique(stamps, return_counts=True)
    if not 1 <= k < len(distinct):
        raise InputError(
            f"{k} folds in time need at least {k + 1} different times; there are {len(distinct)}"
        )
    rows_before, starts = np.cumsum(counts) - counts, [0]
    for block in range(1, k + 1):
        nearest = int(np.abs(rows_before - block * len(stamps) / (k + 1)).argmin())
        starts.append(min(max(nearest, starts[-1] + 1), len(distinct) - (k + 1 - block)))
    edges = [*distinct[starts[1:]], np.inf]
    return iter([_cut(stamps, start, end, gap) for start, end in pairwise(edges)])


def time_holdout(times: ArrayLike, fraction: float, *, gap: float = 0) -> Split:
    """(past, future), where the future is about the last `fraction` of the rows."""
    stamps = time_stamps(times)
    later = stamps[stamps > stamps.min()]
    if len(later) == 0:
        raise InputError(f"all {len(stamps)} rows have the same time, so none can be held out as later")
    start = np.sort(later)[-min(len(later), holdout_size(len(stamps), fraction))]
    return _cut(stamps, start, np.inf, gap)


def _cut(stamps: Floats, start: float, end: float, gap: float) -> Split:
    past = np.flatnonzero(stamps < start - gap)
    if gap < 0 or len(past) == 0:
        raise InputError(
            f"the gap must be from 0 to under {start - stamps.min():g}, or no past is left; got {gap:g}"
        )
    return past, np.flatnonzero((stamps >= start) & (stamps < end))


def time_stamps(times: ArrayLike) -> Floats:
    """Times as numbers; dates count in days."""
    try:
        stamps = as_numbers(pd.Series(times).infer_objects())
    except (TypeError, ValueError) as error:
        raise InputError(f"times must be numbers or datetimes, one a row: {error}") from error
    if not np.isfinite(stamps).all():
        raise InputError(f"row {np.isfinite(stamps).argmin()} has no time")
    return stamps


def group_codes(groups: ArrayLike) -> Ints:
    """Groups numbered from 0, in order of appearance."""
    codes = pd.factorize(pd.Series(groups))[0]
    if (codes < 0).any():
        raise InputError(f"row {codes.argmin()} has no group")
    return codes
