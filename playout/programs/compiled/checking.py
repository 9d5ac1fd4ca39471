"""Hold compiled code to the interpreter while a run goes on.

A trial that takes a branch, or meets a kind at a dispatch, which no checked trial has is played in
the interpreter too before its row is stored. So are those of the heats.
"""

import threading
from typing import Any

import numpy as np

from playout.compiler.backend import cache
from playout.compiler.reasons import Obstacle
from playout.contract.experiment import Cell, Disagreement
from playout.programs.compiled.kernel import Kernel, Played
from playout.support import units
from playout.support.blame import short_path

_checks: dict[str, "Check"] = {}


class Check:
    """What is known of one compiled program in this process. The cache keeps it for the next.

    Attributes:
        verified: A bit for each mark, which is 1 once a trial that set it has agreed.
        fault: Where the program has disagreed, if it has.
        lock: Held while trials are compared, so that the threads do not all start an interpreter.
    """

    def __init__(self, kernel: Kernel) -> None:
        self._key, self._places = ("check", kernel.check_key), kernel.explanations.marks
        nothing = np.zeros(kernel.image.mark_words, np.int64), None
        self.verified: Any
        self.fault: Obstacle | None
        self.verified, self.fault = cache.recalled(self._key) or nothing
        self.lock = threading.Lock()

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


def trial_named(trial: int, seed: int, cell: Cell) -> str:
    return f"trial {trial} of the seed {seed} {units.assignments(cell.values)}".strip()
