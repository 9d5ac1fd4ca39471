"""Cells from a table: a CSV or Parquet file, a DataFrame or a list of dicts."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from playout.errors import InputError, unknown
from playout.experiments.inputs import sheets
from playout.experiments.inputs.files import Files

Rows: TypeAlias = Iterator[tuple[str, dict[str, Any]]]  # where a row stands, and its values

_MOST_ROWS_READ = 100_001  # one more than a sweep may have


def read_cells(table: Any, names: Sequence[str], files: Files) -> Rows:
    """One cell a row. An empty field leaves its parameter at the default."""
    if isinstance(table, Sequence) and not isinstance(table, str):
        if not table or not all(isinstance(row, Mapping) for row in table):
            raise InputError('Give cells as a list of dicts, such as [{"goal": 50}].')
        yield from ((f"Cell {number}", dict(row)) for number, row in enumerate(table))
        return
    if isinstance(table, str | os.PathLike):
        path = files.path(os.fspath(table))
        with path.open("rb") as file:
            is_parquet = file.read(4) == b"PAR1"
        rows = _parquet_rows(path, names) if is_parquet else _text_rows(path, names)
    else:
        rows = _frame_rows(table, names, "The table")
    found = False
    for place, row in rows:
        given = {n: v for n, v in row.items() if isinstance(v, list) or v not in (None, "")}
        for value in given.values():
            files.refuse_code_in(str(value), place)
        found = True
        yield place, given
    if not found:
        raise InputError("The table of cells has a header but no rows. Add one row for each cell.")


def _match(heading: str, names: Sequence[str]) -> str | None:
    def key(text: str) -> str:
        return re.sub(r"[\s_-]+", "", text).casefold()

    for candidate in (heading, heading.removeprefix("param_")):
        if candidate in names:
            return candidate
        if similar := [name for name in names if key(name) == key(candidate)]:
            return similar[0]
    return None


def _columns(header: Sequence[str], names: Sequence[str], place: str) -> dict[int, str]:
    """The parameter in each column. The numbering of a run's own cells.parquet is passed over."""
    columns: dict[int, str] = {}
    for index, heading in enumerate(header):
        if not heading or (heading == "cell" and ("cell" not in names or "param_cell" in header)):
            continue
        name = _match(heading, names)
        if name is None and re.fullmatch("(?i)(note|remark|comment)s?", heading):
            continue
        if name is None:
            raise InputError(f"{place}: {unknown('column', heading, names)}")
        if name in columns.values():
            raise InputError(f"{place}: there are two columns for {name}. Remove one.")
        columns[index] = name
    return columns


def _frame_rows(frame: Any, names: Sequence[str], place: str) -> Rows:
    import polars as pl

    try:
        frame = frame.collect() if isinstance(frame, pl.LazyFrame) else pl.DataFrame(frame)
    except (TypeError, ValueError, pl.exceptions.PolarsError):
        raise InputError("Give cells as a file, a DataFrame or a list of dicts.") from None
    columns = _columns(frame.columns, names, place)
    for number, row in enumerate(frame.head(_MOST_ROWS_READ).iter_rows(), 1):
        yield f"{place}, row {number}", {name: row[index] for index, name in columns.items()}


def _parquet_rows(path: Path, names: Sequence[str]) -> Rows:
    import polars as pl

    try:
        frame = pl.read_parquet(path, glob=False, n_rows=_MOST_ROWS_READ)
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{path} is not a readable Parquet file: {error}") from None
    return _frame_rows(frame, names, str(path))


def _text_rows(path: Path, names: Sequence[str]) -> Rows:
    text = sheets.read_text(path)
    start = "\n".join(text.split("\n", 200)[:200])

    def known(row: sheets.Row) -> int:
        return sum(_match(field, names) is not None for field in row.fields)

    # The header is the row that names the most parameters, by whichever delimiter does that.
    candidates = [(row, d) for d in sheets.DELIMITERS for row in sheets.split_rows(start, d, path)]
    if not any(known(row) for row, _ in candidates):
        raise InputError(f"{path} has no header row. Name its columns from {', '.join(names)}.")
    header, delimiter = max(candidates, key=lambda candidate: known(candidate[0]))
    columns = _columns(header.fields, names, f"{path}, line {header.line}")
    body = [row for row in sheets.split_rows(text, delimiter, path) if row.line > header.line]
    body = [row for row in body[:_MOST_ROWS_READ] if row.fields != header.fields]
    for line, fields in sheets.plain_numbers(body, delimiter, path):
        if any(fields[len(header.fields) :]) or _has_headless(fields, header.fields):
            raise InputError(
                f"{path}, line {line} has a value with no heading above it. "
                "Add the heading, or put quotes round a value that holds a comma."
            )
        values = {name: fields[index] for index, name in columns.items() if index < len(fields)}
        yield f"{path}, line {line}", values


def _has_headless(fields: list[str], header: list[str]) -> bool:
    """A first column with no heading is taken for row numbers, as pandas and R write them."""
    return any(
        field and not heading for field, heading in zip(fields[1:], header[1:], strict=False)
    )
