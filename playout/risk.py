"""The questions that Risk players ask, answered exactly. Parameters are those of `risk`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from playout import experiments, units
from playout.errors import InputError
from playout.experiments.contract import Cell
from playout.experiments.files import Files
from playout.experiments.risk import exact
from playout.experiments.risk.rules import chain_of
from playout.experiments.sweeps import sweep
from playout.kernels.risk_solver import CONQUERED, SURVIVORS
from playout.results.columns import with_parameters
from playout.signals import interruptibly

__all__ = ["needed", "odds"]


def _cells(parameters: Any) -> Sequence[Cell]:
    return sweep(experiments.built_in("risk"), parameters, None, Files()).cells


def _by_army(cell: Cell, attackers: int, territories: int | None = None) -> Any:
    chain = chain_of(cell)[:territories]
    return interruptibly(exact.by_army(chain, cell["stop_at"], attackers, [chain[0][0]]).__next__)


def odds(parameters: Any = None) -> pl.DataFrame:
    """For each territory of a chain, the chance of attacking it and that of taking it.

    `survivors` is how many attackers to expect alive once it is taken, those that hold the earlier
    territories included.
    """
    cells = _cells(parameters)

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

    schema: dict[str, Any] = {"territory": pl.Int64, "held_by": pl.Int64}
    schema |= dict.fromkeys(("attacked", "taken", "survivors"), pl.Float64)
    return interruptibly(lambda: with_parameters([cell.values for cell in cells], rows(), schema))


def needed(parameters: Any = None, *, chance: float | str = 0.5) -> pl.DataFrame:
    """The fewest attackers that take the whole chain with at least this chance."""
    if isinstance(parameters, Mapping) and "attackers" in parameters:
        raise InputError("The number of attackers is the answer here. Leave attackers out.")
    in_percent = isinstance(chance, str) and chance.endswith("%")
    share = f"{str(chance)[:-1]}e-2" if in_percent else chance
    wanted = units.real("The chance", share, 1e-6, 0.999999)
    cells, rows = _cells(parameters), []
    for number, cell in enumerate(cells):
        most = sum(cell["defenders"]) + len(cell["defenders"]) + cell["stop_at"] + 8
        while (means := _by_army(cell, most))[:, CONQUERED].max() < wanted - 1e-12:
            if most >= exact.MAX_ATTACKERS or not exact.can_win(cell):
                raise InputError(
                    "No army that can be solved has that chance against "
                    f"{units.as_text(cell['defenders'])} with these dice. Ask for a lower chance."
                )
            most = min(2 * most, exact.MAX_ATTACKERS)
        attackers = int((means[:, CONQUERED] >= wanted - 1e-12).argmax())
        conquered = means[attackers, CONQUERED]
        rows.append((number, wanted, attackers, conquered, means[attackers, SURVIVORS] / conquered))
    rules = [{n: v for n, v in cell.values.items() if n != "attackers"} for cell in cells]
    schema = {
        "chance": pl.Float64,
        "attackers": pl.Int64,
        "conquered": pl.Float64,
        "survivors": pl.Float64,
    }
    return with_parameters(rules, rows, schema)
