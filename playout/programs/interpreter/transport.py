"""Functions and values as bytes for the child interpreter."""

import functools
import inspect
import io
import linecache
import marshal
import os
import pickle
import random
import sys
import threading
import types
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import cloudpickle
import numpy as np

from playout.errors import InputError
from playout.programs.reach.code import UserCode
from playout.programs.reach.walk import Reach, globals_in

_CACHED = type(functools.cache(len))
_lock = threading.RLock()  # cloudpickle's registry is one for all threads


def _shared() -> dict[str, Any]:
    """Objects of which each process has its own."""
    return {"random": random._inst, "np.random": np.random.mtrand._rand}


def _cached(function: Any, settings: dict[str, Any]) -> Any:
    return functools.lru_cache(**settings)(function)


def _code(data: bytes, lines: list[str]) -> Any:
    """Rebuild code from a notebook's cell, which keeps its name and brings its source."""
    code = marshal.loads(data)
    if lines:
        linecache.cache[code.co_filename] = 0, None, lines, code.co_filename
    return code


def _jitclass(plain_class: type, fields: list[tuple[str, Any]]) -> Any:
    from numba.experimental import jitclass  # which is slow to import

    return jitclass(plain_class, fields)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: Any, loaded: Mapping[int, tuple[str, str]]) -> None:
        super().__init__(file)
        self._names: dict[int, Any] = {id(item): name for name, item in _shared().items()}
        self._names |= loaded

    def persistent_id(self, item: Any) -> Any:
        return self._names.get(id(item))

    def reducer_override(self, item: Any) -> Any:
        if isinstance(item, _CACHED):  # which pickles by name, and so needs its module
            return _cached, (item.__wrapped__, item.cache_parameters())
        if isinstance(item, types.CodeType) and not os.path.isfile(item.co_filename):
            return _code, (marshal.dumps(item), linecache.getlines(item.co_filename))
        if type(item).__name__ == "JitClassType":  # which refuses to be pickled
            return _jitclass, (item.__base__, list(item.class_type.struct.items()))
        return super().reducer_override(item)


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, name: Any) -> Any:
        return _shared()[name] if isinstance(name, str) else getattr(sys.modules[name[0]], name[1])


@contextmanager
def by_value(modules: Iterable[types.ModuleType]) -> Iterator[None]:
    """Let cloudpickle take these modules' code along, since the other side cannot import it."""
    with _lock:
        already = cloudpickle.list_registry_pickle_by_value()
        added = {m for m in modules if m.__name__ not in already and m.__name__ in sys.modules}
        try:
            for module in added:
                cloudpickle.register_pickle_by_value(module)
            yield
        finally:
            for name in {module.__name__ for module in added}:
                cloudpickle.unregister_pickle_by_value(sys.modules[name])


def defined_in(namespace: Mapping[str, Any], module_name: str) -> dict[int, tuple[str, str]]:
    """By id, where the child finds a module's own functions and classes once it has loaded it."""
    return {
        id(item): (module_name, name)
        for name, item in namespace.items()
        if callable(item) and getattr(item, "__module__", None) == namespace["__name__"]
    }


def pack(item: Any, loaded: Mapping[int, tuple[str, str]]) -> bytes:
    """What is `loaded` goes by name."""
    _Pickler(buffer := io.BytesIO(), loaded).dump(item)
    return buffer.getvalue()


def unpack(data: bytes) -> Any:
    return _Unpickler(io.BytesIO(data)).load()


def share_globals(values: Iterable[Any], function: Any) -> None:
    """Let functions that came by value see the globals of the function from the same file."""
    home = getattr(inspect.unwrap(function), "__globals__", {})
    places = home.get("__file__"), home.get("__name__")
    for each in Reach([None, *values]).functions:
        names = each.__globals__
        is_same_file = "__file__" in names and os.path.abspath(names["__file__"]) == places[0]
        if names is not home and (is_same_file or names.get("__name__") == places[1]):
            names.update({name: home[name] for name in globals_in(names).keys() & home.keys()})


def pack_function(function: Any, code: UserCode, others: Mapping[str, Any]) -> bytes:
    """A function that no file holds, with all that it refers to, and some other globals.

    If it cannot be packed, the error takes its place, as compiled code may never need it.
    """
    try:
        with by_value(code.modules()):
            return pack((function, dict(others)), {})
    except Exception as error:  # which is whatever some object's own pickling raises
        return pickle.dumps(
            InputError(
                f"{code.name} uses something that cannot be sent to another process ({error}). "
                'Save it in a file, and run "file.py:function".'
            )
        )
