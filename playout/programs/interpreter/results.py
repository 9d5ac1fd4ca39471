"""From what trials return to flat NumPy arrays. The child interpreter does this, without Arrow."""

import contextlib
import dataclasses
import decimal
import enum
import itertools
import numbers
import struct
from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from types import NoneType
from typing import Any, TypeAlias

import numpy as np

from playout.contract.compounds import Members, Series, field_of
from playout.contract.kinds import BOOL, FLOAT, INT, BadResult, Field
from playout.contract.shapes import Shape

Row: TypeAlias = dict[str, Any]  # of None, numbers, text, and lists, arrays or dicts of numbers

MAX_ITEMS = 100_000  # in a list or a dict
_NUMBERS = frozenset((NoneType, bool, int, float))
_AS_FLOAT = range(2**63, 2**1023)  # what only a result that is declared as float may round
_PLAIN = _NUMBERS | {str}
_VALUES = _PLAIN - {NoneType}


def _label(value: Any) -> str:
    if isinstance(value, enum.Enum):
        return value.name
    return str(value.item() if isinstance(value, np.generic) else value)


class Unfit(BadResult):
    """A value is of a type that cannot be stored. Beside others that can, it is left out."""


def _leaf(value: Any, name: str, wanted: Any = None) -> Any:
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        value = value.item()
    if type(value) in _PLAIN:
        return value
    if isinstance(value, str | enum.Enum) and not (
        wanted in (INT, FLOAT) and isinstance(value, int)
    ):
        return _label(value)
    if isinstance(value, numbers.Real | decimal.Decimal):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    raise Unfit(
        f"{name} holds a {type(value).__name__}. A result is a number, a flag, a label, None, or "
        "lists, dicts and records of such. Convert it, or return its parts."
    )


def _is_count(values: Iterable[Any]) -> bool:
    """Whether all are numbers, or all flags, so that one kind suits them."""
    kinds = set(map(type, values))
    return kinds <= {bool} or kinds <= {int, float, NoneType}


def _members(value: Any) -> Any:
    """A container's items: a dict or a `Members` by name, or a list. None for anything else."""
    if (names := getattr(value, "_fields", None)) and isinstance(value, tuple):
        return Members(zip(names, value, strict=True))
    if dataclasses.is_dataclass(value) and not isinstance(value, enum.Enum | type):
        return Members((each.name, getattr(value, each.name)) for each in dataclasses.fields(value))
    if isinstance(value, Mapping):
        return {_label(key): item for key, item in value.items()}
    if hasattr(value, "to_dicts"):  # a DataFrame of Polars
        return value.to_dicts()
    if hasattr(value, "iloc"):  # one of pandas, or a Series
        if value.ndim == 1:
            return (
                value.tolist()
                if type(value.index).__name__ == "RangeIndex"
                else _members(value.to_dict())
            )
        is_plain = type(value.index).__name__ == "RangeIndex"
        return value.reset_index(drop=is_plain).to_dict("records")
    if isinstance(value, list | tuple | range | deque):
        return list(value)
    return np.asarray(value).tolist() if hasattr(value, "__array__") and np.ndim(value) else None


def _plain(value: Any, name: str, wanted: Any = None, *, is_item: bool = False) -> Any:
    """A copy in Python's own types, as the next trial may change what was returned."""
    if type(value) is list and 0 < len(value) <= MAX_ITEMS:  # common, so spared the tests below
        if type(value[0]) is int and not is_item:
            with contextlib.suppress(struct.error, TypeError):  # one pass checks and converts
                return array("q", struct.pack(f"{len(value)}q", *value))
        if _NUMBERS.issuperset(map(type, value)):
            return value.copy()
    if type(value) in _PLAIN or (items := _members(value)) is None:
        return _leaf(value, name, wanted)
    if len(items) > MAX_ITEMS:
        raise BadResult(f"{name} has over {MAX_ITEMS:,} items, which is the limit. Thin it out.")
    if isinstance(items, list) and not isinstance(value, tuple):
        return [v if type(v) in _PLAIN else _plain(v, name, is_item=True) for v in items]
    is_tuple, is_open = isinstance(items, list), type(items) is not Members and not is_item
    if is_tuple:
        items = {f"value_{n}" if is_item else str(n): item for n, item in enumerate(items)}
    if is_open and all(
        type(v) in _NUMBERS or isinstance(v, numbers.Number | np.generic) for v in items.values()
    ):
        items = {key: _leaf(item, name) for key, item in items.items()}
        if _is_count(items.values()):
            return list(items.values()) if is_tuple else items
    if not is_item:
        return Members(items)
    if isinstance(value, Counter | defaultdict):
        return {key: _leaf(item, name) for key, item in items.items()}
    return Members((k, _plain(v, name, is_item=True)) for k, v in items.items()) or None


def _spread(fields: Row, declared: Shape, left_out: list[Unfit], prefix: str = "") -> Row:
    """Give each leaf of a record a column of its own, as `ols:est`."""
    row: Row = {}
    for key, value in fields.items():
        name = prefix + key
        try:
            value = value if type(value) in _PLAIN else _plain(value, name, declared.get(name))
        except Unfit as unfit:
            left_out.append(unfit)
        else:
            row |= (
                _spread(value, {}, left_out, f"{name}:")
                if type(value) is Members
                else {name: value}
            )
    return row


def is_nested(row: Row) -> bool:
    """Whether a row came from more than fields of numbers, labels, and flat lists or dicts."""
    items = (item for value in row.values() if type(value) is list for item in value[:1])
    return any(":" in name for name in row) or any(type(item) not in _PLAIN for item in items)


def _fields(result: Any, declared: Shape) -> Row:
    if isinstance(result, tuple):
        names = getattr(result, "_fields", None) or (len(declared) == len(result) and declared)
        return dict(zip(names or (f"value_{n}" for n in itertools.count()), result, strict=False))
    is_count = isinstance(result, Counter | defaultdict)
    if isinstance(result, Mapping) and not is_count and all(type(key) is str for key in result):
        return dict(result)
    if dataclasses.is_dataclass(result) and not isinstance(result, enum.Enum):
        return {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
    if hasattr(result, "iloc") and result.ndim == 1 and all(type(k) is str for k in result.index):
        return dict(result.items())
    return {} if result is None else {"value": result}


def row_of(result: Any, declared: Shape, notes: dict[str, None] | None = None) -> Row:
    """`notes` is told of what is left out."""
    row = {"value": result} if type(result) in _VALUES else _fields(result, declared)
    if not _PLAIN.issuperset(map(type, row.values())):
        row = _spread(row, declared, left_out := list[Unfit]())
        if left_out and (not row or notes is None):
            raise left_out[0]
        for unfit in left_out:
            notes[f"{str(unfit).partition('. ')[0]}, which cannot be stored and is left out"] = None  # type: ignore[index]
    for name, kind in declared.items():
        if kind == BOOL and type(value := row.get(name)) not in (bool, NoneType):
            if value not in (0, 1):
                raise BadResult(
                    f"{name} is declared as bool, and {value!r:.40} is no bool. Return a "
                    "comparison, or declare its real type."
                )
            row[name] = bool(value)
        elif kind == FLOAT and type(value := row.get(name)) is int and abs(value) in _AS_FLOAT:
            row[name] = float(value)
    return row


def _field(values: list[Any], name: str) -> Field:
    if all(type(value) is array for value in values):
        wholes = Field(INT, np.frombuffer(bytearray().join(values), np.int64))
        return Field(Series(INT), wholes, None, np.array([*map(len, values)]))
    try:
        return field_of([value.tolist() if type(value) is array else value for value in values])
    except BadResult as error:
        raise BadResult(f"{name} {error}") from None


def fields_of(rows: Sequence[Row]) -> dict[str, Field]:
    """A field that a row lacks is None there."""
    names = dict.fromkeys(itertools.chain.from_iterable(rows))
    return {name: _field([row.get(name) for row in rows], name) for name in names}
