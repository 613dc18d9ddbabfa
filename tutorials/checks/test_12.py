import numpy as np


def test_gaps_that_are_never_negative(student):
    hint = "Count the patterns whose sum is greater than or equal to ours; ours is one of them."
    assert np.isclose(student.sign_flip_p(np.array([2, 1, 0, 3, 0, 1])), 2**-4), hint
    assert np.isclose(student.sign_flip_p(np.zeros(5, dtype=int)), 1), hint


def test_gaps_of_both_signs(student):
    hint = "With a negative gap the shortcut 2**-m fails. Try every pattern, in one tail only."
    assert np.isclose(student.sign_flip_p(np.array([3, -1, 2, -2])), 7 / 16), hint


def test_luck(student):
    right = np.array(
        [[1, 0, 0, 0, 1, 1, 1, 1], [1, 1, 1, 0, 1, 0, 0, 0], [0, 1, 1, 1, 1, 1, 1, 0]], dtype=bool
    )
    hint = "Choose one epoch on the first half of the columns, and score that same epoch on the second half."
    assert np.isclose(student.luck(right), 0.75 - 0.25), hint
