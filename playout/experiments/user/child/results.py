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
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from playout.errors import PlayoutError
from playout.experiments.user import shapes
from playout.experiments.user.shapes import Shape
from playout.support import units

Row: TypeAlias = dict[str, Any]  # of None, numbers, text, and lists, arrays or dicts of numbers

MAX_ITEMS = 100_000  # in a list or a dict
_NUMBERS = frozenset((NoneType, bool, int, float))
_PLAIN = _NUMBERS | {str}
_VALUES = _PLAIN - {NoneType}


class BadResult(PlayoutError):
    """A trial returned what cannot be stored."""


class Labels(NamedTuple):
    texts: list[str]
    codes: Any  # for each value, which of the texts it is

    @classmethod
    def of(cls, values: Iterable[str]) -> "Labels":
        codes: dict[str, int] = {}
        numbers = np.array([codes.setdefault(text, len(codes)) for text in values], np.int64)
        return cls(list(codes), numbers)


class Field(NamedTuple):
    """One field of some trials."""

    type: Any
    values: Any  # one for each trial, or the items of all its lists or dicts
    absent: Any = None  # which trials have None, if any has
    lengths: Any = None  # of each trial's list or dict
    keys: Any = None  # of the dicts' items
    absent_items: Any = None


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
        wanted in (int, float) and isinstance(value, int)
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
        if kind is bool and type(value := row.get(name)) not in (bool, NoneType):
            if value not in (0, 1):
                raise BadResult(
                    f"{name} is declared as bool, and {value!r:.40} is no bool. Return a "
                    "comparison, or declare its real type."
                )
            row[name] = bool(value)
    return row


def _scalars(values: Sequence[Any], name: str) -> Field:
    seen = set(map(type, values))
    kind = max(seen, key=(NoneType, bool, int, float, str).index, default=NoneType)
    absent = np.array([value is None for value in values]) if NoneType in seen else None
    if kind is str:
        return Field(
            str, Labels.of(values if seen == {str} else map(units.as_label, values)), absent
        )
    filled = values if absent is None else [0 if value is None else value for value in values]
    dtype = bool if kind is NoneType else kind
    try:
        return Field(kind, np.fromiter(filled, dtype, len(filled)), absent)
    except OverflowError:  # past 64 bits, a whole number is stored as a float
        try:
            return Field(float, np.array(filled, float), absent)
        except OverflowError:
            raise BadResult(f"{name} is too large for a float. Return its logarithm.") from None


def _field(values: list[Any], name: str) -> Field:
    if all(type(value) is array for value in values):
        wholes = np.frombuffer(bytearray().join(values), np.int64)
        return Field(shapes.compound(list, int), wholes, None, np.array([*map(len, values)]))
    values = [value.tolist() if type(value) is array else value for value in values]
    forms = set(map(type, values)) - {NoneType}
    if not forms & {list, dict}:
        return _scalars(values, name)
    if len(forms) > 1:
        kinds = " and ".join(sorted(form.__name__ for form in forms))
        raise BadResult(f"{name} is of the types {kinds} in different trials. Return one, or None.")
    (form,), present = forms, [value for value in values if value is not None]
    items = _scalars(
        list(itertools.chain(*(map(dict.values, present) if form is dict else present))), name
    )
    return Field(
        shapes.compound(form, items.type),
        items.values,
        np.array([value is None for value in values]) if len(present) < len(values) else None,
        np.array([len(value or ()) for value in values]),
        Labels.of(itertools.chain(*present)) if form is dict else None,
        items.absent,
    )


def fields_of(rows: Sequence[Row]) -> dict[str, Field]:
    """A field that a row lacks is None there."""
    names = dict.fromkeys(itertools.chain.from_iterable(rows))
    return {name: _field([row.get(name) for row in rows], name) for name in names}
