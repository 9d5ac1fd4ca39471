"""The tables that describe a run: its cells and its summary."""

import io
import operator
from collections.abc import Iterator
from typing import Any

import polars as pl
import pyarrow.parquet as pq

from playout.contract.kinds import Scalar
from playout.contract.tally import Sums
from playout.results.stats import intervals
from playout.results.store import columns
from playout.results.store.folder import Folder

_BATCH = 10_000  # rows that are held as Python objects at once
_numbers_of = operator.attrgetter(
    "count", "total", "squares", "pair_squares", "least", "greatest", "nonfinite"
)
SUMMARY_SCHEMA = {
    "cell": pl.Int64,
    "metric": pl.String,
    "trials": pl.Int64,
    **dict.fromkeys(("mean", "std", "se", "low", "high", "min", "max"), pl.Float64),
    "ci_method": pl.String,
    "thin": pl.Boolean,
    "caveat": pl.String,
    "nonfinite": pl.Int64,
    "exact": pl.Float64,
    "missing": pl.Int64,
}


def cells_table(folder: Folder) -> pl.DataFrame:
    numbers = pl.select(cell=pl.int_range(len(folder.values)))
    table = columns.beside(folder.parameters, numbers)
    return table.select("cell", pl.exclude("cell"))


def _statistics(kind: Scalar, sums: Sums, paired: bool, level: float) -> tuple[Any, ...]:
    """A summary's fields from `mean` to `nonfinite`."""
    mean, se, low, high, method, caveat = intervals.mean_of(kind, sums, sums.count, paired, level)
    std = None if se is None else intervals.deviation(sums.total, sums.squares, sums.count)
    notes = method, caveat is not None, caveat, sum(sums.nonfinite)
    return mean, std, se, low, high, *sums.extremes, *notes


def _rows(folder: Folder, cells: range) -> Iterator[tuple[Any, ...]]:
    metrics = folder.metrics.items()
    scalars = {name for name, kind in folder.manifest.fields.items() if isinstance(kind, Scalar)}
    known: dict[Any, tuple[Any, ...]] = {}  # short cells of whole numbers often have equal sums
    for cell in cells:
        record, tally = folder.manifest.cells[cell], folder.ledger.tallies[cell]
        for metric, kind in metrics:
            if metric in scalars:
                sums = tally.metrics.get(metric) or Sums()
            elif folder.sat_out(cell, metric):
                continue
            else:
                sums = folder.sums(cell, metric)
            key = metric, record.paired, _numbers_of(sums)
            if (statistics := known.get(key)) is None:
                statistics = known[key] = _statistics(kind, sums, record.paired, folder.level)
            extras = record.exact.get(metric), tally.trials - sums.count
            yield cell, metric, tally.trials, *statistics, *extras


def summary_batches(folder: Folder) -> Iterator[pl.DataFrame]:
    """The summary without the parameters, some cells at a time. It leaves its `remarks` behind."""
    cells, found = range(len(folder.values)), []
    step = _BATCH // len(folder.metrics) + 1
    for start in cells[::step]:
        fields = list(zip(*_rows(folder, cells[start : start + step]), strict=True))
        yield (table := pl.DataFrame(fields, SUMMARY_SCHEMA, orient="col", strict=False))
        groups = table.group_by("metric", "ci_method", "caveat", maintain_order=True)
        found.append(groups.agg(pl.col("nonfinite", "missing").sum()))
    folder.ledger.remarks = pl.concat(found)


def remarks(folder: Folder) -> pl.DataFrame:
    """The metrics' methods and caveats, with counts of the trials that are nonfinite or missing."""
    if folder.ledger.remarks is None:
        for _ in summary_batches(folder):  # which leaves them in the ledger
            pass
    assert folder.ledger.remarks is not None
    return folder.ledger.remarks


def summary_table(folder: Folder) -> pl.DataFrame:
    return columns.beside(folder.parameters, pl.concat(summary_batches(folder)))


def summary_file(folder: Folder, *, empty: bool = False) -> bytes:
    """The summary as Parquet, without ever holding all of it."""
    parameters = folder.parameters
    schema = columns.beside(parameters, pl.DataFrame(schema=SUMMARY_SCHEMA)).to_arrow().schema
    with pq.ParquetWriter(buffer := io.BytesIO(), schema, compression="zstd") as writer:
        for rows in () if empty else summary_batches(folder):
            writer.write_table(columns.beside(parameters, rows).to_arrow())
    return buffer.getvalue()
