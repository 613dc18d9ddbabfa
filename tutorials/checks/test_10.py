import numpy as np


def test_cheapest_threshold(student):
    rng = np.random.default_rng(0)
    p = rng.uniform(0.1, 0.9, 60).round(2)
    y = (rng.random(60) < p).astype(int)
    y[p.argmin()], y[p.argmax()] = 1, 0
    hints = {
        1.2: "Try every value of p as the threshold, and weigh each missed 1 by miss_cost.",
        100: "Here it is best to say 1 to every row. Try a threshold below all of p too.",
        0.001: "Here it is best to say 1 to no row. Try the largest p as a threshold too.",
    }
    for miss_cost, hint in hints.items():
        thresholds = [student.cheapest_threshold(p, y, miss_cost), *np.arange(0.005, 1, 0.01)]
        costs = [np.where(p > t, 1 - y, miss_cost * y).sum() for t in thresholds]
        assert np.isclose(costs[0], min(costs)), hint


def test_nested_scores(student):
    calls = []

    def fit_and_score(candidate, train, test):
        calls.append((candidate, frozenset(train), frozenset(test)))
        assert not set(train) & set(test), "A model was scored on rows that it trained on."
        is_outer = len(train) + len(test) == 60
        # "b" wins the inner folds, while "c" would look best on the outer ones.
        return {"a": (0.5, 0.1), "b": (0.7, 0.2), "c": (0.6, 0.3)}[candidate][is_outer]

    scores = student.nested_scores(np.arange(60) % 2, ["a", "b", "c"], fit_and_score, 3, 4)
    assert {candidate for candidate, train, test in calls if len(train | test) < 60} != {"a"}, (
        "Only the first candidate saw the inner folds. A generator can be read only once: make it a list."
    )
    assert list(scores) == [0.2] * 3, (
        "Choose by the inner folds' mean, and return the winner's outer test score."
    )
    outer = [(train, test) for _, train, test in calls if len(train | test) == 60]
    assert sorted(row for _, test in outer for row in test) == list(range(60)), (
        "Score each outer test fold once."
    )
    inner = [train | test for _, train, test in calls if len(train | test) < 60]
    hint = "The inner folds must cut up the outer training rows. Turn their positions back into rows: rest[train]."
    assert set(inner) == {train for train, _ in outer}, hint
    assert len(inner) == 3 * 3 * 4, "Score every candidate on each of the inner_k inner folds."
