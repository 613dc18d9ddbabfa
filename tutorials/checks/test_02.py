import numpy as np

from vsel_scratch import cross_entropy
from vsel_scratch.network.gradcheck import central_differences, relative_error


def test_row_losses(student):
    losses = student.row_losses(np.log([[1.0, 3.0, 4.0], [2, 2, 1]]), np.array([1, 2]))
    assert np.shape(losses) == (2,), "Return one loss for each row, not their mean."
    assert np.allclose(losses, -np.log([3 / 8, 1 / 5])), (
        "A row's loss is -log of its true class's probability."
    )


def test_row_losses_are_stable(student):
    losses = student.row_losses(np.array([[3000.0, 1000.0], [-3000.0, -3000.0]]), np.array([1, 0]))
    hint = "Subtract each row's own maximum, and compute log p directly, without forming p."
    assert np.allclose(losses, [2000, np.log(2)]), hint


def test_tanh_backprop(student):
    rng = np.random.default_rng(0)
    x, labels = rng.normal(size=(7, 4)), rng.integers(3, size=7)
    w1, b1, w2, b2 = arrays = [rng.normal(size=shape) for shape in ((4, 5), 5, (5, 3), 3)]
    gradients = student.tanh_backprop(x, labels, *(array.copy() for array in arrays))
    assert [np.shape(g) for g in gradients] == [a.shape for a in arrays], (
        "Each gradient has its own array's shape."
    )
    truth = [
        central_differences(lambda: cross_entropy(np.tanh(x @ w1 + b1) @ w2 + b2, labels)[0], a)
        for a in arrays
    ]
    right = [relative_error(ours, theirs) < 1e-6 for ours, theirs in zip(truth, gradients, strict=True)]
    assert right[3], "The gradient in b2 is off. Is delta (p - onehot) / n, and summed over the rows?"
    assert right[2], "The gradient in w2 is off. It is a.T @ delta, with a from tanh."
    assert right[0] and right[1], "Only the first layer is off. Multiply by tanh's derivative, 1 - a**2."
