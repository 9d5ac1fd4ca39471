"""Time workloads on a machine that may be shared.

Neighbours slow a core for seconds at a time, but rarely without a break. So timings are a few
milliseconds long, workloads take turns, and a sample is the best of several timings that are spread
over the whole measurement.
"""

import datetime
import json
import logging
import subprocess
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from playout.engine.environment import environment
from playout.errors import InputError
from playout.kernels.reference import spin
from playout.support import units
from playout.support.hints import Count, ExperimentName, FilePath, Parameters
from playout.support.signals import interruptibly
from playout.tracking import history as histories
from playout.tracking import regression, workloads
from playout.tracking.workloads import Workload

SAMPLES, QUICK_SAMPLES = 45, 15
TIMING_SECONDS = 0.005
SAMPLE_SECONDS = 0.8  # for one sample of all workloads together
_SPINS = 500_000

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


def _trials(workload: Workload, earlier: pl.DataFrame) -> int:
    """In one timing: those of the last entry, so that both play the same ones."""
    if workload.trials or not earlier.is_empty():
        return workload.trials or int(earlier["trials"][-1])
    trials = 2
    while (taken := min(workload.time(trials) for _ in range(2))) < TIMING_SECONDS / 4:
        trials *= 4
    return max(round(trials * TIMING_SECONDS / taken / 2) * 2, 2)


def _facts(workload: Workload, earlier: pl.DataFrame) -> dict[str, Any]:
    """Compile the workload, which is timed as the extra time of its first use."""
    began, checksum = time.perf_counter(), workload.checksum()
    between = time.perf_counter()
    workload.checksum()
    compiling = max((between - began) - (time.perf_counter() - between), 0.0)
    facts = {"workload": workload.name, "workload_hash": workload.hash, "checksum": checksum}
    trials = _trials(workload, earlier.filter(workload_hash=workload.hash))
    return facts | {"compile_seconds": compiling, "trials": trials}


def _measure(chosen: Sequence[Workload], samples: int, earlier: pl.DataFrame) -> pl.DataFrame:
    facts = [_facts(workload, earlier) for workload in chosen]
    _log.info("Taking %d samples of %s.", samples, units.counted(len(chosen), "workload"))
    most = max(round(SAMPLE_SECONDS / len(chosen) / TIMING_SECONDS), 1)
    repeats = []  # timings in a sample. Long ones get fewer.
    for workload, fact in zip(chosen, facts, strict=True):
        fitting = round(4 * most * TIMING_SECONDS / workload.time(fact["trials"]))
        repeats.append(min(max(fitting, 1), most))
    best = np.full((len(chosen), samples, 2), np.inf)
    for turn in range(samples * most):
        for number, workload in enumerate(chosen):
            done, part = divmod(turn * repeats[number], most)
            if part < repeats[number]:
                sample = best[number, done % samples]
                sample[:] = np.minimum(
                    sample, [_reference(), workload.time(facts[number]["trials"])]
                )
    return pl.DataFrame(
        fact | {"seconds": seconds, "reference_seconds": reference}
        for fact, timings in zip(facts, best.tolist(), strict=True)
        for reference, seconds in timings
    )


def bench(
    experiment: ExperimentName | None = None,
    parameters: Parameters | None = None,
    *,
    quick: bool = False,
    history: FilePath = "playout-bench.parquet",
    against: Count | None = None,
) -> pl.DataFrame:
    """Time the built-in kernels and the pipeline, or one experiment, and add that to a history.

    Args:
        experiment: As for `run`. Without one, all built-in workloads are timed.
        parameters: One value for each, by name.
        quick: Take fewer samples.
        history: The Parquet file that the entry is added to.
        against: The entry to compare with. The default is the latest from the same machine.

    Returns:
        A row for each workload, with its `rate` in trials a second. `alarm` is true if its results
        changed, or if it is clearly at least 10% slower.

    >>> bench("pig", {"goal": 100}, quick=True)["alarm"].to_list()  # doctest: +SKIP
    [False]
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
    count, here = QUICK_SAMPLES if quick else SAMPLES, earlier.filter(machine=machine)
    spin(1)
    samples = interruptibly(lambda: _measure(chosen, count, here))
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
