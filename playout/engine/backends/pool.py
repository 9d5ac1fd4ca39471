"""Workers in other processes, fed through joblib."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import joblib

from playout.engine import worker
from playout.engine.backends import remote
from playout.engine.backends.base import Backend
from playout.engine.plan import Plan, Task
from playout.errors import PlayoutError
from playout.experiments.contract import Cell

_RETRIES = 5  # in a row, with nothing finished between them


def _numbered(number: int, function: Callable[..., Any], *arguments: Any) -> tuple[int, Any]:
    return number, function(*arguments)


class Pool(Backend):
    """Its workers share nothing. A task that is lost with its worker is played again."""

    start_up_seconds = 30
    lost_worker: tuple[type[BaseException], ...]

    @abstractmethod
    def _parallel_settings(self) -> dict[str, Any]:
        """For `joblib.Parallel`."""

    def _drive(self, plan: Plan, job: worker.Job, cells: Mapping[int, Cell]) -> None:
        running: dict[int, Task] = {}

        # joblib has no back-pressure, and a generator that waited would block its callbacks. So
        # this one ends whenever no task may start, and the loop below begins another.
        def calls() -> Iterator[Any]:
            while task := plan.start_task():
                running[id(task)] = task
                needed = {
                    span.cell: job.experiment.portable(cells[span.cell]) for span in task.spans
                }
                packed = remote.pack(job, needed, task.spans)
                yield joblib.delayed(_numbered)(id(task), remote.work, remote.revision(), packed)

        try:
            losses = 0
            while plan.wait_for_work():
                parallel = joblib.Parallel(
                    **self._parallel_settings(), return_as="generator_unordered", batch_size=1
                )
                try:
                    for number, outcome in parallel(calls()):
                        plan.finish(running.pop(number), outcome)
                        losses = 0
                except self.lost_worker as error:
                    if (losses := losses + 1) > _RETRIES:
                        raise PlayoutError(
                            f"Workers were lost {losses} times in a row ({type(error).__name__}). "
                            "Check that they have enough memory."
                        ) from error
                    plan.restart_running()
        except BaseException as error:
            plan.close(error)
