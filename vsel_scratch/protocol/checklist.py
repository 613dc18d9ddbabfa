"""The ten points that any reported score should meet, as they applied to one evaluation."""

from collections.abc import Sequence
from typing import NamedTuple

from vsel_scratch.protocol.evaluation import Evaluation

MET, UNUSED, CHECK = "met", "not used", "check"
POINTS = (
    "The split came before any fitted preprocessing",
    "No held-out label helped to select features",
    "No hyperparameter was tuned on test data",
    "No subject appears on both sides",
    "The split follows time",
    "Every fold refitted its preprocessing",
    "The threshold came from validation data",
    "Early stopping never watched test data",
    "Variation over splits or seeds is reported",
    "The whole procedure can be reproduced",
)


class Point(NamedTuple):
    point: str
    status: str
    detail: str


def checklist(evaluation: Evaluation, keys: Sequence[str] = (), clocks: Sequence[str] = ()) -> list[Point]:
    """`keys` and `clocks` name the columns that look like undeclared groups and times."""
    procedure, splitter, n_folds = evaluation.procedure, evaluation.examples.splitter, len(evaluation.folds)

    def undeclared(flag: str, question: str, suspects: Sequence[str]) -> tuple[str, str]:
        hint = f" Look at {', '.join(map(repr, suspects[:3]))}." if suspects else ""
        return CHECK, f"No {flag} was given. {question}{hint}"

    answers = [
        (
            MET,
            "Medians, scales and levels come from training rows. What was done to the file before is unseen.",
        ),
        (MET, "Features were selected on training rows.")
        if procedure.select
        else (UNUSED, "No selection by label."),
        (MET, "Width, rate and L2 were chosen on inner folds.")
        if procedure.search
        else (MET, "Settings were fixed beforehand. Keeping the best of several runs would undo this."),
        undeclared("--group", "Can one subject have several rows?", keys)
        if splitter.groups is None
        else (MET, "Groups stayed whole, in the inner splits too."),
        undeclared("--time", "Will the model be used on later data?", clocks)
        if splitter.times is None
        else (MET, "Training rows came before test rows, in the inner splits too."),
        (MET, f"Each of the {n_folds} folds had fresh preprocessing and a fresh network."),
        (MET, f"It was chosen for {procedure.threshold} on each fold's validation rows.")
        if procedure.threshold
        else (UNUSED, "The most probable class is predicted."),
        (MET, f"It watched about {procedure.validation_share:.0%} of each training part, held out for that."),
        (MET, f"Nadeau-Bengio intervals over {n_folds} folds."),
        (MET, f"The same file, flags and seed ({evaluation.seed}) repeat it on this machine."),
    ]
    return [Point(point, *answer) for point, answer in zip(POINTS, answers, strict=True)]
