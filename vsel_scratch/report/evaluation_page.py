"""The page of `vsel evaluate --out`: the guards, the scores, the split, the curves and the confusion matrix."""

from typing import Any

import matplotlib

from vsel_scratch.evaluation import figures
from vsel_scratch.evaluation.scores import Evaluation
from vsel_scratch.report.evaluation_summary import metric_titles
from vsel_scratch.report.html import png_uri, render_page
from vsel_scratch.report.style import STYLE, one_note_on_glyphs, render


def evaluation_page(evaluation: Evaluation, summary: dict[str, Any]) -> str:
    with matplotlib.rc_context(STYLE), one_note_on_glyphs():
        pictures = {
            name: png_uri(*render(figures.draw(evaluation, name), "png"))
            for name in figures.available(evaluation)
        }
    return render_page("evaluation.html", summary=summary, titles=metric_titles(summary), figures=pictures)
