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
from collections.abc import Mapping
from typing import Any

from playout.engine.backends import remote
from playout.engine.backends.base import Backend
from playout.engine.plan import Plan, Task
from playout.engine.worker import Job, Outcome
from playout.errors import InputError, PlayoutError
from playout.experiments.contract import Cell
from playout.support.signals import interruptibly, shield_new_processes

try:
    import distributed
except ImportError:
    raise InputError(
        'The Dask back end is not installed. Install the extra "playout[dask]".'
    ) from None

CONNECT_SECONDS = 5
WORKER_WAIT_SECONDS = 30
_TASKS_A_THREAD = 2  # on the cluster at once: one plays while the next travels
# These log tracebacks of what Playout says in a line.
_NOISY_LOGGERS = ("distributed", "distributed.client", "tornado", "asyncio", "concurrent.futures")


class _FollowCoordinator(distributed.WorkerPlugin):
    def __init__(self) -> None:
        self.coordinator = os.getpid()

    def setup(self, worker: Any) -> None:
        remote.follow_coordinator(self.coordinator)


class Cluster(Backend):
    """Tasks go straight to the client: joblib's Dask back end never reports a killed worker."""

    name = "dask"
    start_up_seconds = remote.START_UP_SECONDS

    def __init__(self, jobs: int, scheduler: str | None) -> None:
        super().__init__(jobs)
        self._address = scheduler
        self._opened = contextlib.ExitStack()
        self._checked = self._last_seen = time.monotonic()

    def __enter__(self) -> "Cluster":
        super().__enter__()
        with contextlib.ExitStack() as opened:
            for name in _NOISY_LOGGERS:
                opened.callback(logging.getLogger(name).setLevel, logging.getLogger(name).level)
                logging.getLogger(name).setLevel(logging.CRITICAL)
            address = self._address or opened.enter_context(interruptibly(self._local_cluster))
            try:
                self._client = distributed.Client(
                    address, timeout=CONNECT_SECONDS, set_as_default=False
                )
            except (OSError, ValueError, TypeError) as error:
                raise PlayoutError(
                    f"No Dask scheduler answers at {self._address}. "
                    "Check the address, as in tcp://HOST:8786, and that the scheduler is running."
                ) from error
            opened.callback(self._client.close, timeout=1)
            self._admit_workers()
            self._opened = opened.pop_all()
        return self

    def halt(self) -> None:
        if not self._address and not self.stop[0]:  # the user's own cluster has other runs to serve
            with contextlib.suppress(Exception):
                self._client.run(remote.halt, callback_timeout=0.5)
        super().halt()

    def __exit__(self, *exception: object) -> None:
        with contextlib.suppress(Exception):  # the run is saved, whatever the cluster does now
            self._opened.close()

    def words(self) -> list[str]:
        return super().words() + (["--scheduler", self._address] if self._address else [])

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

        try:
            self._client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
        except TimeoutError:
            raise self._no_workers() from None
        for theirs in self._client.run(their_revision).values():
            if theirs != remote.revision():
                raise remote.mismatch(theirs, remote.revision())
        self.jobs = sum(self._client.nthreads().values())

    def _no_workers(self) -> PlayoutError:
        return PlayoutError(
            f"The Dask scheduler has had no workers for {WORKER_WAIT_SECONDS} seconds. "
            f"Start some with: dask worker {self._address}"
        )

    def _no_scheduler(self) -> PlayoutError:
        return PlayoutError(f"The Dask scheduler at {self._address} is gone. Restart it.")

    def check(self) -> None:
        if (now := time.monotonic()) - self._checked < 1:
            return
        self._checked = now
        try:
            if self._client.status != "running":
                raise OSError(self._client.status)
            if self._client.nthreads(callback_timeout=CONNECT_SECONDS):
                self._last_seen = now
        except (OSError, RuntimeError, AttributeError) as error:
            raise self._no_scheduler() from error
        if now - self._last_seen > WORKER_WAIT_SECONDS:
            raise self._no_workers()

    def _drive(self, plan: Plan, job: Job, cells: Mapping[int, Cell]) -> None:
        room = threading.Semaphore(_TASKS_A_THREAD * self.jobs)

        async def play(task: Task, packed: bytes) -> None:
            try:
                plan.finish(task, await self._outcome(job, task, packed))
            except BaseException as error:
                plan.close(error)
            finally:
                room.release()

        try:
            loop = self._client.loop.asyncio_loop  # type: ignore[union-attr]
            while plan.wait_for_work():
                if not room.acquire(timeout=1):  # the plan may have been closed meanwhile
                    continue
                if task := plan.start_task():
                    packed = remote.pack(job, cells, task.spans)
                    asyncio.run_coroutine_threadsafe(play(task, packed), loop)
                else:
                    room.release()
        except BaseException as error:
            plan.close(error)

    async def _outcome(self, job: Job, task: Task, packed: bytes) -> Outcome:
        """On the client's event loop. The scheduler itself retries the task of a lost worker."""
        for _ in range(1 + remote.RETRIES):
            if self._client.status != "running":
                raise self._no_scheduler()
            key = f"playout-{uuid.uuid4().hex}"
            try:
                outcome: Outcome = await self._client.submit(
                    remote.work, remote.revision(), packed, key=key
                )
            except distributed.KilledWorker as error:
                what = (
                    f"Dask workers crashed {error.allowed_failures + 1} times with one task, "
                    f"last the one at {error.last_worker.address}."
                )
                raise remote.lost(what, job, task.spans) from error
            except concurrent.futures.CancelledError:
                continue  # as when the cluster is restarted
            except OSError as error:
                raise self._no_scheduler() from error
            return outcome
        raise PlayoutError("The Dask scheduler keeps cancelling this run's tasks. See its log.")
