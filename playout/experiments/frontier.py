"""Exact distributions by carrying chances forward over the states that can be reached."""

from typing import Any

import numpy as np

from playout.contract.abilities import Distribution
from playout.errors import InputError

RAREST = 1e-30  # states less likely than this are dropped, and their mass is reported
_MOST_WORK = 200_000_000


def too_large(what: str) -> InputError:
    return InputError(
        f"The exact distribution for {what} is too large to compute. "
        "Ask for the means alone, or simulate it with `playout run`."
    )


class Frontier:
    """States, each packed into one integer, with their chances."""

    def __init__(self, state: int, what: str) -> None:
        self.states, self.chances = np.array([state]), np.ones(1)
        self.omitted = 0.0
        self._what, self._work = what, 0

    def move_to(self, states: Any, chances: Any) -> None:
        self._work += states.size
        if self._work > _MOST_WORK:
            raise too_large(self._what)
        states, chances = merged(states.ravel(), chances.ravel())
        kept = chances >= RAREST
        self.omitted += float(chances[~kept].sum())
        self.states, self.chances = states[kept], chances[kept]

    def distribution(self, values: Any, chances: Any) -> Distribution:
        return Distribution(*merged(values, chances), self.omitted)


def merged(values: Any, chances: Any) -> tuple[Any, Any]:
    """The distinct values in order, each with the sum of its chances."""
    distinct, places = np.unique(values, return_inverse=True)
    return distinct, np.bincount(places, chances)


def spans(starts: Any, rows: Any) -> tuple[Any, Any]:
    """List all entries of these sparse rows: each one's place in `rows`, and its own index."""
    lengths = starts[rows + 1] - starts[rows]
    owners = np.repeat(np.arange(len(rows)), lengths)
    return owners, np.arange(len(owners)) + (starts[rows] - lengths.cumsum() + lengths)[owners]
