"""Logistic regression: the network with no hidden layer, and the baseline that a hidden layer has to beat."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize

from vsel_scratch.arrays import Floats
from vsel_scratch.datasets.examples import Examples
from vsel_scratch.datasets.pipeline import Pipeline
from vsel_scratch.evaluation.model import Model
from vsel_scratch.network.mlp import MLP, backprop
from vsel_scratch.splitting.stratified import Seed


@dataclass
class Logistic:
    """Logistic regression on raw rows, prepared as a `Procedure` prepares them.

    Its loss is convex, so it needs no validation rows and no seed.
    """

    penalty: float = 1.0  # L2, against the loss summed over the rows

    def fit(self, x: Any, y: ArrayLike) -> "Logistic":
        self.model_ = self.fit_examples(Examples.of(x, y).for_modelling()).model_
        return self

    def fit_examples(self, rows: Examples, seed: Seed = 0) -> "Logistic":
        """A fitted copy."""
        pipeline = Pipeline.fit(rows)
        inputs, n_classes = pipeline.transform(rows.features), len(rows.classes)

        def network(flat: Floats) -> MLP:
            return MLP([flat[n_classes:].reshape(-1, n_classes)], [flat[:n_classes]])

        def objective(flat: Floats) -> tuple[float, Floats]:
            value, gradient = backprop(network(flat), inputs, rows.labels, l2=self.penalty / len(rows))
            return value, np.append(gradient.biases[0], gradient.weights[0])

        start = np.zeros((inputs.shape[1] + 1) * n_classes)
        best = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 500})
        fitted = Logistic(self.penalty)
        fitted.model_ = Model(pipeline, network(best.x), rows.classes, left_out=tuple(rows.left_out))
        return fitted

    @property
    def classes_(self) -> np.ndarray:
        return self.model_.classes_

    def predict_proba(self, x: Any) -> Floats:
        return self.model_.probabilities(x, quiet=True)
