import numpy as np


def test_the_split_is_a_partition(student):
    rows = np.concatenate(student.three_way_split(103, 0.2, 0.25, 0))
    assert sorted(rows) == list(range(103)), "Each row number must be in exactly one of the three sets."


def test_the_split_has_the_right_sizes(student):
    train, validation, test = student.three_way_split(1000, 0.4, 0.1, 0)
    assert abs(len(test) - 400) <= 1, (
        "The test set comes last in the result, and takes its share of all rows."
    )
    assert abs(len(validation) - 60) <= 1, "The validation share is of the rows left after the test set."
    assert abs(len(train) - 540) <= 2, "The training set takes all that remains."


def test_the_split_is_random_but_repeatable(student):
    first, again, other = (set(student.three_way_split(200, 0.2, 0.25, seed)[2]) for seed in (0, 0, 1))
    assert first == again, "Make your generator from the seed: np.random.default_rng(seed)."
    assert first != other, "Shuffle the rows, using the seed, before you cut."


def test_scaling_learns_from_training_rows(student):
    train, other = student.min_max_scale(
        np.array([[2.0, 10], [4, 50], [3, 20]]), np.array([[6.0, 0], [3, 30]])
    )
    assert np.allclose(train, [[0, 0], [1, 1], [0.5, 0.25]]), (
        "Take each column's low and high from x_train alone."
    )
    assert np.allclose(other, [[2, -0.25], [0.5, 0.5]]), (
        "Use training's low and high; held-out values may leave 0 to 1."
    )


def test_scaling_survives_a_constant_column(student):
    _, other = student.min_max_scale(np.full((3, 1), 5.0), np.array([[7.0]]))
    assert np.allclose(other, 2), "Where high equals low, subtract low and divide by 1."
