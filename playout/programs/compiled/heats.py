"""Have the interpreter and compiled code play the same trials, to compare their rows and times."""

import contextlib
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from playout.contract.experiment import Abandoned, Cell
from playout.errors import PlayoutError
from playout.programs.columns import rows_of
from playout.programs.compiled.checking import Check, trial_named
from playout.programs.compiled.contest import HeatVerdict
from playout.programs.compiled.kernel import Kernel
from playout.programs.interpreter.pool import patience
from playout.programs.interpreter.program import Batch
from playout.support.agreement import agree
from playout.support.machine import busy_seconds

_MOST_TRIALS = 256  # in a lap
_TELLING_SECONDS = 0.004  # of a lap, beside which the cost of a call is small
_LONG_SECONDS = 2.0  # of a trial, beside which what it does only once is taken to be small
_EXCHANGE_SECONDS = 2e-4  # for an order to the interpreter, and its answer
_SLACK_SECONDS = 0.5  # that a lap may take beyond what is expected


class Lap(NamedTuple):
    """The seconds that each took for some trials, with their results as fields."""

    interpreted: float
    compiled: float  # with the trials that it handed over
    cause: str = ""  # of those, if they are many

    @property
    def verdict(self) -> HeatVerdict:
        return (
            HeatVerdict(True)
            if self.compiled < self.interpreted
            else HeatVerdict(False, self.cause)
        )


class Heat:
    """Laps of ever more trials. The last one counts, as the first fill caches on both sides."""

    def __init__(self, kernel: Kernel, cell: Cell, seed: int, stop: Any) -> None:
        self._kernel, self._cell, self._seed, self._stop = kernel, cell, seed, stop
        self._check = Check.of(kernel)

    def run(
        self, first: int, interpret: Callable[[range, Any], Batch]
    ) -> tuple[HeatVerdict, float]:
        """Give the verdict and the seconds that it cost. Raises `Disagreement`."""
        trials = range(first, first + 1)
        laps = [self._lap(trials, interpret(trials, self._stop))]
        longest = max(laps[0][:2])
        while longest < (_TELLING_SECONDS if laps[1:] else _LONG_SECONDS):
            size = len(trials) * (4 if longest < _TELLING_SECONDS else 1)
            trials, batch = range(trials.stop, trials.stop + size), None
            if size > _MOST_TRIALS:
                break
            # These trials may lie past the end of the run, so their troubles are not its own.
            with (
                patience(_SLACK_SECONDS + 4 * longest, self._stop) as stop,
                contextlib.suppress(PlayoutError),
            ):
                batch = interpret(trials, stop)
            if not batch:
                return laps[-1].verdict, _SLACK_SECONDS + longest
            laps.append(self._lap(trials, batch))
            longest = max(laps[-1][:2])
        return laps[-1].verdict, sum(sum(lap[:2]) for lap in laps[1:] or laps)

    def _lap(self, trials: range, batch: Batch) -> Lap:
        interpreted = batch.seconds + _EXCHANGE_SECONDS
        limit = _SLACK_SECONDS + 1.5 * interpreted
        with patience(limit, self._stop) as stop:
            seconds, handed_over = self._compared(trials, batch, stop)
            if handed_over:
                seconds += _EXCHANGE_SECONDS + batch.seconds * len(handed_over) / len(trials)
            unfailed = [s for t, s in handed_over.items() if t - trials.start not in batch.errors]
            if 4 * len(unfailed) <= len(trials):
                return Lap(interpreted, seconds)
            return Lap(
                interpreted, seconds, self._kernel.why(Counter(unfailed).most_common()[0][0])
            )
        if self._stop[0]:
            raise Abandoned
        return Lap(interpreted, limit)

    def _compared(self, trials: range, batch: Batch, stop: Any) -> tuple[float, dict[int, int]]:
        """Play trials compiled. Gives the seconds, and the statuses of those it handed over."""
        check, expected = self._check, rows_of(batch.fields, batch.size)
        left, seconds, handed_over, was_cut = trials, 0.0, dict[int, int](), False
        while left:
            began = busy_seconds()
            played = self._kernel(self._seed, left, stop, check.verified, waits=False)
            seconds += busy_seconds() - began
            finished = [trial for trial in left[: played.size] if trial not in played.handed_over]
            for trial, row in zip(finished, rows_of(played.fields, len(finished)), strict=True):
                place = trial - trials.start
                agrees = place not in batch.errors and agree(row, expected[place])
                if not agrees or (trial == finished[-1] and check.is_new(played)):
                    check.record(played, agrees, trial_named(trial, self._seed, self._cell))
            handed_over |= played.handed_over
            was_cut |= played.size < len(left)
            left = left[played.size :]
        if was_cut:  # by new marks, which later trials will seldom set
            began = busy_seconds()
            played = self._kernel(self._seed, trials, stop, waits=False)
            seconds = min(seconds, (busy_seconds() - began) * len(trials) / played.size)
        return seconds, handed_over
