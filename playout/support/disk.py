"""The one lock and the one synced write."""

import contextlib
import fcntl
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from playout.errors import InputError, PlayoutError
from playout.support.hints import FilePath
from playout.support.paths import local_path


@contextlib.contextmanager
def locked(folder: Path, *, wait: bool = False) -> Iterator[None]:
    """Be the folder's only writer. The system frees the lock when its process dies."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"Another Playout is writing to {folder}. Wait for it to end, or stop it."
            ) from None
        yield
    finally:
        os.close(descriptor)


def sync_folder(folder: Path) -> None:
    """Make the renames in a folder last."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_synced(path: Path, *pieces: bytes) -> None:
    with path.open("wb") as file:
        file.writelines(pieces)
        file.flush()
        os.fsync(file.fileno())


def replace(path: Path, temporary: Path, *pieces: bytes) -> None:
    """Write a file so that, whenever the power fails, it is either the old one or the new."""
    write_synced(temporary, *pieces)
    os.replace(temporary, path)
    sync_folder(path.parent)


def save(path: FilePath, data: bytes) -> None:
    """Write a chart, a page or another file that can simply be made again."""
    target = local_path(path)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(data)
    except OSError as error:
        raise PlayoutError(
            f"Could not write {path}: {error.strerror}. Choose another place."
        ) from error


def remove(path: Path) -> None:
    """A file, or a folder with all that it holds."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()
