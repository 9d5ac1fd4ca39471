"""A user's program as an experiment, in either mode."""

import dataclasses
import functools
import inspect
import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, Self

import numpy as np
import pyarrow as pa

from playout.compiler import reasons
from playout.compiler.reasons import Obstacle
from playout.contract import shapes
from playout.contract.abilities import Adaptable, Match, ScriptReading, Settings
from playout.contract.compounds import FAILURE
from playout.contract.experiment import (
    NOTES,
    Cell,
    Columns,
    Disagreement,
    InvalidCell,
    Metric,
    Replay,
    Runaway,
    Sampler,
)
from playout.contract.parameters import Parameter
from playout.contract.shapes import Shape
from playout.errors import InputError, PlayoutError
from playout.inputs.files import Files
from playout.programs import meaning, sampling
from playout.programs.columns import columns_of, interleaved, rows_of
from playout.programs.compiled import modes
from playout.programs.compiled.checking import Check, trial_named
from playout.programs.compiled.kernel import Kernel, Played
from playout.programs.compiled.translated import Translated
from playout.programs.interpreter import transport
from playout.programs.interpreter.pool import NEVER, Crash, interpret
from playout.programs.interpreter.program import Batch, Order, Program
from playout.programs.loading import outline
from playout.programs.loading.plan import BEFORE, ScriptPlan
from playout.programs.parameters import values
from playout.programs.reach.code import UserCode
from playout.support import units
from playout.support.agreement import agree
from playout.support.blame import blame, kind_of
from playout.support.terms import HANDED_OVER

_AS_STREAM = " Its first argument was given the random stream. If that is a parameter, set it."
_FAILED = "failed at "  # how the note of a trial that raised starts
_SCRIPT_SECONDS = 30  # on one core, as plain Python
_log = logging.getLogger("playout")


def _fitting_trials(seconds: float) -> int:
    """For a script as it stands, which may take a microsecond or a minute."""
    return max(
        [10, *(count for count in (30, 100, 1000, 10_000) if count * seconds < _SCRIPT_SECONDS)]
    )


@dataclass(frozen=True)
class PackedCell(Cell):
    """A cell for a worker, which has no loaded module to pack the values against."""

    packed: dict[str, bytes] = field(default_factory=dict)
    kernel: Kernel | None = None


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
        self.modules: list[ModuleType] = []  # that the child loads too
        self.loaded: dict[int, tuple[str, str]] = {}  # where it then finds their functions, by id
        self.plan: ScriptPlan | None = None  # of the script that holds its function
        self.files, self.packages = [], []
        self.reading, self.warnings = ScriptReading(), []
        self._shape, self._error = program.declared or shapes.UNKNOWN, ""
        self._keeps_errors = False
        self._compiled: Translated | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A worker only plays trials, and its cells bring their kernels."""
        unneeded: dict[str, Any] = {"parameters": (), "_check": None, "modules": [], "code": None}
        return vars(self) | unneeded | {"_compiled": None, "loaded": {}, "plan": None}

    def _copy(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))  # `copy.copy` would go through `__getstate__`
        return twin

    @property
    def metrics(self) -> list[Metric]:  # type: ignore[override]
        errors = [Metric(self._error, FAILURE)] if self._error else []
        return [*(Metric(name, kind) for name, kind in self._shape.items()), *errors]

    @property
    def has_prelude(self) -> bool:
        """Whether its script's loop does something before each call."""
        return bool(self.plan and BEFORE in outline.code_names(self.plan.tree))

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

    def packed(self, cell: Cell) -> dict[str, bytes]:
        if isinstance(cell, PackedCell):
            return cell.packed
        with transport.by_value(m for code in cell.code.values() for m in code.modules()):
            return {
                name: transport.pack(v, self.loaded) for name, v in values.arguments(cell).items()
            }

    def _kernel(self, cell: Cell) -> Kernel | None:
        if isinstance(cell, PackedCell):
            return cell.kernel
        try:
            return self._compiled.kernel(cell) if self._compiled else None
        except Obstacle as obstacle:  # of a cell that the sample left out
            _log.warning("%s One cell runs as plain Python.", modes.notice(self, obstacle))
            return None

    def portable(self, cell: Cell) -> Cell:
        labels = {name: str(v) if isinstance(v, str) else v for name, v in cell.values.items()}
        return PackedCell(labels, packed=self.packed(cell), kernel=self._kernel(cell))

    def ready(self, cells: Sequence[Cell], settings: Settings) -> Self:
        ready, stored = self._copy(), dict(settings.shape or {})
        ready._error = next((name for name, kind in stored.items() if kind == FAILURE), "")
        stored.pop(ready._error, None)
        ready._shape = shapes.joined(stored or shapes.UNKNOWN, self.program.declared)
        ready._keeps_errors, ready.warnings = settings.keeps_errors, list(self.warnings)
        if settings.keeps_errors and isinstance(self, Match):
            raise InputError("A failed game would break its pair. Drop --on-error for a match.")
        request = self.program.request._replace(memory_limit=settings.memory_limit)
        ready.program = dataclasses.replace(self.program, request=request)
        meant = meaning.settled(ready, cells, settings)
        ready.reading, ready.files, ready.packages = (
            meant.reading,
            meant.findings.files,
            meant.findings.packages,
        )
        request = request._replace(vary_seeds=meant.reading.vary_seeds or "")
        ready.program = dataclasses.replace(
            self.program, request=request, is_nested=meant.findings.is_nested
        )
        if self.program.is_whole and not self.program.results:
            ready.usual_trials = _fitting_trials(meant.findings.seconds * len(cells))
        ready.warnings += [meant.notice] * bool(meant.notice)
        sample = None if settings.mode == "python" else ready._compile(cells, settings.mode, meant)
        ready.mode = "compiled" if sample else "python"
        if not stored:
            sample = sample or sampling.interpreted(ready, cells)
            if sample.shape != shapes.UNKNOWN:
                ready._shape = shapes.joined(ready._shape, sample.shape)
            ready.warnings += sample.warnings
        if clashes := ready._shape.keys() & {"cell", "trial"}:
            raise InputError(
                f"{self.name} has a result called {min(clashes)}, as every run's rows do. "
                "Rename it."
            )
        if settings.keeps_errors and not ready._error:
            ready._error = "trial_error" if ready._shape.keys() & {"error", "failed"} else "error"
        ready.program = dataclasses.replace(ready.program, allows_writes=ready.reading.allow_writes)
        return ready

    def widened(self, shape: Shape) -> Self:
        if clashes := shape.keys() & {"cell", "trial", self._error}:
            raise PlayoutError(
                f"{self.name} has a result called {min(clashes)}, as the rows do. Rename it."
            )
        wider = self._copy()
        wider._shape = shape
        return wider

    def _compile(
        self, cells: Sequence[Cell], mode: str, meant: meaning.Meaning
    ) -> sampling.Sample | None:
        """Compile and check the program. None leaves the trials to the interpreter."""
        try:
            if self.reading.allow_writes:
                raise Obstacle("compiled code writes no files, and --allow-writes asks for them")
            if mode == "auto" and meant.seeded and self.reading.vary_seeds != "one":
                raise Obstacle(reasons.WORDS[reasons.SEEDED], meant.seeded)
            compiled = modes.compile_for(self, cells)
            sample = sampling.checked(self, cells, compiled)
        except Disagreement as disagreement:
            self._distrust(disagreement)
            return None
        except Obstacle as obstacle:
            if mode == "compiled":
                raise InputError(modes.notice(self, obstacle)) from None
            _log.warning(
                "%s It runs as plain Python instead, on every core.", modes.notice(self, obstacle)
            )
            return None
        self._compiled = compiled
        return sample

    def _distrust(self, disagreement: Disagreement) -> None:
        notice = f"{modes.notice(self, disagreement.args[0])} All rows are the interpreter's."
        _log.warning("%s", notice)
        self.mode, self.is_miscompiled, self._compiled = "python", True, None

    def interpreted(self, disagreement: Disagreement) -> Self:
        (twin := self._copy())._distrust(disagreement)
        return twin

    def _failure(self, cell: Cell, trial: int, message: str) -> PlayoutError:
        where = f"trial {trial} ({units.assignments(cell.values)})".removesuffix(" ()")
        if "'Rng'" in message:
            message = message.rstrip(".") + "." + _AS_STREAM
        elif self.program.is_whole and self.program.script and "IndexError" in message:
            message += ". Give its command line as argv='...'." * (
                "sys.argv" in self.program.script.source.text
            )
        return PlayoutError(f"{self.name} failed in {where}. {message}")

    def _runaway(self, cell: Cell, trial: int | None, message: str) -> Runaway:
        if trial is None:
            return Runaway(f"{self.name} was stopped while it loaded. {message}")
        return Runaway(str(self._failure(cell, trial, message)), trial)

    def _interpreted(
        self, cell: Cell, order: Order, stop: Any, is_retry: bool = False
    ) -> list[Columns]:
        """A crash is traced to its trial, unless it does not come again."""
        try:
            batch = interpret(self.program, order, stop)
        except Runaway as runaway:
            raise self._runaway(cell, runaway.trial, runaway.message) from None
        except Crash as crash:
            if not is_retry:
                singles = [order._replace(trials=[trial]) for trial in order.trials]
                return [self._interpreted(cell, each, stop, True)[0] for each in singles]
            batch = Batch({}, 1, {0: str(crash)}, [], [])
        for place, message in batch.errors.items():
            if kind_of(message).endswith("MemoryError"):
                raise self._runaway(cell, order.trials[place], f"{message.rstrip('.')}.")
        if batch.errors and not order.keeps_going:
            ((place, message),) = batch.errors.items()
            raise self._failure(cell, order.trials[place], message)
        return [self._columns(batch)]

    def _columns(self, batch: Batch) -> Columns:
        columns = columns_of(batch.fields, self._shape, batch.size)
        if self._error:
            columns[self._error] = pa.array(map(batch.errors.get, range(batch.size)), pa.string())
        failures = [_FAILED + message for message in batch.errors.values()]
        return columns | {NOTES: np.array([*batch.warnings, *failures], object)}

    def witness(self, cell: Cell) -> list[str]:
        guarded = self._copy()
        guarded.program = dataclasses.replace(self.program, allows_writes=False)
        return sampling.digests(guarded, cell)

    def warm_up(self, cell: Cell) -> None:
        """`ready` has compiled it."""

    def sampler(self, cell: Cell, seed: int, stop: Any) -> Sampler:
        kernel = self._kernel(cell)
        packed: dict[str, bytes] = {}

        def order(trials: Sequence[int], keeps_going: bool) -> Order:
            if not packed:
                packed.update(self.packed(cell))
            return Order(packed, seed, trials, keeps_going)

        def interpreted(trials: Sequence[int]) -> list[Columns]:
            return self._interpreted(cell, order(trials, self._keeps_errors), stop)

        def agrees(done: Columns, trial: int) -> bool:
            (wanted,) = self._interpreted(cell, order([trial], True), stop)
            has_failed = any(note.startswith(_FAILED) for note in wanted[NOTES])
            return not has_failed and all(
                agree(kind.plain(done[name][-1:].tolist()[0]), kind.plain(wanted[name].tolist()[0]))
                for name, kind in self._shape.items()
            )

        def compiled(kernel: Kernel, trials: range) -> tuple[Columns, int]:
            check = Check.of(kernel)
            played: Played = kernel(seed, trials, stop, check.verified)
            handed, why, last = (
                played.handed_over,
                functools.cache(kernel.why),
                trials[played.size - 1],
            )
            notes = [HANDED_OVER + why(status) for status in handed.values()]
            done = self._columns(Batch(played.fields, played.size - len(handed), {}, notes, []))
            if last not in handed:
                check.follow(
                    played, lambda: agrees(done, last), lambda: trial_named(last, seed, cell)
                )
            if handed:
                places = np.array([*handed]) - trials.start
                done = interleaved([done, *interpreted(list(handed))], places)
            return done, played.size

        def play(first: int, count: int) -> Columns:
            trials, pieces = range(first, first + count), []
            while kernel and trials:
                done, size = compiled(kernel, trials)
                trials = trials[size:]
                pieces.append(done)
            return interleaved(pieces or interpreted(trials))

        return play

    def replay(self, cell: Cell, seed: int, trial: int) -> Replay:
        order = Order(self.packed(cell), seed, [trial], is_replay=True)
        try:
            batch = interpret(self.program, order, NEVER)
        except (Crash, Runaway) as crash:
            raise self._failure(cell, trial, str(crash)) from None
        if batch.errors:
            raise self._failure(cell, trial, batch.errors[0])
        (row,) = rows_of(batch.fields, 1, self._shape)
        numeric = (n for n, v in (batch.steps or [{}])[0].items() if type(v) in (int, float, bool))
        lines = [f"Warning: {text}" for text in batch.warnings]
        return Replay(row, lines, batch.steps, tuple(numeric)[1:])


class UserMatch(UserExperiment, Match):
    batch = 2
