"""A spiral is drawn as chords, in steps of an angle. How far do they stray from the curve?

playout run examples/spiral.py:spiral degrees=5..60..5 -n 2000 --out runs/spiral
playout plot runs/spiral --kind path --cell degrees=40 --code examples/spiral.py --out spiral.gif
"""

import math
from typing import NamedTuple

import playout


class Drawing(NamedTuple):
    stray: float  # the furthest that the curve, halfway through a step, is from the chord's middle
    chords: int


def point(angle: float) -> tuple[float, float]:
    """On Archimedes' spiral, whose turns are 1 apart."""
    radius = angle / (2 * math.pi)
    return radius * math.cos(angle), radius * math.sin(angle)


@playout.experiment(check=lambda degrees, wobble: degrees > 0 and 0 <= wobble < 1)
def spiral(
    rng: playout.Rng, degrees: float = 20.0, turns: float = 4.0, wobble: float = 0.2
) -> Drawing:
    """Each step is off by up to `wobble` of its size."""
    angle, end = 0.0, 2 * math.pi * turns
    x, y, stray, chords = 0.0, 0.0, 0.0, 0
    playout.trace(angle=angle, x=x, y=y)
    while angle < end:
        step = math.radians(degrees) * (1 + wobble * (2 * rng.random() - 1))
        following = min(angle + step, end)
        next_x, next_y = point(following)
        curve_x, curve_y = point((angle + following) / 2)
        stray = max(stray, math.hypot(curve_x - (x + next_x) / 2, curve_y - (y + next_y) / 2))
        angle, x, y = following, next_x, next_y
        chords += 1
        playout.trace(angle=angle, x=x, y=y)
    return Drawing(stray, chords)
