"""The kinds of result that are no single number: labels, series, dicts and errors."""

import itertools
import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from types import NoneType
from typing import Any, NamedTuple

import numpy as np

from playout.contract.kinds import (
    BOOL,
    INT,
    NOTHING,
    SCALARS,
    BadResult,
    Field,
    Result,
    Scalar,
    Tallying,
)
from playout.contract.tally import Sums, Tally
from playout.support import units
from playout.support.arrays import texts_to_arrow, to_arrow, to_numpy
from playout.support.lazy import pa, pl


class Members(dict[str, Any]):
    """The value of a record: its fields have kinds of their own, unlike the items of a dict."""


class Labels(NamedTuple):
    texts: list[str]
    codes: Any  # for each value, which of the texts it is

    @classmethod
    def of(cls, values: Iterable[str]) -> "Labels":
        texts = list(values)
        codes = dict(zip(dict.fromkeys(texts), itertools.count()))
        return cls(list(codes), np.fromiter(map(codes.__getitem__, texts), np.int64, len(texts)))

    def column(self, absent: Any = None) -> Any:
        return texts_to_arrow(self.texts).take(to_arrow(self.codes, absent))


def natural(text: str) -> list[Any]:
    """A key that sorts 2 before 10."""
    parts = re.split(r"((?:^-)?\d+(?:\.\d+)?)", text, flags=re.ASCII)
    return [[float(part) if place % 2 else part for place, part in enumerate(parts)], text]


def _groups(codes: Any, items: Any) -> Iterator[tuple[int, Any]]:
    """The items that are not null, by their codes."""
    if items.null_count:
        codes, items = codes[to_numpy(items.is_valid())], items.drop_null()
    order = np.argsort(codes.astype(np.min_scalar_type(codes.max(initial=0))), kind="stable")
    counts = np.bincount(codes)
    pieces = np.split(to_numpy(items)[order], counts.cumsum()[:-1])
    return ((code, values) for code, values in enumerate(pieces) if len(values))


def _padded(kind: Scalar, sums: Sums | None, count: int, binned: bool) -> Sums:
    """The sums, filled with zeros up to `count` values."""
    sums = sums or Sums()
    return sums + kind.constant(0, count - sums.count, binned) if count > sums.count else sums


class Keyed(Result):
    """A kind of result with a metric for each key, called `name:key`."""

    def metrics(self, name: str, keys: Collection[str]) -> list[str]:
        return [f"{name}:{key}" for key in sorted(keys, key=natural)] or [name]

    def expression(self, column: Any, key: str | None) -> Any:
        return pl.lit(None, self.item.polars) if key is None else self._item(column, key)

    def _item(self, column: Any, key: str) -> Any:
        raise NotImplementedError


class Container(Keyed):
    """A list or a dict, whose items are of the kind `element`."""

    def __init__(self, element: Result) -> None:
        self.name, self.element = f"{self.python.__name__}[{element.name}]", element
        self.item, self.words = element.item, f"a {self.python.__name__}"

    def _wider(self, other: Any) -> Result | None:
        element = self.element.wider(other.element)
        return element and (Counts if self.python is dict else list_of)(element)

    def _lists(self, field: Field, items: Any) -> Any:
        offsets = to_arrow(np.cumsum(np.r_[0, field.lengths], dtype=np.int32))
        mask = None if field.absent is None else to_arrow(field.absent)
        return pa.ListArray.from_arrays(offsets, items, mask=mask)

    def _items(self, field: Field) -> Any:
        return to_arrow(self.element.column(field.values, int(field.lengths.sum())))


class Sparse(Keyed):
    """An absent key counts as 0. Tallies hold only the others, and the trials with any value."""

    def sums(self, tally: Tally, name: str, metric: str, binned: bool) -> Sums:
        count = 0 if metric == name else (tally.metrics.get(name) or Sums()).count
        return _padded(self.item, tally.metrics.get(metric) if count else None, count, binned)


class Label(Sparse):
    """A text. It holds a number as that number's text."""

    name, python, item, rank = "label", str, BOOL, 4

    @property
    def arrow(self) -> Any:
        return pa.string()

    def field(self, values: Sequence[Any], absent: Any) -> Field:
        is_text = set(map(type, values)) == {str}
        return Field(self, Labels.of(values if is_text else map(units.as_label, values)), absent)

    def _column(self, field: Field) -> Any:
        labels = (
            field.values if field.kind == self else self.field(field.values.tolist(), None).values
        )
        return labels.column(field.absent)

    def tally(self, name: str, column: Any, method: Tallying) -> dict[str, Sums]:
        found = column.drop_null().value_counts()
        counts = zip(found.field(0).to_pylist(), found.field(1).to_pylist(), strict=True)
        shares = {f"{name}:{label}": BOOL.constant(1, n, method.binned) for label, n in counts}
        return {name: Sums(len(column) - column.null_count), **shares}

    def _item(self, column: Any, key: str) -> Any:
        return column == pl.lit(key)


class Counts(Sparse, Container):
    """Stored as a list of (key, value), which every reader takes."""

    python = dict

    @property
    def arrow(self) -> Any:
        return pa.list_(pa.struct({"key": pa.string(), "value": self.element.arrow}))

    def _column(self, field: Field) -> Any:
        parts = [field.keys.column(), self._items(field)]
        return self._lists(field, pa.StructArray.from_arrays(parts, ["key", "value"]))

    def plain(self, stored: Any) -> Any:
        return None if stored is None else {entry["key"]: entry["value"] for entry in stored}

    def tally(self, name: str, column: Any, method: Tallying) -> dict[str, Sums]:
        keys, items = column.flatten().flatten()
        keys = keys.dictionary_encode()
        texts, groups = keys.dictionary.to_pylist(), _groups(to_numpy(keys.indices), items)
        found = {
            f"{name}:{texts[code]}": self.item.reduce(values, method) for code, values in groups
        }
        return {name: Sums(len(column) - column.null_count), **found}

    def _item(self, column: Any, key: str) -> Any:
        entry = pl.element().struct
        values = column.list.eval(entry.field("value").filter(entry.field("key") == pl.lit(key)))
        found = values.list.first().fill_null(pl.lit(0).cast(self.item.polars))
        return pl.when(column.is_not_null()).then(found)


class Series(Container):
    """Item i is a metric, over the trials whose list is that long."""

    python = list

    @property
    def arrow(self) -> Any:
        return pa.list_(self.element.arrow)

    def _column(self, field: Field) -> Any:
        return self._lists(field, self._items(field))

    def plain(self, stored: Any) -> Any:
        is_flat = stored is None or self.element.rank >= 0
        return stored if is_flat else list(map(self.element.plain, stored))

    def tally(self, name: str, column: Any, method: Tallying) -> dict[str, Sums]:
        items, lengths = column.flatten(), to_numpy(column.value_lengths().drop_null())
        if not len(items):
            return {}
        if isinstance(self.element, Series):
            places = np.arange(len(items)) - np.repeat(lengths.cumsum() - lengths, lengths)
            rows = _groups(places, to_arrow(np.arange(len(items))))
            tallies = (
                self.element.tally(f"{name}:{n}", items.take(to_arrow(r)), method) for n, r in rows
            )
            return {metric: sums for each in tallies for metric, sums in each.items()}
        if lengths.min() == lengths.max() and not items.null_count:
            table = to_numpy(items).reshape(len(lengths), -1)
            groups: Any = enumerate(_transposed(table))
        else:
            starts = np.repeat(lengths.cumsum() - lengths, lengths)
            groups = _groups(np.arange(len(items)) - starts, items)
        return {f"{name}:{index}": self.item.reduce(values, method) for index, values in groups}

    def _item(self, column: Any, key: str) -> Any:
        for index in key.split(":"):
            column = column.list.get(int(index), null_on_oob=True)
        return column


class Log(Series):
    """A list of labels or of records. Its one metric is its length."""

    def __init__(self, element: Result) -> None:
        super().__init__(element)
        self.item = INT

    def metrics(self, name: str, keys: Collection[str]) -> list[str]:
        return [f"{name}:length"]

    def tally(self, name: str, column: Any, method: Tallying) -> dict[str, Sums]:
        return INT.tally(f"{name}:length", column.value_lengths().cast(pa.int64()), method)

    def expression(self, column: Any, key: str | None) -> Any:
        return column.list.len().cast(pl.Int64)


def list_of(element: Result) -> Series:
    is_numeric = isinstance(element, Scalar) or type(element) is Series
    return (Series if is_numeric else Log)(element)


class Record(Result):
    """An item of a list that has named fields. It is stored as a struct."""

    python, words, item = Members, "a record", NOTHING

    def __init__(self, members: dict[str, Result]) -> None:
        self.members = members
        self.name = "record" + json.dumps({name: kind.name for name, kind in members.items()})

    @property
    def arrow(self) -> Any:
        return pa.struct({name: kind.arrow for name, kind in self.members.items()})

    def _wider(self, other: Any) -> Result | None:
        shared = self.members.keys() & other.members.keys()
        members = self.members | other.members
        members |= {name: self.members[name].wider(other.members[name]) for name in shared}
        return Record(members) if all(members.values()) else None

    def _column(self, field: Field) -> Any:
        count = len(field.absent)
        parts = [
            to_arrow(kind.column(field.values.get(n), count)) for n, kind in self.members.items()
        ]
        return pa.StructArray.from_arrays(parts, list(self.members), mask=to_arrow(field.absent))

    def plain(self, stored: Any) -> Any:
        return stored and Members((n, kind.plain(stored[n])) for n, kind in self.members.items())

    def tally(self, name: str, column: Any, method: Tallying) -> dict[str, Sums]:
        return {}


def _transposed(table: Any) -> Any:
    """Transpose some rows at a time, which stay in the processor's cache."""
    result = np.empty(table.shape[::-1], table.dtype)
    for start in range(0, len(table), 256):
        result[:, start : start + 256] = table[start : start + 256].T
    return result


class Failure(Result):
    """The message of a trial that failed. Its metric is whether the trial did."""

    name, python, item = "error", str, BOOL

    @property
    def arrow(self) -> Any:
        return pa.string()

    def tally(self, name: str, column: Any, method: Tallying) -> dict[str, Sums]:
        count = len(column) - column.null_count
        return {name: BOOL.constant(1, count, method.binned)} if count else {}

    def metrics(self, name: str, keys: Collection[str]) -> list[str]:
        return [name.replace("error", "failed")]

    def sums(self, tally: Tally, name: str, metric: str, binned: bool) -> Sums:
        return _padded(BOOL, tally.metrics.get(name), tally.trials, binned)

    def expression(self, column: Any, key: str | None) -> Any:
        return column.is_not_null()


LABEL, FAILURE = Label(), Failure()
_OF_TYPE: dict[type, Scalar | Label] = {NoneType: NOTHING, **SCALARS, str: LABEL}


def kind_named(name: str) -> Result:
    """The kind that a manifest names. Raises `KeyError` if there is none."""
    if name.startswith("record"):
        members = json.loads(name.removeprefix("record"))
        return Record({member: kind_named(kind) for member, kind in members.items()})
    form, bracket, inner = name.partition("[")
    if bracket:
        return (list_of if form == "list" else Counts)(kind_named(inner.removesuffix("]")))
    return {kind.name: kind for kind in (*_OF_TYPE.values(), FAILURE)}[name]


def field_of(values: Sequence[Any]) -> Field:
    """Gather plain values: None, numbers and texts, or lists, dicts and records of such."""
    types = set(map(type, values))
    absent = np.array([value is None for value in values]) if NoneType in types else None
    if types <= _OF_TYPE.keys():
        kinds = [_OF_TYPE[each] for each in types] or [NOTHING]
        return max(kinds, key=lambda kind: kind.rank).field(values, absent)
    if len(forms := types - {NoneType}) > 1:
        names = " and ".join(sorted(form.__name__ for form in forms))
        raise BadResult(f"is of the types {names} in different trials. Return one, or None.")
    present = [value for value in values if value is not None]
    if forms == {Members}:
        keys = dict.fromkeys(itertools.chain(*present))
        parts = {key: field_of([(value or {}).get(key) for value in values]) for key in keys}
        kind = Record({key: part.kind for key, part in parts.items()})
        return Field(kind, parts, np.array([value is None for value in values]))
    lengths = np.array([len(value or ()) for value in values])
    if forms == {dict}:
        items = field_of(list(itertools.chain(*map(dict.values, present))))
        return Field(
            Counts(items.kind), items, absent, lengths, Labels.of(itertools.chain(*present))
        )
    items = field_of(list(itertools.chain(*present)))
    return Field(list_of(items.kind), items, absent, lengths)
