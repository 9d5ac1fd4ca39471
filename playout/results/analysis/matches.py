"""Statistics of a match: scores, Elo and the sequential probability ratio test."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from playout.contract.tally import Tally
from playout.errors import InputError
from playout.results.stats import intervals
from playout.results.store import columns
from playout.results.store.folder import Folder

_COUNTS = ("games", "wins", "draws", "losses")
_SEATS = tuple(f"{count}_{seat}" for seat in ("first", "second") for count in _COUNTS[1:])
_SCHEMA = {
    **dict.fromkeys((*_COUNTS, *_SEATS), pl.Int64),
    **dict.fromkeys(("score", "elo", "elo_low", "elo_high"), pl.Float64),
    "caveat": pl.String,
    "pair_counts": pl.String,
    "distinct_games": pl.Int64,
    "llr": pl.Float64,
    "decision": pl.String,
}


class Elo(NamedTuple):
    """An Elo difference. None is no finite value: that of a clean sweep, or an open end."""

    score: float | None = None
    elo: float | None = None
    low: float | None = None
    high: float | None = None
    caveat: str | None = None


def to_elo(score: float) -> float | None:
    return 400 * math.log10(score / (1 - score)) if 0 < score < 1 else None


def to_score(elo: float) -> float:
    return 1 / (1 + math.pow(10, -elo / 400))


def outcome_counts(tally: Tally) -> Sequence[int]:
    """The independent outcomes, by rising score: five for pairs, or else three for games."""
    return tally.pairs or [a + b for a, b in zip(tally.by_seat[:3], tally.by_seat[3:], strict=True)]


def sprt_bound(level: float) -> float:
    """The log-likelihood ratio that decides, with errors of both kinds at 1 - level."""
    return math.log(level / (1 - level))


def elo_of(counts: Sequence[int], level: float = intervals.LEVEL) -> Elo:
    count, scores = sum(counts), np.linspace(0, 1, len(counts))
    if not count:
        return Elo(caveat=intervals.NO_TRIALS)
    score = float(scores @ counts) / count
    if score in (0, 1):  # the exact one-sided bound on the chance of a result short of perfect
        bound = to_elo((1 - level) ** (1 / count)) or 0.0
        caveat: str | None = "a clean sweep, so the bound is one-sided"
        return Elo(score, None, bound if score else None, None if score else -bound, caveat)
    if max(counts) == count:
        low, high = intervals.wilson(score, count, level)
        return Elo(score, to_elo(score), to_elo(low), to_elo(high), intervals.NO_VARIANCE)
    spread = math.sqrt(float((scores - score) ** 2 @ counts) / (count - 1))
    half = intervals.t_quantile(count - 1, level) * spread / math.sqrt(count)
    low, high = score - half, score + half
    caveat = intervals.FEW_TRIALS if count < intervals.FEWEST_TRIALS else None
    if count - max(counts) < intervals.FEWEST_EVENTS or low <= 0 or high >= 1:
        (low, high), caveat = intervals.wilson(score, count, level), caveat or intervals.RARE_EVENT
    return Elo(score, to_elo(score), to_elo(low), to_elo(high), caveat)


def _log_likelihood(shares: Any, score: float) -> float:
    """The highest log likelihood at this mean score, less that of the observed shares."""
    offsets = np.linspace(0, 1, len(shares)) - score
    low, high = -1 / offsets[-1], -1 / offsets[0]
    for _ in range(60):  # find the Lagrange multiplier
        tilt = (low + high) / 2
        low, high = (tilt, high) if shares @ (offsets / (1 + tilt * offsets)) > 0 else (low, tilt)
    return -float(shares @ np.log1p(tilt * offsets))


def log_likelihood_ratio(counts: Sequence[int], elo0: float, elo1: float) -> float:
    """The generalised SPRT's statistic for logistic Elo, as chess engine testers use it."""
    padded = np.maximum(counts, 1e-3)  # an outcome that was not seen is still possible
    under = [_log_likelihood(padded / padded.sum(), to_score(elo)) for elo in (elo0, elo1)]
    return float(padded.sum() * (under[1] - under[0]))


def need_match(folder: Folder) -> None:
    if not folder.manifest.match:
        raise InputError(f"{folder.manifest.experiment} is not a match. Use `playout summary`.")


def _rows(folder: Folder) -> Iterator[tuple[Any, ...]]:
    sprt = folder.manifest.stop_rule.get("sprt")
    for cell, tally in enumerate(folder.ledger.tallies):
        seats = (tally.by_seat or (0,) * 6)[::-1]
        totals = [first + second for first, second in zip(seats[:3], seats[3:], strict=True)]
        counts = outcome_counts(tally)
        elo, llr, decision = elo_of(counts, folder.level), None, None
        if sprt and tally.trials:
            llr = log_likelihood_ratio(counts, *sprt)
            decision = folder.ledger.verdicts.get(cell, "undecided")
        if folder.ledger.verdicts.get(cell) in ("H0", "H1"):
            caveats = filter(None, ["biased by the SPRT's stop", elo.caveat])
            elo = elo._replace(caveat="; ".join(caveats))
        pairs, distinct = " ".join(map(str, tally.pairs)) or None, tally.distinct_games()
        yield cell, tally.trials, *totals, *seats, *elo, pairs, distinct, llr, decision


def match_table(folder: Folder) -> pl.DataFrame:
    need_match(folder)
    return columns.with_parameters(folder.values, _rows(folder), _SCHEMA)
