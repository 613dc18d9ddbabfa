"""Run a lesson, and keep each section's figures and variables."""

import io
import sys
import textwrap
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from typing import Any
from unittest.mock import patch

import matplotlib.pyplot as plt

from tutorials import pictures
from tutorials.teacher.lecture.sections import Section

# A lesson's figure is 7.5 inches wide. Across a slide, this type is about as large as 19 points.
PROJECTED: dict[Any, Any] = {
    "font.size": 11.5,
    "axes.titlesize": 12,
    "lines.linewidth": 2.2,
    "svg.hashsalt": "lecture",
}


@dataclass
class Outcome:
    figures: list[tuple[bytes, str]] = field(default_factory=list)  # each as SVG, with its alt text
    variables: dict[str, Any] = field(default_factory=dict)  # as the section leaves them


def run(sections: list[Section]) -> dict[str, Outcome]:
    """Each section's outcome, by its heading. The lesson's asserts run too, and they guard the slides' claims."""
    sys.modules["pictures"] = pictures  # the name by which the lessons import it

    def keep(alt: str) -> None:
        outcomes[section.heading].figures.append((projected(), alt))

    plt.switch_backend("agg")
    outcomes, variables = {section.heading: Outcome() for section in sections}, {"__name__": "lesson"}
    with patch.object(pictures, "show", keep), plt.rc_context(PROJECTED), redirect_stdout(io.StringIO()):
        for section in sections:
            exec(compile(section.code, str(section), "exec"), variables)
            outcomes[section.heading].variables = dict(variables)
    return outcomes


def projected() -> bytes:
    """The current figure, with larger dots, and long labels folded to leave the data their room."""
    figure = plt.gcf()
    for axes in figure.axes:
        labels = [label.get_text() for label in axes.get_yticklabels()]
        if max(map(len, labels), default=0) > 32:
            axes.set_yticks(axes.get_yticks(), [textwrap.fill(label, 24) for label in labels])
        for line in axes.lines:
            line.set_markersize(max(line.get_markersize(), 6))
    figure.savefig(svg := io.BytesIO(), format="svg", dpi=300, metadata={"Date": None})
    plt.close(figure)
    return svg.getvalue()
