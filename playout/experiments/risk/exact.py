"""Exact odds for a chain of territories, from the integer counts of throws."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from playout.contract.abilities import Distribution
from playout.contract.experiment import Cell
from playout.errors import InputError
from playout.experiments.frontier import Frontier, too_large
from playout.experiments.risk.rules import Rules, chain_of, chances
from playout.kernels.risk import battle as risk
from playout.kernels.risk import solver

MAX_STATES = 2_500_000_000  # attackers times all defenders
MAX_ATTACKERS = 1_000_000
MAX_DISTRIBUTION_ARMIES = 20_000  # of both sides

# `survivors` counts the attackers alive after conquering the whole chain, and is 0 otherwise.
_LANES = ("conquered", "territories", "attacker_losses", "defender_losses", "rounds", "survivors")


def check_size(attackers: int, defenders: int) -> None:
    if attackers > MAX_ATTACKERS or attackers * defenders > MAX_STATES:
        raise InputError(
            f"{attackers:,} against {defenders:,} is past the limit for exact odds: "
            f"{MAX_ATTACKERS:,} attackers, and {MAX_STATES:,} for attackers times defenders. "
            "Simulate it with `playout run`."
        )


def by_army(
    chain: Sequence[tuple[int, Rules]],
    stop_at: int,
    attackers: int,
    firsts: Sequence[int],
    keep: int = 0,
) -> Iterator[Any]:
    """Means by [attackers, lane], for each of the rising numbers of defenders in territory one.

    A conquest counts only if at least `keep` attackers move into the last territory.
    """
    check_size(attackers, firsts[-1] + sum(defenders for defenders, _ in chain[1:]))
    ring = solver.new_ring(attackers)
    ring[0, keep:, solver.CONQUERED] = 1
    ring[0, :, solver.SURVIVORS] = np.arange(attackers + 1) + len(chain) - 1
    for territory in reversed(range(len(chain))):
        defenders, rules = chain[territory]
        odds, dice = chances(rules), np.array([rules.attacker_dice, rules.defender_dice])
        ring[0, :, solver.TERRITORIES] += 1
        solved = 0
        for wanted in [defenders] if territory else firsts:
            solver.solve_territory(ring, solved + 1, wanted, odds, dice, stop_at)
            solved = wanted
            if not territory:
                yield ring[wanted % len(ring)]
        ring[0, 1:] = ring[solved % len(ring), :-1]  # one army stays in the territory before
        ring[0, 0] = 0


def chance_to_go_on(cell: Cell, territories: int) -> float:
    """The chance of taking these first territories with enough left to attack the next."""
    chain, attackers = chain_of(cell)[:territories], cell["attackers"]
    table = next(by_army(chain, cell["stop_at"], attackers, [chain[0][0]], cell["stop_at"] + 2))
    return min(float(table[attackers, solver.CONQUERED]), 1.0)


def can_win(cell: Cell) -> bool:
    """Whether the attacker's best throw beats the defender's worst in every territory."""
    return all(
        chances(rules)[risk.pairing(rules.attacker_dice, dice), 0] < 1
        for defenders, rules in chain_of(cell)
        for dice in range(1, min(defenders, rules.defender_dice) + 1)
    )


def means(cells: Sequence[Cell]) -> list[dict[str, float]]:
    """Cells that differ only in the attackers and the first defenders share one solve."""
    groups: dict[Any, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, cell in enumerate(cells):
        (first, rules), *rest = chain_of(cell)
        check_size(cell["attackers"], sum(cell["defenders"]))
        groups[((0, rules), *rest), cell["stop_at"]][first].append(index)
    results: list[dict[str, float]] = [{} for _ in cells]
    for (chain, stop_at), by_first in groups.items():
        largest = max(cells[index]["attackers"] for same in by_first.values() for index in same)
        firsts = sorted(by_first)
        for first, table in zip(firsts, by_army(chain, stop_at, largest, firsts), strict=True):
            for index in by_first[first]:
                row = dict(zip(_LANES, table[cells[index]["attackers"]].tolist(), strict=False))
                results[index] = row | {"conquered": min(row["conquered"], 1.0)}
    return results


def distribution(cell: Cell, metric: str) -> Distribution:
    """Play all battles at once, round by round. A state is (defenders killed, attackers killed)."""
    chain, attackers = chain_of(cell), cell["attackers"]
    borders = np.cumsum([defenders for defenders, _ in chain])
    if attackers + borders[-1] > MAX_DISTRIBUTION_ARMIES:
        raise too_large(f"more than {MAX_DISTRIBUTION_ARMIES:,} armies")
    odds = np.array([chances(rules) for _, rules in chain])
    most_dice = np.array([rules.defender_dice for _, rules in chain])
    hits = np.arange(min(cell["attacker_dice"], most_dice.max()) + 1)
    frontier, rounds = Frontier(0, "this battle"), 0
    values, weights = [], []
    while len(frontier.states):
        killed, fallen = np.divmod(frontier.states, attackers + 1)
        taken = borders.searchsorted(killed, "right")
        army = attackers - fallen - taken
        over = (taken == len(chain)) | (army <= cell["stop_at"])
        outcome = {"territories": taken, "attacker_losses": fallen, "defender_losses": killed}
        values.append(outcome.get(metric, np.full(len(over), rounds))[over])
        weights.append(frontier.chances[over])

        killed, fallen, taken, army = (each[~over] for each in (killed, fallen, taken, army))
        attack = np.minimum(army, cell["attacker_dice"])
        defence = np.minimum(borders[taken] - killed, most_dice[taken])
        onward = (killed[:, None] + hits) * (attackers + 1)
        onward += (fallen + np.minimum(attack, defence))[:, None] - hits
        round_odds = odds[taken, risk.pairing(attack, defence), : len(hits)]
        frontier.move_to(onward, frontier.chances[~over, None] * round_odds)
        rounds += 1
    return frontier.distribution(np.concatenate(values), np.concatenate(weights))
