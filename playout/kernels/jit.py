"""The JIT flags and the compile cache of Playout's own kernels.

`kernel` and `Direct` mark an entry point that Python calls. `inline`, `routine` and `recursive`
mark code that only kernels call; it is compiled into them and cached with them.
"""

import contextlib
import functools
import hashlib
import logging
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast, get_args

import numba
import numpy as np
from numba import types
from numba.core import caching, ccallback
from numba.extending import register_jitable
from numpy.typing import NDArray

F = TypeVar("F", bound=Callable[..., Any])

# A kernel's annotations are its one Numba signature.
Word = Annotated[Any, types.uint64]
HalfWord = Annotated[Any, types.uint32]
Bytes1 = Annotated[NDArray[np.uint8], types.uint8[::1]]
Bytes2 = Annotated[NDArray[np.uint8], types.uint8[:, ::1]]
Bytes3 = Annotated[NDArray[np.uint8], types.uint8[:, :, ::1]]
Packed1 = Annotated[NDArray[np.uint32], types.uint32[::1]]
Ints1 = Annotated[NDArray[np.int64], types.int64[::1]]
Ints2 = Annotated[NDArray[np.int64], types.int64[:, ::1]]
Ints3 = Annotated[NDArray[np.int64], types.int64[:, :, ::1]]
Words1 = Annotated[NDArray[np.uint64], types.uint64[::1]]
Floats1 = Annotated[NDArray[np.float64], types.float64[::1]]
Floats2 = Annotated[NDArray[np.float64], types.float64[:, ::1]]
Floats3 = Annotated[NDArray[np.float64], types.float64[:, :, ::1]]
_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}

# No fastmath: floats must come out the same on every processor.
_FLAGS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

_log = logging.getLogger("playout")


@functools.cache
def source_digest() -> str:
    """A hash of all kernel sources. Numba alone would miss an edit to a callee's file."""
    digest = hashlib.sha256()
    for package in ("kernels", "streams"):
        for path in sorted((Path(__file__).parent.parent / package).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


class _CacheFiles(caching.CompileResultCacheImpl):
    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        # One index file per build, so that two processes never race to extend the same one.
        processor = numba.core.registry.cpu_target.target_context.codegen().magic_tuple()
        build = repr((source_digest(), numba.config.BOUNDSCHECK, processor)).encode()
        suffix = hashlib.sha256(build).hexdigest()[:12]
        return f"{super().get_filename_base(fullname, abiflags)}.{suffix}"


class _Cache(caching.FunctionCache):
    _impl_class = _CacheFiles

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # The base class first imports all of Numba's compiler, which loading does not need.
        numba.core.runtime.rtsys.initialize(target_context)
        with contextlib.suppress(Exception):  # a damaged entry is compiled again
            return self._load_overload(sig, target_context)
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(Exception):  # a full disk only costs the next run a compile
            super().save_overload(sig, data)


class _Announce(numba.core.event.Listener):
    def on_start(self, event: Any) -> None:
        _log.info("Compiling kernels for this machine. Later runs will start at once.")

    def on_end(self, event: Any) -> None:
        pass


def _numba_type(annotation: Any) -> Any:
    if annotation in _SCALARS:
        return _SCALARS[annotation]
    if hasattr(annotation, "_fields"):
        fields = [_numba_type(field) for field in annotation.__annotations__.values()]
        return types.BaseTuple.from_types(fields, annotation)
    return get_args(annotation)[1]


def _argument_types(function: Any) -> tuple[Any, ...]:
    names = function.__code__.co_varnames[: function.__code__.co_argcount]
    return tuple(_numba_type(function.__annotations__[name]) for name in names)


def _load_or_compile(compiler: Any, function: Any, *signature: Any) -> Any:
    with contextlib.suppress(RuntimeError, OSError):  # no writable cache folder
        compiler._cache = _Cache(function)
    with numba.core.event.install_listener("numba:compile", _Announce()):
        return compiler.compile(*signature)


def kernel(function: F) -> F:
    """Compile on the first call, for the annotated types alone, and cache the code on disk."""
    dispatcher = numba.njit(**_FLAGS)(function)
    lock = threading.Lock()

    def build() -> None:
        _load_or_compile(dispatcher, function, _argument_types(function))
        dispatcher.disable_compile()

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        if dispatcher._can_compile:
            with lock:
                if dispatcher._can_compile:
                    build()
        return dispatcher(*arguments)

    return cast(F, call)


class Direct:
    """A kernel that may be quicker than Numba's dispatch. `call` is its bare entry point.

    It keeps the GIL, unless it calls `release_gil`. It converts its arguments unchecked: a float
    given for an int is truncated.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._dispatcher = numba.njit(**_FLAGS | {"nogil": False})(function)
        self.call: Callable[..., Any] = self._first_call

    def _first_call(self, *arguments: Any) -> Any:
        signature = _argument_types(self._function)
        self.call = _load_or_compile(self._dispatcher, self._function, signature)
        return self.call(*arguments)


@functools.cache
def c_function(function: Callable[..., Any]) -> Any:
    """A kernel for C code to call, at its `address`."""
    signature = _argument_types(function), _numba_type(function.__annotations__["return"])
    compiled = ccallback.CFunc(function, signature, locals={}, options={"error_model": "numpy"})
    _load_or_compile(compiled, function)
    return compiled


def inline(function: F) -> F:
    """A small helper that allocates nothing and is merged into its callers."""
    return cast(F, register_jitable(forceinline=True, _nrt=False, **_FLAGS)(function))


def routine(function: F) -> F:
    """A helper that may allocate, and that LLVM inlines or not as it sees fit."""
    return cast(F, register_jitable(**_FLAGS)(function))


def recursive(function: F) -> F:
    """A helper that calls itself and allocates nothing.

    Wrap literal arguments in `np.int64(...)`: a second specialisation of a recursive function
    crashes the process that loads it from the cache (numba#6061).
    """
    return cast(F, numba.njit(_nrt=False, no_cpython_wrapper=True, **_FLAGS)(function))


def checked(function: Callable[..., Any]) -> Any:
    """Compile a user's function: with bounds checks and Python's errors, and never cached."""
    return numba.njit(nogil=True, boundscheck=True, no_cfunc_wrapper=True)(function)
