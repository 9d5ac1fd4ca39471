"""Find out whether a call leaves anything behind that bears on the next one's result.

The calls are played twice with the same random numbers: one after another, as in the script, and
each from the state before the first.
"""

import contextlib
import math
import random
import statistics
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from playout.programs.interpreter.results import Row
from playout.programs.loading.plan import EARLIER_CALL, LAST_CALL, NEW_TURN
from playout.programs.reach.anatomy import sort_key
from playout.programs.reach.records import SavedState
from playout.support.swapping import replaced, swapped

if TYPE_CHECKING:
    from playout.programs.interpreter.stage import Stage

_CALLS, _SECONDS = 3000, 0.15
_CALLS_FOR_MEANS, _SECONDS_FOR_MEANS, _ERRORS = 20_000, 1.0, 5  # standard ones
_NUDGED_CALLS = 30
_FARTHER = 10, 1000, 1_000_000  # times as far as the calls have moved a number
_FAILED: Row = {"": "failed"}


def _plain_turns() -> Iterator[int]:
    while True:
        yield NEW_TURN
        yield LAST_CALL


def _are_same(first: list[Row], second: list[Row]) -> bool:
    return list(map(repr, first)) == list(map(repr, second))


def _features(rows: list[Row], like: Row) -> Iterator[list[float]]:
    """Each number of the rows, and for all else whether it is as in one of them."""
    for name, usual in like.items():
        values = [row.get(name) for row in rows]
        if isinstance(usual, int | float):
            yield [v if isinstance(v, int | float) and math.isfinite(v) else 0 for v in values]
        else:
            yield [repr(value) == repr(usual) for value in values]


def _have_same_means(first: list[Row], second: list[Row]) -> bool:
    for one, other in zip(_features(first, first[0]), _features(second, first[0]), strict=True):
        error = math.sqrt((statistics.pvariance(one) + statistics.pvariance(other)) / len(one))
        if abs(statistics.fmean(one) - statistics.fmean(other)) > _ERRORS * error:
            return False
    return True


@contextlib.contextmanager
def _shuffling_from_sorted() -> Iterator[list[bool]]:
    """A shuffle's outcome then owes nothing to the order before it. The list tells of any."""
    used: list[bool] = []

    def from_sorted(shuffle: Callable[..., None]) -> Callable[..., None]:
        def sort_and_shuffle(*arguments: Any) -> None:
            items, used[:] = arguments[-1], [True]
            items[:] = sorted(items.copy(), key=sort_key)
            shuffle(*arguments)

        return sort_and_shuffle

    pairs = [(each, from_sorted(each)) for each in (random.shuffle, np.random.shuffle)]
    with swapped(pairs), replaced(random.Random, "shuffle", from_sorted(random.Random.shuffle)):
        yield used


class Probe:
    """Plays calls both ways. With `is_looped` false, only what cannot be put back carries over."""

    def __init__(self, stage: "Stage", is_looped: bool) -> None:
        self._stage, self._is_looped = stage, is_looped

    def _begin(self) -> Iterator[int]:
        self._stage.reset()
        self._stage.streams.start(0, 0)
        turns = self._stage.turns() or _plain_turns()
        next(turns)
        return turns

    def _turn(self, turns: Iterator[int], number: int, *, is_alone: bool) -> Row:
        row, streams = _FAILED, self._stage.streams
        try:
            streams.start(1, number)
            while (mark := next(turns)) != NEW_TURN:
                if mark == LAST_CALL or not is_alone:
                    streams.start(mark + 1, number)
                    outcome = self._stage.call(number)
                    row = row if mark == EARLIER_CALL else outcome
                if mark == LAST_CALL and is_alone:
                    break
        except (Exception, SystemExit):
            return _FAILED
        return row

    def _chained(
        self, calls: int, seconds: float = math.inf, between: Callable[[], Any] = lambda: None
    ) -> list[Row]:
        turns, rows, deadline = self._begin(), list[Row](), time.monotonic() + seconds
        while len(rows) < calls and (len(rows) < 2 or time.monotonic() < deadline):
            rows.append(self._turn(turns, len(rows), is_alone=False))
            if rows[-1] is _FAILED:  # which ends the script's loop too
                break
            between()
        return rows

    def _alone(self, calls: int, before: Callable[[], Any] = lambda: None) -> Iterator[Row]:
        for number in range(calls):
            turns = self._begin()
            before()
            yield self._turn(turns, number, is_alone=True)

    def _agrees(self, chained: list[Row], seconds: float = math.inf) -> bool:
        """Whether calls made alone give the chain's rows.

        It stops at the first difference, since each call may need a new load.
        """
        deadline = time.monotonic() + seconds
        for number, row in enumerate(self._alone(len(chained))):
            if not _are_same([row], [chained[number]]):
                return False
            if number and time.monotonic() > deadline:
                break
        return True

    def carried(self) -> list[str]:
        """The names of the state that was changed, if any of it bears on a result."""
        stage = self._stage
        keep_only_hidden = (lambda: None) if self._is_looped else stage.snapshot.restore
        self._begin()  # whose own changes are no call's
        set_up = {(m.name, m.last) for r in stage.snapshot.differing() for m in r.moved_numbers()}
        chained = self._chained(_CALLS, _SECONDS, keep_only_hidden)
        changes = stage.snapshot.differing()
        hidden = [
            *stage.snapshot.cannot_restore,
            *(f"the cache of {c.__name__}" for c in stage.caches.random),
        ]
        names = [name for record in changes for name in record.changes()] + hidden
        moves = [move for record in changes for move in record.moved_numbers()]
        moves = [move for move in moves if (move.name, move.last) not in set_up]
        reordered = [record for record in changes if record.is_reordered()]
        if not names:
            return []
        if self._agrees(chained, 10 * _SECONDS):
            return [] if hidden else [name for name, *move in moves if self._tells_later(*move)]
        is_order_alone = reordered and not hidden and self._is_order_alone(reordered, len(chained))
        return [] if is_order_alone and self._is_order_harmless(reordered, len(chained)) else names

    def _tells_later(self, put: Any, first: Any, last: Any) -> bool:
        """Whether a number would bear on results once it has moved on, as a bankroll does."""
        began = time.monotonic()
        calls = (
            1
            + sum(time.monotonic() - began < _SECONDS / 10 for _ in self._alone(1)) * _NUDGED_CALLS
        )
        usual = list(self._alone(calls))
        for value in (type(first)(0), *(first + (last - first) * times for times in _FARTHER)):
            nudged = self._alone(calls, lambda value=value: put(value))  # type: ignore[misc]
            pairs = zip(usual, nudged, strict=True)
            if any(row is not _FAILED and repr(row) != repr(same) for same, row in pairs):
                return True
        return False

    def _is_order_alone(self, reordered: list[SavedState], calls: int) -> bool:
        """Whether no other state bears on results."""
        steps = [step for record in reordered for step in record.steps()]
        return self._agrees(self._chained(calls, between=lambda: [step() for step in steps]))

    def _is_order_harmless(self, reordered: list[SavedState], calls: int) -> bool:
        """A deck that is shuffled before it is read gives other rows, but no other chances."""
        with _shuffling_from_sorted() as was_shuffled:
            if self._agrees(self._chained(calls, _SECONDS)):
                return True
        orders = [[record.order() for record in reordered] for _ in self._alone(_NUDGED_CALLS)]
        is_random = all(len(set(seen)) > 1 for seen in zip(*orders, strict=True))
        if was_shuffled or not is_random:
            return False
        chained = self._chained(_CALLS_FOR_MEANS, _SECONDS_FOR_MEANS)  # the shuffle is its own
        return _have_same_means(chained, list(self._alone(len(chained))))
