# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 7. Stratified k-fold
#
# **100 minutes.** By the end you can:
#
# - write a stratified k-fold splitter;
# - say what must be made afresh in each fold;
# - put an interval on a cross-validated score, and say when it is too narrow.
#
# One split of a small table gives one noisy number. In **k-fold cross-validation** we cut the rows into $k$
# folds and let each take a turn as the test set, so that every row is tested exactly once.
#
# ## Deal the rows like cards
#
# Shuffle each class, stack the classes in one pile, and deal it round the $k$ folds. Each class is then spread
# as evenly as it can be, which is what **stratified** means. A class carries on dealing where the last one stopped;
# if each began again at the first fold, that fold would get all the spare rows.

# %%
import numpy as np
from pictures import compare, show_splits
from scipy import stats

from vsel_scratch import MLP, SGD, Run, Scaler, load_dataset


def two_class_folds(y: np.ndarray, k: int, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    rng = np.random.default_rng(seed)
    pile = np.concatenate([rng.permutation(np.flatnonzero(y == 0)), rng.permutation(np.flatnonzero(y == 1))])
    hands = [pile[i::k] for i in range(k)]
    return [(np.setdiff1d(pile, hand), hand) for hand in hands]


y = np.repeat([0, 1], [29, 11])
folds = two_class_folds(y, 5, seed=0)
show_splits(
    {f"Fold {i + 1}": fold for i, fold in enumerate(folds)},
    len(y),
    about={"Class": np.array(["common: 29 rows", "rare: 11 rows"])[y]},
    alt="Five folds of 40 rows, under a strip that shows 29 common and 11 rare rows. Each fold tests five or six "
    "of the common class and two or three of the rare one, and every row is tested once.",
)
counts = np.array([np.bincount(y[test]) for _, test in folds])
print("Rows of each class in each test fold:", *counts)
assert np.ptp(counts, axis=0).max() <= 1

# %% [markdown]
# ## Everything afresh
#
# Our model from here on is the package's small neural network. You need only know how to train it:
#
# | Code | What it does |
# |---|---|
# | `MLP.random((d, 32, 2), seed=0)` | Draws a network with d inputs, 32 hidden units and 2 classes |
# | `Run(network, (x, y), sgd=SGD(rate=0.1))` | Sets up gradient descent on a copy of it, at this learning rate |
# | `run.advance(200)` | Trains for 200 more **epochs**. An epoch is one pass over the training rows |
# | `run.network.predict(x)` | Gives each row's class, by the network as it is now |
#
# Each fold needs a new scaler and a new network. It is easy to build the network once, above the loop, and
# go on training it.
#
# > **Predict before you run.** With that slip, each fold still trains on its own training rows only. Does it
# > matter? If so, in which folds?
#
# The slip changes two things: the network has met other rows, and by the fifth fold it has trained five times as
# long. So we add a control, a fresh network that trains just as long.

# %%
table = load_dataset("spectf_heart")


def fold_scores(seed: int, fresh: bool, epochs: list[int]) -> list[float]:
    start = network = MLP.random((table.numeric.shape[1], 32, 2), seed=seed)
    scores = []
    for (train, test), length in zip(two_class_folds(table.labels, 5, seed), epochs, strict=True):
        x = Scaler.fit(table.numeric[train]).transform(table.numeric)
        run = Run(start if fresh else network, (x[train], table.labels[train]), sgd=SGD(rate=0.1), seed=seed)
        network = run.advance(length).network
        scores.append((network.predict(x[test]) == table.labels[test]).mean())
    return scores


reused = np.array([fold_scores(seed, False, [200] * 5) for seed in range(10)])
as_long = np.array([fold_scores(seed, True, [200, 400, 600, 800, 1000]) for seed in range(10)])
fresh = np.array([fold_scores(seed, True, [200] * 5) for seed in range(10)])
compare(
    {
        "Leak: one network throughout": reused.mean(axis=1),
        "Fresh, and trained as long": as_long.mean(axis=1),
        "A fresh network a fold": fresh.mean(axis=1),
    },
    chance=np.bincount(table.labels).max() / len(table),
)
print("The reused network, fold by fold:", reused.mean(axis=0).round(2))
assert (reused[:, 0] == fresh[:, 0]).all() and reused.mean() > as_long.mean() + 0.08
assert abs(as_long.mean() - fresh.mean()) < 0.03

# %% [markdown]
# Longer training explains none of it. The first fold is honest. After that, each test fold is made of rows that the
# network trained on a moment ago. Scores that jump after the first fold are this leak's signature. Notice also where
# the chance line is: the honest network is about as accurate as always naming the commoner class.
#
# ## How sure are we?
#
# Report the spread with the mean. For $J$ independent scores with sample variance $s^2$ (`ddof=1`), the 95%
# interval would be $\text{mean} \pm t \sqrt{s^2 / J}$, with $t$ from Student's distribution on $J - 1$ degrees
# of freedom. Think of $t$ as "about 2", and somewhat more when there are few scores to estimate $s$ from.
#
# But folds are not independent: they share most of their training rows. Repeat the cross-validation often
# enough and that interval shrinks to nothing, although you have no more patients than before. Nadeau and Bengio's
# correction adds a term that repeating cannot shrink:
#
# $$\text{mean} \pm t \sqrt{\Big(\frac{1}{J} + \frac{n_\text{test}}{n_\text{train}}\Big) s^2}$$
#
# Both formulas rest on the spread between folds. If no fold has an error, there is no spread, and both claim
# certainty. Yet 100 rows cannot show that a model never errs. **Wilson's interval** counts rows instead. It holds every
# true accuracy $p$ that could well have given our score on $n$ rows:
#
# $$\lvert\, \text{score} - p \,\rvert \le 1.96 \sqrt{p\,(1 - p) / n}$$
#
# A row that is tested again in a repeat still counts once.
#
# A 95% interval promises to contain the truth 95 times in 100. With simulated tables we know the truth, so we can
# hold each to that promise. We begin with one 5-fold cross-validation of a hard table. Then we change one thing: we
# repeat it five times, or we make the table easy.


# %%
def centroid_scores(seed: int, repeats: int, distance: float) -> list[float]:
    """5-fold cross-validation on a new table of 100 rows, whose classes lie `distance` apart in each column."""
    y = np.arange(100) % 2
    x, scores = np.random.default_rng(seed).normal(size=(100, 5)) + distance * y[:, None], []
    for repeat in range(repeats):
        for train, test in two_class_folds(y, 5, repeat):
            distances = [((x[test] - x[train][y[train] == k].mean(axis=0)) ** 2).sum(axis=1) for k in (0, 1)]
            scores.append((np.argmin(distances, axis=0) == y[test]).mean())
    return scores


def coverage(repeats: int, distance: float) -> dict[str, float]:
    """The share of 400 tables for which each interval holds the truth."""
    scores = np.array([centroid_scores(seed, repeats, distance) for seed in range(400)])
    truth = scores.mean()  # the procedure's accuracy, averaged over many tables
    miss, J = np.abs(scores.mean(axis=1) - truth), scores.shape[1]
    t, variance = stats.t.ppf(0.975, J - 1), scores.var(axis=1, ddof=1)
    return {
        "Obvious": np.mean(miss <= t * np.sqrt(variance / J)),
        "Nadeau-Bengio": np.mean(miss <= t * np.sqrt((1 / J + 20 / 80) * variance)),
        "Wilson": np.mean(miss <= 1.96 * np.sqrt(truth * (1 - truth) / 100)),
    }


once, repeated, easy = coverage(1, 0.5), coverage(5, 0.5), coverage(1, 2.1)
print(f"{'Holds the truth':16}{'Once':>6}{'Five repeats':>14}{'Easy table':>12}")
for name in once:
    print(f"{name:16}{once[name]:6.0%}{repeated[name]:14.0%}{easy[name]:12.0%}")
assert repeated["Obvious"] < 0.7 and min(once["Nadeau-Bengio"], repeated["Nadeau-Bengio"]) > 0.88
assert easy["Nadeau-Bengio"] < 0.75 and easy["Wilson"] > 0.88

# %% [markdown]
# After one cross-validation, the obvious interval is not far off here. Repeating breaks it, and the correction
# repairs it. On the easy table both fail, because often no fold has an error, and Wilson's holds.
#
# Wilson's has its own blind spot: it knows nothing of training that goes well on one fold and badly on the next. Our
# centroids are too steady to show that, but a network need not be. So the package reports an interval that **spans
# both**, Wilson's and the corrected one, from the lower of their low ends to the higher of their high ones. It is on
# the cautious side: [Intervals](../docs/intervals.md) has the measurements.
#
# ## Questions
#
# <details><summary>Cross-validation trained k networks. Which one does the score belong to?</summary>
#
# None. It belongs to the procedure that made them. To get a model, run that procedure once more on all the rows.
# </details>
#
# <details><summary>Does stratifying protect you from leaks?</summary>
#
# No. It evens out the classes and nothing else. Two visits of one patient can still land on opposite sides, as
# the next lesson shows.
# </details>
#
# ## Exercises
#
# Deal folds for labels of any kind, and write the corrected interval. Add `kfold` and `hold_out` to your library. Then
# solve Wilson's condition for its two ends.

# %% [markdown]
# ## Summary
#
# Deal evenly, start each fold from nothing, and report an interval that allows both for the overlap and for the
# number of rows. See [stratified.py](../vsel_scratch/splitting/stratified.py),
# [comparisons.py](../vsel_scratch/statistics/comparisons.py) and
# [intervals.py](../vsel_scratch/statistics/intervals.py).
#
# ## Further reading
#
# - Brian Kent,
#   [What does cross-validation really estimate?](https://www.crosstab.io/articles/bates-cross-validation/index.html)
#   A readable digest of the paper by Bates, Hastie and Tibshirani on whose score it is, and on why the obvious interval
#   is too narrow.
# - [correctipy](https://github.com/hendersontrent/correctipy). Corrected tests in Python, for when the question is
#   whether one model beats another on the same folds.
