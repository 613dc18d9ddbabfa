import numpy as np

from vsel_scratch import nadeau_bengio

Y = np.random.default_rng(0).permutation(np.repeat(["cat", "dog", "eel", "fox"], [21, 11, 6, 2]))


def test_folds_are_stratified_and_even(student):
    fold = np.asarray(student.fold_numbers(Y, 5, 0))
    assert fold.shape == Y.shape and set(fold) == set(range(5)), "Give every row a fold from 0 to k - 1."
    counts = np.array([[((fold == i) & (name == Y)).sum() for name in set(Y)] for i in range(5)])
    assert np.ptp(counts, axis=0).max() <= 1, "A class is spread unevenly. Sort by class before you deal."
    assert np.ptp(counts.sum(axis=1)) <= 1, (
        "Fold sizes differ. Let each class go on where the last one stopped."
    )


def test_the_seed_decides_who_shares_a_fold(student):
    folds = [np.asarray(student.fold_numbers(Y, 5, seed)) for seed in (0, 0, 1)]
    first, again, other = (fold[:, None] == fold for fold in folds)
    assert (first == again).all(), "Make your generator from the seed."
    assert (first != other).any(), "Shuffle the rows themselves, not only the folds' numbers."


def test_corrected_interval(student):
    for count, k in ((5, 5), (30, 10)):
        scores = np.random.default_rng(0).normal(0.8, 0.05, count)
        interval = student.corrected_interval(scores, k)
        assert not np.allclose(interval, nadeau_bengio(scores, k, 1).interval()), (
            "One fold tests, and k - 1 train."
        )
        hint = "Use the variance with ddof=1, the factor 1/J + n_test/n_train, and t at 0.975 with J - 1 degrees."
        assert np.allclose(interval, nadeau_bengio(scores, k - 1, 1).interval()), hint
