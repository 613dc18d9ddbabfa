"""Hand runs to the workers, and save each as it comes in."""

import math
import sys
import time
from collections import Counter, deque
from collections.abc import Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass

from tqdm import tqdm

from vsel_scratch.datasets.table import Table
from vsel_scratch.study import job
from vsel_scratch.study.plan import Plan, RunKey
from vsel_scratch.study.store import Store
from vsel_scratch.study.workers import InProcess, Workers

CHECKPOINT_SECONDS = 60.0
ATTEMPTS = 2


@dataclass(frozen=True)
class Progress:
    unfinished: int  # runs that are still to do, the failed ones included
    failed: dict[RunKey, str]


def train_runs(
    store: Store,
    tables: Mapping[str, Table],
    work: Mapping[RunKey, float],
    workers: Workers,
    *,
    plan: Plan,
    seconds: float = math.inf,
) -> Progress:
    """Train until all is done or `seconds` have passed. A run that fails twice is set aside."""
    deadline = time.monotonic() + seconds
    function = job.train_slice if isinstance(workers, InProcess) else job.train_slice_in_worker
    waiting, left = deque(work), dict(work)
    running: dict[Future, tuple[RunKey, int]] = {}
    attempts: Counter[RunKey] = Counter()
    done, failed = 0, {}
    with _progress_bar(sum(work.values()), bool(work)) as bar:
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
                    if outcome.finished or outcome.paused:
                        done, share = done + 1, 1.0
                    else:
                        share = (outcome.epochs - epoch) / (store.settings.epochs - epoch)
                        waiting.appendleft(key)
                bar.set_postfix_str(f"{done:,} of {len(work):,} runs", refresh=False)
                bar.update(min(share * left[key], bar.total - bar.n))
                left[key] *= 1 - share
    return Progress(len(work) - done, failed)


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
