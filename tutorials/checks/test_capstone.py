import numpy as np
import pandas as pd

from vsel_scratch import LeakError, Splitter, assert_no_leak, roc_auc
from vsel_scratch.files import DATA

CLINIC = pd.read_csv(DATA / "course" / "clinic.csv.gz")
Y, PATIENTS = CLINIC["readmitted"].to_numpy(), CLINIC["patient"].to_numpy()
HONEST_BAND = 0.62, 0.89  # the formula that simulated the clinic scores 0.85 on the honest columns


def features(student):
    return CLINIC[list(student.choose_columns(CLINIC.copy()))].to_numpy(dtype=float)


def test_columns(student):
    columns = set(student.choose_columns(CLINIC.copy()))
    assert not columns & {"patient", "readmitted"}, "Neither the target nor an identifier is a feature."
    assert "nurse_calls" not in columns, "One of your columns is not known on the day of discharge."
    hint = "You dropped a column that is known in time. A strong column is not guilty for being strong."
    assert {"age", "risk_score"} <= columns, hint
    markers = sum(name.startswith("marker") for name in columns)
    assert markers in (0, 150), (
        "Picking markers here, with every label in view, is a leak that no later step undoes."
    )


def test_split(student):
    train, test = student.split(CLINIC.copy(), 0)
    assert not set(train) & set(test), "A row is on both sides."
    assert len(set(test)) == len(test) and 0.2 < len(test) / len(Y) < 0.4, (
        "Test on about 30% of the rows, once each."
    )
    assert not set(PATIENTS[train]) & set(PATIENTS[test]), (
        "The model is for new patients. Are your test rows new?"
    )
    assert set(test) != set(student.split(CLINIC.copy(), 1)[1]), "Let the seed change the split."


def test_no_leak(student):
    def f(x, y, train, test):
        return student.fit_predict(x, y, train, test, PATIENTS.copy())

    x = features(student).copy()
    x[np.random.default_rng(0).random(x.shape) < 0.05] = np.nan  # so that early imputation shows in any model
    try:
        assert_no_leak(f, x, Y, splitter=Splitter(PATIENTS), draws=3)
    except LeakError as error:
        raise AssertionError(f"Test rows reach your model. {error}") from None


def test_the_score_is_honest(student):
    scores = []
    for seed in range(10):
        train, test = student.split(CLINIC.copy(), seed)
        p = np.asarray(student.fit_predict(features(student), Y.copy(), train, test, PATIENTS.copy()))
        assert p.shape == (len(test),), "Return one number a test row: the probability of class 1."
        assert len(np.unique(p)) > 2, "Return probabilities, not decisions: ROC AUC ranks the rows."
        scores.append(roc_auc(Y[test], p))
    mean = np.mean(scores)
    assert mean > 0.45, f"An AUC of {mean:.2f} is below chance. Is that the probability of class 0?"
    assert mean < HONEST_BAND[1], (
        f"An AUC of {mean:.2f} is more than these data can honestly give. Something leaks."
    )
    assert mean > HONEST_BAND[0], (
        f"An AUC of {mean:.2f} is no leak, but too weak to use. Noisy columns may be drowning the good ones: "
        "keep fewer, chosen on training rows."
    )
