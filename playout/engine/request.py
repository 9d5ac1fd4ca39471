"""What the user asks a run to be, checked once."""

import datetime
import functools
import logging
import os
import re
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from playout.contract.abilities import Adaptable, ScriptReading, Settings
from playout.contract.experiment import Experiment
from playout.engine.identity import check_experiment, stored_settings
from playout.engine.stopping import StopRule
from playout.errors import InputError, shorten, unknown
from playout.experiments import catalogue
from playout.inputs.designs import Design
from playout.inputs.files import Files
from playout.inputs.sweeps import Sweep, given_names, sweep
from playout.programs.loading.expressions import as_text, results_in
from playout.results.stats import intervals
from playout.results.store.manifest import (
    LearningRecord,
    Manifest,
    SearchRecord,
    Shard,
    is_run,
    read_manifest,
)
from playout.results.store.names import CELLS
from playout.results.store.writer import is_vacant
from playout.support import machine, units
from playout.support.compiling import require_jit
from playout.support.hints import (
    CellTable,
    Count,
    ExperimentName,
    FilePath,
    Parameters,
)
from playout.support.paths import local_path
from playout.support.signals import interruptibly

MODES = ("auto", "compiled", "python")
DEFAULT_TRIALS = 100_000
MAX_TRIALS = 10**15
MAX_SHARDS = 10_000
MAX_SEED = 2**64 - 1
_log = logging.getLogger("playout")


@dataclass(frozen=True)
class Request:
    experiment: Experiment
    sweep: Sweep
    path: Path
    trials: int | None  # None leaves it to the stored run, or to the default
    seed: int
    shard: Shard | None
    summary_only: bool
    rule: StopRule
    level: float
    words: tuple[str, ...]  # the experiment and its cells, as command-line arguments
    given_in_python: bool  # whether those words lack functions that no file holds
    warnings: tuple[str, ...]  # to keep with the run
    results: str  # as --results gave them
    keep: bool = True  # False holds the run in memory, and writes nothing to `path`
    search: SearchRecord | None = None  # of which this is one round
    learning: LearningRecord | None = None  # whose bots it measures
    command: str | None = None  # that resumes it, if that is not `playout run`


def _fresh_name(experiment: Experiment) -> str:
    name = re.sub(r"[^\w.]+", "-", experiment.name)[:40].strip("-")
    return f"{name}-{datetime.datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


def _fresh_folder(experiment: Experiment) -> Path:
    path = Path("runs", _fresh_name(experiment))
    return _fresh_folder(experiment) if path.exists() else path


def cell_words(cells: Sweep, table: CellTable | None, path: Path | None, files: Files) -> list[str]:
    if isinstance(table, str | os.PathLike):
        return [*cells.words, "--cells", str(files.folder / local_path(table))]
    return ["--cells", str(path / CELLS)] if cells.from_table and path else cells.words


def _seeds_to_vary(given: Sequence[int] | str | None) -> str | None:
    if given is None or given in ("all", "none"):
        return given
    text = ",".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
    if not re.fullmatch(r"\d+(,\d+)*", text := text.replace(" ", "")):
        raise InputError(
            f"--vary-seeds takes all, none, or numbers of lines such as 4,7, not {shorten(text)!r}."
        )
    return ",".join(map(str, sorted(set(map(int, text.split(","))))))


def script_reading(
    reset: bool, vary_seeds: Sequence[int] | str | None, allow_writes: bool = False
) -> ScriptReading:
    return ScriptReading(reset, _seeds_to_vary(vary_seeds), allow_writes)


def _settings(
    stored: Manifest | None,
    seed: Count | None,
    mode: str | None,
    on_error: str | None,
    given: ScriptReading,
) -> Settings:
    """What is not given is as in the stored run, which also keeps its mode."""
    if mode not in (None, *MODES):
        raise unknown("mode", mode, MODES)
    if on_error not in (None, "stop", "record"):
        raise unknown("value for --on-error:", on_error, ("stop", "record"))
    usual = stored_settings(stored) if stored else Settings(secrets.randbits(32))
    if stored and mode not in (None, "auto", stored.mode):
        raise InputError(f"That run's mode is {stored.mode}. Drop --mode, or choose another --out.")
    return Settings(
        usual.seed if seed is None else units.whole("The seed", seed, 0, MAX_SEED),
        usual.mode if mode in (None, "auto") else mode,
        usual.keeps_errors if on_error is None else on_error == "record",
        usual.shape,
        given._replace(
            reset=given.reset or usual.reading.reset,
            vary_seeds=given.vary_seeds or usual.reading.vary_seeds,
        ),
    )


def _shard(given: object, trials: int | None, stored: Manifest | None) -> Shard | None:
    """What is not given is as in the stored shard."""
    usual = stored.shard if stored else None
    trials = trials or (usual.trials if usual else DEFAULT_TRIALS)
    if given is None:
        return replace(usual, trials=trials) if usual else None
    numbers = given.split("/") if isinstance(given, str) else given
    if not isinstance(numbers, list | tuple) or len(numbers) != 2:
        raise InputError(f"Write --shard as I/N, such as 0/8, not {shorten(str(given))!r}.")
    count = units.whole("The number of shards", numbers[1], 1, MAX_SHARDS)
    index = units.whole(f"Shards count from 0, so I in --shard I/{count}", numbers[0], 0, count - 1)
    return Shard(index, count, trials)


def build_request(
    files: Files,
    experiment: ExperimentName,
    parameters: Parameters | CellTable | None = None,
    *,
    out: FilePath | None = None,
    cells: CellTable | None = None,
    trials: Count | None = None,
    seed: Count | None = None,
    shard: tuple[int, int] | str | None = None,
    summary_only: bool = False,
    precision: Any = None,
    sprt: Any = None,
    min_trials: Count | None = None,
    level: float | str | None = None,
    mode: str | None = None,
    on_error: str | None = None,
    results: Sequence[str] | str | None = None,
    reset: bool = False,
    vary_seeds: Sequence[int] | str | None = None,
    allow_writes: bool = False,
    memory_limit: int | str | None = None,
    keep: bool = True,
    design: str | None = None,
    sampled: Callable[[Experiment, int], Sweep] | None = None,
) -> Request:
    """The arguments are those of `playout.run`. `sampled` chooses the cells, given the seed."""
    if design is not None:
        if cells is not None or not isinstance(parameters, Mapping | None):
            raise InputError("--design and --cells both choose the cells. Drop one.")
        sampled = functools.partial(Design.parse(design).sweep, parameters or {}, files)
    if out is not None and not keep:
        raise InputError("keep=False writes no folder. Drop it, or drop out.")
    path = None if out is None else local_path(out)
    stored = read_manifest(path) if path and is_run(path) and not is_vacant(path) else None
    count = None if trials is None else units.whole("The number of trials", trials, 1, MAX_TRIALS)
    share = _shard(shard, count, stored)
    if share and seed is None and not stored:
        raise InputError("--shard needs --seed. Give every shard the same one.")
    if share and (precision or sprt is not None):
        raise InputError(
            "A shard cannot stop on --precision or --sprt, as it sees only its own trials. Use -n, "
            "merge the shards, and then extend that run with the rule."
        )
    usual_level = stored.level if stored else intervals.LEVEL
    confidence = usual_level if level is None else intervals.checked_level(level)
    reading = script_reading(reset, vary_seeds, allow_writes)
    memory = None if memory_limit is None else machine.memory_limit(memory_limit)
    settings = _settings(stored, seed, mode, on_error, reading)
    given = given_names(parameters, cells, files)
    given = list(dict.fromkeys([*(stored.cells[0].parameters if stored else ()), *given]))
    require_jit()  # a model in Python mode is tallied by kernels too
    found = catalogue.find(experiment, files, given, results)
    path = path or _fresh_folder(found)
    if stored:
        check_experiment(path, stored, found)
    swept = sampled(found, settings.seed) if sampled else sweep(found, parameters, cells, files)
    name = found.code.reference if found.code else found.name
    words = [
        name or f"FILE.py:{found.name}",
        *cell_words(swept, cells, path, files),
        *files.words(),
    ]
    options = {
        "--results": as_text(results_in(results)),
        "--mode": mode,
        "--on-error": on_error,
        "--vary-seeds": reading.vary_seeds,
    }
    words += [word for flag, value in options.items() if value for word in (flag, value)]
    words += ["--reset"] * reset + ["--allow-writes"] * allow_writes

    warnings = swept.warnings
    if isinstance(found, Adaptable):
        settings = settings._replace(words=words, memory_limit=memory)
        found = interruptibly(functools.partial(found.ready, swept.cells, settings))
        warnings = [*warnings, *found.warnings]
        for warning in found.warnings:
            _log.warning("%s", warning)
    elif settings.mode == "python" or settings.keeps_errors:
        raise InputError(
            f"{found.name} is built in, and always compiled. Drop --mode and --on-error."
        )
    elif reading != ScriptReading():
        raise InputError(
            f"{found.name} is built in. Drop --reset, --vary-seeds and --allow-writes."
        )
    rule = StopRule.parse(found, precision, sprt, min_trials).at_level(confidence)
    return Request(
        experiment=found,
        sweep=swept,
        path=path,
        trials=count,
        seed=settings.seed,
        shard=share,
        summary_only=summary_only,
        rule=rule,
        level=confidence,
        words=tuple(words),
        given_in_python=name is None or files.has_functions_from_python,
        warnings=tuple(warnings),
        results=as_text(results_in(results)),
        keep=keep,
    )
