"""Turn a request into a manifest: a new one, or a stored one that the request extends."""

import datetime
import importlib
import os
import platform
import secrets
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import playout
from playout import units
from playout.engine.stopping import StopRule
from playout.errors import InputError
from playout.experiments.contract import Cell, Experiment
from playout.experiments.files import Files
from playout.experiments.sweeps import MAX_CELLS, Sweep
from playout.results import columns
from playout.results.folder import Folder, table_digest
from playout.results.manifest import CELLS, FORMAT_VERSION, CellRecord, Ledger, Manifest
from playout.results.tally import Tally

DEFAULT_TRIALS = 100_000
MAX_TRIALS = 10**15
MAX_SEED = 2**64 - 1
_MOST_SOLVED_CELLS = 1_000


def environment() -> tuple[dict[str, str], dict[str, Any]]:
    """The library versions and the machine."""
    from llvmlite import binding

    libraries = ("numba", "numpy", "joblib", "pyarrow", "polars")
    versions = {"playout": playout.__version__, "python": platform.python_version()}
    versions |= {name: importlib.import_module(name).__version__ for name in libraries}
    processor = f"{platform.machine()} {binding.get_host_cpu_name()}"
    return versions, {"system": platform.system(), "processor": processor, "cores": os.cpu_count()}


def _fresh_name(experiment: Experiment) -> str:
    return f"{experiment.name}-{datetime.datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


def fresh_folder(experiment: Experiment) -> Path:
    path = Path("runs", _fresh_name(experiment))
    return fresh_folder(experiment) if path.exists() else path


def _identity(code: Any) -> Any:
    return code and {"name": code.name, "fingerprint": code.fingerprint}


def _refuse(folder: Folder, difference: str) -> InputError:
    return InputError(f"{folder.path} {difference}. Choose another --out for a new run.")


def check_experiment(folder: Folder, experiment: Experiment) -> None:
    """Refuse an experiment that would not give the stored rows."""
    stored = folder.manifest
    if stored.experiment != experiment.name or bool(stored.code) != bool(experiment.code):
        raise _refuse(
            folder, f"holds the experiment {stored.experiment}, not {experiment.reference}"
        )
    if stored.revision != experiment.revision:
        raise _refuse(
            folder,
            f"holds revision {stored.revision} of {stored.experiment}, not {experiment.revision}",
        )
    metrics = {metric.name: metric.kind for metric in experiment.metrics}
    if stored.code != _identity(experiment.code) or stored.metrics != metrics:
        raise _refuse(folder, f"was written by other code: {stored.experiment} has changed since")


@dataclass
class Request:
    experiment: Experiment
    trials: Any
    seed: Any
    summary_only: bool
    rule: StopRule

    def __post_init__(self) -> None:
        if self.trials is not None:
            self.trials = units.whole("The number of trials", self.trials, 1, MAX_TRIALS)
        if self.seed is not None:
            self.seed = units.whole("The seed", self.seed, 0, MAX_SEED)
        self._digests: dict[int, str] = {}  # by a table's id, as many cells may share one
        self.tables: dict[str, Any] = {}

    def choose_cells(self, sweep: Sweep, table: Any, path: Path, files: Files) -> None:
        """Take the cells, and work out how the command line would give them."""
        self.sweep, self._words = sweep, list(sweep.words)
        if isinstance(table, str | os.PathLike):
            self._words += ["--cells", str(files.folder / table)]
        elif sweep.from_table:
            self._words = ["--cells", str(path / CELLS)]
        self._words += files.words()

    def new_folder(self, path: Path) -> Folder:
        experiment, (versions, machine) = self.experiment, environment()
        values = [cell.values for cell in self.sweep.cells]
        manifest = Manifest(
            format_version=FORMAT_VERSION,
            experiment=experiment.name,
            revision=experiment.revision,
            code=_identity(experiment.code),
            seed=secrets.randbits(32) if self.seed is None else self.seed,
            state="running",
            stop_reason=None,
            command="",
            summary_only=self.summary_only,
            match=experiment.is_match,
            remark=experiment.remark,
            metrics={metric.name: metric.kind for metric in experiment.metrics},
            columns={n: columns.kind_of(cell[n] for cell in values) for n in self.sweep.named},
            stop_rule={},
            versions=versions,
            machine=machine,
            timings=[],
            cells=[],
        )
        return Folder(path, manifest, Ledger())

    def extend(self, folder: Folder) -> dict[int, Cell]:
        """Enter the request in the folder's manifest, in memory. Returns its cells by number."""
        manifest, ledger = folder.manifest, folder.ledger
        self._check_settings(folder)
        numbers = {record.key: number for number, record in enumerate(manifest.cells)}
        usual = self.trials or max((r.trials for r in manifest.cells), default=DEFAULT_TRIALS)
        cells, added = {}, []
        for cell in self.sweep.cells:
            record = self._record(cell, usual)
            if (number := numbers.get(record.key)) is None:
                number = len(manifest.cells)
                manifest.cells.append(record)
                ledger.tallies.append(Tally())
                added.append(number)
            self._check_inputs(folder, manifest.cells[number], record)
            if self.trials:
                manifest.cells[number].trials = max(record.trials, ledger.tallies[number].trials)
            cells[number] = cell
        self._check_columns(folder)
        quick = [number for number in added if self.experiment.solves_quickly(cells[number])]
        if 0 < len(quick) <= _MOST_SOLVED_CELLS:
            solved = self.experiment.solve([cells[number] for number in quick])
            for number, means in zip(quick, solved, strict=True):
                manifest.cells[number].exact = means
        self._take_rule(folder, left_out=bool(ledger.verdicts.keys() - cells.keys()))
        manifest.command = self._command(manifest.seed, usual)
        return cells

    def _take_rule(self, folder: Folder, *, left_out: bool) -> None:
        """A run has one rule. `left_out` says that it stopped cells which this request omits."""
        stored, wanted = folder.manifest.stop_rule, self.rule.settings
        if stored and wanted and stored != wanted:
            before = f"was run with {' '.join(StopRule(stored).words())}"
            if "sprt" in stored | wanted:
                raise _refuse(folder, f"{before}, not {' '.join(self.rule.words())}")
            if left_out:
                raise InputError(f"{folder.path} {before}. To change that, name all its cells.")
        if wanted or not left_out:
            folder.manifest.stop_rule = wanted

    def _command(self, seed: int, trials: int) -> str:
        words = ["playout", "run", self.experiment.reference, *self._words]
        words += ["-n", str(trials), "--seed", str(seed), *self.rule.words()]
        return shlex.join(words + ["--summary-only"] * self.summary_only)

    def _record(self, cell: Cell, trials: int) -> CellRecord:
        for table in cell.tables.values():
            if id(table) not in self._digests:
                self._digests[id(table)] = table_digest(table)
                self.tables[self._digests[id(table)]] = table
        paired = self.experiment.is_paired(cell)
        tables = {name: self._digests[id(table)] for name, table in cell.tables.items()}
        code = {name: _identity(each) for name, each in cell.code.items()}
        return CellRecord(cell.values, trials + trials % 2 * paired, paired, tables, code)

    def _check_settings(self, folder: Folder) -> None:
        check_experiment(folder, self.experiment)
        if self.seed not in (None, folder.manifest.seed):
            raise _refuse(folder, f"was run with the seed {folder.manifest.seed}, not {self.seed}")
        if self.summary_only != folder.manifest.summary_only:
            raise _refuse(
                folder, f"was run {'without' if self.summary_only else 'with'} --summary-only"
            )

    @staticmethod
    def _check_inputs(folder: Folder, stored: CellRecord, wanted: CellRecord) -> None:
        for name, value in wanted.parameters.items():
            inputs = [
                (record.tables.get(name), record.code.get(name)) for record in (stored, wanted)
            ]
            if inputs[0] != inputs[1]:
                raise _refuse(
                    folder, f"was run with other code or data: {name}={value} has changed since"
                )

    @staticmethod
    def _check_columns(folder: Folder) -> None:
        values, kinds = folder.values, folder.manifest.columns
        if len(values) > MAX_CELLS:
            raise _refuse(folder, f"would have more than {MAX_CELLS:,} cells")
        for name in columns.varying(values):
            if name not in kinds:
                raise _refuse(folder, f"has no column for {name}, so {name} cannot vary in it")
            if kinds[name] != columns.kind_of(cell[name] for cell in values):
                raise _refuse(
                    folder, f"stores {name} as {kinds[name]}, and these cells would change that"
                )
