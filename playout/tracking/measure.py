"""Time workloads in turn, so that a noisy spell touches all of them alike."""

import datetime
import json
import logging
import os
import subprocess
import time
from collections.abc import Sequence
from typing import Any

import polars as pl

from playout import units
from playout.engine.request import environment
from playout.errors import InputError
from playout.kernels.reference import spin
from playout.signals import interruptibly
from playout.tracking import history as histories
from playout.tracking import regression, workloads
from playout.tracking.workloads import Workload

SAMPLES, QUICK_SAMPLES = 45, 15
SAMPLE_SECONDS = 0.05
LEAST_SECONDS = 4.0  # over which a few workloads' samples are spread
_SPINS = 3_000_000

_log = logging.getLogger("playout")


def _commit() -> str | None:
    """Of the repository in the current folder."""
    try:
        command = ["git", "describe", "--always", "--dirty", "--exclude=*"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None


def _reference() -> float:
    began = time.perf_counter()
    spin(_SPINS)
    return time.perf_counter() - began


def _sample_size(workload: Workload, earlier: pl.DataFrame, seconds: float) -> int:
    """That of the last entry, so that both play the same trials."""
    if workload.trials or not earlier.is_empty():
        return workload.trials or int(earlier["trials"][-1])
    trials = 2
    while (taken := workload.time(trials)) < seconds / 4:
        trials *= 4
    return max(round(trials * seconds / taken / 2) * 2, 2)


def _measure(
    chosen: Sequence[Workload], samples: int, history: pl.DataFrame, machine: str
) -> pl.DataFrame:
    facts: list[dict[str, Any]] = []
    seconds = max(SAMPLE_SECONDS, LEAST_SECONDS / QUICK_SAMPLES / len(chosen))
    for workload in chosen:
        began = time.perf_counter()
        checksum = interruptibly(workload.checksum)
        first, began = time.perf_counter() - began, time.perf_counter()
        interruptibly(workload.checksum)
        compiling = max(first - (time.perf_counter() - began), 0.0)
        trials = _sample_size(
            workload, history.filter(machine=machine, workload_hash=workload.hash), seconds
        )
        facts.append(
            {"workload": workload.name, "workload_hash": workload.hash, "checksum": checksum}
            | {"compile_seconds": compiling, "trials": trials}
        )
    _log.info("Taking %d samples of %s.", samples, units.counted(len(chosen), "workload"))
    _reference()
    rows, before = [], _reference()
    for _ in range(samples):
        for workload, fact in zip(chosen, facts, strict=True):
            taken, after = workload.time(fact["trials"]), _reference()
            rows.append(fact | {"seconds": taken, "reference_seconds": (before + after) / 2})
            before = after
    return pl.DataFrame(rows)


def bench(
    experiment: Any = None,
    parameters: Any = None,
    *,
    quick: bool = False,
    history: str | os.PathLike[str] = "playout-bench.parquet",
    against: int | str | None = None,
) -> pl.DataFrame:
    """Time the built-in kernels and the pipeline, or one experiment, and add that to a history.

    Returns a row for each workload, with its `rate` in trials a second. `alarm` is true if its
    results changed, or if it is clearly at least 10% slower than in the latest entry from the same
    machine (or in entry number `against`).
    """
    earlier = histories.read(history, missing_ok=True)
    entry = None if against is None else units.whole("The entry", against, 1, 10**9)
    versions, hardware = environment()
    machine = f"{hardware['system']} {hardware['processor']}, {hardware['cores']} cores"
    if entry is not None and earlier.filter(entry=entry, machine=machine).is_empty():
        raise InputError(
            f"{history} has no entry {entry} from this machine. List them with --show."
        )
    chosen = (
        workloads.built_in()
        if experiment is None
        else [workloads.kernel(None, experiment, parameters)]
    )

    context: dict[str, Any] = {
        "commit": _commit(),
        "machine": machine,
        "versions": json.dumps(versions),
    }
    context["time"] = datetime.datetime.now(datetime.UTC)
    samples = _measure(chosen, QUICK_SAMPLES if quick else SAMPLES, earlier, machine)
    samples = histories.append(
        history, samples.with_columns(**{n: pl.lit(v) for n, v in context.items()})
    )
    by_workload = samples.partition_by("workload", maintain_order=True)
    verdicts = [regression.against_history(earlier, each, entry) for each in by_workload]
    kinds = (pl.Int64, pl.Float64, pl.Float64, pl.String, pl.Boolean)
    judged = pl.DataFrame(
        verdicts, dict(zip(regression.Verdict._fields, kinds, strict=True)), orient="row"
    )
    return histories.entries(samples).hstack(judged)
