"""`playout.merge`."""

import os
from collections.abc import Iterable

from playout.engine.merging import merge_shards
from playout.errors import InputError
from playout.results.run import Run, RunOrPath, path_of
from playout.support.hints import FilePath
from playout.support.paths import local_path


def merge(runs: Iterable[RunOrPath] | RunOrPath, *, out: FilePath) -> Run:
    """Join the shards of a run into the run that one command would have written.

    The shards are left untouched. A merge that was cut short goes on when it is called again.

    Args:
        runs: Every shard, in any order: each a `Run`, or its folder.
        out: The folder of the whole run.

    Returns:
        That run, which can be verified and extended like any other.

    Raises:
        InputError: A shard is missing, unfinished, repeated or of another run, and nothing was
            written.
        PlayoutError: A shard is damaged, or the disk failed.

    >>> shards = [playout.run("pig", trials=1000, seed=1, shard=(i, 3)) for i in range(3)]
    >>> merge(shards, out="whole").summary().equals(
    ...     playout.run("pig", trials=1000, seed=1).summary()
    ... )
    True
    """
    given = [runs] if isinstance(runs, Run | str | os.PathLike) else list(runs)
    if not given:
        raise InputError("There are no shards to merge. Name their folders.")
    return Run(merge_shards([path_of(run) for run in given], local_path(out)))
