"""What one capstone is made of, and how it is drawn."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from tutorials.teacher.capstone_kit import stories

# Each leak in code, with its repair.
LEAKS = {
    "rows": ("A patient's rows are on both sides, and the panel identifies the patient", "Split by patient"),
    "oversample": ("Oversampling comes before the split", "Oversample training rows only"),
    "fill": (
        "A gap is filled with the median of the row's own class",
        "Use the training rows' overall median",
    ),
    "impute": ("The imputer is fitted on all rows", "Fit it on training rows"),
    "scale": ("The scaler is fitted on all rows", "Fit it on training rows"),
    "select": ("Features are selected with every label in view", "Select on training rows"),
    "epoch": ("The test set chooses the epoch", "Use an inner split by patient"),
    "width": ("The test set chooses the network's width", "Use an inner split by patient"),
}
# Code that looks like a leak, and why it is none.
INNOCENT_STEPS = {
    "log": ("A logarithm is taken before the split", "It learns nothing from any row"),
    "clip": ("The panel is clipped before the split", "The limits come from the maker, not from the rows"),
    "centre": ("The panel is centred before the split", "Each row uses its own mean alone"),
    "gaps": ("Missing cells are counted before the split", "Each row's count is its own"),
    "tune": ("The best of three widths is kept", "Validation rows choose it"),
    "average": ("Test predictions are averaged by patient", "A patient's rows are all known in time"),
}


@dataclass(frozen=True)
class Design:
    identifier: str
    target: str
    age: str
    blood_test: str
    panel: str  # the start of its columns' names
    late: list[str]  # columns that are written down after the moment of prediction
    look_alikes: list[str]  # strong columns that are known in time
    leaks: list[str]
    innocent_steps: list[str] = field(default_factory=list)
    timings: dict[str, str] = field(default_factory=dict)  # of every count and score, in the table's order
    keep: int = 30  # columns that the colleague selects
    width: int = 32
    epochs: int = 100

    @property
    def planted(self) -> list[str]:
        return [*self.late, *self.leaks]


COMMON = Design(
    "patient",
    "readmitted",
    "age",
    "creatinine",
    "marker",
    late=["nurse_calls"],
    look_alikes=["risk_score"],
    leaks=["rows", "oversample", "impute", "scale", "select", "epoch"],
)


def draw_design(rng: np.random.Generator) -> Design:
    def some(options: Iterable[str], least: int, most: int) -> list[str]:
        return rng.permutation(list(options))[: rng.integers(least, most + 1)].tolist()

    def one(options: Iterable[str]) -> str:
        return some(options, 1, 1)[0]

    target, records = one(stories.STORIES), some(stories.COUNTS | stories.SCORES, 5, 5)
    late = some(records, 1, 2)
    look_alikes = some((name for name in records if name not in late), 1, 2)
    in_time, too_late = some(stories.IN_TIME, 5, 5), some(stories.TOO_LATE, 2, 2)
    story = stories.STORIES[target]._asdict()
    timings = {name: (too_late if name in late else in_time).pop().format(**story) for name in records}

    leaks = some(["rows", one(["fill", "impute"]), "scale", "select", "epoch", "width"], 3, 4)
    if "rows" in leaks and rng.random() < 0.6:  # under a split by patient, no copy could cross over
        leaks.append("oversample")
    steps = some((step for step in INNOCENT_STEPS if step != "tune" or "width" not in leaks), 2, 2)
    return Design(
        one(stories.IDENTIFIERS),
        target,
        one(stories.AGES),
        one(stories.TESTS),
        one(stories.PANELS),
        late,
        look_alikes,
        [leak for leak in LEAKS if leak in leaks],
        steps,
        timings,
        keep=int(rng.choice([12, 16, 20])),
        width=int(rng.choice([16, 24, 32])),
        epochs=int(rng.choice([25, 30])),
    )
