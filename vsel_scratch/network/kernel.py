"""Minibatch SGD for one hidden layer, compiled: the fast twin of `sgd.py`, in float32.

`advance` takes a run N epochs further from explicit weights, row order and generator state. It knows
no stopping rule, file or dataset. `buffers.py` gives the shape of every array.
"""

from typing import NamedTuple

import numpy as np

from vsel_scratch.arrays import Floats, Ints
from vsel_scratch.network import kernel_losses as losses
from vsel_scratch.network.blas import gemm
from vsel_scratch.network.buffers import BATCH, LINE, Log, Output, Rows, Scratch, State
from vsel_scratch.network.jit import helper, jit
from vsel_scratch.network.kernel_losses import ONE, ZERO

RUNNING, FITTED, DIVERGED = range(3)

# OpenBLAS skips copying its operands only for small products. These limits keep every product small.
INPUTS_AT_ONCE, CLASSES_AT_ONCE = 72, 16


class Settings(NamedTuple):
    loss: int  # as numbered in `kernel_losses.py`
    rate: float
    l2: float
    fit_stop: bool


@helper
def shuffle(order: Ints, rng: Ints) -> None:
    """Fisher-Yates, drawing from the top half of Knuth's 64-bit linear congruential generator."""
    state = rng[0]
    for last in range(len(order) - 1, 0, -1):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        i = np.uint64(last)
        j = ((state >> np.uint64(32)) * (i + np.uint64(1))) >> np.uint64(32)  # 0 to i, with no division
        order[i], order[j] = order[j], order[i]
    rng[0] = state


@helper
def gather(rows: Rows, batch: Ints, x: Floats, labels: Ints) -> None:
    """Copy a batch's rows side by side, a cache line at a time."""
    for i in range(len(batch)):
        labels[i] = rows.labels[batch[i]]
        source, target = rows.x[batch[i]], x[i]
        for line in range(len(source) // LINE):
            for j in range(LINE):
                target[line * LINE + j] = source[line * LINE + j]
    for i in range(len(batch), BATCH):
        labels[i] = -1


@helper
def forward(w1: Floats, w2: Floats, x: Floats, a: Floats, logits: Floats) -> None:
    """One tile's forward pass: a = ReLU(x w1), and its share of the logits, w2 aᵀ."""
    for j in range(0, len(w1), INPUTS_AT_ONCE):
        block = w1[j : j + INPUTS_AT_ONCE]
        gemm(a, 1.0 if j else 0.0, 1.0, x[:, j : j + len(block)], block)
    z = a.flat
    for j in range(a.size):
        z[j] = ZERO if z[j] < ZERO else z[j]  # written so that NaN survives
    for k in range(0, len(w2), CLASSES_AT_ONCE):
        gemm(logits[k : k + CLASSES_AT_ONCE, : len(x)], 1.0, 1.0, w2[k : k + CLASSES_AT_ONCE], a.T)


@helper
def update(w1: Floats, w2: Floats, x: Floats, a: Floats, delta: Floats, by_a: Floats, sgd: Settings) -> None:
    """One tile's backprop and SGD step in one: BLAS adds each gradient straight into its weights."""
    gemm(by_a, 0.0, 1.0, delta.T, w2)  # before w2 moves
    slopes, fired = by_a.flat, a.flat
    for j in range(a.size):
        slopes[j] *= ONE if fired[j] > ZERO else ZERO
    if sgd.l2 > 0:
        decay(w1[:-1], 1 - sgd.rate * sgd.l2)
        decay(w2, 1 - sgd.rate * sgd.l2)
    step = -sgd.rate / len(x)
    gemm(w2, 1.0, step, delta, a)
    for j in range(0, len(w1), INPUTS_AT_ONCE):
        block = w1[j : j + INPUTS_AT_ONCE]
        gemm(block, 1.0, step, x[:, j : j + len(block)].T, by_a)


@helper
def decay(weights: Floats, factor: float) -> None:
    """L2's share of a step. The weights of a dead unit go to 0 before they can become subnormal."""
    flat = weights.flat
    for j in range(weights.size):
        flat[j] *= ZERO if abs(flat[j]) < np.float32(1e-15) else np.float32(factor)


@helper
def start_logits(out: Output, b2: Floats) -> None:
    for k in range(len(b2)):
        for i in range(BATCH):
            out.logits[k, i] = b2[k]


@helper
def train_epoch(state: State, rows: Rows, sgd: Settings, scratch: Scratch, out: Output) -> tuple[float, int]:
    """One pass over the shuffled rows. Returns the running sums of the loss and of the hits.

    A tile's update waits until the next batch comes by, so that a wide layer is fetched from memory
    once a batch instead of twice. The arithmetic is plain SGD's: no batch meets a stale weight.
    """
    w1, w2, b2, order, rng = state
    shuffle(order, rng)
    loss, hits = 0.0, 0
    before = scratch.x[1, :0]
    for number, start in enumerate(range(0, len(order) + BATCH, BATCH)):  # an empty batch comes last
        batch = order[start : start + BATCH]
        x = scratch.x[number % 2, : len(batch)]
        gather(rows, batch, x, out.labels)
        start_logits(out, b2)
        delta, by_a = out.gradient[:, : len(before)], scratch.by_hidden[: len(before)]
        for tile in range(len(w1)):
            a = scratch.hidden[tile]
            if len(before):
                update(w1[tile], w2[tile], before, a[: len(before)], delta, by_a, sgd)
            if len(x):
                forward(w1[tile], w2[tile], x, a[: len(x)], out.logits)
        if len(x):
            losses.softmax(out)
            loss += losses.training_loss(out, sgd.loss)
            hits += losses.count_hits(out)
            for k in range(len(b2)):
                slope = ZERO
                for i in range(len(x)):
                    slope += out.gradient[k, i]
                b2[k] -= sgd.rate * slope / len(x)
        before = x
    return loss, hits


@helper
def score(state: State, rows: Rows, scratch: Scratch, out: Output, means: Floats, counts: Ints) -> None:
    """Count the hits and predictions on held-out rows and, unless `means` is empty, their three losses."""
    n = len(rows.labels)
    ce, closs, doubt = 0.0, 0.0, 0.0
    for start in range(0, n, BATCH):
        x = rows.x[start : start + BATCH]
        for i in range(BATCH):
            out.labels[i] = rows.labels[start + i] if i < len(x) else -1
        start_logits(out, state.b2)
        for tile in range(len(state.w1)):
            forward(state.w1[tile], state.w2[tile], x, scratch.hidden[0, : len(x)], out.logits)
        losses.softmax(out)
        losses.count_classes(out, len(x), counts)
        if len(means):
            batch_ce, batch_doubt = losses.cross_entropy(out, ZERO)
            ce, closs, doubt = ce + batch_ce, closs + losses.closs(out, -ONE), doubt + batch_doubt
    if len(means) and n:
        means[0], means[1], means[2] = ce / n, closs / n, (ce + doubt) / n


@jit
def advance(
    state: State, sets: tuple[Rows, Rows, Rows], sgd: Settings, scratch: Scratch, out: Output, log: Log
) -> tuple[int, int]:
    """Train for as many epochs as `log` has rows. Returns how many were recorded, and the run's status."""
    train, validation, test = sets
    n = len(state.order)
    for epoch in range(len(log.train)):
        loss, hits = train_epoch(state, train, sgd, scratch, out)
        log.train[epoch, 0], log.train[epoch, 1] = loss / n, hits / n
        means = log.validation[epoch]
        score(state, validation, scratch, out, means, log.validation_counts[epoch])
        score(state, test, scratch, out, means[:0], log.test_counts[epoch])
        # Numba's isfinite(x) computes x - x, which reordered arithmetic would fold to 0.
        if not log.train[epoch, 0] + means[0] + means[1] < np.inf:
            return epoch, DIVERGED
        if sgd.fit_stop and hits * 1000 >= n * 999:
            return epoch + 1, FITTED
    return len(log.train), RUNNING
