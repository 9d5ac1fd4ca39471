"""`playout.runs`, and finding the runs that a user means."""

import glob
import itertools
import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from playout.errors import InputError, PlayoutError, shorten
from playout.results.analysis.origin import commit_of, fingerprint_of
from playout.results.run import Run, RunOrPath, open_folder
from playout.results.store.folder import Folder
from playout.results.store.manifest import is_run
from playout.support import units
from playout.support.hints import FilePath
from playout.support.paths import local_path

Runs: TypeAlias = RunOrPath | Iterable[RunOrPath]

_SCHEMA = {
    "run": pl.String,
    "experiment": pl.String,
    "state": pl.String,
    "cells": pl.Int64,
    "trials": pl.Int64,
    "seed": pl.UInt64,
    "started": pl.String,
    "fingerprint": pl.String,
    "commit": pl.String,
    "swept": pl.String,
    "summary_only": pl.Boolean,
    "mode": pl.String,
    "stop_reason": pl.String,
    "command": pl.String,
    "path": pl.String,
    "problem": pl.String,
}
_log = logging.getLogger("playout")


def _runs_under(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """The runs at any depth. A hidden folder may be one that is still being made."""
    if is_run(folder):
        yield folder
    elif (real := folder.resolve()) not in above:  # a link may lead back up
        for path in sorted(folder.iterdir()):
            if path.is_dir() and not path.name.startswith("."):
                yield from _runs_under(path, (*above, real))


def _paths(given: FilePath) -> list[Path]:
    """The runs in a folder, or in all that fit a pattern, which not every shell expands."""
    path = local_path(given)
    places = [path] if path.exists() else sorted(map(Path, glob.glob(str(path))))
    if not (folders := [place for place in places if place.is_dir()]):
        problem = "is not a folder" if places else "does not exist"
        raise InputError(f"{path} {problem}. Name a run folder, or a folder of runs.")
    try:
        return [run for folder in folders for run in _runs_under(folder)]
    except OSError as error:
        raise InputError(
            f"Could not look into {error.filename}: {error.strerror}. Name the runs themselves."
        ) from None


def _names(paths: list[Path]) -> list[str]:
    """Each path below the deepest folder that holds them all."""
    parts = [Path(os.path.abspath(path)).parts for path in paths]
    levels = zip(*(each[:-1] for each in parts), strict=False)
    shared = len(list(itertools.takewhile(lambda names: len(set(names)) == 1, levels)))
    return [Path(*each[shared:]).as_posix() for each in parts]


def _opened(given: RunOrPath, *, rows: bool) -> Iterator[Folder]:
    if isinstance(given, Run):
        yield open_folder(given)
        return
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"{shorten(repr(given))} is no run. Give a Run or a folder, or a list.")
    if not (paths := _paths(given)):
        raise InputError(f"{given} holds no runs. Name a run folder, or a folder of runs.")
    for folder in map(open_folder, paths):
        if rows and folder.manifest.summary_only and len(paths) > 1:
            _log.warning("Left out %s, which kept no rows.", folder.path)
        else:
            yield folder


def open_runs(runs: Runs, *, rows: bool) -> dict[str, Folder]:
    """Each run once, by its name. With `rows`, those are checked too."""
    listed = runs if isinstance(runs, Iterable) and not isinstance(runs, str) else [runs]
    found: dict[Path, Folder] = {}
    for folder in (each for given in listed for each in _opened(given, rows=rows)):
        if (place := folder.path.resolve()) in found:
            _log.warning("%s is given more than once, and is used once.", folder.path)
        found.setdefault(place, folder)
    if not (folders := list(found.values())):
        raise InputError(f"That gives no run{' with rows' if rows else ''}. Name at least one.")
    for folder in folders:
        if rows:
            folder.need_rows("A table of trials")
        if folder.is_partial:
            done = units.counted(folder.trials_done, "trial")
            _log.warning("%s is partial. This covers the %s that it has so far.", folder.path, done)
    return dict(zip(_names([folder.path for folder in folders]), folders, strict=True))


def _facts(path: Path) -> dict[str, Any]:
    try:
        folder = open_folder(path)
        folder.check_parts(read=False)
    except (PlayoutError, OSError) as error:
        return {"state": "unreadable", "problem": str(error)}
    manifest = folder.manifest
    copied = "experiment", "state", "seed", "summary_only", "mode", "stop_reason", "command"
    return {name: getattr(manifest, name) for name in copied} | {
        "cells": len(manifest.cells),
        "trials": folder.trials_done,
        "started": manifest.timings[0]["started"] if manifest.timings else None,
        "fingerprint": fingerprint_of(manifest),
        "commit": commit_of(manifest),
        "swept": " ".join(folder.swept),
    }


def runs(folder: FilePath = "runs") -> pl.DataFrame:
    """List the runs in a folder and below it. This reads no rows.

    Args:
        folder: Where to look. It may be a pattern, such as `"runs/june-*"`.

    Returns:
        One row for each run, in the order of their paths. One that cannot be opened has the
        `state` unreadable, and its `problem` says why.

    >>> _ = playout.run("pig", {"goal": [20, 50]}, trials=10, out="runs/short")
    >>> runs().select("run", "state", "trials", "swept").rows()
    [('short', 'complete', 20, 'goal')]
    """
    paths = _paths(folder)
    rows = [
        {"run": name, "path": str(path), **_facts(path)}
        for name, path in zip(_names(paths), paths, strict=True)
    ]
    return pl.DataFrame(rows, _SCHEMA)
