"""Reversi's files: opening books, square weights and positions."""

import logging
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from playout.errors import InputError, shorten
from playout.experiments.reversi.position import Position, follow, read_position
from playout.inputs import sheets
from playout.inputs.numerals import Notation
from playout.inputs.sheets import SheetRow, Warn, tidy
from playout.kernels.reversi.game import END, LONGEST_GAME
from playout.support import units

T = TypeVar("T")
_log = logging.getLogger("playout")

MAX_LINES = 200_000
MAX_WEIGHT = 1_000_000
_DECIMALS = 6
_TWO_MOVES = r"[a-h][1-8][\s,;-]*(\d+[.):]\s*)?[a-h][1-8]"
_NUMERAL = re.compile(r"[-+]?[\d.,' ]+(e[-+]?\d+)?", re.IGNORECASE)
_LABELS = ("01234567", "12345678")


def _read_each(
    path: Path, looks_like: str, parse: Callable[[str], T], what: str, warn: Warn
) -> dict[int, T]:
    """Parse every line by its number, but for a title: words above the first line of data."""
    items: dict[int, T] = {}
    for number, text in sheets.read_lines(path, warn):
        line = tidy(re.sub("[%#].*", "", text)).strip(' \t,;"')
        if not line or line.startswith("sep="):
            continue
        if not items and re.search(r"[^\W\d]{3}", line) and not re.search(looks_like, line, re.I):
            if re.search(r"\b[a-h][1-8]\b", line, re.I):
                warn(f"{path}, line {number}: skipped {shorten(line)!r} as a title.")
            continue
        if len(items) == MAX_LINES:
            raise InputError(f"{path} is over the limit of {MAX_LINES:,} lines. Shorten it.")
        try:
            items[number] = parse(line)
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    if not items:
        raise InputError(f"{path} holds no {what}.")
    return items


def read_openings(path: Path, warn: Warn = _log.warning) -> Any:
    """One row of squares for each transcript, filled up with END."""
    what = "openings. Write one transcript a line, such as f5d6c3"
    lines = _read_each(path, _TWO_MOVES, lambda line: follow(line)[0], what, warn)
    book = np.full((len(lines), LONGEST_GAME), END, np.uint8)
    for row, squares in enumerate(lines.values()):
        book[row, : len(squares)] = squares
    return book


def parse_position(text: str) -> Position:
    """A board, or a transcript."""
    return follow(text)[1] if re.match(r"[a-z]\d|\d+[.):]", text, re.I) else read_position(text)


def read_positions(path: Path) -> dict[int, Position]:
    """Positions by line number."""
    what = "positions. Write 64 squares as X, O or - and the side to move, or a transcript"
    return _read_each(path, _TWO_MOVES + r"|[XO][XO*.\s-]{19}", parse_position, what, _log.warning)


def _numeric_rows(table: list[SheetRow]) -> list[SheetRow]:
    """The rows that are mostly numbers, without their rank labels or a heading of 0 to 7."""
    tidied = (SheetRow(row.line, [*map(tidy, row.fields)]) for row in table if not row.is_comment)
    filled = (SheetRow(line, [field for field in fields if field]) for line, fields in tidied)
    rows = [row for row in filled if sum(bool(_NUMERAL.fullmatch(f)) for f in row.fields) >= 5]
    if len(rows) == 9 and "".join(rows[0].fields) in _LABELS:
        rows = rows[1:]
    if "".join(r.fields[0] for r in rows) in _LABELS and all(len(r.fields) == 9 for r in rows):
        rows = [SheetRow(line, fields[1:]) for line, fields in rows]
    return rows


def _likeness(table: list[SheetRow]) -> int:
    """Above all, how many rows have eight weights."""
    return sum(1000 if len(row.fields) == 8 else 1 for row in _numeric_rows(table))


def read_weights(path: Path, warn: Warn = _log.warning) -> Any:
    """An 8 x 8 table, rank 1 first, scaled to whole numbers."""
    table, delimiter = sheets.read_table(path, ";\t|, ", _likeness, warn)
    rows, weights = _numeric_rows(table), []
    notation = Notation((field for row in rows for field in row.fields), delimiter)
    for line, fields in rows:
        if len(fields) != 8:
            raise InputError(f"{path}, line {line} has {len(fields)} weights. Give 8 on each line.")
        try:
            plain = map(notation.plain, fields)
            weights.append([units.real("a weight", f, -MAX_WEIGHT, MAX_WEIGHT) for f in plain])
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
    if len(rows) != 8:
        raise InputError(f"{path} has {len(rows)} lines of weights. Give 8 lines of 8 numbers.")
    scaled = np.rint(np.array(weights) * 10**_DECIMALS).astype(np.int64)
    return scaled // max(int(np.gcd.reduce(scaled.ravel())), 1)
