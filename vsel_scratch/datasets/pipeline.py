"""The fitted path from a raw row to the network's inputs."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from vsel_scratch.arrays import Floats, Ints, Strings
from vsel_scratch.datasets.roles import is_text
from vsel_scratch.errors import InputError, warn
from vsel_scratch.preprocessing.encoder import OneHotEncoder
from vsel_scratch.preprocessing.scaler import Scaler
from vsel_scratch.preprocessing.steps import PCA, FeatureSelector, Imputer, OutlierLimits
from vsel_scratch.reading.cells import Cells, place
from vsel_scratch.reading.conventions import Conventions
from vsel_scratch.reading.frames import find_column
from vsel_scratch.reading.spelling import respell

MAX_LEVELS = 100  # of one column; its rarer levels are encoded as unseen ones are
MAX_ENCODED_COLUMNS, MAX_ENCODED_CELLS = 20_000, 200_000_000
_LEVEL_LENGTH = 200  # characters that tell levels apart


@dataclass(frozen=True, eq=False)
class Pipeline:
    """Numbers are imputed, clipped and scaled; words are one-hot, with "missing" a level of its own.

    Selection and PCA then act on both together.
    """

    numeric: tuple[str, ...]
    categorical: tuple[str, ...]
    imputer: Imputer
    limits: OutlierLimits | None
    scaler: Scaler
    encoder: OneHotEncoder
    selector: FeatureSelector | None = None
    pca: PCA | None = None
    conventions: Conventions = field(default_factory=Conventions)  # of the training table

    @classmethod
    def fit(
        cls,
        train: pd.DataFrame,
        labels: Ints,
        *,
        clip: float | None = None,
        select: int | None = None,
        pca: int | None = None,
    ) -> "Pipeline":
        names = sorted(train.columns)  # so that the order of a file's columns changes nothing
        categorical = tuple(name for name in names if is_text(train[name]))
        numeric = tuple(name for name in names if not is_text(train[name]))
        encoder = OneHotEncoder.fit(_words(train, categorical), max_levels=MAX_LEVELS)
        width = len(numeric) + sum(map(len, encoder.levels))
        if not 0 < width <= MAX_ENCODED_COLUMNS or width * len(train) > MAX_ENCODED_CELLS:
            raise InputError(
                f"{len(train):,} training rows encode to {width:,} columns. The limits are 1 to "
                f"{MAX_ENCODED_COLUMNS:,} columns and {MAX_ENCODED_CELLS:,} cells; drop columns or use a sample"
            )
        conventions = Conventions.of(train).for_numbers(train, numeric)
        numbers = conventions.numbers(train, numeric)
        imputer = Imputer.fit(numbers)
        numbers = imputer.transform(numbers)
        limits = None if clip is None else OutlierLimits.fit(numbers, clip)
        scaler = Scaler.fit(limits.transform(numbers) if limits else numbers)
        pipeline = cls(numeric, categorical, imputer, limits, scaler, encoder, conventions=conventions)
        if select is not None:
            pipeline = replace(
                pipeline, selector=FeatureSelector.fit(pipeline.transform(train), labels, select)
            )
        if pca is not None:
            pipeline = replace(pipeline, pca=PCA.fit(pipeline.transform(train), pca))
        return pipeline

    def transform(self, rows: pd.DataFrame, *, quiet: bool = True) -> Floats:
        """Each row on its own, read by the training table's conventions. Columns are matched by name.

        Unless `quiet`, unseen levels and empty rows get a warning. In a fold, they are to be expected.
        """
        rows = self._match(rows)
        numbers, words = self.conventions.numbers(rows, self.numeric), self._levels(rows, quiet)
        if not quiet and (empty := np.isnan(numbers).all(axis=1) & (words == "").all(axis=1)).any():
            warn(
                f"{empty.sum():,} of the rows have no value for the model to go by, the first on "
                f"{place(rows.index, empty.argmax())}; they get a prediction all the same"
            )
        numbers = self.imputer.transform(numbers)
        with np.errstate(over="ignore"):  # a wild held-out value is clipped, for the network's float32
            numbers = self.scaler.transform(self.limits.transform(numbers) if self.limits else numbers)
        x = np.hstack([numbers.clip(-1e6, 1e6), self.encoder.transform(words)])
        for step in (self.selector, self.pca):
            x = step.transform(x) if step else x
        return x

    def _levels(self, rows: pd.DataFrame, quiet: bool) -> Strings:
        """The categorical columns, spelled as in training: "OSLO" is "Oslo", and 1.0 is the code 1."""
        words = np.empty((len(rows), len(self.categorical)), dtype=object)
        for j, (name, known) in enumerate(zip(self.categorical, self.encoder.levels, strict=True)):
            cells = Cells(rows[name])
            levels = respell(_shortened(cells.levels), known)
            words[:, j] = levels[cells.codes]
            if not quiet:
                cells.warn_of_errors()
                if unseen := sorted(set(levels) - {"", *known.tolist()}):
                    warn(f"column {name!r} has levels that the model has not seen, such as {unseen[0]!r}")
        return words

    def _match(self, rows: pd.DataFrame) -> pd.DataFrame:
        needed = (*self.numeric, *self.categorical)
        others, renamed, absent = rows.columns.difference(needed), {}, []
        for name in (name for name in needed if name not in rows.columns):
            try:
                renamed[find_column(others, name)] = name
            except InputError:
                absent.append(name)
        if absent:
            listed = ", ".join(map(repr, absent[:10])) + (", ..." if len(absent) > 10 else "")
            raise InputError(
                f"the model needs {len(absent)} column{'s' * (len(absent) > 1)} that the rows lack: {listed}"
            )
        return rows.rename(columns=renamed)


def _words(rows: pd.DataFrame, names: tuple[str, ...]) -> Strings:
    words = np.empty((len(rows), len(names)), dtype=object)
    for j, name in enumerate(names):
        cells = Cells(rows[name])
        words[:, j] = _shortened(np.where(cells.missing, "", cells.levels))[cells.codes]
    return words


def _shortened(levels: Strings) -> Strings:
    return np.array([level[:_LEVEL_LENGTH] for level in levels], dtype=object)
