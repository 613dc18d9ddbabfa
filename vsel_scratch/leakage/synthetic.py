"""Synthetic rows: SMOTE enlarges a class with points on the lines between its real rows.

Such a row carries its two parents into the test fold, and they in turn are tied to others. No split undoes
that, so the only repair is to go back to the real rows.
"""

from collections.abc import Iterator

import numpy as np

from vsel_scratch.arrays import Bools, Floats, Ints
from vsel_scratch.datasets import roles
from vsel_scratch.datasets.examples import Examples
from vsel_scratch.leakage import thresholds
from vsel_scratch.leakage.findings import WARNING, Finding
from vsel_scratch.leakage.points import MOST_COLUMNS, z_scores
from vsel_scratch.reading.dates import as_numbers

_TRIAL_ROWS = 60  # of each class; all its rows are searched only if these look synthetic
_NEIGHBOURS = 40
_BLOCK_CELLS = 4_000_000


def check_synthetic(table: Examples) -> Iterator[Finding]:
    # Whole numbers are rounded after SMOTE, which moves them off the line.
    numbers = (column for _, column in table.features.select_dtypes("number").iloc[:, :MOST_COLUMNS].items())
    columns = [z_scores(as_numbers(column)) for column in numbers if not roles.is_whole(column)]
    if len(columns) < thresholds.SYNTHETIC_COLUMNS:
        return
    points, synthetic = np.column_stack(columns), np.zeros(len(table), dtype=bool)
    for label in np.unique(table.labels):
        rows = np.flatnonzero(table.labels == label)
        trial = np.random.default_rng(0).permutation(len(rows))[:_TRIAL_ROWS]
        if _between_others(points[rows], trial).sum() >= thresholds.SYNTHETIC_SHARE * _TRIAL_ROWS:
            synthetic[rows] = _between_others(points[rows], np.arange(len(rows)))
    # Oversampling leaves the largest class alone. If every class has such rows, the data lie on lines.
    if 0 < len(enlarged := np.unique(table.labels[synthetic])) < len(table.classes):
        classes = ", ".join(repr(table.classes[label]) for label in enlarged)
        yield Finding(
            "synthetic",
            WARNING,
            [],
            f"{synthetic.sum():,} of {len(table):,} rows, of class {classes}, lie on a straight line between two "
            f"others of their class (data row {table.row_numbers[synthetic.argmax()]}, for one). "
            "The table seems to have been oversampled, as by SMOTE.",
            "Go back to the real rows, and oversample only the training rows of each fold. "
            "No split of this table is safe.",
            {"drop_rows": "synthetic rows"},
            synthetic=synthetic,
        )


def _between_others(points: Floats, rows: Ints) -> Bools:
    """Whether each of those rows has two near neighbours in opposite directions."""
    squares, k = (points**2).sum(axis=1), min(_NEIGHBOURS, len(points) - 1)
    block_size = max(1, _BLOCK_CELLS // max(len(points), _NEIGHBOURS * MOST_COLUMNS))
    found = []
    for block in np.array_split(rows, 1 + (len(rows) - 1) // block_size):
        nearest = np.argpartition(squares - 2 * points[block] @ points.T, k, axis=1)[:, : k + 1]
        steps = points[nearest] - points[block, None]
        # Rounded measurements form a grid, and so lines, but a step along those changes few columns.
        steps *= (steps != 0).sum(axis=2, keepdims=True) >= thresholds.SYNTHETIC_COLUMNS
        directions = steps / np.linalg.norm(steps, axis=2, keepdims=True).clip(1e-300)
        cosines = directions @ directions.transpose(0, 2, 1)
        found.append(cosines.min(axis=(1, 2)) < -np.cos(thresholds.SYNTHETIC_ANGLE))
    return np.concatenate(found)
