"""Pig's exact means and distributions, for any policy table."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from playout.contract.abilities import Distribution
from playout.experiments.frontier import Frontier, spans, too_large
from playout.experiments.pig.bots import turns_of
from playout.experiments.pig.user_bots import possible_scores
from playout.kernels import markov
from playout.kernels.pig import solver
from playout.kernels.pig.chain import STATE_SHIFT, single_steps
from playout.kernels.pig.game import Policy

TAIL = 1e-12  # an unbounded distribution is cut where less than this mass is left
_LONGEST = 1_000_000
_MOST_WORK = 5 * 10**9
_MOST_FIXED_TURNS = 1_000


def passes(go: Any, sides: int) -> bool:
    """Whether a table stays on an empty pot at some possible scores."""
    possible = [possible_scores(length, sides) for length in go.shape[:2]]
    return not go[np.ix_(*possible)][..., 0].all()


def solo_means(policy: Policy, goal: int, sides: int) -> dict[str, float]:
    turns, rolls = solver.solo_means(turns_of(policy, sides), goal)
    return {"turns": turns, "rolls": rolls}


def duel_means(policies: Sequence[Policy], goal: int, sides: int, first: float) -> dict[str, float]:
    """`first` is the share of games that the player starts."""
    player, opponent = (turns_of(policy, sides) for policy in policies)
    by_starter = solver.duel_means(player, opponent, goal)
    win, turns = (by_starter @ [first, 1 - first]).tolist()
    return {"win": win, "loss": 1 - win, "player_first": first, "turns": turns}


def _turn_chain(policies: Sequence[Policy], goal: int, sides: int) -> tuple[Any, Any, Any]:
    """Moves between the starts of turns. State 0 is the end; the rest are (seat, own, other)."""
    rivals = goal if len(policies) == 2 else 1
    own, other = np.divmod(np.arange(goal * rivals), rivals)
    sources, targets, chances = [], [], []
    for seat, policy in enumerate(policies):
        turns = turns_of(policy, sides)
        rows = np.minimum(own, len(policy.go) - 1) * turns.columns
        owners, ways = spans(turns.starts, rows + np.minimum(other, turns.columns - 1))
        nothing = 1 - np.bincount(owners, turns.chances[ways], len(own))
        owners = np.concatenate([owners, np.arange(len(own))])
        points = own[owners] + np.concatenate([turns.gains[ways], np.zeros_like(own)])
        onward = points if rivals == 1 and len(policies) == 1 else other[owners] * goal + points
        next_seat = (seat + 1) % len(policies)
        sources.append(1 + seat * len(own) + owners)
        targets.append(np.where(points < goal, 1 + next_seat * len(own) + onward, 0))
        chances.append(np.concatenate([turns.chances[ways], nothing]))
    return np.concatenate(sources), np.concatenate(targets), np.concatenate(chances)


def stalemate(policies: Sequence[Policy], goal: int, sides: int) -> tuple[int, int]:
    """The first scores that a duel can reach at which neither bot rolls."""
    sources, targets, chances = _turn_chain(policies, goal, sides)
    reached = np.zeros(2 * goal * goal + 1, bool)
    reached[[1, 1 + goal * goal]] = True
    while not reached[onward := targets[reached[sources] & (chances > 0)]].all():
        reached[onward] = True
    rolls = [np.broadcast_to(policy.go[..., 0], (goal, goal)) for policy in policies]
    stuck = reached[1 : 1 + goal * goal].reshape(goal, goal) & (rolls[0] == 0) & (rolls[1].T == 0)
    own, other = np.argwhere(stuck)[0]
    return int(own), int(other)


def _steps_to_end(chain: tuple[Any, Any, Any], start: Any, mean: float, what: str) -> Distribution:
    ends = np.zeros(min(_LONGEST, _MOST_WORK // len(chain[0])))
    if 5 * mean > len(ends) or (left := markov.absorb(*chain, start, ends, TAIL)) >= TAIL:
        raise too_large(what)
    steps = np.flatnonzero(ends)
    return Distribution(steps, ends[steps], left)


def turns_to_goal(
    policies: Sequence[Policy], goal: int, sides: int, first: float, mean: float
) -> Distribution:
    chain = _turn_chain(policies, goal, sides)
    start = np.zeros(chain[0].max() + 1)
    start[1] = first
    if len(policies) == 2:
        start[1 + goal * goal] = 1 - first
    return _steps_to_end(chain, start, mean, "so many turns")


def rolls_to_goal(policy: Policy, goal: int, sides: int, mean: float) -> Distribution:
    table = single_steps(policy, sides, goal)
    if table is None:
        raise too_large("a game with so many states")
    targets = (table[1:] >> STATE_SHIFT).astype(np.int64).ravel()
    sources = np.repeat(np.arange(1, len(table)), sides)
    start = np.eye(1, len(table), 1)[0]
    chain = sources, targets, np.full(len(targets), 1 / sides)
    return _steps_to_end(chain, start, mean, "so many rolls")


def fixed_means(policy: Policy, count: int, sides: int) -> dict[str, float]:
    turns, rows = turns_of(policy, sides), len(policy.go)
    owners, ways = spans(turns.starts, np.arange(rows))
    banks = np.bincount(owners, turns.chances, rows)
    visits = np.full(1, float(count))  # how many turns are expected to start from each row
    if rows > 1:
        targets = np.minimum(owners + turns.gains[ways], rows - 1)
        now, visits = np.eye(1, rows)[0], np.zeros(rows)
        for _ in range(count):
            visits += now
            now = now * (1 - banks) + np.bincount(targets, now[owners] * turns.chances, rows)
    rolls = float(visits @ turns.rolls)
    points = float(visits @ np.bincount(owners, turns.chances * turns.gains, rows))
    return {"points": points, "rolls": rolls, "busts": rolls / sides}  # a roll in `sides` is a 1


def _one_turn(go: Any, max_rolls: int, sides: int) -> Any:
    """Rows of (points, rolls, busts, chance) for all the ways in which a turn can end."""
    ways: list[Any] = []
    mass, rolls = np.eye(1, len(go))[0], 0
    faces = np.append([0, 0], np.full(sides - 1, 1 / sides))
    while mass.any():
        going = mass * go * (rolls < max_rolls)
        ways += [(pot, rolls, 0, mass[pot]) for pot in np.flatnonzero(mass - going)]
        rolls += 1
        if going.any():
            ways.append((0, rolls, 1, going.sum() / sides))
        mass = np.convolve(going, faces)[: len(go)]
    return np.array(ways)


def fixed_distribution(policy: Policy, count: int, sides: int, metric: str) -> Distribution:
    """A state is (the metric so far, the row of the policy's table)."""
    rows, column = len(policy.go), ("points", "rolls", "busts").index(metric)
    if count > _MOST_FIXED_TURNS:
        raise too_large(f"more than {_MOST_FIXED_TURNS:,} turns")
    patterns, pattern_of = np.unique(policy.go[:, 0], axis=0, return_inverse=True)
    turns = [_one_turn(go, policy.max_rolls, sides) for go in patterns]
    starts, table = np.cumsum([0, *map(len, turns)]), np.concatenate(turns)
    counts = table[:, :3].astype(np.int64)
    frontier = Frontier(0, f"{count} turns of this bot")
    for _ in range(count):
        total, row = np.divmod(frontier.states, rows)
        owners, ways = spans(starts, pattern_of.ravel()[row])
        row = np.minimum(row[owners] + counts[ways, 0], rows - 1)
        states = (total[owners] + counts[ways, column]) * rows + row
        frontier.move_to(states, frontier.chances[owners] * table[ways, 3])
    return frontier.distribution(frontier.states // rows, frontier.chances)
