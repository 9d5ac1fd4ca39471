"""Reversi's files: opening books, square weights and positions."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from playout.errors import InputError
from playout.experiments.inputs import sheets
from playout.experiments.reversi.position import Position, follow, read_position
from playout.kernels.reversi.game import END, LONGEST_GAME
from playout.support import units

T = TypeVar("T")

MAX_LINES = 200_000
MAX_WEIGHT = 1_000_000
_DECIMALS = 6
_TWO_MOVES = r"[a-h][1-8][\s,;]*[a-h][1-8]"


def _read_each(path: Path, looks_like: str, parse: Callable[[str], T], what: str) -> dict[int, T]:
    """Parse every line by its number, but for a title: words above the first line of data."""
    lines = sheets.read_lines(path)
    is_data = [
        bool(re.search(looks_like, t, re.I)) or not re.search(r"[^\W\d]{3}", t) for _, t in lines
    ]
    start = is_data.index(True) if True in is_data else None
    if start is None:
        raise InputError(f"{path} holds no {what}.")
    if len(lines) > MAX_LINES:
        raise InputError(f"{path} has over {MAX_LINES:,} lines, which is the limit. Shorten it.")
    items = {}
    for number, line in lines[start:]:
        try:
            items[number] = parse(line)
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    return items


def read_openings(path: Path) -> Any:
    """One row of squares for each transcript, filled up with END."""
    what = "openings. Write one transcript a line, such as f5d6c3"
    lines = _read_each(path, _TWO_MOVES, lambda line: follow(line)[0], what)
    book = np.full((len(lines), LONGEST_GAME), END, np.uint8)
    for row, squares in enumerate(lines.values()):
        book[row, : len(squares)] = squares
    return book


def parse_position(text: str) -> Position:
    """A board, or a transcript."""
    return follow(text)[1] if re.match(r"[a-z]\d", text, re.I) else read_position(text)


def read_positions(path: Path) -> dict[int, Position]:
    """Positions by line number."""
    what = "positions. Write 64 squares as X, O or - and the side to move, or a transcript"
    return _read_each(path, _TWO_MOVES + r"|[XO][XO*.\s-]{19}", parse_position, what)


def _numeric_rows(text: str, delimiter: str, path: Path) -> list[sheets.Row]:
    """The rows that are mostly numbers, without their rank labels or a heading of 0 to 7."""
    rows = []
    for line, fields in sheets.split_rows(text, delimiter, path):
        filled = [field for field in fields if field]
        if sum(bool(re.fullmatch(r"[-+]?[\d.,' ]+(e[-+]?\d+)?", f, re.I)) for f in filled) >= 5:
            rows.append(sheets.Row(line, filled))
    if len(rows) == 9 and "".join(rows[0].fields) in ("01234567", "12345678"):
        rows = rows[1:]
    labels = "".join(row.fields[0] for row in rows)
    if labels in ("01234567", "12345678") and all(len(row.fields) == 9 for row in rows):
        rows = [sheets.Row(line, fields[1:]) for line, fields in rows]
    return rows


def read_weights(path: Path) -> Any:
    """An 8 x 8 table, rank 1 first, scaled to whole numbers."""
    text = sheets.read_text(path)
    tried = {d: _numeric_rows(text, d, path) for d in ";\t|, "}
    delimiter = max(tried, key=lambda d: (sum(len(r.fields) == 8 for r in tried[d]), len(tried[d])))
    rows = sheets.plain_numbers(tried[delimiter], delimiter, path)
    for line, fields in rows:
        if len(fields) != 8:
            raise InputError(f"{path}, line {line} has {len(fields)} weights. Give 8 on each line.")
    if len(rows) != 8:
        raise InputError(f"{path} has {len(rows)} lines of weights. Give 8 lines of 8 numbers.")
    weights = [
        [units.real(f"{path}, line {line}: a weight", f, -MAX_WEIGHT, MAX_WEIGHT) for f in fields]
        for line, fields in rows
    ]
    scaled = np.rint(np.array(weights) * 10**_DECIMALS).astype(np.int64)
    return scaled // max(int(np.gcd.reduce(scaled.ravel())), 1)
