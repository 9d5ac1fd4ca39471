"""What the user asks a run to be, checked once."""

import datetime
import os
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playout.engine.stopping import StopRule
from playout.experiments import catalogue
from playout.experiments.contract import Experiment
from playout.experiments.inputs.files import Files
from playout.experiments.inputs.sweeps import Sweep, sweep
from playout.results.store.names import CELLS
from playout.support import units
from playout.support.hints import (
    CellTable,
    Count,
    ExperimentName,
    FilePath,
    Parameters,
)
from playout.support.paths import local_path

MAX_TRIALS = 10**15
MAX_SEED = 2**64 - 1


@dataclass(frozen=True)
class Request:
    experiment: Experiment
    sweep: Sweep
    path: Path
    trials: int | None  # None leaves it to the stored run, or to the default
    seed: int | None
    summary_only: bool
    rule: StopRule
    words: tuple[str, ...]  # the experiment and its cells, as command-line arguments
    given_in_python: bool  # whether those words lack functions that no file holds


def _fresh_name(experiment: Experiment) -> str:
    return f"{experiment.name}-{datetime.datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


def _fresh_folder(experiment: Experiment) -> Path:
    path = Path("runs", _fresh_name(experiment))
    return _fresh_folder(experiment) if path.exists() else path


def _cell_words(cells: Sweep, table: CellTable | None, path: Path, files: Files) -> list[str]:
    if isinstance(table, str | os.PathLike):
        return [*cells.words, "--cells", str(files.folder / local_path(table))]
    return ["--cells", str(path / CELLS)] if cells.from_table else cells.words


def build_request(
    files: Files,
    experiment: ExperimentName,
    parameters: Parameters | CellTable | None = None,
    *,
    out: FilePath | None = None,
    cells: CellTable | None = None,
    trials: Count | None = None,
    seed: Count | None = None,
    summary_only: bool = False,
    precision: Any = None,
    sprt: Any = None,
    min_trials: Count | None = None,
) -> Request:
    """The arguments are those of `playout.run`."""
    found = catalogue.find(experiment, files)
    rule = StopRule.parse(found, precision, sprt, min_trials)
    path = _fresh_folder(found) if out is None else local_path(out)
    count = None if trials is None else units.whole("The number of trials", trials, 1, MAX_TRIALS)
    number = None if seed is None else units.whole("The seed", seed, 0, MAX_SEED)
    swept = sweep(found, parameters, cells, files)
    name = found.code.reference if found.code else found.name
    words = name or f"FILE.py:{found.name}", *_cell_words(swept, cells, path, files), *files.words()
    in_python = name is None or files.has_functions_from_python
    return Request(found, swept, path, count, number, summary_only, rule, words, in_python)
