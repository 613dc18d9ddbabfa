import numpy as np

from vsel_scratch import select_epoch


def train(student, losses, patience):
    weights, ran = np.zeros(1), 0

    def one_epoch():
        nonlocal ran
        weights[0] = ran = ran + 1  # the weights tell which epoch they are from
        assert ran <= len(losses), "You trained for more than max_epochs."
        return losses[ran - 1]

    epoch, kept = student.train_with_patience(weights, one_epoch, patience, len(losses))
    return epoch, kept[0], ran


def test_training_halts_on_time(student):
    epoch, _, ran = train(student, [5, 6, 3, 4, 4, 1, 1], 2)
    assert ran == 5, (
        "Halt after `patience` epochs in a row without improvement; an improvement resets the count."
    )
    assert epoch == 3, "Return the best epoch, counted from 1."


def test_a_tie_is_no_improvement(student):
    assert train(student, [2.0] * 9, 2)[::2] == (1, 3), "Only a strictly lower loss is an improvement."


def test_the_best_weights_are_kept(student):
    assert train(student, [3, 1, 2, 2], 10)[:2] == (2, 2), (
        "Keep a copy of the best weights, also if the cap comes first."
    )


def test_least_patience(student):
    for losses in np.random.default_rng(0).integers(8, size=(100, 12)).astype(float):
        least = next(t for t in range(1, 13) if select_epoch(losses, t) == select_epoch(losses))
        hint = f"For {losses} it is {least}. Look at the longest distance from one new best to the next."
        assert student.least_patience(losses) == least, hint
