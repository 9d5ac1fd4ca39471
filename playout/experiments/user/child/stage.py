"""In the child interpreter: a user's program, loaded and ready to play trials."""

import contextlib
import functools
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from playout.errors import PlayoutError, shorten
from playout.experiments.inputs.script import explaining
from playout.experiments.user.child import seats
from playout.experiments.user.child.program import Batch, Order, Program
from playout.experiments.user.child.results import BadResult, Row, fields_of, row_of
from playout.experiments.user.child.streams import TrialStreams, loading
from playout.experiments.user.child.transport import unpack
from playout.experiments.user.reach.impurity import impure_sources
from playout.experiments.user.reach.state import Snapshot
from playout.support import tracing
from playout.support.blame import blame, place_of
from playout.support.scratch.guard import unguarded
from playout.support.scratch.view import View

_CHECKED_TRIALS = 3  # of each cell, which are played again now and then
_CHECKING_SHARE, _CHECKING_SECONDS = 0.01, 0.2  # of the time, and on top of that


class Played(NamedTuple):
    rows: list[Row]
    errors: dict[int, str]
    warnings: list[str]


class Stage:
    def __init__(self, program: Program, view: View) -> None:
        self._program, self._view, self._streams = program, view, TrialStreams()
        self._values: dict[str, bytes] = {}
        self._function: Callable[..., Any] | None = None
        self._call: Callable[[int], Any]  # plays the trial of this number
        self._snapshot: Snapshot | None = None
        self._heard: dict[str, None] = {}  # the warnings of this trial
        self._first_rows: dict[tuple[int, int], tuple[str, float]] = {}  # with their seconds
        self._checking_allowance = _CHECKING_SECONDS
        warnings.simplefilter("always", append=True)
        warnings.showwarning = self._hear
        if program.script:
            self._code = program.script.source.code(program.tree(program.constants, in_child=True))

    def _hear(self, message: Any, category: type[Warning], *where: Any, **more: Any) -> None:
        stack = (
            (frame.f_code.co_filename, line)
            for frame, line in traceback.walk_stack(sys._getframe())
        )
        self._heard[f"{place_of(stack)}{category.__name__}: {shorten(str(message), 200)}"] = None

    def _value(self, name: str) -> Any:
        return unpack(self._values[name])

    def _load(self) -> Callable[..., Any]:
        program, script = self._program, self._program.script
        with unguarded():
            self._view.start_load()
        if program.results:
            return self._run_script
        if script is None:
            if isinstance(function := unpack(program.packed), PlayoutError):
                raise function
            function.__globals__.update({name: self._value(name) for name in program.constants})
        else:
            with explaining(script.source.path), loading():
                module = script.new_module(self._value)
                exec(self._code, vars(module))
            function = getattr(module, program.name)
        return getattr(function, "py_func", function)  # type: ignore[no-any-return]

    def _run_script(self) -> Row:
        assert self._program.script
        module = sys.modules["__main__"] = self._program.script.new_module(self._value, "__main__")
        try:
            exec(self._code, vars(module))
        except SystemExit as leaving:
            if leaving.code:
                raise
        finally:
            if pyplot := sys.modules.get("matplotlib.pyplot"):
                pyplot.close("all")
        if missing := [name for name in self._program.results if name not in vars(module)]:
            raise NameError(f"the script ended without setting {missing[0]}")
        return {name: getattr(module, name) for name in self._program.results}

    def _take_cell(self, values: dict[str, bytes], *, afresh: bool = False) -> None:
        program = self._program
        if self._snapshot:
            self._snapshot.restore()
        is_edited = any(values.get(name) != self._values.get(name) for name in program.constants)
        self._values = values
        if self._function is None or is_edited or afresh:
            self._function = None
            self._function = self._load()
        arguments = {name: self._value(name) for name in values if name not in program.constants}
        self._roots = [*self._siblings()] if program.results else [self._function, arguments]
        self._snapshot = Snapshot(self._roots)
        self._streams.adopt(self._snapshot.namespaces, self._snapshot.generators)
        self._snapshot = Snapshot(self._roots)  # with the names that now point at the streams
        stream = [self._streams.rng] if program.takes_stream else []
        call = functools.partial(self._function, *stream)
        if program.is_match:
            bots = seats.defaults(self._function, program.takes_stream)
            self._call = seats.seated(call, bots | arguments)
        else:
            self._call = lambda trial: call(**arguments)

    def _siblings(self) -> list[Any]:
        """A whole script's modules are loaded once, like a library, and reset."""
        assert self._program.script
        with loading():
            for name in self._program.script.siblings:
                with contextlib.suppress(Exception):  # the script meets the error, if it matters
                    __import__(name)
        return [sys.modules[name] for name in self._program.script.siblings if name in sys.modules]

    def _play(self, seed: int, trials: Sequence[int], keeps_going: bool) -> Played:
        played, heard, declared = Played([], {}, []), self._heard, self._program.declared
        assert self._snapshot
        must_reload = bool(self._snapshot.cannot_restore) and not self._program.results
        heard.clear()
        for trial in trials:
            if must_reload:
                self._take_cell(self._values, afresh=True)
            self._snapshot.restore()
            if self._view.needs_start:
                with unguarded():
                    self._view.start_trial()
            self._streams.start(seed, trial)
            try:
                played.rows.append(row_of(self._call(trial), declared))
            except BadResult as error:
                raise PlayoutError(f"{self._program.name}, trial {trial}: {error}") from None
            except (Exception, SystemExit) as error:
                played.errors[len(played.rows)] = shorten(blame(error), 400)
                played.rows.append({})
                if not keeps_going:
                    break
            finally:
                if heard:
                    played.warnings.extend(heard)
                    heard.clear()
        return played

    def _check_purity(self, order: Order, played: Played, seconds: float) -> None:
        """Play a cell's first trials again, for as long as that costs little."""
        self._checking_allowance += _CHECKING_SHARE * seconds
        for place, row in enumerate(played.rows[: _CHECKED_TRIALS - len(self._first_rows)]):
            outcome = repr((row, place in played.errors))
            self._first_rows[order.seed, order.trials[place]] = outcome, seconds / len(played.rows)
        for (seed, trial), (outcome, cost) in self._first_rows.items():
            if cost < self._checking_allowance:
                began, again = time.perf_counter(), self._play(seed, [trial], True)
                self._checking_allowance -= time.perf_counter() - began
                if repr((again.rows[0], bool(again.errors))) != outcome:
                    raise PlayoutError(self._impurity(trial))

    def _impurity(self, trial: int) -> str:
        assert self._snapshot
        roots = [self._code] if self._program.results else self._roots
        suspects = [*impure_sources(roots), *self._snapshot.cannot_restore]
        return (
            f"{self._program.name} gave two results for trial {trial}, so its rows could not be "
            "repeated. A trial may depend on its parameters and its random numbers, but not on the "
            "clock, on a file that changes, or on the addresses of objects, as in a set of them."
            + (f" Look at {'; '.join(suspects[:3])}." if suspects else "")
        )

    def fill(self, order: Order) -> Batch:
        if order.values is not None:
            self._take_cell(order.values)
            self._first_rows.clear()
        tracing.steps = [] if order.is_replay else None
        while True:
            began = time.perf_counter()
            played = self._play(order.seed, order.trials, order.keeps_going)
            assert self._snapshot
            if not self._snapshot.audit() or order.is_replay:
                break
        if not order.is_replay and not self._program.allows_writes:
            self._check_purity(order, played, time.perf_counter() - began)
        steps = [row_of(step, {}) for step in tracing.steps or ()]
        fields, changed = fields_of(played.rows), list(self._snapshot.changed)
        size, written = len(played.rows), list(self._view.written)
        return Batch(fields, size, played.errors, played.warnings, changed, steps, written)
