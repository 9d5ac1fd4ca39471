"""A run folder as it stood when it was opened, and its rows."""

import copy
import functools
import hashlib
import io
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from playout.contract.compounds import LABEL
from playout.contract.kinds import Scalar
from playout.contract.tally import Sums
from playout.errors import InputError, PlayoutError, unknown
from playout.results.stats import intervals
from playout.results.store import columns
from playout.results.store.ledger import Ledger, Span
from playout.results.store.manifest import Manifest
from playout.results.store.names import TABLES, TRIALS, part_name
from playout.results.store.parts import Layout
from playout.support import units


def table_digest(table: Any) -> str:
    described = repr((table.dtype.str, table.shape)).encode()
    return hashlib.sha256(described + table.tobytes()).hexdigest()[:16]


def layout_of(manifest: Manifest) -> Layout:
    headings = columns.labels(manifest.columns, ["cell", "trial", *manifest.fields])
    return Layout(
        {headings[n]: kind for n, kind in manifest.columns.items()},
        manifest.fields,
        manifest.nullable,
        manifest.first_trial,
        has_one_cell=len(manifest.cells) == 1,
    )


class Folder:
    is_on_disk = True

    def __init__(self, path: Path, manifest: Manifest, ledger: Ledger) -> None:
        self.path, self.manifest, self.ledger = path, manifest, ledger
        self._absolute = path.absolute()
        self._checked = False
        self.level = manifest.level  # of every interval

    def at_level(self, level: float | str | None) -> "Folder":
        """The same results with another confidence level. None keeps this one's."""
        if level is None:
            return self
        other = copy.copy(self)
        other.level = intervals.checked_level(level)
        return other

    @functools.cached_property
    def values(self) -> list[dict[str, Any]]:
        """Each cell's parameters."""
        return [cell.parameters for cell in self.manifest.cells]

    @functools.cached_property
    def parameters(self) -> pl.DataFrame:
        """The same as a table."""
        return columns.parameter_frame(self.values)

    @functools.cached_property
    def swept(self) -> list[str]:
        """The parameters that tell the cells apart."""
        return columns.varying(self.values)

    @property
    def trials_done(self) -> int:
        return sum(tally.trials for tally in self.ledger.tallies)

    def trials_missing(self, cell: int) -> int:
        if cell in self.ledger.verdicts:
            return 0
        return max(self.manifest.cells[cell].trials - self.ledger.tallies[cell].trials, 0)

    @property
    def is_partial(self) -> bool:
        return any(map(self.trials_missing, range(len(self.manifest.cells))))

    @property
    def metrics(self) -> dict[str, Scalar]:
        """Each one's kind. A label or a list gives as many as the trials have shown."""
        if self.ledger.metrics is None:
            self.ledger.metrics = self.manifest.fields.metrics(self.ledger.tallies)
        return self.ledger.metrics

    def metric(self, name: str | None) -> str:
        """A checked metric name. The default is the first."""
        if name is not None and name not in self.metrics:
            raise unknown("metric", name, self.metrics)
        return name or next(iter(self.metrics))

    def cell_number(self, cell: Any) -> int:
        """A cell by its number, by `name=value` words or by a dict of parameters."""
        if isinstance(cell, Mapping):
            words = dict(cell)
        elif "=" in str(cell):
            words = {name: value for name, _, value in (w.partition("=") for w in cell.split())}
        else:
            return units.whole("The cell", cell, 0, len(self.manifest.cells) - 1)
        values = self.values
        for name in words:
            if name not in values[0]:
                raise unknown("parameter", name, values[0])

        def canonical(value: Any) -> Any:
            number = units.decimal(text := units.as_text(value))
            return text if number is None else number

        found = [
            number
            for number, each in enumerate(values)
            if all(canonical(each[name]) == canonical(value) for name, value in words.items())
        ]
        if len(found) != 1:
            raise InputError(
                f"{units.assignments(words)} fits {len(found)} cells of {self.path}. "
                f'Name exactly one, as in "{columns.cell_names(values)[-1]}", or give its number.'
            )
        return found[0]

    def sat_out(self, cell: int, metric: str) -> bool:
        """Whether a metric is the share of a label, such as a bot, that only other cells name."""
        name = self.manifest.fields.source(metric) or metric
        label = metric.removeprefix(f"{name}:")
        if self.manifest.fields.get(name) != LABEL or label not in self._named_values:
            return False
        is_here = label in map(str, self.values[cell].values())
        return not is_here and metric not in self.ledger.tallies[cell].metrics

    @functools.cached_property
    def _named_values(self) -> set[str]:
        return {v for cell in self.values for n in self.swept if isinstance(v := cell[n], str)}

    def sums(self, cell: int, metric: str) -> Sums:
        tally, binned = self.ledger.tallies[cell], self.manifest.summary_only
        return self.manifest.fields.sums(tally, metric, binned=binned)

    def estimate(self, cell: int, metric: str) -> intervals.Estimate:
        sums, paired = self.sums(cell, metric), self.manifest.cells[cell].paired
        return intervals.mean_of(
            self.manifest.fields.kind(metric), sums, sums.count, paired, self.level
        )

    def deviation(self, cell: int, metric: str) -> float | None:
        """The standard deviation of the trials, if they have one."""
        if self.estimate(cell, metric).se is None:
            return None
        sums = self.sums(cell, metric)
        return intervals.deviation(sums.total, sums.squares, sums.count)

    def table(self, digest: str) -> Any:
        """A bot table, weight table or opening book that was stored with the run."""
        path = self._absolute / TABLES / f"{digest}.npz"
        try:
            table = np.load(io.BytesIO(path.read_bytes()), allow_pickle=False)["table"]
        except Exception:  # NumPy and zipfile raise many kinds
            table = None
        if table is None or table_digest(table) != digest:
            raise PlayoutError(f"{path} is missing or damaged. Restore it from a copy.")
        return table

    def part_path(self, number: int) -> Path:
        return self._absolute / TRIALS / part_name(number)

    def part_source(self, number: int) -> Any:
        """What a Parquet reader opens."""
        return self.part_path(number)

    def part_fault(self, number: int, *, read: bool) -> str | None:
        """What is wrong with a part's size or, with `read`, with its checksum."""
        path, record = self.part_path(number), self.ledger.parts[number]
        try:
            if (size := path.stat().st_size) != record.size:
                return f"has {size:,} bytes instead of {record.size:,}"
            if read and zlib.crc32(path.read_bytes()) != record.crc32:
                return "fails its checksum"
        except FileNotFoundError:
            return "is missing"
        return None

    def check_parts(self, *, read: bool) -> None:
        for number in range(len(self.ledger.parts)):
            if fault := self.part_fault(number, read=read):
                raise PlayoutError(
                    f"{self.path / TRIALS / part_name(number)} {fault}. "
                    f"Regenerate it with: playout verify {self.path} --repair"
                )

    def need_rows(self, purpose: str) -> None:
        if self.manifest.summary_only:
            raise InputError(
                f"{purpose} needs rows, and {self.path} kept none. Run it without --summary-only."
            )
        if not self._checked:
            self.check_parts(read=True)
            self._checked = True

    def scan(self, *parts: int) -> pl.LazyFrame:
        sources = [self.part_source(number) for number in parts]
        return pl.scan_parquet(sources, glob=False, hive_partitioning=False)

    def blocks(self, *metrics: str) -> Iterator[tuple[Span, Any]]:
        """All rows as floats, by [metric, row], a part at a time. A cell's trials come in order."""
        for number, part in enumerate(self.ledger.parts):
            values, offset = self._floats(self.scan(number), metrics), 0
            for span in part.spans:
                yield span, values[:, offset : offset + span.size]
                offset += span.size

    def slices(self, wanted: Span) -> Iterator[pl.LazyFrame]:
        """The rows of a stretch of one cell's trials, in order, a part at a time."""
        for number, offset, span in self._places.get(wanted.cell, ()):
            first, stop = max(span.first, wanted.first), min(span.stop, wanted.stop)
            if first < stop:
                yield self.scan(number).slice(offset + first - span.first, stop - first)

    def read_blocks(self, wanted: Span, *metrics: str) -> Iterator[Any]:
        """A stretch of one cell's trials as floats, by [metric, row], a part at a time."""
        return (self._floats(rows, metrics) for rows in self.slices(wanted))

    def row(self, cell: int, trial: int) -> dict[str, Any] | None:
        """A stored row's metrics, if there is such a row."""
        for number, offset, span in self._places.get(cell, ()):
            if span.first <= trial < span.stop and not self.part_fault(number, read=True):
                rows = self.scan(number).slice(offset + trial - span.first, 1)
                return self.manifest.fields.plain(rows.collect().row(0, named=True))
        return None

    def _floats(self, rows: pl.LazyFrame, metrics: tuple[str, ...]) -> Any:
        values = [self.manifest.fields.expression(metric).cast(pl.Float64) for metric in metrics]
        return rows.with_columns(values).select(metrics).collect().to_numpy().T

    @functools.cached_property
    def _places(self) -> dict[int, list[tuple[int, int, Span]]]:
        """By cell: each span with its part and its first row there."""
        places: dict[int, list[tuple[int, int, Span]]] = {}
        for number, part in enumerate(self.ledger.parts):
            offset = 0
            for span in part.spans:
                places.setdefault(span.cell, []).append((number, offset, span))
                offset += span.size
        return places
