"""Compiled programs, kept in the user's cache folder."""

import contextlib
import functools
import hashlib
import logging
import os
import pickle
import secrets
import sys
import zlib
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
_log = logging.getLogger("playout")


def folder() -> Path:
    return Path(os.environ.get("PLAYOUT_CACHE_DIR") or platformdirs.user_cache_dir("playout"))


@functools.cache
def _surroundings() -> str:
    """All that can change machine code or a verdict on a script, apart from its own source."""
    digest = hashlib.sha256(source_digest().encode())
    for package in ("compiler", "contract", "programs", "solver"):
        for path in sorted((Path(__file__).parents[2] / package).rglob("*.py")):
            digest.update(path.read_bytes())
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    processor = numba.core.registry.cpu_target.target_context.codegen().magic_tuple()
    return repr((digest.hexdigest(), versions, processor, str(numba.config.OPT)))


@functools.cache
def _complain(place: Path, reason: str) -> None:
    _log.warning("The cache in %s %s, so starting may take longer.", place, reason)


def path_of(parts: Any) -> Path:
    return folder() / f"{joblib.hash((_surroundings(), parts), 'sha1')}.entry"


def recalled(parts: Any) -> Any:
    """Give what was kept for these parts, or None. zlib's checksum tells a damaged entry."""
    path = path_of(parts)
    try:
        value = pickle.loads(zlib.decompress(path.read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except Exception:  # which is whatever a damaged pickle raises
        _complain(path.parent, "has a damaged entry")
        return None
    with contextlib.suppress(OSError):
        path.touch()
    return value


def _trim(place: Path) -> None:
    """Remove the entries that were used longest ago."""
    room = MAX_BYTES
    for entry in sorted(os.scandir(place), key=lambda each: -each.stat().st_mtime):
        if entry.name.endswith((".entry", ".tmp")) and (room := room - entry.stat().st_size) < 0:
            os.remove(entry)


def keep(parts: Any, value: Any, *, trims: bool = True) -> None:
    """A cache that fails costs a line.

    Trimming lists the whole cache, so one of many small entries leaves it to the next large one.
    """
    path = path_of(parts)
    unfinished = path.with_name(f"{secrets.token_hex(8)}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished.write_bytes(zlib.compress(pickle.dumps(value), 1))
        unfinished.replace(path)
    except OSError as error:
        _complain(path.parent, f"cannot be written ({error.strerror})")
    with contextlib.suppress(OSError):
        unfinished.unlink(missing_ok=True)
        if trims:
            _trim(path.parent)


def cached(parts: Any, make: Callable[[], T], *, trims: bool = True) -> T:
    """Give what `make` gave for these parts before, or else what it gives now."""
    found: tuple[T] | None = recalled(parts)
    if found is None:
        keep(parts, found := (make(),), trims=trims)
    return found[0]
