"""Values of any kind in a cell, whose record and rows hold only numbers, text and tuples."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from playout.contract.experiment import Cell
from playout.inputs.files import Files
from playout.programs.reach.code import UserCode


class Labelled(str):
    """The label that a row shows, which holds the item that the function is given."""

    item: Any
    table: Any  # the item as an array that is stored with the run, if it is data
    code: Sequence[UserCode]  # of the functions that the item is or holds

    def __new__(
        cls, label: str, item: Any = None, table: Any = None, code: Sequence[UserCode] = ()
    ) -> Self:
        labelled = super().__new__(cls, label)
        labelled.item, labelled.table, labelled.code = item, table, code
        return labelled


class OwnDefault(str):
    """Stands for a default that stays in the user's code, so it is neither stored nor sent."""


class ListItems(tuple[Any, ...]):
    """Items that arrive as a list."""


class ArrayItems(tuple[Any, ...]):
    """Items that arrive as an array."""


NONE = Labelled("None")
OWN_DEFAULT = OwnDefault("default")


def code_key(name: str, number: int) -> str:
    """Where a cell keeps the code of a parameter's function of this number."""
    return f"{name}.{number}" if number else name


def cell_of(values: dict[str, Any], files: Files) -> Cell:
    """The cell of checked values, with the data and code that they hold."""
    held = {name: value for name, value in values.items() if isinstance(value, Labelled)}
    return Cell(
        values,
        {name: value.table for name, value in held.items() if value.table is not None},
        {code_key(n, i): code for n, value in held.items() for i, code in enumerate(value.code)},
    )


def argument(value: Any) -> Any:
    """The object that a checked value stands for."""
    if isinstance(value, ListItems):
        return list(value)
    if isinstance(value, ArrayItems):
        value = np.array(value)
    elif isinstance(value, Labelled):
        value = value.item
    if isinstance(value, np.ndarray):
        value = value.view()
        value.flags.writeable = False
    return value


def arguments(cell: Cell) -> dict[str, Any]:
    """What to call the function with, by name. An `OwnDefault` is left for Python to supply."""
    return {n: argument(v) for n, v in cell.values.items() if not isinstance(v, OwnDefault)}
