"""How far the time estimate is out when a table has published runs at the lowest ratio only.

    python tests/benchmarks/estimate_epochs.py

The estimate then takes those runs' epochs for every ratio. On the tables that have whole runs at other
ratios too, this compares the work so expected with the work that was done. Nothing is trained or timed.
"""

from vsel_scratch.analysis.results import PUBLISHED, Results
from vsel_scratch.study.estimate import Shape
from vsel_scratch.study.plan import MAIN, PAPER_RATIOS, Facts, RunKey


def main():
    results = Results.load(PUBLISHED)
    whole = results.runs[results.runs["experiment"] == MAIN]
    epochs = whole.groupby(["dataset", "loss", "ratio"], as_index=False)["epochs_run"].mean()
    lowest = epochs["ratio"] == min(PAPER_RATIOS)
    cells = epochs[~lowest].merge(epochs[lowest], on=["dataset", "loss"], suffixes=("", "_lowest"))
    facts = {
        row.dataset: Facts(row.rows, row.n_train, row.classes, row.features, row.checksum)
        for row in results.table1.itertuples()
    }
    epoch_work = [
        Shape.of(RunKey(cell.dataset, cell.ratio, cell.loss, fold=1), facts[cell.dataset]).epoch_work
        for cell in cells.itertuples()
    ]
    work = cells[["epochs_run_lowest", "epochs_run"]].mul(epoch_work, axis=0).groupby(cells["dataset"]).sum()
    expected, done = work["epochs_run_lowest"], work["epochs_run"]
    shares = expected / done
    print(f"Expected work as a share of the true, on {len(shares)} tables")
    print(f"Lowest {shares.min():.0%}, median {shares.median():.0%}, highest {shares.max():.0%}")
    print(f"All together {expected.sum() / done.sum():.0%}; {(abs(shares - 1) <= 0.3).sum()} are within 30%")


if __name__ == "__main__":
    main()
