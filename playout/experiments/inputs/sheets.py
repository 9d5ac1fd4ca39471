"""Text files as people and spreadsheets save them."""

import codecs
import csv
import io
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from playout.errors import InputError

MAX_BYTES = 50_000_000
DELIMITERS = ",;\t|"
_GROUPED = {mark: rf"[-+]?[1-9]\d{{0,2}}(?:[{mark} ']\d{{3}})+" for mark in ",."}
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A)")  # but not a spreadsheet's error, such as #DIV/0!
_TYPOGRAPHY = str.maketrans(
    {"\u2212": "-", "\u2013": "-", "\u201c": '"', "\u201d": '"', "\u2019": "'"}
    | dict.fromkeys("\u00a0\u202f\u2009", " ")
    | dict.fromkeys("\ufeff\u200b\x1a")
)


class Row(NamedTuple):
    line: int
    fields: list[str]


def read_text(path: Path, *, tidy: bool = True) -> str:
    """A file's text, whatever its encoding and line ends. `tidy` undoes typographic signs."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB. Split it.")
        raw = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = raw.decode("utf-16", "replace")
    elif b"\0" in raw:
        raise InputError(f"{path} is not a text file. Save it as CSV or plain text, in UTF-8.")
    else:
        try:
            text = raw.decode()
        except UnicodeDecodeError:
            text = raw.decode("cp1252", "replace")
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    return unicodedata.normalize("NFC", text).translate(_TYPOGRAPHY) if tidy else text


def read_lines(path: Path) -> list[tuple[int, str]]:
    """Numbered lines, without blank ones, comments or the padding that a spreadsheet adds."""
    lines = enumerate(read_text(path).split("\n"), 1)
    bare = ((number, re.sub("[%#].*", "", line).strip(' \t,;"')) for number, line in lines)
    return [(number, line) for number, line in bare if line and not line.startswith("sep=")]


def split_rows(text: str, delimiter: str, path: Path) -> list[Row]:
    """The rows that hold anything, comments apart, with each field trimmed."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != "\t")
    rows = []
    try:
        for fields in reader:
            trimmed = [re.sub(r"^'(?=[-=+@\d])", "", field.strip()) for field in fields]
            if any(trimmed) and not _COMMENT.match(trimmed[0]):
                rows.append(Row(reader.line_num, trimmed))
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}. Check its quotes.") from None
    return rows


def _readings(field: str) -> dict[str, str]:
    """What a number would be with a decimal point, and with a decimal comma."""
    readings = {}
    for mark, other in (".,", ",."):
        if re.fullmatch(rf"(?:{_GROUPED[other]}|[-+]?\d*)(?:[{mark}]\d+)?(?:[eE][-+]?\d+)?", field):
            readings[mark] = re.sub(f"[{other} ']", "", field).replace(mark, ".")
    return readings


def plain_numbers(rows: list[Row], delimiter: str, path: Path) -> list[Row]:
    """Rewrite decimal commas and grouped digits, also within values such as `normal:48:0,8`.

    Whether `1,250` is over a thousand is settled by the file's other numbers, or else refused.
    """
    split = [[re.split("([:+])", field) for field in row.fields] for row in rows]
    pieces = {piece for row in split for field in row for piece in field}
    readings = {piece: _readings(piece) for piece in pieces}
    marks = {mark for options in readings.values() if len(options) == 1 for mark in options}

    def plain(piece: str, line: int) -> str:
        options = readings[piece]
        if len(set(options.values())) < 2:
            return next(iter(options.values()), piece)
        if len(marks) == 1:
            return options[next(iter(marks))]
        if "," not in piece and delimiter != ";":
            return options["."]
        one, other = (f"{float(option):g}" for option in options.values())
        raise InputError(
            f"{path}, line {line}: {piece} could be {one} or {other}. "
            "Write it with no thousands separator, and not with exactly three decimals."
        )

    return [
        Row(row.line, ["".join(plain(piece, row.line) for piece in field) for field in fields])
        for row, fields in zip(rows, split, strict=True)
    ]
