"""The optional parts of the contract. An experiment inherits from those that it offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from playout.contract.experiment import Cell, Disagreement, Experiment
from playout.contract.parameters import one_of


class Distribution(NamedTuple):
    values: NDArray[np.int64]
    probabilities: NDArray[np.float64]
    omitted: float = 0.0  # the mass of the outcomes that were cut off


def chance_distribution(chance: float) -> Distribution:
    return Distribution(np.array([0, 1]), np.array([1 - chance, chance]))


UNEXPLORED = 1e-12  # the most of a trial's chance that an exact answer may leave out


class Outcomes(NamedTuple):
    """The rows that a trial can give, each with its chance. A row may come more than once."""

    columns: dict[str, Any]
    shape: dict[str, Any]
    chances: NDArray[np.float64]
    unexplored: float = 0.0
    endless: float = 0.0  # the chance that the trial never ends
    raised: Mapping[str, float] = {}  # that of each exception, by what it is and where
    states: int = 0


class Solvable(Experiment, ABC):
    """An experiment with exact answers, which check a simulation and never stand in for it."""

    @abstractmethod
    def solve(self, cells: Sequence[Cell]) -> list[dict[str, float]]:
        """Exact means by metric."""

    @abstractmethod
    def distribution(self, cell: Cell, metric: str) -> Distribution: ...

    def solves_quickly(self, cell: Cell) -> bool:
        """Whether a run should show the exact means beside its estimates."""
        return True


GAME_HASH = "#game"  # an extra column that tells games apart. It is counted, not stored.
START = one_of(
    "start",
    "who moves first; with alternate, trials 2k and 2k+1 are a pair with the seats swapped",
    ("alternate", "player", "opponent"),
)
# Bits 0 and 1: whether the player starts the even and the odd trials.
STARTS = {"alternate": 0b01, "player": 0b11, "opponent": 0b00}


class Match(Experiment, ABC):
    """A game of `player` against `opponent`, with START, and metrics win, loss and player_first."""

    variety = ""  # how to make the games differ, should most be duplicates


def is_paired(experiment: Experiment, cell: Cell) -> bool:
    """Whether trials 2k and 2k + 1 are one pair of games with the seats swapped."""
    return isinstance(experiment, Match) and cell["start"] == "alternate"


def player_first(start: str, first: int, count: int) -> NDArray[np.bool_]:
    return ((STARTS[start] >> (np.arange(first, first + count) & 1)) & 1).astype(bool)


class WithBots(Experiment, ABC):
    """Some parameters name bots, which may bring tables that are stored with the run."""

    bots: Mapping[str, str]  # how each is written, and what it does

    @abstractmethod
    def is_sound(self, cell: Cell) -> bool:
        """Whether tables from a run folder have the shapes that the kernels take for granted."""


class ScriptReading(NamedTuple):
    """How a user's code is to be taken, where there are several ways."""

    reset: bool = False  # each trial starts anew, though the script carries state on
    vary_seeds: str | None = None  # all, none, one, or lines such as 4,7. None is undecided.
    allow_writes: bool = False


class Settings(NamedTuple):
    seed: int
    mode: str = "auto"  # or compiled, or python
    keeps_errors: bool = False
    shape: dict[str, Any] | None = None  # of the results that a run holds already
    reading: ScriptReading = ScriptReading()
    words: Sequence[str] = ()  # the request as a command's arguments, for a refusal to quote
    memory_limit: int | None = None  # in bytes, if one was given
    is_timed: bool = False  # then auto waits for compiled code, and plays nothing else


class Adaptable(Experiment, ABC):
    """An experiment whose mode and shape of results are found by trying it."""

    mode: str
    reading: ScriptReading  # with all decided
    warnings: list[str]
    files: list[str]  # that its trials read
    packages: list[str]  # installed ones that they reach
    is_miscompiled = False  # then no row of compiled code may stay in a run

    @abstractmethod
    def witness(self, cell: Cell) -> list[str]:
        """Digests of some first trials, for a run that keeps no rows. Slow trials give fewer."""

    @abstractmethod
    def ready(self, cells: Sequence[Cell], settings: Settings) -> Self:
        """A copy that can play these cells."""

    @abstractmethod
    def expect(self, trials: int) -> None:
        """Hear that so many trials are about to be played. It may start to compile beside them."""

    @abstractmethod
    def widened(self, shape: dict[str, Any]) -> Self:
        """A copy that takes in the results which made it raise `Outgrown`."""

    @abstractmethod
    def interpreted(self, disagreement: Disagreement) -> Self:
        """A copy that leaves all trials to the interpreter, and has said why."""


class WithPolicy(Experiment, ABC):
    """An experiment that can list what the bot of a cell does."""

    @abstractmethod
    def policy(self, cell: Cell) -> tuple[str, Any]:
        """Give the bot's name, and a table of situations whose last column is `choice`."""


class Answer(NamedTuple):
    """A table whose rows each start with the number of a cell."""

    cells: Sequence[Mapping[str, Any]]
    columns: dict[str, type]
    rows: Iterable[Sequence[Any]]


class GameQuestion(NamedTuple):
    answer: Callable[..., Answer]  # takes the experiment, a sweep's parameters and the options
    options: tuple[str, ...] = ()


class WithQuestions(Experiment, ABC):
    """An experiment with questions of its own, which a study asks under its name."""

    questions: Mapping[str, GameQuestion]
