"""The kernel's output layer: the compiled twin of `losses.py`, for one batch at a time.

Each inner loop runs over the BATCH columns with no branch that a vector instruction cannot take, so
LLVM does 4 to 16 rows at once. Losses are sums over the batch; a column labelled -1 adds nothing.
"""

import math

import numpy as np

from vsel_scratch.arrays import Ints
from vsel_scratch.network.buffers import BATCH, Output
from vsel_scratch.network.jit import helper

CE, CLOSS, POLY1, CLOSS_ONEHOT = range(4)  # in the order of `losses.LOSSES`

# A plain 1.0 is a float64, and would widen the arithmetic around it.
f32 = np.float32
ZERO, ONE = f32(0), f32(1)
_TAYLOR = tuple(f32(1 / math.factorial(power)) for power in range(7, -1, -1))
_LOG_2 = math.log(2)


@helper
def exp(x: np.float32) -> np.float32:
    """eˣ for x <= 0, in a form that vectorises: 2ⁿ eʳ, with r small enough for a short series.

    Below e⁻³⁰ it gives 0. Products of smaller probabilities would be subnormal numbers, which some
    processors handle a hundred times more slowly.
    """
    n = np.rint((x if x > f32(-30) else f32(-30)) * f32(1 / _LOG_2))
    r = x - n * f32(_LOG_2)
    series = _TAYLOR[0]
    for coefficient in _TAYLOR[1:]:
        series = series * r + coefficient
    two_to_n = np.int32((np.int32(n) + 127) << 23).view(np.float32)  # n, put in a float's exponent bits
    return ZERO if x < f32(-30) else series * two_to_n


@helper
def softmax(out: Output) -> None:
    """From the logits, fill in the probabilities and each row's guess: its first largest logit."""
    logits, probs, top, total, guess = out.logits, out.probs, out.top, out.total, out.guess
    for i in range(BATCH):
        top[i], guess[i], total[i] = logits[0, i], 0, ZERO
    for k in range(1, len(logits)):
        for i in range(BATCH):
            guess[i] = max(guess[i], np.int32(k * (logits[k, i] > top[i])))
            top[i] = max(top[i], logits[k, i])
    for k in range(len(logits)):
        for i in range(BATCH):
            probs[k, i] = exp(logits[k, i] - top[i])
            total[i] += probs[k, i]
    for k in range(len(logits)):
        for i in range(BATCH):
            probs[k, i] /= total[i]


@helper
def cross_entropy(out: Output, epsilon: np.float32) -> tuple[float, float]:
    """Returns Σ -log p_y and Σ (1 - p_y), and leaves the gradient of the first + epsilon × the second."""
    logits, probs, gradient, labels, p_true = out.logits, out.probs, out.gradient, out.labels, out.spare
    top, total = out.top, out.total
    # -log p_y = (top - logit_y) + log total, and the logs of a batch sum to one log of a product.
    shortfall, product, doubt = ZERO, 1.0, 0.0
    for i in range(BATCH):
        p_true[i] = ZERO
    for k in range(len(logits)):
        for i in range(BATCH):
            below_top, p = top[i] - logits[k, i], probs[k, i]
            shortfall += below_top if labels[i] == k else ZERO
            p_true[i] += p if labels[i] == k else ZERO
    for i in range(BATCH):
        denominator, rest = total[i], ONE - p_true[i]
        product *= denominator if labels[i] >= 0 else ONE
        doubt += rest if labels[i] >= 0 else ZERO
    for k in range(len(logits)):
        for i in range(BATCH):
            gradient[k, i] = (ONE + epsilon * p_true[i]) * (probs[k, i] - (ONE if labels[i] == k else ZERO))
    return shortfall + math.log(product), doubt


@helper
def closs(out: Output, other_target: np.float32) -> float:
    """Returns the C-Loss for sigma = 0.5, with a target of 1 for the true class, and leaves its gradient."""
    probs, gradient, labels, mean = out.probs, out.gradient, out.labels, out.spare
    loss = 0.0
    for i in range(BATCH):
        mean[i] = ZERO
    for k in range(len(probs)):
        for i in range(BATCH):
            error = probs[k, i] - (ONE if labels[i] == k else other_target)
            closeness = exp(f32(-2) * error * error)
            loss += ONE - closeness if labels[i] >= 0 else ZERO
            gradient[k, i] = f32(4) * error * closeness  # so far, in the probabilities
            mean[i] += gradient[k, i] * probs[k, i]
    for k in range(len(probs)):
        for i in range(BATCH):
            gradient[k, i] = probs[k, i] * (gradient[k, i] - mean[i])
    return loss


@helper
def training_loss(out: Output, loss: int) -> float:
    """Returns the chosen loss, and leaves its gradient."""
    if loss == CLOSS or loss == CLOSS_ONEHOT:  # noqa: SIM109 - Numba's `in` builds a loop
        return closs(out, -ONE if loss == CLOSS else ZERO)
    epsilon = ONE if loss == POLY1 else ZERO
    ce, doubt = cross_entropy(out, epsilon)
    return ce + epsilon * doubt


@helper
def count_hits(out: Output) -> int:
    hits = 0
    for i in range(BATCH):
        hits += out.guess[i] == out.labels[i]
    return hits


@helper
def count_classes(out: Output, rows: int, counts: Ints) -> None:
    """Add each class's hits to counts[0], and its predictions to counts[1]."""
    for i in range(rows):
        counts[0, out.guess[i]] += out.guess[i] == out.labels[i]
        counts[1, out.guess[i]] += 1
