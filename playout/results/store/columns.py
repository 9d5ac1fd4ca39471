"""Parameters as columns of a table."""

import itertools
import operator
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from playout.contract.kinds import FLOAT, INT, SCALARS, TEXT, Kind
from playout.support import units


def unwrapped(value: Any) -> Any:
    return value[0] if isinstance(value, tuple) and len(value) == 1 else value


def kind_of(values: Iterable[Any]) -> Kind:
    """A list parameter is a number where every cell has one item, and else text."""
    kinds: set[Kind] = {SCALARS.get(type(unwrapped(value)), TEXT) for value in values}
    if kinds == {INT, FLOAT}:
        return FLOAT
    return kinds.pop() if len(kinds) == 1 else TEXT


def stored(value: Any, kind: Kind) -> Any:
    return units.as_text(value) if kind == TEXT else kind.python(unwrapped(value))


def labels(
    names: Collection[str], taken: Collection[str], prefix: str = "param_"
) -> dict[str, str]:
    """Each parameter's heading in a table whose other columns are `taken`."""
    headings = {}
    for name in names:
        heading = name
        while heading in taken or (heading != name and heading in names):
            heading = prefix + heading
        headings[name] = heading
    return headings


def _column(name: str, values: list[Any]) -> pl.Series:
    identities = list(map(id, values))  # a sweep repeats the same few objects
    distinct = dict(zip(identities, values, strict=True))
    kind = kind_of(distinct.values())
    forms = {key: stored(value, kind) for key, value in distinct.items()}
    return pl.Series(name, list(map(forms.__getitem__, identities)), kind.polars)


def parameter_frame(cells: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
    return pl.DataFrame([_column(name, [cell[name] for cell in cells]) for name in cells[0]])


def with_parameters(
    cells: Sequence[Mapping[str, Any]], rows: Iterable[Sequence[Any]], schema: Mapping[str, Any]
) -> pl.DataFrame:
    """A table of the parameters, the schema's fields and `cell`. Each row starts with its cell."""
    table = pl.DataFrame(list(rows), {"cell": pl.Int64, **schema}, orient="row")
    return beside(parameter_frame(cells), table)


def beside(parameters: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    """The parameters of each row's `cell`, then the table's other columns, then `cell`."""
    parameters = parameters.rename(labels(parameters.columns, table.columns))
    columns = [column.gather(table["cell"]) for column in parameters]
    return pl.DataFrame([*columns, *table.select(pl.exclude("cell"), "cell")])


def varying(cells: Sequence[Mapping[str, Any]]) -> list[str]:
    return [
        name
        for name, first in cells[0].items()
        if any(map(operator.ne, map(operator.itemgetter(name), cells), itertools.repeat(first)))
    ]


def cell_names(cells: Sequence[Mapping[str, Any]]) -> list[str]:
    """For each cell, the `name=value` words that tell it from the others."""
    names = varying(cells)
    return [units.assignments({name: cell[name] for name in names}) or "cell 0" for cell in cells]
