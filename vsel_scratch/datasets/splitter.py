"""The `Splitter` that users get: it reads times as a file's are read, and trades folds with other libraries."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import infer_dtype, is_timedelta64_dtype

from vsel_scratch.arrays import check_same_index, count_rows
from vsel_scratch.errors import InputError, warn, whole_number
from vsel_scratch.reading.columns import read_columns
from vsel_scratch.reading.spelling import one_spelling
from vsel_scratch.splitting import splitter
from vsel_scratch.splitting.groups import group_codes
from vsel_scratch.splitting.stratified import Seed, Split


@dataclass(frozen=True, eq=False)
class Splitter(splitter.Splitter):
    """One kind of split, for every level: stratified, or by `groups`, by `times`, or by both.

    `times` are numbers, dates or dates as text. `gap` is in their unit, or in days. The methods are `holdout`,
    `three_way`, `folds`, `repeated`, `nested`, `within` and `cv`.
    """

    times_are_read: bool = field(default=False, kw_only=True, repr=False)  # so that no part reads them again

    def __post_init__(self) -> None:
        # c1 and C1 are one subject.
        if self.groups is not None and np.ndim(self.groups) == 1 and infer_dtype(self.groups) == "string":
            groups = one_spelling("the column of groups", pd.Series(self.groups), always=True)
            object.__setattr__(
                self, "groups", groups if isinstance(self.groups, pd.Series) else groups.to_numpy()
            )
        if self.times is not None and not self.times_are_read:
            object.__setattr__(self, "times", read_times(self.times))
            object.__setattr__(self, "times_are_read", True)

    def cv(self, k: int = 10, *, repeats: int = 1, seed: Seed = 0) -> "CV":
        """For scikit-learn's `cv=`: the same folds as `cross_validate(..., folds=k, repeats=repeats, seed=seed)`."""
        return CV(self, whole_number("k", k), whole_number("repeats", repeats), seed)


def read_times(times: Any) -> Any:
    """Times as numbers, dates or durations. A Series keeps its index."""
    try:
        column = pd.Series(times).infer_objects()
    except (TypeError, ValueError) as error:
        raise InputError(f"times must be numbers or dates, one a row: {error}") from error
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    elif not is_timedelta64_dtype(column):
        name = "times" if column.name is None else str(column.name)
        typed = read_columns(column.reset_index(drop=True).to_frame(name), {name: "time"})[name]
        column = typed.set_axis(column.index).rename(column.name)
    return column if isinstance(times, pd.Series) else column.to_numpy()


@dataclass(frozen=True, eq=False)
class CV:
    """A splitter by scikit-learn's convention: an object with `split` and `get_n_splits`."""

    splitter: Splitter
    k: int
    repeats: int
    seed: Seed

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.k * self.repeats

    def split(self, X: Any, y: ArrayLike | None = None, groups: ArrayLike | None = None) -> Iterator[Split]:
        """`groups`, if the caller passes them, stand in for the splitter's own."""
        chosen = self.splitter if groups is None else replace(self.splitter, groups=groups)
        check_same_index(X=X, y=y, groups=chosen.groups, times=chosen.times)
        labels = np.zeros(count_rows(X)) if y is None else np.asarray(y)
        if labels.dtype.kind == "f" and (labels % 1).any():
            labels = np.zeros(len(labels))  # a continuous target has no classes to even out
        return iter(chosen.repeated(labels, self.k, self.repeats, seed=self.seed))

    def get_metadata_routing(self) -> Any:
        """scikit-learn asks this under metadata routing, and learns that `split` takes groups."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        request.split.add_request(param="groups", alias=True)
        return request


def foreign_splits(cv: Any, x: Any, y: ArrayLike, groups: ArrayLike | None) -> list[Split]:
    """The checked splits of another library's splitter, or of a list of (train, test) pairs."""
    try:
        pairs = cv.split(x, y, groups) if hasattr(cv, "split") and not isinstance(cv, str) else cv
        splits = [(np.arange(np.size(y))[train], np.arange(np.size(y))[test]) for train, test in pairs]
    except (TypeError, ValueError, IndexError) as error:
        raise InputError(f"{cv!r:.60} gave no (train, test) pairs of row numbers: {error}") from error
    if len(splits) < 2:
        raise InputError(f"an interval needs at least 2 folds; got {len(splits)}")
    for train, test in splits:
        if not len(train) or not len(test) or np.isin(test, train).any():
            raise InputError("a fold has an empty side, or tests on rows that it trains on")
    if groups is not None:
        codes = group_codes(groups)
        if any(np.isin(codes[test], codes[train]).any() for train, test in splits):
            warn("these folds put rows of one group on both sides, so the scores may be too good")
    return splits


def forward_gap(splits: list[Split]) -> int | None:
    """The rows left out between training and test, if every fold trains on earlier rows only."""
    gap = min(int(test.min() - train.max()) - 1 for train, test in splits)
    return gap if gap >= 0 else None
