"""Give a run wider columns, when a trial returns a float among whole numbers, or a new field.

All parts must share one schema. So the whole run is written again in tmp/, and then moved in.
"""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from playout.contract.compounds import Label, field_of
from playout.contract.kinds import AlwaysNone, Result
from playout.contract.tally import Histogram, Sums, Tally, bin_exponent, bin_of
from playout.engine.reduce import tally_of
from playout.errors import PlayoutError
from playout.results.stats.fields import Fields
from playout.results.store.columns import stored
from playout.results.store.folder import Folder, layout_of
from playout.results.store.ledger import Ledger
from playout.results.store.names import JOURNAL, LEDGER, MANIFEST, TEMPORARY, TRIALS
from playout.results.store.opening import read_folder
from playout.results.store.parts import Encoder, RowBlock
from playout.results.store.writer import Writer
from playout.support import disk
from playout.support.arrays import from_arrow

_UNDER_WAY, _READY = "widening", "widened"


def _cast(table: Any, name: str, before: Fields, kind: Result) -> Any:
    if name not in table.column_names or table[name].null_count == len(table):
        return pa.nulls(len(table), kind.arrow)
    if kind.item == kind or before[name] == kind:
        return from_arrow(table[name].cast(kind.arrow, safe=False))
    return kind.column(field_of([*map(before[name].plain, table[name].to_pylist())]), len(table))


def _as_floats(sums: Sums) -> Sums:
    """The sums of whole numbers, with the finer bins that floats get."""
    if sums.least is None or sums.greatest is None or not sums.histogram:
        return sums
    least, greatest = float(sums.least), float(sums.greatest)
    exponent, starts = bin_exponent(least, greatest), sums.histogram.bins << sums.histogram.exponent
    bins = np.array([bin_of(max(float(start), least), exponent) for start in starts])
    histogram = Histogram.of_bins(exponent, bins, sums.histogram.counts)
    return replace(sums, least=least, greatest=greatest, histogram=histogram)


def _without_rows(tally: Tally, before: Fields, after: Fields) -> Tally:
    metrics = dict(tally.metrics)
    for metric, sums in tally.metrics.items():
        name = before.source(metric) or metric
        if isinstance(after[name], Label) and not isinstance(before[name], Label | AlwaysNone):
            raise PlayoutError(
                f"{name} was a number and is now a label, and this run kept no rows to convert. "
                "Annotate it as str, and choose another --out."
            )
        if before[name].item.is_whole and not after[name].item.is_whole:
            metrics[metric] = _as_floats(sums)
    return replace(tally, metrics=metrics)


def _copy_rows(folder: Folder, writer: Writer) -> None:
    manifest = writer.folder.manifest
    for number, part in enumerate(folder.ledger.parts):
        table = pq.read_table(folder.part_path(number), partitioning=None)
        encoder, offset = Encoder(layout_of(manifest)), 0
        whole = {
            name: _cast(table, name, folder.manifest.fields, kind)
            for name, kind in manifest.fields.items()
        }
        tallies = []
        for span in part.spans:
            columns = {name: column[offset : offset + span.size] for name, column in whole.items()}
            record, offset = manifest.cells[span.cell], offset + span.size
            values = tuple(stored(record.parameters[n], k) for n, k in manifest.columns.items())
            encoder.add(RowBlock(span, values, columns))
            tally = tally_of(
                columns, manifest.fields, match=manifest.match, paired=record.paired, binned=False
            )
            tallies.append((span, tally))
        if tallies:
            writer.add(tallies, encoder.finish())


def widened_copy(folder: Folder, fields: Fields, scratch: Path) -> Folder:
    """A run's rows and ledger, written again in `scratch`."""
    old = folder.ledger.tallies
    shutil.rmtree(scratch, ignore_errors=True)
    if folder.manifest.summary_only:
        tallies = [_without_rows(tally, folder.manifest.fields, fields) for tally in old]
    else:
        folder.check_parts(read=True)
        tallies = [Tally()] * len(old)
    manifest = replace(folder.manifest, fields=fields, nullable=True)
    writer = Writer(Folder(scratch, manifest, Ledger([], tallies, folder.ledger.verdicts)))
    with writer.creating({}):
        _copy_rows(folder, writer)
        writer.tallies = [
            replace(a, notes=b.notes) for a, b in zip(writer.tallies, old, strict=True)
        ]
        writer.commit(last=True)
    return writer.folder


def _moved_in(scratch: Path, path: Path) -> Folder:
    disk.rename(scratch, scratch.with_name(_READY))
    finish_widening(path)
    return read_folder(path)


def widen(folder: Folder, fields: Fields) -> Folder:
    """The caller holds the lock."""
    scratch = widened_copy(folder, fields, folder.path / TEMPORARY / _UNDER_WAY).path
    return _moved_in(scratch, folder.path)


def empty(folder: Folder) -> Folder:
    """Drop all rows of a run, for the interpreter to play them again. The caller holds the lock."""
    shutil.rmtree(scratch := folder.path / TEMPORARY / _UNDER_WAY, ignore_errors=True)
    manifest = replace(folder.manifest, mode="python", state="stopped")
    writer = Writer(Folder(scratch, manifest, Ledger([], [Tally()] * len(manifest.cells))))
    with writer.creating({}):
        writer.commit(last=True)
    return _moved_in(scratch, folder.path)


def finish_widening(path: Path) -> None:
    """Move a widened run in. After a crash, the next writer calls this again."""
    if not (ready := path / TEMPORARY / _READY).is_dir():
        return
    if (ready / TRIALS).exists() and (path / TRIALS).exists():
        disk.rename(path / TRIALS, ready / "before")
    for name in (TRIALS, LEDGER, MANIFEST):
        if (ready / name).exists():
            disk.rename(ready / name, path / name)
    disk.sync_folder(path)
    shutil.rmtree(path / JOURNAL, ignore_errors=True)
    shutil.rmtree(ready)
