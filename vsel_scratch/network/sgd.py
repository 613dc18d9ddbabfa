"""Minibatch SGD in plain NumPy: the readable twin of the Numba kernel."""

from vsel_scratch.arrays import Floats, Ints
from vsel_scratch.network.losses import Loss, cross_entropy
from vsel_scratch.network.mlp import MLP, backward


def sgd_epoch(
    network: MLP,
    x: Floats,
    labels: Ints,
    order: Ints,
    *,
    loss: Loss = cross_entropy,
    rate: float = 0.01,
    batch_size: int = 64,
    l2: float = 0.0,
) -> tuple[float, float]:
    """Visit the rows of x (n, d) once, in `order`, updating `network` in place after each batch.

    Returns the running loss and accuracy: each batch is scored just before its own update.
    """
    loss_sum, hits = 0.0, 0
    for start in range(0, len(order), batch_size):
        batch = order[start : start + batch_size]  # the last one may be short
        activations = network.forward(x[batch])
        value, gradient = backward(network, activations, labels[batch], loss, l2)
        for parameter, slope in zip(network.parameters, gradient.parameters, strict=True):
            parameter -= rate * slope
        loss_sum += value * len(batch)
        hits += int((activations[-1].argmax(axis=1) == labels[batch]).sum())
    return loss_sum / len(order), hits / len(order)
