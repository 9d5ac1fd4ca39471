"""From what the user asked for to a back end."""

import logging

import joblib

from playout.engine.backends.base import Backend
from playout.engine.backends.pool import Processes
from playout.engine.backends.spreading import Spreading
from playout.engine.backends.threads import Threads
from playout.errors import InputError, unknown
from playout.support import machine, units
from playout.support.hints import Count, DaskScheduler

MAX_JOBS = 4096
_log = logging.getLogger("playout")


def choose(
    name: str | None,
    jobs: Count | None,
    scheduler: DaskScheduler | None,
    worker_timeout: float | str | None = None,
    memory_limit: int | str | None = None,
) -> Backend:
    """A back end that has not started anything yet."""
    if hasattr(name, "scheduler_info"):
        raise InputError("Pass a Dask Client or cluster as `scheduler`, not as `backend`.")
    threads = Threads if name else Spreading
    name = name or ("dask" if scheduler else "threads")
    if name not in ("threads", "loky", "dask"):
        raise unknown("back end", name, ("threads", "loky", "dask"))
    if scheduler and name != "dask":
        raise InputError(f"A scheduler needs --backend dask, not {name}.")
    if worker_timeout is not None and name != "dask":
        raise InputError("--worker-timeout is for Dask's workers. Give a --scheduler too.")
    count = (
        joblib.cpu_count() if jobs in (None, -1, "-1") else units.whole("jobs", jobs, 1, MAX_JOBS)
    )
    limit = machine.memory_limit(memory_limit)
    if not scheduler and (fitting := machine.fitting_processes(limit)) < min(
        count, joblib.cpu_count()
    ):
        _log.info(
            "%s of memory has room for %s.",
            machine.as_size(limit),
            units.counted(fitting, "worker"),
        )
        count = fitting
    if name == "loky":
        count = min(count, machine.fitting_processes(limit))
    if name == "dask":
        from playout.engine.backends.cluster import Cluster

        return Cluster(count, scheduler, worker_timeout)
    return Processes(count) if name == "loky" else threads(count)
