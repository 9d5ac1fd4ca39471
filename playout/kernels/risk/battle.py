"""Risk battles, several trials at a time in vector lanes.

A round takes one draw. Imagine all throws of its dice listed by how many armies the defender
loses; the draw picks one of them, and its outcome follows from which cuts the draw lies above.
"""

from typing import NamedTuple

import numpy as np

from playout.kernels.gil import release_gil, retake_gil
from playout.kernels.jit import Direct, Ints1, Ints2, Ints3, Word, inline
from playout.kernels.lanes import (
    WIDTH,
    Lanes,
    any_lane,
    lane_numbers,
    least,
    least_lane,
    only_where,
    spread,
    store,
    view,
    where,
)
from playout.kernels.memory import scratch
from playout.kernels.streams import Stream, draw, draw_where, load_stream, open_consecutive

MAX_DICE = 4
PAIRINGS = MAX_DICE * MAX_DICE
NEVER = 2**63  # a cut above every 63-bit draw
_FAR = np.int64(2**40)
_WORTH_A_RUN = 2  # rounds
_FEW_ROUNDS = 2**17  # at most, in a call that takes less time than handing the GIL over
_AHEAD = 128  # streams that are opened together, so that no battle waits for its own
_STREAM_WORDS = 4 * _AHEAD


class Terms(NamedTuple):
    attack: int  # the most dice of each side
    defence: int
    stop_at: int
    one_round: bool
    is_last: bool  # of the territories


@inline
def pairing(attacker_dice: Lanes, defender_dice: Lanes) -> Lanes:
    """Where a pairing of dice stands in the tables."""
    return (attacker_dice - 1) * MAX_DICE + (defender_dice - 1)


@inline
def _hits(bits: Lanes, limits: Ints2, terms: Terms) -> Lanes:
    """The defender's losses in a round with all dice."""
    hits = spread(0, bits)
    for cut in range(min(terms.attack, terms.defence)):
        hits += view(bits >> 1, np.int64) > limits[cut, pairing(terms.attack, terms.defence)]
    return hits


@inline
def _losses_by_armies(
    bits: Lanes, limits: Ints2, terms: Terms, active: Lanes, army: Lanes, guard: Lanes
) -> tuple[Lanes, Lanes]:
    """The armies at stake and the defender's losses, where a lane may have fewer dice."""
    at_stake = hits = spread(0, bits)
    for cut in range(min(terms.attack, terms.defence)):
        limit = spread(0, bits)
        for attack in range(cut + 1, terms.attack + 1):
            by_guard = spread(limits[cut, pairing(attack, cut + 1)], bits)
            for defence in range(cut + 2, terms.defence + 1):
                here = limits[cut, pairing(attack, defence)]
                by_guard = where(guard > defence - 1, here, by_guard)
            limit = by_guard if attack == cut + 1 else where(army > attack - 1, by_guard, limit)
        if cut:
            active &= (army > cut) & (guard > cut)
        at_stake, hits = at_stake + active, hits + (active & (view(bits >> 1, np.int64) > limit))
    return at_stake, hits


@inline
def _fight_out(
    stream: Stream,
    army: Lanes,
    guard: Lanes,
    rounds: Lanes,
    limits: Ints2,
    terms: Terms,
    keeps_streams: bool,
) -> tuple[Lanes, Lanes, Lanes, Stream]:
    """Play the last rounds of `_fight`, in which each lane has its own pairing of dice."""
    while True:
        active = (army > terms.stop_at) & (guard > 0)
        if not any_lane(active):
            break
        bits, stream = draw_where(active, stream) if keeps_streams else draw(stream)
        at_stake, hits = _losses_by_armies(bits, limits, terms, active, army, guard)
        army, guard, rounds = army + hits - at_stake, guard - hits, rounds + active
        if terms.one_round:
            break
    return army, guard, rounds, stream


@inline
def _fight(
    stream: Stream, army: Lanes, guard: Lanes, limits: Ints2, terms: Terms
) -> tuple[Lanes, Lanes, Lanes, Stream]:
    """Both armies after the fight for one territory, its rounds, and the stream.

    A lane whose army is at `stop_at` or under is out for good, so its stream no longer matters.
    """
    attack, defence, stop_at, one_round, is_last = terms
    stake, enough = min(attack, defence), max(attack, stop_at + 1)
    rounds = spread(0, army)

    # While no lane can run short of dice, the rounds need no checks in between.
    while not one_round:
        active = army > stop_at
        spare = least_lane(where(active, least(army - enough, guard - defence), _FAR))
        if not _WORTH_A_RUN * stake <= spare < _FAR:
            break
        played, hits = spare // stake + 1, spread(0, army)
        for _ in range(played):
            bits, stream = draw(stream)
            hits += _hits(bits, limits, terms)
        army = where(active, army - played * stake + hits, army)
        guard, rounds = where(active, guard - hits, guard), where(active, rounds + played, rounds)

    # Lanes that have all their dice go on, and the others wait for them.
    while not one_round:
        active = (army > enough - 1) & (guard > defence - 1)
        if not any_lane(active):
            break
        bits, stream = draw_where(active, stream)
        hits = only_where(active, _hits(bits, limits, terms))
        army += hits - only_where(active, stake)
        guard, rounds = guard - hits, rounds + active

    if is_last:  # nothing draws after it. A constant takes that choice out of the loop.
        return _fight_out(stream, army, guard, rounds, limits, terms, False)
    return _fight_out(stream, army, guard, rounds, limits, terms, True)


@Direct
def play(
    seed: Word,
    first: int,
    out: Ints2,
    attackers: int,
    attacker_dice: int,
    defenders: Ints1,
    defender_dice: Ints1,
    limits: Ints3,
    stop_at: int,
    one_round: bool,
) -> None:
    """Fill `out` with conquered, territories, attacker_losses, defender_losses and rounds.

    `limits[territory, k, pairing]` is the last 63-bit draw under a cut, which costs the defender at
    most k armies: AVX2 compares only signed words, and by "greater than".
    The rows of `out` must be a multiple of WIDTH long.
    """
    rows = out.shape[1]
    thread = release_gil(rows * (attackers + defenders.sum()) > _FEW_ROUNDS)
    streams = scratch(_STREAM_WORDS)
    for row in range(0, rows, WIDTH):
        if row % _AHEAD == 0:
            open_consecutive(seed, first + row, min(_AHEAD, rows - row), streams, _AHEAD)
        taken = killed = rounds = spread(0, lane_numbers(WIDTH))
        stream = load_stream(streams, _AHEAD, row % _AHEAD, taken)
        army = spread(attackers, taken)
        for territory in range(len(defenders)):
            table, guard = limits[territory], spread(defenders[territory], taken)
            is_last = territory == len(defenders) - 1
            terms = Terms(attacker_dice, defender_dice[territory], stop_at, one_round, is_last)
            if terms.attack == 3 and terms.defence == 2:  # as constants, they unroll the loops
                fought = _fight(stream, army, guard, table, Terms(3, 2, *terms[2:]))
            else:
                fought = _fight(stream, army, guard, table, terms)
            army, guard, played, stream = fought
            taken, rounds = taken + (guard == 0), rounds + played
            killed += defenders[territory] - guard
            army -= 1  # one stays to hold the territory
        store(out, row, where(taken == len(defenders), 1, 0))
        store(out, rows + row, taken)
        store(out, 2 * rows + row, attackers - (army + len(defenders)))  # the holders are alive
        store(out, 3 * rows + row, killed)
        store(out, 4 * rows + row, rounds)
    retake_gil(thread)
