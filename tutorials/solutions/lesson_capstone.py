"""Your honest version of the capstone's analysis.

You may use anything in the package.
"""

# %%
from pathlib import Path

import numpy as np
import pandas as pd

import vsel_scratch as vs
from vsel_scratch.files import DATA

# %% [markdown]
# ### Your repair
#
# The checks hand these functions the table with its rows in another order. So work from the arguments, and not from
# the notebook's own `clinic`. Practice cannot tell you whether you chose the right columns: that is judged only at
# grading.


# %%
def choose_columns(clinic: pd.DataFrame) -> list[str]:
    """The names of all columns that may serve as features. Any selection among them belongs in
    `fit_predict`.

    Which columns you choose is judged only at grading. Practice checks just the form of your
    answer.
    """
    return list(clinic.columns.drop(["patient", "nurse_calls", "readmitted"]))


# %%
def split(clinic: pd.DataFrame, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """(train, test) row numbers: about 30% of the rows to test on, once each, and the rest to
    train on.

    The test must stand for the model's real use. A seed always gives the same split, and each
    seed another.
    """
    return vs.group_holdout(clinic["readmitted"], clinic["patient"], 0.3, seed=seed)


# %%
def fit_predict(
    x: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray, patients: np.ndarray
) -> np.ndarray:
    """Each test row's probability that its y is 1, (len(test),), from a model that you train.
    Use fixed seeds.

    x holds your chosen columns for every row, still raw: any cell may be NaN. `patients` has
    each row's patient. Any honest model will do, if it is clearly better than chance and takes
    under five seconds a call.
    """
    procedure = vs.Procedure(hidden=8, select=5, oversample=True, patience=20)
    fit = procedure.fit(x[train], y[train], vs.Splitter(patients[train]))
    return fit.model.probabilities(x[test])[:, 1]


# %% [markdown]
# ### Your score
#
# Here are your three functions at work, over ten splits. How close was your guess?

# %%
if __name__ == "__main__":
    own = Path("my_capstone.csv")
    table = pd.read_csv(own if own.exists() else DATA / "course" / "clinic.csv.gz")
    chosen = table[list(choose_columns(table))].to_numpy(dtype=float)
    who, outcome = table.iloc[:, 0].to_numpy(), table.iloc[:, -1].to_numpy()
    repaired = [
        vs.roc_auc(outcome[held], fit_predict(chosen, outcome, rest, held, who))
        for rest, held in (split(table, seed) for seed in range(10))
    ]
    print(f"ROC AUC: mean {np.mean(repaired):.3f}, from {min(repaired):.3f} to {max(repaired):.3f}")
