"""Check a run folder against itself, and against its experiment. Nothing here writes."""

import random
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from playout.contract.compounds import Failure
from playout.contract.experiment import Cell, Experiment, Outgrown
from playout.contract.tally import Tally
from playout.engine import provenance
from playout.engine.reduce import tally_of
from playout.engine.restore import Restored
from playout.errors import PlayoutError
from playout.results.stats.fields import Fields
from playout.results.store.folder import Folder
from playout.results.store.ledger import Span
from playout.results.store.manifest import Manifest
from playout.results.store.names import CELLS, SUMMARY, TRIALS, part_name
from playout.results.store.writer import uncommitted_parts
from playout.support.agreement import agree
from playout.support.arrays import from_arrow
from playout.support.blame import kind_of
from playout.support.disk import is_litter
from playout.support.signals import interruptibly

SAMPLE = 200  # rows to recompute
_SAMPLE_SECONDS = 30.0  # after which no more are
_NEVER = np.zeros(1, np.uint8)


def read_checked(source: Any) -> Any:
    """A Parquet file's table, or None if it is missing or fails a page checksum."""
    try:
        return pq.ParquetFile(source, page_checksum_verification=True).read()
    except (OSError, pa.ArrowException):
        return None


def spans_of(table: Any, manifest: Manifest) -> list[Span]:
    """The stretches of consecutive trials in a part."""
    cells, trials = table["cell"].to_numpy(), table["trial"].to_numpy() - manifest.first_trial
    breaks = np.flatnonzero((np.diff(cells) != 0) | (np.diff(trials) != 1)) + 1
    stretches = zip([0, *breaks], [*breaks, len(cells)], strict=True) if len(cells) else ()
    return [Span(int(cells[a]), int(trials[a]), int(trials[b - 1]) + 1) for a, b in stretches]


def count_rows(table: Any, spans: list[Span], manifest: Manifest, tallies: list[Tally]) -> None:
    """Add a part's rows to the tallies of their cells."""
    whole, offset = {name: from_arrow(table[name]) for name in manifest.fields}, 0
    for span in spans:
        columns = {name: column[offset : offset + span.size] for name, column in whole.items()}
        paired, offset = manifest.cells[span.cell].paired, offset + span.size
        tallies[span.cell] += tally_of(
            columns, manifest.fields, match=manifest.match, paired=paired, binned=False
        )


def gaps(folder: Folder) -> list[int]:
    """The cells whose trials the parts do not cover exactly once."""
    reached = [0] * len(folder.ledger.tallies)
    for span in sorted(span for part in folder.ledger.parts for span in part.spans):
        reached[span.cell] = span.stop if span.first == reached[span.cell] else -1
    wanted = [0 if folder.manifest.summary_only else t.trials for t in folder.ledger.tallies]
    return [cell for cell, count in enumerate(wanted) if count != reached[cell]]


def _essence(row: Mapping[str, Any], fields: Fields) -> dict[str, Any]:
    """A row with only the type of its error, whose place and words change while the code stays."""
    return {
        name: kind_of(value) if value and isinstance(fields[name], Failure) else value
        for name, value in row.items()
    }


def gives(experiment: Experiment, cell: Cell, manifest: Manifest, first: int, rows: Any) -> bool:
    """Whether an experiment gives these stored rows, which are of consecutive trials."""
    fields = manifest.fields
    try:
        columns = experiment.sampler(cell, manifest.seed, _NEVER)(first, len(rows))
    except Outgrown:
        return False
    again = {name: columns[name].tolist() for name in fields}
    for place, row in enumerate(rows.select(list(fields)).to_pylist()):
        played = fields.plain({name: values[place] for name, values in again.items()})
        if not agree(_essence(fields.plain(row), fields), _essence(played, fields)):
            return False
    return True


class Audit:
    """Reads every part once. Without `restored`, it recomputes no row."""

    def __init__(self, folder: Folder, restored: Restored | None) -> None:
        self.folder, self._restored = folder, restored
        self.rows = sum(span.size for part in folder.ledger.parts for span in part.spans)
        self.recomputed = 0
        self.tallies = [Tally()] * len(folder.ledger.tallies)  # of the sound parts
        self.faults: dict[int, str] = {}  # by part
        self.changed_model = ""  # how a user's model shows that, in parts that are sound
        self._patience = _SAMPLE_SECONDS
        sample = np.array(random.sample(range(self.rows), min(SAMPLE, self.rows)), int)
        for number, part in enumerate(folder.ledger.parts):
            size = sum(span.size for span in part.spans)
            if fault := self._check_part(number, sample[(sample >= 0) & (sample < size)]):
                self.faults[number] = fault
            sample -= size

    def _check_part(self, number: int, sample: Any) -> str | None:
        if fault := self.folder.part_fault(number, read=True):
            return fault
        if (table := read_checked(self.folder.part_path(number))) is None:
            return "fails a page checksum"
        manifest, spans = self.folder.manifest, self.folder.ledger.parts[number].spans
        if spans_of(table, manifest) != spans:
            return "does not hold each of its trials once"
        for place in sample:
            if not self._recomputes(row := table.slice(place, 1)):
                which = f"trial {row['trial'][0]} of cell {row['cell'][0]}"
                if not (self._restored and manifest.code):
                    return f"has a wrong row for {which}"
                cause = provenance.likely_cause(manifest, self._restored.experiment)
                self.changed_model = f"the model now gives another row for {which}: {cause}"
        count_rows(table, spans, manifest, self.tallies)
        return None

    def _recomputes(self, row: Any) -> bool:
        if not self._restored or self._patience < 0 or self.changed_model:
            return True
        began, manifest, experiment = (
            time.monotonic(),
            self.folder.manifest,
            self._restored.experiment,
        )
        cell, trial = self._restored.cell(row["cell"][0].as_py()), row["trial"][0].as_py()
        agrees = interruptibly(lambda: gives(experiment, cell, manifest, trial, row))
        if self.recomputed:  # the first one compiles
            self._patience -= time.monotonic() - began
        self.recomputed += 1
        return agrees

    def miscounted(self) -> dict[int, Tally]:
        """The right tallies of the cells whose statistics do not fit their rows."""
        right = {}
        for cell, stored in enumerate(self.folder.ledger.tallies):
            counted = replace(self.tallies[cell], sketch=stored.sketch, notes=stored.notes)
            if counted.trials == stored.trials and counted != stored:
                right[cell] = counted
        return right

    def unreadable(self) -> list[str]:
        """The names of the run's own tables that cannot be read."""
        return [name for name in (CELLS, SUMMARY) if read_checked(self.folder.path / name) is None]

    def strays(self) -> list[Path]:
        """Files among the parts that other readers would count, or choke on."""
        if not (home := self.folder.path / TRIALS).is_dir():
            return []
        expected = {part_name(number) for number in range(len(self.folder.ledger.parts))}
        if self.folder.manifest.state != "complete":  # the next commit may be under way
            expected |= {path.name for path in uncommitted_parts(self.folder)}
        return sorted(
            path for path in home.iterdir() if not (path.name in expected or is_litter(path))
        )

    def mendable(self) -> list[str]:
        """The problems that a repair takes on."""
        return [
            *(f"{part_name(number)} {fault}" for number, fault in self.faults.items()),
            *(f"the statistics of cell {cell} do not fit its rows" for cell in self.miscounted()),
            *(f"{name} is missing or damaged" for name in self.unreadable()),
            *(f"{path.name} is no part of the run" for path in self.strays()),
        ]

    def lost_tables(self) -> list[str]:
        """Only a copy can bring these back."""
        problems = []
        for digest in {d for cell in self.folder.manifest.cells for d in cell.tables.values()}:
            try:
                self.folder.table(digest)
            except PlayoutError as error:
                problems.append(str(error))
        return problems
