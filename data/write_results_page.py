"""Fill in the figures of docs/results.md and the README from data/results, so that they cannot go stale.

    python data/write_results_page.py

Each function below writes what stands between <!-- its name --> and <!-- end -->. The prose around is
written by hand: read it again when the figures have moved.
"""

import re
from collections.abc import Iterable
from pathlib import Path

import matplotlib
import pandas as pd

from vsel_scratch.analysis import claims, paper, shortened, summaries
from vsel_scratch.analysis.paper import label
from vsel_scratch.analysis.results import PUBLISHED, Results, read_csv
from vsel_scratch.report.regret_figures import accuracy_by_patience
from vsel_scratch.report.style import STYLE, render
from vsel_scratch.statistics.comparisons import SkewedMean
from vsel_scratch.study.plan import MAIN, PAPER_CRITERIA, PAPER_RATIOS

ROOT = Path(__file__).parents[1]
CRITERIA = "|".join(map(label, PAPER_CRITERIA))


def table(header: str, words: int, rows: Iterable[Iterable[object]]) -> str:
    """The first `words` columns are text, and the others numbers."""
    names = header.split("|")
    lines = [
        names,
        *([f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows),
    ]
    texts = [f"| {' | '.join(line)} |" for line in lines]
    return "\n".join([texts[0], "|" + "---|" * words + "--:|" * (len(names) - words), *texts[1:]])


def spread(row: pd.Series, name: str) -> str:
    low, high = row[f"{name}_low"], row[f"{name}_high"]
    return f"{row[name]:.1f}" + ("" if pd.isna(low) else f" ({low:.1f} to {high:.1f})")


def headline(results: Results) -> str:
    sizes = shortened.accuracy_by_size(results)
    small, large, every = sizes.iloc[0], sizes.iloc[-2], sizes.iloc[-1]
    return (
        "With plain SGD at a rate of 0.01, and a patience of 10 that a tie does not renew, stopping on cross-entropy\n"
        f"gives {every['ce']:.1f}% test accuracy, and stopping on accuracy {every['accuracy']:.1f}%. "
        f"These are means over {every['datasets']} tables, each at all nine network sizes\n"
        f"({every['cells']} pairs in all). The lead is {small['lead']:.1f} points on tables of "
        f"{small['tables_of'].lower()}, and {large['lead']:.1f} on those of {large['tables_of']}."
    )


def coverage(results: Results) -> str:
    whole = results.runs[results.runs["experiment"] == MAIN]
    kinds = {"Cut short at patience 10": results.patience10, "Whole runs": whole}
    counts = {
        name: rows.groupby("ratio")["dataset"].nunique().reindex(PAPER_RATIOS, fill_value=0)
        for name, rows in kinds.items()
    }
    header = "|".join(
        ["Tables done, of 52, at r =", *(f"{ratio:g}" for ratio in PAPER_RATIOS), "Cells, of 468"]
    )
    return table(header, 1, ([name, *count, count.sum()] for name, count in counts.items()))


def by_size(results: Results) -> str:
    rows = (
        [
            row["tables_of"],
            row["datasets"],
            row["cells"],
            *row[list(PAPER_CRITERIA)],
            spread(row, "lead"),
            row["ce_ahead"],
        ]
        for _, row in shortened.accuracy_by_size(results).iterrows()
    )
    return table(f"Tables of|Tables|Cells|{CRITERIA}|CE's lead over accuracy|Tables with CE ahead", 1, rows)


def dependence(results: Results) -> str:
    rows = (
        [
            f"{row['rate']:g}",
            "Yes" if "ties" in row["rule"] else "No",
            *row[["ce", "accuracy"]],
            spread(row, "lead"),
            *row[["seed_min", "seed_max"]],
        ]
        for _, row in shortened.dependence_by_rate(results).iterrows()
    )
    return table(
        "Rate|A tie renews patience|Watching CE|Watching accuracy|CE's lead|Lowest seed|Highest seed", 2, rows
    )


def longer(results: Results) -> str:
    regret = summaries.regret(results).query("loss == 'ce'").set_index(["criterion", "rule"])
    choices = [(c, rule) for c in ("ce", "accuracy") for rule in paper.RULES] + [
        ("accuracy_then_ce", "posthoc"),
        ("none", "last"),
    ]

    def lead(criterion: str, rule: str) -> str:
        gains = summaries.gain(
            results, ("ce", "ce", "posthoc" if rule == "last" else rule), ("ce", criterion, rule)
        )
        return "" if criterion == "ce" else spread(pd.Series(summaries.with_interval("lead", gains)), "lead")

    rows = (
        [
            *map(label, c),
            regret["test_accuracy"][c],
            lead(*c),
            regret["regret"][c],
            f"{regret['epochs_spent'][c]:,.0f}",
        ]
        for c in choices
    )
    return table(
        "Watching|Rule|Test accuracy, %|CE's lead|Points below test-optimal|Epochs spent, median table",
        2,
        rows,
    )


def _acceptance(results: Results, ours: str, theirs: str, formats: tuple[str, str]) -> str:
    rows = (
        [
            label(row["loss"]),
            label(row["rule"]),
            *(f"{row[ours + c]:{formats[0]}} ({row[theirs + c]:{formats[1]}})" for c in PAPER_CRITERIA),
        ]
        for _, row in summaries.table2(results).iterrows()
    )
    return table(f"Trained with|Rule|{CRITERIA}", 2, rows)


def table2(results: Results) -> str:
    return _acceptance(results, "", "paper_", (".1f", ".2f"))


def table2_approximate(results: Results) -> str:
    return _acceptance(results, "approximate_", "paper_", (".1f", ".2f"))


def excess(results: Results) -> str:
    tests = results.of_the_paper().p_values.query("loss != 'closs' and criterion != 'accuracy'")
    accepted, entries = summaries.accepted(tests), summaries.table2(results).query("loss != 'closs'")
    theirs = entries[["paper_ce", "paper_closs", "paper_poly1"]].mean(axis=None)
    top_four = accepted.groupby(tests["dataset"]).sum().nlargest(4).sum() / accepted.sum()
    ours, missing = accepted.mean(), paper.CELLS - results.cells
    return (
        f"Under CE and Poly-1 training, we accept the losses in {ours:.1f}% of tests, "
        f"and the paper in {theirs:.1f}%.\nFour tables supply {top_four:.0%} of our acceptances. "
        f"If none of the {missing} missing cells were accepted, "
        f"our rate would be {ours * results.cells / paper.CELLS:.1f}%."
    )


def table2_counts(results: Results) -> str:
    return _acceptance(results, "count_", "paper_count_", (".0f", ".0f"))


def bound(results: Results) -> str:
    columns = ["cells", "count_at_most", "paper_count", "at_most", "paper"]
    rows = (
        [label(row["criterion"]), *row[columns]] for _, row in shortened.acceptance_bound(results).iterrows()
    )
    return table(
        "Watching|Cells|Accepted, at most|The paper's count, of 468|Percent, at most|The paper's percent",
        1,
        rows,
    )


def five_gaps(results: Results) -> str:
    tests = results.p_values
    agree = ((tests["gaps"] < shortened.GAPS_TO_REJECT) == (summaries.accepted(tests) > 0)).sum()
    return f"That is so in {agree:,} of the {len(tests):,} published tests."


def sensitivity(results: Results) -> str:
    rows = summaries.sensitivity(results)
    means = rows.groupby(["variant", "loss", rows["criterion"] != "accuracy"], sort=False)[
        "acceptance"
    ].mean()
    cells = rows.groupby(["variant", "loss"], sort=False)["cells"].max()
    shown = (
        [v, label(loss), count, means[v, loss, True], means[v, loss, False]]
        for (v, loss), count in cells.items()
    )
    return table(
        "Reading|Trained with|Cells|Accepted when watching a loss, %|When watching accuracy, %", 2, shown
    )


def verdicts(results: Results) -> str:
    rows = (
        [f"{n}. {claim.claim}", claim.verdict.capitalize(), claim.evidence]
        for n, claim in enumerate(claims.judge_claims(results), 1)
    )
    return table("The paper's claim|Verdict|Evidence", 3, rows)


def luck(results: Results) -> str:
    gaps = summaries.luck_by_rule(results).set_index(["criterion", "rule"])
    rows = (
        [*map(label, choice), *(spread(gaps.loc[choice], name) for name in ("apparent_gap", "real_gap"))]
        for choice in ((criterion, rule) for criterion in PAPER_CRITERIA for rule in paper.RULES)
    )
    tables = summaries.luck(results)
    return (
        table("Watching|Rule|Gap on the test fold|Gap on the unused rows", 2, rows)
        + f"\n\nThese are means over {len(tables)} tables. The best epoch on the unused rows bounds what any "
        "rule could gain. It leads CE's post-hoc choice by\n"
        f"{summaries.show(SkewedMean.of(tables['attainable_gap']))}. Even given that epoch, "
        f"the paper's test finds a gap on {(tables['p_truly_best'] < 0.05).sum()} of the tables."
    )


def collapse(results: Results) -> str:
    rows = (
        [
            "Collapse" if row["collapsed"] else "Do not collapse",
            *row[["cells", "datasets", "acceptance_closs", "acceptance_ce"]],
            spread(row, "lead"),
        ]
        for _, row in summaries.collapse(results).iterrows()
    )
    return table("C-Loss's networks|Cells|Tables|Accepted under C-Loss, %|Under CE, %|C-Loss's lead", 1, rows)


def readings_of_closs(results: Results) -> str:
    rows = (
        [label(row.loss), row.cells, row.test_accuracy, row.acceptance]
        for row in summaries.stuck(results).query("cells_of == 'subset'").itertuples()
    )
    return table("Trained with|Cells|Test accuracy, %|Accepted, %", 1, rows)


def further(results: Results) -> str:
    rules = read_csv(PUBLISHED / "further.csv.gz").set_index(["criterion", "rule", "dataset"]).sort_index()
    accuracy, epochs = 100 * rules["test_accuracy"], rules["halt_epoch"]
    choices = [(c, rule) for rule in paper.RULES for c in (*PAPER_CRITERIA, "brier", "refinement")]
    choices += [
        (c, f"{family}{t}")
        for t in (10, 50)
        for family in ("smoothed", "growing")
        for c in ("ce", "accuracy")
    ]
    rows = []
    for criterion, rule in choices:
        own, plain = accuracy[criterion, rule], accuracy["ce", re.sub("smoothed|growing", "patience", rule)]
        lead = pd.Series(summaries.with_interval("lead", own - plain))
        spent = f"{epochs[criterion, rule].median():,.0f}"
        rows.append(
            [
                label(rule),
                label(criterion),
                own.mean(),
                "" if own.equals(plain) else spread(lead, "lead"),
                spent,
            ]
        )
    return table(
        "Rule|Watching|Test accuracy, %|Against CE with plain patience, or post hoc|Epochs spent, median table",
        2,
        rows,
    )


def sources(results: Results) -> str:
    rows = (
        [f"`{s['commit'][:7]}`", s["machine"], "; ".join(f"`{c}`" for c in s["commands"])]
        for s in results.about["sources"]
    )
    return table("Commit|Trained on|By", 3, rows)


def filled(text: str, results: Results) -> str:
    def block(match: re.Match[str]) -> str:
        figures = re.sub(r"(?<![\w|-])-(?=\d)", "−", globals()[match[1]](results))
        return f"<!-- {match[1]} -->\n{figures}\n<!-- end -->"

    return re.sub(r"<!-- (\w+) -->\n.*?<!-- end -->", block, text, flags=re.DOTALL)


def main() -> None:
    results = Results.load(PUBLISHED)
    for page in (ROOT / "README.md", ROOT / "docs" / "results.md"):
        page.write_text(filled(page.read_text(encoding="utf-8"), results), encoding="utf-8")
    with matplotlib.rc_context(STYLE):
        (ROOT / "docs" / "patience.png").write_bytes(
            *render(accuracy_by_patience(summaries.regret(results), "ce"), "png")
        )


if __name__ == "__main__":
    main()
