"""Whether new samples are worse than earlier ones.

A shared machine speeds up and slows down for seconds at a time. So a slowdown counts only if it
shows in the times themselves, and also in the times relative to a fixed reference loop.
"""

import math
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
import polars as pl

LARGE = 0.10  # more time for each trial
CLEAR = 0.001  # the one-sided p-value


class Verdict(NamedTuple):
    against: int | None = None
    slowdown: float | None = None
    p_value: float | None = None
    verdict: str = "first entry"
    alarm: bool = False


def chance_as_slow(old: Any, new: Any) -> float:
    """The one-sided Mann-Whitney test, by its normal approximation."""
    lead = np.sign(new[:, None] - old).sum() / 2
    spread = math.sqrt(len(old) * len(new) * (len(old) + len(new) + 1) / 12)
    return NormalDist().cdf(-(lead - 0.5) / spread)


def judge(old: pl.DataFrame, new: pl.DataFrame) -> Verdict:
    """Compare two entries' samples of one workload."""
    raw = [(each["seconds"] / each["trials"]).to_numpy() for each in (old, new)]
    relative = [
        times / each["reference_seconds"].to_numpy()
        for times, each in zip(raw, (old, new), strict=True)
    ]
    changes = [float(np.median(after) / np.median(before)) - 1 for before, after in (raw, relative)]
    slowdown = float(np.median([0, *changes]))  # the smaller, or none if they disagree
    p_value = max(chance_as_slow(*raw), chance_as_slow(*relative))
    if old["checksum"][0] != new["checksum"][0]:
        return Verdict(old["entry"][0], slowdown, p_value, "results changed", True)
    alarm = slowdown >= LARGE and p_value <= CLEAR
    return Verdict(old["entry"][0], slowdown, p_value, "slower" if alarm else "ok", alarm)


def against_history(history: pl.DataFrame, new: pl.DataFrame, entry: int | None) -> Verdict:
    """Compare with an entry from the same machine and workload: this one, or else the latest."""
    alike = history.filter(machine=new["machine"][0], workload_hash=new["workload_hash"][0])
    old = alike.filter(entry=max(alike["entry"], default=0) if entry is None else entry)
    if old.is_empty():
        return Verdict() if entry is None else Verdict(verdict="not in that entry")
    return judge(old, new)
