"""Check a run folder against itself and against the experiment, and mend it."""

import contextlib
import functools
import random
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from playout.engine.reduce import tally_of
from playout.engine.restore import Restored
from playout.engine.worker import Job, play_span
from playout.errors import PlayoutError
from playout.results.run import RunOrPath, open_folder
from playout.results.stats.tally import Tally
from playout.results.store.folder import Folder
from playout.results.store.manifest import CELLS, SUMMARY, TRIALS, part_name
from playout.results.store.parts import EncodedPart, Encoder
from playout.results.store.writer import Writer
from playout.support import units
from playout.support.disk import locked
from playout.support.hints import Code
from playout.support.signals import interruptibly

SAMPLE = 200  # rows to recompute
_SAMPLE_SECONDS = 30.0  # after which no more are
STRAYS = "strays"
_NEVER = np.zeros(1, np.uint8)


@dataclass
class Verification:
    parts: int = 0
    rows: int = 0
    recomputed: int = 0
    problems: list[str] = field(default_factory=list)  # those that remain
    repaired: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.problems

    def __repr__(self) -> str:
        lines = [
            *(f"Repaired: {r}" for r in self.repaired),
            *(f"Problem: {p}" for p in self.problems),
        ]
        checked = f"{units.counted(self.parts, 'part')} with {units.counted(self.rows, 'row')}"
        verdict = "All is well." if self.ok else f"{units.counted(len(self.problems), 'problem')}."
        return "\n".join(
            [*lines, *self.notes, f"Checked {checked}, and recomputed {self.recomputed}. {verdict}"]
        )


class _Audit:
    def __init__(self, folder: Folder, restored: Restored | None) -> None:
        self.folder, self.restored = folder, restored
        self.result = Verification(len(folder.ledger.parts))
        self.result.rows = sum(span.size for part in folder.ledger.parts for span in part.spans)
        self._sample = np.array(
            random.sample(range(self.result.rows), min(SAMPLE, self.result.rows)), int
        )
        self._rows_before, self._patience = 0, _SAMPLE_SECONDS
        self.tallies = [Tally()] * len(folder.ledger.tallies)  # of the sound parts

    def part_fault(self, number: int) -> str | None:
        spans = self.folder.ledger.parts[number].spans
        start, self._rows_before = self._rows_before, self._rows_before + sum(s.size for s in spans)
        if fault := self.folder.part_fault(number, read=True):
            return fault
        try:
            path = self.folder.part_path(number)
            table = pq.ParquetFile(path, page_checksum_verification=True).read()
        except (OSError, pa.ArrowException):
            return "fails a page checksum"
        cells = np.repeat([span.cell for span in spans], [span.size for span in spans])
        trials = np.concatenate([np.arange(0), *(np.arange(s.first, s.stop) for s in spans)])
        if not (np.array_equal(table["cell"], cells) and np.array_equal(table["trial"], trials)):
            return "does not hold each of its trials once"
        sampled = self._sample[(start <= self._sample) & (self._sample < self._rows_before)]
        for row in sampled - start:
            if not self._recomputes(table.slice(row, 1).to_pylist()[0]):
                return f"has a wrong row for trial {trials[row]} of cell {cells[row]}"
        self.count(number, table)
        return None

    def count(self, number: int, table: Any) -> None:
        manifest, offset = self.folder.manifest, 0
        whole = {name: table[name].to_numpy().copy() for name in manifest.metrics}
        for span in self.folder.ledger.parts[number].spans:
            columns = {name: column[offset : offset + span.size] for name, column in whole.items()}
            paired, offset = manifest.cells[span.cell].paired, offset + span.size
            self.tallies[span.cell] += tally_of(
                columns, manifest.metrics, match=manifest.match, paired=paired, binned=False
            )

    def miscounted(self) -> dict[int, Tally]:
        """The right tallies of the cells whose statistics do not fit their rows."""
        pairs = enumerate(zip(self.tallies, self.folder.ledger.tallies, strict=True))
        return {
            cell: replace(ours, sketch=stored.sketch)
            for cell, (ours, stored) in pairs
            if ours.trials == stored.trials and replace(ours, sketch=stored.sketch) != stored
        }

    def unreadable_tables(self) -> list[str]:
        def is_readable(name: str) -> bool:
            try:
                return bool(pq.ParquetFile(self.folder.path / name).read().num_rows)
            except (OSError, pa.ArrowException):
                return False

        return [name for name in (CELLS, SUMMARY) if not is_readable(name)]

    def _recomputes(self, row: dict[str, Any]) -> bool:
        if not self.restored or self._patience < 0:
            return True
        self.result.recomputed += 1
        cell = self.restored.cell(row["cell"])
        sampler = self.restored.experiment.sampler(cell, self.folder.manifest.seed, _NEVER)
        began, again = time.monotonic(), interruptibly(lambda: sampler(row["trial"], 1))
        self._patience -= (time.monotonic() - began) * (self.result.recomputed > 1)  # not compiling
        return all(
            np.array_equal(again[m], [row[m]], equal_nan=True) for m in self.folder.manifest.metrics
        )

    def regenerate(self, number: int) -> EncodedPart:
        assert self.restored
        job = Job.of(self.restored.experiment, self.folder.manifest)
        encoder = Encoder(job.layout)
        for span in self.folder.ledger.parts[number].spans:
            cell = self.restored.cell(span.cell)
            for played, columns in play_span(job, cell, span, _NEVER):
                encoder.add(job.block(cell, played, columns))
        return encoder.finish()

    def gaps(self) -> list[str]:
        """Whether the parts' spans cover each cell's trials once."""
        ledger = self.folder.ledger
        reached = [0] * len(ledger.tallies)
        for span in sorted(span for part in ledger.parts for span in part.spans):
            reached[span.cell] = span.stop if span.first == reached[span.cell] else -1
        wanted = [
            0 if self.folder.manifest.summary_only else tally.trials for tally in ledger.tallies
        ]
        return [
            f"the ledger does not list each trial of cell {c} once"
            for c, n in enumerate(wanted)
            if n != reached[c]
        ]

    def strays(self, writer: Writer) -> list[Path]:
        """Files among the parts that other readers would count, or choke on."""
        if not (home := self.folder.path / TRIALS).is_dir():
            return []
        expected = {part_name(number) for number in range(len(self.folder.ledger.parts))}
        if self.folder.manifest.state != "complete":  # the next commit may be under way
            expected |= {path.name for path in writer.uncommitted_parts()}
        return sorted(path for path in home.iterdir() if path.name not in expected)


def _audit(folder: Folder, restored: Restored | None, repair: bool) -> Verification:
    audit, writer = _Audit(folder, restored), Writer(folder)
    result = audit.result
    found = result.repaired if repair else result.problems
    result.problems += audit.gaps()
    for number in range(len(folder.ledger.parts)):
        if fault := audit.part_fault(number):
            if repair:
                writer.restore(number, interruptibly(functools.partial(audit.regenerate, number)))
                audit.count(number, pq.ParquetFile(folder.part_path(number)).read())
            found.append(f"{part_name(number)} {fault}")
    miscounted, unreadable = audit.miscounted(), audit.unreadable_tables()
    found += [f"the statistics of cell {cell} do not fit its rows" for cell in miscounted]
    found += [f"{name} is missing or damaged" for name in unreadable]
    if repair and (miscounted or unreadable):
        writer.recount(miscounted)
    for path in audit.strays(writer):
        if repair:
            (folder.path / STRAYS).mkdir(exist_ok=True)
            earlier = len(list((folder.path / STRAYS).iterdir()))
            path.rename(folder.path / STRAYS / f"{earlier}-{path.name}")
        found.append(f"{path.name} is no part of the run" + (f", and is now in {STRAYS}/" * repair))
    for digest in {digest for cell in folder.manifest.cells for digest in cell.tables.values()}:
        try:
            folder.table(digest)
        except PlayoutError as error:
            result.problems.append(str(error))
    return result


def verify(run: RunOrPath, *, repair: bool = False, code: Code | None = None) -> Verification:
    """Check every checksum and that each trial is there once, and recompute a sample of rows.

    Args:
        run: A `Run`, or its folder.
        repair: Play the trials of damaged or missing parts again.
        code: The file of a user's experiment or evaluation function. Without it, no row of such a
            run is recomputed.

    Returns:
        What was checked, the `problems` that remain, what was `repaired`, and whether all is `ok`.

    >>> verify(playout.run("pig", trials=1000))
    Checked 2 parts with 1,000 rows, and recomputed 200. All is well.
    """
    folder = open_folder(run)
    needs_code = folder.manifest.code or any(cell.code for cell in folder.manifest.cells)
    restored = None if needs_code and code is None and not repair else Restored(folder, code)
    try:
        with locked(folder.path) if repair else contextlib.nullcontext():
            result = _audit(open_folder(folder.path), restored, repair)
    except OSError as error:
        raise PlayoutError(f"Could not check or mend {folder.path}: {error}.") from error
    if folder.manifest.summary_only:
        result.notes.append("This run kept no rows, so its statistics could not be checked.")
    elif restored is None:
        result.notes.append("To recompute rows of your own code, name its file with --code FILE.py")
    if result.problems and not repair:
        result.notes.append(f"Mend it with: playout verify {folder.path} --repair")
    return result
