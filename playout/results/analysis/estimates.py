"""Any statistics with their intervals, for each cell and each group of its rows, as a table."""

import math
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

import polars as pl

from playout.results.analysis.conditions import Where
from playout.results.analysis.grouping import By, Key, in_order
from playout.results.analysis.samples import PlainMean, Resampled, Sample, count_trials
from playout.results.analysis.statistic import Expressions, Statistic, checked_statistics
from playout.results.stats import intervals
from playout.results.store import columns
from playout.results.store.folder import Folder
from playout.support import units

BATCH = 2_000_000  # rows in memory at once, over all groups
NONE_MET, NO_RECORDS = "no trial meets the condition", "no trial has a record"
SCHEMA = {
    "statistic": pl.String,
    **dict.fromkeys(("estimate", "se", "low", "high"), pl.Float64),
    **dict.fromkeys(("trials", "missing"), pl.Int64),
    "ci_method": pl.String,
    "thin": pl.Boolean,
    "caveat": pl.String,
    "expression": pl.String,
    "level": pl.Float64,
}


def _census(statistic: Statistic, cell: int) -> tuple[Counter[Key], set[Key]]:
    """Count each group's rows, and find the groups in which some trial has several."""
    grouping, trials = statistic.grouping, statistic.folder.ledger.tallies[cell].trials
    sizes: Counter[Key] = Counter()
    repeating: set[Key] = set()
    if not (grouping.columns or statistic.owner or (statistic.where and trials > BATCH)):
        return Counter({(): trials}), repeating
    for rows in statistic.rows(cell, with_values=False):
        for key, part in grouping.split(rows):
            sizes[key] += len(part)
            if count_trials(part["trial"]) < len(part):
                repeating.add(key)
        grouping.check_count(len(sizes))
    return sizes, repeating


def _largest_batch(sizes: Collection[int]) -> int:
    """Share out the rows in memory. Small groups are held whole, and the others get equal room."""
    room = BATCH
    for place, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - place)):
            return max(share, 1)
        room -= size
    return BATCH


def samples_of(statistic: Statistic, cell: int) -> dict[Key, Sample]:
    """Read a cell's rows into a sample for each group that has any."""
    folder, formula = statistic.folder, statistic.formula(cell)
    first, is_paired = folder.manifest.first_trial, folder.manifest.cells[cell].paired
    trials = range(first, first + folder.ledger.tallies[cell].trials)
    sizes, repeating = _census(statistic, cell)
    most = _largest_batch(sizes.values())

    def new_sample(key: Key) -> Sample:
        if formula.averaged is not None and not is_paired and key not in repeating:
            return PlainMean(formula)
        return Resampled(formula, trials, math.ceil(sizes[key] / most), 2 if is_paired else 1)

    samples: dict[Key, Sample] = {}
    for rows in statistic.rows(cell):
        for key, part in statistic.grouping.split(rows):
            if key not in samples:
                samples[key] = new_sample(key)
            samples[key].add(part)
    return samples


def _rows(statistic: Statistic, cell: int) -> Iterator[tuple[Any, ...]]:
    folder, samples = statistic.folder, samples_of(statistic, cell)
    asked = statistic.text, folder.level
    for key in sorted(samples, key=in_order):
        sample = samples[key]
        found = sample.estimate(folder.level)
        odd = sample.odd and f"nan or infinite in {units.counted(sample.odd, 'trial')}"
        caveat = "; ".join(note for note in (found.caveat, odd) if note) or None
        remarks = sample.trials, sample.missing, found.method, bool(found.caveat), caveat
        yield cell, *key, statistic.name, *found[:4], *remarks, *asked
    if not samples:
        why = NONE_MET if statistic.where else NO_RECORDS
        why = why if folder.ledger.tallies[cell].trials else intervals.NO_TRIALS
        no_key = [None] * len(statistic.grouping.columns)
        yield cell, *no_key, statistic.name, *[None] * 4, 0, 0, None, True, why, *asked


def estimate_table(folder: Folder, given: Expressions, where: Where, by: By) -> pl.DataFrame:
    """Give a row for each statistic, cell and group, in that order."""
    statistics, cells = checked_statistics(folder, given, where, by), range(len(folder.values))
    rows = [row for each in statistics for cell in cells for row in _rows(each, cell)]
    keys = statistics[0].grouping.schema
    headings = columns.labels(keys, ["cell", *SCHEMA], prefix="by_")
    schema = {headings[text]: dtype for text, dtype in keys.items()} | SCHEMA
    return columns.with_parameters(folder.values, rows, schema)
