"""The default back end: threads, which hand their tasks to processes if they stall.

Kernels release the GIL, but the Python between them does not, so one process keeps only so many
cores busy. How many depends on the experiment, and is measured as the run goes. The threads play on
while the processes start, so no run waits for them, and take over again if the processes fail.
"""

import logging
import threading
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import joblib
import psutil

from playout.contract.abilities import Adaptable
from playout.contract.experiment import Cell
from playout.engine.backends import remote
from playout.engine.backends.pool import Pool, collect
from playout.engine.backends.threads import Threads
from playout.engine.plan import Plan
from playout.engine.worker import Job, TaskOutcome
from playout.programs.interpreter.pool import seconds_waited
from playout.results.store.ledger import Span

FEW_CORES = 4  # on which processes would gain too little for their memory
WATCH_SECONDS = 1.0  # on which one judgement rests
WORTHWHILE_SECONDS = 5.0  # of a run's rest, as processes take a few to start
WORTHWHILE_SHARE = 0.1  # of the cores, to be won back
_log = logging.getLogger("playout")


class Usage(NamedTuple):
    """How the machine was used, in cores, on average over some time."""

    in_tasks: float  # threads that had a task
    computing: float  # of those, the ones that were not waiting
    idle: float  # on the whole machine


def is_stalled(cores: int, load: Usage) -> bool:
    """A thread that waits while a core is idle waits for the GIL, and not for another program."""
    waiting = min(load.in_tasks, cores) - load.computing
    return min(waiting, load.idle) > WORTHWHILE_SHARE * cores


def idle_cores() -> float:
    """The cores that were idle since this thread last asked."""
    return float(sum(1 - percent / 100 for percent in psutil.cpu_percent(percpu=True)))


def _computing_seconds() -> float:
    """A thread that waits for an interpreter keeps a core busy too."""
    return time.thread_time() + seconds_waited()


def affordable_processes() -> int:
    """How many processes fit in half of the free memory, if each grows as large as this one."""
    return int(psutil.virtual_memory().available / 2 / psutil.Process().memory_info().rss)


class Spreading(Threads):
    def __init__(self, jobs: int) -> None:
        super().__init__(jobs)
        self._cores = min(self.jobs, joblib.cpu_count())
        self._lock = threading.Lock()
        self._pool: Pool | None = None
        self._vacancies: threading.Semaphore | None = None  # in the pool, while a run is spread
        self._task_seconds = self._computing_seconds = 0.0

    def __exit__(self, *exception: object) -> None:
        super().__exit__(*exception)
        self._close_pool()

    def words(self) -> list[str]:
        return []

    def start(self, plan: Plan, job: Job, cells: Mapping[int, Cell]) -> None:
        self.name, self._vacancies = Threads.name, None
        super().start(plan, job, cells)
        # In Python mode a thread only waits, for a child that has a core of its own.
        has_children = isinstance(job.experiment, Adaptable) and job.experiment.mode == "python"
        if self._cores > FEW_CORES and not has_children:
            threading.Thread(target=self._watch, args=(plan, job, cells), daemon=True).start()

    def _play(self, job: Job, cells: Mapping[int, Cell], spans: Sequence[Span]) -> TaskOutcome:
        if (
            (pool := self._pool)
            and (vacancies := self._vacancies)
            and vacancies.acquire(blocking=False)
        ):
            try:
                outcome = collect(pool.submit(remote.pack(job, cells, spans)))
                self.name = "loky"
                return outcome
            except Exception as error:  # if it is the task's own, this thread meets it again
                self._give_up(error)
            finally:
                vacancies.release()
        began, computed = time.perf_counter(), _computing_seconds()
        outcome = super()._play(job, cells, spans)
        elapsed, computing = time.perf_counter() - began, _computing_seconds() - computed
        self._task_seconds += elapsed
        self._computing_seconds += computing
        return outcome

    def _watch(self, plan: Plan, job: Job, cells: Mapping[int, Cell]) -> None:
        idle_cores()
        while True:
            self._task_seconds = self._computing_seconds = 0.0
            began = time.perf_counter()
            time.sleep(WATCH_SECONDS)
            if plan.is_closed:
                return
            seconds = time.perf_counter() - began
            load = Usage(
                self._task_seconds / seconds, self._computing_seconds / seconds, idle_cores()
            )
            seconds_left = plan.backlog_seconds / self.jobs
            if is_stalled(self._cores, load) and seconds_left > WORTHWHILE_SECONDS:
                try:
                    self._spread(plan, job, cells)
                except Exception as error:  # the system's, or that of some object's own pickling
                    self._give_up(error)
                return

    def _spread(self, plan: Plan, job: Job, cells: Mapping[int, Cell]) -> None:
        count = self._pool.size if self._pool else min(self._cores, affordable_processes())
        with self._lock:
            if plan.is_closed or not count:
                return
            pool = self._pool = self._pool or Pool(count)
        # Processes load and compile on a rehearsal, since a slow task holds up those behind it.
        rehearsal = remote.pack(job, cells, [Span(next(iter(cells)), 0, job.experiment.batch)])
        for future in [pool.submit(rehearsal) for _ in range(count)]:
            collect(future)
        if not plan.is_closed:
            # Threads that get no process play on, unless there is one for every core.
            self._vacancies = threading.Semaphore(self.jobs if count == self._cores else count)

    def _give_up(self, error: Exception) -> None:
        if self._close_pool():
            _log.warning("Worker processes failed (%s). Threads play on.", type(error).__name__)

    def _close_pool(self) -> bool:
        """Close the pool, and say whether there was one."""
        with self._lock:
            pool, self._pool, self._vacancies = self._pool, None, None
            if pool:
                pool.close()
            return bool(pool)
