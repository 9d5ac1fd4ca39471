"""From the fields that trials gave to the columns of a run."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from playout.contract import shapes
from playout.contract.experiment import NOTES, Columns, Outgrown
from playout.contract.kinds import Field
from playout.contract.shapes import Shape, shape_of
from playout.support.arrays import joined, to_arrow


def columns_of(fields: Mapping[str, Field], shape: Shape, count: int) -> Columns:
    """Turn fields into the columns of a shape. Raises `Outgrown` if it cannot hold them."""
    if (needed := shapes.joined(shape, shape_of(fields))) != shape:
        raise Outgrown(needed)
    return {name: kind.column(fields.get(name), count) for name, kind in shape.items()}


def interleaved(pieces: Sequence[Columns], places: Any = None) -> Columns:
    """The rows of all pieces. Those after the first piece's go to `places`, or else to the end."""
    whole = {name: joined([piece[name] for piece in pieces]) for name in pieces[0]}
    if places is None:
        return whole
    count = len(next(iter(whole.values())))
    order = np.argsort(np.r_[np.delete(np.arange(count), places), places])
    taken = {name: each for name, each in whole.items() if name != NOTES}
    return whole | {
        n: c[order] if isinstance(c, np.ndarray) else c.take(to_arrow(order))
        for n, c in taken.items()
    }


def rows_of(
    fields: Mapping[str, Field], count: int, shape: Shape = shapes.UNKNOWN
) -> list[dict[str, Any]]:
    """The rows as plain values, in the shape or a wider one."""
    shape = shapes.joined(shape, shape_of(fields))
    columns = columns_of(fields, shape, count)
    lists = [list(map(kind.plain, columns[name].tolist())) for name, kind in shape.items()]
    return [dict(zip(shape, row, strict=True)) for row in zip(*lists, strict=True)]
