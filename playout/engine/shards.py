"""Check that some folders are all the shards of one run, and find the manifest of that run."""

import collections
import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from playout.contract import shapes
from playout.contract.compounds import FAILURE
from playout.errors import InputError, PlayoutError
from playout.results.stats.fields import Fields
from playout.results.store.manifest import Manifest, Shard
from playout.results.store.names import CELLS
from playout.results.store.opening import read_folder
from playout.support import units
from playout.support.shell import command_line, words_of

_SHOWN = 10  # problems


class Member(NamedTuple):
    """A shard without its cells and tallies, as those of all shards might not fit in memory."""

    path: Path
    shard: Shard
    manifest: Manifest
    traits: tuple[tuple[str, object], ...]
    trials_missing: int


def traits_of(manifest: Manifest) -> dict[str, object]:
    """What decides the rows and their columns, but for the trials' range and the results' kinds."""
    cells = hashlib.sha256()
    for cell in manifest.cells:
        cells.update(replace(cell, trials=0, exact={}).to_json())
    return {
        "experiment": manifest.experiment,
        "revision": manifest.revision,
        "code": manifest.code and manifest.code["fingerprint"],
        "seed": manifest.seed,
        "mode": manifest.mode,
        "--vary-seeds": manifest.vary_seeds,
        "files that it reads": repr(sorted(manifest.files.items())).encode(),
        "--summary-only": manifest.summary_only,
        "named parameters": ", ".join(manifest.columns) or "none",
        "cells, or their order, code or data": cells.digest(),
    }


def _member(path: Path) -> Member:
    folder = read_folder(path)
    manifest, shard = folder.manifest, folder.manifest.shard
    if shard is None:
        raise InputError(f"{path} is no shard: it was run without --shard. Leave it out.")
    traits = traits_of(manifest) | {"number of shards": shard.count, "-n": shard.trials}
    missing = sum(map(folder.trials_missing, range(len(manifest.cells))))
    return Member(path, shard, replace(manifest, cells=[]), tuple(traits.items()), missing)


def _foreign(member: Member, usual: Member) -> str:
    pairs = zip(member.traits, usual.traits, strict=True)
    name, its, theirs = next((name, a, b) for (name, a), (_, b) in pairs if a != b)
    values = "" if isinstance(its, bytes) else f" ({its}, not {theirs})"
    return (
        f"{member.path} is a shard of another run than {usual.path}: it differs in its "
        f"{name}{values}. Leave it out."
    )


def _ranges(numbers: Sequence[int]) -> str:
    """Write some numbers as Slurm's --array takes them."""
    return ",".join(units.stretches(numbers, "-"))


def _problems(members: Sequence[Member]) -> Iterator[str]:
    """The run is the one that most of them belong to."""
    ((traits, _),) = collections.Counter(member.traits for member in members).most_common(1)
    ours = [member for member in members if member.traits == traits]
    count = ours[0].shard.count
    if missing := sorted(set(range(count)) - {member.shard.index for member in ours}):
        which = "Shard {} of {} is" if len(missing) == 1 else "Shards {} of {} are"
        yield f"{which.format(_ranges(missing), count)} missing. Run or name every shard."
    yield from (_foreign(member, ours[0]) for member in members if member.traits != traits)
    seen: dict[int, Member] = {}
    for member in ours:
        path, shard = member.path, member.shard
        if (earlier := seen.setdefault(shard.index, member)) is not member:
            yield f"Shard {shard} is repeated, as {earlier.path} and {path}. Name it once."
        elif member.trials_missing:
            left = units.counted(member.trials_missing, "trial")
            resume = command_line([*words_of(member.manifest.command), "--out", str(path)])
            yield (
                f"Shard {shard} is unfinished, with {left} left. Wait for it, or resume it with: "
                f"{resume}"
            )


def survey(paths: Sequence[Path]) -> list[Member]:
    """The shards in order, if they are whole and sound. Else one refusal names what is wrong."""
    members, problems = [], []
    for path in paths:
        try:
            members.append(_member(path))
        except InputError as error:
            problems.append(str(error))
    if members:
        problems = [*_problems(members), *problems]
    if problems:
        more = [f"And {len(problems) - _SHOWN:,} more."] if len(problems) > _SHOWN else []
        raise InputError("\n".join(["Nothing was merged.", *problems[:_SHOWN], *more]))
    for member in members:
        try:
            read_folder(member.path).check_parts(read=True)
        except OSError as error:
            raise PlayoutError(f"Could not read {error.filename}: {error.strerror}.") from error
    return sorted(members, key=lambda member: member.shard.index)


def _widest_fields(members: Sequence[Member]) -> Fields:
    """Each shard has widened only as far as its own trials needed."""
    shape = shapes.UNKNOWN
    errors: shapes.Shape = {}
    for member in members:
        own = member.manifest.fields
        errors |= {name: kind for name, kind in own.items() if kind == FAILURE}
        results = {name: kind for name, kind in own.items() if kind != FAILURE}
        if results != shapes.UNKNOWN:
            shape = shapes.joined(shape, results)
    if len(errors) > 1 or errors.keys() & shape.keys():
        raise InputError(
            "Nothing was merged: some shards have a result called error or failed, where others "
            "record their failures. Rename that result, and run the shards again."
        )
    return Fields(shape | errors)


def _warnings(members: Sequence[Member]) -> list[str]:
    first, manifests = members[0].manifest, [member.manifest for member in members]
    warnings = [text for manifest in manifests for text in manifest.warnings]
    if any(manifest.level != first.level for manifest in manifests):
        warnings.append(f"The shards differ in --level. This run has shard 0's, {first.level}.")
    if others := [m.shard.index for m in members if m.manifest.versions != first.versions]:
        warnings.append(
            "These shards ran with other versions of Python, Playout or its libraries than shard "
            f"0, whose versions this run lists: {_ranges(others)}."
        )
    return list(dict.fromkeys(warnings))


def _command(first: Member, out: Path) -> str:
    """A shard's command without `--shard I/N`, and with no need of its own table of cells."""
    own_cells = (first.path.resolve().name, CELLS)
    words = words_of(first.manifest.command)[:-2]
    # The shard may come from another system, and a Windows path takes both kinds of slash.
    return command_line(
        str(out / CELLS) if PureWindowsPath(word).parts[-2:] == own_cells else word
        for word in words
    )


def whole_manifest(members: Sequence[Member], out: Path) -> Manifest:
    """Give the manifest that a single run of all the shards would have before its first trial."""
    first = read_folder(members[0].path).manifest
    trials = members[0].shard.trials
    return replace(
        first,
        shard=None,
        state="running",
        stop_reason=None,
        command=_command(members[0], out),
        fields=_widest_fields(members),
        cells=[replace(cell, trials=cell.rounded(trials)) for cell in first.cells],
        warnings=_warnings(members),
        timings=[],
        given_in_python=any(member.manifest.given_in_python for member in members),
    )
