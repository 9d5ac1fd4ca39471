"""The questions that Risk players ask, answered exactly."""

from collections.abc import Iterator, Mapping
from typing import Any

from playout.contract.abilities import Answer, GameQuestion
from playout.contract.experiment import Cell, Experiment
from playout.errors import InputError
from playout.experiments.risk import exact
from playout.experiments.risk.rules import chain_of
from playout.inputs.files import Files
from playout.inputs.sweeps import sweep
from playout.kernels.risk.solver import CONQUERED, SURVIVORS
from playout.support import units


def _by_army(cell: Cell, attackers: int, territories: int | None = None) -> Any:
    chain = chain_of(cell)[:territories]
    return next(exact.by_army(chain, cell["stop_at"], attackers, [chain[0][0]]))


def odds(battle: Experiment, parameters: Any) -> Answer:
    """For each territory of a chain, the chance of attacking it and that of taking it."""
    cells = sweep(battle, parameters, None, Files()).cells

    def rows() -> Iterator[tuple[Any, ...]]:
        for number, cell in enumerate(cells):
            attackers, defenders = cell["attackers"], cell["defenders"]
            exact.check_size(attackers, sum(defenders) * (len(defenders) + 1) // 2)
            reached = float(attackers > cell["stop_at"])
            for territory, guard in enumerate(defenders, 1):
                means = _by_army(cell, attackers, territory)[attackers]
                taken = min(means[CONQUERED], 1.0)
                survivors = means[SURVIVORS] / taken if taken else None
                yield number, territory, guard, reached, taken, survivors
                if territory < len(defenders):
                    reached = exact.chance_to_go_on(cell, territory)

    columns = {
        "territory": int,
        "held_by": int,
        "attacked": float,
        "taken": float,
        "survivors": float,
    }
    return Answer([cell.values for cell in cells], columns, rows())


def needed(battle: Experiment, parameters: Any, wanted: float | str = 0.5) -> Answer:
    """The fewest attackers that take the whole chain with at least this chance."""
    if isinstance(parameters, Mapping) and "attackers" in parameters:
        raise InputError("The number of attackers is the answer here. Leave attackers out.")
    chance = units.share("The chance", wanted, 1e-6, 0.999999)
    cells, rows = sweep(battle, parameters, None, Files()).cells, []
    for number, cell in enumerate(cells):
        most = sum(cell["defenders"]) + len(cell["defenders"]) + cell["stop_at"] + 8
        while (means := _by_army(cell, most))[:, CONQUERED].max() < chance - 1e-12:
            if most >= exact.MAX_ATTACKERS or not exact.can_win(cell):
                raise InputError(
                    "No army that can be solved has that chance against "
                    f"{units.as_text(cell['defenders'])} with these dice. Ask for a lower chance."
                )
            most = min(2 * most, exact.MAX_ATTACKERS)
        attackers = int((means[:, CONQUERED] >= chance - 1e-12).argmax())
        conquered = means[attackers, CONQUERED]
        rows.append((number, chance, attackers, conquered, means[attackers, SURVIVORS] / conquered))
    rules = [{n: v for n, v in cell.values.items() if n != "attackers"} for cell in cells]
    columns = {"chance": float, "attackers": int, "conquered": float, "survivors": float}
    return Answer(rules, columns, rows)


QUESTIONS = {"odds": GameQuestion(odds), "needed": GameQuestion(needed, ("wanted",))}
