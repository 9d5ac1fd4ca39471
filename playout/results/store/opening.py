"""Open a run folder, and refuse one whose files do not fit together."""

import math
from pathlib import Path

import polars as pl

from playout.results.store.folder import Folder
from playout.results.store.ledger import DamagedLedger, read_ledger
from playout.results.store.manifest import is_run, read_manifest
from playout.results.store.names import FRESH, SUMMARY


def read_folder(path: Path) -> Folder:
    manifest = read_manifest(path)
    try:
        folder = Folder(path, manifest, read_ledger(path, manifest))
    except DamagedLedger:
        if len(read_manifest(path).cells) == len(manifest.cells):
            raise
        return read_folder(path)  # a writer has just added cells
    if manifest.format_version == 1 and not _is_plausible(folder):
        raise DamagedLedger(path, f"its sums do not fit each other or {SUMMARY}")
    return folder


def winner_of(folder: Folder) -> Folder | None:
    """Of a finished search: the run that measured its winner again."""
    search, path = folder.manifest.search, folder.path / FRESH
    if not (search and search.conclusion and is_run(path)):
        return None
    return read_folder(path).at_level(folder.level)


def _is_plausible(folder: Folder) -> bool:
    """Format 1 has no checksum, but its summary repeats what its ledger says."""
    try:
        fields = "cell", "metric", "trials", "mean", "std"
        summary = pl.read_parquet((folder.path / SUMMARY).read_bytes(), columns=list(fields))
        stored = {row[:3]: row[3:] for row in summary.select(fields).iter_rows()}
    except (OSError, pl.exceptions.PolarsError):
        stored = {}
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


def _same(first: float | None, second: float | None) -> bool:
    return first == second or all(each is not None and math.isnan(each) for each in (first, second))
