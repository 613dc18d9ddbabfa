import numpy as np

W = np.random.default_rng(0).normal(size=(2, 3))


def waves(w):
    return np.sin(w).sum() + w.sum() ** 2


SLOPES = np.cos(W) + 2 * W.sum()


def test_numerical_gradient(student):
    w = W.copy()
    slopes = student.numerical_gradient(waves, w)
    assert np.shape(slopes) == W.shape, "Return one slope for each entry of w; np.ndindex visits them all."
    assert np.allclose(w, W, rtol=0, atol=1e-12), "Put each entry of w back after nudging it."
    assert np.allclose(slopes, SLOPES, rtol=0, atol=1e-7), "Step to both sides, and divide by 2 * step."


def test_right_gradients_pass_at_any_size(student):
    for size in (1, 1e9, 1e-9, 0):
        passed = student.is_right(lambda w, size=size: size * waves(w), W.copy(), size * SLOPES)
        assert passed, f"A right gradient of size {size:g} failed. Use the relative error, and mind 0 / 0."


def test_small_bugs_fail_at_any_size(student):
    for size in (1, 1e9, 1e-9):
        for wrong in (-SLOPES, 1.001 * SLOPES, SLOPES[::-1]):
            passed = student.is_right(lambda w, size=size: size * waves(w), W.copy(), size * wrong)
            assert not passed, (
                f"A wrong gradient of size {size:g} passed. Compare the relative error with 1e-6."
            )
