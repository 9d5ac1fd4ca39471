"""Find the header and the cells in a text file or a workbook, among titles and comments."""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from playout.contract.parameters import Parameter
from playout.errors import InputError
from playout.inputs import sheets
from playout.inputs.cell_columns import (
    MOST_ROWS_READ,
    NAMES_ROWS,
    Columns,
    Rows,
    as_name,
    columns_of,
    parameter_for,
)
from playout.inputs.numerals import Notation, is_totals
from playout.inputs.sheets import SheetRow, Warn, tidy

_DELIMITERS = ",;\t|"


def sheet_headings(path: Path) -> list[str]:
    """What may be the names of its columns."""
    rows, _ = sheets.read_table(path, _DELIMITERS, lambda top: len(_names_in(top)), lambda _: None)
    return _names_in(rows[: sheets.FIRST_ROWS])


def _names_in(rows: list[SheetRow]) -> list[str]:
    """The fields that could be names, down to the first row of values below any such."""
    names: list[str] = []
    for row in rows:
        fields = [as_name(field) for field in _uncommented(row).fields if field]
        if names and not row.is_comment and any(field[:1].isdigit() for field in fields):
            break
        names += filter(str.isidentifier, fields)
    return names


def _uncommented(row: SheetRow) -> SheetRow:
    return SheetRow(row.line, [tidy(row.fields[0]).lstrip("# "), *row.fields[1:]])


def _header_score(row: SheetRow, parameters: Sequence[Parameter]) -> int:
    """The header names the most parameters. A comment, as NumPy writes, is only a last resort."""
    named = sum(
        parameter_for(tidy(field), parameters) is not None for field in _uncommented(row).fields
    )
    return named if row.is_comment and row.fields[0] != "#" else named * 1000


def _fields(row: SheetRow, columns: Columns) -> Iterator[tuple[Parameter, str]]:
    """The fields that are filled. Text loses only the ' that keeps it from being a formula."""
    for index, field in enumerate(row.fields):
        if (parameter := columns.get(index)) is None:
            continue
        field = re.sub("^'(?=[-=+@])", "", field) if parameter.holds == "text" else tidy(field)
        if field:
            yield parameter, field


def _could_be_cell(row: SheetRow, columns: Columns, width: int) -> bool:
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


def _body(
    rows: list[SheetRow], header: SheetRow, columns: Columns, path: Path, warn: Warn
) -> list[SheetRow]:
    """The rows that are cells. Where a row could be taken either way, say how it was taken."""
    body, width = [], len(header.fields)
    valued = {index: each for index, each in columns.items() if each.description != NAMES_ROWS}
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


def sheet_rows(path: Path, parameters: Sequence[Parameter], warn: Warn) -> Rows:
    score = functools.partial(_header_score, parameters=parameters)
    rows, delimiter = sheets.read_table(
        path, _DELIMITERS, lambda start: max(map(score, start), default=0), warn
    )
    header = max(rows[: sheets.FIRST_ROWS], key=score, default=None)
    if header is None or not score(header):
        names = ", ".join(parameter.name for parameter in parameters)
        raise InputError(f"{path} has no header row. Name its columns from {names}.")
    titles = [tidy(field) for field in _uncommented(header).fields]
    columns = columns_of(titles, parameters, f"{path}, line {header.line}", warn)
    body = _body(rows, header, columns, path, warn)[:MOST_ROWS_READ]
    filled = [list(_fields(row, columns)) for row in body]
    notation = Notation((f for row in filled for p, f in row if p.holds == "numbers"), delimiter)
    try:
        if is_totals([row.fields for row in body], notation, needs_name=True):
            warn(f"{path}, line {body.pop().line}: skipped as a row of totals.")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    for row, fields in zip(body, filled, strict=False):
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
