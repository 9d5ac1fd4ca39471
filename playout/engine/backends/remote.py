"""Tasks for workers in other processes, which need Playout but none of the user's files."""

import contextlib
import functools
import hashlib
import os
import pickle
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import cloudpickle
import numpy as np

import playout
from playout.contract.experiment import Cell
from playout.engine import worker
from playout.errors import PlayoutError
from playout.programs.interpreter.transport import by_value
from playout.results.store.ledger import Span
from playout.support.signals import ignore_keyboard

START_UP_SECONDS = 30
RETRIES = 5  # in a row, with nothing finished between them
_stop = np.zeros(1, np.uint8)


@functools.cache
def revision() -> str:
    """The version, and a hash of its source."""
    digest, home = hashlib.sha256(), Path(playout.__file__).parent
    for path in sorted(home.rglob("*.py")):
        digest.update(path.read_bytes())
    return f"{playout.__version__}+{digest.hexdigest()[:8]}"


def mismatch(theirs: str, ours: str) -> PlayoutError:
    return PlayoutError(
        f"A worker has Playout revision {theirs}, but this run uses {ours}. "
        "Install the same Playout on every worker."
    )


def lost(what: str, job: worker.Job, spans: Iterable[Span]) -> PlayoutError:
    """Workers keep dying. `spans` are what they held, of which the first is named."""
    span, offset = min(spans, default=None), job.layout.first_trial
    if span is None:
        return PlayoutError(f"{what} Check that they have enough memory.")
    return PlayoutError(
        f"{what} The work in hand began with trials {offset + span.first:,} to "
        f"{offset + span.stop - 1:,} of cell {span.cell}. Check that workers have enough memory, "
        f"and that {job.experiment.name} does not end their process."
    )


def pack(job: worker.Job, cells: Mapping[int, Cell], spans: Sequence[Span]) -> bytes:
    """The spans, with only the cells that they need."""
    cells = {span.cell: job.experiment.portable(cells[span.cell]) for span in spans}
    codes = {job.experiment.code, *(code for cell in cells.values() for code in cell.code.values())}
    with by_value(module for code in codes if code for module in code.modules()):
        return cloudpickle.dumps((job, cells, spans))  # type: ignore[no-any-return]


def work(wanted_revision: str, task: bytes) -> worker.TaskOutcome:
    if revision() != wanted_revision:
        raise mismatch(revision(), wanted_revision)
    job, cells, spans = pickle.loads(task)
    return worker.work(job, cells, spans, _stop)


def set_halted(is_halted: bool) -> None:
    """Set the stop flag of a local worker, which serves one run at a time."""
    _stop[0] = is_halted


def follow_coordinator(coordinator: int) -> None:
    """Make a local worker leave Ctrl-C to the coordinator, and not outlive it."""
    import psutil

    def watch() -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            process = psutil.Process(coordinator)
            while process.is_running():
                time.sleep(0.5)
        os._exit(1)

    ignore_keyboard()
    threading.Thread(target=watch, daemon=True).start()
