"""The Risk experiments."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from playout.contract import parameters
from playout.contract.abilities import Distribution, Solvable, WithQuestions, chance_distribution
from playout.contract.experiment import Cell, Columns, InvalidCell, Metric, Replay, Sampler
from playout.contract.kinds import BOOL, INT
from playout.experiments.risk import exact, replay, rules
from playout.experiments.risk.questions import QUESTIONS
from playout.inputs.files import Files
from playout.kernels.lanes import WIDTH, padded
from playout.kernels.risk import battle as risk
from playout.support import units

MAX_ARMIES = 10_000_000
MAX_TERRITORIES = 1_000

_ATTACKERS = "armies risked, NOT counting the one left at home (calculators differ)"
_DICE = (
    parameters.whole("attacker_dice", "most dice that the attacker rolls", 3, 1, risk.MAX_DICE),
    parameters.whole("defender_dice", "most dice that the defender rolls", 2, 1, risk.MAX_DICE),
    parameters.whole("attacker_sides", "faces of the attacker's dice", 6, 2, 100),
    parameters.whole("defender_sides", "faces of the defender's dice", 6, 2, 100),
    parameters.whole("high_bonus", "added to the defender's highest die", 0, -100, 100),
    parameters.whole("low_bonus", "added to the defender's second die", 0, -100, 100),
    parameters.one_of("ties", "who wins equal dice", ("defender", "attacker")),
)
_LOSSES = (
    Metric("attacker_losses", INT, "attacking armies killed"),
    Metric("defender_losses", INT, "defending armies killed"),
)
_KERNEL_COLUMNS = ("conquered", "territories", "attacker_losses", "defender_losses", "rounds")


# A sweep's many cells share a few sets of dice, so these two are worked out once for each set.
@functools.lru_cache(maxsize=4096)
def _misfit(settings: tuple[Any, ...], territories: int) -> str | None:
    """The rule whose list is not as long as the chain, if any. Too many throws are refused."""
    for name, setting in zip(rules.Rules._fields, settings, strict=True):
        if len(rules.as_list(setting)) not in (1, territories):
            return name
    for dice in rules.by_territory(settings, territories):
        dice.check()
    return None


@functools.lru_cache(maxsize=256)
def _tables(settings: tuple[Any, ...], territories: int) -> tuple[Any, Any]:
    """The kernel's `defender_dice` and `limits`."""
    chain = rules.by_territory(settings, territories)
    cuts = np.array([rules.cuts(dice) for dice in chain])
    return np.array([dice.defender_dice for dice in chain]), (cuts - np.uint64(1)).view(np.int64)


class _Risk(Solvable):
    one_round: bool
    remark = "attackers counts the armies risked, not the one left at home."
    batch = WIDTH

    def cell(self, values: dict[str, Any], files: Files) -> Cell:
        territories = len(rules.as_list(values["defenders"]))
        if name := _misfit(rules.settings_of(values), territories):
            raise InvalidCell(
                f"{name}={units.as_text(values[name])} has {len(values[name])} values, but "
                f"defenders={units.as_text(values['defenders'])} has {territories}. "
                "Give one value, or one for each territory."
            )
        return Cell(values)

    @functools.cached_property
    def _rows(self) -> list[tuple[str, int]]:
        """Each metric's name, and its row in the kernel's output."""
        return [(metric.name, _KERNEL_COLUMNS.index(metric.name)) for metric in self.metrics]

    def sampler(self, cell: Cell, seed: int, stop: Any) -> Sampler:
        values = cell.values
        defenders = rules.as_list(values["defenders"])
        battle = (
            values["attackers"],
            values["attacker_dice"],
            np.array(defenders),
            *_tables(rules.settings_of(values), len(defenders)),
            values.get("stop_at", 0),
            self.one_round,
        )

        def play(first: int, count: int) -> Columns:
            out = padded(len(_KERNEL_COLUMNS), count, WIDTH)
            risk.play.call(seed, first, out, *battle)
            columns = {name: out[row, :count] for name, row in self._rows}
            if "conquered" in columns:
                columns["conquered"] = columns["conquered"].astype(bool)
            return columns

        return play

    def replay(self, cell: Cell, seed: int, trial: int) -> Replay:
        replayed = replay.tell(cell, seed, trial, self.one_round)
        return replace(
            replayed, row={metric.name: replayed.row[metric.name] for metric in self.metrics}
        )


class Roll(_Risk):
    name = "risk-roll"
    description = "One round of Risk dice."
    parameters = (
        parameters.whole("attackers", _ATTACKERS, 3, 1, MAX_ARMIES),
        parameters.whole("defenders", "defending armies", 2, 1, MAX_ARMIES),
        *_DICE,
    )
    metrics = _LOSSES
    one_round = True

    def solve(self, cells: Sequence[Cell]) -> list[dict[str, float]]:
        odds = ({m.name: self.distribution(cell, m.name) for m in self.metrics} for cell in cells)
        return [{name: float(d.values @ d.probabilities) for name, d in o.items()} for o in odds]

    def distribution(self, cell: Cell, metric: str) -> Distribution:
        ((defenders, dice),) = rules.chain_of(cell)
        attack = min(cell["attackers"], dice.attacker_dice)
        defence = min(defenders, dice.defender_dice)
        odds = rules.chances(dice)[risk.pairing(attack, defence), : min(attack, defence) + 1]
        chances = odds if metric == "defender_losses" else odds[::-1]
        return Distribution(np.arange(len(odds)), chances)


class Battle(_Risk, WithQuestions):
    name = "risk"
    description = "A Risk attack on one territory, or on a chain of them, until a side has no army."
    parameters = (
        parameters.whole("attackers", _ATTACKERS, 10, 1, MAX_ARMIES),
        parameters.list_of(
            parameters.whole("defenders", "armies in each territory", 10, 1, MAX_ARMIES),
            MAX_TERRITORIES,
        ),
        parameters.whole(
            "stop_at", "break off once this many or fewer can fight", 0, 0, MAX_ARMIES
        ),
        *(
            parameters.list_of(each, MAX_TERRITORIES) if each.name in rules.DEFENDER_RULES else each
            for each in _DICE
        ),
    )
    metrics = (
        Metric("conquered", BOOL, "the whole chain was taken"),
        Metric("territories", INT, "territories taken"),
        *_LOSSES,
        Metric("rounds", INT, "throws of the dice"),
    )
    one_round = False
    questions = QUESTIONS

    def solve(self, cells: Sequence[Cell]) -> list[dict[str, float]]:
        return [{m.name: means[m.name] for m in self.metrics} for means in exact.means(cells)]

    def distribution(self, cell: Cell, metric: str) -> Distribution:
        if metric == "conquered":
            return chance_distribution(self.solve([cell])[0][metric])
        return exact.distribution(cell, metric)

    def solves_quickly(self, cell: Cell) -> bool:
        return bool(cell["attackers"] * sum(cell["defenders"]) <= 1_000_000)


EXPERIMENTS = (Roll(), Battle())
