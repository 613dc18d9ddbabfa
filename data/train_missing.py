"""Train the cells that the published results still lack. Run by `make results`.

    python data/train_missing.py patience|full UCI_COPIES STUDY_FOLDER [--jobs J] [--hours H]

`patience` is the grid cut short at a patience of 10, and `full` is the paper's protocol with the extra
experiments. A table that ships with the package is taken from there, so that anyone can replay its runs;
UCI_COPIES, a folder as for `--data-dir`, supplies the others. Then run publish.py on STUDY_FOLDER.
"""

import argparse
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pandas as pd

from vsel_scratch.analysis.results import PUBLISHED, Results
from vsel_scratch.datasets.catalog import EMBEDDED, load_dataset, read_catalog, table_path
from vsel_scratch.datasets.table import Table
from vsel_scratch.study import runner, workers
from vsel_scratch.study.folds import describe
from vsel_scratch.study.plan import PATIENCE, PRESETS, RunKey
from vsel_scratch.study.store import open_for_writing
from vsel_scratch.training.run import compile_kernel


def published_copies(folder: Path, slugs: Iterable[str]) -> dict[str, Table]:
    return {slug: load_dataset(slug, EMBEDDED if table_path(EMBEDDED, slug) else folder) for slug in slugs}


def unpublished(work: Mapping[RunKey, float], runs: pd.DataFrame, *, short: bool) -> dict[RunKey, float]:
    """The work that `runs` lacks, a cell at a time and the cheapest first: only whole cells are published."""
    done = set(runs.query("kernel == 'fma'")[list(RunKey._fields)].itertuples(index=False, name=None))
    keys = [key for key in work if (key._replace(experiment=PATIENCE) if short else key) not in done]
    cost: Counter[tuple] = Counter()
    for key in keys:
        cost[key.cell] += int(work[key])
    return {key: work[key] for key in sorted(keys, key=lambda key: (cost[key.cell], key.cell))}


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the cells that the published results lack.")
    parser.add_argument("part", choices=["patience", "full"])
    parser.add_argument("copies", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", type=int, default=workers.available_cores())
    parser.add_argument("--hours", type=float, default=math.inf)
    args = parser.parse_args()
    short = args.part == "patience"
    plan = PRESETS["patience"] if short else replace(PRESETS["paper"], extras=True)
    tables = published_copies(args.copies, read_catalog())
    facts = {name: describe(table, plan.settings) for name, table in tables.items()}
    with open_for_writing(args.folder, plan.settings, facts) as store:
        work = unpublished(
            runner.remaining_work(store, plan, facts), Results.load(PUBLISHED).runs, short=short
        )
        if not work:
            print(f"Nothing to train: every run is published, or already in {args.folder}.")
            return
        compile_kernel()
        runner.record_request(store, plan, tables, facts, {})
        with closing(workers.Processes(args.jobs)) as pool:
            progress = runner.train_runs(store, tables, work, pool, plan=plan, seconds=3600 * args.hours)
    print(f"{progress.finished:,} of {len(work):,} runs are done. Failed: {progress.failed or 'none'}")


if __name__ == "__main__":
    main()
