"""Play a cell's trials with whoever is ready and has measured faster. The rows are the same."""

import contextlib
import functools
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from playout.compiler.backend import machine
from playout.contract.experiment import HANDED_OVER, Cell, Columns
from playout.programs.columns import interleaved
from playout.programs.compiled.checking import Check, trial_named
from playout.programs.compiled.contest import Contest, HeatVerdict, keys_of
from playout.programs.compiled.heats import Heat
from playout.programs.compiled.kernel import Kernel
from playout.programs.interpreter.pool import Crash
from playout.programs.interpreter.program import Batch, Order
from playout.support.agreement import agree

if TYPE_CHECKING:
    from playout.programs.experiment import UserExperiment

_LEFT = "left to the interpreter, as compiled code hands many trials over at "


class InterpretedSampler:
    """Plays every trial in the interpreter."""

    def __init__(self, experiment: "UserExperiment", cell: Cell, seed: int, stop: Any) -> None:
        self._experiment, self._cell, self._seed, self._stop = experiment, cell, seed, stop
        self._packed: dict[str, bytes] | None = None

    def _order(self, trials: Sequence[int], keeps_going: bool) -> Order:
        if self._packed is None:
            self._packed = self._experiment.packed(self._cell)
        return Order(self._packed, self._seed, trials, keeps_going)

    def _batches(self, trials: Sequence[int]) -> list[Batch]:
        order = self._order(trials, self._experiment.keeps_errors)
        return self._experiment.batches(self._cell, order, self._stop)

    def __call__(self, first: int, count: int) -> Columns:
        batches = self._batches(range(first, first + count))
        return interleaved([*map(self._experiment.columns, batches)])


class CompiledSampler(InterpretedSampler):
    """Plays compiled code if the experiment insists on that, or once it is built and faster."""

    def __init__(
        self, experiment: "UserExperiment", cell: Cell, seed: int, stop: Any, kernel: Kernel
    ) -> None:
        super().__init__(experiment, cell, seed, stop)
        self._kernel, self._keys, self._insists = kernel, keys_of(cell), experiment.insists
        self._check, self._contest = Check.of(kernel), Contest.of(kernel.check_key)

    def __call__(self, first: int, count: int) -> Columns:
        trials, pieces = range(first, first + count), list[Columns]()
        while trials:
            try:
                verdict = self._verdict(trials.start)
                began = time.perf_counter()
                if self._is_compiled(verdict):
                    done, size = self._compiled(trials)
                else:
                    done, size = self._interpreted(trials, verdict), len(trials)
                self._contest.note_play(time.perf_counter() - began)
            except machine.Unbuilt:
                batches, size = self._batches(trials), len(trials)
                machine.want(self._kernel.code, sum(batch.seconds for batch in batches))
                done = interleaved([*map(self._experiment.columns, batches)])
            trials = trials[size:]
            pieces.append(done)
        return interleaved(pieces) if pieces else super().__call__(first, 0)

    def _is_compiled(self, verdict: HeatVerdict | None) -> bool:
        return self._insists or bool(verdict and verdict.is_compiled_faster)

    def _verdict(self, trial: int) -> HeatVerdict | None:
        """Give the verdict on the cell, after a heat from this trial on if one is due."""
        contest, keys, lock = self._contest, self._keys, self._check.lock
        machine.compiled(self._kernel.code, waits=self._insists)
        # One of the first cells is not played compiled before its heat has checked it.
        must_wait = contest.is_opening(keys) and self._is_compiled(contest.verdict(keys))
        if contest.is_due(keys) and lock.acquire(blocking=must_wait):
            try:
                self._check.require_sound()
                if contest.is_due(keys) and not self._stop[0]:
                    heat = Heat(self._kernel, self._cell, self._seed, self._stop)
                    contest.note_heat(keys, *heat.run(trial, self._tried))
            finally:
                lock.release()
        return contest.verdict(keys)

    def _tried(self, trials: Sequence[int], stop: Any) -> Batch:
        """Play trials whose rows are only compared, so that a failure is no error."""
        order, is_one = self._order(trials, True), len(trials) == 1
        with contextlib.suppress(Crash):  # which may not come again
            return self._experiment.played(self._cell, order, stop)
        return self._experiment.played(self._cell, order, stop, is_last_try=is_one)

    def _interpreted(self, trials: range, verdict: HeatVerdict | None) -> Columns:
        batches = self._batches(trials)
        if verdict and verdict.cause:
            batches[0].warnings.extend([_LEFT + verdict.cause] * len(trials))
        return interleaved([*map(self._experiment.columns, batches)])

    def _agrees(self, done: Columns, trial: int) -> bool:
        """Whether the last of some rows is the one that the interpreter gives for its trial."""
        batch = self._tried([trial], self._stop)
        wanted = self._experiment.columns(batch)
        return not batch.errors and all(
            agree(kind.plain(done[name][-1:].tolist()[0]), kind.plain(wanted[name].tolist()[0]))
            for name, kind in self._experiment.shape.items()
        )

    def _compiled(self, trials: range) -> tuple[Columns, int]:
        """Give the columns of the first of these trials, or of all, and their number."""
        kernel, check, columns = self._kernel, self._check, self._experiment.columns
        played = kernel(self._seed, trials, self._stop, check.verified, waits=self._insists)
        handed, last, why = played.handed_over, trials[played.size - 1], functools.cache(kernel.why)
        notes = [HANDED_OVER + why(status) for status in handed.values()]
        done = columns(Batch(played.fields, played.size - len(handed), {}, notes, []))
        if last not in handed and check.is_new(played):
            with check.lock:
                if check.is_new(played):
                    named = trial_named(last, self._seed, self._cell)
                    check.record(played, self._agrees(done, last), named)
        check.require_sound()
        if handed:
            others = map(columns, self._batches(list(handed)))
            done = interleaved([done, *others], np.array([*handed]) - trials.start)
        return done, played.size
