"""A player with noisy timing runs and jumps along a row of platforms. How wide can the gaps be?

playout run examples/platformer.py:platformer gap=2..5..0.25 -n 100k --out runs/jumps
playout plot runs/jumps --kind path --cell gap=3 --code examples/platformer.py --out jumps.gif
"""

import math
from typing import NamedTuple

import playout

GRAVITY = 30.0  # metres a second, each second
STEP = 1 / 120  # seconds
PLATFORM = 6.0  # metres long. Its floor is at height 0.
BODY = 1.0  # metres tall


class Attempt(NamedTuple):
    cleared: bool
    gaps_crossed: int
    head_bumps: int


def fly(
    edge: float, start: float, jump_height: float, speed: float, gap: float, ceiling: float
) -> tuple[bool, bool]:
    """Follow one jump from `start` metres past the `edge`. Says if it lands, and if it bumps."""
    x, y, rise, bumped = start, 0.0, math.sqrt(2 * GRAVITY * jump_height), False
    if start > 0:  # too late: the player has run off the edge, and just falls
        x, rise = 0.0, 0.0
    playout.trace(x=edge + x, y=y)
    while True:
        x += speed * STEP
        y += (rise - GRAVITY * STEP / 2) * STEP
        rise -= GRAVITY * STEP
        if y + BODY > ceiling:
            y, rise, bumped = ceiling - BODY, 0.0, True
        playout.trace(x=edge + x, y=y)
        if y <= 0:  # back at floor level: on the next platform, or not
            return gap <= x <= gap + PLATFORM, bumped


@playout.experiment(check=lambda ceiling, timing_sd: ceiling > BODY and timing_sd >= 0)
def platformer(
    rng: playout.Rng,
    gap: float = 3.0,
    gaps: int = 5,
    speed: float = 8.0,
    jump_height: float = 1.8,
    ceiling: float = 2.7,
    timing_sd: float = 0.06,
) -> Attempt:
    """Jump `gaps` gaps in a row, each time pressing the button a little early or late."""
    reach = 2 * speed * math.sqrt(2 * min(jump_height, ceiling - BODY) / GRAVITY)
    aim = -max(reach - gap, 0.0) / 2  # the middle of the stretch from which a jump would do
    bumps = 0
    for crossed in range(gaps):
        start = aim + speed * rng.normal(0.0, timing_sd)
        edge = crossed * (gap + PLATFORM)
        landed, bumped = fly(edge, start, jump_height, speed, gap, ceiling)
        bumps += bumped
        if not landed:
            return Attempt(False, crossed, bumps)
    return Attempt(True, gaps, bumps)
