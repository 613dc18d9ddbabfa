import tracemalloc

import numpy as np
from scipy.spatial.distance import pdist

from vsel_scratch import MLP


def test_mean_distance_within(student):
    points = np.random.default_rng(0).integers(3, size=(30, 3)).astype(float)
    hint = (
        "Leave out each row's distance to itself, but keep a 0 between two equal rows: divide by m (m - 1)."
    )
    assert np.isclose(student.mean_distance_within(points), pdist(points).mean()), hint


def test_no_array_of_all_pairs(student):
    tracemalloc.start()
    try:
        student.mean_distance_within(np.random.default_rng(0).normal(size=(3000, 2)))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 30e6, "That took memory for all pairs. Loop over the rows, and keep only a running total."


def test_two_layer_width(student):
    def miss(width, r):
        return abs(sum(array.size for array in MLP.random((12, width, width, 5)).parameters) - r * 200)

    for r in (0.01, 0.3, 0.7, 1, 1.2, 5, 10, 50):
        width = student.two_layer_width(r, 200, 12, 5)
        assert width >= 1, "A layer needs at least one unit."
        hint = "Count three layers, each with (inputs + 1) * outputs parameters, and take the nearest total."
        assert miss(int(width), r) == min(miss(other, r) for other in range(1, 110)), hint
