"""Whether a user's program is compiled."""

import logging
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from playout.errors import InputError
from playout.experiments.contract import Cell
from playout.experiments.user.child.results import Field
from playout.experiments.user.shapes import Shape
from playout.support.compiling import require_jit

if TYPE_CHECKING:
    from playout.experiments.user.experiment import UserExperiment

# (first trial, count) -> the fields of the trials that it finished, and the trials that it did not
Kernel: TypeAlias = Callable[[int, int], tuple[dict[str, Field], list[int]]]

_log = logging.getLogger("playout")


class Compiled(Protocol):
    shape: Shape

    def kernel(self, cell: Cell, seed: int, stop: Any) -> Kernel: ...


def spread(cells: Sequence[Cell], most: int) -> list[Cell]:
    """Some cells, from the first to the last."""
    return [cells[n] for n in sorted({k * (len(cells) - 1) // (most - 1) for k in range(most)})]


def choose(experiment: "UserExperiment", cells: Sequence[Cell], mode: str) -> Compiled | None:
    """None stands for the interpreter."""
    if mode == "python":
        return None
    from playout.experiments.user.direct.driver import Direct

    try:
        require_jit()
        return Direct(experiment, cells)
    except InputError as obstacle:
        if mode == "compiled":
            raise
        _log.warning("%s It runs as plain Python instead, on every core.", obstacle)
        return None
