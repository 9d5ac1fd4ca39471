"""`playout.bench`."""

import datetime
import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from playout.engine.environment import environment
from playout.errors import InputError
from playout.inputs.files import Files
from playout.support import git, units
from playout.support.hints import Count, ExperimentName, FilePath, Parameters
from playout.support.signals import interruptibly
from playout.tracking import baselines, regression, timing, workloads
from playout.tracking import history as histories
from playout.tracking import versus as commits
from playout.tracking.regression import Verdict
from playout.tracking.workloads import Choice, Workload

_log = logging.getLogger("playout")


def _context(choice: Choice | None) -> dict[str, pl.Expr]:
    """The columns that say when, where and with what an entry was made."""
    versions, _ = environment()
    return {
        "time": pl.lit(datetime.datetime.now(datetime.UTC)),
        "commit": pl.lit(
            git.head(choice.folder if choice else Path()) or git.head(Path()), pl.String
        ),
        "machine": pl.lit(_machine()),
        "versions": pl.lit(json.dumps(versions)),
    }


def _machine() -> str:
    return "{system} {processor}, {cores} cores".format(**environment()[1])


def _workloads(choice: Choice | None, earlier: pl.DataFrame) -> list[Workload]:
    """Each plays as many trials in a timing as its baseline did, and so the same ones."""
    chosen = workloads.of_experiment(choice, Files()) if choice else workloads.built_in()
    trials = dict(earlier["workload_hash", "trials"].iter_rows())
    return [replace(each, trials=trials.get(each.hash, each.trials)) for each in chosen]


def _say_notes(samples: Sequence[pl.DataFrame], verdicts: Sequence[Verdict]) -> None:
    names: dict[str, list[str]] = {}
    for each, verdict in zip(samples, verdicts, strict=True):
        if verdict.note:
            names.setdefault(verdict.note, []).append(each["workload"][0])
    for note, concerned in names.items():
        is_general = len(concerned) == len(samples)
        _log.warning("%s", note if is_general else f"{'; '.join(concerned)}: {note}")


def _table(judged: pl.DataFrame, verdicts: Sequence[Verdict], commit: str | None) -> pl.DataFrame:
    table = histories.entries(judged)
    found = pl.DataFrame(verdicts, regression.VERDICT_SCHEMA, orient="row")
    return (
        table.drop("verdict", "alarm", "baseline")
        .hstack(found)
        .with_columns(table["baseline"], versus=pl.lit(commit, pl.String))
    )


def bench(
    experiment: ExperimentName | None = None,
    parameters: Parameters | None = None,
    *,
    quick: bool = False,
    history: FilePath = "playout-bench.parquet",
    against: Count | None = None,
    versus: str | None = None,
    threshold: float | str = regression.THRESHOLD,
    accept: bool = False,
    save: bool = True,
    mode: str | None = None,
    results: Sequence[str] | str | None = None,
) -> pl.DataFrame:
    """Time the built-in kernels and the pipeline, or one experiment, and look for regressions.

    Args:
        experiment: As for `run`. Without one, all built-in workloads are timed.
        parameters: As for `run`. Each cell of a sweep is a workload.
        quick: Take fewer samples.
        history: The Parquet file that the entry is compared with, and added to.
        against: The entry to compare with. The default is the latest baseline.
        versus: A git branch, tag or commit to compare with. No history is then read or written.
        threshold: The slowdown that raises an alarm, as `"10%"` or 0.1.
        accept: Make this entry the baseline even if it raises an alarm.
        save: False leaves the history as it is.
        mode: As for `run`.
        results: As for `run`.

    Returns:
        A row for each workload, with its `rate` in trials a second. `alarm` is true if its results
        changed, or if it is clearly slower by the threshold. `note` says what was not compared.

    >>> bench("pig", {"goal": 100}, quick=True)["alarm"].to_list()  # doctest: +SKIP
    [False]
    """
    limit, effort = regression.checked_threshold(threshold), timing.QUICK if quick else timing.FULL
    if experiment is None and (parameters or mode or results):
        raise InputError("Parameters, --mode and --results are an experiment's. Name it first.")
    if not isinstance(parameters, Mapping | None):
        raise InputError('Give parameters as a dict, such as {"goal": [50, 100]}.')
    if versus is not None and (accept or against is not None):
        raise InputError("--versus uses no history. Drop it, or drop --accept and --against.")
    if accept and not save:
        raise InputError("--accept saves the entry as the baseline. Drop it, or drop --no-save.")
    choice = None if experiment is None else Choice(experiment, parameters, mode, results)
    context = _context(choice)

    if versus is not None:
        samples, verdicts, commit = commits.compare(
            commits.checked_choice(choice), str(versus), effort, limit
        )
        is_baseline = save = False
    else:
        earlier = histories.read(history, missing_ok=True)
        entry = None if against is None else units.whole("The entry", against, 1, 10**9)
        here = earlier.filter(machine=_machine())
        usual = here.filter("baseline") if entry is None else here.filter(entry=entry)
        if entry is not None and usual.is_empty():
            raise InputError(
                f"{history} has no entry {entry} from this machine. List them with --show."
            )
        chosen = interruptibly(lambda: _workloads(choice, usual))
        (samples,), commit = timing.measure([timing.Side(chosen)], effort), None
        verdicts = [
            baselines.against_history(
                earlier,
                each.with_columns(**context),
                is_built_in=workload.is_built_in,
                threshold=limit,
                entry=entry,
            )
            for workload, each in zip(chosen, samples, strict=True)
        ]
        # To match a failed entry is no pass.
        has_passed = usual["baseline"].all() and not any(each.alarm for each in verdicts)
        is_baseline = save and (accept or has_passed)

    _say_notes(samples, verdicts)
    judged = pl.concat(
        each.with_columns(verdict=pl.lit(verdict.verdict), alarm=verdict.alarm)
        for each, verdict in zip(samples, verdicts, strict=True)
    ).with_columns(**context, baseline=is_baseline)
    number = histories.append(history, judged) if save else None
    return _table(judged.with_columns(entry=pl.lit(number, pl.Int64)), verdicts, commit)
