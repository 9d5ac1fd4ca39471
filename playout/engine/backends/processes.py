"""Local processes, from loky, fed through joblib."""

import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import joblib
from joblib.externals.loky.process_executor import BrokenProcessPool
from joblib.parallel import LokyBackend

from playout.engine import worker
from playout.engine.backends import remote
from playout.engine.backends.base import Backend
from playout.engine.plan import Plan, Task
from playout.experiments.contract import Cell


def _numbered(number: int, function: Callable[..., Any], *arguments: Any) -> tuple[int, Any]:
    return number, function(*arguments)


class _Loky(LokyBackend):  # type: ignore[misc]
    """Remembers its executor, which joblib lets go of between calls, with its workers alive."""

    executor: Any = None

    def configure(self, *arguments: Any, **keywords: Any) -> Any:
        jobs = super().configure(*arguments, **keywords)
        self.executor = self._workers
        return jobs


class Processes(Backend):
    """A task that is lost with its worker is played again."""

    name = "loky"
    start_up_seconds = remote.START_UP_SECONDS

    def __init__(self, jobs: int) -> None:
        super().__init__(jobs)
        if jobs == 1:  # which joblib plays in this process
            self.start_up_seconds = 0
        self._backend = _Loky(
            nesting_level=0, initializer=remote.follow_coordinator, initargs=(os.getpid(),)
        )

    def __exit__(self, *exception: object) -> None:
        if self._backend.executor:
            self._backend.executor.terminate(kill_workers=True)

    def _parallel_settings(self) -> dict[str, Any]:
        return {"n_jobs": self.jobs, "backend": self._backend}

    def _drive(self, plan: Plan, job: worker.Job, cells: Mapping[int, Cell]) -> None:
        running: dict[int, Task] = {}

        # joblib has no back-pressure, and a generator that waited would block its callbacks. So
        # this one ends whenever no task may start, and the loop below begins another.
        def calls() -> Iterator[Any]:
            while task := plan.start_task():
                running[id(task)] = task
                packed = remote.pack(job, cells, task.spans)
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
                except BrokenProcessPool as error:
                    if (losses := losses + 1) > remote.RETRIES:
                        what = f"Workers crashed {losses} times in a row."
                        held = [span for task in running.values() for span in task.spans]
                        raise remote.lost(what, job, held) from error
                    running.clear()
                    plan.restart_running()
        except BaseException as error:
            plan.close(error)
