"""The cells that a chart keeps."""

from collections.abc import Sequence

from playout.errors import InputError
from playout.results.analysis.conditions import Condition
from playout.results.display import sweep
from playout.results.store.folder import Folder


def cells_where(folder: Folder, where: str | Sequence[str] | None) -> list[int]:
    """Those whose parameters and means meet every condition, in the order of the summary."""
    texts = [where] if isinstance(where, str) else where or ()
    conditions = [Condition.parse(text, folder) for text in texts]
    cells = [
        cell
        for cell in sweep.order(folder.values)
        if all(condition.holds_for_means(folder, cell) for condition in conditions)
    ]
    if not cells:
        raise InputError(
            f"No cell has {' and '.join(map(str, conditions))}. `playout summary` lists them."
        )
    return cells
