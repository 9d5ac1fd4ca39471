"""The kinds of result that are no single number: labels, series, dicts and errors."""

import re
from collections.abc import Collection, Iterator
from types import GenericAlias, NoneType
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from playout.results.stats.kinds import BOOL, Method, Real, Result, Scalar
from playout.results.stats.tally import Sums, Tally
from playout.support.arrays import to_numpy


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
    """With zeros, up to `count` values."""
    sums = sums or Sums()
    return sums + kind.constant(0, count - sums.count, binned) if count > sums.count else sums


class Nothing(Real):
    """A field that has only ever been None."""

    name = "none"
    python: Any = NoneType


class Keyed(Result):
    """Its metrics are `name:key`."""

    def metrics(self, name: str, keys: Collection[str]) -> list[str]:
        return [f"{name}:{key}" for key in sorted(keys, key=natural)] or [name]

    def expression(self, name: str, metric: str) -> pl.Expr:
        if metric == name:
            return pl.lit(None, self.item.polars)
        return self._item(pl.col(name), metric[len(name) + 1 :])

    def _item(self, column: pl.Expr, key: str) -> pl.Expr:
        raise NotImplementedError


class Sparse(Keyed):
    """An absent key counts as 0. Tallies hold only the others, and the trials with any value."""

    def sums(self, tally: Tally, name: str, metric: str, binned: bool) -> Sums:
        count = 0 if metric == name else (tally.metrics.get(name) or Sums()).count
        return _padded(self.item, tally.metrics.get(metric) if count else None, count, binned)


class Label(Sparse):
    name, python, arrow, polars, item = "label", str, pa.string(), pl.String, BOOL

    def tally(self, name: str, column: Any, method: Method) -> dict[str, Sums]:
        found = column.drop_null().value_counts()
        counts = zip(found.field(0).to_pylist(), found.field(1).to_pylist(), strict=True)
        shares = {f"{name}:{label}": BOOL.constant(1, n, method.binned) for label, n in counts}
        return {name: Sums(len(column) - column.null_count), **shares}

    def _item(self, column: pl.Expr, key: str) -> pl.Expr:
        return column == pl.lit(key)


class Dict(Sparse):
    """Stored as a list of (key, value), which every reader takes."""

    def __init__(self, item: Scalar) -> None:
        self.name, self.item = f"dict[{item.name}]", item
        self.python = GenericAlias(dict, (str, item.python))
        self.arrow = pa.list_(pa.struct({"key": pa.string(), "value": item.arrow}))

    def tally(self, name: str, column: Any, method: Method) -> dict[str, Sums]:
        keys, items = column.flatten().flatten()
        keys = keys.dictionary_encode()
        texts, groups = keys.dictionary.to_pylist(), _groups(to_numpy(keys.indices), items)
        found = {
            f"{name}:{texts[code]}": self.item.reduce(values, method) for code, values in groups
        }
        return {name: Sums(len(column) - column.null_count), **found}

    def _item(self, column: pl.Expr, key: str) -> pl.Expr:
        entry = pl.element().struct
        values = column.list.eval(entry.field("value").filter(entry.field("key") == pl.lit(key)))
        found = values.list.first().fill_null(pl.lit(0).cast(self.item.polars))
        return pl.when(column.is_not_null()).then(found)


class Series(Keyed):
    """Item i is a metric, over the trials whose list is that long."""

    def __init__(self, item: Scalar) -> None:
        self.name, self.item = f"list[{item.name}]", item
        self.python, self.arrow = GenericAlias(list, item.python), pa.list_(item.arrow)

    def tally(self, name: str, column: Any, method: Method) -> dict[str, Sums]:
        items, lengths = column.flatten(), to_numpy(column.value_lengths().drop_null())
        if not len(items):
            return {}
        if lengths.min() == lengths.max() and not items.null_count:
            table = to_numpy(items).reshape(len(lengths), -1)
            groups: Any = enumerate(_transposed(table))
        else:
            starts = np.repeat(lengths.cumsum() - lengths, lengths)
            groups = _groups(np.arange(len(items)) - starts, items)
        return {f"{name}:{index}": self.item.reduce(values, method) for index, values in groups}

    def _item(self, column: pl.Expr, key: str) -> pl.Expr:
        return column.list.get(int(key), null_on_oob=True)


def _transposed(table: Any) -> Any:
    """Some rows at a time, which stay in the processor's cache."""
    result = np.empty(table.shape[::-1], table.dtype)
    for start in range(0, len(table), 256):
        result[:, start : start + 256] = table[start : start + 256].T
    return result


class Failure(Result):
    """The message of a trial that failed. Its metric is whether the trial did."""

    name, python, arrow, polars, item = "error", BaseException, pa.string(), pl.String, BOOL

    def tally(self, name: str, column: Any, method: Method) -> dict[str, Sums]:
        count = len(column) - column.null_count
        return {name: BOOL.constant(1, count, method.binned)} if count else {}

    def metrics(self, name: str, keys: Collection[str]) -> list[str]:
        return [name.replace("error", "failed")]

    def sums(self, tally: Tally, name: str, metric: str, binned: bool) -> Sums:
        return _padded(BOOL, tally.metrics.get(name), tally.trials, binned)

    def expression(self, name: str, metric: str) -> pl.Expr:
        return pl.col(name).is_not_null()
