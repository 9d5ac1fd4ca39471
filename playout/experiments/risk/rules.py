"""The dice rules of a round, counted over every throw.

Highest die is compared with highest, second with second, and so on. Each comparison costs its
loser one army.
"""

import functools
import itertools
import operator
from typing import Any, NamedTuple

import numpy as np

from playout.contract.experiment import Cell
from playout.errors import InputError
from playout.kernels.risk.battle import MAX_DICE, NEVER, PAIRINGS, pairing

MAX_THROWS = 1_000_000_000  # of both sides together. It keeps the bias of a draw under 2^-33.
MAX_THROWS_A_SIDE = 1_000_000
DEFENDER_RULES = ("defender_dice", "defender_sides", "high_bonus", "low_bonus", "ties")


class Rules(NamedTuple):
    """The dice in one territory."""

    attacker_dice: int
    attacker_sides: int
    defender_dice: int
    defender_sides: int
    high_bonus: int
    low_bonus: int
    ties: str

    def check(self) -> None:
        attack = self.attacker_sides**self.attacker_dice
        defence = self.defender_sides**self.defender_dice
        if attack * defence > MAX_THROWS or max(attack, defence) > MAX_THROWS_A_SIDE:
            raise InputError(
                f"{self.attacker_dice}d{self.attacker_sides} against "
                f"{self.defender_dice}d{self.defender_sides} has too many throws to tabulate. The "
                f"limit is {MAX_THROWS_A_SIDE:,} a side and {MAX_THROWS:,} together. "
                "Use fewer dice or fewer sides."
            )

    def boosted(self, defence: Any) -> Any:
        """The defender's sorted dice with their bonuses. They are not sorted again."""
        bonuses = [self.high_bonus, self.low_bonus, 0, 0][: np.shape(defence)[-1]]
        return np.clip(np.add(defence, bonuses), 1, self.defender_sides)


# A cell's values for the fields of Rules. Each of the defender's may be a list, by territory.
settings_of = operator.itemgetter(*Rules._fields)


def as_list(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


@functools.lru_cache(maxsize=4096)
def by_territory(settings: tuple[Any, ...], territories: int) -> tuple[Rules, ...]:
    lists = [as_list(setting) for setting in settings]
    return tuple(Rules(*(v[min(t, len(v) - 1)] for v in lists)) for t in range(territories))


def chain_of(cell: Cell) -> list[tuple[int, Rules]]:
    """Each territory's defenders and rules."""
    defenders = as_list(cell["defenders"])
    return list(zip(defenders, by_territory(settings_of(cell.values), len(defenders)), strict=True))


@functools.lru_cache(maxsize=32)
def _hands(dice: int, sides: int) -> tuple[Any, Any]:
    """Each distinct hand, sorted from the highest die down, and the throws that give it."""
    throws = np.sort(np.indices((sides,) * dice).reshape(dice, -1), axis=0)[::-1]
    keys, ways = np.unique(np.ravel_multi_index(tuple(throws), (sides,) * dice), return_counts=True)
    return np.transpose(np.unravel_index(keys, (sides,) * dice)) + 1, ways


def _outcomes(rules: Rules, attack: int, defence: int) -> tuple[Any, Any]:
    """The defender's losses and the number of throws, by [attacker's hand, defender's hand]."""
    attacks, attack_ways = _hands(attack, rules.attacker_sides)
    defences, defence_ways = _hands(defence, rules.defender_sides)
    to_beat = rules.boosted(defences) - (rules.ties == "attacker")
    losses = np.zeros((len(attacks), len(defences)), np.int8)
    for die in range(min(attack, defence)):
        losses += attacks[:, die, None] > to_beat[:, die]
    return losses, np.outer(attack_ways, defence_ways)


@functools.lru_cache(maxsize=4096)
def throw_counts(rules: Rules) -> Any:
    """How many throws cost the defender k armies, by [pairing, k]."""
    counts = np.zeros((PAIRINGS, MAX_DICE + 1), np.int64)
    dice = itertools.product(range(1, rules.attacker_dice + 1), range(1, rules.defender_dice + 1))
    for attack, defence in dice:
        losses, ways = _outcomes(rules, attack, defence)
        counts[pairing(attack, defence)] = np.bincount(losses.ravel(), ways.ravel(), MAX_DICE + 1)
    return counts


def chances(rules: Rules) -> Any:
    counts = throw_counts(rules)
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)


@functools.lru_cache(maxsize=4096)
def cuts(rules: Rules) -> Any:
    """The least 63-bit draw that costs the defender more than k armies, by [k, pairing]."""
    below = throw_counts(rules).cumsum(axis=1).tolist()
    rows = [[-(-b[k] * NEVER // b[-1]) if b[-1] else NEVER for b in below] for k in range(MAX_DICE)]
    return np.array(rows, np.uint64)


@functools.lru_cache(maxsize=16)
def _throws_by_outcome(rules: Rules, attack: int, defence: int) -> tuple[Any, Any]:
    losses, ways = _outcomes(rules, attack, defence)
    order = np.argsort(losses, axis=None, kind="stable")
    return order, ways.ravel()[order].cumsum()


def throw(rules: Rules, attack: int, defence: int, bits: int) -> tuple[list[int], list[int]]:
    """The sorted dice that a 63-bit draw stands for, before any bonus."""
    order, ends = _throws_by_outcome(rules, attack, defence)
    chosen = order[ends.searchsorted(bits * int(ends[-1]) // NEVER, "right")]
    attacks, _ = _hands(attack, rules.attacker_sides)
    defences, _ = _hands(defence, rules.defender_sides)
    return attacks[chosen // len(defences)].tolist(), defences[chosen % len(defences)].tolist()
