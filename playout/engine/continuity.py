"""One run is one model. Before a run is added to, some of its trials are played again."""

import contextlib
import random
import time
from collections.abc import Iterator, Mapping

from playout.contract.abilities import Adaptable
from playout.contract.experiment import Cell, Experiment
from playout.engine import provenance
from playout.engine.audit import gives, read_checked
from playout.engine.identity import refusal
from playout.engine.restore import Restored
from playout.errors import InputError
from playout.results.store.folder import Folder

_ROWS, _SECONDS = 256, 0.25
_ROWS_AFTER_UPGRADE, _SECONDS_AFTER_UPGRADE = 100_000, 10.0  # which may change only a rare path
_CELLS = 8


def _cells(folder: Folder, experiment: Experiment, given: Mapping[int, Cell]) -> dict[int, Cell]:
    """Some cells that hold trials. The request's come first, as they are compiled already."""
    played = [number for number, tally in enumerate(folder.ledger.tallies) if tally.trials]
    if chosen := [number for number in played if number in given]:
        return {number: given[number] for number in chosen[:: len(chosen) // _CELLS + 1]}
    for number in played[:_CELLS]:
        with contextlib.suppress(InputError):  # it needs code that this request does not name
            return {number: Restored(folder, experiment=experiment).cell(number)}
    return {}


def _stretches(folder: Folder, cell: int) -> Iterator[tuple[int, object]]:
    """Ever longer stretches of a cell's stored rows, each with its first trial."""
    parts = [n for n, p in enumerate(folder.ledger.parts) if any(s.cell == cell for s in p.spans)]
    size = 1
    for number in random.sample(parts, len(parts)):
        if folder.part_fault(number, read=True) or not (
            table := read_checked(folder.part_path(number))
        ):
            continue  # that is for `verify` to tell
        offset = 0
        for span in folder.ledger.parts[number].spans:
            done = 0
            while span.cell == cell and done < span.size:
                rows = table.slice(offset + done, min(size, span.size - done))
                yield rows["trial"][0].as_py(), rows
                done, size = done + len(rows), 2 * size
            offset += span.size


def _replays(folder: Folder, experiment: Experiment, cells: Mapping[int, Cell]) -> bool:
    manifest, is_upgraded = folder.manifest, provenance.upgrades(folder.manifest, experiment)
    most, seconds = (
        (_ROWS_AFTER_UPGRADE, _SECONDS_AFTER_UPGRADE) if is_upgraded else (_ROWS, _SECONDS)
    )
    end = time.monotonic() + seconds
    for number, cell in cells.items():
        deadline, count = time.monotonic() + seconds / len(cells), 0
        for first, rows in _stretches(folder, number):
            if not gives(experiment, cell, manifest, first, rows):
                return False
            count += len(rows)  # type: ignore[arg-type]
            if count >= most / len(cells) or time.monotonic() > deadline:
                break
        if time.monotonic() > end:
            break
    return True


def _has_same_witness(folder: Folder, experiment: Experiment, given: Mapping[int, Cell]) -> bool:
    """A run without rows keeps digests of some trials of its first cell."""
    if not (folder.manifest.witness and isinstance(experiment, Adaptable)):
        return True
    with contextlib.suppress(InputError):
        cell = given.get(0) or Restored(folder, experiment=experiment).cell(0)
        pairs = zip(folder.manifest.witness, experiment.witness(cell), strict=False)
        return all(then == now for then, now in pairs)
    return True


def check_continuity(folder: Folder, experiment: Experiment, cells: Mapping[int, Cell]) -> None:
    """Refuse to add rows that another model would give. `cells` are the request's."""
    manifest = folder.manifest
    if not (
        manifest.code or any(cell.code for cell in cells.values()) or manifest.format_version < 2
    ):
        return  # a built-in experiment has a revision, and the manifest a checksum
    if changed := provenance.changed_files(manifest, experiment):
        raise refusal(folder.path, f"was run with other data: {changed[0]} has changed since")
    is_same = _has_same_witness(folder, experiment, cells)
    if not (is_same and _replays(folder, experiment, _cells(folder, experiment, cells))):
        cause = provenance.likely_cause(manifest, experiment)
        raise refusal(folder.path, f"holds rows that this seed and code do not give: {cause}")
