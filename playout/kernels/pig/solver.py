"""Exact answers and best policies for Pig.

Scores never fall, so states are solved from the goal backwards. The only cycles are turns that
bank nothing, and those are solved in closed form.
"""

from typing import Any, NamedTuple

import numpy as np

from playout.kernels.jit import Bytes1, Bytes3, Floats1, Ints1, kernel, routine
from playout.kernels.pig.game import UNLIMITED, Policy

TIE = 1e-9  # a solved bot goes only if that is better by more than this
_SETTLED = 1e-14
_MAX_IMPROVEMENTS = 100


class Turns(NamedTuple):
    """How a turn can end, from each (points, opponent) of a policy's table, in sparse rows."""

    columns: int
    starts: Ints1  # row r's outcomes are starts[r] to starts[r + 1]; banking nothing is not listed
    gains: Ints1
    chances: Floats1
    rolls: Floats1  # expected in the turn, by row


@kernel
def turn_outcomes(policy: Policy, sides: int) -> Any:
    rows, columns, pots = policy.go.shape
    starts, rolls = np.zeros(rows * columns + 1, np.int64), np.zeros(rows * columns)
    gains, chances = [0], [0.0]  # a first item, to give the lists a type
    banked, mass, spare = np.zeros(pots), np.zeros(pots), np.zeros(pots)
    for row in range(rows * columns):
        go = policy.go[row // columns, row % columns]
        mass[0], made, moving = 1.0, 0, True
        while moving:
            # Unless rolls are counted, the chances can flow up through all pots in one pass.
            grown = mass if policy.max_rolls == UNLIMITED else spare
            moving = False
            for pot in range(pots):
                here, mass[pot] = mass[pot], 0.0
                if here > 0 and go[pot] and made < policy.max_rolls:
                    rolls[row] += here
                    for face in range(2, sides + 1):
                        grown[pot + face] += here / sides
                    moving = policy.max_rolls != UNLIMITED
                else:
                    banked[pot] += here
            mass, spare, made = spare, mass, made + 1
        for pot in range(pots):
            if pot > 0 and banked[pot] > 0:
                gains.append(pot)
                chances.append(banked[pot])
            banked[pot] = 0.0
        starts[row + 1] = len(gains) - 1
    return columns, starts, np.array(gains)[1:], np.array(chances)[1:], rolls


@routine
def _row(turns: Turns, points: int, opponent: int) -> int:
    rows = len(turns.rolls) // turns.columns
    return min(points, rows - 1) * turns.columns + min(opponent, turns.columns - 1)


@routine
def _onward(turns: Turns, row: int, later: Any, points: int, won: float) -> tuple[float, float]:
    """The chance of banking, and the sum of chance times `later[new points]` over the ways to."""
    banks = total = 0.0
    for way in range(turns.starts[row], turns.starts[row + 1]):
        reached = points + turns.gains[way]
        banks += turns.chances[way]
        total += turns.chances[way] * (later[reached] if reached < len(later) else won)
    return banks, total


@kernel
def solo_means(turns: Turns, goal: int) -> tuple[float, float]:
    """Expected turns and rolls. They are infinite if the bot can get stuck."""
    turns_left, rolls_left = np.zeros(goal), np.zeros(goal)
    for points in range(goal - 1, -1, -1):
        row = _row(turns, points, 0)
        banks, later = _onward(turns, row, turns_left, points, 0.0)
        turns_left[points] = (1 + later) / banks
        rolls_left[points] = (
            turns.rolls[row] + _onward(turns, row, rolls_left, points, 0.0)[1]
        ) / banks
    return turns_left[0], rolls_left[0]


@routine
def _either(first: float, second: float) -> float:
    return first + second - first * second


@kernel
def duel_means(player: Turns, opponent: Turns, goal: int) -> Any:
    """The player's chance to win and the expected turns, each by [who starts]."""
    means = np.zeros((2, 2))
    for metric in range(2):
        cost, prize = (0.0, 1.0) if metric == 0 else (1.0, 0.0)
        moving, waiting = (
            np.zeros((goal, goal)),
            np.zeros((goal, goal)),
        )  # [own, other], [other, own]
        for own in range(goal - 1, -1, -1):
            for other in range(goal - 1, -1, -1):
                banks, mine = _onward(player, _row(player, own, other), waiting[other], own, prize)
                rival, theirs = _onward(
                    opponent, _row(opponent, other, own), moving[own], other, 0.0
                )
                mine, theirs = mine + cost, theirs + cost
                moving[own, other] = (mine + (1 - banks) * theirs) / _either(banks, rival)
                waiting[other, own] = (theirs + (1 - rival) * mine) / _either(banks, rival)
        means[metric, 0], means[metric, 1] = moving[0, 0], waiting[0, 0]
    return means


@routine
def _best_turn(
    stay: Any, points: int, won: float, bust: float, sides: int, go: Bytes1, work: Any
) -> tuple[float, float]:
    """The best turn, given the values of staying (by new points) and of a bust.

    Fills `go`, and returns the same pair as `_onward`. The bot always goes on an empty pot.
    """
    needed = len(stay) - points
    banks, totals = work[0], work[1]
    for pot in range(needed, needed + sides):
        banks[pot], totals[pot] = 1.0, won
    for pot in range(needed - 1, -1, -1):
        chance = total = 0.0
        for face in range(2, sides + 1):
            chance, total = chance + banks[pot + face], total + totals[pot + face]
        chance, total = chance / sides, total / sides
        edge = np.inf if pot == 0 else total + (1 - chance) * bust - stay[points + pot]
        go[pot] = edge > TIE
        banks[pot], totals[pot] = (chance, total) if edge > 0 else (1.0, stay[points + pot])
    return banks[0], totals[0]


@kernel
def solve_solo(go: Bytes3, sides: int) -> None:
    """Fill `go` with the policy of fewest expected turns, by policy iteration at each score."""
    goal = go.shape[0]
    value, work = np.zeros(goal), np.zeros((2, goal + sides))  # minus the turns left
    for points in range(goal - 1, -1, -1):
        for _ in range(_MAX_IMPROVEMENTS):
            before = value[points]
            banks, total = _best_turn(value, points, 0.0, before, sides, go[points, 0], work)
            value[points] = (total - 1) / banks
            if abs(value[points] - before) <= _SETTLED * abs(before):
                break


@routine
def _best_reply(
    stay: Any, points: int, rival: tuple[float, float], guess: float, sides: int, go: Any, work: Any
) -> float:
    """The mover's best chance to win against a fixed turn of the rival, by policy iteration.

    `rival` is the rival's chance of banking and the part of it in which the mover still wins.
    """
    for _ in range(_MAX_IMPROVEMENTS):
        bust = rival[1] + (1 - rival[0]) * guess
        banks, total = _best_turn(stay, points, 1.0, bust, sides, go, work)
        before, guess = guess, (total + (1 - banks) * rival[1]) / _either(banks, rival[0])
        if abs(guess - before) <= _SETTLED:
            break
    return guess


@kernel
def solve_response(go: Bytes3, opponent: Turns, sides: int) -> None:
    """Fill `go` with the policy that wins most often against a fixed opponent."""
    goal = go.shape[0]
    moving, waiting = np.zeros((goal, goal)), np.zeros((goal, goal))  # [own, other], [other, own]
    work = np.zeros((2, goal + sides))
    for own in range(goal - 1, -1, -1):
        for other in range(goal - 1, -1, -1):
            rival = _onward(opponent, _row(opponent, other, own), moving[own], other, 0.0)
            guess = moving[own, min(other + 1, goal - 1)]
            chance = _best_reply(waiting[other], own, rival, guess, sides, go[own, other], work)
            moving[own, other], waiting[other, own] = chance, rival[1] + (1 - rival[0]) * chance


@kernel
def solve_duel(go: Bytes3, sides: int) -> None:
    """Fill `go` with the equilibrium policy (Neller and Presser, 2004).

    At each pair of scores, one side improves its turn and the other answers with a best reply
    until neither gains (Hoffman and Karp's strategy iteration).
    """
    goal = go.shape[0]
    waiting = np.zeros((goal, goal))  # [mover, waiter]: the waiter's chance to win
    work = np.zeros((2, goal + sides))
    for high in range(goal - 1, -1, -1):
        chance = 0.5  # that the side with `high` points wins if it is to move
        for low in range(high, -1, -1):
            for _ in range(_MAX_IMPROVEMENTS):
                before = chance
                banks, total = _best_turn(
                    waiting[high], low, 1.0, 1 - chance, sides, go[low, high], work
                )
                rival = banks, banks - total
                chance = _best_reply(waiting[low], high, rival, chance, sides, go[high, low], work)
                if abs(chance - before) <= _SETTLED:
                    break
            waiting[low, high] = rival[1] + (1 - rival[0]) * chance
            waiting[high, low] = 1 - chance
