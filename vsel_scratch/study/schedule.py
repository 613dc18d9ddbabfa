"""Which runs a store lacks, and the order in which to train them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from vsel_scratch.study.estimate import run_work
from vsel_scratch.study.plan import BALANCED_UP_TO, Facts, Plan, RunKey
from vsel_scratch.study.store import Store


def remaining_work(
    store: Store, plan: Plan, keys: Iterable[RunKey], facts: Mapping[str, Facts]
) -> dict[RunKey, float]:
    """The work left in each of these runs that the store lacks, in the order in which to do it.

    The balanced set comes first: every table at the lowest ratio, then every table at the next, up to
    BALANCED_UP_TO. So a study that is stopped early leans towards no table. The other cells follow, the
    cheapest first. The runs of a cell stay together, since only a whole cell can be tested.
    """
    cells: dict[tuple[str, float, str], dict[RunKey, float]] = defaultdict(dict)
    for key in keys:
        cells[key.cell][key] = run_work(key, facts[key.dataset], plan)

    def is_done(key: RunKey) -> bool:
        run = store.load(key)
        return run is not None and set(plan.criteria_of(key)) <= set(run.trajectory.curves.recorded)

    def place(cell: tuple[str, float, str]) -> tuple[float, float]:
        _, ratio, _ = cell
        return ratio if ratio <= BALANCED_UP_TO else float("inf"), sum(cells[cell].values())

    return {
        key: work * (1 - store.load_checkpoint(key, plan.criteria_of(key))[1] / plan.settings.epochs)
        for cell in sorted(cells, key=place)
        for key, work in cells[cell].items()
        if not is_done(key)
    }
