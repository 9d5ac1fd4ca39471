"""`estimate` over many rows, and what a list costs beside scalar metrics."""

import functools
import shutil
from collections.abc import Iterator
from typing import Any

import numpy as np

import playout
from benchmarks.harness import Result, at_most, in_turns
from benchmarks.pipeline import MILLION, OUT, python
from playout.errors import InputError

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
_METHODS = """
def labelled(rng, truth=0.3):
    spread = rng.integers(4) + 1
    return {"method": ("a", "b", "c", "d")[spread - 1], "est": truth + spread * rng.normal()}

def records(rng, truth=0.3):
    return [{"method": m, "est": truth + s * rng.normal()} for s, m in enumerate("abcd", 1)]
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


def _by_method(function: str, trials: int, what: str) -> Iterator[Result]:
    """The bias is a plain mean, and the RMSE needs the jackknife."""
    file = OUT.with_name("methods.py")
    file.write_text(_METHODS)
    runs = [
        playout.run(f"{file}:{function}", trials=n, seed=1, out=OUT.with_name(f"{function}-{n}"))
        for n in (trials // 10, trials)
    ]
    asked = "bias=mean(est-truth)", "rmse=sqrt(mean((est-truth)^2))"
    seconds, answers = in_turns(
        [lambda r=r: playout.load(r.path).estimate(asked, by="method") for r in runs], 3
    )
    found, truths = answers[1][0], [0, 0, 0, 0, 1, 2, 3, 4]
    if (abs(found["estimate"].to_numpy() - truths) > 5 * found["se"].to_numpy()).any():
        raise AssertionError(f"The estimates are {found}, but should be {truths}")
    work = f"Bias and RMSE by method over {what}"
    yield Result(work, f"{np.median(seconds[1]):.2f} s")
    yield at_most(f"{work}, against a tenth", float(np.median(seconds[1] / seconds[0])), 12, "x")
    peak = python("-m", "playout", "estimate", runs[1].path, *asked, "--by", "method")
    yield at_most(f"{work}: peak memory", peak, 1000, " MB")
    for run in runs:
        shutil.rmtree(run.path)


def grouped_estimate(rows: int = 10 * MILLION) -> Iterator[Result]:
    yield from _by_method("labelled", rows, f"{rows / MILLION:g}M trials")
    yield from _by_method("records", rows // 4, f"{rows / MILLION:g}M records, four to a trial")


def list_cost(trials: int = MILLION) -> Iterator[Result]:
    file = OUT.with_name("hundred.py")
    file.write_text(_MODELS)

    def play(function: str, options: dict[str, Any]) -> list[float]:
        shutil.rmtree(OUT, ignore_errors=True)
        run = playout.run(f"{file}:{function}", seed=1, out=OUT, **options)
        return run.summary()["mean"].to_list()

    cases: dict[str, dict[str, Any]] = {
        "to Parquet, in Python": {"trials": trials // 10, "mode": "python"},
        "to Parquet, compiled": {"trials": trials, "mode": "compiled"},
        "summary only, compiled": {"trials": trials, "mode": "compiled", "summary_only": True},
    }
    for case, options in cases.items():
        work = f"A list of {ITEMS} floats against as many metrics, {case}"
        plays = [functools.partial(play, name, options) for name in ("series", "scalars")]
        try:
            seconds, answers = in_turns(plays, 3)
        except InputError as error:
            yield Result(work, f"refused: {error}", "at most 1.5x", False)
            continue
        if answers[0] != answers[1]:
            raise AssertionError("The list and the scalars have different means")
        yield at_most(work, float(np.median(seconds[0] / seconds[1])), 1.5, "x")


SUITES = [estimate_scaling, grouped_estimate, list_cost]
