"""Whether compiled code or the interpreter is the faster at each cell of a program.

A heat settles that: both play the same trials. There is one as each of the first cells starts, and
later ones for a small share of the time, whoever is in the lead.
"""

from typing import NamedTuple

from playout.compiler.backend import cache
from playout.contract.experiment import Cell

SHARE_OF_HEATS = 0.01  # of the time
_FIRST_WAIT = 0.04  # seconds of that share, so that a short run starts no interpreter for it
_OPENING_CELLS, _OPENING_SECONDS = 32, 1.0
_LEAST_HEAT = 0.002  # what one counts as, since it also holds up other threads
_MOST_VERDICTS = 500

_contests: dict[str, "Contest"] = {}


class HeatVerdict(NamedTuple):
    is_compiled_faster: bool
    cause: str = ""  # where compiled code hands trials over, if that is why it is slower


def keys_of(cell: Cell) -> tuple[str, str, str]:
    """Name a cell, the cells that differ from it only in numbers, and all cells."""
    others = [str(value) for value in cell.values.values() if not isinstance(value, int | float)]
    return "cell " + repr([*map(str, cell.values.values())]), f"like {others}", "all"


class Contest:
    """The verdicts on one compiled program in this process. The cache keeps them for the next."""

    def __init__(self, key: str) -> None:
        self._key = "contest", key
        kept: tuple[dict[str, HeatVerdict], int, float] = cache.recalled(self._key) or ({}, 0, 0.0)
        self._verdicts, self._heats, self._seconds = kept
        self._credit = -max(_FIRST_WAIT, self._seconds / max(self._heats, 1))

    @staticmethod
    def of(key: str) -> "Contest":
        return _contests.get(key) or _contests.setdefault(key, Contest(key))

    def verdict(self, keys: tuple[str, ...]) -> HeatVerdict | None:
        """Give the verdict on a cell, or else the latest on the cells that are most like it."""
        return next(filter(None, map(self._verdicts.get, keys)), None)

    def is_opening(self, keys: tuple[str, ...]) -> bool:
        """Whether a cell is one of the first, and has had no heat."""
        has_room = self._heats < _OPENING_CELLS and self._seconds < _OPENING_SECONDS
        return has_room and keys[0] not in self._verdicts

    def is_due(self, keys: tuple[str, ...]) -> bool:
        return self._credit > 0 or self.is_opening(keys)

    def note_play(self, seconds: float) -> None:
        self._credit += SHARE_OF_HEATS * seconds

    def note_heat(self, keys: tuple[str, ...], verdict: HeatVerdict, seconds: float) -> None:
        self._credit = min(self._credit, -max(seconds, _LEAST_HEAT))
        self._heats, self._seconds = self._heats + 1, self._seconds + seconds
        others = [each for each in self._verdicts.items() if each[0] not in keys]
        self._verdicts = dict(others[-_MOST_VERDICTS:]) | dict.fromkeys(keys, verdict)
        cache.keep(self._key, (self._verdicts, self._heats, self._seconds), trims=False)
