"""Local worker processes, from loky. A thread hands each of them a task, and waits for it."""

import os
import pickle
import shutil
import tempfile
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import BrokenExecutor, Future
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor

from playout.contract.experiment import Cell
from playout.engine.backends import remote
from playout.engine.backends.threads import Threads
from playout.engine.worker import Job, TaskOutcome
from playout.results.store.ledger import Span
from playout.support.machine import ONE_THREAD
from playout.support.signals import shield_new_processes


def _work_into(folder: str, revision: str, task: bytes) -> str:
    """Play a task into a file. One thread reads the pool's pipe, but each can read its own file."""
    outcome = remote.work(revision, task)
    with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
        pickle.dump(outcome, file, pickle.HIGHEST_PROTOCOL)
    return file.name


def collect(submitted: Future[str]) -> TaskOutcome:
    with open(path := submitted.result(), "rb") as file:
        outcome: TaskOutcome = pickle.load(file)
    os.remove(path)
    return outcome


class Pool:
    """Worker processes, which start with the first task."""

    def __init__(self, size: int) -> None:
        self.size, self._lock = size, threading.Lock()
        self._mailbox = tempfile.mkdtemp(prefix="playout-")
        self._executor: Any = ProcessPoolExecutor(
            size,
            initializer=remote.follow_coordinator,
            initargs=(os.getpid(),),
            env={name: os.environ.get(name, count) for name, count in ONE_THREAD.items()},
        )

    def submit(self, task: bytes) -> Future[str]:
        shield_new_processes()
        with self._lock:  # the first call starts the processes, and closing must wait for that
            return self._executor.submit(_work_into, self._mailbox, remote.revision(), task)  # type: ignore[no-any-return]

    def close(self) -> None:
        with self._lock:
            self._executor.shutdown(kill_workers=True)
            shutil.rmtree(self._mailbox, ignore_errors=True)


class Processes(Threads):
    """The back end that plays every task in the pool. A task that is lost there is played again."""

    name = "loky"
    start_up_seconds = remote.START_UP_SECONDS

    def __init__(self, jobs: int) -> None:
        super().__init__(jobs)
        self._lock, self._losses = threading.Lock(), 0
        self._pool: Pool | None = None

    def __enter__(self) -> "Processes":
        self._pool = Pool(self.jobs)
        return super().__enter__()

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            if self._pool:
                self._pool.close()
            self._pool = None

    def _play(self, job: Job, cells: Mapping[int, Cell], spans: Sequence[Span]) -> TaskOutcome:
        task = remote.pack(job, cells, spans)
        while (pool := self._pool) and self._losses <= remote.RETRIES:
            try:
                outcome, self._losses = collect(pool.submit(task)), 0
                return outcome
            except BrokenExecutor:
                with self._lock:
                    if pool is self._pool:  # else another thread has met this loss
                        pool.close()
                        self._pool, self._losses = Pool(self.jobs), self._losses + 1
        raise remote.lost(f"Workers crashed {self._losses} times in a row.", job, spans)
