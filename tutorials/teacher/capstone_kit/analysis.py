"""The colleague's analysis as source code. The notebook shows the very code whose leaks the key measures.

A step has the same comment whether it leaks or not.
"""

import json
import re
import textwrap
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd

import vsel_scratch
from tutorials.teacher.capstone_kit.design import Design


def write_analysis(
    design: Design, leaks: Collection[str], without: Collection[str] = (), always_validate: bool = False
) -> str:
    """A function `analysis(seed)` with these leaks and late columns, and `without` those look-alikes.

    With `always_validate`, validation rows are held out even if unused, so that a leak adds no training rows.
    """
    steps = [step for step in design.innocent_steps if step not in without]
    tuned = "width" in design.leaks or "tune" in steps
    validates = always_validate or "epoch" not in leaks or (tuned and "width" not in leaks)
    dropped = [name for name in design.late if name not in leaks]
    dropped += [name for name in design.look_alikes if name in without]
    opening = [
        "# The patient's number is not a measurement, so it must not be a feature.",
        f"features = clinic.drop(columns={json.dumps([design.identifier, *dropped, design.target])})",
        f'y = clinic["{design.target}"].to_numpy()',
    ]
    knows_patients = "rows" not in leaks or "average" in steps
    if knows_patients:
        opening.append(f'patients = clinic["{design.identifier}"].to_numpy()')

    before, after = _preparation(design, leaks)
    balance = "# Class 1 is the minority, so even the classes out."
    if "oversample" in leaks:
        copies = ["x, y = x[rows], y[rows]", *["patients = patients[rows]"] * knows_patients]
        before.append([balance, "rows = oversample(y, seed=seed)", *copies])
    else:
        after.append([balance, "train = train[oversample(y[train], seed=seed)]"])
    paragraphs = [
        opening,
        *_row_by_row(design, steps),
        *before,
        _split(leaks, validates),
        *after,
        *_training(design, leaks, tuned),
        _score("average" in steps),
    ]
    body = "\n\n".join("\n".join(lines) for lines in paragraphs)
    return f"def analysis(seed: int) -> float:\n{textwrap.indent(body, '    ')}\n"


def tools_of(source: str) -> list[str]:
    """The package's names that the source uses."""
    return sorted(set(re.findall(r"(?<![.\w])(\w+)(?:\(|\.\w)", source)) & set(dir(vsel_scratch)))


def load_analysis(source: str, clinic: pd.DataFrame) -> Callable[[int], float]:
    names: dict[str, Any] = {name: getattr(vsel_scratch, name) for name in tools_of(source)}
    names |= {"np": np, "pd": pd, "clinic": clinic}
    exec(source, names)
    return names["analysis"]


def _row_by_row(design: Design, steps: Collection[str]) -> list[list[str]]:
    test, panel = f'features["{design.blood_test}"]', f'features.filter(like="{design.panel}")'
    code = {
        "gaps": [
            "# A test that was not ordered may say something too.",
            'features = features.join(features.isna().sum(axis=1).rename("gaps"))',
        ],
        "log": ["# The blood test is skewed, so transform the whole column.", f"{test} = np.log({test})"],
        "clip": [
            "# Tame the panel's outliers.",
            f"panel = {panel}",
            "features = features.drop(columns=panel.columns).join(np.clip(panel, -3, 3))",
        ],
        "centre": [
            "# Some samples are more dilute than others, so centre the panel.",
            f"panel = {panel}",
            "features = features.drop(columns=panel.columns).join(panel.sub(panel.mean(axis=1), axis=0))",
        ],
    }
    return [lines for step, lines in code.items() if step in steps]


def _preparation(design: Design, leaks: Collection[str]) -> tuple[list[list[str]], list[list[str]]]:
    """The paragraphs above the split and below it. From the first honest step on, all stand below."""
    before, after = [["x = features.to_numpy(dtype=float)"]], list[list[str]]()
    steps = {
        "impute": ("# Fill the gaps with typical values.", "Imputer.fit(x{0})"),
        "scale": ("# Put the columns on one scale.", "Scaler.fit(x{0})"),
        "select": (
            "# Keep only the columns that carry signal.",
            f"FeatureSelector.fit(x{{0}}, y{{0}}, k={design.keep})",
        ),
    }
    if "fill" in leaks:
        filled = 'x = features.fillna(features.groupby(y).transform("median")).to_numpy(dtype=float)'
        before = [[steps.pop("impute")[0], filled]]
    for step, (comment, fit) in steps.items():
        line = f"x = {fit.format('' if step in leaks else '[train]')}.transform(x)"
        (before if step in leaks and not after else after).append([comment, line])
    return before, after


def _split(leaks: Collection[str], validates: bool) -> list[str]:
    call = "stratified_holdout(y{0}, {1}, seed=seed)"
    if "rows" not in leaks:
        call = "group_holdout(y{0}, patients{0}, {1}, seed=seed)"
    lines = ["# Hold out rows that the network never trains on.", f"train, test = {call.format('', 0.3)}"]
    inner = [f"kept, held = {call.format('[train]', 0.2)}", "train, validation = train[kept], train[held]"]
    return lines + inner * validates


def _training(design: Design, leaks: Collection[str], tuned: bool) -> list[list[str]]:
    def best(networks: str, choice: str) -> str:
        return f"max({networks}, key=lambda network: auc(network, {'test' if choice in leaks else 'validation'}))"

    auc = [
        "def auc(network: MLP, rows: np.ndarray) -> float:",
        "    return roc_auc(y[rows], network.probabilities(x[rows]))",
    ]
    trained = [
        "# Guard against overfitting by keeping the best epoch.",
        "def trained(width: int) -> MLP:",
        "    start = MLP.random((x.shape[1], width, 2), seed=seed)",
        "    run = Run(start, (x[train], y[train]), sgd=SGD(rate=0.1), seed=seed)",
        f"    epochs = [run.advance(1).network for _ in range({design.epochs})]",
        f"    return {best('epochs', 'epoch')}",
    ]
    if not tuned:
        return [auc, trained, [f"model = trained({design.width})"]]
    widths = f"map(trained, (4, 8, {design.width}))"
    return [
        auc,
        trained,
        ["# Nobody knows the right width, so try three.", f"model = {best(widths, 'width')}"],
    ]


def _score(averaged: bool) -> list[str]:
    if not averaged:
        return ["return auc(model, test)"]
    return [
        "# Steady the predictions by pooling the test rows.",
        "p = pd.Series(model.probabilities(x[test])[:, 1])",
        'return roc_auc(y[test], p.groupby(patients[test]).transform("mean"))',
    ]
