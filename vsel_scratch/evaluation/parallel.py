"""Run folds side by side. Threads suffice, because the kernel and NumPy release Python's lock."""

from collections.abc import Callable, Sequence
from contextvars import copy_context
from multiprocessing.pool import ThreadPool
from typing import TypeVar

import psutil
from threadpoolctl import threadpool_limits

from vsel_scratch.cores import available_cores
from vsel_scratch.datasets.examples import Examples
from vsel_scratch.datasets.pipeline import MAX_ENCODED_CELLS
from vsel_scratch.datasets.roles import is_text
from vsel_scratch.errors import InputError, whole_number
from vsel_scratch.progress import progress_bar

_BYTES_A_CELL = 40  # of the encoded table: a fold holds several copies of it at its peak

Result = TypeVar("Result")


def run_folds(tasks: Sequence[Callable[[], Result]], examples: Examples, jobs: int | None) -> list[Result]:
    """Each task's result, in order. A progress bar appears after two seconds."""
    if jobs is not None and whole_number("jobs", jobs) < 1:
        raise InputError(f"jobs must be at least 1, or None for every core; got {jobs}")
    jobs = min(int(jobs or available_cores()), len(tasks))
    jobs = jobs if jobs == 1 else min(jobs, _folds_that_fit(examples))
    progress = {"total": len(tasks), "desc": "Folds", "delay": 2}
    # BLAS rounds differently on several threads, and no result may depend on the number of cores.
    with threadpool_limits(1, "blas"):
        if jobs == 1:
            return [task() for task in progress_bar(tasks, **progress)]
        with ThreadPool(jobs) as pool:
            pending = [pool.apply_async(copy_context().run, [task]) for task in tasks]
            return [result.get() for result in progress_bar(pending, **progress)]


def _folds_that_fit(examples: Examples) -> int:
    """In the memory that is free now."""
    width = sum(column.nunique() + 1 if is_text(column) else 1 for _, column in examples.features.items())
    width = width or getattr(examples.given, "size", 0) // len(examples)
    cells = min(len(examples) * width, MAX_ENCODED_CELLS)
    return max(1, int(psutil.virtual_memory().available // (_BYTES_A_CELL * max(1, cells))))
