"""Exporting many rows, and the cost of a call in an optimiser's loop."""

import itertools
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

import playout
from benchmarks.harness import Result, at_most, in_turns, timed
from benchmarks.pipeline import python


def exporting(rows: int = 100_000_000) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as scratch:
        runs = Path(scratch, "runs")
        playout.run("pig", {"bot": ["timid", "hold:20"]}, trials=rows // 4, out=runs / "bots")
        playout.run("pig", {"goal": [20, 50]}, trials=rows // 4, out=runs / "goals")
        for out in (Path(scratch, "rows.parquet"), Path(scratch, "rows.csv")):
            seconds, peak = timed(partial(python, "-m", "playout", "export", runs, "--out", out))
            if (written := _rows_in(out)) != rows:
                raise AssertionError(f"{out.name} has {written:,} rows, not {rows:,}")
            work = f"Exporting {rows:,} rows to {out.suffix} ({seconds:.0f} s): peak memory"
            yield at_most(work, peak, 600, " MB")
            out.unlink()


def _rows_in(path: Path) -> int:
    if path.suffix == ".parquet":
        return pq.read_metadata(path).num_rows
    with path.open("rb") as file:
        return sum(block.count(b"\n") for block in iter(partial(file.read, 1 << 24), b"")) - 1


def _newsvendor(rng: playout.Rng, stock: float) -> float:
    return 3 * min(stock, rng.normal(100, 20)) - stock


def optimiser_loops() -> Iterator[Result]:
    """Each call has a value that no earlier one had."""
    numbers = itertools.count(1)
    with tempfile.TemporaryDirectory() as scratch:

        def call(experiment: Any, name: str, keep: bool, **options: Any) -> None:
            number = next(numbers)
            out = Path(scratch, str(number)) if keep else None
            value = 100 + np.random.default_rng().random() if name == "stock" else number
            playout.run(
                experiment, {name: value}, trials=1000, out=out, keep=keep, **options
            ).summary()

        for work, each in {
            "`risk`": partial(call, "risk", "attackers"),
            "a compiled function": partial(call, _newsvendor, "stock"),
            "a function in Python mode": partial(call, _newsvendor, "stock", mode="python"),
        }.items():
            seconds, _ = in_turns([partial(each, False), partial(each, True)], 30)
            held, kept = 1000 * np.median(seconds, axis=1)
            measured = f"{held:.1f} ms, against {kept:.1f} ms with a folder"
            yield Result(f"A call of 1,000 trials with `keep=False`, {work}", measured)


SUITES = [exporting, optimiser_loops]
