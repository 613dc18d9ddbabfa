"""One-hot encoding, with the levels that the training rows show."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from vsel_scratch.arrays import Floats, Strings, as_matrix


@dataclass(frozen=True, eq=False)
class OneHotEncoder:
    """A 0/1 column for every level that the training rows show. An unseen level is all zeros."""

    levels: tuple[Strings, ...]

    @classmethod
    def fit(cls, x_train: ArrayLike, max_levels: int | None = None) -> "OneHotEncoder":
        """With `max_levels`, each column keeps only that many of its commonest levels."""
        levels = []
        for column in as_matrix(x_train, object).T:
            names, counts = np.unique(column.astype(str), return_counts=True)
            levels.append(np.sort(names[np.argsort(-counts, kind="stable")[:max_levels]]))
        return cls(tuple(levels))

    def transform(self, x: ArrayLike) -> Floats:
        cells = as_matrix(x, object, columns=len(self.levels))
        pairs = zip(cells.T, self.levels, strict=True)
        return np.hstack(
            [np.empty((len(cells), 0)), *(c.astype(str)[:, None] == levels for c, levels in pairs)]
        )
