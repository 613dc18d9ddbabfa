"""Estimate what each cell of the paper's grid costs on this processor. Writes data/results/cell_costs.csv.

    python data/time_cells.py

For each cell, the kernel is timed for a moment on random rows of that shape, and the epochs are those of
the nearest published ratio. It takes under a minute. Then run write_results_page.py.
"""

import time
from itertools import groupby

import pandas as pd
from tqdm import tqdm

from vsel_scratch.analysis.results import PUBLISHED, Results, write_csv
from vsel_scratch.study.estimate import run_work, training_seconds
from vsel_scratch.study.plan import Facts, Plan
from vsel_scratch.training.run import compile_kernel


def main() -> None:
    plan, rows = Plan(), []
    facts = {
        row["dataset"]: Facts(row["rows"], row["n_train"], row["classes"], row["features"], row["checksum"])
        for row in Results.load(PUBLISHED).table1.to_dict("records")
    }
    compile_kernel()
    for (dataset, ratio, _), keys in groupby(tqdm(plan.runs(facts), mininterval=10), lambda key: key.cell):
        work = {key: run_work(key, facts[dataset], plan) for key in keys}
        seconds = training_seconds(work, facts, plan, probes=1, clock=time.process_time)
        rows.append({"dataset": dataset, "ratio": ratio, "core_hours": float(f"{seconds / 3600:.2g}")})
    write_csv(pd.DataFrame(rows), PUBLISHED / "cell_costs.csv")


if __name__ == "__main__":
    main()
