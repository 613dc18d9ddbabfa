"""Small whole numbers make every product exact, and a frame of NaN shows any step outside an array."""

from itertools import product as every

import numba
import numpy as np
import pytest

from vsel_scratch.kernel import output, products
from vsel_scratch.kernel.buffers import LANES, round_up
from vsel_scratch.kernel.jit import NATIVE_LANES
from vsel_scratch.kernel.vector import load, store

pytestmark = pytest.mark.slow  # it compiles the products anew for each layout, with no cache
rng = np.random.default_rng(0)
FRAME = 20


@numba.njit
def product(*arguments):
    products.product(*arguments)


@numba.njit
def add_dots(*arguments):
    products.add_dots(*arguments)


@numba.njit
def exp_and_log(x):
    for j in range(0, x.shape[1], LANES):
        store(x, 0, j, output.exp(load(x, 0, j, LANES)))
        store(x, 1, j, output.log(load(x, 1, j, LANES)))


def framed(rows, columns):
    inside = np.pad(np.zeros((rows, columns), np.float32), FRAME, constant_values=np.nan)
    inside = inside[FRAME:-FRAME, FRAME:-FRAME]
    inside[:] = rng.integers(-4, 5, (rows, columns))
    return inside


def fill_frame(c):
    """Any write changes a plain number, where arithmetic on NaN would leave NaN."""
    c.base[np.isnan(c.base)] = 0.125
    return c.base.copy()


@pytest.mark.parametrize("kind", [products.RELU, products.MASK, products.STEP])
@pytest.mark.parametrize("transposed", [False, True])
def test_every_remainder_of_rows_and_width(kind, transposed):
    for rows, vectors, depth in every(range(1, 18), range(1, 10), (1, 2, 7)):
        width = vectors * NATIVE_LANES
        a = framed(depth, rows).T if transposed else framed(rows, depth)
        b, c, gate = framed(depth, width), framed(rows, width), framed(rows, width)
        expected = fill_frame(c)
        results = np.maximum(a @ b, 0), a @ b * (gate > 0), c - 0.5 * a @ b
        expected[FRAME:-FRAME, FRAME:-FRAME] = results[kind]
        product(c, a, b, width, kind, gate, -0.5)
        assert np.array_equal(c.base, expected), (rows, width, depth)


def test_every_remainder_of_rows_width_and_classes_in_the_logits():
    for rows, classes, width in every(range(1, 10), range(1, 13), (4, 8, 16, 24, 40, 192)):
        whole_rows, whole_width = round_up(rows, 4), round_up(width, LANES)
        c, w, a = framed(classes, whole_rows), framed(classes, whole_width), framed(whole_rows, whole_width)
        expected = fill_frame(c)
        expected[FRAME:-FRAME, FRAME:-FRAME] += w @ a.T
        add_dots(c, w, a, rows, width)
        assert np.array_equal(c.base, expected), (rows, width, classes)


def test_exp_and_log_are_within_a_few_roundings():
    x = np.array([-np.linspace(0, 30, 16_000), np.geomspace(1, 1e6, 16_000)], np.float32)
    exact = np.exp(x[0].astype(float)), np.log(x[1].astype(float))
    exp_and_log(x)
    np.testing.assert_allclose(x, exact, rtol=3e-7)


def test_exp_ends_in_0_and_keeps_nan():
    x = np.ones((2, LANES), np.float32)
    x[0, :4] = -30.1, -1e30, -np.inf, np.nan
    exp_and_log(x)
    np.testing.assert_array_equal(x[0, :4], [0, 0, 0, np.nan])
