"""Join shards into one run.

They are committed one by one, in the order of their trials. So a merge that is cut short leaves an
ordinary partial run, and the next one starts at the first shard that this lacks.
"""

import contextlib
import logging
import shutil
from collections.abc import Sequence
from pathlib import Path

from playout.contract.tally import Tally
from playout.engine.execution import explaining_disk_errors, locked_run
from playout.engine.shards import Member, survey, traits_of, whole_manifest
from playout.engine.widening import widened_copy
from playout.errors import InputError
from playout.results.store.folder import Folder
from playout.results.store.ledger import Ledger, Span
from playout.results.store.manifest import Manifest, is_run, read_manifest
from playout.results.store.names import TEMPORARY
from playout.results.store.opening import read_folder
from playout.results.store.parts import EncodedPart
from playout.results.store.writer import Writer, is_vacant

_log = logging.getLogger("playout")


def merge_shards(paths: Sequence[Path], out: Path) -> Folder:
    """The shards are only read, so they are not locked either."""
    with explaining_disk_errors(out), contextlib.ExitStack() as held:
        members = survey(_without_out(paths, out))
        manifest = whole_manifest(members, out)
        if is_vacant(out):
            writer = Writer(Folder(out, manifest, Ledger(tallies=[Tally()] * len(manifest.cells))))
            first = read_folder(members[0].path)
            digests = {digest for cell in manifest.cells for digest in cell.tables.values()}
            held.enter_context(writer.creating({each: first.table(each) for each in digests}))
            left = members
        else:
            stored = held.enter_context(locked_run(out))
            left = _lacking(stored, manifest, members)
            if stored.manifest.state == "complete":
                _log.info("%s is finished already, so nothing was added.", out)
                return stored
            writer = Writer(Folder(out, manifest, stored.ledger))
            writer.clean_up()
        for member in left:
            _add(writer, read_folder(member.path))
            writer.commit()
        writer.commit(last=True)
        writer.write_summary()
        manifest.timings = [timing for member in members for timing in member.manifest.timings]
        manifest.state, manifest.stop_reason = "complete", "trials"
        writer.write_manifest()
        return writer.folder


def _without_out(paths: Sequence[Path], out: Path) -> list[Path]:
    """When `merge runs/* --out runs/all` is run again, the pattern takes in its own output."""
    target = out.resolve()
    for folder in (target, *target.parents):
        if is_run(folder) and read_manifest(folder).shard:
            raise InputError(f"Merging to {out} would change a shard. Choose another --out.")
    return [path for path in paths if path.resolve() != target] or list(paths)


def _same_fields(one: Manifest, other: Manifest) -> bool:
    """Whether the fields are the same, also in their order, which is that of the columns."""
    return one.nullable == other.nullable and [*one.fields.items()] == [*other.fields.items()]


def _lacking(stored: Folder, wanted: Manifest, members: list[Member]) -> list[Member]:
    """The shards that an earlier merge did not get to. Any other run is refused."""
    totals = [cell.trials for cell in wanted.cells]
    is_same_run = (
        traits_of(stored.manifest) == traits_of(wanted)
        and _same_fields(stored.manifest, wanted)
        and [cell.trials for cell in stored.manifest.cells] == totals
        and not stored.manifest.stop_rule
    )
    done = [tally.trials for tally in stored.ledger.tallies]
    starts = [member.manifest.first_trial for member in members]
    for place, start in enumerate([*starts, max(totals)]):
        if is_same_run and done == [min(start, total) for total in totals]:
            return members[place:]
    raise InputError(
        f"{stored.path} holds a run that is no merge of these shards. Choose another --out."
    )


def _add(writer: Writer, shard: Folder) -> None:
    """Parts hold each trial's own number, so their bytes stay as they are. Only spans move."""
    whole, scratch = writer.folder.manifest, writer.folder.path / TEMPORARY / "shard"
    if not _same_fields(shard.manifest, whole):
        _log.info("Widening a copy of %s, to take in the other shards' results.", shard.path)
        shard = widened_copy(shard, whole.fields, scratch)
    start = shard.manifest.first_trial
    for number, part in enumerate(shard.ledger.parts):
        if spans := [Span(cell, start + first, start + stop) for cell, first, stop in part.spans]:
            data = shard.part_path(number).read_bytes()
            writer.add((), EncodedPart(part._replace(spans=spans), data))
    played = ((cell, tally) for cell, tally in enumerate(shard.ledger.tallies) if tally.trials)
    writer.add(((Span(cell, start, start + tally.trials), tally) for cell, tally in played), [])
    shutil.rmtree(scratch, ignore_errors=True)
