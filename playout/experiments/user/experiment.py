"""A user's program as an experiment, in either mode."""

import inspect
import re
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, Self

import numpy as np
import pyarrow as pa

from playout.errors import InputError, PlayoutError
from playout.experiments.abilities import Adaptable, Match, Settings
from playout.experiments.contract import (
    NOTES,
    Abandoned,
    Cell,
    Columns,
    InvalidCell,
    Metric,
    Replay,
    Sampler,
)
from playout.experiments.inputs.files import Files
from playout.experiments.inputs.parameters import Parameter
from playout.experiments.user import modes, shapes
from playout.experiments.user.child import transport
from playout.experiments.user.child.interpreter import Crash, interpret
from playout.experiments.user.child.program import Batch, Order, Program
from playout.experiments.user.code import UserCode
from playout.experiments.user.columns import columns_of, interleaved, rows_of, shape_of
from playout.experiments.user.parameters import values
from playout.experiments.user.shapes import Shape
from playout.support import units
from playout.support.blame import blame

_NEVER = np.zeros(1, np.uint8)
_TRIED_CELLS, _TRIED_TRIALS = 8, 64
_TRYING_SECONDS, _LONGEST_TRY_SECONDS = 0.2, 5.0
_RESET = (
    "Trials change {}. Each trial starts from the module as it was loaded, so nothing carries over."
)
_NOTHING = (
    "{} returned nothing in its first trials. Return the result, or play the whole script and "
    "name its variables with --results."
)
_AS_STREAM = " Its first argument was given the random stream. If that is a parameter, set it."
_NO_DRIVER = " The code that calls it was not run, so any set-up there belongs above it."


@dataclass(frozen=True)
class PackedCell(Cell):
    """For a worker, which has no loaded module to pack the values against."""

    packed: dict[str, bytes] = field(default_factory=dict)


class UserExperiment(Adaptable):
    def __init__(
        self,
        program: Program,
        code: UserCode,
        parameters: Sequence[Parameter],
        check: Callable[..., Any] | None = None,
        others: Collection[str] = (),
    ) -> None:
        """`others` are the constants that could have been named."""
        self.program, self.code, self.parameters, self._check = program, code, parameters, check
        self.name, self.description, self.mode = program.name, "", "python"
        self.constants = sorted(set(others) - {each.name for each in parameters})
        self.modules: dict[str, ModuleType] = {}  # that the child loads too
        self.warnings = []
        self._shape, self._error = program.declared or shapes.UNKNOWN, ""
        self._keeps_errors = False
        self._compiled: modes.Compiled | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A worker plays trials, and needs the live code only to compile it."""
        unneeded: dict[str, Any] = {"parameters": (), "_check": None, "modules": {}, "code": None}
        return vars(self) | unneeded

    def _copy(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))  # `copy.copy` would go through `__getstate__`
        return twin

    @property
    def metrics(self) -> list[Metric]:  # type: ignore[override]
        errors = [Metric(self._error, BaseException)] if self._error else []
        return [*(Metric(name, kind) for name, kind in self._shape.items()), *errors]

    def cell(self, given: dict[str, Any], files: Files) -> Cell:
        cell = values.cell_of(given, files)
        if self._check:
            wanted = [name for name in given if name in inspect.signature(self._check).parameters]
            try:
                is_valid = self._check(**{name: values.argument(given[name]) for name in wanted})
            except Exception as error:
                raise InputError(f"The check of {self.name} failed. {blame(error)}") from error
            if not is_valid:
                named = units.assignments({name: given[name] for name in wanted})
                raise InvalidCell(f"{named} fails the check of {self.name}.")
        return cell

    def _packed(self, cell: Cell) -> dict[str, bytes]:
        if isinstance(cell, PackedCell):
            return cell.packed
        with transport.by_value(m for code in cell.code.values() for m in code.modules()):
            return {
                name: transport.pack(v, self.modules) for name, v in values.arguments(cell).items()
            }

    def portable(self, cell: Cell) -> Cell:
        if self._compiled:
            return PackedCell(cell.values, cell.tables, cell.code, self._packed(cell))
        labels = {name: str(v) if isinstance(v, str) else v for name, v in cell.values.items()}
        return PackedCell(labels, packed=self._packed(cell))

    def ready(self, cells: Sequence[Cell], settings: Settings) -> Self:
        ready, stored = self._copy(), dict(settings.shape or {})
        ready._error = next((name for name, kind in stored.items() if kind is BaseException), "")
        stored.pop(ready._error, None)
        ready._shape = shapes.joined(stored or shapes.UNKNOWN, self.program.declared)
        ready._keeps_errors, ready.warnings = settings.keeps_errors, list(self.warnings)
        if settings.keeps_errors and isinstance(self, Match):
            raise InputError("A failed game would break its pair. Drop --on-error for a match.")
        ready._compiled = modes.choose(self, cells, settings.mode)
        ready.mode = "compiled" if ready._compiled else "python"
        if ready._compiled:
            ready._shape = shapes.joined(ready._shape, ready._compiled.shape)
        elif not stored:
            ready._learn(cells, settings.seed)
        for name in ready._shape.keys() & {"cell", "trial"}:
            raise InputError(
                f"{self.name} has a result called {name}, as every run's rows do. Rename it."
            )
        if settings.keeps_errors and not ready._error:
            ready._error = "trial_error" if ready._shape.keys() & {"error", "failed"} else "error"
        return ready

    def widened(self, shape: Shape) -> Self:
        if clashes := shape.keys() & {"cell", "trial", self._error}:
            raise PlayoutError(
                f"{self.name} has a result called {min(clashes)}, as the rows do. Rename it."
            )
        wider = self._copy()
        wider._shape = shape
        return wider

    def first_batches(self, cell: Cell, seed: int, seconds: float) -> Iterator[tuple[range, Batch]]:
        """A cell's first trials in the interpreter, for as long as they are quick."""
        order = Order(self._packed(cell), seed, (), keeps_going=True)
        interpret(self.program, order, _NEVER)  # loading takes what it takes
        late, stop = threading.Event(), np.zeros(1, np.uint8)
        timers = (
            threading.Timer(seconds, late.set),
            threading.Timer(_LONGEST_TRY_SECONDS, stop.fill, [1]),
        )
        trials = range(1)
        try:
            for timer in timers:
                timer.daemon = True
                timer.start()
            while trials.start < _TRIED_TRIALS and not late.is_set():
                yield trials, interpret(self.program, order._replace(trials=trials), stop)
                trials = range(trials.stop, 4 * trials.stop)
        except (Abandoned, Crash):  # the run itself will wait for that trial, or name it
            return
        finally:
            for timer in timers:
                timer.cancel()

    def _learn(self, cells: Sequence[Cell], seed: int) -> None:
        """Guess the shape from a few trials. A wrong guess only costs a widening."""
        chosen = modes.spread(cells, _TRIED_CELLS)
        reset: dict[str, None] = {}
        is_empty: list[bool] = []
        for cell in chosen:
            batches = list(self.first_batches(cell, seed, _TRYING_SECONDS / len(chosen)))
            for _, batch in batches:
                self._shape = shapes.joined(self._shape, shape_of(batch.fields))
                reset |= dict.fromkeys(batch.was_reset)
                is_empty.append(not batch.fields and not batch.errors)
            if len(batches) < 2:
                break
        if is_empty and all(is_empty):
            self.warnings.append(_NOTHING.format(self.name))
        if reset:
            names = [*list(reset)[:4], *(["more"] if len(reset) > 4 else [])]
            self.warnings.append(_RESET.format(", ".join(names)))

    def _failure(self, cell: Cell, trial: int, message: str) -> PlayoutError:
        where = f"trial {trial} ({units.assignments(cell.values)})".removesuffix(" ()")
        if "'Rng'" in message:
            message = message.rstrip(".") + "." + _AS_STREAM
        elif self.program.has_driver and not trial and re.search(r"(Name|Index|Key)Error", message):
            message = message.rstrip(".") + "." + _NO_DRIVER
        return PlayoutError(f"{self.name} failed in {where}. {message}")

    def _interpreted(
        self, cell: Cell, order: Order, stop: Any, is_retry: bool = False
    ) -> list[Columns]:
        """A crash is traced to its trial, unless it does not come again."""
        try:
            batch = interpret(self.program, order, stop)
        except Crash as crash:
            if not is_retry:
                singles = [order._replace(trials=[trial]) for trial in order.trials]
                return [self._interpreted(cell, each, stop, True)[0] for each in singles]
            batch = Batch({}, 1, {0: str(crash)}, [], [])
        if batch.errors and not order.keeps_going:
            ((place, message),) = batch.errors.items()
            raise self._failure(cell, order.trials[place], message)
        return [self._columns(batch)]

    def _columns(self, batch: Batch) -> Columns:
        columns = columns_of(batch.fields, self._shape, batch.size)
        if self._error:
            columns[self._error] = pa.array(map(batch.errors.get, range(batch.size)), pa.string())
        failures = [f"failed at {message}" for message in batch.errors.values()]
        return columns | {NOTES: np.array([*batch.warnings, *failures], object)}

    def warm_up(self, cell: Cell) -> None:
        """`ready` has compiled it."""

    def sampler(self, cell: Cell, seed: int, stop: Any) -> Sampler:
        kernel = self._compiled and self._compiled.kernel(cell, seed, stop)
        packed: dict[str, bytes] = {}

        def interpreted(trials: Sequence[int]) -> list[Columns]:
            packed.update(packed or self._packed(cell))
            return self._interpreted(cell, Order(packed, seed, trials, self._keeps_errors), stop)

        def play(first: int, count: int) -> Columns:
            if not kernel:
                return interleaved(interpreted(range(first, first + count)))
            fields, handed = kernel(first, count)
            done = self._columns(Batch(fields, count - len(handed), {}, [], []))
            if not handed:
                return done
            return interleaved([done, *interpreted(handed)], np.array(handed) - first)

        return play

    def replay(self, cell: Cell, seed: int, trial: int) -> Replay:
        order = Order(self._packed(cell), seed, [trial], is_replay=True)
        try:
            batch = interpret(self.program, order, _NEVER)
        except Crash as crash:
            raise self._failure(cell, trial, str(crash)) from None
        if batch.errors:
            raise self._failure(cell, trial, batch.errors[0])
        shape = shapes.joined(self._shape, shape_of(batch.fields))
        (row,) = rows_of(columns_of(batch.fields, shape, 1))
        numeric = (n for n, v in (batch.steps or [{}])[0].items() if type(v) in (int, float, bool))
        lines = [f"Warning: {text}" for text in batch.warnings]
        return Replay(row, lines, batch.steps, tuple(numeric)[1:])


class UserMatch(UserExperiment, Match):
    batch = 2
