"""Time workloads on a machine that may be shared.

Neighbours slow a core for seconds at a time, but rarely without a break. And the same code can be
slower throughout one process than in the next. So timings are a few milliseconds long, workloads
take turns, and a sample is the best of several timings, which are spread over the whole measurement
and over several processes.
"""

import contextlib
import logging
import pickle
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from playout.kernels.reference import spin
from playout.support import units
from playout.support.git import Checkout
from playout.tracking import past
from playout.tracking.workloads import TIMING_SECONDS, Work, Workload, seconds

SAMPLE_SECONDS = 0.8  # for one sample of all workloads together
_SPINS = 500_000

_log = logging.getLogger("playout")
_loaded: list[Work] = []  # in a process that times


class Effort(NamedTuple):
    samples: int
    processes: int  # for each side, one after another


FULL, QUICK = Effort(45, 9), Effort(15, 5)


class Side(NamedTuple):
    """One version of the code. Sides never share a process."""

    workloads: Sequence[Workload]
    checkout: Checkout | None = None  # None is the work tree


def _load(workloads: Sequence[Workload]) -> list[float]:
    """Warm everything up in a process that times, and say how long each timing takes."""
    spin(1)
    taken = []
    for workload in workloads:
        _loaded.append(work := pickle.loads(workload.packed))
        work.play(2)
        taken.append(seconds(work.play, workload.trials))
    return taken


def _time(number: int, trials: int) -> tuple[float, float]:
    return seconds(spin, _SPINS), seconds(_loaded[number].play, trials)


def _turns(taken: Sequence[float], effort: Effort) -> list[list[tuple[int, int]]]:
    """For each process in turn: which workload to time for which sample, in order.

    `taken` is how long each workload's timing lasts. Long ones are repeated less often.
    """
    most = max(round(SAMPLE_SECONDS / len(taken) / TIMING_SECONDS), effort.processes)
    repeats = [min(max(round(4 * most * TIMING_SECONDS / each), 1), most) for each in taken]
    turns: list[list[tuple[int, int]]] = [[] for _ in range(effort.processes)]
    for turn in range(count := effort.samples * most):
        for number, repeat in enumerate(repeats):
            done, part = divmod(turn * repeat, most)
            if part < repeat:
                turns[turn * effort.processes // count].append((number, done % effort.samples))
    return turns


def _samples(workload: Workload, timings: list[list[float]]) -> pl.DataFrame:
    return pl.DataFrame(timings, ["reference_seconds", "seconds"], orient="row").with_columns(
        workload=pl.lit(workload.name),
        workload_hash=pl.lit(workload.hash),
        checksum=pl.lit(workload.checksums.exact),
        rounded_checksum=pl.lit(workload.checksums.rounded, pl.String),
        compile_seconds=pl.lit(workload.compile_seconds, pl.Float64),
        trials=pl.lit(workload.trials, pl.Int64),
    )


def measure(sides: Sequence[Side], effort: Effort) -> list[list[pl.DataFrame]]:
    """The samples of each side's workloads."""
    # The same workload of all sides is timed back to back.
    places = sorted(
        (number, side) for side, each in enumerate(sides) for number in range(len(each.workloads))
    )
    _log.info(
        "Taking %d samples of %s, over %d processes%s.",
        effort.samples,
        units.counted(len(sides[0].workloads), "workload"),
        effort.processes,
        " for each version" if len(sides) > 1 else "",
    )
    best = {place: np.full((effort.samples, 2), np.inf) for place in places}
    turns: list[list[tuple[int, int]]] = []
    for stint in range(effort.processes):
        with contextlib.ExitStack() as stack:
            processes = [stack.enter_context(past.process_in(side.checkout)) for side in sides]
            taken = [p.call(_load, s.workloads) for p, s in zip(processes, sides, strict=True)]
            turns = turns or _turns(_longest(taken, places), effort)
            for index, sample in turns[stint]:
                number, side = place = places[index]
                timing = processes[side].call(_time, number, sides[side].workloads[number].trials)
                best[place][sample] = np.minimum(best[place][sample], timing)
    return [
        [_samples(w, best[number, side].tolist()) for number, w in enumerate(each.workloads)]
        for side, each in enumerate(sides)
    ]


def _longest(taken: list[list[float]], places: list[tuple[int, int]]) -> list[float]:
    """A workload's longest timing on any side, since the best of more timings would be better."""
    return [max(each[number] for each in taken if number < len(each)) for number, _ in places]
