"""Hold compiled code to the interpreter while a run goes on.

A trial that takes a branch, or meets a kind at a dispatch, which no checked trial has is played in
the interpreter too before its row is stored. So is a small share of all others.
"""

import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from playout.compiler.backend import cache
from playout.compiler.reasons import Obstacle
from playout.contract.experiment import Cell, Disagreement
from playout.programs.compiled.kernel import Kernel, Played
from playout.support import units
from playout.support.blame import short_path

AUDITED_SHARE = 0.01  # of the time of compiled code
_FIRST_AUDIT = 0.04  # seconds of that share, so that a short run starts no interpreter for it
_LEAST_AUDIT = 0.002  # what one counts as, since it also holds up other threads

_checks: dict[str, "Check"] = {}


class Check:
    """What is known of one compiled program in this process. The cache keeps it for the next.

    Attributes:
        verified: A bit for each mark, which is 1 once a trial that set it has agreed.
        fault: Where the program has disagreed, if it has.
    """

    def __init__(self, kernel: Kernel) -> None:
        self._key, self._places = ("check", kernel.check_key), kernel.explanations.marks
        nothing = np.zeros(kernel.image.mark_words, np.int64), None
        self.verified: Any
        self.fault: Obstacle | None
        self.verified, self.fault = cache.recalled(self._key) or nothing
        self._credit = -_FIRST_AUDIT  # seconds that audits may take
        self._lock = threading.Lock()  # so that the threads do not all start an interpreter

    @staticmethod
    def of(kernel: Kernel) -> "Check":
        return _checks.get(kernel.check_key) or _checks.setdefault(kernel.check_key, Check(kernel))

    def is_new(self, played: Played) -> bool:
        """Whether the last of some trials has set a mark that is not verified."""
        return bool((played.marks & ~self.verified).any())

    def record(self, played: Played, agrees: bool, trial: str) -> None:
        """Note how the last of some trials compared. Raises `Disagreement`."""
        if agrees:
            self.verified = self.verified | played.marks
        else:
            fresh = np.unpackbits((played.marks & ~self.verified).view(np.uint8), bitorder="little")
            place = self._places[fresh.argmax()]  # or else the start of the trial
            self.fault = Obstacle(
                f"compiled, it gives another result in {trial}. That is a fault of Playout's, "
                f"so please report line {place.line} of {short_path(place.filename)}",
                place,
            )
        cache.keep(self._key, (self.verified, self.fault), trims=False)
        self.require_sound()

    def require_sound(self) -> None:
        if self.fault:
            raise Disagreement(self.fault)

    def follow(self, played: Played, agrees: Callable[[], bool], trial: Callable[[], str]) -> None:
        """Compare the last of some trials if that is due."""
        self._credit += AUDITED_SHARE * played.seconds
        if self.is_new(played) or (self._credit > 0 and not self._lock.locked()):
            with self._lock:
                if self.is_new(played) or self._credit > 0:
                    began, does_agree = time.perf_counter(), agrees()
                    if self._credit > 0:
                        self._credit -= max(time.perf_counter() - began, _LEAST_AUDIT)
                    if self.is_new(played) or not does_agree:
                        self.record(played, does_agree, trial())
        self.require_sound()


def trial_named(trial: int, seed: int, cell: Cell) -> str:
    return f"trial {trial} of the seed {seed} {units.assignments(cell.values)}".strip()
