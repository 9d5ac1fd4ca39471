"""Numbers for people, with as many digits as their intervals support."""

import math
from typing import Any

from playout.results.stats.intervals import Estimate

_TINY, _MOST_ZEROS = 1e-4, 6


def _scientific(value: float, decimals: int) -> str:
    """Write a number with an exponent, to the digits that so many decimals would have shown."""
    if not value:
        return "0"
    return f"{value:.{min(max(decimals + math.floor(math.log10(abs(value))), 0), 15)}e}"


def number(value: Any, decimals: int | None = None) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if not isinstance(value, float):
        return str(value)
    if decimals is not None and decimals > _MOST_ZEROS and abs(value) < _TINY:
        return _scientific(round(value, decimals), decimals)
    if decimals is not None and decimals <= 12 and abs(value) < 1e15:
        return f"{value:,.{decimals}f}"
    return f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:,.6g}"


def decimals_for(low: float | None, high: float | None) -> int | None:
    """Enough for two digits of the interval's half-width."""
    if low is None or high is None or not 0 < high - low < math.inf:
        return None
    return max(1 - math.floor(math.log10((high - low) / 2)), 0)


def interval_text(low: float | None, high: float | None) -> str:
    if low is None:
        return "-" if high is None else f"{number(high)} or less"
    if high is None:
        return f"{number(low)} or more"
    decimals = decimals_for(low, high)
    return f"{number(low, decimals)} to {number(high, decimals)}"


def estimate_text(estimate: Estimate, *, sign: bool = False) -> str:
    """`mean ± half-width`, with a * if it is thin. Of an uneven interval, the longer half."""
    mean, _, low, high, _, caveat = estimate
    decimals = decimals_for(low, high)
    text = ("+" if sign and mean is not None and mean > 0 else "") + number(mean, decimals)
    if mean is not None and low is not None and high is not None:
        text += f" ± {number(max(high - mean, mean - low), decimals)}"
    return text + ("*" if caveat else "")


def rate_text(rate: float) -> str:
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if rate >= size:
            return f"{rate / size:.1f}{suffix}"
    return f"{rate:.3g}"
