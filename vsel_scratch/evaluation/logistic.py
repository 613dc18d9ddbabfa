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


@dataclass
class Logistic:
    """It prepares raw rows as a `Procedure` does. Its loss is convex, so it needs no validation rows or seed."""

    penalty: float = 1.0  # L2, against the loss summed over the rows

    def fit(self, x: Any, y: ArrayLike) -> "Logistic":
        rows = Examples.of(x, y, None, None)
        pipeline = Pipeline.fit(rows.features, rows.labels)
        inputs, n_classes = pipeline.transform(rows.features), len(rows.classes)

        def network(flat: Floats) -> MLP:
            return MLP([flat[n_classes:].reshape(-1, n_classes)], [flat[:n_classes]])

        def objective(flat: Floats) -> tuple[float, Floats]:
            value, gradient = backprop(network(flat), inputs, rows.labels, l2=self.penalty / len(rows))
            return value, np.append(gradient.biases[0], gradient.weights[0])

        start = np.zeros((inputs.shape[1] + 1) * n_classes)
        best = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 500})
        self.model_, self.classes_ = Model(pipeline, network(best.x), rows.classes), np.array(rows.classes)
        return self

    def predict_proba(self, x: Any) -> Floats:
        return self.model_.probabilities(x, quiet=True)
