"""joblib's back ends, behind one small interface."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import joblib
import numpy as np
from joblib.parallel import LokyBackend, ThreadingBackend

from playout import units
from playout.engine import remote, worker
from playout.engine.plan import Plan, Task
from playout.errors import InputError, PlayoutError, unknown
from playout.experiments.contract import Cell

MAX_JOBS = 4096
_THREADS_A_CORE = 8  # at most. More would only queue for the cores.
_RETRIES = 5  # in a row, with nothing finished between them


def _numbered(number: int, function: Callable[..., Any], *arguments: Any) -> tuple[int, Any]:
    return number, function(*arguments)


class Threads:
    """Kernels release the GIL, so threads use every core, and share everything."""

    name = "threads"
    start_up_seconds = 0  # that workers may take to start and compile before a time limit runs

    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        self.stop = np.zeros(1, np.uint8)

    def __enter__(self) -> "Threads":
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    def halt(self) -> None:
        """Ask the workers that can hear it to hand back what they have."""
        self.stop[0] = 1

    def words(self) -> list[str]:
        """As command-line arguments."""
        return [] if self.name == "threads" else ["--backend", self.name]

    def check(self) -> None:
        """Raise if the workers are gone for good."""

    def start(self, plan: Plan, job: worker.Job, cells: Mapping[int, Cell]) -> None:
        """Play the plan's tasks in the background until it is closed."""
        threading.Thread(target=self._drive, args=(plan, job, cells), daemon=True).start()

    def _drive(self, plan: Plan, job: worker.Job, cells: Mapping[int, Cell]) -> None:
        # Threads fetch their own tasks: joblib's polling would add 10 ms to each look of a rule.
        def serve() -> None:
            try:
                while plan.wait_for_work():
                    if task := plan.start_task():
                        plan.finish(task, worker.work(job, cells, task.spans, self.stop))
            except BaseException as error:
                plan.close(error)

        try:
            parallel = joblib.Parallel(self.jobs, ThreadingBackend(nesting_level=0), batch_size=1)
            parallel(joblib.delayed(serve)() for _ in range(self.jobs))
        except RuntimeError as error:
            plan.close(PlayoutError(f"Could not start {self.jobs} threads ({error}). Lower -j."))


class _Loky(LokyBackend):  # type: ignore[misc]
    """Remembers its executor, which joblib lets go of between calls, with its workers alive."""

    executor: Any = None

    def configure(self, *arguments: Any, **keywords: Any) -> Any:
        jobs = super().configure(*arguments, **keywords)
        self.executor = self._workers
        return jobs


class Processes(Threads):
    """Workers that share nothing. A task that is lost with its worker is played again."""

    name = "loky"
    start_up_seconds = 30

    def __init__(self, jobs: int) -> None:
        from joblib.externals.loky.process_executor import BrokenProcessPool

        super().__init__(jobs)
        self.lost_worker: tuple[type[BaseException], ...] = (BrokenProcessPool,)
        self.start_up_seconds *= jobs > 1  # joblib plays a single job in this process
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
                needed = {span.cell: cells[span.cell] for span in task.spans}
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


def choose(name: str | None, jobs: Any, scheduler: str | None) -> Threads:
    """A back end that has not started anything yet."""
    name = name or ("dask" if scheduler else "threads")
    if name not in ("threads", "loky", "dask"):
        raise unknown("back end", name, ("threads", "loky", "dask"))
    if scheduler and name != "dask":
        raise InputError(f"A scheduler needs --backend dask, not {name}.")
    count = (
        joblib.cpu_count() if jobs in (None, -1, "-1") else units.whole("jobs", jobs, 1, MAX_JOBS)
    )
    if name == "dask":
        from playout.engine.cluster import Cluster

        return Cluster(count, scheduler)
    if name == "loky":
        return Processes(count)
    return Threads(min(count, _THREADS_A_CORE * joblib.cpu_count()))
