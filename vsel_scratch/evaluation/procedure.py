"""One procedure from raw rows to a model. It makes every choice on rows that it was given, and no others."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vsel_scratch.arrays import Ints
from vsel_scratch.datasets.examples import Examples
from vsel_scratch.datasets.pipeline import Pipeline
from vsel_scratch.errors import InputError, unknown, warn
from vsel_scratch.evaluation.model import Model
from vsel_scratch.evaluation.search import Search, choose
from vsel_scratch.evaluation.seen import PREPROCESSING, STOPPING, THRESHOLD, WEIGHTS, Seen
from vsel_scratch.network.losses import Loss
from vsel_scratch.network.mlp import MLP
from vsel_scratch.network.optimisers import USUAL_RATES
from vsel_scratch.preprocessing.steps import oversample
from vsel_scratch.splitting.splitter import Splitter
from vsel_scratch.splitting.stratified import Seed, Split, substream
from vsel_scratch.statistics.metrics import DECISION_METRICS, best_threshold
from vsel_scratch.training.criteria import OfLogits, to_record
from vsel_scratch.training.early_stopping import Diverged, train_with_patience
from vsel_scratch.training.engine import SGD
from vsel_scratch.training.functions import name_of
from vsel_scratch.training.run import Run
from vsel_scratch.training.trajectory import Curves

REFITS = ("keep", "same_epochs", "cv_epochs", "new_split")
_HOLDOUT, _WEIGHTS, _BATCHES, _REPEATS, _FOLDS, _SECOND_HOLDOUT = range(6)
_USUAL: Any = None
_LOWEST_RATE = 1e-9


@dataclass(frozen=True, eq=False)
class Fit:
    """A model, and how its procedure came to it. `train` and `validation` are positions in what `fit` was given."""

    model: Model
    chosen: "Procedure"  # with the search, if any, settled
    epoch: int  # that early stopping kept
    curves: Curves
    train: Ints
    validation: Ints
    seen: Seen = field(default_factory=Seen)  # by the steps of that early stopping
    trials: list[Seen] = field(default_factory=list)  # the same, for each network of a search
    refits: list[Seen] = field(default_factory=list)  # and for each of a refit


@dataclass(frozen=True)
class Procedure:
    """Preprocessing, a network, its epoch and its threshold: everything that cross-validation must repeat."""

    hidden: int | tuple[int, ...] = 64  # one layer's width, or each layer's
    rate: float = _USUAL  # 0.05, or 0.001 for Adam
    l2: float = 0.0
    loss: str | Loss = "ce"
    criterion: str | OfLogits = "ce"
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
    momentum: float = 0.0
    optimiser: str = "sgd"
    l1: float = 0.0
    dropout: float = 0.0

    def __post_init__(self) -> None:
        if self.rate is _USUAL:
            object.__setattr__(self, "rate", USUAL_RATES.get(self.optimiser, 0.05))
        self._sgd()
        to_record([self.criterion])
        for kind, name, valid in (
            ("refit option", self.refit, REFITS),
            ("threshold metric", self.threshold or "accuracy", DECISION_METRICS),
        ):
            if name not in valid:
                raise unknown(kind, name, valid)

    def describe(self) -> dict[str, Any]:
        """The settings as plain data, with a function's name in place of the function."""
        return asdict(replace(self, loss="ce", criterion="ce")) | {
            "loss": name_of(self.loss),
            "criterion": name_of(self.criterion),
        }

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
        chosen, trials = self, list[Seen]()
        if self.search:
            folds = _inner_folds(rows, self.search.folds, seed)
            chosen, trials = choose(self.search.candidates(self), rows, folds, seed)
        fit = chosen.stop_early(rows, seed)
        fit, epoch = fit.chosen._refit(rows, fit, seed)
        about = {"procedure": fit.chosen.describe(), "rows": len(rows), "split": rows.splitter.kind}
        model = replace(fit.model, about=about | {"epoch": epoch, "seed": seed})
        return replace(fit, model=model, trials=trials)

    def stop_early(self, rows: Examples, seed: Seed, split: Split | None = None) -> Fit:
        """Hold out validation rows, train on the rest, and choose the epoch and threshold. No search, no refit."""
        split = split or _holdout(rows, self.validation_share, substream(seed, _HOLDOUT))
        train, validation, seen = rows.part(split[0]), rows.part(split[1]), Seen()
        pipeline, run = self._start(train, validation, seen, seed)
        try:
            stopped = train_with_patience(
                run, max_epochs=self.max_epochs, patience=self.patience, criterion=self.criterion
            )
        except Diverged as error:
            # Not even one epoch survived. Smaller steps must, unless the loss itself is at fault.
            if self.rate < _LOWEST_RATE:
                raise InputError(f"the loss {name_of(self.loss)} is not finite at any rate") from error
            warn(f"training diverged at once at a rate of {self.rate:g}; trying a tenth of that")
            return replace(self, rate=self.rate / 10).stop_early(rows, seed, split)
        if stopped.trajectory.diverged:
            warn(
                f"training diverged at a rate of {self.rate:g}, so an early epoch was kept; try a lower rate"
            )
        model = Model(pipeline, stopped.network, rows.classes)
        if self.threshold:
            features, labels = seen.by(THRESHOLD, validation)
            threshold = best_threshold(
                labels, model.probabilities(features, quiet=True)[:, 1], self.threshold
            )
            model = replace(model, threshold=threshold)
        return Fit(model, self, stopped.epoch, stopped.trajectory.curves, *split, seen)

    def _sgd(self) -> SGD:
        extras = {name: getattr(self, name) for name in ("momentum", "optimiser", "l1", "dropout")}
        return SGD(self.loss, self.rate, self.l2, **extras)

    def _start(self, train: Examples, validation: Examples, seen: Seen, seed: Seed) -> tuple[Pipeline, Run]:
        pipeline = Pipeline.fit(
            *seen.by(PREPROCESSING, train), clip=self.clip, select=self.select, pca=self.pca
        )
        if self.oversample:
            train = train.part(oversample(train.labels, seed=substream(seed, _REPEATS)))
        learned, watched = (
            (pipeline.transform(features), labels)
            for features, labels in (seen.by(WEIGHTS, train), seen.by(STOPPING, validation))
        )
        sizes = (learned[0].shape[1], *np.atleast_1d(self.hidden).tolist(), len(train.classes))
        network = MLP.random(sizes, seed=substream(seed, _WEIGHTS))
        return pipeline, Run(network, learned, watched, sgd=self._sgd(), seed=substream(seed, _BATCHES))

    def _refit(self, rows: Examples, fit: Fit, seed: Seed) -> tuple[Fit, int]:
        """The fit with its final model, and the epochs that this was trained for."""
        if self.refit == "keep":
            return fit, fit.epoch
        if self.refit == "new_split":
            split = _holdout(rows, self.validation_share / 2, substream(seed, _SECOND_HOLDOUT))
            again = self.stop_early(rows, seed, split)
            return replace(fit, model=again.model, refits=[again.seen]), again.epoch
        folds = _inner_folds(rows, 5, seed) if self.refit == "cv_epochs" else []
        inner = [self.stop_early(rows, seed, split) for split in folds]
        epochs, seen = int(np.median([each.epoch for each in inner or [fit]])), Seen()
        pipeline, run = self._start(rows, rows.part(np.arange(0)), seen, seed)
        network = run.advance(epochs).network
        # No validation rows watch the refit, so if it diverges the watched network stands.
        if run.finished or not all(np.isfinite(array).all() for array in network.parameters):
            return fit, fit.epoch
        model = replace(fit.model, pipeline=pipeline, network=network)
        return replace(fit, model=model, refits=[*(each.seen for each in inner), seen]), epochs


def _inner_folds(rows: Examples, k: int, seed: Seed) -> list[Split]:
    return rows.splitter.inner_folds(rows.labels, k, seed=substream(seed, _FOLDS))


def _holdout(rows: Examples, share: float, seed: Seed) -> Split:
    try:
        return rows.splitter.holdout(rows.labels, share, seed=seed)
    except InputError as error:
        raise InputError(
            f"early stopping needs validation rows inside the training part, but {error}"
        ) from error
