"""`playout.align`: a run's results in the order of a table's rows."""

import logging
from collections import defaultdict
from typing import Any

import polars as pl

from playout.contract.experiment import Experiment
from playout.engine.restore import Restored
from playout.errors import InputError
from playout.inputs.files import Files
from playout.inputs.sweeps import TableRow, logged_warnings, table_rows
from playout.results.run import Level, RunOrPath, open_folder
from playout.results.store import columns
from playout.results.store.folder import Folder
from playout.results.store.summary import summary_batches
from playout.support import units
from playout.support.hints import CellTable, Code

_NO_CELL = (None,)
_log = logging.getLogger("playout")


def _cells_by_row(folder: Folder, experiment: Experiment, rows: list[TableRow]) -> list[list[int]]:
    """A row has several cells if the run also swept a parameter that is not in the table."""
    named = {name for row in rows for name in row.values}
    defaults = {each.name: each.default for each in experiment.parameters if each.name in named}

    def key(values: dict[str, Any]) -> tuple[Any, ...]:
        return tuple(values.get(name, default) for name, default in defaults.items())

    cells = defaultdict(list)
    for number, values in enumerate(folder.values):
        cells[key(values)].append(number)
    found = [cells[key(row.values)] for row in rows]
    absent = [row.place for row, numbers in zip(rows, found, strict=True) if not numbers]
    if len(absent) == len(rows):
        raise InputError(f"No row is a cell of {folder.path}. Give the table that it was run with.")
    if absent:
        count = units.counted(len(absent), "row")
        _log.warning(
            "%s has no cell for %s, so nulls stand in. The first: %s.",
            folder.path,
            count,
            absent[0],
        )
    return found


def align(
    run: RunOrPath,
    cells: CellTable,
    metric: str | None = None,
    *,
    level: Level = None,
    code: Code | None = None,
) -> pl.DataFrame:
    """Give a metric's summary for each row of a table of cells, in its order and with its repeats.

    Args:
        run: A run, or its folder.
        cells: The table that it was run with, or any other of its cells.
        metric: The default is the experiment's first.
        level: Of the intervals. The default is the run's.
        code: Your experiment's file or function, which says how the table's values are read.

    Returns:
        `row`, from 0, the table's ID columns, and the columns of `run.summary()`. Those are null
        for a row that is no cell of the run.

    >>> table = [{"id": "a", "goal": 50}, {"id": "b", "goal": 20}, {"id": "c", "goal": 50}]
    >>> run = playout.run("pig", cells=table, trials=100, keep=False)
    >>> align(run, table).select("id", "goal", "cell").rows()
    [('a', 50, 0), ('b', 20, 1), ('c', 50, 0)]
    """
    folder = open_folder(run, level)
    chosen = folder.metric(metric)
    experiment = Restored(folder, code, edits_allowed=True).experiment  # which compiles nothing
    files = Files(code=code)
    rows = table_rows(experiment, cells, files)
    logged_warnings(files)
    if folder.is_partial:
        _log.warning("%s is partial. This covers the trials that it has so far.", folder.path)

    by_row = _cells_by_row(folder, experiment, rows)
    pairs = [(row, cell) for row, numbers in enumerate(by_row) for cell in numbers or _NO_CELL]
    order = pl.DataFrame(pairs, {"row": pl.Int64, "cell": pl.Int64}, orient="row")
    ids = [
        pl.Series(name, [row.ids.get(name) for row in rows], strict=False).gather(order["row"])
        for name in dict.fromkeys(name for row in rows for name in row.ids)
    ]
    by_cell = pl.concat(batch.filter(metric=chosen) for batch in summary_batches(folder))
    results = pl.DataFrame([column.gather(order["cell"]) for column in by_cell])
    table = columns.beside(
        columns.parameter_frame(folder.values), results.with_columns(order["row"])
    )
    return pl.DataFrame([order["row"], *ids, *table.drop("row")])
