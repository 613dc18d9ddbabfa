"""Train the runs that a store lacks, in balanced stages, and save each as it comes in."""

import math
import sys
import time
from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import asdict, dataclass

import numpy as np
from tqdm import tqdm

from vsel_scratch.datasets.table import Table
from vsel_scratch.statistics.separability import gdv
from vsel_scratch.study import job
from vsel_scratch.study.estimate import run_work
from vsel_scratch.study.plan import LARGE_TABLE, MAIN, Facts, Plan, RunKey
from vsel_scratch.study.store import Store
from vsel_scratch.study.workers import InProcess, Workers

CHECKPOINT_SECONDS = 60.0
ATTEMPTS = 2


def remaining_work(store: Store, plan: Plan, facts: Mapping[str, Facts]) -> dict[RunKey, float]:
    """The work left in each run that the store lacks, in the order in which to do it.

    First comes every table at the lowest ratio, so that a study that is stopped early has them all. Then
    come the other ratios of the small tables, and last those of the large ones. Cells are kept whole.
    """
    cells: dict[tuple, dict[RunKey, float]] = defaultdict(dict)
    for key in plan.runs(facts):
        cells[key.cell][key] = run_work(key, facts[key.dataset], plan)

    def is_done(key: RunKey) -> bool:
        run = store.load(key)
        return run is not None and set(plan.criteria_of(key)) <= set(run.trajectory.curves.recorded)

    def place(cell: tuple) -> tuple[int, float, float]:
        dataset, ratio, experiment = cell
        small = facts[dataset].rows < LARGE_TABLE or experiment != MAIN
        return 1 if ratio == min(plan.ratios) else 2 if small else 3, ratio, sum(cells[cell].values())

    return {
        key: work * (1 - store.load_checkpoint(key, plan.criteria_of(key))[1] / plan.settings.epochs)
        for cell in sorted(cells, key=place)
        for key, work in cells[cell].items()
        if not is_done(key)
    }


def record_request(
    store: Store,
    plan: Plan,
    tables: Mapping[str, Table],
    facts: Mapping[str, Facts],
    missing: Mapping[str, str],
) -> None:
    """Enter the plan in the store's manifest, with the Table 1 row of each table that is new to it."""
    new = {
        name: asdict(facts[name])
        | {"gdv": gdv(table.encode(np.arange(len(table))), table.labels), "contents": table.contents()}
        for name, table in tables.items()
        if name not in store.manifest["datasets"]
    }
    grid = {"datasets": list(tables), "ratios": plan.ratios, "losses": plan.losses, "extras": plan.extras}
    store.record(new, grid | {"criteria": plan.criteria, "missing": missing}, plan.fingerprints())


@dataclass(frozen=True)
class Progress:
    finished: int
    failed: dict[RunKey, str]


def train_runs(
    store: Store,
    tables: Mapping[str, Table],
    work: Mapping[RunKey, float],
    workers: Workers,
    *,
    plan: Plan,
    seconds: float = math.inf,
    show_progress: bool = True,
) -> Progress:
    """Train until all is done or `seconds` have passed. A run that fails twice is set aside."""
    deadline = time.monotonic() + seconds
    function = job.train_slice if isinstance(workers, InProcess) else job.train_slice_in_worker
    waiting, left = deque(work), dict(work)
    running: dict[Future, tuple[RunKey, int]] = {}
    attempts: Counter[RunKey] = Counter()
    finished, failed = 0, {}
    with _progress_bar(sum(work.values()), show_progress and bool(work)) as bar:
        while (waiting or running) and (time_left := deadline - time.monotonic()) > 0:
            for _ in range(min(len(waiting), workers.capacity() - len(running))):
                key = waiting.popleft()
                checkpoint, epoch = store.load_checkpoint(key, plan.criteria_of(key))
                budget = min(CHECKPOINT_SECONDS, 0.8 * time_left)
                future = workers.submit(
                    function, tables[key.dataset], key, store.settings, checkpoint, budget, plan
                )
                running[future] = key, epoch
            for future in wait(running, min(1.0, time_left), FIRST_COMPLETED).done:
                key, epoch = running.pop(future)
                try:
                    outcome = future.result()
                except Exception as error:
                    attempts[key] += 1
                    if attempts[key] < ATTEMPTS:
                        waiting.appendleft(key)
                        continue
                    failed[key], share = f"{type(error).__name__}: {error}", 1.0
                else:
                    store.save(key, outcome.data, finished=outcome.finished)
                    finished += outcome.finished
                    share = (
                        1.0
                        if outcome.finished
                        else (outcome.epochs - epoch) / (store.settings.epochs - epoch)
                    )
                    if not outcome.finished:
                        waiting.appendleft(key)
                bar.set_postfix_str(f"{finished:,} of {len(work):,} runs", refresh=False)
                bar.update(min(share * left[key], bar.total - bar.n))
                left[key] *= 1 - share
    return Progress(finished, failed)


def _progress_bar(total: float, show: bool) -> tqdm:
    """A bar that counts work, not runs. In a log file it prints a line every 10 seconds."""
    return tqdm(
        total=total,
        disable=not show,
        bar_format="Training {percentage:3.0f}% |{bar:25}| {elapsed} spent, {remaining} left{postfix}",
        smoothing=0,
        miniters=0,
        mininterval=0.2 if sys.stderr.isatty() else 10,
    )
