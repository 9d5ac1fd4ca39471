"""The questions that Risk players ask, answered exactly. Parameters are those of `risk`."""

import polars as pl

from playout.engine.questions import ask
from playout.support.hints import Parameters

__all__ = ["needed", "odds"]


def odds(parameters: Parameters | None = None) -> pl.DataFrame:
    """For each territory of a chain, the chance of attacking it and that of taking it.

    Args:
        parameters: Values by name, which may sweep.

    Returns:
        A row for each cell and territory. `survivors` is how many attackers to expect alive once
        it is taken, those that hold the earlier territories included.

    >>> odds({"attackers": 10, "defenders": (3, 2, 1)})["taken"].round(2).to_list()
    [0.98, 0.9, 0.82]
    """
    return ask("risk", "odds", parameters)


def needed(parameters: Parameters | None = None, *, chance: float | str = 0.5) -> pl.DataFrame:
    """The fewest attackers that take the whole chain with at least this chance.

    Args:
        parameters: Values by name, which may sweep. `attackers` is left out.
        chance: Such as 0.9 or `"90%"`.

    Returns:
        A row for each cell: the `attackers`, their chance of `conquered`, and the `survivors`.

    >>> needed({"defenders": 10})["attackers"].item()
    10
    """
    return ask("risk", "needed", parameters, wanted=chance)
