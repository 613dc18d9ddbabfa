"""Results in which some datasets have more cells than others, and how to weigh the datasets alike.

Table 2 counts cells, so a study that lacks its costly cells leans towards the small datasets. The balanced
set is every dataset at the ratios up to BALANCED_UP_TO. While it lacks cells, each dataset is averaged over
those that it has, so that it still counts as much as any other.
"""

from dataclasses import asdict, dataclass

import pandas as pd

from vsel_scratch.analysis.claims import judge_claims
from vsel_scratch.analysis.results import Results
from vsel_scratch.analysis.summaries import table2
from vsel_scratch.study.plan import BALANCED_UP_TO


@dataclass(frozen=True)
class Coverage:
    """How much of the grid of its datasets and ratios a study has tested."""

    cells: int
    possible: int
    datasets: int
    complete: int  # datasets that have every ratio
    fewest: int  # the fewest ratios that a dataset has
    rows_of_done: float  # the median size of a tested cell's dataset
    rows_of_missing: float

    @classmethod
    def of(cls, results: Results) -> "Coverage":
        ratios = results.p_values.groupby("dataset")["ratio"].nunique()
        rows, lacking = (
            results.table1.set_index("dataset")["rows"][ratios.index],
            len(results.ratios) - ratios,
        )
        return cls(
            cells=results.cells,
            possible=len(ratios) * len(results.ratios),
            datasets=len(ratios),
            complete=int((lacking == 0).sum()),
            fewest=min(ratios, default=0),
            rows_of_done=rows.repeat(ratios).median(),
            rows_of_missing=rows.repeat(lacking).median(),
        )

    def describe_missing(self) -> str:
        if self.cells == self.possible:
            return "No cell is missing."
        kind = "are mostly" if self.rows_of_missing > self.rows_of_done else "are not"
        return (
            f"The {self.possible - self.cells} missing cells {kind} those of the large tables: "
            f"the median one has {self.rows_of_missing:,.0f} rows, against {self.rows_of_done:,.0f} for the "
            f"{self.cells} cells that are done."
        )


def balanced_set(results: Results) -> Results:
    return results.up_to(BALANCED_UP_TO)


def describe_balanced_set(results: Results) -> str:
    coverage = Coverage.of(balanced_set(results))
    text = f"The balanced set is all {coverage.datasets} tables at every r up to {BALANCED_UP_TO}: "
    text += f"{coverage.possible} cells"
    if coverage.cells == coverage.possible:
        return f"{text}, all of them done."
    return (
        f"{text}, of which {coverage.cells} are done. {coverage.complete} tables have every ratio, and the other "
        f"{coverage.datasets - coverage.complete} have as few as {coverage.fewest}. Each table is averaged over "
        "the ratios that it has, so that every table has the same weight."
    )


def summarise(results: Results) -> dict[str, pd.DataFrame]:
    """Table 2 and the claims on the balanced set, if the results are uneven and that set has every dataset."""
    coverage, balanced = Coverage.of(results), balanced_set(results)
    if coverage.cells == coverage.possible or len(balanced.datasets) < coverage.datasets:
        return {}
    return {
        "table2_balanced": table2(balanced, by_dataset=True),
        "claims_balanced": pd.DataFrame(map(asdict, judge_claims(balanced))),
    }
