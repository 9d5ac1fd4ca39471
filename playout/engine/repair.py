"""Mend a run folder, but only where two witnesses agree on what is right.

The witnesses are the ledger, the rows, and the trials played again.
"""

import functools
import io
import zlib
from pathlib import Path

import numpy as np

from playout.contract.tally import Tally
from playout.engine.audit import Audit, count_rows, gaps, read_checked, spans_of
from playout.engine.restore import Restored
from playout.engine.stopping import StopRule
from playout.engine.worker import Job, Pace, play_span
from playout.errors import PlayoutError
from playout.results.store.folder import Folder, layout_of
from playout.results.store.ledger import Ledger, Part
from playout.results.store.manifest import read_manifest
from playout.results.store.names import PART_NAME, TEMPORARY, TRIALS, part_name
from playout.results.store.parts import EncodedPart, Encoder
from playout.results.store.writer import Writer
from playout.support import disk
from playout.support.signals import interruptibly

STRAYS = "strays"


class CannotTell(PlayoutError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"Nothing was changed, as there is no telling what is right: {reason}.")


def from_rows(path: Path) -> Folder:
    """The folder with a ledger that is rebuilt, in memory, from its parts."""
    manifest = read_manifest(path)
    if manifest.summary_only:
        raise CannotTell(f"the run kept no rows. Play it again with: {manifest.command}")
    ledger = Ledger(tallies=[Tally()] * len(manifest.cells))
    count = sum(bool(PART_NAME.fullmatch(each.name)) for each in (path / TRIALS).glob("*"))
    for number in range(max(count, 1)):
        table = read_checked(part := path / TRIALS / part_name(number))
        if table is None or table.column_names != list(layout_of(manifest).kinds):
            raise CannotTell(f"{part.name} is missing or damaged too. Restore one of them")
        spans, data = spans_of(table, manifest), part.read_bytes()
        if not all(0 <= span.cell < len(manifest.cells) for span in spans):
            raise CannotTell(f"{part.name} has a cell that the manifest lacks")
        ledger.parts.append(Part(len(data), zlib.crc32(data), spans))
        count_rows(table, spans, manifest, ledger.tallies)
    folder = Folder(path, manifest, ledger)
    if broken := gaps(folder):
        raise CannotTell(f"the parts do not hold each trial of cell {broken[0]} once")
    rule = StopRule(manifest.stop_rule, manifest.fields)
    for cell, (record, tally) in enumerate(zip(manifest.cells, ledger.tallies, strict=True)):
        if verdict := rule.verdict(tally, record.trials, record.paired):
            ledger.verdicts[cell] = verdict
    if folder.is_partial:
        manifest.state = "stopped"
    return folder


def _play_again(folder: Folder, restored: Restored, number: int) -> EncodedPart:
    job = Job.of(restored.experiment, folder.manifest)
    encoder, never = Encoder(job.layout), np.zeros(1, np.uint8)
    for span in folder.ledger.parts[number].spans:
        cell = restored.cell(span.cell)
        for played, columns in play_span(job, cell, span, never, Pace(job.experiment.batch)):
            encoder.add(job.block(cell, played, columns))
    return encoder.finish()


def _stage(audit: Audit, restored: Restored, number: int) -> Part:
    """Play a faulty part again, and leave it in tmp/ unless the present file has those rows."""
    folder = audit.folder
    record, data = interruptibly(functools.partial(_play_again, folder, restored, number))
    table, present = read_checked(io.BytesIO(data)), read_checked(folder.part_path(number))
    count_rows(table, record.spans, folder.manifest, audit.tallies)
    if record != folder.ledger.parts[number] and present is not None and present.equals(table):
        data = folder.part_path(number).read_bytes()  # it is sound, and its record was wrong
        return Part(len(data), zlib.crc32(data), record.spans)
    disk.write_synced(folder.path / TEMPORARY / part_name(number), data)
    return record


def _replace_parts(audit: Audit, restored: Restored) -> None:
    folder = audit.folder
    staged = {number: folder.path / TEMPORARY / part_name(number) for number in audit.faults}
    try:
        for path in staged.values():
            path.unlink(missing_ok=True)
        records = {number: _stage(audit, restored, number) for number in audit.faults}
        played = {span.cell for record in records.values() for span in record.spans}
        if played & audit.miscounted().keys():
            raise CannotTell(
                "played again, the trials do not give the ledger's statistics. The manifest, the "
                "code or a library may have changed since the run"
            )
        (folder.path / TRIALS).mkdir(exist_ok=True)
        for number, record in records.items():
            folder.ledger.parts[number] = record
            if staged[number].exists():
                disk.rename(staged[number], folder.part_path(number))
        disk.sync_folder(folder.path / TRIALS)
    finally:
        for path in staged.values():
            path.unlink(missing_ok=True)


def mend(audit: Audit, restored: Restored | None) -> None:
    """Put right what the audit found. Faulty parts need `restored`."""
    folder = audit.folder
    (folder.path / TEMPORARY).mkdir(exist_ok=True)
    if audit.faults:
        assert restored
        _replace_parts(audit, restored)
    for cell, tally in audit.miscounted().items():
        folder.ledger.tallies[cell] = tally
    for path in audit.strays():
        (folder.path / STRAYS).mkdir(exist_ok=True)
        earlier = len(list((folder.path / STRAYS).iterdir()))
        disk.rename(path, folder.path / STRAYS / f"{earlier}-{path.name}")
    writer = Writer(folder)
    writer.commit(last=True)
    writer.write_summary()
    writer.declare({})
