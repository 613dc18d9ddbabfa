import numpy as np
import pandas as pd

from vsel_scratch import LeakError, Splitter, assert_no_leak, roc_auc
from vsel_scratch.files import DATA

CLINIC = pd.read_csv(DATA / "course" / "clinic.csv.gz")
Y, PATIENTS = CLINIC["readmitted"].to_numpy(), CLINIC["patient"].to_numpy()
HONEST_BAND = 0.60, 0.80  # the formula that simulated the clinic scores 0.73 on the honest columns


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

    try:
        assert_no_leak(f, features(student), Y, splitter=Splitter(PATIENTS), draws=3)
    except LeakError as error:
        raise AssertionError(f"Test rows reach your model. {error}") from None


def test_the_score_is_honest(student):
    scores = []
    for seed in range(10):
        train, test = student.split(CLINIC.copy(), seed)
        scores.append(
            roc_auc(Y[test], student.fit_predict(features(student), Y.copy(), train, test, PATIENTS.copy()))
        )
    mean = np.mean(scores)
    assert mean < HONEST_BAND[1], (
        f"An AUC of {mean:.2f} is more than these data can honestly give. Something leaks."
    )
    assert mean > HONEST_BAND[0], (
        f"An AUC of {mean:.2f} is too low. Noisy columns may be drowning the good ones."
    )
