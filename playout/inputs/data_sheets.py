"""A CSV of data, as people save it: find its header, its index, its totals and its decimal mark."""

import contextlib
import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from playout.errors import InputError
from playout.inputs import sheets
from playout.inputs.numerals import Notation, is_number, is_totals
from playout.inputs.sheets import Warn, tidy

_DELIMITERS = ";\t|,"  # a comma last, as it may be a decimal mark
_INDEX = re.compile(r"(Unnamed: 0)?|#")
_COMMENT = re.compile(r"#(?!$|N/A$|[A-Z/0]+[!?]$)")  # not an index's name, nor an error as #REF!
_YEARS = range(1800, 2201)
_MISSING = frozenset({"", "NA", "N/A", "#N/A", "NaN", "nan", "null", "None"})

Fields = list[str]


class DataSheet(NamedTuple):
    names: Fields | None
    columns: list[Fields]  # of plain numbers or of text, with "" for a missing number
    has_index: bool  # as its first column
    is_numeric: list[bool]


def _without_comments(text: str, needs_header: bool) -> list[str]:
    """A comment right above the first numbers is the header, as `numpy.savetxt` writes one."""
    lines = list(io.StringIO(text))
    kept = [n for n, line in enumerate(lines) if not line.startswith(("# ", "#\n"))]
    if needs_header and kept and kept[0] and re.fullmatch(r"[-+.,;|\deE\s]+", lines[kept[0]]):
        kept.insert(0, kept[0] - 1)
    return [lines[n] for n in kept]


def _split(lines: list[str], delimiter: str, path: Path) -> list[Fields]:
    try:
        rows = [*csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t")]
    except csv.Error as error:
        raise InputError(f"{path} cannot be read: {error}. Check its quotes.") from None
    is_one_column = all(len(row) < 2 for row in rows)  # where a blank field is a missing value
    rows = [row for row in rows if any(map(str.strip, row)) or (row and is_one_column)]
    while rows and all(
        len(row) > 1 and not row[-1].strip() for row in rows if len(row) == len(rows[-1])
    ):
        width = len(rows[-1]) - 1
        rows = [row[:width] for row in rows]
    return rows


def _rows(path: Path, needs_header: bool) -> tuple[list[Fields], str]:
    text = sheets.read_text(path).strip("\n")
    if said := re.match(r"sep=(.)\n", text):  # as Excel reads it
        return _split(_without_comments(text[said.end() :], needs_header), said[1], path), said[1]
    last = [line for line in text[-20_000:].split("\n")[-20:] if line.strip() and line[0] != "#"]
    unquoted = [re.sub(r'"[^"]*"', "", line) for line in last]
    is_usual = (sum(each in line for line in unquoted) * 2 > len(last) for each in _DELIMITERS)
    delimiter = next(
        (each for each, is_it in zip(_DELIMITERS, is_usual, strict=True) if is_it), ","
    )
    return _split(_without_comments(text, needs_header), delimiter, path), delimiter


def _is_years(row: Fields) -> bool:
    years = [int(field) for field in map(tidy, row) if field.isdecimal()]
    is_whole = len(years) == len([field for field in row if field.strip()]) > 1
    return is_whole and all(year in _YEARS for year in years) and years == sorted(set(years))


def _is_header(row: Fields, below: Sequence[Fields], path: Path, warn: Warn) -> bool:
    words = [f for f in map(tidy, row) if f not in _MISSING and not is_number(f)]
    counts = [field.strip() for field in row if field.strip()] == [
        str(n) for n in range(len(row) - 1)
    ]
    if words or (below and not row[0].strip() and counts):  # the second is pandas' own
        return True
    if below and _is_years(row) and not any(map(_is_years, below[:5])):
        warn(f"{path}: its first row is taken for a header of years.")
        return True
    return False


def _without_titles(rows: list[Fields], path: Path, warn: Warn) -> list[Fields]:
    """A title is text that stands by itself, above a wider table or above its header."""
    for start, row in enumerate(rows[: sheets.FIRST_ROWS]):
        filled = [field for field in map(tidy, row) if field]
        below = rows[start + 1] if start + 1 < len(rows) else []
        is_alone = len(filled) == 1 and not is_number(filled[0]) and bool(row[0].strip())
        is_above_names = any(f not in _MISSING and not is_number(f) for f in map(tidy, below))
        is_above_numbers = all(map(is_number, map(tidy, rows[-1])))
        is_title = is_alone and (
            len(below) > 2 or (is_above_names and (len(below) > 1 or is_above_numbers))
        )
        if filled and not is_title:
            if any(map(any, rows[:start])):
                warn(f"{path}: what stands above its table is taken for a title.")
            return rows[start:]
    return rows


def _with_decimal_commas(names: Fields | None, rows: list[Fields], path: Path) -> list[Fields]:
    """One column of `12,5` looks like two of whole numbers."""
    pairs = [row for row in rows if len(row) == 2]
    is_plain = all(len(r) <= 2 and re.fullmatch(r"-?\d+", r[0]) for r in rows)
    if not pairs or not is_plain or not all(row[1].isdecimal() for row in pairs):
        return rows
    is_padded = any(row[1].startswith("0") and row[1] != "0" for row in pairs)
    if len(names) == 1 if names else (len(pairs) < len(rows) or is_padded):
        return [[".".join(row)] for row in rows]
    is_even = len({len(row[1]) for row in pairs}) == 1
    if names is None and (is_even or not any(row[1].endswith("0") for row in pairs)):
        first = ",".join(pairs[0])
        raise InputError(
            f"{path}: {first} could be one number with a decimal comma, or two. Put a header "
            "above it, with a name for each column."
        )
    return rows


def _numbers(column: Fields, notation: Notation) -> Fields | None:
    """None if it holds text."""
    with contextlib.suppress(ValueError):
        if not any("_" in field or field[-4:-3] == "." for field in column if float(field) or 1):
            return [field.strip() for field in column]
    fields = ["" if field in _MISSING else field for field in map(tidy, column)]
    if not all(is_number(field) for field in set(fields) - {""}):
        return None
    return list(map(notation.plain, fields))


def read_sheet(path: Path, warn: Warn, *, needs_header: bool) -> DataSheet:
    rows, delimiter = _rows(path, needs_header)
    if not needs_header:
        rows = [row for row in rows if not _COMMENT.match(row[0])]
    if not (rows := _without_titles(rows, path, warn)):
        raise InputError(f"{path} holds no data. Save it again.")
    names = None
    if needs_header or _is_header(rows[0], rows[1:], path, warn):
        names, rows = [*map(tidy, rows[0])], [row for row in rows[1:] if row != rows[0]]
    if delimiter == ",":
        rows = _with_decimal_commas(names, rows, path)
    width = max(map(len, rows), default=len(names or ()))
    if names and len(names) == width - 1 and {len(row) for row in rows} == {width}:
        names = ["", *names]  # as R writes them
    for row in (
        each for each in rows if len(each) > len(names or each) or (not names and len(each) < width)
    ):
        raise InputError(
            f"{path}: the row {delimiter.join(row)!r:.60} has another number of fields than the "
            "rest. Put quotes round a value that holds a comma."
        )
    width = len(names or rows[0])
    rows = [row + [""] * (width - len(row)) for row in rows]
    notation = Notation(
        (tidy(f) for r in rows[: 10 * sheets.FIRST_ROWS] for f in r if is_number(tidy(f))),
        delimiter,
    )
    try:
        if is_totals(rows, notation):
            warn(f"{path}: its last row is left out, as it holds the totals.")
            rows.pop()
        texts = [[row[place] for row in rows] for place in range(width)]
        numbers = [_numbers(column, notation) for column in texts]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    has_index = bool(names and width > 1 and _INDEX.fullmatch(names[0]))
    columns = [text if own is None else own for own, text in zip(numbers, texts, strict=True)]
    return DataSheet(names, columns, has_index, [each is not None for each in numbers])
