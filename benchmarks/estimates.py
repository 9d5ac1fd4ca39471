"""`estimate` over many rows, and what a list costs beside scalar metrics."""

import shutil
from collections.abc import Iterator

import numpy as np

import playout
from benchmarks.harness import Result, at_most, in_turns
from benchmarks.pipeline import MILLION, OUT, python

ITEMS = 100
_NAMES = [f"x{n}" for n in range(ITEMS)]
_MODELS = f"""
from typing import NamedTuple

Wide = NamedTuple("Wide", [(name, float) for name in {_NAMES}])

def scalars(rng) -> Wide:
    return Wide({", ".join(["rng.random()"] * ITEMS)})

def series(rng):
    return [rng.random() for _ in range({ITEMS})]
"""


def estimate_scaling(rows: int = 100 * MILLION) -> Iterator[Result]:
    sizes = rows // 10, rows
    runs = [playout.run("pig", trials=n, seed=1, out=OUT.with_name(f"rows-{n}")) for n in sizes]
    ratio = "sum(rolls)/sum(turns)"
    # Each opens its run afresh, so that the checksums are timed too, but not Python's start.
    seconds, answers = in_turns([lambda r=r: playout.load(r.path).estimate(ratio) for r in runs], 3)
    means = dict(runs[1].summary().select("metric", "mean").iter_rows())
    found = answers[1][0].row(0, named=True)
    if abs(found["estimate"] - means["rolls"] / means["turns"]) > found["se"] / 10:
        raise AssertionError(f"The estimate is {found}, but the means are {means}")
    work = f"Estimate of a ratio over {rows / MILLION:g}M rows"
    yield Result(work, f"{np.median(seconds[1]):.2f} s")
    yield at_most(f"{work}, against a tenth", float(np.median(seconds[1] / seconds[0])), 12, "x")
    peak = python("-m", "playout", "estimate", runs[1].path, ratio)
    yield at_most(f"{work}: peak memory", peak, 1000, " MB")
    for run in runs:
        shutil.rmtree(run.path)


def list_cost(trials: int = MILLION) -> Iterator[Result]:
    file = OUT.with_name("hundred.py")
    file.write_text(_MODELS)

    def play(function: str, summary_only: bool) -> list[float]:
        shutil.rmtree(OUT, ignore_errors=True)
        options = {"trials": trials, "seed": 1, "out": OUT, "summary_only": summary_only}
        return playout.run(f"{file}:{function}", **options).summary()["mean"].to_list()

    for summary_only, kept in ((False, "to Parquet"), (True, "summary only")):
        plays = [lambda f=f, s=summary_only: play(f, s) for f in ("series", "scalars")]
        seconds, answers = in_turns(plays, 3)
        if answers[0] != answers[1]:
            raise AssertionError("The list and the scalars have different means")
        ratio = float(np.median(seconds[0] / seconds[1]))
        yield at_most(f"A list of {ITEMS} floats against as many metrics, {kept}", ratio, 1.5, "x")


SUITES = [estimate_scaling, list_cost]
