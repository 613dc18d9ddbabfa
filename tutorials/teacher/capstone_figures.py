"""Print the common capstone's reference figures, as Markdown.

python tutorials/teacher/capstone_figures.py [--seeds 30]
"""

import argparse
import runpy

import numpy as np
import pandas as pd

from tutorials.teacher.capstone_kit.costs import best_column, measure
from tutorials.teacher.capstone_kit.design import COMMON
from tutorials.teacher.capstone_kit.key import key_page
from vsel_scratch import Logistic, nadeau_bengio, roc_auc
from vsel_scratch.course.lessons import TUTORIALS
from vsel_scratch.files import DATA


def other_models(clinic: pd.DataFrame, seeds: int) -> dict[str, list[float]]:
    """Scores on the very splits that `measure` makes."""
    solution = runpy.run_path(str(TUTORIALS / "solutions" / "lesson_capstone.py"))
    x = clinic[solution["choose_columns"](clinic)].to_numpy()
    y, patients = clinic[COMMON.target].to_numpy(), clinic[COMMON.identifier].to_numpy()
    ward = clinic[[COMMON.age, *COMMON.look_alikes, COMMON.blood_test]].to_numpy()
    scores: dict[str, list[float]] = {}
    for seed in range(seeds):
        train, test = solution["split"](clinic, seed)
        predictions = {"The solution's smaller network": solution["fit_predict"](x, y, train, test, patients)}
        for name, columns in (("on all honest columns", x), ("without the markers", ward)):
            model = Logistic().fit(columns[train], y[train])
            predictions[f"Logistic regression {name}"] = model.predict_proba(columns[test])[:, 1]
        for name, p in predictions.items():
            scores.setdefault(name, []).append(roc_auc(y[test], p))
    return scores


def report(seeds: int) -> str:
    clinic = pd.read_csv(DATA / "course" / "clinic.csv.gz")
    scores = measure(COMMON, clinic, seeds)
    page = key_page("The common capstone", COMMON, scores, best_column(COMMON, clinic, seeds))

    def interval(values: np.ndarray, sign: str = "") -> str:
        mean = nadeau_bengio(values, 0.7, 0.3)
        low, high = mean.interval()
        return f"{mean.mean:{sign}.3f} ({low:{sign}.3f} to {high:{sign}.3f})"

    lines = [
        "## Against the baseline",
        "",
        "Means, with 95% intervals that allow for the overlap of the splits.",
        "",
        "| Model | ROC AUC | Less the baseline's |",
        "|---|--:|--:|",
        f"| The baseline | {interval(np.array(scores['baseline']))} | |",
    ]
    for name, values in (
        {"The colleague's network, repaired": scores["honest"]} | other_models(clinic, seeds)
    ).items():
        lead = np.subtract(values, scores["baseline"])
        lines.append(f"| {name} | {interval(np.array(values))} | {interval(lead, '+')} |")
    return "\n".join([page, *lines])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=30, help="how many splits (30)")
    if (seeds := parser.parse_args().seeds) < 2:
        parser.error(f"a spread needs at least 2 seeds; got {seeds}")
    print(report(seeds))
