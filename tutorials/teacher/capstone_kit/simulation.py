"""A variant's table. As in the common one, the patient's number comes first and the target last."""

import numpy as np
import pandas as pd

from tutorials.teacher.capstone_kit.design import Design
from tutorials.teacher.capstone_kit.stories import COUNTS
from vsel_scratch import roc_auc

LUCK = 0.03  # by how much an honest model may outscore the true risk on one table


def simulate(design: Design, rng: np.random.Generator) -> tuple[pd.DataFrame, float]:
    """The table, and a ROC AUC that no honest model reaches on it."""
    patients, markers = int(rng.integers(400, 460)), int(rng.integers(50, 70))
    age = rng.normal(size=patients)
    causes = {name: rng.normal(size=patients) for name in design.look_alikes}
    risk = 0.9 * age + 2.1 * sum(causes.values()) / np.sqrt(len(causes))
    fate = risk + rng.logistic(size=patients)
    outcome = fate > np.quantile(fate, rng.uniform(0.66, 0.75))
    who = rng.permutation(np.repeat(np.arange(patients), rng.integers(1, 5, patients)))

    def measured(level: np.ndarray) -> np.ndarray:
        """A patient's level as each of their rows reads it, with mean 0 and spread 1."""
        values = level[who] / level.std() + rng.normal(0, 0.35, len(who))
        return (values - values.mean()) / values.std()

    def mostly_noise(signal: np.ndarray) -> np.ndarray:
        return measured(signal + rng.normal(size=patients))

    columns = {design.identifier: 1000 + who, design.age: (62 + 9 * age[who]).round().astype(int)}
    for name in design.timings:
        if name in design.late:  # it may be weaker than a look-alike, so that strength proves nothing
            z = mostly_noise(rng.uniform(1.0, 2.2) * outcome)
        else:
            z = measured(causes[name]) if name in causes else mostly_noise(0.1 * risk)
        columns[name] = np.exp(1 + 0.55 * z).astype(int) if name in COUNTS else (50 + 11 * z).round(1)
    level = np.exp(2 + 0.5 * mostly_noise(0.2 * risk)).round(2)
    columns[design.blood_test] = np.where(rng.random(len(who)) < 0.35, np.nan, level)
    panel = rng.normal(size=(patients, markers))[who] + rng.normal(0, 0.3, (len(who), markers))
    columns |= {f"{design.panel}{i}": values for i, values in enumerate(panel.round(2).T)}
    columns[design.target] = outcome[who].astype(int)
    return pd.DataFrame(columns), round(roc_auc(outcome[who], risk[who]) + LUCK, 3)
