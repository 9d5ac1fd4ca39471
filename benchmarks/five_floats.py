"""Cheap trials whose histograms are as full as can be."""

from typing import NamedTuple

import playout


class Five(NamedTuple):
    a: float
    b: float
    c: float
    d: float
    e: float


def five_floats(rng: playout.Rng, k: int = 0) -> Five:
    return Five(rng.random(), rng.random(), rng.random(), rng.random(), rng.random())
