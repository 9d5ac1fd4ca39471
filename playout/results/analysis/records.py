"""The fields of the records in a list, such as `players.won`, and a row for each record."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from playout.contract.compounds import Keyed, Log, Record, Series
from playout.contract.kinds import Result
from playout.results.stats.fields import Fields

_RECORD = "#record"  # the column that holds a row's record


class RecordField(NamedTuple):
    """A field that each record of a list has."""

    owner: str  # the result that is the list
    kind: Result
    values: pl.Expr  # over the rows that `one_row_each` gives


def _leaves(path: str, field: RecordField) -> Iterator[tuple[str, RecordField]]:
    """Give the fields under their dotted names, those of a record within a record too."""
    if not isinstance(field.kind, Record):
        yield path, field
        return
    for name, kind in field.kind.members.items():
        inner = RecordField(field.owner, kind, field.values.struct.field(name))
        yield from _leaves(f"{path}.{name}", inner)


def all_fields(results: Fields) -> dict[str, RecordField]:
    """Give the fields of all lists of records, by their full names."""
    found: dict[str, RecordField] = {}
    for name, kind in results.items():
        if isinstance(kind, Log) and isinstance(kind.element, Record):
            found.update(_leaves(name, RecordField(name, kind.element, pl.col(_RECORD))))
    return found


def _has_key(kind: Result, key: str) -> bool:
    if isinstance(kind, Log):
        return key == "length"
    if isinstance(kind, Series):
        return bool(re.fullmatch(":".join([r"\d{1,9}"] * kind.name.count("list[")), key))
    return isinstance(kind, Keyed)


def _matches(name: str, path: str, field: RecordField) -> Iterator[RecordField]:
    """Give the field if it has this name, or its item if the name is like `path:key`."""
    if name == path:
        yield field
    elif name.startswith(f"{path}:") and _has_key(field.kind, key := name[len(path) + 1 :]):
        yield RecordField(field.owner, field.kind.item, field.kind.expression(field.values, key))


def field_named(results: Fields, name: str) -> RecordField | None:
    """Find `players.won`, which is also `won` if no other list has such a field."""
    found = [
        match
        for path, field in all_fields(results).items()
        for each in (path, path[len(field.owner) + 1 :])
        for match in _matches(name, each, field)
    ]
    return found[0] if len(found) == 1 else None


def one_row_each(rows: pl.LazyFrame, owner: str | None) -> pl.LazyFrame:
    """Repeat each trial's row for each record in its list `owner`, if one is named.

    A trial that has None for the list keeps one row, in which every field is missing.
    """
    if owner is None:
        return rows
    filled = rows.filter(pl.col(owner).list.len().ne_missing(0))
    return filled.with_columns(pl.col(owner).alias(_RECORD)).explode(_RECORD)
