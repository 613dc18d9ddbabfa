import numpy as np

from vsel_scratch import LeakError, assert_no_leak

rng = np.random.default_rng(0)
Y, TRAIN = (np.arange(120) % 3 == 0).astype(int), rng.permutation(120)[:80]
X = rng.normal(size=(120, 12)) * np.logspace(0, 3, 12)
X[:, :2] += 9 * Y[:, None] * [1, -1]
X[rng.random(X.shape) < 0.1] = np.nan


def test_prepare_does_its_three_steps(student):
    z = student.prepare(X.copy(), Y, TRAIN, 2)
    assert np.shape(z) == (120, 2) and np.isfinite(z).all(), "Return every row, with k columns and no NaN."
    assert np.allclose(z[TRAIN].mean(axis=0), 0), (
        "The training rows should have mean 0. Whose mean did you use?"
    )
    assert np.allclose(z[TRAIN].std(axis=0), 1, atol=0.01), (
        "Scale after filling, by the training rows' deviation."
    )
    hint = "Scale before you compare class means, and keep the largest absolute differences."
    assert all(abs(np.corrcoef(column, Y)[0, 1]) > 0.7 for column in z.T), hint


def test_prepare_does_not_leak(student):
    hints = {
        "labels": "Test labels change your result. Compare class means on the training rows only.",
        "features": "Test rows change your result. Take every mean and deviation from the training rows only.",
    }
    try:
        assert_no_leak(lambda x, y, train, test: student.prepare(x, y, train, 5)[test], X, Y)
    except LeakError as error:
        raise AssertionError(hints[error.alterations[-1]]) from None


def test_balanced_rows(student):
    for y in (Y, 1 - Y):
        rows = student.balanced_rows(y, TRAIN, np.random.default_rng(0))
        assert set(rows) <= set(TRAIN), "A row from outside train got in. Draw the repeats from train itself."
        assert set(rows) == set(TRAIN), "Keep every training row."
        counts = np.bincount(y[rows]).tolist()
        assert counts == [np.bincount(y[TRAIN]).max()] * 2, "Top up the rarer class, which may be 0 or 1."
