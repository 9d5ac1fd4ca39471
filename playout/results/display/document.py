"""Results laid out for people, before they become terminal text or a page.

Every string in a document is plain text. The renderers escape it.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import polars as pl

from playout.results.stats import intervals, numerals
from playout.results.store.folder import Folder
from playout.support import units


class Heading(NamedTuple):
    text: str
    level: int = 2


class Grid(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1  # how many columns on the left say which row it is
    title: str = ""


class Command(NamedTuple):
    text: str


class Picture(NamedTuple):
    svg: str
    description: str


Document: TypeAlias = list[str | Heading | Grid | Command | Picture]

MOST_ROWS = 200
_ESTIMATES = ("difference", "probability", "value", "elo", "estimate", "mean")  # the first counts


def shown(count: int) -> list[int]:
    """Which of so many rows `shortened` keeps."""
    return list(range(count)) if count <= MOST_ROWS else [*range(20), *range(count - 20, count)]


def shortened(grid: Grid, count: int | None = None) -> Document:
    """A table, or only its two ends if it is very long. It may hold just those, of `count` rows."""
    if (count := count or len(grid.rows)) <= MOST_ROWS:
        return [grid]
    rows = [*grid.rows[:20], ["..."] * len(grid.header), *grid.rows[-20:]]
    note = f"Showing 40 of {count:,} rows. --format csv gives them all."
    return [grid._replace(rows=rows), note]


def interval_heading(level: float) -> str:
    return f"{intervals.percent(level)} interval"


def shared_values(folder: Folder) -> str:
    return units.assignments({n: v for n, v in folder.values[0].items() if n not in folder.swept})


def _has_interval(frame: pl.DataFrame) -> bool:
    return all(end in frame.columns and frame[end].dtype.is_numeric() for end in ("low", "high"))


def of_frame(
    frame: pl.DataFrame,
    parameters: int = 0,
    *,
    hide: Sequence[str] = (),
    named: Sequence[str] = (),
    whole: bool = False,
    level: float | None = None,
) -> Document:
    """Any table. Its first columns may be parameters, of which only the swept ones are shown.

    `low` and `high` become one column, to whose precision the estimate is rounded. Its heading
    has the `level`, if that is known. `cell` and an empty `caveat` show only if they are `named`.
    """
    first, fields = frame.columns[:parameters], frame.columns[parameters:]
    swept = [name for name in first if frame[name].n_unique() > 1 or name in named]
    has_interval = "low" in fields and _has_interval(frame)
    implied = {"cell"}
    if "caveat" in fields and frame["caveat"].null_count() == len(frame):
        implied.add("caveat")
    hidden = {*hide, *implied.difference(named)}
    if has_interval:
        hidden.add("high")
    fields = [name for name in fields if name not in hidden]

    estimate = next((name for name in _ESTIMATES if name in fields), None)

    def text(row: dict[str, Any], name: str) -> str:
        if has_interval and name == "low":
            return numerals.interval_text(row["low"], row["high"])
        if has_interval and name == estimate:
            return numerals.number(row[name], numerals.decimals_for(row["low"], row["high"]))
        if whole and isinstance(row[name], float):
            return f"{row[name]:.10g}"
        return numerals.number(row[name])

    rows = [
        [*(units.as_text(row[name]) for name in swept), *(text(row, name) for name in fields)]
        for row in frame[shown(len(frame))].iter_rows(named=True)
    ]
    header = [*swept, *fields]
    if has_interval:
        header[header.index("low")] = "interval" if level is None else interval_heading(level)
    labels = len(swept) + 1 if frame[fields[0]].dtype == pl.String else len(swept)
    return shortened(Grid(header, rows, labels), len(frame))


class CellLabels:
    """By cell: the columns that tell cells apart, with the trials if those differ."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._with_trials = len({tally.trials for tally in folder.ledger.tallies}) > 1
        self.names = [*folder.swept, "trials"] if self._with_trials else folder.swept

    def __getitem__(self, cell: int) -> list[str]:
        texts = [units.as_text(self._folder.values[cell][name]) for name in self._folder.swept]
        trials = self._folder.ledger.tallies[cell].trials
        return [*texts, f"{trials:,}"] if self._with_trials else texts
