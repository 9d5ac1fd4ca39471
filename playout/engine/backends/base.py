"""What the coordinator needs from a back end."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Self

import numpy as np

from playout.contract.experiment import Cell
from playout.engine.plan import Plan
from playout.engine.worker import Job


class Backend(ABC):
    """The workers of a run. None starts before it is entered, or runs on after it is left."""

    name: str
    start_up_seconds = 0  # that workers may take to start and compile before a time limit runs

    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        self.stop = np.zeros(1, np.uint8)

    def __enter__(self) -> Self:
        self.stop = np.zeros(1, np.uint8)
        return self

    def __exit__(self, *exception: object) -> None:
        """Close the workers."""
        self.halt()

    def halt(self) -> None:
        """Ask the workers that can hear it to hand back what they have."""
        self.stop[0] = 1

    def words(self) -> list[str]:
        """The command-line arguments that stand for this."""
        return ["--backend", self.name]

    def check(self) -> None:  # noqa: B027
        """Raise if the workers are gone for good."""

    def start(self, plan: Plan, job: Job, cells: Mapping[int, Cell]) -> None:
        """Play the plan's tasks in the background until it is closed."""
        threading.Thread(target=self._drive, args=(plan, job, cells), daemon=True).start()

    @abstractmethod
    def _drive(self, plan: Plan, job: Job, cells: Mapping[int, Cell]) -> None:
        """Return once the plan is closed. A failure closes it."""


class Kept(Backend):
    """Lends a back end that has been entered to several runs in turn, so its workers start once."""

    def __init__(self, backend: Backend) -> None:
        super().__init__(backend.jobs)
        self._backend, self.name = backend, backend.name

    def __enter__(self) -> Self:
        self._backend.stop = np.zeros(1, np.uint8)
        return self

    def halt(self) -> None:
        self._backend.stop[0] = 1

    def words(self) -> list[str]:
        return self._backend.words()

    def check(self) -> None:
        self._backend.check()

    def _drive(self, plan: Plan, job: Job, cells: Mapping[int, Cell]) -> None:
        self._backend.start(plan, job, cells)
