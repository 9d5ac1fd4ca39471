"""What the names in an expression stand for: results, metrics, parameters or records' fields."""

import functools
from collections.abc import Iterable
from typing import Any

import polars as pl

from playout.contract.compounds import Label
from playout.errors import InputError, shorten, unknown
from playout.results.analysis import records
from playout.results.analysis.records import RecordField
from playout.results.store import columns
from playout.results.store.folder import Folder
from playout.support.lazy import LazyModule

# Only a command that is given an expression waits for the parser.
exp = LazyModule("sqlglot.expressions")
language = LazyModule("playout.results.analysis.language")
syntax = LazyModule("playout.results.analysis.syntax")


def is_metric(folder: Folder, name: str) -> bool:
    """Whether a name is a metric. Before the first trial, any key may yet turn up."""
    if name in folder.metrics:
        return True
    return not folder.trials_done and folder.manifest.fields.source(name) is not None


def _is_result(folder: Folder, name: str) -> bool:
    return name in folder.manifest.fields or is_metric(folder, name)


def is_parameter(folder: Folder, name: str) -> bool:
    """Whether a name is that of a parameter, and of no result."""
    return name in folder.values[0] and not _is_result(folder, name)


def record_field(folder: Folder, name: str) -> RecordField | None:
    """Find the field of a list's records, unless a result or a parameter has that name."""
    if name in folder.values[0] or _is_result(folder, name):
        return None
    return records.field_named(folder.manifest.fields, name)


def list_among(folder: Folder, names: Iterable[str]) -> str | None:
    """Find the list of records whose fields are among the names. There may be only one."""
    owners = sorted({field.owner for name in names if (field := record_field(folder, name))})
    if len(owners) > 1:
        raise InputError(
            f"{owners[0]} and {owners[1]} are two lists, whose records do not line up. "
            "Use the fields of one at a time."
        )
    return owners[0] if owners else None


def unknown_name(folder: Folder, name: str) -> InputError:
    fields = records.all_fields(folder.manifest.fields)
    return unknown("metric", name, [*folder.metrics, *fields, *folder.swept])


def parsed(text: str, folder: Folder) -> Any:
    """The syntax tree of an expression over a run's names, or None."""
    fields, parameters = folder.manifest.fields, folder.values[0]

    def is_name(name: str) -> bool:
        is_plain = name in fields or name in parameters or name in folder.metrics
        return is_plain or record_field(folder, name) is not None

    def takes_text(name: str) -> bool:
        if name in fields:
            return isinstance(fields[name], Label)
        if name in parameters:
            return any(isinstance(cell[name], str | tuple) for cell in folder.values)
        field = record_field(folder, name)
        return field is not None and isinstance(field.kind, Label)

    return syntax.parse(text, is_name, takes_text)


def names_of(tree: Any) -> list[str]:
    """List the names that a syntax tree uses."""
    return [column.name for column in tree.find_all(exp.Column)]


def parameter_value(folder: Folder, name: str, cell: int) -> Any:
    """Give a parameter's value as a column would hold it."""
    value = folder.values[cell][name]
    return columns.stored(value, folder.manifest.columns.get(name) or columns.kind_of([value]))


def column_of(folder: Folder, name: str, cell: int) -> pl.Expr:
    """Give the values that a name has in a cell's rows."""
    if name in folder.manifest.fields:
        return pl.col(name)
    if is_metric(folder, name):
        return folder.manifest.fields.expression(name)
    if name in folder.values[0]:
        return pl.lit(parameter_value(folder, name, cell)).alias(name)
    if field := record_field(folder, name):
        return field.values.alias(name)
    raise unknown_name(folder, name)


def values_of(folder: Folder, tree: Any, cell: int) -> pl.Expr:
    """Give the values that an expression has in a cell's rows."""
    values: pl.Expr = language.translated(tree, functools.partial(column_of, folder, cell=cell))
    return values


def no_rows(folder: Folder) -> pl.LazyFrame:
    """A table with the run's columns, on which an expression shows most of its mistakes."""
    kinds = {name: kind.polars for name, kind in folder.manifest.fields.items()}
    return pl.LazyFrame(schema={"trial": pl.Int64, **kinds})


def type_of(folder: Folder, tree: Any) -> Any:
    """Give the Polars type of an expression that has a value in each row.

    Raises `TypeError` if the tree is no such expression.
    """
    if tree is None or language.has_aggregate(tree):
        raise TypeError
    rows = records.one_row_each(no_rows(folder), list_among(folder, names_of(tree)))
    try:
        return rows.select(values_of(folder, tree, 0)).collect().dtypes[0]
    except pl.exceptions.PolarsError:
        raise TypeError from None


def row_value(text: str, folder: Folder, purpose: str) -> tuple[Any, Any]:
    """Parse a name or a formula that has one value in each row. Give its tree and Polars type."""
    try:
        dtype = type_of(folder, tree := parsed(str(text), folder))
        if not dtype.is_nested() and names_of(tree):
            return tree, dtype
    except TypeError:
        pass
    fields = records.all_fields(folder.manifest.fields)
    plain = (name for name, field in fields.items() if not field.kind.polars.is_nested())
    raise InputError(
        f"{purpose} needs one value for each trial or record, which {shorten(str(text))!r} is not. "
        f"Give a name such as {next(plain, folder.metric(None))}, or a formula of such names."
    )
