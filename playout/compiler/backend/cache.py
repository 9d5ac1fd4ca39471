"""Compiled programs, kept in the user's cache folder."""

import contextlib
import functools
import hashlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import joblib
import llvmlite.binding
import numba
import numpy as np
import platformdirs

from playout.kernels.jit import source_digest

T = TypeVar("T")

MAX_BYTES = 200_000_000


def folder() -> Path:
    return Path(os.environ.get("PLAYOUT_CACHE_DIR") or platformdirs.user_cache_dir("playout"))


@functools.cache
def _surroundings() -> str:
    """All that can change machine code, apart from its source."""
    digest = hashlib.sha256(source_digest().encode())
    for path in sorted(Path(__file__).parent.parent.rglob("*.py")):
        digest.update(path.read_bytes())
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    processor = numba.core.registry.cpu_target.target_context.codegen().magic_tuple()
    return repr((digest.hexdigest(), versions, processor, str(numba.config.OPT)))


def _made(key: str, make: Callable[[], T]) -> T:
    return make()


def cached(parts: Any, make: Callable[[], T], *, trims: bool = True) -> T:
    """What `make` gave for these parts before, or else gives now.

    Trimming lists the whole cache, so one of many small entries leaves it to the next large one.
    """
    key = joblib.hash((_surroundings(), parts), "sha1")
    try:
        memory = joblib.Memory(folder(), compress=True, verbose=0)
        kept = memory.cache(_made, ignore=["make"])
    except OSError:
        return make()
    if trims and not kept.check_call_in_cache(key, make):
        with contextlib.suppress(OSError):
            memory.reduce_size(MAX_BYTES)
    result: T = kept(key, make)
    return result
