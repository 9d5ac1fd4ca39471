"""One trial again, without those before it."""

import functools
import logging
from collections.abc import Sequence
from dataclasses import replace

from playout.contract.experiment import Replay
from playout.engine.restore import Restored
from playout.errors import InputError
from playout.results.analysis.picking import Picker
from playout.results.display import answers
from playout.results.display.showing import shown
from playout.results.run import RunOrPath, open_folder
from playout.results.store import columns
from playout.support import units
from playout.support.agreement import agree
from playout.support.hints import CellName, Code, Count
from playout.support.signals import interruptibly

_log = logging.getLogger("playout")


class _NoCell(int):
    """The default of `cell`. A trial's number then means cell 0, and a search covers all cells."""


_NO_CELL = _NoCell(0)


def replay(
    run: RunOrPath,
    trial: Count | None = None,
    *,
    where: str | Sequence[str] | None = None,
    max: str | None = None,
    min: str | None = None,
    cell: CellName = _NO_CELL,
    code: Code | None = None,
) -> Replay:
    """Play one trial of a run again, step by step. Give its number, or say what it should be like.

    A user's experiment runs as plain Python, so `print` and a debugger work.

    Args:
        run: A `Run`, or its folder.
        trial: Its number, from 0.
        where: Take the first trial that meets this, such as `"turns>20"`. With `max` or `min`,
            look only among those that do.
        max: Take the trial with the greatest value of this metric or formula.
        min: Take the trial with the least.
        cell: A number, or a dict of parameters. Without it, `trial` is one of cell 0, and `where`,
            `max` and `min` look through all cells.
        code: The file of a user's code that the run needs, or the function itself.

    Returns:
        Its `cell` and `trial`, its `row`, its steps as the table `events` and as `text`, and the
        `series` among the table's columns that are worth drawing.

    >>> replay(playout.run("pig-turns", {"turns": 3}, trials=10), 7).events["turn"].to_list()
    [1, 2, 3]
    >>> replay(playout.run("pig", trials=100, seed=1), where="turns=9").row["turns"]
    9
    """
    folder = open_folder(run)
    number = folder.cell_number(cell)
    reasons: list[str] = []
    is_described = bool(where) or max is not None or min is not None
    if (trial is not None) == is_described or None not in (max, min):
        raise InputError(
            "Say which trial to replay, in one way: --trial K, or --where CONDITION, or one of "
            "--max M and --min M with any --where."
        )
    if trial is None:
        cells = range(len(folder.values)) if cell is _NO_CELL else [number]
        number, trial, *reasons = Picker(folder, where, max, min).pick(cells)
    record = folder.manifest.cells[number]
    first = folder.manifest.first_trial
    if not record.trials:
        raise InputError(f"{folder.path} is a shard with no trials. Replay from another one.")
    trial = units.whole("The trial", trial, first, first + record.trials - 1)
    kept = first + folder.ledger.tallies[number].trials
    if number in folder.ledger.verdicts and trial >= kept:
        raise InputError(f"That cell stopped after trial {kept - 1:,}. Choose an earlier trial.")
    restored = Restored(folder, code, edits_allowed=True)
    tell = functools.partial(
        restored.experiment.replay, restored.cell(number), folder.manifest.seed, trial
    )
    replayed = interruptibly(tell)

    stored = folder.row(number, trial - first)
    if stored and not agree(stored, replayed.row, 1e-12):
        _log.warning("The stored row differs: %s", units.assignments(stored))
    name = columns.cell_names(folder.values)[number]
    which = f"cell {number}" + (f" ({name})" if len(folder.values) > 1 else "")
    heading = f"{folder.manifest.experiment}, {which}, trial {trial}, seed {folder.manifest.seed}"
    lines = [heading, *reasons, *replayed.lines, f"Result: {units.assignments(replayed.row)}"]
    return shown(replace(replayed, lines=lines, cell=number, trial=trial), answers.of_replay)
