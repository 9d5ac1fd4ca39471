"""Writing a run folder so that it is whole at every instant.

Every file is written in tmp/, synced, and renamed into place. Parts are renamed before the ledger
that lists them, so a crash leaves at worst a sound part that does not count yet. The next writer
removes it and plays those trials again.
"""

import contextlib
import io
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from playout.errors import InputError
from playout.results.stats.tally import Tally
from playout.results.store.folder import Folder, layout_of
from playout.results.store.manifest import (
    CELLS,
    LEDGER,
    MANIFEST,
    PART_NAME,
    SUMMARY,
    TABLES,
    TEMPORARY,
    TRIALS,
    Ledger,
    Part,
    Span,
    part_name,
)
from playout.results.store.parts import Block, EncodedPart, Encoder
from playout.results.store.summary import cells_table, summary_table
from playout.support import disk

_GATHERED_ROWS = 1 << 21  # small blocks are joined into parts of up to this many rows
_UNFINISHED = "playout-is-creating-this-folder"


def _parquet(table: pl.DataFrame) -> bytes:
    table.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def is_vacant(path: Path) -> bool:
    """Whether a new run may go here."""
    if not path.is_dir():
        return not os.path.lexists(path)
    half_made = (path / TEMPORARY / _UNFINISHED).exists() and not (path / MANIFEST).exists()
    return half_made or not any(path.iterdir())


class Writer:
    """Adds work to a folder whose lock the caller holds."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.tallies = list(folder.ledger.tallies)  # of all work added, committed or not
        self.verdicts = dict(folder.ledger.verdicts)
        self._path = folder.path
        self._staged: list[Part] = []
        self._gathered = Encoder(layout_of(folder.manifest))

    @contextlib.contextmanager
    def creating(self, tables: Mapping[str, Any]) -> Iterator[None]:
        """Make the folder, and hold its lock. A new one appears whole, by a rename."""
        target = self._path
        if not target.exists():
            self._path = target.parent / f".playout-{secrets.token_hex(4)}"
            self._path.mkdir(parents=True)
        with disk.locked(self._path):
            try:
                if not is_vacant(self._path):
                    raise InputError(f"Another Playout has just written to {target}. Try again.")
                self._populate(tables)
                if self._path != target:
                    self._path.rename(target)
                    disk.sync_folder(target.parent)
            finally:
                if self._path != target:
                    shutil.rmtree(self._path, ignore_errors=True)
                    self._path = target
            yield

    def _populate(self, tables: Mapping[str, Any]) -> None:
        temporary = self._path / TEMPORARY
        (temporary / TRIALS).mkdir(parents=True, exist_ok=True)
        (temporary / _UNFINISHED).touch()
        schema = self._gathered.finish()
        self._gathered = Encoder(layout_of(self.folder.manifest))
        disk.write_synced(temporary / TRIALS / part_name(0), schema.data)
        disk.sync_folder(temporary / TRIALS)
        shutil.rmtree(self._path / TRIALS, ignore_errors=True)
        os.replace(temporary / TRIALS, self._path / TRIALS)
        self.folder.ledger.parts = [schema.record]
        self._replace(LEDGER, self.folder.ledger.to_bytes())
        self.declare(tables)
        (temporary / _UNFINISHED).unlink()

    def clean_up(self) -> None:
        """Remove what a dead writer left uncommitted."""
        (self._path / TEMPORARY).mkdir(exist_ok=True)
        for path in (self._path / TEMPORARY).iterdir():
            path.unlink()
        for path in sorted(self.uncommitted_parts(), reverse=True):  # what stays is a prefix
            path.unlink()

    def uncommitted_parts(self) -> list[Path]:
        names = ((path, PART_NAME.fullmatch(path.name)) for path in (self._path / TRIALS).iterdir())
        return [
            path for path, name in names if name and int(name[1]) >= len(self.folder.ledger.parts)
        ]

    def declare(self, tables: Mapping[str, Any]) -> None:
        """Record what is about to be run."""
        for digest, table in tables.items():
            (self._path / TABLES).mkdir(exist_ok=True)
            np.savez_compressed(buffer := io.BytesIO(), table=table)
            self._replace(f"{TABLES}/{digest}.npz", buffer.getvalue())
        self._replace(CELLS, _parquet(cells_table(self.folder)))
        self.describe()

    def describe(self) -> None:
        """Bring the summary and the manifest up to date with what is committed."""
        self._replace(SUMMARY, _parquet(summary_table(self.folder)))
        self._replace(MANIFEST, self.folder.manifest.to_bytes())

    def add(self, tallies: Iterable[tuple[Span, Tally]], rows: EncodedPart | list[Block]) -> None:
        """Take the next trials of some cells. They count from the next commit."""
        if isinstance(rows, EncodedPart):
            self._stage_gathered()
            self._stage(rows)
        else:
            for block in rows:
                self._gathered.add(block)
            if self._gathered.rows >= _GATHERED_ROWS:
                self._stage_gathered()
        for span, tally in tallies:
            assert span.first == self.tallies[span.cell].trials, "a cell's trials must leave no gap"
            self.tallies[span.cell] += tally

    def commit(self) -> None:
        self._stage_gathered()
        parts = self.folder.ledger.parts
        for number in range(len(parts), len(parts) + len(self._staged)):
            name = part_name(number)
            os.replace(self._path / TEMPORARY / name, self._path / TRIALS / name)
        disk.sync_folder(self._path / TRIALS)
        self._commit_ledger(Ledger(parts + self._staged, list(self.tallies), dict(self.verdicts)))
        self._staged = []

    def restore(self, number: int, part: EncodedPart) -> None:
        """Put a regenerated part in the place of a damaged one."""
        for folder in (TEMPORARY, TRIALS):
            (self._path / folder).mkdir(exist_ok=True)
        self._replace(f"{TRIALS}/{part_name(number)}", part.data)
        self.folder.ledger.parts[number] = part.record
        self._commit_ledger(self.folder.ledger)

    def recount(self, tallies: Mapping[int, Tally]) -> None:
        """Replace these cells' statistics, and write the tables that describe the run again."""
        (self._path / TEMPORARY).mkdir(exist_ok=True)
        for cell, tally in tallies.items():
            self.folder.ledger.tallies[cell] = tally
        self._commit_ledger(self.folder.ledger)
        self.folder = Folder(self._path, self.folder.manifest, self.folder.ledger)
        self.declare({})

    def _commit_ledger(self, ledger: Ledger) -> None:
        self._replace(LEDGER, ledger.to_bytes())
        self.folder.ledger = ledger

    def _stage_gathered(self) -> None:
        if self._gathered.rows:
            self._stage(self._gathered.finish())
            self._gathered = Encoder(layout_of(self.folder.manifest))

    def _stage(self, part: EncodedPart) -> None:
        number = len(self.folder.ledger.parts) + len(self._staged)
        disk.write_synced(self._path / TEMPORARY / part_name(number), part.data)
        self._staged.append(part.record)

    def _replace(self, name: str, data: bytes) -> None:
        target = self._path / name
        disk.replace(target, data, self._path / TEMPORARY / target.name)
