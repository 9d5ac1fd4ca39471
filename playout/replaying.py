"""One trial again, without those before it."""

import functools
import logging
import math
from dataclasses import dataclass
from typing import Any

import polars as pl

from playout import units
from playout.errors import InputError
from playout.restoring import Restored
from playout.results import columns
from playout.results.run import open_folder
from playout.signals import interruptibly

_log = logging.getLogger("playout")


@dataclass(frozen=True)
class Replay:
    row: dict[str, Any]  # the metrics
    events: pl.DataFrame  # the steps, as a table. Empty for a user's experiment.
    text: str  # the same for people
    series: tuple[str, ...]  # the columns of `events` that are worth drawing over its first

    def __repr__(self) -> str:
        return self.text


def _agree(first: dict[str, Any], second: dict[str, Any]) -> bool:
    return first.keys() == second.keys() and all(
        math.isclose(value, second[name], rel_tol=1e-12) or str(value) == str(second[name])
        for name, value in first.items()
    )


def replay(run: Any, trial: int | str, *, cell: Any = 0, code: Any = None) -> Replay:
    """Play one trial of a run again, step by step.

    `cell` is a number or a dict of parameters. A user's experiment runs as plain Python, so `print`
    and a debugger work; `code` is its file, or the function itself.
    """
    folder = open_folder(run)
    number = folder.cell_number(cell)
    record = folder.manifest.cells[number]
    trial = units.whole("The trial", trial, 0, record.trials - 1)
    if number in folder.ledger.verdicts and trial >= (kept := folder.ledger.tallies[number].trials):
        raise InputError(f"That cell stopped after trial {kept - 1:,}. Choose an earlier trial.")
    restored = Restored(folder, code, edits_allowed=True)
    tell = functools.partial(
        restored.experiment.replay, restored.cell(number), folder.manifest.seed, trial
    )
    story = tell() if folder.manifest.code else interruptibly(tell)  # a debugger wants this thread

    stored = folder.row(number, trial)
    if stored and not _agree(stored, story.row):
        _log.warning("The stored row differs: %s", units.assignments(stored))
    name = columns.cell_names(folder.values)[number]
    which = f"cell {number}" + (f" ({name})" if len(folder.values) > 1 else "")
    heading = f"{folder.manifest.experiment}, {which}, trial {trial}, seed {folder.manifest.seed}"
    lines = [heading, *story.lines, f"Result: {units.assignments(story.row)}"]
    return Replay(story.row, pl.DataFrame(story.events), "\n".join(lines), story.series)
