"""The file system as a user's code sees it: the real one, under layers of its own changes.

Paths here are absolute, with their links resolved. A layer mirrors the tree of folders, and copies
a file when it is first changed.
"""

import errno
import os
import shutil


def failure(code: int, path: str) -> OSError:
    """The error that the system itself would give."""
    return OSError(code, os.strerror(code), path)


class Disk:
    """The real files, which are only read."""

    def find(self, path: str) -> str:
        """Where the content of a path lies. Nothing need be there."""
        return path

    def names_in(self, folder: str) -> list[str]:
        return os.listdir(folder) if os.path.isdir(folder) else []


class Layer(Disk):
    """Changes to the files below, which are kept in the folder `home`."""

    def __init__(self, below: Disk, home: str) -> None:
        self._below, self.home = below, home
        self._gone: set[str] = set()  # what is hidden below, with all that it holds
        self._sizes: dict[str, int] = {}  # of copies, before anything was added to their ends
        self._is_rewritten = False  # in any other way than that
        self._is_added_to = False

    def _mirror(self, path: str) -> str:
        return self.home + (os.sep + path.replace(":", "", 1) if os.name == "nt" else path)

    def meant_by(self, path: str) -> str:
        """The path that a place in this layer stands for. Any other stands for itself."""
        if not path.startswith(self.home + os.sep):
            return path
        rest = path.removeprefix(self.home)
        return f"{rest[1]}:{rest[2:]}" if os.name == "nt" else rest

    def _is_hidden(self, path: str) -> bool:
        while self._gone and path not in self._gone and path != os.path.dirname(path):
            path = os.path.dirname(path)
        return path in self._gone

    def find(self, path: str) -> str:
        if not self._is_rewritten and not self._sizes:
            return self._below.find(path)
        own = self._mirror(path)
        if self._is_hidden(path):
            return own
        below = self._below.find(path)
        is_shared_folder = os.path.isdir(own) and os.path.isdir(below)
        return own if os.path.lexists(own) and not is_shared_folder else below

    def names_in(self, folder: str) -> list[str]:
        below = [] if self._is_hidden(folder) else self._below.names_in(folder)
        shown = [name for name in below if os.path.join(folder, name) not in self._gone]
        return list(dict.fromkeys([*shown, *Disk().names_in(self._mirror(folder))]))

    def place_for(self, path: str) -> str:
        """Where a path is to be written anew."""
        if not os.path.isdir(self.find(os.path.dirname(path))):
            raise failure(errno.ENOENT, path)
        self._is_rewritten = True
        os.makedirs(os.path.dirname(own := self._mirror(path)), exist_ok=True)
        return own

    def copy_of(self, path: str) -> str:
        """Where a path is to be changed. A folder comes without what it holds."""
        found, own = self.find(path), self.place_for(path)
        if os.path.isdir(found) and not os.path.islink(found):
            os.makedirs(own, exist_ok=True)
        elif found != own and os.path.lexists(found):
            shutil.copy2(found, own, follow_symlinks=False)
        return own

    def whole_copy_of(self, path: str) -> str:
        own = self.copy_of(path)
        for name in [] if os.path.islink(own) else self.names_in(path):
            self.whole_copy_of(os.path.join(path, name))
        return own

    def end_of(self, path: str) -> str:
        """Where a file is to be added to. A long log is then copied once for all trials."""
        self._is_added_to = True
        if (own := self._mirror(path)) in self._sizes and not self._is_rewritten:
            return own
        was_rewritten, own = self._is_rewritten, self.copy_of(path)
        if os.path.isfile(own):
            self._sizes[own], self._is_rewritten = os.path.getsize(own), was_rewritten
        return own

    def hide(self, path: str) -> None:
        """Remove a path, with all that it holds."""
        own = self.place_for(path)
        self._gone.add(path)
        if os.path.isdir(own) and not os.path.islink(own):
            shutil.rmtree(own)
        elif os.path.lexists(own):
            os.remove(own)

    @property
    def is_changed(self) -> bool:
        return self._is_rewritten or self._is_added_to

    def undo(self) -> None:
        """Take back all changes, quickly if files only grew."""
        if self._is_rewritten:
            self.clear()
        for own, size in self._sizes.items():
            os.truncate(own, size)
        self._is_added_to = False

    def clear(self) -> None:
        if self._is_rewritten or self._sizes:
            shutil.rmtree(self.home, ignore_errors=True)
        self._gone, self._sizes, self._is_rewritten, self._is_added_to = set(), {}, False, False
