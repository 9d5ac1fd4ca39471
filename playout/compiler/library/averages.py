"""`statistics` and `math.fsum`, which round just once, at the end."""

import math
import statistics
from typing import Any

from playout.compiler.kinds import FLOAT, INT
from playout.compiler.library.maths import real, whole
from playout.compiler.library.primitives import hand_over, has_kind, in_interpreter
from playout.compiler.library.registry import replaces
from playout.compiler.reasons import ERROR
from playout.compiler.runtime.numbers import finite

_DOUBT = 1e-9  # a correction that is this near to a tie, as a share of itself, is left to Python


@replaces(math.fsum)
def fsum(items: Any) -> Any:
    """The sum so far is held exactly, in floats that do not overlap (Shewchuk, 1997)."""
    parts: list[float] = []
    for item in items:
        carried, kept = real(item), 0
        for index in range(len(parts)):
            total = carried + real(parts[index])
            share = total - carried
            error = (carried - (total - share)) + (real(parts[index]) - share)
            if error:
                parts[kept], kept = error, kept + 1
            carried = total
        parts[kept:] = [finite(carried)] if carried else []
    return _rounded(parts)


def _rounded(parts: Any) -> Any:
    """Add them from the greatest, until one is partly lost. Those below it break a tie."""
    total, lost = 0.0, 0.0
    while parts and not lost:
        before, part = total, real(parts.pop())
        total = before + part
        lost = part - (total - before)
    if parts and (lost < 0) == (real(parts[-1]) < 0) and (total + 2 * lost) - total == 2 * lost:
        return total + 2 * lost
    return total


@replaces(statistics.fmean)
def fmean(items: Any) -> Any:
    values = list(items)
    return fsum(values) / len(values)


@replaces(statistics.mean)
def mean(items: Any) -> Any:
    """Give the mean, which for whole numbers is whole where it can be."""
    values = list(items)
    count = len(values) or hand_over(ERROR)
    if all(has_kind(each, INT) for each in values):
        total = whole(sum(values))
        return total / count if total % count else total // count
    if all(has_kind(each, FLOAT) for each in values):
        guess = fsum(values) / count
        rest = fsum(values + [-guess] * count) / count
        if abs(guess) > 1e-200 and guess + rest * (1 - _DOUBT) == guess + rest * (1 + _DOUBT):
            return guess + rest
    return in_interpreter(statistics.mean, values)


@replaces(statistics.median)
def median(items: Any) -> Any:
    values = sorted(items)
    half = len(values) // 2
    return values[half] if len(values) % 2 else (values[half - 1] + values[half]) / 2
