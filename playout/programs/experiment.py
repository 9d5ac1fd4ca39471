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
from playout.compiler.backend import machine
from playout.compiler.reasons import Obstacle
from playout.contract import shapes
from playout.contract.abilities import Adaptable, Match, ScriptReading, Settings
from playout.contract.compounds import FAILURE
from playout.contract.experiment import (
    FAILED,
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
from playout.programs import meaning, sampling, twins
from playout.programs.columns import columns_of, rows_of
from playout.programs.compiled import modes
from playout.programs.compiled.kernel import Kernel
from playout.programs.compiled.translated import Translated
from playout.programs.interpreter import transport
from playout.programs.interpreter.pool import NEVER, Crash, interpret
from playout.programs.interpreter.program import Batch, Order, Program
from playout.programs.interpreter.replacing import holder_of
from playout.programs.loading import outline
from playout.programs.loading.plan import BEFORE, ScriptPlan
from playout.programs.parameters import values
from playout.programs.playing import CompiledSampler, InterpretedSampler
from playout.programs.reach.code import UserCode
from playout.support import units
from playout.support.blame import blame, kind_of

_AS_STREAM = " Its first argument was given the random stream. If that is a parameter, set it."
_USUAL_SEEDS = "none"  # vary, as in a program whose trials give none
_RUN_SECONDS = 0.1  # that a run counts as, so that a loop of tiny ones gets machine code too
_SCRIPT_SECONDS = 30  # on one core, as plain Python
_log = logging.getLogger("playout")


def _fitting_trials(seconds: float) -> int:
    """Choose the default trials of a whole script, which may take a microsecond or a minute."""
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
        self.modules: dict[str, ModuleType] = {}  # that the child loads too
        self.loaded: dict[int, tuple[str, str]] = {}  # where it then finds their functions, by id
        self.plan: ScriptPlan | None = None  # of the script that holds its function
        self.files, self.packages = [], []
        self.reading, self.warnings = ScriptReading(), []
        self.shape, self._error = program.declared or shapes.UNKNOWN, ""
        self.keeps_errors = False
        self.insists = False  # on compiled code, even where that is late or slower
        self._compiled: Translated | None = None
        self._codes: set[bytes] = set()  # of some of its cells
        self.trial_seconds = 0.0  # in the interpreter

    def __getstate__(self) -> dict[str, Any]:
        """A worker only plays trials, and its cells bring their kernels."""
        unneeded: dict[str, Any] = {"parameters": (), "_check": None, "modules": {}, "code": None}
        return (
            vars(self) | unneeded | {"_compiled": None, "_codes": set(), "loaded": {}, "plan": None}
        )

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))  # `copy.copy` would go through `__getstate__`
        return twin

    @property
    def metrics(self) -> list[Metric]:  # type: ignore[override]
        errors = [Metric(self._error, FAILURE)] if self._error else []
        return [*(Metric(name, kind) for name, kind in self.shape.items()), *errors]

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
        copies = list(twins.twins_in(cell.code.values(), self.modules))
        loaded = self.loaded
        for twin, name in copies:
            loaded = loaded | twins.shared_names(twin, self.modules[name], name)
        with transport.by_value(m for code in cell.code.values() for m in code.modules()):
            return {
                name: transport.pack(value, loaded | self._originals(name, copies))
                for name, value in values.arguments(cell).items()
            }

    def _originals(
        self, name: str, copies: Sequence[tuple[ModuleType, str]]
    ) -> dict[int, tuple[str, str]]:
        """Within a function that replaces another, that other one is still itself."""
        if name not in self.program.replaced:
            return {}
        reader: Any = next(each.reader for each in self.parameters if each.name == name)
        modules = {own: twin for twin, own in copies}
        holders = (holder_of(name, vars(twin), modules) for twin in modules.values())
        found = [reader.default, *(each.function for each in holders if each)]
        return dict.fromkeys(map(id, found), (transport.ORIGINALS, name))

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
        ready, stored = self.copy(), dict(settings.shape or {})
        ready._error = next((name for name, kind in stored.items() if kind == FAILURE), "")
        stored.pop(ready._error, None)
        ready.shape = shapes.joined(stored or shapes.UNKNOWN, self.program.declared)
        ready.keeps_errors, ready.warnings = settings.keeps_errors, list(self.warnings)
        if settings.keeps_errors and isinstance(self, Match):
            raise InputError("A failed game would break its pair. Drop --on-error for a match.")
        request = self.program.request._replace(
            vary_seeds=settings.reading.vary_seeds or _USUAL_SEEDS,
            memory_limit=settings.memory_limit,
        )
        ready.program = dataclasses.replace(self.program, request=request)
        early = None if settings.mode == "python" else Translated(ready, cells)
        head_start = functools.partial(modes.translate_early, early, cells[0])
        meant = meaning.settled(ready, cells, settings, meanwhile=head_start)
        ready.reading, ready.files, ready.packages = (
            meant.reading,
            meant.findings.files,
            meant.findings.packages,
        )
        if meant.findings.is_nested or meant.reading.vary_seeds != request.vary_seeds:
            early = None  # it was made for the usual meaning
        request = request._replace(vary_seeds=meant.reading.vary_seeds or "")
        ready.program = dataclasses.replace(
            self.program, request=request, is_nested=meant.findings.is_nested
        )
        if self.program.is_whole and not self.program.results:
            ready.usual_trials = _fitting_trials(meant.findings.seconds * len(cells))
        ready.warnings += [meant.notice] * bool(meant.notice)
        ready.insists = settings.mode == "compiled" or settings.is_timed
        ready.trial_seconds = meant.findings.seconds
        if settings.mode != "python":
            ready._compile(early or Translated(ready, cells), cells, settings.mode, meant)
        if not stored:
            sample = sampling.sample(ready, cells, ready._compiled)
            if sample.shape != shapes.UNKNOWN:
                ready.shape = shapes.joined(ready.shape, sample.shape)
            ready.warnings += sample.warnings
        if clashes := ready.shape.keys() & {"cell", "trial"}:
            raise InputError(
                f"{self.name} has a result called {min(clashes)}, as every run's rows do. "
                "Rename it."
            )
        if settings.keeps_errors and not ready._error:
            ready._error = "trial_error" if ready.shape.keys() & {"error", "failed"} else "error"
        ready.program = dataclasses.replace(ready.program, allows_writes=ready.reading.allow_writes)
        return ready

    def widened(self, shape: Shape) -> Self:
        if clashes := shape.keys() & {"cell", "trial", self._error}:
            raise PlayoutError(
                f"{self.name} has a result called {min(clashes)}, as the rows do. Rename it."
            )
        wider = self.copy()
        wider.shape = shape
        return wider

    def _compile(
        self, translated: Translated, cells: Sequence[Cell], mode: str, meant: meaning.Meaning
    ) -> None:
        """Translate the program, or else say why its trials are left to the interpreter."""
        try:
            if self.reading.allow_writes:
                raise Obstacle("compiled code writes no files, and --allow-writes asks for them")
            if mode == "auto" and meant.seeded and self.reading.vary_seeds != "one":
                raise Obstacle(reasons.WORDS[reasons.SEEDED], meant.seeded)
            self._codes = modes.compile_for(self, translated, cells)
            self.mode, self._compiled = "compiled", translated
        except Disagreement as disagreement:
            self._distrust(disagreement)
        except Obstacle as obstacle:
            if mode == "compiled":
                raise InputError(modes.notice(self, obstacle)) from None
            _log.warning(
                "%s It runs as plain Python instead, on every core.", modes.notice(self, obstacle)
            )

    def _distrust(self, disagreement: Disagreement) -> None:
        notice = f"{modes.notice(self, disagreement.args[0])} All rows are the interpreter's."
        _log.warning("%s", notice)
        self.mode, self.is_miscompiled, self._compiled = "python", True, None
        self._codes = set()

    def interpreted(self, disagreement: Disagreement) -> Self:
        (twin := self.copy())._distrust(disagreement)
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

    def played(self, cell: Cell, order: Order, stop: Any, *, is_last_try: bool = False) -> Batch:
        """Play trials in the interpreter. A crash is a failure at the last try of one trial."""
        try:
            batch: Batch = interpret(self.program, order, stop)
        except Runaway as runaway:
            raise self._runaway(cell, runaway.trial, runaway.message) from None
        except Crash as crash:
            if not is_last_try:
                raise
            batch = Batch({}, 1, {0: str(crash)}, [], [])
        for place, message in batch.errors.items():
            if kind_of(message).endswith("MemoryError"):
                raise self._runaway(cell, order.trials[place], f"{message.rstrip('.')}.")
        if batch.errors and not order.keeps_going:
            ((place, message),) = batch.errors.items()
            raise self._failure(cell, order.trials[place], message)
        return batch

    def batches(self, cell: Cell, order: Order, stop: Any) -> list[Batch]:
        """Play trials in the interpreter. A crash is traced to its trial, if it comes again."""
        try:
            return [self.played(cell, order, stop)]
        except Crash:
            singles = [order._replace(trials=[trial]) for trial in order.trials]
            return [self.played(cell, each, stop, is_last_try=True) for each in singles]

    def columns(self, batch: Batch) -> Columns:
        columns = columns_of(batch.fields, self.shape, batch.size)
        if self._error:
            columns[self._error] = pa.array(map(batch.errors.get, range(batch.size)), pa.string())
        failures = [FAILED + message for message in batch.errors.values()]
        return columns | {NOTES: np.array([*batch.warnings, *failures], object)}

    def witness(self, cell: Cell) -> list[str]:
        guarded = self.copy()
        guarded.program = dataclasses.replace(self.program, allows_writes=False)
        return sampling.digests(guarded, cell)

    def warm_up(self, cell: Cell) -> None:
        """`ready` has done all that is waited for."""

    def expect(self, trials: int) -> None:
        for code in self._codes:
            seconds = trials * self.trial_seconds / len(self._codes)
            machine.want(code, _RUN_SECONDS / len(self._codes), seconds)

    def sampler(self, cell: Cell, seed: int, stop: Any) -> Sampler:
        if kernel := self._kernel(cell):
            return CompiledSampler(self, cell, seed, stop, kernel)
        return InterpretedSampler(self, cell, seed, stop)

    def replay(self, cell: Cell, seed: int, trial: int) -> Replay:
        order = Order(self.packed(cell), seed, [trial], is_replay=True)
        try:
            batch = interpret(self.program, order, NEVER)
        except (Crash, Runaway) as crash:
            raise self._failure(cell, trial, str(crash)) from None
        if batch.errors:
            raise self._failure(cell, trial, batch.errors[0])
        (row,) = rows_of(batch.fields, 1, self.shape)
        numeric = (n for n, v in (batch.steps or [{}])[0].items() if type(v) in (int, float, bool))
        lines = [f"Warning: {text}" for text in batch.warnings]
        return Replay(row, lines, batch.steps, tuple(numeric)[1:])


class UserMatch(UserExperiment, Match):
    batch = 2
