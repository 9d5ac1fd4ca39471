"""What compiled code offers a user's experiment, whichever way it was compiled."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from playout.compiler.reasons import Place
from playout.contract.experiment import Cell
from playout.contract.kinds import Field
from playout.programs.reach.code import UserCode


class Played(NamedTuple):
    """The first of the trials that were asked for, or all of them."""

    fields: dict[str, Field]  # of those that were finished
    size: int
    handed_over: Mapping[int, str]  # the others, each with the reason


class Kernel(Protocol):
    """Plays one cell. It can be sent to a worker."""

    @property
    def identity(self) -> Any:
        """Equal for two kernels only if their code and data are, given the same fingerprint."""

    def __call__(self, seed: int, trials: range, stop: Any) -> Played: ...


class Compiled(Protocol):
    def kernel(self, cell: Cell) -> Kernel:
        """Raises `Obstacle` if the cell cannot be compiled."""


def start_of(code: UserCode) -> Place:
    return Place(code.filename, code.helpers[0].__code__.co_firstlineno if code.helpers else 1)
