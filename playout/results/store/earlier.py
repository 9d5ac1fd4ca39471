"""All that reads format 1, which had no checksums. Adding to such a folder updates it."""

import math
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from playout.contract.tally import Histogram
from playout.results.store.names import SUMMARY

if TYPE_CHECKING:
    from playout.results.store.folder import Folder


def manifest_data(data: dict[str, Any]) -> dict[str, Any]:
    """Check the seed against the command, which repeats it, and add what later formats store."""
    words = shlex.split(data["command"])
    if str(data["seed"]) != words[len(words) - words[::-1].index("--seed")]:
        raise ValueError("its seed is not that of its command")
    values = (value for cell in data["cells"] for value in cell["parameters"].values())
    in_python = words[2].startswith("FILE.py:") or any(str(v).startswith("py:") for v in values)
    return {"given_in_python": in_python} | data


def histogram(data: dict[str, Any]) -> Histogram | None:
    if "bins" not in data:
        return None
    return Histogram.of_bins(data["exponent"], np.array(data["bins"]), data["counts"])


def _summary(path: Path) -> dict[tuple[Any, ...], tuple[Any, ...]]:
    fields = "cell", "metric", "trials", "mean", "std"
    try:
        summary = pl.read_parquet((path / SUMMARY).read_bytes(), columns=list(fields))
    except (OSError, pl.exceptions.PolarsError):
        return {}
    return {row[:3]: row[3:] for row in summary.select(fields).iter_rows()}


def _same(first: float | None, second: float | None) -> bool:
    return first == second or all(each is not None and math.isnan(each) for each in (first, second))


def is_plausible(folder: "Folder") -> bool:
    """Whether the ledger fits the summary, which repeats it."""
    stored = _summary(folder.path)
    try:
        for cell, tally in enumerate(folder.ledger.tallies):
            for metric in folder.metrics if tally.trials else ():
                found = folder.estimate(cell, metric).mean, folder.deviation(cell, metric)
                pairs = zip(found, stored.get((cell, metric, tally.trials), found), strict=True)
                if metric not in tally.metrics or not all(_same(*pair) for pair in pairs):
                    return False
    except (ValueError, TypeError, ArithmeticError):  # such as a variance below zero
        return False
    return True
