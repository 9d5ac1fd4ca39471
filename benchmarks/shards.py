"""Merging shards: its memory, its time, and that it encodes nothing."""

import filecmp
import tempfile
from collections.abc import Iterator
from pathlib import Path

import playout
from benchmarks.harness import Result, at_most, timed
from benchmarks.pipeline import MILLION, python

SHARDS = 10


def _parts(run: Path) -> list[Path]:
    """Those with rows."""
    return sorted((run / "trials.parquet").iterdir())[1:]


def merging(trials: int = 100 * MILLION) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as scratch:
        shards, out = [Path(scratch, str(i)) for i in range(SHARDS)], Path(scratch, "whole")
        for index, path in enumerate(shards):
            playout.run("pig", trials=trials, seed=1, shard=(index, SHARDS), out=path)
        seconds, peak = timed(lambda: python("-m", "playout", "merge", *shards, "--out", out))
        if (rows := playout.load(out).trials().select("trial").count().collect().item()) != trials:
            raise AssertionError(f"The merged run has {rows:,} rows, not {trials:,}")
        pairs = zip((part for path in shards for part in _parts(path)), _parts(out), strict=True)
        changed = sum(not filecmp.cmp(*pair, shallow=False) for pair in pairs)
    work = f"Merging {SHARDS} shards of Pig with {trials / MILLION:g}M rows in all"
    yield at_most(f"{work}: peak memory", peak, 600, " MB")
    yield at_most("The same: parts whose bytes differ from the shards'", changed, 0, "")
    yield Result("The same: whole command", f"{seconds:.1f} s")


SUITES = [merging]
