"""Cells from a table: a CSV, Excel or Parquet file, a DataFrame or a list of dicts."""

import functools
import itertools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from playout.errors import InputError, unknown
from playout.experiments.inputs import sheets
from playout.experiments.inputs.files import Files
from playout.experiments.inputs.numerals import Notation
from playout.experiments.inputs.parameters import Parameter
from playout.experiments.inputs.sheets import Row, Warn, tidy

Rows: TypeAlias = Iterator[tuple[str, dict[str, Any]]]  # where a row stands, and its values
Columns: TypeAlias = dict[int, Parameter]  # by their place in a row

_MOST_ROWS_READ = 100_001  # one more than a sweep may have
_NAMES_ROWS = "names the rows"  # the description of what stands in for an ID column's parameter


def read_cells(table: Any, parameters: Sequence[Parameter], files: Files) -> Rows:
    """One cell a row. An empty field leaves its parameter at the default."""
    if isinstance(table, Sequence) and not isinstance(table, str):
        if not table or not all(isinstance(row, Mapping) for row in table):
            raise InputError('Give cells as a list of dicts, such as [{"goal": 50}].')
        yield from ((f"Cell {number}", dict(row)) for number, row in enumerate(table))
        return
    if isinstance(table, str | os.PathLike):
        path = files.path(os.fspath(table))
        read = _parquet_rows if _is_parquet(path) else _sheet_rows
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


def is_id(heading: object) -> bool:
    """Whether a column that is no parameter names the rows, as `id` and `Sample ID` do."""
    return bool(re.fullmatch(r"(?i)(.*[ _-])?id", str(heading)))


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
        rows, _ = sheets.read_table(path, ",;\t|", lambda top: len(_names_in(top)), lambda _: None)
        found = _names_in(rows[: sheets.FIRST_ROWS])
    names = [_as_name(heading) for heading in found]
    return [*names, *(name.removeprefix("param_") for name in names)]


def _as_name(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", tidy(heading))


def _names_in(rows: list[Row]) -> list[str]:
    """The fields that could be names, down to the first row of values below any such."""
    names: list[str] = []
    for row in rows:
        fields = [_as_name(field) for field in _uncommented(row).fields if field]
        if names and not row.is_comment and any(field[:1].isdigit() for field in fields):
            break
        names += filter(str.isidentifier, fields)
    return names


@functools.lru_cache(maxsize=1024)
def _key(heading: str) -> str:
    return re.sub(r"[\s_-]+", "", heading).casefold()


def _match(heading: str, parameters: Sequence[Parameter]) -> Parameter | None:
    for candidate in (heading, heading.removeprefix("param_")):
        if similar := [each for each in parameters if _key(each.name) == _key(candidate)]:
            return next((each for each in similar if each.name == candidate), similar[0])
    return None


def _columns(
    header: Sequence[str], parameters: Sequence[Parameter], place: str, warn: Warn
) -> Columns:
    """Row numbers are passed over, such as those of a run's own cells.parquet."""
    names, columns = [parameter.name for parameter in parameters], Columns()
    for index, heading in enumerate(header):
        numbers_cells = heading == "cell" and ("cell" not in names or "param_cell" in header)
        if heading in ("", "#") or numbers_cells:
            continue
        parameter = _match(heading, parameters)
        if parameter is None and is_id(heading) and header.count(heading) == 1:
            columns[index] = Parameter(heading, _NAMES_ROWS, None, "text", str)
        elif parameter is None and re.fullmatch("(?i)(note|remark|comment)s?", heading):
            warn(f"{place}: left out the column {heading}, which is no parameter.")
        elif parameter is None:
            raise InputError(f"{place}: {unknown('column', heading, names)}")
        elif any(parameter is each for each in columns.values()):
            raise InputError(f"{place}: there are two columns for {parameter.name}. Remove one.")
        else:
            columns[index] = parameter
    return columns


def _frame(table: Any) -> Any:
    import polars as pl

    try:
        return table.collect() if isinstance(table, pl.LazyFrame) else pl.DataFrame(table)
    except (TypeError, ValueError, pl.exceptions.PolarsError):
        raise InputError("Give cells as a file, a DataFrame or a list of dicts.") from None


def _frame_rows(table: Any, parameters: Sequence[Parameter], place: str, warn: Warn) -> Rows:
    frame = _frame(table)
    columns = _columns(frame.columns, parameters, place, warn)
    for number, row in enumerate(frame.head(_MOST_ROWS_READ).iter_rows(), 1):
        yield f"{place}, row {number}", {p.name: row[index] for index, p in columns.items()}


def _parquet_frame(path: Path) -> Any:
    import polars as pl

    try:
        return pl.read_parquet(path, glob=False, n_rows=_MOST_ROWS_READ)
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{path} is not a readable Parquet file: {error}") from None


def _parquet_rows(path: Path, parameters: Sequence[Parameter], warn: Warn) -> Rows:
    return _frame_rows(_parquet_frame(path), parameters, str(path), warn)


def _uncommented(row: Row) -> Row:
    return Row(row.line, [tidy(row.fields[0]).lstrip("# "), *row.fields[1:]])


def _header_score(row: Row, parameters: Sequence[Parameter]) -> int:
    """The header names the most parameters. A comment, as NumPy writes, is only a last resort."""
    named = sum(_match(tidy(field), parameters) is not None for field in _uncommented(row).fields)
    return named if row.is_comment and row.fields[0] != "#" else named * 1000


def _fields(row: Row, columns: Columns) -> Iterator[tuple[Parameter, str]]:
    """The fields that are filled. Text loses only the ' that keeps it from being a formula."""
    for index, field in enumerate(row.fields):
        if (parameter := columns.get(index)) is None:
            continue
        field = re.sub("^'(?=[-=+@])", "", field) if parameter.holds == "text" else tidy(field)
        if field:
            yield parameter, field


def _could_be_cell(row: Row, columns: Columns, width: int) -> bool:
    fields = list(_fields(row, columns))
    notation = Notation(["0.5"], ",")  # either reading of 1,250 is a number
    try:
        for parameter, field in fields:
            if parameter.reader and parameter.reader.is_optional and field == "None":
                continue
            parameter.parse(notation.plain(field) if parameter.holds == "numbers" else field)
    except InputError:
        return False
    return bool(fields) and not any(row.fields[width:])


def _body(rows: list[Row], header: Row, columns: Columns, path: Path, warn: Warn) -> list[Row]:
    """The rows that are cells. Where a row could be taken either way, say how it was taken."""
    body, width = [], len(header.fields)
    valued = {index: each for index, each in columns.items() if each.description != _NAMES_ROWS}
    doubts: dict[str, list[int]] = {}
    for row in rows:
        doubt, first = "", row.fields[0]
        if row.line <= header.line:
            if row is not header and not row.is_comment and _could_be_cell(row, valued, width):
                doubt = "skipped as a title, above the header"
        elif row.fields == header.fields:
            doubt = "skipped as a repeat of the header"
        elif not row.is_comment:
            body.append(row)
            if not any(tidy(field) for i, field in enumerate(row.fields) if i in valued):
                doubt = "gives no value, so its cell has the defaults"
            elif 0 not in columns and header.fields[0] in ("", "#") and not _is_count(first):
                doubt = "left out the first field, whose column names no parameter"
        elif _could_be_cell(row, valued, width):
            is_quoted, is_full = isinstance(first, sheets.Quoted), width == 1 or any(row.fields[1:])
            if is_full and (is_quoted or not first.startswith("# ")):
                body.append(row)
                doubt = "" if is_quoted else "read as a cell. Start a comment with # and a space"
            else:
                doubt = "skipped as a comment. If it is a cell, move the # out of the first field"
        elif _could_be_cell(_uncommented(row), valued, width):
            doubt = "skipped as a comment. If it is a cell, remove the #"
        if doubt:
            doubts.setdefault(doubt, []).append(row.line)
    for doubt, lines in doubts.items():
        more = f" and {len(lines) - 1:,} more" if lines[1:] else ""
        warn(f"{path}, line {lines[0]}{more}: {doubt}.")
    return body


def _is_count(field: str) -> bool:
    return not field or field.isdigit()


def _sheet_rows(path: Path, parameters: Sequence[Parameter], warn: Warn) -> Rows:
    score = functools.partial(_header_score, parameters=parameters)
    rows, delimiter = sheets.read_table(
        path, ",;\t|", lambda start: max(map(score, start), default=0), warn
    )
    header = max(rows[: sheets.FIRST_ROWS], key=score, default=None)
    if header is None or not score(header):
        names = ", ".join(parameter.name for parameter in parameters)
        raise InputError(f"{path} has no header row. Name its columns from {names}.")
    titles = [tidy(field) for field in _uncommented(header).fields]
    columns = _columns(titles, parameters, f"{path}, line {header.line}", warn)
    body = _body(rows, header, columns, path, warn)[:_MOST_ROWS_READ]
    filled = [list(_fields(row, columns)) for row in body]
    notation = Notation((f for row in filled for p, f in row if p.holds == "numbers"), delimiter)
    for row, fields in zip(body, filled, strict=True):
        place = f"{path}, line {row.line}"
        if _has_headless(row.fields, titles):
            raise InputError(
                f"{place} has a value with no heading above it. "
                "Add the heading, or put quotes round a value that holds a comma."
            )
        try:
            values = {p.name: notation.plain(f) if p.holds == "numbers" else f for p, f in fields}
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        yield place, {name: str(value) for name, value in values.items()}


def _has_headless(fields: list[str], titles: list[str]) -> bool:
    """A first column with no heading is taken for row numbers, as pandas and R write them."""
    pairs = itertools.zip_longest(fields[1:], titles[1:], fillvalue="")
    return any(not heading and tidy(field) for field, heading in pairs)
