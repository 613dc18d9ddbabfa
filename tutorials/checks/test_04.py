import numpy as np

from vsel_scratch.network.gradcheck import central_differences, relative_error

KNOWN = np.log([[0.5, 0.3, 0.2], [0.1, 0.1, 0.8]]), np.array([0, 2])


def check_gradient(loss, hint):
    rng = np.random.default_rng(0)
    logits, labels = rng.normal(size=(6, 4)), rng.integers(4, size=6)
    gradient, truth = (
        loss(logits.copy(), labels)[1],
        central_differences(lambda: loss(logits.copy(), labels)[0], logits),
    )
    assert np.shape(gradient) == logits.shape, "The gradient has the shape of the logits."
    assert relative_error(gradient, 6 * truth) > 1e-6, "The loss is a mean, so divide the gradient by n."
    assert relative_error(gradient, truth) < 1e-6, hint


def test_poly2_value(student):
    expected = (-np.log(0.5) + 3 * 0.25 - np.log(0.8) + 3 * 0.04) / 2
    assert np.isclose(student.poly2(*KNOWN, 3.0)[0], expected), (
        "Square 1 - p_y, use epsilon, and take the mean."
    )


def test_poly2_gradient(student):
    hint = "Formula (2): the weight is -p_y f'(p_y). Did you keep the factor p_y, and the 2 from the square?"
    check_gradient(lambda logits, labels: student.poly2(logits, labels, 3.0), hint)


def test_brier_value(student):
    assert np.isclose(student.brier(*KNOWN)[0], (0.38 + 0.06) / 2), (
        "Sum over the classes, then average over the rows."
    )


def test_brier_gradient(student):
    check_gradient(
        student.brier, "2 (p - t) is the gradient in p. Take it through the softmax with formula (1)."
    )
