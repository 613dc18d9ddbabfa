"""The arrays that the kernel works on. All are allocated here, so that the kernel allocates nothing.

The H hidden units are cut into tiles of T, each small enough to stay in the processor's cache while
it is used. Units that only fill up the last tile have zero weights, so they never fire or learn.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vsel_scratch.arrays import Floats, Ints
from vsel_scratch.network.blas import aligned_zeros
from vsel_scratch.network.mlp import MLP

BATCH = 64
LINE = 16  # float32 values in a cache line, and in the widest vector register
WIDEST_TILE = 208


def round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


def tile_shape(n_features: int, hidden: int) -> tuple[int, int]:
    """(tiles, T) for a hidden layer. It depends on the shape alone, so that runs repeat exactly."""
    tiles = -(-hidden // WIDEST_TILE)
    width = round_up(-(-hidden // tiles), LINE)
    return -(-hidden // width), width


class Rows(NamedTuple):
    """A set of rows. After its d features, each has a 1 for the bias, and zeros up to a whole line."""

    x: Floats
    labels: Ints

    @staticmethod
    def of(x: Floats, labels: Ints) -> "Rows":
        n, d = x.shape
        padded = aligned_zeros(n, round_up(d + 1, LINE))
        padded[:, :d], padded[:, d] = x, 1
        return Rows(padded, np.array(labels, np.int32))


class State(NamedTuple):
    """Everything that training changes. A run goes on from these arrays and nothing else."""

    w1: Floats  # (tiles, d + 1, T); a tile's last row is its biases
    w2: Floats  # (tiles, K, T)
    b2: Floats  # (K,)
    order: Ints  # (n,): the training rows, in the order of the latest epoch
    rng: Ints  # (1,): the state of the generator that shuffles them

    @staticmethod
    def of(network: MLP, order: Ints, rng: Ints) -> "State":
        w1, w2, b1, b2 = network.parameters
        tiles, width = tile_shape(*w1.shape)

        def tiled(matrix: Floats) -> Floats:
            padded = np.pad(matrix, ((0, 0), (0, tiles * width - len(b1))))
            result = aligned_zeros(tiles, len(matrix), width)
            result[:] = padded.reshape(-1, tiles, width).swapaxes(0, 1)
            return result

        layers = tiled(np.vstack([w1, b1])), tiled(w2.T), b2.astype(np.float32)
        return State(*layers, np.array(order, np.uint32), np.array(rng, np.uint64))

    def network(self, hidden: int) -> MLP:
        """The weights as a plain float64 network of `hidden` units."""
        w1, w2 = (np.hstack(list(tiles))[:, :hidden].astype(float) for tiles in (self.w1, self.w2))
        return MLP([w1[:-1], w2.T.copy()], [w1[-1], self.b2.astype(float)])


class Scratch(NamedTuple):
    """A batch on its way through the hidden layer."""

    x: Floats  # (2, BATCH, padded d): this batch and the one before
    hidden: Floats  # (tiles, BATCH, T)
    by_hidden: Floats  # (BATCH, T): the gradient in one tile

    @staticmethod
    def of(state: State) -> "Scratch":
        tiles, inputs, width = state.w1.shape
        return Scratch(
            aligned_zeros(2, BATCH, round_up(inputs, LINE)),
            aligned_zeros(tiles, BATCH, width),
            aligned_zeros(BATCH, width),
        )


class Output(NamedTuple):
    """A batch at the output layer, with a column per row, so that every loop runs along the batch."""

    logits: Floats  # (K, BATCH)
    probs: Floats  # (K, BATCH)
    gradient: Floats  # (K, BATCH): of each row's own loss, in its logits
    labels: Ints  # (BATCH,), as are the rest; -1 beyond the end of a short batch
    guess: Ints
    top: Floats  # the largest logit
    total: Floats  # the softmax's denominator
    spare: Floats

    @staticmethod
    def of(n_classes: int) -> "Output":
        logits, probs, gradient = aligned_zeros(3, n_classes, BATCH)
        labels, guess, top, total, spare = aligned_zeros(5, BATCH)
        return Output(logits, probs, gradient, labels.view(np.int32), guess.view(np.int32), top, total, spare)


class Log(NamedTuple):
    """What the kernel records, a row per epoch."""

    train: Floats  # (E, 2): the running loss, without any L2 term, and accuracy
    validation: Floats  # (E, 3): cross-entropy, C-Loss and Poly-1
    validation_counts: Ints  # (E, 2, K): each class's hits, then its predictions
    test_counts: Ints  # (E, 2, K)

    @staticmethod
    def empty(epochs: int, n_classes: int) -> "Log":
        counts = np.zeros((2, epochs, 2, n_classes), np.int32)
        return Log(np.zeros((epochs, 2), np.float32), np.zeros((epochs, 3), np.float32), *counts)


def generator_state(seed: int | Sequence[int]) -> Ints:
    return np.random.SeedSequence(seed).generate_state(1, np.uint64)
