"""Carry out a request: open its folder, play what is missing, and record how that ended."""

import contextlib
import datetime
import functools
import logging
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from playout.contract.abilities import Adaptable
from playout.contract.experiment import Cell, Disagreement, Outgrown, Runaway
from playout.engine import provenance
from playout.engine.backends.base import Backend
from playout.engine.continuity import check_continuity
from playout.engine.coordinator import Coordinator
from playout.engine.declaration import declare
from playout.engine.progress import meter
from playout.engine.reduce import kinds_of, tally_of
from playout.engine.request import Request
from playout.engine.restore import Restored
from playout.engine.widening import empty, finish_widening, widen
from playout.engine.worker import Job
from playout.errors import InputError, Interrupted, PlayoutError
from playout.results.display.warnings import trial_warnings
from playout.results.run import Run, open_folder
from playout.results.store.folder import Folder
from playout.results.store.manifest import is_run
from playout.results.store.memory import MemoryWriter
from playout.results.store.writer import Writer, is_vacant
from playout.support import units
from playout.support.disk import locked
from playout.support.shell import command_line
from playout.support.signals import held_signals, interruptibly

_QUICK_SUMMARY = 10_000  # rows
_log = logging.getLogger("playout")


def execute(
    request: Request, backend: Backend, *, time_limit: float | None = None, progress: bool = False
) -> Run:
    """Results that outgrow their columns end an attempt, and the next one widens the run.

    So does a fault of compiled code, and the next one then plays all trials in the interpreter.
    """
    began, is_checked = time.monotonic(), False
    while True:
        try:
            return _attempt(request, backend, time_limit, progress, is_checked)
        except Outgrown as growth:
            assert isinstance(request.experiment, Adaptable)
            experiment = request.experiment.widened(growth.shape)
            rule = replace(request.rule, kinds=kinds_of(experiment))
            request = replace(request, experiment=experiment, rule=rule)
        except Disagreement as disagreement:
            assert isinstance(request.experiment, Adaptable)
            request = replace(request, experiment=request.experiment.interpreted(disagreement))
        is_checked = True
        if time_limit:
            now = time.monotonic()
            time_limit, began = max(time_limit - (now - began), 1e-3), now


def _attempt(
    request: Request, backend: Backend, time_limit: float | None, progress: bool, is_checked: bool
) -> Run:
    path = request.path
    with explaining_disk_errors(path), contextlib.ExitStack() as held:
        stored = None if is_vacant(path) else held.enter_context(locked_run(path))
        folder, cells, tables = declare(request, stored)
        is_suspect = isinstance(request.experiment, Adaptable) and request.experiment.is_miscompiled
        if stored and is_suspect and stored.manifest.mode == "compiled":
            stored = empty(folder)
            folder, cells, tables = declare(replace(request, trials=None), stored)
            cells = _restored_cells(folder, request) | cells
        elif stored and not is_checked:
            interruptibly(functools.partial(check_continuity, stored, request.experiment, cells))
        elif not stored and request.summary_only and isinstance(request.experiment, Adaptable):
            folder.manifest.witness = request.experiment.witness(cells[0])
        if stored and stored.manifest.fields != (fields := kinds_of(request.experiment)):
            _log.info("Widening the columns of %s, to take in new results.", path)
            stored = widen(stored, fields)
            folder, cells, tables = declare(request, stored)
        writer = Writer(folder) if request.keep else MemoryWriter(folder)
        folder, job = writer.folder, Job.of(request.experiment, folder.manifest)
        coordinator = Coordinator(writer, job, cells, request.rule)
        if stored and stored.manifest.state == "complete" and not coordinator.spans:
            _log.info("%s is finished already, so nothing was added.", path)
            return Run(stored)

        if isinstance(job.experiment, Adaptable):
            job.experiment.expect(sum(span.size for span in coordinator.spans))
        interruptibly(lambda: _warm_up(job, cells))
        is_first = request.keep and not folder.manifest.timings
        commit = provenance.commit_of(request.experiment, cells.values()) if is_first else None
        held.enter_context(backend)
        folder.manifest.state, folder.manifest.stop_reason = "running", None
        if stored:
            done = units.counted(folder.trials_done, "trial")
            _log.info("Adding to %s, which holds %s.", path, done)
            writer.clean_up()
            writer.declare(tables)
        else:
            held.enter_context(writer.creating(tables))
        with (
            _naming_runaways(request),
            _recording(writer, coordinator, backend, commit),
            held_signals() as signals,
        ):
            with meter(progress) as show:
                folder.manifest.stop_reason = coordinator.run(backend, time_limit, signals, show)
            writer.commit(last=True)
            if signals:
                raise KeyboardInterrupt
    for warning in trial_warnings(folder):
        _log.warning("%s", warning)
    if stuck := coordinator.stuck:
        how = _how_to_replay(request, stuck.cell, stuck.trial)
        _log.warning(
            "Trial %d had run for %.0f s, and may never end.%s", stuck.trial, stuck.seconds, how
        )
    _say_how_to_resume(folder, backend)
    return Run(folder)


def _restored_cells(folder: Folder, request: Request) -> dict[int, Cell]:
    """Give a run's cells, but for any that needs code which this request does not name."""
    restored, cells = Restored(folder, experiment=request.experiment), {}
    for number in range(len(folder.manifest.cells)):
        with contextlib.suppress(InputError):
            cells[number] = restored.cell(number)
    return cells


def _how_to_replay(request: Request, cell: int, trial: int | None) -> str:
    code = request.experiment.code
    if trial is None or not request.keep or not (code and code.reference):
        return ""
    words = [
        "replay",
        str(request.path),
        "--trial",
        str(trial),
        *["--cell", str(cell)] * bool(cell),
    ]
    return f" Replay it with:\n{command_line(['playout', *words, '--code', code.reference])}"


@contextlib.contextmanager
def _naming_runaways(request: Request) -> Iterator[None]:
    try:
        yield
    except Runaway as runaway:
        raise PlayoutError(
            f"{runaway}{_how_to_replay(request, runaway.cell, runaway.trial)}"
        ) from None


@contextlib.contextmanager
def explaining_disk_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PlayoutError(
            f"Could not write to {path}: {error.strerror or error}. Make room or allow writing "
            "there, then run the same command again. It keeps what was saved."
        ) from error


@contextlib.contextmanager
def locked_run(path: Path) -> Iterator[Folder]:
    if not is_run(path):
        raise InputError(f"{path} holds something other than a Playout run. Choose another --out.")
    with locked(path):
        finish_widening(path)
        folder = open_folder(path)
        folder.check_parts(read=False)
        yield folder


def _warm_up(job: Job, cells: Mapping[int, Cell]) -> None:
    """Compile before any worker starts or any file is written, without playing a trial."""
    with_code = {tuple(cell.code.values()): cell for cell in cells.values()}
    for cell in with_code.values():
        job.experiment.warm_up(cell)
    for value in (0, -1):  # small counts are tallied by another kernel than the rest
        for kind in {kind.item for kind in job.layout.fields.values()}:
            values = {"": np.full(1000, value, kind.python if kind.is_whole else float)}
            tally_of(values, {"": kind}, match=False, paired=False, binned=not job.keep_rows)


@contextlib.contextmanager
def _recording(
    writer: Writer, coordinator: Coordinator, backend: Backend, commit: str | None
) -> Iterator[None]:
    """However the playing ends, commit what was finished and record why."""
    folder, manifest, before = writer.folder, writer.folder.manifest, writer.folder.trials_done
    timing = {"started": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")}

    def close() -> None:
        done = {"seconds": round(coordinator.seconds, 4), "trials": folder.trials_done - before}
        how = {"backend": backend.name, "jobs": backend.jobs, "command": manifest.command}
        manifest.timings.append(timing | done | how | ({"commit": commit} if commit else {}))
        is_cut_short = folder.is_partial or manifest.stop_reason == "interrupted"
        manifest.state = "stopped" if is_cut_short else "complete"
        writer.write_manifest()

    try:
        yield
        writer.write_summary()  # which can take seconds, so a signal may cut it short
    except KeyboardInterrupt:
        manifest.stop_reason = "interrupted"
        if len(manifest.cells) * len(folder.metrics) <= _QUICK_SUMMARY:
            writer.write_summary()
    except Exception as error:
        manifest.stop_reason = "error"
        with contextlib.suppress(OSError):
            if not isinstance(error, OSError):  # after a failed write, only the ledger is sure
                writer.commit(last=True)
            writer.write_summary()
            close()
        raise
    close()


def _say_how_to_resume(folder: Folder, backend: Backend) -> None:
    if not folder.is_on_disk:
        if folder.manifest.stop_reason == "interrupted":
            raise Interrupted("Interrupted. Nothing is saved, since the run was held in memory.")
        if folder.manifest.stop_reason == "time-limit":
            _log.warning("Stopped at the time limit.")
        return
    where = command_line(["--out", str(folder.path), *backend.words()])
    resume = f"{folder.manifest.command} {where}"
    if folder.manifest.stop_reason == "interrupted":
        saved = units.counted(folder.trials_done, "trial")
        raise Interrupted(f"Interrupted, with {saved} saved. Resume with:\n{resume}")
    if folder.manifest.stop_reason == "time-limit":
        _log.warning("Stopped at the time limit. Resume with:\n%s", resume)
