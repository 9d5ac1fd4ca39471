"""Spinning balls bounce in a box of side 1, from random starts. How many collisions are there?

playout run examples/balls.py:balls count=2..8 -n 500 --out runs/balls
playout plot runs/balls --kind path --colour ball --code examples/balls.py --out balls.gif
"""

import math
from typing import NamedTuple

import numpy as np

import playout

STEP = 0.005  # seconds
ACROSS = 4  # balls start at different points of a lattice, so that none overlap


class Bounces(NamedTuple):
    collisions: int
    wall_hits: int


def impulse(closing: float, slip: float, grip: float) -> tuple[float, float]:
    """What a contact gives a disc of mass 1: a push that reverses `closing`, and friction.

    The rim of a disc answers a rub three times as fast as its centre, so a third stops the slip.
    """
    return -2 * closing, -grip * slip / 3


@playout.experiment(
    check=lambda count, radius, grip: 0 < count <= ACROSS**2 and 0 < radius < 0.1 and 0 <= grip <= 1
)
def balls(
    rng: playout.Rng, count: int = 4, radius: float = 0.06, grip: float = 0.3, seconds: float = 5.0
) -> Bounces:
    """Each ball starts at speed 1. `grip` is the share of the slip that a contact takes away."""
    x, y, vx, vy = np.zeros(count), np.zeros(count), np.zeros(count), np.zeros(count)
    rim = np.zeros(count)  # the speed of the rim, anticlockwise
    spots = np.arange(ACROSS**2)
    rng.shuffle(spots)
    for a in range(count):
        x[a], y[a] = (spots[a] % ACROSS + 0.5) / ACROSS, (spots[a] // ACROSS + 0.5) / ACROSS
        heading = 2 * math.pi * rng.random()
        vx[a], vy[a], rim[a] = math.cos(heading), math.sin(heading), rng.normal(0.0, 1.0)

    collisions = wall_hits = 0
    for step in range(round(seconds / STEP)):
        for a in range(count):
            playout.trace(time=step * STEP, ball=a, x=x[a], y=y[a], spin=rim[a] / radius)
            x[a] += vx[a] * STEP
            y[a] += vy[a] * STEP
            for nx, ny in ((1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0)):  # towards each wall
                closing = vx[a] * nx + vy[a] * ny
                if closing > 0 and (x[a] - 0.5) * nx + (y[a] - 0.5) * ny > 0.5 - radius:
                    push, rub = impulse(closing, vy[a] * nx - vx[a] * ny + rim[a], grip)
                    vx[a] += push * nx - rub * ny
                    vy[a] += push * ny + rub * nx
                    rim[a] += 2 * rub
                    wall_hits += 1
            for b in range(a):
                apart = math.hypot(x[b] - x[a], y[b] - y[a])
                nx, ny = (x[b] - x[a]) / apart, (y[b] - y[a]) / apart
                ux, uy = vx[a] - vx[b], vy[a] - vy[b]
                if apart < 2 * radius and ux * nx + uy * ny > 0:
                    slip = uy * nx - ux * ny + rim[a] + rim[b]
                    push, rub = impulse((ux * nx + uy * ny) / 2, slip / 2, grip)  # half each
                    for ball, sign in ((a, 1.0), (b, -1.0)):
                        vx[ball] += sign * (push * nx - rub * ny)
                        vy[ball] += sign * (push * ny + rub * nx)
                        rim[ball] += 2 * rub
                    collisions += 1
    return Bounces(collisions, wall_hits)
