"""The one lock and the one synced write."""

import contextlib
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from playout.errors import InputError, PlayoutError
from playout.support.hints import FilePath
from playout.support.paths import local_path

T = TypeVar("T")

LOCK = ".playout.lock"
READER_SECONDS = 10  # how long a writer waits for a file that is in use, on Windows
_PAUSE_SECONDS = 0.02


@contextlib.contextmanager
def locked(folder: Path, *, wait: bool = False) -> Iterator[None]:
    """Be the folder's only writer. The system frees the lock when its process dies.

    The lock is on a regular file, as a network file system shares no other kind between hosts.
    That file is removed afterwards, so a writer that had nothing to write leaves no trace.
    """
    if folder.is_dir() and not os.access(folder, os.W_OK):
        yield  # it can take no lock file, and no other change either
        return
    while True:
        with lock_file(folder / LOCK) as is_held:
            if is_held:
                yield
                return
        if not wait:
            raise InputError(
                f"Another Playout is writing to {folder}. Wait for it to end, or stop it."
            )
        time.sleep(_PAUSE_SECONDS)


@contextlib.contextmanager
def lock_file(path: Path) -> Iterator[bool]:
    """Try once, and give whether the lock is now held."""
    import filelock  # which commands that only read need not wait for

    with contextlib.ExitStack() as held:
        descriptor = _once_free(path, lambda: os.open(path, os.O_RDWR | os.O_CREAT, 0o666))
        if sys.platform == "win32":  # where only a file that nobody has open can be removed
            held.callback(_discard, path)
        held.callback(os.close, descriptor)
        try:
            is_held = filelock.lock_descriptor(descriptor, blocking=False)
        except (OSError, NotImplementedError) as error:
            _discard(path)
            raise InputError(
                f"The file system of {path.parent} cannot lock files ({error}), so two writers "
                "could spoil a run. Write to a local folder, and copy that afterwards."
            ) from None
        if is_held:
            held.callback(filelock.unlock_descriptor, descriptor)
        if is_held and sys.platform != "win32":
            # The last holder may have removed the file since it was opened here.
            is_held = _is_at(path, descriptor)
            if is_held:
                held.callback(_discard, path)
        yield is_held


def _is_at(path: Path, descriptor: int) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    except FileNotFoundError:
        return False


def _discard(path: Path) -> None:
    with contextlib.suppress(OSError):  # a lock file that stays does no harm
        path.unlink()


def rename(source: Path, target: Path) -> None:
    """Rename in one step, over any file that is there."""
    _once_free(target, lambda: os.replace(source, target))


def _once_free(path: Path, action: Callable[[], T]) -> T:
    """Windows denies access while a reader, a virus scanner or a removal has a file open."""
    deadline = time.monotonic() + READER_SECONDS
    while True:
        try:
            return action()
        except PermissionError as error:
            if sys.platform != "win32":
                raise
            if time.monotonic() > deadline:
                cause = f"{path.name} is read-only or open in another program"
                raise PermissionError(error.errno, cause) from error
        time.sleep(_PAUSE_SECONDS)


def sync(descriptor: int) -> None:
    """Put a file on the disk. On macOS, `fsync` only hands it to the drive's own cache."""
    if sys.platform == "darwin":
        import fcntl

        with contextlib.suppress(OSError):  # which some file systems raise
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def is_litter(path: Path) -> bool:
    """Whether Finder or Explorer has left it, in a folder that somebody looked at."""
    return path.name in (".DS_Store", "Thumbs.db", "desktop.ini") or path.name.startswith("._")


def sync_folder(folder: Path) -> None:
    """Make the renames in a folder last. Windows cannot open a folder: NTFS logs them itself."""
    if sys.platform == "win32":
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        sync(descriptor)
    finally:
        os.close(descriptor)


def write_synced(path: Path, *pieces: bytes) -> None:
    # Each write gives up the GIL, and then waits for it behind the workers. So make them few.
    with path.open("wb", buffering=1 << 20) as file:
        file.writelines(pieces)
        file.flush()
        sync(file.fileno())


def replace(path: Path, temporary: Path, *pieces: bytes) -> None:
    """Write a file so that, whenever the power fails, it is either the old one or the new."""
    write_synced(temporary, *pieces)
    rename(temporary, path)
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
