"""In the child interpreter: a user's program, loaded and ready to play trials."""

import contextlib
import functools
import inspect
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from playout.contract.kinds import BadResult
from playout.errors import PlayoutError, shorten
from playout.inputs.script import VALUE_OF, explaining
from playout.programs.interpreter import clocks, replacing, seats
from playout.programs.interpreter.caches import Caches
from playout.programs.interpreter.printout import Recorder, row_printed
from playout.programs.interpreter.program import Batch, Order, Program, RunToken
from playout.programs.interpreter.results import Row, fields_of, row_of
from playout.programs.interpreter.streams import TrialStreams, loading
from playout.programs.interpreter.transport import share_globals, unpack
from playout.programs.loading import expressions, options
from playout.programs.loading.plan import BEFORE, TURNS
from playout.programs.loading.printing import SEEN
from playout.programs.reach import impurity
from playout.programs.reach.state import Snapshot
from playout.support import tracing, visits
from playout.support.blame import blame, place_of
from playout.support.machine import busy_seconds
from playout.support.scratch.guard import unguarded
from playout.support.scratch.view import FileView
from playout.support.swapping import replaced

_CHECKED_TRIALS = 3  # of each cell, which are played again now and then
_CHECKING_SHARE, _CHECKING_SECONDS = 0.01, 0.2  # of the time, and on top of that


class PlayedRows(NamedTuple):
    rows: list[Row]
    errors: dict[int, str]
    warnings: list[str]

    def outcome(self, place: int) -> str:
        return repr((self.rows[place], place in self.errors))


class Stage:
    snapshot: Snapshot
    caches: Caches

    def __init__(self, program: Program, view: FileView, progress: Any) -> None:
        """`progress[0]` shows the parent which trial is being played."""
        self._progress = progress
        self._program, self.view, self.streams = program, view, TrialStreams()
        self._values: dict[str, bytes] = {}
        self._function: Callable[..., Any] | None = None
        self._names: dict[str, Any] = {}  # of the loaded script
        self._trial: Callable[[int], Any]  # plays the trial of this number
        self._request = RunToken()
        self.seconds = 0.0  # of a trial, as an examination found
        self.last_rows: list[Row] = []  # that were played for this cell
        self._suspects: list[str] | None = None
        self._heard: dict[str, None] = {}  # the warnings of this trial
        self._first_rows: dict[tuple[int, int], tuple[str, float]] = {}  # with their seconds
        self._checking_allowance = _CHECKING_SECONDS
        # Whether what cannot be put back is only compared after a batch, and not loaded each time.
        self._trusts_pickles = self._has_seen_pickles_change = False
        warnings.simplefilter("always", append=True)
        warnings.showwarning = self._hear
        if program.script:
            self._code = program.script.source.code(program.tree())
            self._printed = Recorder()
            self._results = compile(expressions.row_text(program.results), "<results>", "eval")
            given = {VALUE_OF: self._value, SEEN: self._printed.seen}
            self.edits = program.edits(program.constants, given)

    def serve(self, request: RunToken) -> None:
        """A program that reads files is loaded for each request, as they may have changed."""
        if request.token != self._request.token and self.view.read:
            self._function = None
        if request != self._request:
            self._first_rows.clear()
        self._request, self.streams.foreign_state = request, ""
        self.streams.vary(request.vary_seeds)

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
            self.view.start_load()
        if script and (program.replaced or any("." in name for name in program.constants)):
            script.forget_siblings()
        if program.is_whole:
            return self._run_script
        if script is None:
            function = program.unpacked({name: self._value(name) for name in program.constants})
        else:
            with explaining(script.source.path), loading():
                self._names = vars(script.new_module(self.edits))
                exec(self._code, self._names)
            function = self._names[program.function_name]
        function = getattr(function, "py_func", function)
        if given := {n: self._values[n] for n in program.replaced if n in self._values}:
            replacing.replace(
                given, self._names or inspect.unwrap(function).__globals__, sys.modules
            )
        return function  # type: ignore[no-any-return]

    def _run_script(self) -> Row:
        program = self._program
        assert program.script
        module = sys.modules["__main__"] = program.script.new_module(self.edits, "__main__")
        options.set_up(program.options, {name: self._value(name) for name in program.outside})
        self._printed.clear()
        try:
            exec(self._code, vars(module))
        except SystemExit as leaving:
            if leaving.code:
                raise
        finally:
            if pyplot := sys.modules.get("matplotlib.pyplot"):
                pyplot.close("all")
        if program.results:
            return eval(self._results, vars(module))  # type: ignore[no-any-return]
        return row_printed(program.lines, self._printed.events)

    def _arguments(self) -> dict[str, Any]:
        given = {n: self._value(n) for n in self._values if n not in self._program.set_by_loading}
        if self._program.constants:
            share_globals(given.values(), self._function)
        return given

    def _caller(self, arguments: dict[str, Any]) -> Callable[[int], Any]:
        program, function = self._program, self._function
        assert function
        rng = self.streams.rng
        if program.is_match:
            call = functools.partial(function, *[rng] * program.takes_stream)
            return seats.seated(call, seats.defaults(function, program.takes_stream) | arguments)
        if program.takes_stream:
            return lambda trial: function(rng, **arguments)
        return lambda trial: function(**arguments)

    def take_cell(self, values: dict[str, bytes], *, afresh: bool = False) -> None:
        program, is_new = self._program, self._function is None
        if not is_new:
            self.snapshot.restore()
        is_spoilt = not (is_new or afresh) and self.snapshot.have_pickles_changed()
        edited = *program.constants, *program.replaced
        is_edited = any(values.get(name) != self._values.get(name) for name in edited)
        drawing = set() if is_new else {cache.__qualname__ for cache in self.caches.random}
        if not afresh and (is_new or values != self._values):
            self._suspects, self.last_rows = None, []
            self._first_rows.clear()
        self._values = values
        if is_new or is_edited or is_spoilt or afresh:
            self._function = None
            self._function = self._load()
        elif drawing:
            self.caches.empty()
        arguments = self._arguments()
        loop = [self._names[name] for name in (BEFORE, TURNS) if name in self._names]
        self.roots = self._siblings() if program.is_whole else [self._function, arguments, *loop]
        found = Snapshot(self.roots)
        self.streams.adopt([*found.namespaces, arguments], found.generators, found.drawing_kernels)
        self.snapshot = Snapshot(self.roots)  # with the names that now point at the streams
        self.caches = Caches(self.snapshot.caches)
        self.caches.distrust([c for c in self.snapshot.caches if c.__qualname__ in drawing])
        self._trial = call = self._caller(arguments)
        if before := self._names.get(BEFORE):
            self._trial = lambda trial: (before(), call(trial))[1]

    def _siblings(self) -> list[Any]:
        """A whole script's modules are loaded once, like a library, and reset."""
        assert self._program.script
        with loading():
            for name in self._program.script.siblings:
                with contextlib.suppress(Exception):  # the script meets the error, if it matters
                    __import__(name)
        return [sys.modules[name] for name in self._program.script.siblings if name in sys.modules]

    def turns(self) -> Iterator[int] | None:
        """The script's own loop, if that does anything which the function can see."""
        return self._names[TURNS]() if TURNS in self._names else None

    def call(self, trial: int) -> Row:
        """Call the function in the present state, with new arguments."""
        return row_of(self._caller(self._arguments())(trial), self._program.declared)

    def reset(self) -> None:
        """Go back to the state in which every trial starts."""
        must_load = self.caches.needs_load or (
            self.snapshot.cannot_restore and not self._trusts_pickles
        )
        if must_load and not self._program.is_whole:
            self.take_cell(self._values, afresh=True)
        self.snapshot.restore()
        if self.caches.random:
            self.caches.empty()
        if self.view.needs_start:
            with unguarded():
                self.view.start_trial()

    def _row(self, seed: int, trial: int) -> Row:
        self.reset()
        self.streams.start(seed, trial)
        if self._program.notes_visits:
            visits.clear()
        return row_of(self._trial(trial), self._program.declared, self._heard)

    def trace(self, trial: int, tracer: Any) -> None:
        """Play a trial under a trace function, which sees nothing of the reset."""
        self.reset()
        self.streams.start(0, trial)
        usual = sys.gettrace()
        sys.settrace(tracer)
        try:
            self._trial(trial)
        finally:
            sys.settrace(usual)

    def _row_despite_caches(self, seed: int, trial: int) -> Row:
        """A trial that adds to a cache is played again, to see if it then goes the same way."""
        try:
            row = self._row(seed, trial)
        finally:
            filled = self.caches.newly_filled()
        if not filled or (self.snapshot.cannot_restore and not self._trusts_pickles):
            return row
        position = self.streams.position()
        with (
            contextlib.redirect_stdout(None),
            self.view.guarding(),
            replaced(tracing, "steps", None),
            contextlib.suppress(Exception),
        ):
            if (repr(self._row(seed, trial)), self.streams.position()) == (repr(row), position):
                filled = []
        self.caches.distrust(filled)
        return row

    def play(self, seed: int, trials: Sequence[int], keeps_going: bool) -> PlayedRows:
        played, heard = PlayedRows([], {}, []), self._heard
        row_for = self._row_despite_caches if self.caches else self._row
        notes_visits = self._program.notes_visits
        heard.clear()
        self.caches.newly_filled()
        for trial in trials:
            self._progress[0] = trial + 1
            try:
                played.rows.append(row_for(seed, trial))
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
            if notes_visits:
                played.rows[-1].update(visits.noted())
        self.last_rows, self._progress[0] = played.rows, 0
        return played

    def suspects(self) -> list[str]:
        """The lines that read the clock or the system's entropy, and not only to show it."""
        if self._suspects is None:
            if self._program.is_whole and not self.last_rows:
                self.play(0, [0], True)  # which gives the script's names their values
            self._suspects = impurity.unrepeatable(
                self._code_roots(), self._results.co_names if self._program.script else ()
            )
        return self._suspects

    def _code_roots(self) -> list[Any]:
        return [self._code] if self._program.is_whole else self.roots

    def play_checked(self, seed: int, trials: Sequence[int], keeps_going: bool) -> PlayedRows:
        """Where a line is suspect, every trial is played a second time, as on another day."""
        is_suspect = self.suspects()
        while True:
            played = self.play(seed, trials, keeps_going)
            if not self.snapshot.audit():
                break
        if place := self.streams.foreign_state:
            raise PlayoutError(
                f"{place}{self._program.name} restores a generator's state from outside the trial, "
                "so all trials would draw the same numbers. Remove that line, and use --seed."
            )
        if is_suspect:
            with clocks.moved_on(), self.view.guarding():
                self._compare(played, self.play(seed, trials, keeps_going), trials, self.suspects())
        return played

    def check_load(self, trials: range) -> None:
        """Whether a load on another day gives the same first trials."""
        if self._program.is_whole or not self._program.script:
            return
        if suspects := impurity.unrepeatable([self._code]):
            played = self.play(0, trials, True)
            with clocks.moved_on():
                self.take_cell(self._values, afresh=True)
                again = self.play(0, trials, True)
            self.take_cell(self._values, afresh=True)
            self._compare(played, again, trials, suspects)

    def _compare(
        self, one: PlayedRows, other: PlayedRows, trials: Sequence[int], lines: list[str]
    ) -> None:
        for place in range(min(len(one.rows), len(other.rows))):
            if one.outcome(place) != other.outcome(place):
                raise PlayoutError(self._impurity(trials[place], lines))

    def _check_purity(self, order: Order, played: PlayedRows, seconds: float) -> None:
        """Play a cell's first trials again, for as long as that costs little."""
        self._checking_allowance += _CHECKING_SHARE * seconds
        for place in range(min(len(played.rows), _CHECKED_TRIALS - len(self._first_rows))):
            cost = seconds / len(played.rows)
            self._first_rows[order.seed, order.trials[place]] = played.outcome(place), cost
        for (seed, trial), (outcome, cost) in self._first_rows.items():
            if cost < self._checking_allowance:
                began = time.perf_counter()
                with self.view.guarding():
                    again = self.play(seed, [trial], True)
                self._checking_allowance -= time.perf_counter() - began
                if again.outcome(0) != outcome:
                    lines = impurity.impure_sources(self._code_roots())
                    raise PlayoutError(self._impurity(trial, lines + self.snapshot.cannot_restore))

    def _impurity(self, trial: int, suspects: list[str]) -> str:
        return (
            f"{self._program.name} gave two results for trial {trial}, so its rows could not be "
            "repeated. A trial may depend on its parameters and its random numbers, but not on the "
            "clock, on the system's entropy, on a file that changes, or on the addresses of "
            "objects, as in a set of them."
            + (f" Look at {'; '.join(suspects[:3])}." if suspects else "")
        )

    def fill(self, order: Order) -> Batch:
        if order.values is not None:
            self.take_cell(order.values)
        if order.is_replay or self._has_seen_pickles_change or self._program.allows_writes:
            return self._batch(order)
        if self.snapshot.is_pickled:
            # Trials are spared a load each, for as long as none changes a library's object.
            with replaced(self, "_trusts_pickles", True), contextlib.suppress(PlayoutError):
                batch = self._batch(order)
                if not self.snapshot.have_pickles_changed():
                    return batch
            self._has_seen_pickles_change = True
            self._first_rows.clear()
        return self._batch(order)

    def _batch(self, order: Order) -> Batch:
        tracing.steps = [] if order.is_replay else None
        began, was_busy = time.perf_counter(), busy_seconds()
        play = self.play if order.is_replay else self.play_checked
        played = play(order.seed, order.trials, order.keeps_going)
        seconds, busy = time.perf_counter() - began, busy_seconds() - was_busy
        if not order.is_replay:
            self._check_purity(order, played, seconds)
        steps, was_busy = [row_of(step, {}) for step in tracing.steps or ()], busy_seconds()
        fields, changed = fields_of(played.rows), list(self.snapshot.changed)
        size, written = len(played.rows), list(self.view.written)
        busy += busy_seconds() - was_busy
        return Batch(fields, size, played.errors, played.warnings, changed, steps, written, busy)
