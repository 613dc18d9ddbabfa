"""Copy a study's results into data/results, where they ship with the package.

    python data/publish.py STUDY_FOLDER --commit HASH --machine TEXT --command "vsel replicate ..." ...

Only cells with all of their runs are published, so that every training loss covers the same cells.
"""

import argparse
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pandas as pd

from vsel_scratch.study.analysis import analyse
from vsel_scratch.study.plan import MAIN, PAPER_LOSSES, RunKey
from vsel_scratch.study.results import PUBLISHED, write_csv
from vsel_scratch.study.store import Store


class WholeCells(Store):
    def runs(self) -> list[RunKey]:
        runs = super().runs()
        counts = Counter((key.dataset, key.ratio) for key in runs if key.experiment == MAIN)
        whole = len(PAPER_LOSSES) * self.settings.folds
        return [key for key in runs if key.experiment != MAIN or counts[key.dataset, key.ratio] == whole]


def main() -> None:
    parser = argparse.ArgumentParser(description="Publish a study's results.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--commit", required=True, help="the commit that trained the runs")
    parser.add_argument("--machine", required=True, help="the processor that trained them")
    parser.add_argument("--command", required=True, action="append", help="a command that trained them")
    args = parser.parse_args()
    PUBLISHED.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        results = analyse(WholeCells(args.folder), Path(scratch))
        write_csv(pd.read_csv(Path(scratch) / "selections.csv"), PUBLISHED / "selections.csv.gz")
    made_by = {"commands": args.command, "commit": args.commit, "machine": args.machine}
    replace(results, about={"made_by": made_by, **results.about}).save(PUBLISHED, suffix=".csv.gz")


if __name__ == "__main__":
    main()
