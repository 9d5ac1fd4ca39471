"""What `playout bench` times."""

import logging
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import cloudpickle
import joblib
import numpy as np

from playout import runner
from playout.contract.abilities import Adaptable, Settings
from playout.contract.experiment import Cell, Columns, Experiment, Outgrown, Sampler
from playout.engine.request import MODES
from playout.errors import InputError, unknown
from playout.experiments import catalogue
from playout.inputs.files import Files
from playout.inputs.references import Reference
from playout.inputs.sweeps import given_names, sweep
from playout.programs.interpreter.transport import by_value
from playout.programs.loading.expressions import as_text, results_in
from playout.results.store.parts import ROW_GROUP
from playout.support import units
from playout.support.hints import ExperimentName, Parameters
from playout.tracking import checksums
from playout.tracking.checksums import Checksums

SEED = 1
CHECKED_TRIALS = 512
MAX_CELLS = 100
TIMING_SECONDS = 0.005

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
_log = logging.getLogger("playout")


class Work(Protocol):
    def play(self, trials: int) -> object: ...


def seconds(function: Callable[..., object], *arguments: Any) -> float:
    began = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - began


class Choice(NamedTuple):
    """An experiment and its cells, as `playout.run` takes them."""

    experiment: ExperimentName
    parameters: Parameters | None = None
    mode: str | None = None
    results: Sequence[str] | str | None = None

    @property
    def file(self) -> Path | None:
        """The experiment's file, if it is named by one."""
        text = "" if callable(self.experiment) else os.fspath(self.experiment)
        reference = Reference.parse(text) if "." in text or ":" in text else None
        return Files().path_of(reference).resolve() if reference else None

    @property
    def folder(self) -> Path:
        """Where to look for the repository of its code."""
        return self.file.parent if self.file else Path()


@dataclass(frozen=True)
class Workload:
    """Work that is compiled and checked, and that any process can time."""

    name: str
    identity: str  # all that decides the work, but for the code that does it
    is_built_in: bool  # whether it runs no code of the user's
    checksums: Checksums
    compile_seconds: float
    trials: int  # in one timing
    packed: bytes  # a `Work`

    @property
    def hash(self) -> str:
        return checksums.digest(self.identity.encode())


class KernelWorkload:
    """A cell's trials on one core, with nothing stored."""

    def __init__(self, experiment: Experiment, cell: Cell) -> None:
        self._experiment, self._cell = experiment, cell
        self._sampler: Sampler | None = None

    def _columns(self, first: int, count: int) -> Columns:
        while True:
            if not self._sampler:
                self._experiment.warm_up(self._cell)
                self._sampler = self._experiment.sampler(self._cell, SEED, np.zeros(1, np.uint8))
            try:
                return self._sampler(first, count)
            except Outgrown as growth:
                assert isinstance(self._experiment, Adaptable)
                self._experiment, self._sampler = self._experiment.widened(growth.shape), None

    def play(self, trials: int) -> None:
        for first in range(0, trials, ROW_GROUP):
            self._columns(first, min(ROW_GROUP, trials - first))

    def checksums(self) -> Checksums:
        columns = self._columns(0, CHECKED_TRIALS)
        return checksums.of_columns([columns[each.name] for each in self._experiment.metrics])

    def pack(self) -> bytes:
        cell = self._experiment.portable(self._cell)
        codes = [code for code in (self._experiment.code, *cell.code.values()) if code]
        with by_value(module for code in codes for module in code.modules()):
            return cloudpickle.dumps(KernelWorkload(self._experiment, cell))  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Pipeline:
    """Pig from the call to synced Parquet."""

    jobs: int

    def play(self, trials: int) -> bytes:
        with tempfile.TemporaryDirectory() as scratch:
            run = runner.run("pig", trials=trials, seed=SEED, jobs=self.jobs, out=f"{scratch}/run")
            return run.summary().select("mean", "std", "min", "max").write_csv().encode()


def _first_use(work: Work) -> float:
    """How much longer it takes than the second, which is the time to compile."""
    return max(seconds(work.play, 2) - seconds(work.play, 2), 0.0)


def _trials_in_a_timing(work: Work) -> int:
    """An even number, as a match plays pairs."""
    trials = 2
    while (taken := min(seconds(work.play, trials) for _ in range(2))) < TIMING_SECONDS / 4:
        trials *= 4
    return max(round(trials * TIMING_SECONDS / taken / 2) * 2, 2)


def _of_cell(experiment: Experiment, cell: Cell, mode: str, name: str, identity: str) -> Workload:
    began = time.perf_counter()
    if isinstance(experiment, Adaptable):
        # For this cell alone, so that its mode and its checksum do not depend on the others.
        experiment = experiment.ready([cell], Settings(SEED, mode, is_timed=True))
        for warning in experiment.warnings:
            _log.warning("%s", warning)
    kernel = KernelWorkload(experiment, cell)
    compiling = time.perf_counter() - began + _first_use(kernel)
    is_built_in = not experiment.code and not cell.code
    sums, trials = kernel.checksums(), _trials_in_a_timing(kernel)
    return Workload(name, identity, is_built_in, sums, compiling, trials, kernel.pack())


def of_experiment(choice: Choice, files: Files) -> list[Workload]:
    """A workload for each cell."""
    if (mode := choice.mode or "auto") not in MODES:
        raise unknown("mode", mode, MODES)
    given = given_names(choice.parameters, None, files)
    found = catalogue.find(choice.experiment, files, given, choice.results)
    if mode == "python" and not isinstance(found, Adaptable):
        raise InputError(f"{found.name} is built in, and always compiled. Drop --mode.")
    swept = sweep(found, choice.parameters, None, files)
    if len(swept.cells) > MAX_CELLS:
        raise InputError(
            f"The sweep makes {len(swept.cells):,} cells, and a benchmark takes at most "
            f"{MAX_CELLS}. Use a larger step or fewer values."
        )
    flags = ""
    if choice.results:
        flags += f" --results {as_text(results_in(choice.results))}"
    if mode == "python":
        flags += " --mode python"
    chosen = []
    for cell in swept.cells:
        named = units.assignments({name: cell[name] for name in swept.named})
        name = f"{found.name} {named}".strip() + flags
        identity = f"kernel {found.name} {units.assignments(cell.values)}{flags}"
        chosen.append(_of_cell(found, cell, mode, name, identity))
    return chosen


def pipeline(jobs: int) -> Workload:
    name, work = f"pipeline, {units.counted(jobs, 'core')}", Pipeline(jobs)
    compiling = _first_use(work)
    sums = Checksums(checksums.digest(work.play(100_000)), None)
    packed = cloudpickle.dumps(work)
    return Workload(name, f"{name} pig", True, sums, compiling, 3_000_000 * jobs, packed)


def built_in() -> list[Workload]:
    kernels = [
        replace(of_experiment(Choice(*work), Files())[0], name=name)
        for name, work in KERNELS.items()
    ]
    cores = joblib.cpu_count()
    return [*kernels, *map(pipeline, sorted({1, min(2, cores), max(cores // 2, 1), cores}))]
