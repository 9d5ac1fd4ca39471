"""Carry out a request: open its folder, play what is missing, and record how that ended."""

import contextlib
import datetime
import logging
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from playout.engine.backends.base import Backend
from playout.engine.coordinator import Coordinator
from playout.engine.declaration import declare
from playout.engine.progress import meter
from playout.engine.request import Request
from playout.engine.worker import Job
from playout.errors import InputError, Interrupted, PlayoutError
from playout.experiments.contract import Cell
from playout.results.run import Run, open_folder
from playout.results.store.folder import Folder
from playout.results.store.manifest import LEDGER, MANIFEST, TRIALS
from playout.results.store.writer import Writer, is_vacant
from playout.support import units
from playout.support.disk import locked
from playout.support.signals import held_signals, interruptibly

_log = logging.getLogger("playout")


def execute(
    request: Request, backend: Backend, *, time_limit: float | None = None, progress: bool = False
) -> Run:
    path = request.path
    with _explaining_disk_errors(path), contextlib.ExitStack() as held:
        stored = None if is_vacant(path) else held.enter_context(_locked_run(path))
        folder, cells, tables = declare(request, stored)
        writer, job = Writer(folder), Job.of(request.experiment, folder.manifest)
        coordinator = Coordinator(writer, job, cells, request.rule)
        if stored and stored.manifest.state == "complete" and not coordinator.spans:
            _log.info("%s is finished already, so nothing was added.", path)
            return Run(stored)

        interruptibly(lambda: _warm_up(job, cells))
        held.enter_context(backend)
        signals = held.enter_context(held_signals())
        folder.manifest.state, folder.manifest.stop_reason = "running", None
        if stored:
            _log.info(
                "Adding to %s, which holds %s.", path, units.counted(folder.trials_done, "trial")
            )
            writer.clean_up()
            writer.declare(tables)
        else:
            held.enter_context(writer.creating(tables))
        with meter(progress) as show, _recording(writer, coordinator, backend):
            folder.manifest.stop_reason = coordinator.run(backend, time_limit, signals, show)
    _say_how_to_resume(folder, backend)
    return Run(folder)


@contextlib.contextmanager
def _explaining_disk_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PlayoutError(
            f"Could not write to {path}: {error.strerror or error}. Make room or allow writing "
            "there, then run the same command again. It keeps what was saved."
        ) from error


@contextlib.contextmanager
def _locked_run(path: Path) -> Iterator[Folder]:
    if not (path / MANIFEST).is_file() or not any((path / n).exists() for n in (LEDGER, TRIALS)):
        raise InputError(f"{path} holds something other than a Playout run. Choose another --out.")
    with locked(path):
        folder = open_folder(path)
        folder.check_parts(read=False)
        yield folder


def _warm_up(job: Job, cells: Mapping[int, Cell]) -> None:
    """Compile before any worker starts or any file is written, without playing a trial."""
    with_code = {tuple(cell.code.values()): cell for cell in cells.values()}
    for cell in with_code.values():
        job.experiment.warm_up(cell)
    for value in (0, -1):  # small counts are tallied by another kernel than the rest
        job.tally(cell, {n: np.full(2, value, k.python) for n, k in job.layout.metrics.items()})


@contextlib.contextmanager
def _recording(writer: Writer, coordinator: Coordinator, backend: Backend) -> Iterator[None]:
    """However the playing ends, commit what was finished and record why."""
    folder, manifest, before = writer.folder, writer.folder.manifest, writer.folder.trials_done
    timing = {"started": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")}

    def close() -> None:
        done = {"seconds": round(coordinator.seconds, 4), "trials": folder.trials_done - before}
        how = {"backend": backend.name, "jobs": backend.jobs, "command": manifest.command}
        manifest.timings.append(timing | done | how)
        manifest.state = "stopped" if folder.is_partial else "complete"
        writer.describe()

    try:
        yield
        writer.commit()
    except Exception as error:
        manifest.stop_reason = "error"
        with contextlib.suppress(OSError):
            if not isinstance(error, OSError):  # after a failed write, only the ledger is sure
                writer.commit()
            close()
        raise
    close()


def _say_how_to_resume(folder: Folder, backend: Backend) -> None:
    resume = (
        f"{folder.manifest.command} {shlex.join(['--out', str(folder.path), *backend.words()])}"
    )
    if folder.manifest.stop_reason == "interrupted":
        saved = units.counted(folder.trials_done, "trial")
        raise Interrupted(f"Interrupted, with {saved} saved. Resume with:\n{resume}")
    if folder.manifest.stop_reason == "time-limit":
        _log.warning("Stopped at the time limit. Resume with:\n%s", resume)
