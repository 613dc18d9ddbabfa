"""Figures 1 to 3: one run's curves, and the epochs that the criteria and rules pick on them."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vsel_scratch.protocol.stopping import patience_rule, select, select_epoch
from vsel_scratch.report.style import BLUE, GREEN, GREY, INK, VERMILION, log_scale

PATIENCE = 10


def _mark(axes: Axes, curve: pd.Series, epoch: int, text: str, colour: str, marker: str = "o") -> None:
    axes.axvline(epoch, color=colour, linewidth=0.8, linestyle=":")
    value = curve.iloc[epoch - 1]
    axes.plot(epoch, value, marker, color=colour, markeredgecolor="white", markersize=8, label=text, zorder=5)


def _legend_above(axes: Axes, columns: int = 1) -> None:
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, borderaxespad=0.2)


def loss_and_accuracy(run: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    left, right = figure.subplots(1, 2)
    percent = 100 * run["accuracy"]
    panels = [
        (left, run["train_loss"], run["ce"], select_epoch(run["ce"]), "Loss", "cross-entropy", BLUE, ".3f"),
        (
            right,
            100 * run["train_accuracy"],
            percent,
            select_epoch(-percent),
            "Accuracy (%)",
            "accuracy",
            VERMILION,
            ".1f",
        ),
    ]
    for axes, training, validation, best, quantity, name, colour, digits in panels:
        axes.plot(run["epoch"], training, color=GREY, linewidth=1, label="Training")
        axes.plot(run["epoch"], validation, color=colour, label=f"Validation {name}")
        _mark(axes, validation, best, f"Best: {validation.iloc[best - 1]:{digits}} at epoch {best:,}", colour)
        axes.set(xlabel="Epoch", ylabel=quantity)
        log_scale(axes.xaxis)
        _legend_above(axes)
    return figure


def patience_and_posthoc(run: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    whole, close = figure.subplots(1, 2, width_ratios=(3, 2))
    kept, halt = select(run["ce"], patience_rule(PATIENCE))
    best = select_epoch(run["ce"])
    for axes, part in ((whole, run), (close, run.iloc[max(0, kept - 3 * PATIENCE) : halt + 2 * PATIENCE])):
        axes.plot(part["epoch"], part["ce"], color=BLUE, marker="." if axes is close else "", markersize=3)
        _mark(axes, run["ce"], halt, f"Training halts at epoch {halt:,}", INK, "X")
        _mark(axes, run["ce"], kept, f"Patience {PATIENCE} keeps epoch {kept:,}", VERMILION)
        if best in part["epoch"].to_numpy():
            _mark(axes, run["ce"], best, f"Post hoc keeps epoch {best:,}", GREEN, "v")
        axes.axvspan(kept, halt, color=VERMILION, alpha=0.1, linewidth=0)
    log_scale(whole.xaxis)
    whole.set(xlabel="Epoch", ylabel="Validation cross-entropy")
    close.set(xlabel="Epoch", title="Close up, with the wait shaded")
    close.ticklabel_format(useOffset=False)
    _legend_above(whole)
    return figure


def selected_and_optimal(run: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(9, 5.6), layout="constrained")
    panels = figure.subplots(3, 1, sharex=True)
    test = 100 * run["test_accuracy"]
    curves = [
        ("Validation\ncross-entropy", run["ce"], 1, "Lowest validation loss", BLUE, "o"),
        (
            "Validation\naccuracy (%)",
            100 * run["accuracy"],
            -1,
            "Highest validation accuracy",
            VERMILION,
            "s",
        ),
        ("Test\naccuracy (%)", test, -1, "Test-optimal", GREEN, "D"),
    ]
    for axes, (quantity, curve, sign, name, colour, marker) in zip(panels, curves, strict=True):
        epoch = select_epoch(sign * curve)
        axes.plot(run["epoch"], curve, color=colour, linewidth=1.1)
        axes.set(ylabel=quantity)
        log_scale(axes.xaxis)
        _mark(axes, curve, epoch, "", colour, marker)
        _mark(
            panels[-1],
            test,
            epoch,
            f"{name}\nepoch {epoch:,}: test {test.iloc[epoch - 1]:.1f}%",
            colour,
            marker,
        )
    panels[-1].set_xlabel("Epoch")
    figure.legend(loc="outside upper center", ncols=3)
    figure.align_ylabels()
    return figure
