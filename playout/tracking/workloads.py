"""What `playout bench` times."""

import hashlib
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np

from playout import runner
from playout.experiments import catalogue
from playout.results.store.parts import ROW_GROUP
from playout.support import units

SEED = 1
CHECKED_TRIALS = 512

# Names are kept in histories. Give a changed workload a new one.
KERNELS: dict[str, tuple[str, dict[str, Any]]] = {
    "pig": ("pig", {}),
    "piglet": ("piglet", {}),
    "pig-turns": ("pig-turns", {"turns": 10}),
    "pig-duel": ("pig-duel", {"player": "optimal", "opponent": "hold:20"}),
    "risk-roll": ("risk-roll", {}),
    "risk": ("risk", {}),
    "reversi random": ("reversi", {"player": "random", "opponent": "random"}),
    "reversi search": ("reversi", {"player": "discs:4", "opponent": "minimax:4", "opening": 8}),
    "warehouse": ("warehouse", {}),
}


@dataclass
class Workload:
    name: str
    identity: str  # all that decides the work, but for the code that does it
    play: Callable[[int], Any]  # that many trials
    checksum: Callable[[], str]
    trials: int | None = None  # in a sample. None lets the timer choose.

    @property
    def hash(self) -> str:
        return _digest(self.identity.encode())

    def time(self, trials: int) -> float:
        began = time.perf_counter()
        self.play(trials)
        return time.perf_counter() - began


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _as_bytes(column: Any) -> bytes:
    return column.tobytes() if isinstance(column, np.ndarray) else repr(column.tolist()).encode()


def kernel(name: str | None, experiment: Any, parameters: Any) -> Workload:
    """An experiment's trials on one core, with nothing stored."""
    (found, cell), stop = catalogue.ready_cell(experiment, parameters), np.zeros(1, np.uint8)
    samplers: list[Any] = []

    def play(trials: int) -> Any:
        samplers[:] = samplers or [found.sampler(cell, SEED, stop)]
        for first in range(0, trials, ROW_GROUP):
            samplers[0](first, min(ROW_GROUP, trials - first))

    def checksum() -> str:
        found.warm_up(cell)
        columns = found.sampler(cell, SEED, stop)(0, CHECKED_TRIALS)
        return _digest(b"".join(_as_bytes(columns[metric.name]) for metric in found.metrics))

    named = {n: cell[n] for n in parameters or ()}
    identity = f"kernel {found.name} {units.assignments(cell.values)}"
    return Workload(
        name or f"{found.name} {units.assignments(named)}".strip(), identity, play, checksum
    )


def pipeline(jobs: int) -> Workload:
    """Pig from the call to synced Parquet."""

    def play(trials: int) -> bytes:
        with tempfile.TemporaryDirectory() as scratch:
            run = runner.run("pig", trials=trials, seed=SEED, jobs=jobs, out=f"{scratch}/run")
            return run.summary().select("mean", "std", "min", "max").write_csv().encode()

    name = f"pipeline, {units.counted(jobs, 'core')}"
    return Workload(name, f"{name} pig", play, lambda: _digest(play(100_000)), 3_000_000 * jobs)


def built_in() -> list[Workload]:
    cores = joblib.cpu_count()
    steps = sorted({1, min(2, cores), max(cores // 2, 1), cores})
    return [*(kernel(name, *work) for name, work in KERNELS.items()), *map(pipeline, steps)]
