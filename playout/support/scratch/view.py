"""What each operation on files does, when a user's code asks for it."""

import contextlib
import errno
import functools
import os
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from playout.support import units
from playout.support.blame import short_path
from playout.support.scratch.layers import Disk, Layer, failure
from playout.support.swapping import replaced

_CACHE_VARIABLES = "XDG_CACHE_HOME", "MPLCONFIGDIR", "NUMBA_CACHE_DIR", "PLAYOUT_CACHE_DIR"
_CACHES = "~/.cache", "~/Library/Caches", "~/.matplotlib", "~/.config/matplotlib"
_DEVICES = "/dev", "/proc", "/sys"
_CHANGING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_FLAGS = {"w": os.O_TRUNC | os.O_CREAT, "a": os.O_APPEND, "x": os.O_CREAT, "+": os.O_RDWR}

Original = Callable[..., Any]


def new_home() -> str:
    """The name for a scratch folder, which is only made if something is written."""
    return os.path.join(os.path.realpath(tempfile.gettempdir()), f"playout-{secrets.token_hex(8)}")


def notice_of(written: Iterable[str]) -> str:
    return (
        f"Your code writes {units.some(map(short_path, written))}. That goes to a scratch folder "
        "and is dropped, so your files stay as they are. --allow-writes lets it through."
    )


def _starts(folders: Iterable[str | Path]) -> tuple[str, ...]:
    return tuple(os.path.join(os.path.realpath(os.path.expanduser(f)), "") for f in folders)


class _Entry(os.PathLike[Any]):
    """An item of `os.scandir`, in a folder that has changes."""

    def __init__(self, folder: Any, name: Any, place: str) -> None:
        self.name, self.path, self._place = name, os.path.join(folder, name), Path(place)
        self.is_symlink, self.stat = self._place.is_symlink, self._place.stat

    def __fspath__(self) -> Any:
        return self.path

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return self._place.is_dir() and (follow_symlinks or not self.is_symlink())

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return self._place.is_file() and (follow_symlinks or not self.is_symlink())

    def is_junction(self) -> bool:
        return False


class _Entries(contextlib.AbstractContextManager["_Entries"], Iterator[_Entry]):
    def __init__(self, entries: list[_Entry]) -> None:
        self._entries = iter(entries)

    def __next__(self) -> _Entry:
        return next(self._entries)

    def close(self, *error: Any) -> None:
        """Nothing is held open."""

    __exit__ = close


class FileView:
    """The files as one program sees them. A method takes the function that it stands in for.

    Attributes:
        written: The user's files that the code would have changed.
        read: The user's files that it read, but for code.
    """

    def __init__(self, home: str, folders: Iterable[str], *, lets_through: bool = False) -> None:
        """`folders` are the user's, even if they lie in the temporary folder."""
        self.written: dict[str, None] = {}
        self.read: dict[str, None] = {}
        self._first_folder = self._folder = os.getcwd()  # the second is where the load ended
        self._home, self._lets_through = home, lets_through
        self._has_moved = False
        self._of_load = self._layer = Layer(Disk(), os.path.join(home, "load"))
        self._of_trial = Layer(self._of_load, os.path.join(home, "trial"))
        self._folders = tuple(folders)
        self._caches = *_CACHES, *filter(None, map(os.environ.get, _CACHE_VARIABLES)), *_DEVICES

    @functools.cached_property
    def _temporary(self) -> tuple[str, ...]:
        """Find the temporary folder. Like the next two it is slow, and most loads never ask."""
        return _starts([Path(self._home).parent])

    @functools.cached_property
    def _projects(self) -> tuple[str, ...]:
        temporary = Path(self._home).parent
        inside = [p for p in map(Path, _starts(self._folders)) if p.is_relative_to(temporary)]
        return _starts(Path(*p.parts[: len(temporary.parts) + 1]) for p in inside)

    @functools.cached_property
    def _free(self) -> tuple[str, ...]:
        own = _starts(self._folders)
        return tuple(c for c in _starts(self._caches) if not any(f.startswith(c) for f in own))

    def start_load(self) -> None:
        os.chdir(self._first_folder)
        self._of_trial.clear()
        self._of_load.clear()
        self._layer = self._of_load

    def start_trial(self) -> None:
        """Each trial finds the files as the load left them."""
        if self._layer is self._of_load:
            self._folder = os.getcwd()
        os.chdir(self._folder)
        self._of_trial.undo()
        self._has_moved = False
        self._layer = self._of_trial

    @property
    def needs_start(self) -> bool:
        return self._layer is self._of_load or self._of_trial.is_changed or self._has_moved

    def guarding(self) -> contextlib.AbstractContextManager[None]:
        """Let nothing through for a while, as a trial is played a second time."""
        return replaced(self, "_lets_through", False)

    def close(self) -> None:
        shutil.rmtree(self._home, ignore_errors=True)

    def _guarded(self, given: Any, *, follows: bool = True, dir_fd: int | None = None) -> str:
        """The whole path, if it is one of the user's, and else nothing."""
        if not isinstance(given, str | bytes | os.PathLike) or not (path := os.fsdecode(given)):
            return ""
        if dir_fd is not None:
            path = os.path.join(f"/dev/fd/{dir_fd}", path)
        folder, name = os.path.split(os.path.abspath(path))
        path = os.path.realpath(path) if follows else os.path.join(os.path.realpath(folder), name)
        path = self._of_load.meant_by(self._of_trial.meant_by(path))
        inner = path + os.sep
        is_temporary = inner.startswith(self._temporary) and not inner.startswith(self._projects)
        is_free = is_temporary or inner.startswith(self._free) or "__pycache__" in path
        return "" if is_free else path

    def _changed(self, given: Any, **how: Any) -> str:
        path = "" if self._lets_through else self._guarded(given, **how)
        if path and "://" not in os.fsdecode(given):
            self.written[path] = None
            return path
        return ""

    def _existing(self, path: str) -> str:
        if not os.path.lexists(found := self._layer.find(path)):
            raise failure(errno.ENOENT, path)
        return found

    def to_look_at(self, given: Any, *, follows: bool = True, dir_fd: int | None = None) -> Any:
        if not self.written or not (path := self._guarded(given, follows=follows, dir_fd=dir_fd)):
            return given
        found = self._layer.find(path)
        return given if found == path and not os.getcwd().startswith(self._home) else found

    def to_read(self, given: Any, dir_fd: int | None = None) -> Any:
        place, path = self.to_look_at(given, dir_fd=dir_fd), self._guarded(given, dir_fd=dir_fd)
        if place is given and os.path.isfile(path) and not path.endswith(".py"):
            self.read[path] = None
        return place

    def to_write(self, given: Any, flags: int = _FLAGS["w"], dir_fd: int | None = None) -> Any:
        if not flags & _CHANGING:
            return self.to_read(given, dir_fd)
        if not (path := self._changed(given, dir_fd=dir_fd)):
            return given
        if flags & (_FLAGS["w"] | os.O_EXCL) == _FLAGS["w"] and not os.path.isdir(path):
            return self._layer.place_for(path)
        return self._layer.end_of(path) if flags & os.O_APPEND else self._layer.copy_of(path)

    def open(self, original: Original, file: Any, mode: str = "r", *rest: Any, **more: Any) -> Any:
        flags = sum(flag for letter, flag in _FLAGS.items() if letter in mode)
        return original(self.to_write(file, flags), mode, *rest, **more)

    def open_descriptor(
        self, original: Original, path: Any, flags: int, *rest: Any, **more: Any
    ) -> Any:
        return original(self.to_write(path, flags, more.get("dir_fd")), flags, *rest, **more)

    def look(self, original: Original, path: Any, *rest: Any, **more: Any) -> Any:
        follows = more.get("follow_symlinks", original.__name__ not in ("lstat", "readlink"))
        place = self.to_look_at(path, follows=follows, dir_fd=more.get("dir_fd"))
        return original(place, *rest, **more)

    def chdir(self, original: Original, path: Any) -> None:
        self._has_moved = True
        original(self.to_look_at(path))

    def change(self, original: Original, path: Any, *rest: Any, **more: Any) -> Any:
        """Change a file where it is, or make one that must not exist yet."""
        return original(self.to_write(path, os.O_RDWR, more.get("dir_fd")), *rest, **more)

    def connect(self, original: Original, database: Any, *rest: Any, **more: Any) -> Any:
        is_file = database != ":memory:" and not more.get("uri")
        return original(self.to_write(database, os.O_RDWR) if is_file else database, *rest, **more)

    def listdir(self, original: Original, path: Any = ".") -> Any:
        if not self.written or not (folder := self._guarded(path)):
            return original(path)
        original(self._layer.find(folder))  # for its errors
        names = self._layer.names_in(folder)
        return list(map(os.fsencode, names)) if isinstance(path, bytes) else names

    def scandir(self, original: Original, path: Any = ".") -> Any:
        folder = self._guarded(path) if self.written else ""
        if not folder or not any(each.startswith(folder) for each in self.written):
            return original(self.to_look_at(path))
        names = self.listdir(os.listdir, path)
        places = [self._layer.find(os.path.join(folder, os.fsdecode(name))) for name in names]
        return _Entries([_Entry(path, *pair) for pair in zip(names, places, strict=True)])

    def mkdir(self, original: Original, path: Any, *rest: Any, **more: Any) -> Any:
        if os.path.lexists(self.to_look_at(path)) and more.get("dir_fd") is None:
            raise failure(errno.EEXIST, os.fsdecode(path))
        return self.change(original, path, *rest, **more)

    def remove(self, original: Original, path: Any, *, dir_fd: int | None = None) -> None:
        """Remove a file, or an empty folder."""
        if not (whole := self._changed(path, follows=False, dir_fd=dir_fd)):
            original(path, dir_fd=dir_fd)
            return
        is_folder = os.path.isdir(found := self._existing(whole)) and not os.path.islink(found)
        if is_folder != (original.__name__ == "rmdir"):
            raise failure(errno.EISDIR if is_folder else errno.ENOTDIR, whole)
        if is_folder and self._layer.names_in(whole):
            raise failure(errno.ENOTEMPTY, whole)
        self._layer.hide(whole)

    def remove_tree(
        self, original: Original, path: Any, ignore_errors: bool = False, *rest: Any, **more: Any
    ) -> None:
        if not (whole := self._changed(path, follows=False, dir_fd=more.get("dir_fd"))):
            original(path, ignore_errors, *rest, **more)
        elif os.path.isdir(self._layer.find(whole)):
            self._layer.hide(whole)
        elif not ignore_errors:
            raise failure(errno.ENOENT, whole)

    def rename(self, original: Original, src: Any, dst: Any, **folders: int | None) -> None:
        old = self._changed(src, follows=False, dir_fd=folders.get("src_dir_fd"))
        new = self._changed(dst, follows=False, dir_fd=folders.get("dst_dir_fd"))
        if old:
            self._existing(old)
        if old and old == new:
            return
        source = self._layer.whole_copy_of(old) if old else src
        original(source, self._layer.whole_copy_of(new) if new else dst, **folders)
        if old:
            self._layer.hide(old)

    def link(self, original: Original, src: Any, dst: Any, *rest: Any, **more: Any) -> None:
        """A link would lead back to the user's file, so the code gets a copy."""
        if not (new := self._changed(dst, follows=False)):
            original(src, dst, *rest, **more)
            return
        if os.path.lexists(self._layer.find(new)):
            raise failure(errno.EEXIST, new)
        source = os.path.join(os.path.dirname(new), src) if original.__name__ == "symlink" else src
        copy: Original = shutil.copytree if os.path.isdir(source) else shutil.copy2
        copy(self.to_look_at(source), self._layer.place_for(new))
