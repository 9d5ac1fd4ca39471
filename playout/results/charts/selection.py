"""The cells that a chart keeps."""

from collections.abc import Sequence

from playout.errors import InputError
from playout.results.analysis.conditions import Where, all_of
from playout.results.display import sweep
from playout.results.store import columns
from playout.results.store.folder import Folder
from playout.support import units


def kept_note(folder: Folder, cells: Sequence[int]) -> str:
    """How many cells a chart keeps, if not all, and which swept values they share."""
    if len(cells) == len(folder.values):
        return ""
    varying = columns.varying([folder.values[cell] for cell in cells])
    shared = {name: folder.values[cells[0]][name] for name in folder.swept if name not in varying}
    which = f", with {units.assignments(shared)}" if shared else ""
    return f" Kept: {len(cells):,} of {len(folder.values):,} cells{which}."


def cells_where(folder: Folder, where: Where) -> list[int]:
    """The cells whose parameters and means meet every condition, in the order of the summary."""
    cells = sweep.order(folder.values)
    if condition := all_of(where, folder):
        cells = [cell for cell in cells if condition.holds_for_means(folder, cell)]
    if not cells:
        raise InputError(f"No cell has {condition}. `playout summary` lists them.")
    return cells
