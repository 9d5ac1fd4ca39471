"""What the runner needs from an experiment, built in or a user's."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from playout.errors import InputError
from playout.experiments.files import Files
from playout.experiments.parameters import Parameter, one_of

if TYPE_CHECKING:
    from playout.experiments.user.code import UserCode

Columns: TypeAlias = dict[str, NDArray[Any]]
Player: TypeAlias = Callable[[int, int], Columns]  # (first trial, count) -> one column per metric

GAME_HASH = "#game"  # an extra column that tells games apart. It is counted, not stored.


class Senseless(InputError):
    """The parameters contradict each other. A sweep skips such a cell."""


class Abandoned(Exception):
    """A player saw its stop flag and left its trials unfinished."""


class Metric(NamedTuple):
    name: str
    kind: Literal["bool", "int", "float"]
    description: str = ""


@dataclass(frozen=True)
class Cell:
    """One checked value for each parameter, and whatever those values refer to."""

    values: dict[str, Any]
    tables: dict[str, NDArray[Any]] = field(default_factory=dict)  # stored with the run
    code: dict[str, "UserCode"] = field(default_factory=dict)  # only its fingerprint is stored

    def __getitem__(self, name: str) -> Any:
        return self.values[name]


class Distribution(NamedTuple):
    values: NDArray[np.int64]
    probabilities: NDArray[np.float64]
    omitted: float = 0.0  # the mass of the outcomes that were cut off


class Story(NamedTuple):
    """One trial, step by step."""

    row: dict[str, Any]
    lines: list[str]
    events: list[dict[str, Any]]  # the first field is time, or what stands for it
    series: tuple[str, ...] = ()  # the fields worth drawing over time


class Experiment(ABC):
    name: str
    description: str
    parameters: Sequence[Parameter]
    metrics: Sequence[Metric]  # the headline first
    bots: Sequence[tuple[str, str]] = ()  # how each is written, and what it does
    remark = ""  # shown with its results, where the parameters alone could be misread
    revision = 1  # rises only when a wrong result is corrected
    code: "UserCode | None" = None
    is_match = False  # then the metrics include win, loss and player_first
    has_solver = False
    batch = 1  # trials that cost no more than one, as they share vector lanes. Even in a match.

    @property
    def reference(self) -> str:
        """How the command line names it."""
        return self.name

    def as_it_stands(self) -> "Experiment":
        """The experiment for one request, with any code that it depends on looked up afresh."""
        return self

    def cell(self, values: dict[str, Any], files: Files) -> Cell:
        """Check the values against each other, and read what they refer to."""
        return Cell(values)

    def is_sound(self, cell: Cell) -> bool:
        """Whether tables from a run folder have the shapes that the kernels take for granted."""
        return True

    @abstractmethod
    def player(self, cell: Cell, seed: int, stop: NDArray[np.uint8]) -> Player:
        """Prepare to play trials, for one thread. Slow trials should watch `stop[0]`."""

    def warm_up(self, cell: Cell) -> None:
        """Compile what playing this cell needs, without playing a trial."""
        self.player(cell, 0, np.zeros(1, np.uint8))(0, 0)

    @abstractmethod
    def replay(self, cell: Cell, seed: int, trial: int) -> Story: ...

    def is_paired(self, cell: Cell) -> bool:
        """Whether trials 2k and 2k + 1 are one pair of games with the seats swapped."""
        return self.is_match and cell["start"] == "alternate"

    def solve(self, cells: Sequence[Cell]) -> list[dict[str, float]]:
        """Exact means by metric. Needed if `has_solver`."""
        raise NotImplementedError

    def distribution(self, cell: Cell, metric: str) -> Distribution:
        """The exact distribution of a metric. Needed if `has_solver`."""
        raise NotImplementedError

    def solves_quickly(self, cell: Cell) -> bool:
        """Whether a run should show the exact means beside its estimates."""
        return self.has_solver


START = one_of(
    "start",
    "who moves first; with alternate, trials 2k and 2k+1 are a pair with the seats swapped",
    ("alternate", "player", "opponent"),
)
# Bits 0 and 1: whether the player starts the even and the odd trials.
STARTS = {"alternate": 0b01, "player": 0b11, "opponent": 0b00}


def player_first(start: str, first: int, count: int) -> NDArray[np.bool_]:
    return ((STARTS[start] >> (np.arange(first, first + count) & 1)) & 1).astype(bool)


def padded(columns: int, count: int, width: int, dtype: Any = np.int64) -> NDArray[Any]:
    """An output array for a kernel that writes `width` trials at a time."""
    return np.empty((columns, -(-count // width) * width), dtype)


def chance_distribution(chance: float) -> Distribution:
    return Distribution(np.array([0, 1]), np.array([1 - chance, chance]))
