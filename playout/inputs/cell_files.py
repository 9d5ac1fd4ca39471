"""Cells from a table: a CSV, Excel or Parquet file, a DataFrame or a list of dicts."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from playout.contract.parameters import Parameter
from playout.errors import InputError
from playout.inputs.cell_columns import MOST_ROWS_READ, Rows, as_name, columns_of
from playout.inputs.cell_sheets import sheet_headings, sheet_rows
from playout.inputs.files import Files
from playout.inputs.sheets import Warn


def read_cells(table: Any, parameters: Sequence[Parameter], files: Files) -> Rows:
    """One cell a row. An empty field leaves its parameter at the default."""
    if isinstance(table, Sequence) and not isinstance(table, str):
        if not table or not all(isinstance(row, Mapping) for row in table):
            raise InputError('Give cells as a list of dicts, such as [{"goal": 50}].')
        yield from ((f"Cell {number}", dict(row)) for number, row in enumerate(table))
        return
    if isinstance(table, str | os.PathLike):
        path = files.path(os.fspath(table))
        read = _parquet_rows if _is_parquet(path) else sheet_rows
        rows = read(path, parameters, files.warn)
    else:
        rows = _frame_rows(table, parameters, "The table", files.warn)
    found = False
    for place, row in rows:
        given = {n: v for n, v in row.items() if v is not None and not _is_blank(v)}
        for value in given.values():
            files.refuse_code_in(str(value), place)
        found = True
        yield place, given
    if not found:
        raise InputError("The table of cells has a header but no rows. Add one row for each cell.")


def _is_blank(value: Any) -> bool:
    return isinstance(value, str) and not value


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def headings(table: Any, files: Files) -> list[str]:
    """What may be the names of a table's columns, for when the parameters are not yet known."""
    if isinstance(table, Sequence) and not isinstance(table, str):
        return [name for row in table if isinstance(row, Mapping) for name in row]
    if not isinstance(table, str | os.PathLike):
        found = _frame(table).columns
    elif _is_parquet(path := files.path(os.fspath(table))):
        found = _parquet_frame(path).columns
    else:
        found = sheet_headings(path)
    names = [as_name(heading) for heading in found]
    return [*names, *(name.removeprefix("param_") for name in names)]


def _frame(table: Any) -> Any:
    import polars as pl

    try:
        return table.collect() if isinstance(table, pl.LazyFrame) else pl.DataFrame(table)
    except (TypeError, ValueError, pl.exceptions.PolarsError):
        raise InputError("Give cells as a file, a DataFrame or a list of dicts.") from None


def _frame_rows(table: Any, parameters: Sequence[Parameter], place: str, warn: Warn) -> Rows:
    frame = _frame(table)
    columns = columns_of(frame.columns, parameters, place, warn)
    for number, row in enumerate(frame.head(MOST_ROWS_READ).iter_rows(), 1):
        yield f"{place}, row {number}", {p.name: row[index] for index, p in columns.items()}


def _parquet_frame(path: Path) -> Any:
    import polars as pl

    try:
        return pl.read_parquet(path, glob=False, n_rows=MOST_ROWS_READ)
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{path} is not a readable Parquet file: {error}") from None


def _parquet_rows(path: Path, parameters: Sequence[Parameter], warn: Warn) -> Rows:
    return _frame_rows(_parquet_frame(path), parameters, str(path), warn)
