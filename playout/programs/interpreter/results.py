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
from collections.abc import Mapping, Sequence
from types import NoneType
from typing import Any, TypeAlias

import numpy as np

from playout.contract.compounds import Series, field_of
from playout.contract.kinds import BOOL, FLOAT, INT, BadResult, Field
from playout.contract.shapes import Shape

Row: TypeAlias = dict[str, Any]  # of None, numbers, text, and lists, arrays or dicts of numbers

MAX_ITEMS = 100_000  # in a list or a dict
_NUMBERS = frozenset((NoneType, bool, int, float))
_PLAIN = _NUMBERS | {str}
_VALUES = _PLAIN - {NoneType}


def _label(value: Any) -> str:
    if isinstance(value, enum.Enum):
        return value.name
    return str(value.item() if isinstance(value, np.generic) else value)


def _number(value: Any, name: str) -> Any:
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        value = value.item()
    if type(value) in _NUMBERS:
        return value
    if isinstance(value, numbers.Real | decimal.Decimal):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    raise BadResult(
        f"{name} holds a {type(value).__name__}. A result is a number, a flag, a label, None, or a "
        "flat list or dict of numbers. Convert it, or return its parts as fields of their own."
    )


def _plain(value: Any, name: str, wanted: Any) -> Any:
    """A copy in Python's own types, as the next trial may change what was returned."""
    if type(value) is list and 0 < len(value) <= MAX_ITEMS:  # common, so spared the tests below
        if type(value[0]) is int:
            with contextlib.suppress(struct.error, TypeError):  # one pass checks and converts
                return array("q", struct.pack(f"{len(value)}q", *value))
        if _NUMBERS.issuperset(map(type, value)):
            return value.copy()
    if isinstance(value, str | enum.Enum) and not (
        wanted in (INT, FLOAT) and isinstance(value, int)
    ):
        return _label(value)
    if isinstance(value, Mapping):
        items: Any = {_label(key): _number(item, name) for key, item in value.items()}
    elif isinstance(value, list | tuple | range | deque) or np.ndim(value):
        items = value.tolist() if isinstance(value, np.ndarray) else list(value)
        if not _NUMBERS.issuperset(map(type, items)):
            items = [_number(item, name) for item in items]
    else:
        return _number(value, name)
    if len(items) > MAX_ITEMS:
        raise BadResult(f"{name} has over {MAX_ITEMS:,} items, which is the limit. Thin it out.")
    return items


def _fields(result: Any, declared: Shape) -> Row:
    if isinstance(result, tuple):
        names = getattr(result, "_fields", None) or (len(declared) == len(result) and declared)
        return dict(zip(names or (f"value_{n}" for n in itertools.count()), result, strict=False))
    is_count = isinstance(result, Counter | defaultdict)
    if isinstance(result, Mapping) and not is_count and all(type(key) is str for key in result):
        return dict(result)
    if dataclasses.is_dataclass(result) and not isinstance(result, enum.Enum):
        return {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
    return {} if result is None else {"value": result}


def row_of(result: Any, declared: Shape) -> Row:
    row = {"value": result} if type(result) in _VALUES else _fields(result, declared)
    if not _PLAIN.issuperset(map(type, row.values())):
        row = {n: v if type(v) in _PLAIN else _plain(v, n, declared.get(n)) for n, v in row.items()}
    for name, kind in declared.items():
        if kind == BOOL and type(value := row.get(name)) not in (bool, NoneType):
            if value not in (0, 1):
                raise BadResult(
                    f"{name} is declared as bool, and {value!r:.40} is no bool. Return a "
                    "comparison, or declare its real type."
                )
            row[name] = bool(value)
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
