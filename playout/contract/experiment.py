"""What the engine needs from every experiment, built in or a user's. `abilities` has the rest."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playout.contract.kinds import Result
from playout.contract.parameters import Parameter
from playout.errors import InputError, PlayoutError

if TYPE_CHECKING:
    from playout.inputs.files import Files
    from playout.programs.reach.code import UserCode

Columns: TypeAlias = dict[str, Any]  # NumPy arrays, or Arrow's if nested or with nulls
Sampler: TypeAlias = Callable[[int, int], Columns]  # (first trial, count) -> a column a metric

NOTES = "#notes"  # an extra column of any length: a warning's text for each trial that gave it
# These start the note of a trial that raised, and of one that compiled code could not finish.
FAILED, HANDED_OVER = "failed at ", "handed to the interpreter at "


class InvalidCell(InputError):
    """The parameters contradict each other. A sweep skips such a cell."""


class Abandoned(Exception):
    """A sampler saw its stop flag and left its trials unfinished."""

    def __init__(self, trial: int | None = None, seconds: float | None = None) -> None:
        """It may say which trial it was in, and for how long."""
        self.trial, self.seconds = trial, seconds


class Runaway(PlayoutError):
    """A trial took more memory than the run may have."""

    def __init__(self, message: str, trial: int | None = None, cell: int = 0) -> None:
        super().__init__(message, trial, cell)
        self.message, self.trial, self.cell = message, trial, cell

    def __str__(self) -> str:
        return self.message


class Outgrown(PlayoutError):
    """A trial's result needs wider columns. The run takes them, and goes on."""

    def __init__(self, shape: dict[str, Any]) -> None:
        super().__init__(shape)
        self.shape = shape

    def __str__(self) -> str:
        return "A result no longer fits the columns of the run, so its code must have changed."


class Disagreement(PlayoutError):
    """Compiled code has given another row than the interpreter, which then plays the whole run."""


class Metric(NamedTuple):
    name: str
    kind: Result
    description: str = ""


@dataclass(frozen=True, slots=True)
class Cell:
    """One checked value for each parameter, and whatever those values refer to."""

    values: dict[str, Any]
    tables: dict[str, NDArray[Any]] = field(default_factory=dict)  # stored with the run
    code: dict[str, "UserCode"] = field(default_factory=dict)  # only its fingerprint is stored

    def __getitem__(self, name: str) -> Any:
        return self.values[name]


@dataclass(frozen=True)
class Replay:
    """One trial, step by step."""

    row: dict[str, Any]  # the metrics
    lines: Sequence[str] = ()
    steps: Sequence[dict[str, Any]] = ()  # the first field is time, or what stands for it
    series: tuple[str, ...] = ()  # the fields worth drawing over time
    cell: int = 0
    trial: int = 0

    @functools.cached_property
    def events(self) -> pl.DataFrame:
        """The steps as a table."""
        return pl.DataFrame(list(self.steps), infer_schema_length=None)

    @property
    def text(self) -> str:
        """The steps for people."""
        return "\n".join(self.lines)

    def __repr__(self) -> str:
        return self.text


class Experiment(ABC):
    name: str
    description: str
    parameters: Sequence[Parameter]
    metrics: Sequence[Metric]  # the headline first
    constants: Sequence[str] = ()  # that become parameters when a request names them
    remark = ""  # shown with its results, where the parameters alone could be misread
    revision = 1  # rises only when a wrong result is corrected
    code: "UserCode | None" = None
    usual_trials = 100_000  # for each cell, unless a request says
    batch = 1  # trials that cost no more than one, as they share vector lanes. Even in a match.

    def cell(self, values: dict[str, Any], files: "Files") -> Cell:
        """Check the values against each other, and read what they refer to."""
        return Cell(values)

    @abstractmethod
    def sampler(self, cell: Cell, seed: int, stop: NDArray[np.uint8]) -> Sampler:
        """Prepare to play trials, for one thread. Slow trials should watch `stop[0]`."""

    def warm_up(self, cell: Cell) -> None:
        """Compile what playing this cell needs, without playing a trial."""
        self.sampler(cell, 0, np.zeros(1, np.uint8))(0, 0)

    def portable(self, cell: Cell) -> Cell:
        """The cell as a worker in another process needs it."""
        return cell

    @abstractmethod
    def replay(self, cell: Cell, seed: int, trial: int) -> Replay: ...
