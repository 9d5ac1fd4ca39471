"""Documents as terminal text, and tables as JSON, CSV or Markdown. Users' text stays text."""

import csv
import io
import json
import math
import re
from collections.abc import Iterator
from typing import Any

import polars as pl
from rich.cells import cell_len

from playout.errors import printable, worded
from playout.results.display.document import Command, Document, Grid, Heading

FORMULA = r"\s*[-=+@]"  # how text starts that a spreadsheet would run
_GAP = "  "


def _panels(widths: list[int], labels: int, room: int) -> Iterator[list[int]]:
    """Split the columns into tables that fit, each with the label columns again."""
    panel = list(range(labels))
    for column in range(labels, len(widths)):
        needed = sum(widths[c] + len(_GAP) for c in panel) + widths[column]
        if needed > room and len(panel) > labels:
            yield panel
            panel = list(range(labels))
        panel.append(column)
    yield panel


def _grid(grid: Grid, room: int) -> str:
    rows = [
        [printable(text).replace("\n", r"\n") for text in row] for row in [grid.header, *grid.rows]
    ]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])

    def fit(row: list[str], column: int) -> str:
        padding = " " * (widths[column] - cell_len(row[column]))
        return row[column] + padding if column < grid.labels else padding + row[column]

    tables = (
        "\n".join(_GAP.join(fit(row, column) for column in panel).rstrip() for row in rows)
        for panel in _panels(widths, grid.labels, room)
    )
    return (f"{printable(grid.title)}\n" if grid.title else "") + "\n\n".join(tables)


def render(document: Document, room: int = 120) -> str:
    def part(item: Any) -> str:
        if isinstance(item, Grid):
            return _grid(item, room)
        return printable(worded(item.text if isinstance(item, Heading | Command) else item))

    return "\n\n".join(map(part, document))


def as_json(table: pl.DataFrame) -> str:
    """One array of objects. JSON has no nan or infinity, so those become null."""

    def valid(value: Any) -> Any:
        if isinstance(value, list):
            return [valid(item) for item in value]
        if isinstance(value, dict):
            return {key: valid(item) for key, item in value.items()}
        return None if isinstance(value, float) and not math.isfinite(value) else value

    rows = map(valid, table.iter_rows(named=True))
    return "[\n" + ",\n".join(json.dumps(row, default=str) for row in rows) + "\n]"


def _field(value: Any) -> str:
    if value is None:
        return ""
    return str(value).lower() if isinstance(value, bool) else str(value)


def inert(text: str) -> str:
    return "'" + text if re.match(FORMULA, text) else text


def as_csv(table: pl.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def field(value: Any) -> str:
        return printable(inert(value) if isinstance(value, str) else _field(value))

    writer = csv.writer(out := io.StringIO(), lineterminator="\n")
    writer.writerows(map(field, row) for row in [table.columns, *table.iter_rows()])
    return out.getvalue().removesuffix("\n")


def as_markdown(table: pl.DataFrame) -> str:
    def escaped(value: Any) -> str:
        if isinstance(value, float):
            return f"{value:.10g}"
        text = printable(_field(value)).replace("\n", " ")
        return re.sub(r"[\\|*`\[\]<>$&~]|(?<!\w)_|_(?!\w)", r"\\\g<0>", text)

    rule = ["---:" if dtype.is_numeric() else "---" for dtype in table.dtypes]
    rows = [map(escaped, table.columns), rule, *(map(escaped, row) for row in table.iter_rows())]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
