"""From the fields that trials gave to the columns of a run."""

from collections.abc import Mapping, Sequence
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa

from playout.experiments.contract import NOTES, Columns, Outgrown
from playout.experiments.user import shapes
from playout.experiments.user.child.results import Field, Labels
from playout.experiments.user.shapes import Shape
from playout.support import units
from playout.support.arrays import joined, plain_row, texts_to_arrow, to_arrow

_ARROW = {
    NoneType: pa.float64(),
    bool: pa.bool_(),
    int: pa.int64(),
    float: pa.float64(),
    str: pa.string(),
}


def shape_of(fields: Mapping[str, Field]) -> Shape:
    return {name: field.type for name, field in fields.items()}


def _texts(labels: Labels, absent: Any = None) -> Any:
    return texts_to_arrow(labels.texts).take(to_arrow(labels.codes, absent))


def _items(values: Any, absent: Any, kind: Any) -> Any:
    if isinstance(values, Labels):
        return _texts(values, absent)
    if kind is str:
        return _texts(Labels.of(map(units.as_label, values.tolist())), absent)
    numbers = values.astype(float if kind is NoneType else kind, copy=False)
    return numbers if absent is None else to_arrow(numbers, absent)


def _column(field: Field | None, kind: Any, count: int) -> Any:
    container, item = shapes.split(kind)
    if field is None or field.type is NoneType:
        stored = _ARROW[item]
        if container is dict:
            stored = pa.struct({"key": pa.string(), "value": stored})
        return pa.nulls(count, pa.list_(stored) if container else stored)
    if container is None:
        return _items(field.values, field.absent, item)
    offsets = to_arrow(np.cumsum(np.r_[0, field.lengths], dtype=np.int32))
    items = to_arrow(_items(field.values, field.absent_items, item))
    mask = None if field.absent is None else to_arrow(field.absent)
    if container is dict:
        keys = _texts(field.keys)
        items = pa.StructArray.from_arrays([keys, items], ["key", "value"])
    return pa.ListArray.from_arrays(offsets, items, mask=mask)


def columns_of(fields: Mapping[str, Field], shape: Shape, count: int) -> Columns:
    """Raises `Outgrown` if the shape cannot hold them."""
    if (needed := shapes.joined(shape, shape_of(fields))) != shape:
        raise Outgrown(needed)
    return {name: _column(fields.get(name), kind, count) for name, kind in shape.items()}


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
    """As plain values, in the shape or a wider one."""
    columns = columns_of(fields, shapes.joined(shape, shape_of(fields)), count)
    lists = [column.tolist() for column in columns.values()]
    return [plain_row(dict(zip(columns, row, strict=True))) for row in zip(*lists, strict=True)]
