"""Cells -> chunks -> joblib -> run folder."""

import contextlib
import datetime
import functools
import logging
import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from playout import experiments, units
from playout.engine import backends
from playout.engine import progress as meters
from playout.engine.coordinator import Coordinator
from playout.engine.request import Request, fresh_folder
from playout.engine.stopping import StopRule
from playout.engine.worker import Job
from playout.errors import InputError, Interrupted, PlayoutError
from playout.experiments.contract import Cell
from playout.experiments.files import Files
from playout.experiments.sweeps import sweep
from playout.results.folder import Folder
from playout.results.manifest import LEDGER, MANIFEST, TRIALS
from playout.results.run import Run, open_folder
from playout.results.writer import Writer, is_vacant, locked
from playout.signals import held_signals, interruptibly

_log = logging.getLogger("playout")


def run(
    experiment: Any,
    parameters: Any = None,
    *,
    trials: int | str | None = None,
    seed: int | str | None = None,
    out: str | os.PathLike[str] | None = None,
    cells: Any = None,
    code: Any = None,
    summary_only: bool = False,
    precision: Mapping[str, float] | Sequence[str] | str | None = None,
    sprt: tuple[float, float] | str | None = None,
    time_limit: float | str | None = None,
    jobs: int | str | None = None,
    backend: str | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Run:
    """Play an experiment's trials for every cell of a sweep, and write them to a run folder.

    If `out` holds a run already, only what is missing is added.

    Args:
        experiment: A built-in name, `"file.py:function"` or a `@playout.experiment` function.
        parameters: Values by name. A list or a range sweeps, and a tuple is one value.
        trials: For each cell. The default is 100,000, or what the run in `out` asked for.
        seed: The default is a fresh one, or that of the run in `out`.
        out: The run folder. The default is a new one under `runs/`.
        cells: A table of cells: a list of dicts, a DataFrame, or a CSV or Parquet file.
        code: Python files that a table of cells may refer to.
        summary_only: Keep statistics and histograms, but no rows.
        precision: Stop each cell when its 95% intervals have these half-widths, by metric.
        sprt: Stop each cell of a match when it is clear which of two Elo differences fits better.
        time_limit: Stop, resumably, after this many seconds, or a time such as `"5m"`.
        jobs: Workers. The default is one for each usable core.
        backend: `"threads"` (the default), `"loky"` or `"dask"`.
        scheduler: The address of a Dask scheduler. Without one, Dask starts a local cluster.
        progress: Show progress on stderr.

    Raises:
        InputError: The request was refused, and nothing was written.
        PlayoutError: A trial, a worker or the disk failed. The run can be resumed.
        Interrupted: Ctrl-C or SIGTERM arrived. The run can be resumed.
    """
    files = Files(code=code)
    found = experiments.find(experiment, files)
    workers = backends.choose(backend, jobs, scheduler)
    limit = None if time_limit is None else units.seconds("The time limit", time_limit)
    rule = StopRule.parse(found, precision, sprt)
    path = fresh_folder(found) if out is None else Path(out).expanduser()
    request = Request(found, trials, seed, summary_only, rule)
    request.choose_cells(sweep(found, parameters, cells, files), cells, path, files)
    return execute(request, path, workers, time_limit=limit, progress=progress)


def _stored_run(path: Path, held: contextlib.ExitStack) -> Folder:
    if not (path / MANIFEST).is_file() or not any((path / n).exists() for n in (LEDGER, TRIALS)):
        raise InputError(f"{path} holds something other than a Playout run. Choose another --out.")
    held.enter_context(locked(path))
    folder = open_folder(path)
    folder.check_parts(read=False)
    return folder


def _compile(job: Job, cells: Mapping[int, Cell]) -> None:
    """Compile before any worker starts or any file is written, without playing a trial."""
    with_code = {tuple(cell.code.values()): cell for cell in cells.values()}
    for cell in with_code.values():
        job.experiment.warm_up(cell)
    kinds = {"bool": bool, "int": np.int64, "float": np.float64}
    for value in (0, -1):  # small counts are tallied by another kernel than the rest
        job.tally(cell, {n: np.full(2, value, kinds[k]) for n, k in job.layout.metrics.items()})


def execute(
    request: Request,
    path: Path,
    workers: backends.Threads,
    *,
    time_limit: float | None = None,
    progress: bool = False,
) -> Run:
    try:
        with contextlib.ExitStack() as held:
            is_new = is_vacant(path)
            folder = request.new_folder(path) if is_new else _stored_run(path, held)
            was_complete = folder.manifest.state == "complete"
            cells = request.extend(folder)
            writer, job = Writer(folder), Job.of(request.experiment, folder.manifest)
            coordinator = Coordinator(writer, job, cells, request.rule)
            if was_complete and not coordinator.spans:
                _log.info("%s is finished already, so nothing was added.", path)
                return Run(open_folder(path))

            interruptibly(lambda: _compile(job, cells))
            held.enter_context(workers)
            signals = held.enter_context(held_signals())
            folder.manifest.state, folder.manifest.stop_reason = "running", None
            if is_new:
                held.enter_context(writer.creating(request.tables))
            else:
                done = units.counted(folder.trials_done, "trial")
                _log.info("Adding to %s, which holds %s.", path, done)
                writer.clean_up()
                writer.declare(request.tables)
            with meters.meter(progress) as meter:
                play = functools.partial(coordinator.run, workers, time_limit, signals, meter)
                _play(writer, coordinator, workers, play)
    except OSError as error:
        raise PlayoutError(
            f"Could not write to {path}: {error.strerror or error}. Make room or allow writing "
            "there, then run the same command again. It keeps what was saved."
        ) from error

    resume = f"{folder.manifest.command} {shlex.join(['--out', str(path), *workers.words()])}"
    if folder.manifest.stop_reason == "interrupted":
        saved = units.counted(folder.trials_done, "trial")
        raise Interrupted(f"Interrupted, with {saved} saved. Resume with:\n{resume}")
    if folder.manifest.stop_reason == "time-limit":
        _log.warning("Stopped at the time limit. Resume with:\n%s", resume)
    return Run(folder)


def _play(writer: Writer, coordinator: Coordinator, workers: backends.Threads, play: Any) -> None:
    """However the playing ends, commit what was finished and record why."""
    folder, before = writer.folder, writer.folder.trials_done
    timing = {"started": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")}

    def close(reason: str) -> None:
        done = {"seconds": round(coordinator.seconds, 4), "trials": folder.trials_done - before}
        how = {"backend": workers.name, "jobs": workers.jobs, "command": folder.manifest.command}
        folder.manifest.timings.append(timing | done | how)
        folder.manifest.state = "stopped" if folder.is_partial else "complete"
        folder.manifest.stop_reason = reason
        writer.describe()

    try:
        reason = play()
        writer.commit()
    except Exception as error:
        with contextlib.suppress(OSError):
            if not isinstance(error, OSError):  # after a failed write, only the ledger is sure
                writer.commit()
            close("error")
        raise
    close(reason)
