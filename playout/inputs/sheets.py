"""Text files and workbooks, as rows of fields."""

import contextlib
import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeAlias

from playout.errors import InputError
from playout.inputs.workbooks import Number, is_workbook, read_sheets

Warn: TypeAlias = Callable[[str], None]

MAX_BYTES = 50_000_000
FIRST_ROWS = 200  # in which a table must begin
_ENCODINGS = "utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A)")  # but not a spreadsheet's error, such as #DIV/0!
_TYPOGRAPHY = str.maketrans(
    {"\u2212": "-", "\u2013": "-", "\u201c": '"', "\u201d": '"', "\u2019": "'"}
    | dict.fromkeys("\u00a0\u202f\u2009", " ")
    | dict.fromkeys("\ufeff\u200b\x1a")
)


class Quoted(str):
    """A field that stood in quotes, so that its spaces or its # are meant."""


class SheetRow(NamedTuple):
    line: int
    fields: list[str]

    @property
    def is_comment(self) -> bool:
        return bool(_COMMENT.match(tidy(self.fields[0])))


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB. Split it.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def read_text(path: Path) -> str:
    """A file's text, whatever its encoding and line ends."""
    import chardet

    data, text = read_bytes(path), "\0"
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    with contextlib.suppress(UnicodeError):
        text = data.decode(found["encoding"] or "ascii")
    if "\0" in text:
        raise InputError(f"{path} is not a text file. Save it as CSV or plain text, in UTF-8.")
    return re.sub(r"\r\n?", "\n", text).removesuffix("\x1a")


def tidy(field: str) -> str:
    """Undo what word processors and spreadsheets do to a name or a number. Not for users' text."""
    if isinstance(field, Number):
        return field
    if not (field.isascii() and field.isprintable()):
        field = unicodedata.normalize("NFC", field).translate(_TYPOGRAPHY).strip().strip('"')
    field = field.strip()
    return re.sub(r"^'(?=[-=+@\d])", "", field) if field.startswith("'") else field


def split_rows(text: str, delimiter: str, path: Path) -> Iterator[SheetRow]:
    """The rows that hold anything. Spaces round a field are dropped, unless it is in quotes."""
    lines = [*io.StringIO(text), "\n", "\n"]  # only an open quote takes in the last of these
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t")
    start = 0
    try:
        for fields in reader:
            if fields and reader.line_num == len(lines):
                raise csv.Error("a quote is never closed")
            source = "".join(lines[start : reader.line_num])
            kept = [Quoted(f) if _in_quotes(f, source) else f.strip() for f in fields]
            if any(map(tidy, kept)):
                yield SheetRow(start + 1, kept)
            start = reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, line {start + 1}: {error}. Check its quotes.") from None


def _in_quotes(field: str, source: str) -> bool:
    return '"' in source and '"{}"'.format(field.replace('"', '""')) in source


def read_table(
    path: Path, delimiters: str, score: Callable[[list[SheetRow]], int], warn: Warn
) -> tuple[list[SheetRow], str]:
    """The rows and their delimiter, by the delimiter or the sheet whose first rows score best."""
    if is_workbook(path):
        book = read_sheets(read_bytes(path), path)
        sheets = {name: [SheetRow(*row) for row in rows.items()] for name, rows in book.items()}
        name = max(sheets, key=lambda name: score(sheets[name][:FIRST_ROWS]))
        if others := ", ".join(repr(other) for other in sheets if other != name):
            warn(f"{path}: read the sheet {name!r}, and left out {others}.")
        return sheets[name], ","
    text = read_text(path)

    def score_with(delimiter: str) -> int:
        rows: list[SheetRow] = []
        with contextlib.suppress(InputError):  # the quotes of another delimiter may not pair up
            rows.extend(itertools.islice(split_rows(text, delimiter, path), FIRST_ROWS))
        return score(rows)

    delimiter = max(delimiters, key=score_with)
    return list(split_rows(text, delimiter, path)), delimiter


def read_lines(path: Path, warn: Warn) -> list[tuple[int, str]]:
    """Numbered lines of text, or the rows of a workbook's first sheet."""
    if is_workbook(path):
        rows, _ = read_table(path, "", lambda _: 0, warn)
        return [(line, " ".join(fields)) for line, fields in rows]
    return list(enumerate(read_text(path).split("\n"), 1))
