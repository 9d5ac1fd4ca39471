"""Risk battles, several trials at a time in vector lanes.

A round takes one draw. Imagine all throws of its dice listed by how many armies the defender
loses; the draw picks one of them, and its outcome follows from which cuts the draw lies above.
"""

import numpy as np

from playout.kernels.jit import Ints1, Ints2, Word, Words3, inline, kernel
from playout.kernels.lanes import (
    WIDTH,
    Lanes,
    any_lane,
    lane_numbers,
    least_lane,
    spread,
    store,
    where,
)
from playout.kernels.streams import Stream, draw_where, open_stream

MAX_DICE = 4
PAIRINGS = MAX_DICE * MAX_DICE
NEVER = 2**63  # a cut above every 63-bit draw
_FAR = 2**40


@inline
def pairing(attacker_dice: Lanes, defender_dice: Lanes) -> Lanes:
    """Where a pairing of dice stands in the tables."""
    return (attacker_dice - 1) * MAX_DICE + (defender_dice - 1)


@inline
def _least(a: Lanes, b: Lanes) -> Lanes:
    return where(a < b, a, b)


@inline
def _full_rounds(
    stream: Stream, active: Lanes, cuts: Words3, kind: int, stake: int, rounds: int
) -> tuple[Lanes, Stream]:
    """The defender's losses over rounds in which all dice are rolled."""
    losses = spread(0, active)
    for _ in range(rounds):
        bits, stream = draw_where(active, stream)
        for cut in range(stake):
            losses += (bits >> 1) >= cuts[cut, kind]
    return where(active, losses, 0), stream


@inline
def _any_round(
    bits: Lanes, cuts: Words3, kind: Lanes, attacker_dice: int, defender_dice: int
) -> Lanes:
    """The defender's losses in one round, each lane with its own pairing of dice."""
    losses = spread(0, kind)
    for attack in range(1, attacker_dice + 1):
        for defence in range(1, defender_dice + 1):
            here = kind == pairing(attack, defence)
            for cut in range(min(attack, defence)):
                hit = here & ((bits >> 1) >= cuts[cut, pairing(attack, defence)])
                losses = where(hit, losses + 1, losses)
    return losses


@kernel
def play(
    seed: Word,
    first: int,
    out: Ints2,
    attackers: int,
    attacker_dice: int,
    defenders: Ints1,
    defender_dice: Ints1,
    cuts: Words3,
    stop_at: int,
    max_rounds: int,
) -> None:
    """Fill `out` with conquered, territories, attacker_losses, defender_losses and rounds.

    `cuts[territory, k, pairing]` is the least 63-bit draw that costs the defender more than k
    armies. The rows of `out` must be a multiple of WIDTH long.
    """
    rows = out.shape[1]
    for row in range(0, rows, WIDTH):
        trials = lane_numbers(WIDTH) + (first + row)
        stream = open_stream(seed, trials, 0)
        taken = killed = rounds = spread(0, trials)
        army = spread(attackers, trials)
        for territory in range(len(defenders)):
            table, most_dice = cuts[territory], defender_dice[territory]
            stake = min(attacker_dice, most_dice)
            arrived = taken == territory
            guard = spread(defenders[territory], trials)
            active = arrived & (army > stop_at)
            while any_lane(active):
                # Rounds that leave every lane its full dice need no checks in between.
                spare = _least(army - max(attacker_dice, stop_at + 1), guard - most_dice)
                if max_rounds > 1 and not any_lane(active & (spare < stake)):
                    played = least_lane(where(active, spare, np.int64(_FAR))) // stake + 1
                    kind = pairing(attacker_dice, most_dice)
                    hits, stream = _full_rounds(stream, active, table, kind, stake, played)
                    at_stake = spread(played * stake, trials)
                else:
                    played = 1
                    attack, defence = _least(army, attacker_dice), _least(guard, most_dice)
                    bits, stream = draw_where(active, stream)
                    kinds = where(active, pairing(attack, defence), -1)
                    hits = _any_round(bits, table, kinds, attacker_dice, most_dice)
                    at_stake = _least(attack, defence)
                army, guard = where(active, army - at_stake + hits, army), guard - hits
                rounds += where(active, played, 0)
                active &= (army > stop_at) & (guard > 0) & (rounds < max_rounds)
            taken += arrived & (guard == 0)
            killed += defenders[territory] - guard
            army -= 1  # one stays to hold the territory
        store(out, row, where(taken == len(defenders), 1, 0))
        store(out, rows + row, taken)
        store(out, 2 * rows + row, attackers - (army + len(defenders)))  # the holders are alive
        store(out, 3 * rows + row, killed)
        store(out, 4 * rows + row, rounds)
