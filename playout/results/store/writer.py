"""Writing a run folder so that it is whole at every instant.

Every file is written in tmp/, synced, and renamed into place. Parts are renamed before the ledger
that lists them, so a crash leaves at worst a sound part that does not count yet. The next writer
removes it and plays those trials again.
"""

import contextlib
import hashlib
import io
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from playout.contract.tally import Tally
from playout.errors import InputError
from playout.results.store.folder import Folder, layout_of
from playout.results.store.gathering import Gatherer
from playout.results.store.journal import Journal
from playout.results.store.ledger import Ledger, Part, Span
from playout.results.store.manifest import FORMAT_VERSION
from playout.results.store.names import (
    CELLS,
    LEDGER,
    MANIFEST,
    PART_NAME,
    SUMMARY,
    TABLES,
    TEMPORARY,
    TRIALS,
    part_name,
)
from playout.results.store.parts import EncodedPart, Encoder, RowBlock
from playout.results.store.summary import cells_table, summary_file
from playout.support import disk

_OURS = (".json", ".parquet", ".npz")
_UNFINISHED = "playout-is-creating-this-folder"


def _parquet(table: pl.DataFrame) -> bytes:
    table.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def is_vacant(path: Path) -> bool:
    """Whether a new run may go here."""
    if not path.is_dir():
        return not os.path.lexists(path)
    half_made = (path / TEMPORARY / _UNFINISHED).exists() and not (path / MANIFEST).exists()
    return half_made or all(
        each.name == disk.LOCK or disk.is_litter(each) for each in path.iterdir()
    )


def uncommitted_parts(folder: Folder) -> list[Path]:
    names = ((path, PART_NAME.fullmatch(path.name)) for path in (folder.path / TRIALS).iterdir())
    return [path for path, name in names if name and int(name[1]) >= len(folder.ledger.parts)]


class Writer:
    """Adds work to a folder whose lock the caller holds."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.tallies = list(folder.ledger.tallies)  # of all work added, committed or not
        self.verdicts = dict(folder.ledger.verdicts)
        self._path = folder.path
        self._staged: list[Part] = []
        self._changed: set[int] = set()  # cells, since the last commit
        self._journal = Journal(folder.ledger)
        self._cells = [cell.to_json() for cell in folder.manifest.cells]
        self._gatherer = Gatherer(layout_of(folder.manifest))

    @contextlib.contextmanager
    def creating(self, tables: Mapping[str, Any]) -> Iterator[None]:
        """Make the folder, and hold its lock. A new one appears whole, by a rename."""
        # Windows renames no folder with an open file in it, so the lock comes after the rename.
        made = None if self._path.exists() else self._populate_aside(tables)
        with disk.locked(self._path):
            is_untouched = self._records() == made if made else is_vacant(self._path)
            if not is_untouched:
                raise InputError(f"Another Playout has just written to {self._path}. Try again.")
            if not made:
                self._populate(tables)
            yield

    def _records(self) -> list[bytes]:
        return [_digest(self._path / name) for name in (MANIFEST, LEDGER)]

    def _populate_aside(self, tables: Mapping[str, Any]) -> list[bytes]:
        """Fill a folder of another name, and rename it. Gives the hashes of its records."""
        target, aside = self._path, self._path.parent / f".playout-{secrets.token_hex(4)}"
        aside.mkdir(parents=True)
        try:
            self._path = aside
            self._populate(tables)
            records = self._records()
            disk.rename(aside, target)
            disk.sync_folder(target.parent)
            return records
        finally:
            self._path = target
            shutil.rmtree(aside, ignore_errors=True)

    def _populate(self, tables: Mapping[str, Any]) -> None:
        temporary = self._path / TEMPORARY
        (temporary / TRIALS).mkdir(parents=True, exist_ok=True)
        (temporary / _UNFINISHED).touch()
        schema = Encoder(layout_of(self.folder.manifest)).finish()
        disk.write_synced(temporary / TRIALS / part_name(0), schema.data)
        disk.sync_folder(temporary / TRIALS)
        shutil.rmtree(self._path / TRIALS, ignore_errors=True)
        disk.rename(temporary / TRIALS, self._path / TRIALS)
        self.folder.ledger.parts = [schema.record]
        self._journal.commit(self._path, self.folder.ledger, (), whole=True)
        self._replace(SUMMARY, summary_file(self.folder, empty=True))
        self.declare(tables)
        (temporary / _UNFINISHED).unlink()

    def clean_up(self) -> None:
        """Remove what a dead writer left uncommitted."""
        (self._path / TEMPORARY).mkdir(exist_ok=True)
        ours = [
            p for p in (self._path / TEMPORARY).iterdir() if not p.is_dir() or p.suffix in _OURS
        ]
        for path in [*ours, *sorted(uncommitted_parts(self.folder), reverse=True)]:
            disk.remove(path)  # the last part first, so that what stays is a prefix

    def declare(self, tables: Mapping[str, Any]) -> None:
        """Record what is about to be run."""
        for digest, table in tables.items():
            (self._path / TABLES).mkdir(exist_ok=True)
            np.savez_compressed(buffer := io.BytesIO(), table=table)
            self._replace(f"{TABLES}/{digest}.npz", buffer.getvalue())
        self._replace(CELLS, _parquet(cells_table(self.folder)))
        self.write_manifest()

    def write_summary(self) -> None:
        self._replace(SUMMARY, summary_file(self.folder))

    def write_manifest(self) -> None:
        if self.folder.manifest.format_version == 1:  # whose ledger needs a checksum first
            self._journal.commit(self._path, self.folder.ledger, (), whole=True)
            self.folder.manifest.format_version = FORMAT_VERSION
        self._replace(MANIFEST, *self.folder.manifest.sealed(self._cells).pieces)

    def add(
        self, tallies: Iterable[tuple[Span, Tally]], rows: EncodedPart | list[RowBlock]
    ) -> None:
        """Take the next trials of some cells. They count from the next commit."""
        self._gatherer.add(rows)
        for part in self._gatherer.ready():
            self._stage(part)
        for span, tally in tallies:
            assert span.first == self.tallies[span.cell].trials, "a cell's trials must leave no gap"
            self.tallies[span.cell] += tally
            self._changed.add(span.cell)

    def commit(self, *, last: bool = False) -> None:
        """Commit what was added. After the `last` one, the whole ledger is in one file."""
        self._stage_gathered()
        parts = self.folder.ledger.parts
        for number in range(len(parts), len(parts) + len(self._staged)):
            name = part_name(number)
            disk.rename(self._path / TEMPORARY / name, self._path / TRIALS / name)
        disk.sync_folder(self._path / TRIALS)
        self._changed |= {n for n, _ in self.verdicts.items() ^ self.folder.ledger.verdicts.items()}
        ledger = Ledger(parts + self._staged, list(self.tallies), dict(self.verdicts))
        self._journal.commit(self._path, ledger, self._changed, whole=last)
        self.folder.ledger, self._staged, self._changed = ledger, [], set()

    def _stage_gathered(self) -> None:
        for part in self._gatherer.rest():
            self._stage(part)

    def _stage(self, part: EncodedPart) -> None:
        number = len(self.folder.ledger.parts) + len(self._staged)
        disk.write_synced(self._path / TEMPORARY / part_name(number), part.data)
        self._staged.append(part.record)

    def _replace(self, name: str, *pieces: bytes) -> None:
        target = self._path / name
        disk.replace(target, self._path / TEMPORARY / target.name, *pieces)
