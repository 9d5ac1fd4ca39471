"""Make the functions that reach files go through a `FileView`, on the threads of a user's code.

This guards against accidents. It is no sandbox: a subprocess gets past it, as does a library that
is not listed here and opens files from C.
"""

import contextlib
import functools
import importlib.abc
import importlib.machinery
import inspect
import io
import os
import re
import shutil
import sys
import threading
import types
from collections.abc import Callable, Iterator
from typing import Any

from playout.support.scratch.view import FileView, Original
from playout.support.swapping import replaced, swapped

_OF_OS: dict[str, Callable[..., Any]] = {
    "open": FileView.open_descriptor,
    "listdir": FileView.listdir,
    "scandir": FileView.scandir,
    "mkdir": FileView.mkdir,
    "chdir": FileView.chdir,
    **dict.fromkeys(["stat", "lstat", "access", "readlink", "listxattr"], FileView.look),
    **dict.fromkeys(["chmod", "chown", "utime", "truncate", "setxattr", "mkfifo"], FileView.change),
    **dict.fromkeys(["remove", "unlink", "rmdir"], FileView.remove),
    **dict.fromkeys(["rename", "replace"], FileView.rename),
    **dict.fromkeys(["link", "symlink"], FileView.link),
}
# Libraries that open files from C: the stand-ins for some functions, and the classes and modules
# whose readers and writers take a path.
_OPENERS: dict[str, dict[str, Callable[..., Any]]] = {
    "pyarrow": {"OSFile": FileView.open, "output_stream": FileView.change},
    "sqlite3": {"connect": FileView.connect},
}
_HOLDERS = {
    "polars": ("", "DataFrame", "LazyFrame"),
    "pyarrow.parquet": ("", "ParquetWriter"),
    **dict.fromkeys(["pyarrow.feather", "pyarrow.csv", "pyarrow.dataset"], ("",)),
}
_NATIVE = _OPENERS.keys() | _HOLDERS.keys()
_WRITERS = re.compile(r"(write|sink)_(?!database|clipboard|iceberg)\w+")
_READERS = re.compile(r"(read|scan)_(?!database|clipboard)\w+")
_PATH_NAMES = "file", "path", "source", "where", "dest", "root_path", "base_dir", "output_file"
_MARK = "_playout_view"  # on a thread

_lock = threading.RLock()
_patches = contextlib.ExitStack()
_users = 0  # of the patches


@contextlib.contextmanager
def _seeing(view: FileView | None) -> Iterator[None]:
    marks = vars(threading.current_thread())
    before, marks[_MARK] = marks.get(_MARK), view
    try:
        yield
    finally:
        marks[_MARK] = before


def unguarded() -> contextlib.AbstractContextManager[None]:
    """Let this thread reach the real files, for Playout's own work."""
    return _seeing(None)


class _StandIn:
    """Unlike a function, it does not turn into a method when a class holds it."""

    def __init__(self, original: Original, operation: Callable[..., Any]) -> None:
        functools.update_wrapper(self, original, updated=())
        self._original, self._operation = original, operation

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if (view := vars(threading.current_thread()).get(_MARK)) is None:
            return self._original(*arguments, **keywords)
        with unguarded():
            return self._operation(view, self._original, *arguments, **keywords)


def _native(view: FileView, original: Original, *arguments: Any, **keywords: Any) -> Any:
    """Call a library's function with the view's path in place of the one that it was given."""
    bound = inspect.signature(original).bind(*arguments, **keywords)
    convert = view.to_read if _READERS.fullmatch(original.__name__) else view.to_write
    for name in bound.arguments.keys() & _PATH_NAMES:
        bound.arguments[name] = convert(bound.arguments[name])
    with _seeing(view):  # it may go on in Python
        return original(*bound.args, **bound.kwargs)


def _patch_library(module: types.ModuleType) -> None:
    for name, operation in _OPENERS.get(module.__name__, {}).items():
        _patches.enter_context(replaced(module, name, _StandIn(getattr(module, name), operation)))
    for part in _HOLDERS.get(module.__name__, ()):
        owner = getattr(module, part) if part else module
        for name, member in list(vars(owner).items()):
            is_known = _WRITERS.fullmatch(name) or _READERS.fullmatch(name)
            is_wanted = name == "__init__" if part == "ParquetWriter" else is_known
            if is_wanted and inspect.isroutine(member):
                stand_in = _StandIn(member, _native)
                method = functools.partialmethod(stand_in) if part else stand_in
                _patches.enter_context(replaced(owner, name, method))


class _Latecomers(importlib.abc.MetaPathFinder):
    """Patches a library that the user's code is the first to import."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        spec: Any = name in _NATIVE and importlib.machinery.PathFinder.find_spec(name, path)
        if not spec:
            return None
        load = spec.loader.exec_module

        def load_and_patch(module: types.ModuleType) -> None:
            load(module)
            _patch_library(module)

        spec.loader.exec_module = load_and_patch
        return spec


def _patch() -> None:
    import numpy.lib._datasource

    opener = _StandIn(io.open, FileView.open)
    pairs: list[tuple[Any, Any]] = [(io.open, opener)]
    pairs.append((shutil.rmtree, _StandIn(shutil.rmtree, FileView.remove_tree)))
    for name in _OF_OS.keys() & vars(os).keys():
        pairs.append((getattr(os, name), _StandIn(getattr(os, name), _OF_OS[name])))
    openers = numpy.lib._datasource._file_openers  # type: ignore[attr-defined]
    openers.keys()  # which fills its table
    start = threading.Thread.start

    def start_with_view(thread: threading.Thread) -> None:
        vars(thread)[_MARK] = vars(threading.current_thread()).get(_MARK)
        start(thread)

    _patches.enter_context(swapped(pairs))
    _patches.enter_context(
        replaced(openers, "_file_openers", openers._file_openers | {None: opener})
    )
    _patches.enter_context(replaced(threading.Thread, "start", start_with_view))
    _patches.enter_context(replaced(sys, "meta_path", [_Latecomers(), *sys.meta_path]))
    for name in _NATIVE & sys.modules.keys():
        _patch_library(sys.modules[name])


@contextlib.contextmanager
def guarded(view: FileView | None) -> Iterator[None]:
    """Show the view to this thread, and to those that it starts.

    The outermost call takes some milliseconds, so one with no view speeds up many within it.
    """
    global _users
    with _lock:
        if not _users:
            _patch()
        _users += 1
    try:
        with _seeing(view):
            yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _patches.close()
