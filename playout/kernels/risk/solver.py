"""Exact means of a Risk battle, for all army sizes at once, from the end backwards."""

import numpy as np

from playout.kernels.jit import Floats2, Floats3, Ints1, kernel
from playout.kernels.lanes import lane_numbers, load, store, to_float, where
from playout.kernels.risk.battle import MAX_DICE, pairing

# A state's means are one vector, with lanes to spare.
CONQUERED, TERRITORIES, ATTACKER_LOSSES, DEFENDER_LOSSES, ROUNDS, SURVIVORS = range(6)
WIDTH = 8
_RING = MAX_DICE + 1  # a round reaches back at most MAX_DICE defenders
_NEGLIGIBLE = 1e-290  # below this lie the subnormal numbers, which are slow


@kernel
def solve_territory(
    ring: Floats3,
    first: int,
    last: int,
    chances: Floats2,
    dice: Ints1,
    stop_at: int,
) -> None:
    """Extend `ring[defenders % 5, attackers]` from `first` to `last` defenders.

    Row 0 must hold what follows a conquest, and `chances[pairing, k]` is the chance that a round
    costs the defender k armies. `dice` holds each side's most dice.
    """
    armies = ring.shape[1]
    lane = lane_numbers(WIDTH)
    nothing = to_float(lane) * 0.0
    for defenders in range(first, last + 1):
        defence = min(defenders, dice[1])
        row = defenders % _RING * armies
        for attackers in range(min(stop_at + 1, armies)):
            store(ring, (row + attackers) * WIDTH, nothing)
        # The dice, and so a round's own share of the means, change only for the smallest armies.
        for attack in range(1, dice[0] + 1):
            odds = chances[pairing(attack, defence)]
            stake = min(attack, defence)
            hits = 0.0
            for lost in range(stake + 1):
                hits += lost * odds[lost]
            own_share = where(lane == ROUNDS, 1.0, where(lane == DEFENDER_LOSSES, hits, nothing))
            own_share = where(lane == ATTACKER_LOSSES, stake - hits, own_share)
            end = armies if attack == dice[0] else min(attack + 1, armies)
            for attackers in range(max(attack, stop_at + 1), end):
                means, source = own_share, row
                for lost in range(stake + 1):
                    means += odds[lost] * load(
                        ring, (source + attackers - stake + lost) * WIDTH, WIDTH
                    )
                    source = (source if source else _RING * armies) - armies
                store(ring, (row + attackers) * WIDTH, where(means > _NEGLIGIBLE, means, 0.0))


def new_ring(attackers: int) -> Floats3:
    return np.zeros((_RING, attackers + 1, WIDTH))
