"""The Dask back end: a cluster of the user's, or a local one on loopback."""

import asyncio
import concurrent.futures
import contextlib
import logging
import multiprocessing
import os
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from playout.contract.experiment import Cell
from playout.engine.backends import remote
from playout.engine.backends.base import Backend
from playout.engine.backends.demand import Demand
from playout.engine.backends.scheduler import Scheduler
from playout.engine.plan import Plan, Task
from playout.engine.worker import Job, TaskOutcome
from playout.errors import InputError, PlayoutError
from playout.results.store.ledger import Span
from playout.support import units
from playout.support.hints import DaskScheduler
from playout.support.signals import interruptibly, shield_new_processes

try:
    import distributed
except ImportError:
    raise InputError(
        'The Dask back end is not installed. Install the extra "playout[dask]".'
    ) from None

CONNECT_SECONDS = 5
WORKER_TIMEOUT = 30.0  # seconds
_LOOK_SECONDS = 0.5  # between two counts of the workers
_BLAME_SECONDS = 0.2
_TASKS_A_THREAD = 2  # on the cluster at once: one plays while the next travels
# These log tracebacks of what Playout says in a line.
_NOISY_LOGGERS = ("distributed", "distributed.client", "tornado", "asyncio", "concurrent.futures")
_log = logging.getLogger("playout")


class _FollowCoordinator(distributed.WorkerPlugin):
    def __init__(self) -> None:
        self.coordinator = os.getpid()

    def setup(self, worker: Any) -> None:
        remote.follow_coordinator(self.coordinator)


def _entry_point() -> Callable[[str, bytes], TaskOutcome | None]:
    """`remote.work`, but None on a worker without Playout, which unpickling that would kill.

    An inner function is pickled whole, so the scheduler need not import Playout either.
    """

    def work(revision: str, packed: bytes) -> Any:
        try:
            import playout.engine.backends.remote as there
        except ImportError:
            return None
        return there.work(revision, packed)

    return work


class _Run:
    """One plan's tasks on the cluster. Safe to use from several threads."""

    def __init__(self, plan: Plan, job: Job) -> None:
        self.plan, self.job = plan, job
        self.blamed: list[Span] = []  # for killing workers
        self._in_hand: set[Task] = set()
        self._changed = threading.Condition()

    def wait_for_room(self, most: int) -> bool:
        """Wait only briefly, as the cluster may grow or the plan be closed meanwhile."""
        with self._changed:
            return self._changed.wait_for(lambda: len(self._in_hand) < most, _LOOK_SECONDS)

    def take_up(self, task: Task) -> None:
        with self._changed:
            self._in_hand.add(task)

    def put_down(self, task: Task) -> None:
        with self._changed:
            self._in_hand.remove(task)
            self._changed.notify()

    def spans_in_hand(self) -> list[Span]:
        with self._changed:
            return [span for task in self._in_hand for span in task.spans]


class Cluster(Backend):
    """Tasks go straight to a client: joblib's Dask back end never reports a killed worker.

    The client is always its own, so closing it withdraws its tasks and nothing of the user's.
    """

    name = "dask"
    start_up_seconds = remote.START_UP_SECONDS

    def __init__(
        self, jobs: int, scheduler: DaskScheduler | None, worker_timeout: float | str | None
    ) -> None:
        super().__init__(jobs)
        self._given = Scheduler.of(scheduler) if scheduler else None
        self._patience = WORKER_TIMEOUT
        if worker_timeout is not None:
            self._patience = units.seconds("The worker timeout", worker_timeout)
        self._opened = contextlib.ExitStack()
        self._threads = 0  # at the last count, whereas `jobs` is the most that there have been
        self._counted = 0.0
        self._empty_since: float | None = None
        self._run: _Run | None = None

    def __enter__(self) -> "Cluster":
        super().__enter__()
        with contextlib.ExitStack() as opened:
            for name in _NOISY_LOGGERS:
                opened.callback(logging.getLogger(name).setLevel, logging.getLogger(name).level)
                logging.getLogger(name).setLevel(logging.CRITICAL)
            self._scheduler = self._given or Scheduler.of(
                opened.enter_context(interruptibly(self._local_cluster))
            )
            self._client = self._connect()
            opened.callback(self._disconnect)
            self._demand = Demand(self._client)
            self._admit_workers()
            self._opened = opened.pop_all()
        return self

    def halt(self) -> None:
        if not self.stop[0]:
            self._tell_local_workers(is_halted=True)
        super().halt()

    def __exit__(self, *exception: object) -> None:
        with contextlib.suppress(Exception):  # the run is saved, whatever the cluster does now
            self._opened.close()

    def words(self) -> list[str]:
        if self._given and self._given.name.startswith("inproc://"):
            return []  # no other process can reach it
        words = ["--scheduler", self._given.name] if self._given else super().words()
        if self._patience != WORKER_TIMEOUT:
            words += ["--worker-timeout", f"{units.as_text(self._patience)}s"]
        return words

    def _tell_local_workers(self, *, is_halted: bool) -> None:
        if not self._given:  # the user's own cluster has other runs to serve
            with contextlib.suppress(Exception):
                self._client.run(remote.set_halted, is_halted, callback_timeout=0.5)

    def _connect(self) -> Any:
        address = self._scheduler.address(self._patience)
        try:
            return distributed.Client(
                address,
                timeout=CONNECT_SECONDS,
                set_as_default=False,
                security=self._scheduler.security,
            )
        except (OSError, ValueError, TypeError) as error:
            source = f", which {self._scheduler.name} names" if self._scheduler.is_file else ""
            raise PlayoutError(
                f"No Dask scheduler answers at {address}{source}. "
                "Check the address, as in tcp://HOST:8786, and that the scheduler is running."
            ) from error

    def _disconnect(self) -> None:
        with contextlib.suppress(Exception):  # which must not hide why the run ended
            self._client.close(timeout=1)

    def _local_cluster(self) -> Any:
        if getattr(multiprocessing.current_process(), "_inheriting", False):
            os._exit(1)  # a worker is importing a script that has no guard. Its parent will say so.
        shield_new_processes()
        try:
            return distributed.LocalCluster(
                n_workers=self.jobs,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                silence_logs=logging.CRITICAL,
                plugins=[_FollowCoordinator()],
            )
        except RuntimeError as error:
            raise PlayoutError(
                f"The local Dask cluster did not start: {error} In a script, call playout.run "
                'under `if __name__ == "__main__":`.'
            ) from None

    def _admit_workers(self) -> None:
        def their_revision() -> str:
            try:
                from playout.engine.backends.remote import revision
            except ImportError:
                return "(none installed)"
            return revision()

        self._run = self._empty_since = None
        while not self._count_threads():
            time.sleep(_LOOK_SECONDS)
        self.jobs = self._threads
        with self._asking_the_scheduler():  # a worker that has left meanwhile gives no answer
            revisions = self._client.run(their_revision, on_error="ignore")
        for theirs in revisions.values():
            if theirs != remote.revision():
                raise remote.mismatch(theirs, remote.revision())

    @contextlib.contextmanager
    def _asking_the_scheduler(self) -> Iterator[None]:
        if self._client.status != "running":
            raise self._no_scheduler()
        try:
            yield
        except (OSError, RuntimeError, AttributeError) as error:  # as its client falls apart
            raise self._no_scheduler() from error

    def _no_scheduler(self) -> PlayoutError:
        return PlayoutError(f"The Dask scheduler at {self._scheduler.name} is gone. Restart it.")

    def _count_threads(self) -> int:
        """Ask an adaptive cluster for more, too. Raise if there have been none for too long."""
        with self._asking_the_scheduler():
            self._threads = sum(self._client.nthreads(callback_timeout=CONNECT_SECONDS).values())
            if self._given:
                self._demand.show(self._run.plan.backlog_seconds if self._run else 0, self._threads)
        self._counted = time.monotonic()
        if self._threads:
            self._empty_since = None
        elif self._empty_since is None:
            self._empty_since = self._counted
            why = "No worker is left. " if self._run else ""
            wait = units.as_text(self._patience)
            _log.warning("%sWaiting up to %s s for a Dask worker.", why, wait)
        elif self._counted - self._empty_since > self._patience:
            raise self._no_workers()
        return self._threads

    def _no_workers(self) -> PlayoutError:
        what = f"The Dask scheduler has had no workers for {units.as_text(self._patience)} s."
        fix = (
            "Allow longer with --worker-timeout, or start some with: "
            f"{self._scheduler.worker_command()}"
        )
        if self._run and (held := self._run.spans_in_hand()):  # which may be what killed them
            what = str(remote.lost(what, self._run.job, held))
        return PlayoutError(f"{what} {fix}")

    def check(self) -> None:
        if self._run and time.monotonic() - self._counted > _LOOK_SECONDS and self._count_threads():
            self.jobs = max(self.jobs, self._threads)
            self._run.plan.resize(self._threads)

    def start(self, plan: Plan, job: Job, cells: Mapping[int, Cell]) -> None:
        if self.stop[0]:  # by an earlier run on these workers
            self._tell_local_workers(is_halted=False)
            self.stop[0] = 0
        self._run, self._empty_since = _Run(plan, job), None
        super().start(plan, job, cells)

    def _drive(self, plan: Plan, job: Job, cells: Mapping[int, Cell]) -> None:
        run = self._run
        if run is None or run.plan is not plan:  # it was closed before this thread began
            return

        async def play(task: Task, packed: bytes) -> None:
            try:
                plan.finish(task, await self._outcome(run, task, packed))
            except BaseException as error:
                plan.close(error)
            finally:
                run.put_down(task)

        try:
            loop = self._client.loop.asyncio_loop
            while plan.wait_for_work():
                most = _TASKS_A_THREAD * max(self._threads, 1)
                if run.wait_for_room(most) and (task := plan.start_task()):
                    run.take_up(task)
                    packed = remote.pack(job, cells, task.spans)
                    asyncio.run_coroutine_threadsafe(play(task, packed), loop)
        except BaseException as error:
            plan.close(error)

    async def _outcome(self, run: _Run, task: Task, packed: bytes) -> TaskOutcome:
        """On the client's event loop. The scheduler itself retries the task of a lost worker."""
        for _ in range(1 + remote.RETRIES):
            if self._client.status != "running":
                raise self._no_scheduler()
            key = f"playout-{uuid.uuid4().hex}"
            try:
                # Outcomes are taken in order, so no task should overtake one sent just before it.
                outcome: TaskOutcome | None = await self._client.submit(
                    _entry_point(), remote.revision(), packed, key=key, fifo_timeout=0
                )
            except distributed.KilledWorker as error:
                # Dask also blames the tasks that queued behind the fatal one. Hear of them all,
                # so as to name the first.
                run.blamed += task.spans
                await asyncio.sleep(_BLAME_SECONDS)
                what = (
                    f"Dask workers crashed {error.allowed_failures + 1} times with one task, "
                    f"last the one at {error.last_worker.address}."
                )
                raise remote.lost(what, run.job, run.blamed) from error
            except concurrent.futures.CancelledError:
                continue  # as when the cluster is restarted
            except OSError as error:
                raise self._no_scheduler() from error
            if outcome is None:
                raise remote.mismatch("(none installed)", remote.revision())
            return outcome
        raise PlayoutError("The Dask scheduler keeps cancelling this run's tasks. See its log.")
