"""The advice that a study's results support."""

import pandas as pd

from vsel_scratch.analysis import paper
from vsel_scratch.analysis.results import Results
from vsel_scratch.analysis.selections import PATIENCES
from vsel_scratch.analysis.summaries import gain, show
from vsel_scratch.statistics.comparisons import SkewedMean

NEAR_POSTHOC = 0.5  # points of test accuracy


def advise(results: Results, regret: pd.DataFrame) -> list[str]:
    """What to monitor, with what patience, and what that gains, under the first training loss."""
    loss = results.losses[0]
    table = regret[regret["loss"] == loss].set_index(["criterion", "rule"])

    def lead(first: tuple[str, str], second: tuple[str, str]) -> str:
        return show(SkewedMean.of(gain(results, (loss, *first), (loss, *second))))

    accuracy = table["test_accuracy"]
    best = max(
        ("ce", "accuracy"), key=lambda criterion: sum(accuracy[criterion, rule] for rule in paper.RULES)
    )
    other = "accuracy" if best == "ce" else "ce"
    names = {"ce": "cross-entropy", "accuracy": "accuracy"}
    enough = accuracy[best, "posthoc"] - NEAR_POSTHOC
    rule = next((f"patience{t}" for t in PATIENCES if accuracy[best, f"patience{t}"] >= enough), "posthoc")
    spent, all_epochs = (table["epochs_spent"][best, name] for name in (rule, "posthoc"))
    return [
        f"Monitor validation {names[best]} rather than {names[other]}. With a patience of 10 that gains "
        f"{lead((best, 'patience10'), (other, 'patience10'))} of test accuracy, and post hoc "
        f"{lead((best, 'posthoc'), (other, 'posthoc'))}.",
        f"Train to the cap and choose afterwards: no patience tried came within {NEAR_POSTHOC} points of that."
        if rule == "posthoc"
        else f"Use a patience of {rule.removeprefix('patience')} or more, the shortest tried that comes within "
        f"{NEAR_POSTHOC} points of choosing post hoc. It differs from that by "
        f"{lead((best, rule), (best, 'posthoc'))}, and spends {spent:,.0f} epochs instead of {all_epochs:,.0f}.",
        f"Keep the best epoch’s weights. Against keeping the last epoch of a full run, this choice gains "
        f"{lead((best, rule), ('none', 'last'))}.",
    ]
