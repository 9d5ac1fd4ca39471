"""How long each round is, how much it strays from the table, and how soon it is forgotten.

A game of many decisions needs another schedule than one of few. Its best plan may take several new
choices in a row, which only wide straying finds, and the worth of each choice moves with the rest.
"""

import itertools
from typing import Any

import numpy as np

from playout.exploration.learning.evidence import Evidence

ROUNDS, _GROWTH = 40, 1.05
CAUTION, LAST_CAUTION = 1, 10
_LONG, _VERY_LONG = 25, 40  # decisions in a trial
_FIRST_CHANCE, _LAST_CHANCE, _MOST_CHANCE = 0.4, 0.07, 0.8  # of a random choice
# What straying may cost, as a share of the results' spread: in any decision, and in a whole trial
# where the best choice is in doubt.
_COST, _COST_IN_DOUBT = 0.01, 0.3
_DECIDED = 4  # standard errors
_FADING, _FADING_WHEN_LONG = 0.95, 0.8


def rounds(trials: int) -> list[range]:
    """Later rounds are longer, as their differences are smaller."""
    ends = np.cumsum(_GROWTH ** np.arange(ROUNDS))
    pairs = itertools.pairwise([0, *map(round, ends / ends[-1] * trials)])
    return [*itertools.starmap(range, pairs)]


def fading(evidence: Evidence) -> float:
    """Give the share of its weight that the evidence keeps in the next round."""
    return float(np.interp(evidence.decisions, (0, _LONG), (_FADING, _FADING_WHEN_LONG)))


def chances(evidence: Evidence) -> Any:
    """Give how often the next round chooses at random in each situation."""
    decisions, (leads, errors) = max(evidence.decisions, 1), evidence.closest()
    least = np.interp(evidence.rounds / ROUNDS, (0, 0.8), (_FIRST_CHANCE, _LAST_CHANCE))
    least *= min(decisions / _LONG, 1, _VERY_LONG / decisions)
    costs = np.where(leads > _DECIDED * errors, _COST, _COST_IN_DOUBT / decisions)
    return np.clip(costs / (np.abs(leads) + np.minimum(errors, 1)), least, _MOST_CHANCE)
