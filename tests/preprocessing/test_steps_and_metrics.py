from dataclasses import FrozenInstanceError

import numpy as np
import pandas as pd
import pytest
from sklearn import decomposition, feature_selection, impute, metrics, preprocessing

import vsel_scratch as vs
from vsel_scratch.statistics.metrics import DECISION_METRICS
from vsel_scratch.statistics.thresholds import best_threshold

rng = np.random.default_rng(0)
Y = rng.choice(3, 90, p=[0.6, 0.3, 0.1])
TRAIN, TEST = rng.normal(3, 2, (90, 6)) + Y[:, None] * rng.random(6), rng.normal(size=(10, 6))


def test_the_scaler_matches_scikit_learn_and_is_frozen():
    scaler = vs.Scaler.fit(TRAIN)
    np.testing.assert_allclose(
        scaler.transform(TEST), preprocessing.StandardScaler().fit(TRAIN).transform(TEST)
    )
    with pytest.raises(FrozenInstanceError):
        scaler.mean = 0
    with pytest.raises(vs.InputError, match="6 columns, but given 1"):
        scaler.transform(TEST[:, :1])


def test_a_constant_column_is_divided_by_one():
    assert vs.Scaler.fit(np.full((1000, 1), 14.62)).transform([[14.63]])[0, 0] == pytest.approx(0.01)


def test_a_tiny_but_real_spread_is_scaled():
    assert vs.Scaler.fit([[1e-20], [3e-20]]).transform([[3e-20]])[0, 0] == pytest.approx(1)


def test_an_unseen_level_is_all_zeros():
    encoder = vs.OneHotEncoder.fit([["b", "x"], ["a", "x"]])
    assert encoder.transform([["b", "x"], ["c", "y"]]).tolist() == [[0, 1, 1], [0, 0, 0]]
    assert vs.OneHotEncoder.fit([["a"], ["b"], ["b"]], max_levels=1).transform([["a"], ["b"]]).tolist() == [
        [0],
        [1],
    ]


def test_the_imputer_matches_scikit_learn():
    train, test = (np.where(x % 1 < 0.3, np.nan, x) for x in (TRAIN, TEST))
    train[:, 0] = np.nan
    oracle = impute.SimpleImputer(strategy="median", keep_empty_features=True).fit(train)
    np.testing.assert_allclose(vs.Imputer.fit(train).transform(test), oracle.transform(test))


def test_outlier_limits_come_from_training_rows():
    limits = vs.OutlierLimits.fit(np.arange(101)[:, None], tail=0.05)
    assert limits.transform([[-9], [50], [999]]).ravel().tolist() == [5, 50, 95]


def test_selection_and_pca_match_scikit_learn():
    oracle = feature_selection.SelectKBest(k=3).fit(TRAIN, Y)
    np.testing.assert_array_equal(vs.FeatureSelector.fit(TRAIN, Y, 3).transform(TEST), oracle.transform(TEST))
    np.testing.assert_allclose(
        vs.PCA.fit(TRAIN, 3).transform(TEST), decomposition.PCA(3).fit(TRAIN).transform(TEST)
    )


def test_oversampling_keeps_every_row_and_evens_the_classes():
    rows = vs.oversample(Y)
    assert set(rows) == set(range(90))
    assert np.bincount(Y[rows]).tolist() == [np.bincount(Y).max()] * 3


@pytest.mark.parametrize("k", [2, 4])
def test_metrics_match_scikit_learn(k):
    rng = np.random.default_rng(k)
    labels, counts = rng.integers(k, size=80), rng.integers(1, 4, (80, k))  # many ties
    p = counts / counts.sum(axis=1, keepdims=True)
    guess = p.argmax(axis=1)
    assert vs.accuracy(labels, guess) == pytest.approx(metrics.accuracy_score(labels, guess))
    assert vs.balanced_accuracy(labels, guess) == pytest.approx(
        metrics.balanced_accuracy_score(labels, guess)
    )
    assert vs.f1(labels, guess) == pytest.approx(metrics.f1_score(labels, guess, average="macro"))
    assert vs.log_loss(labels, p) == pytest.approx(metrics.log_loss(labels, p))
    expected = metrics.roc_auc_score(labels, p[:, 1] if k == 2 else p, multi_class="ovr")
    assert vs.roc_auc(labels, p) == pytest.approx(expected)


@pytest.mark.parametrize("name", DECISION_METRICS)
def test_no_threshold_beats_the_chosen_one(name):
    labels, metric = (Y == 2).astype(int), DECISION_METRICS[name]
    p = (0.2 * labels + 0.4 * np.random.default_rng(0).random(90)).round(2)
    best = max(metric(labels, (p > cut).astype(int)) for cut in np.linspace(0.005, 0.595, 60))
    assert metric(labels, (p > best_threshold(labels, p, name)).astype(int)) == pytest.approx(best)


def test_selection_ignores_a_column_s_unit_and_never_prefers_a_constant_one():
    x = np.column_stack([np.ones(90), TRAIN * [1000, 1, 0.001, 1, 50, 0.02]])
    for k in range(1, 7):
        assert vs.FeatureSelector.fit(x, Y, k).kept.tolist() == [
            False,
            *vs.FeatureSelector.fit(TRAIN, Y, k).kept,
        ]


def test_levels_keep_their_spelling_beside_other_kinds():
    assert vs.OneHotEncoder.fit([[1, 0.5], [2, 0.5]]).transform([[2, 0.5]]).tolist() == [[0, 1, 1]]


def test_missing_columns_are_named_up_to_ten():
    model = vs.Logistic().fit(np.tile(TRAIN, 2), Y).model_
    with pytest.raises(vs.InputError, match=r"12 columns that the rows lack: 'x0', 'x1', .*'x7', \.\.\.$"):
        model.predict(pd.DataFrame({"other": [1]}))


def test_each_step_at_the_edge_of_what_it_takes():
    assert vs.PCA.fit(TRAIN, 1).transform(TEST).shape == (10, 1)
    assert vs.FeatureSelector.fit(np.tile(TRAIN[:, :2], 20), Y, 3).kept[6:].sum() == 0  # of equals, the first
    with pytest.raises(vs.InputError, match="column 2"):
        vs.Scaler.fit([[1, 2, np.nan], [1, 2, 3]])
    for fit in (
        lambda: vs.PCA.fit(TRAIN, 0),
        lambda: vs.FeatureSelector.fit(TRAIN, Y, 0),
        lambda: vs.OutlierLimits.fit(TRAIN, 0.5),
    ):
        with pytest.raises(vs.InputError):
            fit()


def test_each_metric_has_its_own_best_threshold():
    labels = np.isin(np.arange(20), [10, 11, 13, 19]).astype(int)
    chosen = [best_threshold(labels, np.arange(20) / 20, name) for name in ("accuracy", "balanced_accuracy")]
    assert chosen == pytest.approx([0.925, 0.475])
