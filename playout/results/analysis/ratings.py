"""A cross-table and fitted ratings from a sweep over `player` and `opponent`."""

import math
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from playout.errors import InputError
from playout.results.analysis import matches
from playout.results.stats import intervals
from playout.results.store import columns
from playout.results.store.folder import Folder

MAX_BOTS = 100
RESAMPLES = 1000
_MOST_GROUPS = 1000
_MOST_CELLS_UNASKED = 900  # in a run whose summary shows ratings
_FEWEST_BEYOND = 10  # resamples outside each end of an interval
_ELO = 400 / math.log(10)


class Tournament(NamedTuple):
    bots: list[str]
    players: Any  # each cell's, as an index into `bots`
    opponents: Any
    points: Any  # the player's, by cell
    games: Any

    def crossed(self, points: Any, games: Any) -> tuple[Any, Any]:
        """Points and games by [bot, rival], from both seats of the table. Self-play is left out."""
        won = np.zeros((len(self.bots), len(self.bots)))
        np.add.at(won, (self.players, self.opponents), points)
        np.add.at(won, (self.opponents, self.players), games - points)
        np.fill_diagonal(won, 0)
        return won, won + won.T


def is_tournament(folder: Folder) -> bool:
    swept = set(columns.varying(folder.values))
    return (
        folder.manifest.match
        and swept - {"start"} == {"player", "opponent"}
        and len(folder.values) <= _MOST_CELLS_UNASKED
    )


def _tournament(folder: Folder) -> Tournament:
    matches.need_match(folder)
    if other := set(columns.varying(folder.values)) - {"player", "opponent", "start"}:
        raise InputError(f"Ratings need one set of rules, but {min(other)} varies. Run each apart.")
    seats = [[str(cell[seat]) for cell in folder.values] for seat in ("player", "opponent")]
    bots = list(dict.fromkeys(seats[0] + seats[1]))
    if not 2 <= len(bots) <= MAX_BOTS:
        raise InputError(f"Ratings take 2 to {MAX_BOTS} bots, and this run has {len(bots)}.")
    players, opponents = (np.array([bots.index(bot) for bot in seat]) for seat in seats)
    games = np.array([tally.trials for tally in folder.ledger.tallies], float)
    leads = [folder.sums(c, "win").total - folder.sums(c, "loss").total for c in range(len(games))]
    return Tournament(bots, players, opponents, (games + np.array(leads, float)) / 2, games)


def cross_table(folder: Folder) -> pl.DataFrame:
    """Each bot's score against each rival."""
    tournament = _tournament(folder)
    won, played = tournament.crossed(tournament.points, tournament.games)
    scores = np.where(played > 0, won / np.maximum(played, 1), np.nan)
    table = pl.DataFrame(scores, tournament.bots, orient="row").fill_nan(None)
    return table.insert_column(0, pl.Series("bot", tournament.bots))


def games_played(folder: Folder) -> Any:
    """The games played, by [bot, rival], in the order of the cross-table."""
    tournament = _tournament(folder)
    return tournament.crossed(tournament.points, tournament.games)[1]


def fit(won: Any, played: Any) -> Any:
    """Bradley-Terry ratings with mean zero, by Newton's method.

    One drawn game is added to each pairing, so that a clean sweep has a finite rating.
    """
    won, played = won + (played > 0) / 2, played + (played > 0)
    strength = np.zeros(len(won))
    for _ in range(200):
        expected = 1 / (1 + np.exp(strength - strength[:, None]))
        weight = played * expected * (1 - expected)
        curvature = np.diag(weight.sum(axis=1)) - weight + 1 / len(won)
        step = np.linalg.lstsq(curvature, (won - played * expected).sum(axis=1), rcond=None)[0]
        strength += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-9:
            break
    return _ELO * (strength - strength.mean())


def _connected(links: Any) -> bool:
    """Whether a chain of links leads from every bot to every other."""
    linked = links | np.eye(len(links), dtype=bool)
    return bool(np.linalg.matrix_power(linked, len(links)).all())


def _by_group(folder: Folder, groups: int) -> Any:
    """Points and games by [cell, pair number modulo `groups`]."""
    totals = np.zeros((2, len(folder.values), groups))
    for span, (win, loss) in folder.blocks("win", "loss"):
        group = np.arange(span.first, span.stop) // 2 % groups
        totals[0, span.cell] += np.bincount(group, (1 + win - loss) / 2, groups)
        totals[1, span.cell] += np.bincount(group, minlength=groups)
    return totals


def ratings_table(folder: Folder) -> pl.DataFrame:
    """Cells share their openings, so the bootstrap draws pair numbers for all cells together."""
    tournament = _tournament(folder)
    won, played = tournament.crossed(tournament.points, tournament.games)
    if not _connected(played > 0):
        raise InputError("Some bots have no games that link them to the others. Finish the run.")
    folder.need_rows("An interval for ratings")
    groups = min(_MOST_GROUPS, math.ceil(tournament.games.max() / 2))
    totals = _by_group(folder, groups)
    rng = np.random.default_rng(folder.manifest.seed)
    draws = rng.multinomial(groups, [1 / groups] * groups, RESAMPLES)
    resampled = [fit(*tournament.crossed(*(totals @ draw))) for draw in draws]
    elo, tail = fit(won, played), (1 - folder.level) / 2
    low, high = np.quantile(resampled, [tail, 1 - tail], axis=0)
    if tail * RESAMPLES < _FEWEST_BEYOND:  # the resamples do not reach so far out
        half = intervals.normal_quantile(folder.level) * np.std(resampled, axis=0)
        low, high = np.minimum(low, elo - half), np.maximum(high, elo + half)
    points, games = won.sum(axis=1), played.sum(axis=1)
    thin = (np.minimum(points, games - points) < intervals.FEWEST_EVENTS) | (high - low < 1e-6)
    table = {"bot": tournament.bots, "elo": elo, "low": low, "high": high}
    table |= {"score": points / games, "games": games.astype(np.int64)}
    # If some bots never scored against the rest, the added draws set the gap. The mean is 0, so
    # that moves every rating.
    is_anchored = _connected((won > 0) & (played >= intervals.FEWEST_TRIALS))
    few_pairs = np.minimum(games / 2, groups) < intervals.FEWEST_TRIALS
    table["thin"] = thin | few_pairs | (not is_anchored)
    return pl.DataFrame(table).sort("elo", descending=True)
