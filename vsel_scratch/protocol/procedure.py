"""One procedure from raw rows to a model. It makes every choice on rows that it was given, and no others."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vsel_scratch.arrays import Ints
from vsel_scratch.errors import InputError, unknown, warn
from vsel_scratch.network.mlp import MLP
from vsel_scratch.protocol.metrics import DECISION_METRICS, best_threshold, log_loss
from vsel_scratch.protocol.model import Model
from vsel_scratch.protocol.pipeline import Pipeline, as_frame
from vsel_scratch.protocol.splits import Seed, Split, substream
from vsel_scratch.protocol.splitter import Splitter
from vsel_scratch.protocol.steps import oversample
from vsel_scratch.protocol.stopping import CRITERIA
from vsel_scratch.protocol.training import SGD, Diverged, Run, train_with_patience
from vsel_scratch.protocol.trajectory import Curves

REFITS = ("keep", "same_epochs", "cv_epochs", "new_split")
_HOLDOUT, _WEIGHTS, _BATCHES, _REPEATS, _FOLDS, _SECOND_HOLDOUT = range(6)


@dataclass(frozen=True)
class Search:
    """A grid over width, rate and L2, scored by log loss on inner folds."""

    hidden: tuple[int, ...] = (16, 64, 256)
    rate: tuple[float, ...] = (0.03, 0.1)
    l2: tuple[float, ...] = (0.0001, 0.003, 0.03)
    folds: int = 3


@dataclass(frozen=True, eq=False)
class Fit:
    """A model, and how its procedure came to it. Rows are positions in what `fit` was given."""

    model: Model
    chosen: "Procedure"  # with the search, if any, settled
    epoch: int  # that early stopping kept
    curves: Curves
    train: Ints
    validation: Ints


@dataclass(frozen=True)
class Procedure:
    """Preprocessing, a network, its epoch and its threshold: everything that cross-validation must repeat."""

    hidden: int = 64
    rate: float = 0.05
    l2: float = 0.0
    loss: str = "ce"
    criterion: str = "ce"
    patience: int | None = 50
    max_epochs: int = 2000
    validation_share: float = 0.15
    clip: float | None = None  # the share of each tail to clip
    select: int | None = None  # how many encoded columns to keep
    pca: int | None = None  # how many components to keep
    oversample: bool = False
    threshold: str | None = None  # with two classes, the metric for which to choose the threshold
    search: Search | None = None
    # Once the epoch is chosen: "keep" that network; or train anew on the validation rows too, for the
    # "same_epochs" or the median of inner folds ("cv_epochs"); or stop anew on a smaller "new_split".
    refit: str = "keep"

    def __post_init__(self) -> None:
        SGD(self.loss, self.rate, self.l2)
        for kind, name, valid in (
            ("criterion", self.criterion, CRITERIA),
            ("refit option", self.refit, REFITS),
            ("threshold metric", self.threshold or "accuracy", DECISION_METRICS),
        ):
            if name not in valid:
                raise unknown(kind, name, valid)

    def fit(
        self,
        x: Any,
        y: ArrayLike,
        splitter: Splitter | None = None,
        *,
        classes: Sequence[Any] | None = None,
        seed: Seed = 0,
    ) -> Fit:
        """Fit on a DataFrame or array of raw rows. `classes` lists the outputs, if y may lack some."""
        rows = Examples.of(x, y, splitter, classes)
        if self.threshold and len(rows.classes) != 2:
            raise InputError(f"a threshold needs two classes; there are {len(rows.classes)}")
        chosen = self._settle_search(rows, seed)
        fit = chosen._stop_early(rows, rows.holdout(self.validation_share, substream(seed, _HOLDOUT)), seed)
        model = chosen._refit(rows, fit, seed)
        about = {"procedure": asdict(fit.chosen), "rows": len(rows.labels), "split": rows.splitter.kind}
        return replace(fit, model=replace(model, about=about | {"epoch": fit.epoch, "seed": seed}))

    def _settle_search(self, rows: "Examples", seed: Seed) -> "Procedure":
        if self.search is None:
            return self
        folds = rows.splitter.inner_folds(rows.labels, self.search.folds, seed=substream(seed, _FOLDS))
        parts = [(rows.part(train), rows.part(held)) for train, held in folds]

        def inner_loss(candidate: Procedure) -> float:
            losses = []
            for train, held in parts:
                split = train.holdout(self.validation_share, substream(seed, _HOLDOUT))
                model = candidate._stop_early(train, split, seed).model
                losses.append(log_loss(held.labels, model.probabilities(held.frame)))
            return float(np.mean(losses))

        grid = list(product(self.search.hidden, self.search.rate, self.search.l2))
        if not grid:
            raise InputError("a search needs at least one width, one rate and one L2")
        return min(
            (replace(self, hidden=h, rate=rate, l2=l2, search=None) for h, rate, l2 in grid), key=inner_loss
        )

    def _start(self, rows: "Examples", train: Ints, validation: Ints, seed: Seed) -> tuple[Pipeline, Run]:
        frame, labels = rows.frame.iloc[train], rows.labels[train]
        pipeline = Pipeline.fit(frame, labels, clip=self.clip, select=self.select, pca=self.pca)
        x = pipeline.transform(frame)
        if self.oversample:
            repeated = oversample(labels, seed=substream(seed, _REPEATS))
            x, labels = x[repeated], labels[repeated]
        network = MLP.random((x.shape[1], self.hidden, len(rows.classes)), seed=substream(seed, _WEIGHTS))
        watched = pipeline.transform(rows.frame.iloc[validation]), rows.labels[validation]
        sgd = SGD(self.loss, self.rate, self.l2)
        return pipeline, Run(network, (x, labels), watched, sgd=sgd, seed=substream(seed, _BATCHES))

    def _stop_early(self, rows: "Examples", split: Split, seed: Seed) -> Fit:
        train, validation = split
        pipeline, run = self._start(rows, train, validation, seed)
        try:
            stopped = train_with_patience(
                run, max_epochs=self.max_epochs, patience=self.patience, criterion=self.criterion
            )
        except Diverged:
            # Not even one epoch survived. Smaller steps must, since the inputs are finite.
            warn(f"training diverged at once at a rate of {self.rate:g}; trying a tenth of that")
            return replace(self, rate=self.rate / 10)._stop_early(rows, split, seed)
        model = Model(pipeline, stopped.network, rows.classes)
        if self.threshold:
            probability = model.probabilities(rows.frame.iloc[validation])[:, 1]
            model = replace(
                model, threshold=best_threshold(rows.labels[validation], probability, self.threshold)
            )
        return Fit(model, self, stopped.epoch, stopped.trajectory.curves, train, validation)

    def _refit(self, rows: "Examples", fit: Fit, seed: Seed) -> Model:
        if self.refit == "keep":
            return fit.model
        if self.refit == "new_split":
            split = rows.holdout(self.validation_share / 2, substream(seed, _SECOND_HOLDOUT))
            return fit.chosen._stop_early(rows, split, seed).model
        epochs = fit.epoch
        if self.refit == "cv_epochs":
            folds = rows.splitter.inner_folds(rows.labels, 5, seed=substream(seed, _FOLDS))
            epochs = int(np.median([fit.chosen._stop_early(rows, split, seed).epoch for split in folds]))
        everything = np.arange(len(rows.labels))
        pipeline, run = fit.chosen._start(rows, everything, everything[:0], seed)
        network = run.advance(epochs).network
        # No validation rows watch the refit, so if it diverges the watched network stands.
        if run.finished or not all(np.isfinite(array).all() for array in network.parameters):
            return fit.model
        return replace(fit.model, pipeline=pipeline, network=network)


@dataclass(frozen=True, eq=False)
class Examples:
    """Raw rows, their labels as positions in `classes`, and the kind of split that they need."""

    frame: pd.DataFrame
    labels: Ints
    classes: tuple[Any, ...]
    splitter: Splitter

    @classmethod
    def of(cls, x: Any, y: ArrayLike, splitter: Splitter | None, classes: Sequence[Any] | None) -> "Examples":
        frame, given = as_frame(x), np.asarray(y)
        if given.shape != (len(frame),):
            raise InputError(f"expected {len(frame)} labels, one a row; got shape {given.shape}")
        if pd.isna(given).any():
            raise InputError(f"row {pd.isna(given).argmax()} has no label")
        names = tuple(np.unique(given).tolist() if classes is None else np.asarray(classes).tolist())
        labels = pd.Index(names).get_indexer(given)
        if len(names) < 2 or (labels < 0).any():
            raise InputError(f"expected two or more classes that cover every label; got {list(names)}")
        return cls(frame, labels, names, splitter or Splitter())

    def part(self, rows: Ints) -> "Examples":
        return Examples(self.frame.iloc[rows], self.labels[rows], self.classes, self.splitter.within(rows))

    def holdout(self, share: float, seed: Seed) -> Split:
        try:
            return self.splitter.holdout(self.labels, share, seed=seed)
        except InputError as error:
            raise InputError(
                f"early stopping needs validation rows inside the training part, but {error}"
            ) from error
