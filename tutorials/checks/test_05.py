import numpy as np


def batches_of(student, rng):
    batches = []
    student.sgd_epoch(
        np.zeros(1), lambda w, batch: batches.append(list(batch)) or np.zeros(1), 23, 0.1, 5, rng
    )
    return batches


def test_an_epoch_visits_every_row_once(student):
    batches = batches_of(student, np.random.default_rng(0))
    assert sorted(np.concatenate(batches)) == list(range(23)), (
        "Use every row once, and keep the short last batch."
    )
    assert sorted(map(len, batches)) == [3, 5, 5, 5, 5], "Every batch but one has batch_size rows."


def test_each_epoch_is_shuffled_afresh(student):
    rng = np.random.default_rng(0)
    first = batches_of(student, rng)
    assert first != batches_of(student, rng), "Shuffle with the generator that you are given."
    assert first == batches_of(student, np.random.default_rng(0)), (
        "Use no other source of randomness than rng."
    )


def test_each_step_uses_the_mean_at_the_current_weights(student):
    w = student.sgd_epoch(np.ones(2), lambda w, batch: len(batch) * w, 23, 0.1, 5, np.random.default_rng(0))
    assert np.allclose(w, 0.9**5), "After each batch, subtract rate * gradient / that batch's own length."


def test_count_hits(student):
    rng = np.random.default_rng(0)
    logits, labels = rng.integers(-9, -6, (300, 4)).astype(float), rng.integers(4, size=300)
    hint = (
        "Start from the row's first logit, since all may be negative, and let only a larger one replace it."
    )
    assert student.count_hits(logits, labels) == (logits.argmax(axis=1) == labels).sum(), hint
    assert getattr(student.count_hits, "nopython_signatures", None), "Leave @numba.njit on the function."
