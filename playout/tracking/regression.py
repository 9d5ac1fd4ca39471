"""Whether new samples are worse than earlier ones.

A shared machine speeds up and slows down for seconds at a time. So a slowdown counts only if it
shows in the times themselves, and also in the times relative to a fixed reference loop.
"""

import math
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from playout.errors import InputError, shorten
from playout.support import units

THRESHOLD = "10%"  # more time for each trial
CLEAR = 0.001  # the one-sided p-value


class Speed(NamedTuple):
    slowdown: float
    p_value: float


class Verdict(NamedTuple):
    against: int | None = None  # the entry whose speed it was compared with
    slowdown: float | None = None
    p_value: float | None = None
    verdict: str = "first entry"
    alarm: bool = False
    rows_against: int | None = None  # the entry whose checksum it was compared with
    note: str | None = None  # what was not compared, and why


VERDICT_SCHEMA = {
    "against": pl.Int64,
    "slowdown": pl.Float64,
    "p_value": pl.Float64,
    "verdict": pl.String,
    "alarm": pl.Boolean,
    "rows_against": pl.Int64,
    "note": pl.String,
}


def checked_threshold(given: object) -> float:
    """A bare 10 is refused: as a share it would be 1000%, and let nearly everything pass."""
    is_percent = isinstance(given, str) and given.endswith("%")
    number = units.decimal(str(given).removesuffix("%") if is_percent else given)
    if number is None or not 0 < number < (10**6 if is_percent else 1):
        raise InputError(
            "The threshold must be a percentage above 0 and under a million, such as 10%, or a "
            f"share under 1, such as 0.1, not {shorten(str(given))!r}."
        )
    return float(number / 100 if is_percent else number)


def chance_as_slow(old: Any, new: Any) -> float:
    """The one-sided Mann-Whitney test, by its normal approximation."""
    lead = np.sign(new[:, None] - old).sum() / 2
    spread = math.sqrt(len(old) * len(new) * (len(old) + len(new) + 1) / 12)
    return NormalDist().cdf(-(lead - 0.5) / spread)


def speed(old: pl.DataFrame, new: pl.DataFrame) -> Speed:
    """Compare two sets of samples of one workload."""
    raw = [(each["seconds"] / each["trials"]).to_numpy() for each in (old, new)]
    relative = [
        times / each["reference_seconds"].to_numpy()
        for times, each in zip(raw, (old, new), strict=True)
    ]
    changes = [float(np.median(after) / np.median(before)) - 1 for before, after in (raw, relative)]
    slowdown = float(np.median([0, *changes]))  # the smaller, or none if they disagree
    return Speed(slowdown, max(chance_as_slow(*raw), chance_as_slow(*relative)))


def judge(change: Speed | None, has_same_rows: bool | None, threshold: float) -> Verdict:
    """Give the verdict. None stands for a comparison that could not be made."""
    verdict = Verdict(None, *change) if change else Verdict()
    if has_same_rows is False:
        return verdict._replace(verdict="results changed", alarm=True)
    if change is None:
        return verdict._replace(verdict="same results") if has_same_rows else verdict
    if change.slowdown >= threshold and change.p_value <= CLEAR:
        return verdict._replace(verdict="slower", alarm=True)
    return verdict._replace(verdict="ok")
