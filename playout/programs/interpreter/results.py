"""From what trials return to flat NumPy arrays. The child interpreter does this, without Arrow."""

import dataclasses
import decimal
import enum
import functools
import itertools
import numbers
import struct
from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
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
_COUNTED, _TEXT = frozenset((NoneType, int, float)), frozenset((str,))
_COUNTERS = Counter, defaultdict
_NUMPY_SCALARS: dict[type, type] = {np.float64: float, np.int64: int, np.bool_: bool}
_WHOLE_VALUES = frozenset((list, np.ndarray, *_NUMPY_SCALARS, *_COUNTERS))  # which have no fields
_TYPE_CODES = {np.dtype(np.int64): "q", np.dtype(np.float64): "d"}
_PACKED = {"B": INT, "q": INT, "d": FLOAT}  # by an array's type code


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
    if type(value) is list or (type(value) is dict and _TEXT.issuperset(map(type, value))):
        return value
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


def _packed_wholes(values: list[Any]) -> "array[int]":
    try:
        return array("B", bytearray(values))  # which is several times as quick
    except ValueError:
        return array("q", struct.pack(f"{len(values)}q", *values))


def _quick_list(value: list[Any], is_item: bool) -> Any:
    if not 0 < len(value) <= MAX_ITEMS:
        return None
    if type(value[0]) is int and not is_item:
        try:  # one pass checks and converts
            return _packed_wholes(value)
        except (struct.error, TypeError):
            pass
    return value.copy() if _PLAIN.issuperset(map(type, value)) else None


def _quick_array(value: Any, is_item: bool) -> Any:
    if value.ndim != 1 or not 0 < len(value) <= MAX_ITEMS or value.dtype.kind not in "bif":
        return None
    code = _TYPE_CODES.get(value.dtype)
    if code and not is_item:
        return array(code, value.tobytes())
    return value.tolist() if value.itemsize <= 8 else None


def _quick_packed(value: "array[Any]", is_item: bool) -> Any:
    return (
        value[:]
        if value.typecode in _PACKED and 0 < len(value) <= MAX_ITEMS and not is_item
        else None
    )


def _quick_dict(value: dict[Any, Any], is_item: bool) -> Any:
    if not 0 < len(value) <= MAX_ITEMS or not _TEXT.issuperset(map(type, value)):
        return None
    if (type(value) is not dict or not is_item) and _COUNTED.issuperset(map(type, value.values())):
        return dict(value)
    return None


# What `_plain` gives for the commonest values, by their types. None leaves a value to its tests.
_QUICK: dict[type, Callable[[Any, bool], Any]] = {
    list: _quick_list,
    array: _quick_packed,
    np.ndarray: _quick_array,
    **dict.fromkeys((dict, *_COUNTERS), _quick_dict),
}


def _plain(value: Any, name: str, wanted: Any = None, *, is_item: bool = False) -> Any:
    """A copy in Python's own types, as the next trial may change what was returned."""
    if convert := _NUMPY_SCALARS.get(type(value)):
        return convert(value)
    if (quick := _QUICK.get(type(value))) and (copy := quick(value, is_item)) is not None:
        return copy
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
    copies = {
        k: v if type(v) in _PLAIN else _plain(v, name, is_item=True) for k, v in items.items()
    }
    return Members(copies) or None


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


@functools.cache
def _positions(count: int) -> list[str]:
    return [f"value_{n}" for n in range(count)]


def _fields(result: Any, declared: Shape) -> Row:
    if type(result) is dict and _TEXT.issuperset(map(type, result)):
        return result.copy()
    if isinstance(result, tuple):
        names = getattr(result, "_fields", None) or (len(declared) == len(result) and declared)
        # `strict` would send zip down its slow way with keywords, for every trial.
        return dict(zip(names or _positions(len(result)), result))  # noqa: B905
    if type(result) in _WHOLE_VALUES:
        return {"value": result}
    is_count = isinstance(result, _COUNTERS)
    if isinstance(result, Mapping) and not is_count and all(type(key) is str for key in result):
        return dict(result)
    if dataclasses.is_dataclass(result) and not isinstance(result, enum.Enum):
        return {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
    if hasattr(result, "iloc") and result.ndim == 1 and all(type(k) is str for k in result.index):
        return dict(result.items())
    return {} if result is None else {"value": result}


def _copy_quickly(row: Row) -> bool:
    """Put copies in Python's own types in place of a row's values. Gives whether all were quick."""
    for name, value in row.items():
        if (kind := type(value)) in _PLAIN:
            continue
        if convert := _NUMPY_SCALARS.get(kind):
            row[name] = convert(value)
        elif (quick := _QUICK.get(kind)) and (copy := quick(value, False)) is not None:
            row[name] = copy
        else:
            return False
    return True


def row_of(result: Any, declared: Shape, notes: dict[str, None] | None = None) -> Row:
    """`notes` is told of what is left out."""
    row = {"value": result} if type(result) in _VALUES else _fields(result, declared)
    if not _copy_quickly(row):
        row = _spread(row, declared, left_out := list[Unfit]())
        if left_out and (not row or notes is None):
            raise left_out[0]
        for unfit in left_out:
            notes[f"{str(unfit).partition('. ')[0]}, which cannot be stored and is left out"] = None  # type: ignore[index]
    for name, kind in declared.items():
        if type(value := row.get(name)) is kind.python or value is None or kind.rank < 0:
            continue
        if kind == BOOL:
            if value not in (0, 1):
                raise BadResult(
                    f"{name} is declared as bool, and {value!r:.40} is no bool. Return a "
                    "comparison, or declare its real type."
                )
            row[name] = bool(value)
        elif kind == FLOAT and type(value) is int and abs(value) in _AS_FLOAT:
            row[name] = float(value)
    return row


def _field(values: list[Any], name: str) -> Field:
    is_packed = array in (types := set(map(type, values)))
    codes = {each.typecode for each in values} if types == {array} else set()
    if len(kinds := {_PACKED[code] for code in codes}) == 1:
        pieces = [array(codes.pop(), b"".join(values))] if len(codes) == 1 else values
        items = Field(kind := kinds.pop(), np.concatenate(pieces))  # a column widens bytes
        return Field(Series(kind), items, None, np.array([*map(len, values)]))
    if is_packed:
        values = [value.tolist() if type(value) is array else value for value in values]
    try:
        return field_of(values)
    except BadResult as error:
        raise BadResult(f"{name} {error}") from None


def fields_of(rows: Sequence[Row]) -> dict[str, Field]:
    """A field that a row lacks is None there."""
    names = dict.fromkeys(itertools.chain.from_iterable(rows))
    return {name: _field([row.get(name) for row in rows], name) for name in names}
