"""Audit a table for leaks: run each check in turn, and repair what it finds before the next one looks."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

import pandas as pd

from vsel_scratch.datasets.examples import Examples, listed
from vsel_scratch.datasets.user_file import examples_from_frame
from vsel_scratch.errors import InputError
from vsel_scratch.leakage.copies import check_copies
from vsel_scratch.leakage.costs import MOST_COSTS, measure_cost
from vsel_scratch.leakage.findings import WARNING, Finding, Findings
from vsel_scratch.leakage.giveaways import check_giveaways
from vsel_scratch.leakage.groups import check_groups, check_identifiers
from vsel_scratch.leakage.overlap import check_overlap, read_test_frame
from vsel_scratch.leakage.reliance import check_reliance
from vsel_scratch.leakage.repairs import for_all_rows, repaired
from vsel_scratch.leakage.synthetic import check_synthetic
from vsel_scratch.leakage.times import check_order, check_times

# One leak can hide another, so the order matters: copies show only once their row numbers are gone.
CHECKS: tuple[Callable[[Examples], Iterable[Finding]], ...] = (
    check_synthetic,  # rows that were made from other rows
    check_groups,  # several rows of one patient
    check_identifiers,  # a column that names each row
    check_copies,  # the same row twice
    check_giveaways,  # a column that holds the answer
    check_times,  # rows that drift over time
    check_order,  # a sorted file
)


def audit(
    table: pd.DataFrame | Examples,
    test: pd.DataFrame | None = None,
    *,
    target: str | None = None,
    group: str | None = None,
    time: str | None = None,
    drop: Collection[str] = (),
    categorical: Collection[str] = (),
    measure: bool = True,
    progress: Callable[[Iterable], Iterable] = iter,
) -> Findings:
    """Look for leaks in a table, and give the evidence, the repair and the cost of each.

    `table` is a DataFrame, whose columns get their roles from `target` and the arguments after it, or what
    `load_user_table` returns. `test` holds held-out rows with the same columns. With `measure=False` nothing
    is trained, so there are no costs. `progress` wraps the steps, as `tqdm` does.
    """
    table, test = _read(table, test, target, group, time, drop, categorical)

    findings, clean = Findings(), table
    for check in progress(CHECKS):
        found = list(check(clean))
        clean = repaired(clean, found)
        findings += for_all_rows(found, findings)

    findings.sort(key=lambda finding: finding.severity != WARNING)
    if measure:
        for i in progress(range(min(len(findings), MOST_COSTS))):
            findings[i] = replace(findings[i], cost=measure_cost(findings[i], table, findings))
    if test is not None:
        findings += check_overlap(table, test, findings, measure=measure)
    findings += check_reliance(clean, measure=measure, progress=progress)
    return Findings(sorted(findings, key=lambda finding: finding.severity != WARNING))


def _read(
    table: pd.DataFrame | Examples,
    test: pd.DataFrame | None,
    target: str | None,
    group: str | None,
    time: str | None,
    drop: Collection[str],
    categorical: Collection[str],
) -> tuple[Examples, pd.DataFrame | None]:
    if not (test is None or isinstance(test, pd.DataFrame)):
        raise InputError(
            f"test must be a DataFrame; got {type(test).__name__}. Name the target as target=..."
        )
    if isinstance(table, Examples):
        if target or group or time or len(drop) or len(categorical):
            raise InputError("this table's columns have their roles already: give those to load_user_table")
        return table, test
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"expected a DataFrame, or a table from load_user_table; got {type(table).__name__}")
    if target is None:
        raise InputError("say which column to predict: audit(frame, target=...)")
    drop, categorical = listed(drop), listed(categorical)
    table = examples_from_frame(table, target, group=group, time=time, drop=drop, categorical=categorical)
    return table, None if test is None else read_test_frame(test, table)
