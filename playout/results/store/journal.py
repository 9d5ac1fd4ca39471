"""Writing the ledger, at a cost that follows what is new."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from playout.results.store import seal
from playout.results.store.ledger import Ledger, cell_json, part_json
from playout.results.store.names import JOURNAL, LEDGER, TEMPORARY
from playout.support import disk


class Journal:
    """A commit becomes an entry, until the entries together would outgrow `ledger.json`.

    Then that is written again, from text that is kept here. So no commit encodes more than what it
    changed, and all commits together write a small multiple of that.
    """

    def __init__(self, ledger: Ledger) -> None:
        self._parts = [part_json(number, part) for number, part in enumerate(ledger.parts)]
        self._cells = [
            cell_json(cell, tally, ledger.verdicts.get(cell))
            for cell, tally in enumerate(ledger.tallies)
        ]
        self._checksum = ""  # of the last file written
        self._room = 0  # the bytes that entries may still take

    def commit(self, folder: Path, ledger: Ledger, changed: Iterable[int], *, whole: bool) -> None:
        """The ledger may differ from the last one in those cells, and by more parts."""
        known = len(self._parts)
        parts = [part_json(n, part) for n, part in enumerate(ledger.parts[known:], known)]
        cells = {n: cell_json(n, ledger.tallies[n], ledger.verdicts.get(n)) for n in changed}
        self._parts += parts
        for cell, text in cells.items():
            self._cells[cell] = text
        self._room -= sum(map(len, [*parts, *cells.values()]))
        if whole or self._room <= 0:
            self._write(folder, Path(LEDGER), self._parts, self._cells)
            shutil.rmtree(folder / JOURNAL, ignore_errors=True)
            self._room = (folder / LEDGER).stat().st_size
        elif parts or cells:
            (folder / JOURNAL).mkdir(exist_ok=True)
            after = seal.line(f'"after": "{self._checksum}"')
            name = Path(JOURNAL, f"{self._checksum}.json")
            self._write(folder, name, parts, list(cells.values()), after)

    def _write(
        self, folder: Path, name: Path, parts: list[bytes], cells: list[bytes], head: bytes = b""
    ) -> None:
        sealed = seal.seal(head, *seal.listing("parts", parts), *seal.listing("cells", cells))
        disk.replace(folder / name, folder / TEMPORARY / name.name, *sealed.pieces)
        self._checksum = sealed.checksum
