"""A run that is held in memory, for loops that would leave thousands of folders behind."""

import contextlib
import io
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from playout.errors import PlayoutError
from playout.results.store.folder import Folder, layout_of
from playout.results.store.ledger import Ledger
from playout.results.store.parts import EncodedPart, Encoder
from playout.results.store.writer import Writer

MAX_BYTES = 1_000_000_000  # of encoded rows


class MemoryFolder(Folder):
    """A run that is held in memory. Its path is only a name, and nothing is there."""

    is_on_disk = False

    def __init__(self, folder: Folder) -> None:
        super().__init__(Path(folder.path.name), folder.manifest, folder.ledger)
        self.parts: list[bytes] = []
        self.tables: dict[str, Any] = {}

    def table(self, digest: str) -> Any:
        return self.tables[digest]

    def part_source(self, number: int) -> io.BytesIO:
        return io.BytesIO(self.parts[number])

    def part_fault(self, number: int, *, read: bool) -> None:
        return None


class MemoryWriter(Writer):
    """Takes the same work as a writer to disk, and leaves out every file."""

    folder: MemoryFolder

    def __init__(self, folder: Folder) -> None:
        super().__init__(MemoryFolder(folder))
        self._size = 0

    @contextlib.contextmanager
    def creating(self, tables: Mapping[str, Any]) -> Iterator[None]:
        self.folder.tables.update(tables)
        self._stage(Encoder(layout_of(self.folder.manifest)).finish())  # part 0, with the schema
        yield

    def write_summary(self) -> None:
        """Write nothing, since the summary is worked out from the ledger when it is asked for."""

    def write_manifest(self) -> None:
        """The folder holds it as it is."""

    def commit(self, *, last: bool = False) -> None:
        self._stage_gathered()
        parts = self.folder.ledger.parts + self._staged
        self.folder.ledger = Ledger(parts, list(self.tallies), dict(self.verdicts))
        self._staged = []

    def _stage(self, part: EncodedPart) -> None:
        self._size += len(part.data)
        if self._size > MAX_BYTES:
            raise PlayoutError(
                f"The rows take over {MAX_BYTES // 10**6:,} MB, which is the limit in memory. "
                "Add summary_only=True, or drop keep=False."
            )
        self.folder.parts.append(part.data)
        self._staged.append(part.record)
