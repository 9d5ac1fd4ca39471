"""Open a run folder, and refuse one whose files do not fit together."""

from pathlib import Path

from playout.results.store import earlier
from playout.results.store.folder import Folder
from playout.results.store.ledger import DamagedLedger, read_ledger
from playout.results.store.manifest import is_run, read_manifest
from playout.results.store.names import FRESH, SUMMARY


def read_folder(path: Path) -> Folder:
    manifest = read_manifest(path)
    try:
        folder = Folder(path, manifest, read_ledger(path, manifest))
    except DamagedLedger:
        if len(read_manifest(path).cells) == len(manifest.cells):
            raise
        return read_folder(path)  # a writer has just added cells
    if manifest.format_version == 1 and not earlier.is_plausible(folder):
        raise DamagedLedger(path, f"its sums do not fit each other or {SUMMARY}")
    return folder


def winner_of(folder: Folder) -> Folder | None:
    """The run that measured a finished search's winner again."""
    search, path = folder.manifest.search, folder.path / FRESH
    if not (search and search.conclusion and is_run(path)):
        return None
    return read_folder(path).at_level(folder.level)
