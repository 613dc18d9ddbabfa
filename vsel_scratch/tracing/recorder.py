"""Run a program once, and record its tables, fits, predictions and scores."""

import _thread
import ast
import builtins
import operator
import sys
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any
from unittest.mock import MagicMock

import numpy as np
import pandas as pd

from vsel_scratch.running.notebook import Statement, new_namespace
from vsel_scratch.tracing import calls
from vsel_scratch.tracing.alterations import FAR, NEAR, Alteration
from vsel_scratch.tracing.calls import Call
from vsel_scratch.tracing.models import Models
from vsel_scratch.tracing.record import Fit, Key, Record
from vsel_scratch.tracing.rows import PANDAS
from vsel_scratch.tracing.surroundings import is_plot, random_state_kept
from vsel_scratch.tracing.tables import Memory, Tables

OPERATIONS: dict[str, Any] = {**vars(operator), "getattr": getattr, "setattr": setattr}
BUILTINS = {
    "list",
    "max",
    "min",
    "round",
    "float",
    "sum",
    "abs",
    "sqrt",
}  # the others carry no rows or scores


class Recorder:
    """The rewritten program calls this object as `__trace__`."""

    def __init__(self, memory: Memory, alteration: Alteration | None = None) -> None:
        self.memory, self.program = memory, memory.surroundings.program
        self.tables = Tables(memory, alteration)
        self.models, self.record, self.known = Models(self.tables), self.tables.record, self.tables.known
        self.turns: Counter[int] = Counter()
        self.statement, self.in_library = 0, False

    def run(self, seconds: float, progress: Callable[[int], object]) -> Record:
        """Go on past a statement that fails. A later run ends where the first did."""
        namespace = new_namespace() | {"__file__": str(self.program.path)}
        end = self.memory.first.unfinished if self.memory.first else None
        timer = threading.Timer(seconds, _thread.interrupt_main)
        vars(builtins)["__trace__"] = self
        with self.memory.surroundings.entered():
            try:
                timer.start()
                for number, statement in enumerate(self.program.statements[:end]):
                    progress(number)
                    self.statement = number
                    self.turns.clear()
                    self._execute(statement, namespace)
            except SystemExit:
                pass
            except KeyboardInterrupt:
                self.record.unfinished = self.statement
            finally:
                timer.cancel()
                del vars(builtins)["__trace__"]
        return self.record

    def _execute(self, statement: Statement, namespace: dict[str, Any]) -> None:
        # Only the first run really imports a library, so that must use up no random numbers.
        imports = isinstance(statement.node, ast.Import | ast.ImportFrom)
        try:
            with random_state_kept() if imports else nullcontext():
                statement.run(namespace)
        except Exception as error:
            self.record.failures[self.statement] = f"{type(error).__name__}: {error}".strip()

    # The two hooks.

    def operate(self, operation: int, name: str, *operands: Any) -> Any:
        if not self.in_library and not _takes_one_row(name, operands):
            for each in operands:
                if (
                    id(each) in self.known
                    or (isinstance(each, float) and each in self.models.scores)
                    or (type(each) is tuple and not self.known.keys().isdisjoint(map(id, each)))
                ):
                    return self._apply(operation, OPERATIONS[name], name, "operator", *operands)
        return OPERATIONS[name](*operands)

    def callee(self, operation: int, function: Any, unused: bool) -> Any:
        name, module = calls.name_of(function), calls.module_of(function)
        if is_plot(name, module, unused):
            return partial(self._skip_plot, operation)
        if name in ("query", "eval") and module.startswith("pandas"):  # these look up "@name" in their caller
            frame = sys._getframe(1)
            function = _bound(function, local_dict=frame.f_locals, global_dict=frame.f_globals)
        elif self.in_library or (module in ("builtins", "math") and name not in BUILTINS):
            return function
        elif calls.is_own(function) and not calls.is_watched(function, name, self.known):
            return function  # its own operations are recorded
        return partial(self._apply, operation, function, name, module)

    def _skip_plot(self, operation: int, /, *_: Any, **__: Any) -> Any:
        """In `plt.ylim(0, max(scores))`, nothing is chosen."""
        for key, choice in list(self.record.choices.items())[-4:]:
            if choice.place == self.program.places[operation]:
                del self.record.choices[key]
        return MagicMock()

    def _apply(
        self, operation: int, function: Any, name: str, module: str, /, *args: Any, **kwargs: Any
    ) -> Any:
        key = Key(self.statement, operation, self.turns[operation])
        self.turns[operation] += 1
        call = Call(key, function, name, module, list(args), kwargs)
        if module != "operator":
            call.function = self.memory.surroundings.adapt(function, name, call.args, kwargs)
        call.tables = list(self.tables.among([call.owner, *args, *kwargs.values()]))
        call.fit = next((f for f in map(self.tables.about, [call.owner, *args]) if isinstance(f, Fit)), None)
        if name in calls.SPLITTERS and not module.startswith(("pandas", "numpy")):
            return self.tables.split_indices(call)
        if name in calls.CHOICES and not call.tables:
            return self.models.choose(call)
        if name in ("dump", "load") and not call.tables:
            return self.models.save_or_load(call)
        if not call.tables and name not in calls.ARRAY_SPLITTERS:
            return self._ordinary(call)
        # What a library does with a table is one step, also where it calls back into the notebook.
        was_in_library, self.in_library = self.in_library, True
        try:
            return self._dispatch(call)
        finally:
            self.in_library = was_in_library

    def _dispatch(self, call: Call) -> Any:
        name = call.name
        if name in calls.ARRAY_SPLITTERS and call.module.startswith("sklearn"):
            return self.tables.split_arrays(call)
        if not call.tables:
            return self._ordinary(call)
        if name in calls.FITS | calls.CROSS_VALIDATIONS:
            return self.models.fit(call)
        if call.fit and name in calls.PREDICTIONS | calls.TRANSFORMS:
            return self.models.use(call)
        if calls.is_scoring(call) and (prediction := self.models.scored_prediction(call)):
            return self.models.score(call, prediction)
        if name in ("duplicated", "drop_duplicates") and isinstance(call.owner, pd.DataFrame):
            return self.tables.fix_duplicates(call)
        if calls.edits_in_place(call):
            return self.tables.edit(call)
        if name in calls.CHOICES and self.models.scores and call.module != "operator":
            return self.models.choose(call)
        if name in calls.ROBUST_STATISTICS and self.models.what in (FAR, NEAR):
            self._weigh_altered_rows(call)
        return self._ordinary(call)

    def _ordinary(self, call: Call) -> Any:
        result = call.make()
        if isinstance(result, float | np.integer):
            self.models.follow_score(call, result)
        return self.tables.follow(call, result)

    def _weigh_altered_rows(self, call: Call) -> None:
        """A mode or a median hardly moves with a fifth of the rows, so the altered rows count ten times."""
        table, step = call.tables[0]
        if table is not call.owner or not isinstance(table, PANDAS) or not self.tables.alteration:
            return
        of_labels = table.ndim == 1 and str(table.name) in self.tables.alteration.targets
        if not of_labels and not call.args and call.kwargs.get("axis", 0) in (0, "index"):
            weights = 1 + 9 * np.isin(step.rows, self.models.altered)
            call.function = getattr(table.take(np.repeat(np.arange(len(table)), weights)), call.name)


def _takes_one_row(name: str, operands: tuple) -> bool:
    """Such as `x[i]` and `x.shape`. Loops do this millions of times, and it makes no table."""
    if name == "getitem" and type(operands[0]) is np.ndarray:
        return isinstance(operands[1][0] if type(operands[1]) is tuple else operands[1], int | np.integer)
    return name == "getattr" and operands[1] == "shape"


def _bound(method: Any, **options: Any) -> Any:
    function: Any = partial(method, **options)
    function.__self__ = getattr(method, "__self__", None)
    return function
