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

ORIGINALS = "<originals>"  # stands for a module of the functions that others have replaced
_CACHED = type(functools.cache(len))
_MARSHAL_VERSION = 2  # the last whose bytes do not depend on counts of references
_lock = threading.RLock()  # cloudpickle's registry is one for all threads


def _shared() -> dict[str, Any]:
    """Objects of which each process has its own."""
    return {"random": random._inst, "np.random": np.random.mtrand._rand}


def _cached(function: Any, settings: dict[str, Any]) -> Any:
    return functools.lru_cache(**settings)(function)


def _code(data: bytes, lines: list[str]) -> Any:
    """Rebuild code under the name of its file. That of a notebook's cell brings its source."""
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
        if isinstance(item, types.CodeType):
            is_saved = os.path.isfile(item.co_filename)
            lines = [] if is_saved else linecache.getlines(item.co_filename)
            return _code, (marshal.dumps(item, _MARSHAL_VERSION), lines)
        if type(item).__name__ == "JitClassType":  # which refuses to be pickled
            return _jitclass, (item.__base__, list(item.class_type.struct.items()))
        return super().reducer_override(item)


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, modules: Mapping[str, Any]) -> None:
        super().__init__(io.BytesIO(data))
        self._modules = modules

    def persistent_load(self, name: Any) -> Any:
        if isinstance(name, str):
            return _shared()[name]
        module = self._modules[name[0]]
        return getattr(module, name[1]) if name[1] else module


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
        for name, item in reversed([*namespace.items()])  # so that an alias does not count
        if callable(item) and getattr(item, "__module__", None) == namespace["__name__"]
    }


def pack(item: Any, loaded: Mapping[int, tuple[str, str]]) -> bytes:
    """What is `loaded` goes by name."""
    _Pickler(buffer := io.BytesIO(), loaded).dump(item)
    return buffer.getvalue()


def unpack(data: bytes, modules: Mapping[str, Any] = sys.modules) -> Any:
    """What went by name is looked up in the modules."""
    return _Unpickler(data, modules).load()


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
