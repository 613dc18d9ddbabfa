"""Train published cells again, and compare every bit of their curves."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from vsel_scratch.analysis.results import Results
from vsel_scratch.datasets.table import Table
from vsel_scratch.study.job import train_slice
from vsel_scratch.study.plan import MAIN, PATIENCE, RunKey
from vsel_scratch.study.records import unpack_run


class Replayed(NamedTuple):
    dataset: str
    ratio: float
    experiment: str
    runs: int
    equal: int


def replay(results: Results, tables: Mapping[str, Table], ratios: tuple[float, ...]) -> Iterator[Replayed]:
    """The published cells of these tables and ratios, whole and cut short."""
    runs = results.runs[results.runs["dataset"].isin(list(tables)) & results.runs["ratio"].isin(ratios)]
    for (dataset, ratio, experiment), cell in runs.groupby(["dataset", "ratio", "experiment"]):
        if experiment in (MAIN, PATIENCE):
            settings = replace(results.settings, patience=10 if experiment == PATIENCE else None)
            equal = 0
            for run in cell.itertuples():
                key = RunKey(dataset, ratio, run.loss, run.fold)
                outcome = train_slice(tables[dataset], key, settings, None, float("inf"))
                equal += unpack_run(outcome.data).trajectory.digest() == run.digest
            yield Replayed(dataset, ratio, experiment, len(cell), equal)
