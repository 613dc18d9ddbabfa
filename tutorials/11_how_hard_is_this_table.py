# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 11. How hard is this table?
#
# **75 minutes.** That is 30 to read, and 45 for the exercises. By the end you can:
#
# - compute the generalized discrimination value, and say what it misses;
# - size a network by its parameters per training row.
#
# To compare results across many tables, the paper needs two rulers: one for how hard a table is, and one for how
# large a network is *for that table*.
#
# ## The generalized discrimination value
#
# In an easy table, rows of one class are closer to each other than to the other classes. The GDV measures that:
#
# 1. Z-score each of the $D$ columns, and halve it.
# 2. `within`: for each class, the mean distance between two *different* rows of it. Average over the classes.
# 3. `between`: for each pair of classes, the mean distance from a row of one to a row of the other.
#    Average over the pairs.
#
# $$\text{GDV} = \frac{\text{within} - \text{between}}{\sqrt{D}}$$
#
# Distances grow like $\sqrt{D}$, so dividing by it lets us compare tables of different widths. Mixed classes
# give 0, and more negative means better separated.

# %%
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
from pictures import show
from scipy import stats

import vsel_scratch
from vsel_scratch import MLP, Procedure, Scaler, Splitter, cross_validate, load_dataset


def distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.sqrt(((a[:, None] - b[None]) ** 2).sum(axis=2))


def gdv(x: np.ndarray, y: np.ndarray) -> float:
    points = Scaler.fit(x).transform(x) / 2
    classes = [points[y == k] for k in np.unique(y)]
    # A class of m rows has m (m - 1) distances between different rows; the m zeros do not count.
    within = np.mean([distances(a, a).sum() / (len(a) * (len(a) - 1)) for a in classes])
    between = np.mean([distances(a, b).mean() for a, b in combinations(classes, 2)])
    return (within - between) / np.sqrt(x.shape[1])


assert np.isclose(gdv(np.array([[0], [0], [1], [1]]), np.array([0, 0, 1, 1])), -1)

# %% [markdown]
# We scaled all the rows at once, after ten lessons of not doing so. It is safe here because the GDV describes the
# table and feeds no model.
#
# > **Predict before you run.** Four tables: mixed clouds, clouds that touch, clouds far apart, and a chessboard
# > of four tight clusters. Put them in order of GDV.

# %%
rng = np.random.default_rng(0)
y, noise, side = np.arange(400) % 2, rng.normal(size=(400, 2)), rng.integers(2, size=400)
tables = {
    "Mixed": noise,
    "Touching": noise + 2 * y[:, None],
    "Apart": noise + 8 * y[:, None],
    "Chessboard": noise + 8 * np.column_stack([side, side ^ y]),
}
_, panels = plt.subplots(1, 4, figsize=(7.5, 2.3))
for axes, (name, x) in zip(panels, tables.items(), strict=True):
    for k in (0, 1):
        axes.scatter(*x[y == k].T, s=5, marker="o^"[k])
    axes.set(title=f"{name}: {gdv(x, y):.2f}", xticks=[], yticks=[])
    assert np.isclose(gdv(x, y), vsel_scratch.gdv(x, y))
show(
    "Four scatter plots of two classes, each with its GDV. Mixed clouds score 0, and clouds far apart score lowest. "
    "The chessboard's classes do not overlap, yet it scores nearer to 0 than the clouds that touch."
)
assert gdv(tables["Apart"], y) < gdv(tables["Touching"], y) < gdv(tables["Chessboard"], y)

# %% [markdown]
# The chessboard's classes do not overlap at all, and still it rates as harder than the clouds that touch. The GDV
# sees whether each class is one compact lump, which is not the same as whether it can be learned.
#
# ## Does it track accuracy?
#
# To find out, we need an honest score for some real tables. One of them is lesson 8's table of copies, so we count
# the copies in all, and keep equal rows in one fold. The tables have different numbers of classes, so we turn balanced
# accuracy into *skill*, which is 0 at chance and 1 when perfect. For comparison we also score on random folds.


# %%
def skill(x: np.ndarray, y: np.ndarray, splitter: Splitter) -> float:
    score = cross_validate(Procedure(), x, y, splitter, folds=5).scores["balanced_accuracy"].mean
    chance = 1 / len(np.unique(y))
    return (score - chance) / (1 - chance)


slugs = ["wdbc", "ionosphere", "spectf_heart", "statlog_vehicle"]
slugs += ["haberman", "mammographic_mass", "maternal_health_risk"]
points, flattered = {}, {}
print(f"{'':22}{'rows':>6}{'copies':>8}{'GDV':>7}{'skill':>7}{'on random folds':>17}")
for slug in slugs:
    table = load_dataset(slug)
    x, y = table.numeric, table.labels
    same_row = np.unique(x, axis=0, return_inverse=True)[1].ravel()
    points[slug] = vsel_scratch.gdv(x, y), skill(x, y, Splitter(groups=same_row))
    on_random_folds = skill(x, y, Splitter())
    flattered[slug] = on_random_folds - points[slug][1]
    sizes = f"{len(y):6}{len(y) - same_row.max() - 1:8}"
    print(f"{slug:22}{sizes}{points[slug][0]:7.2f}{points[slug][1]:7.2f}{on_random_folds:17.2f}")
assert flattered["maternal_health_risk"] > 0.04

# %% [markdown]
# On the tables with no copies, the last two columns differ only by the luck of the folds. Against that, random folds
# flatter lesson 8's table, as they did there. The mammograms and Haberman's patients have a few columns of small whole
# numbers, so different people can agree by chance. Keeping those together is merely cautious.

# %%
for slug, point in points.items():
    plt.plot(*point, "o", color="C0")
    rise = 7 if slug == "statlog_vehicle" else -4  # clear of its neighbour
    plt.annotate(slug, point, xytext=(6, rise), textcoords="offset points", fontsize=8)
plt.gca().set(xlabel="GDV", ylabel="Skill (0 is chance, 1 is perfect)", xmargin=0.2, ymargin=0.1)
show(
    "Skill against GDV for seven tables. It tends to fall as the GDV nears 0, but the points scatter widely."
)

correlation = stats.pearsonr(*np.transpose(list(points.values())))
low, high = correlation.confidence_interval()
print(f"Correlation: {correlation.statistic:.2f}, with a 95% interval from {low:.2f} to {high:.2f}")
assert correlation.statistic < 0 and high - low > 0.5

# %% [markdown]
# It leans the right way, but seven tables prove little: look at the interval. And tables of about the same GDV can
# differ greatly in skill. The paper uses the GDV only to put its tables in order, and you should ask no more of it.
#
# ## Parameters per row
#
# A hundred hidden units are a lot for a hundred rows, and few for a million. So the paper fixes the ratio
#
# $$r = \frac{\text{parameters}}{n_\text{train}}, \qquad \text{parameters} = (d + 1) H + (H + 1) K,$$
#
# where each $+1$ is a layer's biases. Near $r = 1$ the network has about one number for each row that it must fit.
# The width $H$ must be a whole number, and at least 1, so we take the one that comes nearest. Here we simply try them.


# %%
def nearest_width(wanted: float, d: int, K: int) -> int:
    return min(range(1, 1000), key=lambda H: abs((d + 1) * H + (H + 1) * K - wanted))


for n_train, d, K in ((436, 30, 2), (160, 100, 2)):
    print(f"{n_train} training rows, {d} features, {K} classes")
    for r in (0.3, 0.5, 1, 10, 50):
        H = nearest_width(r * n_train, d, K)
        parameters = sum(array.size for array in MLP.random((d, H, K)).parameters)
        assert parameters == (d + 1) * H + (H + 1) * K
        print(f"  r = {r:<4} H = {H:<4} gives r = {parameters / n_train:.2f}")
assert nearest_width(0.3 * 160, 100, 2) == nearest_width(0.5 * 160, 100, 2) == 1

# %% [markdown]
# On the wide, short table, the two smallest ratios give the same single unit. When a grid's columns look alike, check
# that they really differ.
#
# ## Questions
#
# <details><summary>You add a hundred columns of noise to an easy table. What happens to its GDV?</summary>
#
# It moves towards 0. Every column counts equally in a distance, so the noise drowns the useful ones, although a
# model might learn to ignore it.
# </details>
#
# <details><summary>Why not use a network's accuracy as the measure of hardness?</summary>
#
# It would depend on the network, its training and its stopping rule, which are the things under study. A ruler should
# not depend on what it measures.
# </details>
#
# ## Exercises
#
# Our `distances` builds an array of every pair, which a large table cannot afford. Do without it, add both rulers to
# your library, and build a third that the chessboard cannot fool.

# %% [markdown]
# ## Summary
#
# The GDV orders tables without training anything, and $r$ makes networks comparable across them. See
# [separability.py](../vsel_scratch/statistics/separability.py) and [plan.py](../vsel_scratch/study/plan.py).
#
# ## Further reading
#
# - Schilling and others, [Quantifying the separability of data classes in neural
#   networks](https://cris.fau.de/publications/255550112/). The GDV's source, which follows it from layer to layer.
# - Lorena and others, [How complex is your classification problem?](https://ar5iv.labs.arxiv.org/html/1808.03591)
#   A survey of other rulers, and of the different ways in which a table can be hard.
