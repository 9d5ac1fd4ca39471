"""Functions and values as bytes for the child interpreter."""

import functools
import io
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
from playout.experiments.user.code import UserCode

_CACHED = type(functools.cache(len))
_lock = threading.RLock()  # cloudpickle's registry is one for all threads


def _shared() -> dict[str, Any]:
    """Objects of which each process has its own."""
    return {"random": random._inst, "np.random": np.random.mtrand._rand}


def _cached(function: Any, settings: dict[str, Any]) -> Any:
    return functools.lru_cache(**settings)(function)


def _jitclass(plain_class: type, fields: list[tuple[str, Any]]) -> Any:
    from numba.experimental import jitclass  # which is slow to import

    return jitclass(plain_class, fields)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: Any, modules: Mapping[str, types.ModuleType]) -> None:
        super().__init__(file)
        self._names: dict[int, Any] = {id(item): name for name, item in _shared().items()}
        for module_name, module in modules.items():
            for name, item in vars(module).items():
                if callable(item) and getattr(item, "__module__", None) == module.__name__:
                    self._names[id(item)] = module_name, name

    def persistent_id(self, item: Any) -> Any:
        return self._names.get(id(item))

    def reducer_override(self, item: Any) -> Any:
        if isinstance(item, _CACHED):  # which pickles by name, and so needs its module
            return _cached, (item.__wrapped__, item.cache_parameters())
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


def pack(item: Any, loaded: Mapping[str, types.ModuleType]) -> bytes:
    """What the `loaded` modules define goes by name, as the child loads them itself."""
    _Pickler(buffer := io.BytesIO(), loaded).dump(item)
    return buffer.getvalue()


def unpack(data: bytes) -> Any:
    return _Unpickler(io.BytesIO(data)).load()


def pack_function(function: Any, code: UserCode) -> bytes:
    """A function that no file holds, with all that it refers to.

    If it cannot be packed, the error takes its place, as compiled code may never need it.
    """
    try:
        with by_value(code.modules()):
            return pack(function, {})
    except Exception as error:  # which is whatever some object's own pickling raises
        return pickle.dumps(
            InputError(
                f"{code.name} uses something that cannot be sent to another process ({error}). "
                'Save it in a file, and run "file.py:function".'
            )
        )
