"""What stands in for each function and type that has a compiled form."""

import ast
import functools
import types
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

from playout.compiler.functions import Function
from playout.compiler.kinds import ARRAY

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Form:
    """A function that the translator works out itself, given a frame and the arguments' values."""

    name: str
    write: Callable[..., Any]


class BuiltIn(NamedTuple):
    python_type: type
    methods: type


BUILT_IN: dict[int, BuiltIn] = {}
_REPLACEMENTS: dict[Any, Any] = {}
_BY_NAME: dict[tuple[str, str], Any] = {}
_NAMED: dict[str, Any] = {}
_INLINED: set[tuple[str, str]] = set()
_FAITHFUL: set[tuple[str, str]] = set()
_OUTPUT_MODULES = "matplotlib.pyplot", "matplotlib.style", "seaborn"
_LOGGING = frozenset({"debug", "info", "warning", "error", "critical", "log", "basicConfig"})


def replaces(*originals: Any) -> Callable[[F], F]:
    def register(function: F) -> F:
        _REPLACEMENTS.update(dict.fromkeys(originals, function))
        return function

    return register


def replaces_by_name(package: str, *names: str) -> Callable[[F], F]:
    """Register a stand-in by its original's name, for a package that may not be installed."""

    def register(function: F) -> F:
        _BY_NAME.update({(package, name): function for name in names})
        return function

    return register


def form(original: Any) -> Callable[[F], F]:
    def register(write: F) -> F:
        _REPLACEMENTS[original] = Form(original.__name__, write)
        return write

    return register


def methods_of(types_by_kind: dict[int, type]) -> Callable[[type], type]:
    def register(methods: type) -> type:
        BUILT_IN.update({kind: BuiltIn(own, methods) for kind, own in types_by_kind.items()})
        return methods

    return register


def helper(function: F) -> F:
    """A function that the translator calls for some piece of syntax."""
    _NAMED[function.__name__] = function
    return function


def named(name: str) -> Any:
    return _NAMED[name]


def inlined(function: F) -> F:
    """Written out at each call, so that what is known of its arguments is known inside it."""
    _INLINED.add((function.__module__, function.__name__))
    return function


def faithful(function: F) -> F:
    """Mark one whose own operations raise just what the original would, so that can be caught."""
    _FAITHFUL.add((function.__module__, function.__name__))
    return function


def is_faithful(function: Function) -> bool:
    """All code is, that was not written for this library."""
    module = function.namespace.get("__name__", "")
    return not module.startswith("playout.compiler") or (module, function.name) in _FAITHFUL


def is_inlined(function: Function) -> bool:
    """Whether calls are written out, as for a library function of one simple statement."""
    statements = [
        each for each in function.body if not isinstance(getattr(each, "value", 0), ast.Constant)
    ]
    is_short = len(statements) < 2 and all(
        isinstance(each, ast.Return | ast.Expr) for each in statements
    )
    is_marked = (function.namespace.get("__name__"), function.name) in _INLINED
    # These call each other through operators, which would be written out without end.
    is_operator = function.namespace.get("__name__", "").endswith(".standins")
    return not function.filename and ((is_short and not is_operator) or is_marked)


def _replaced(original: Any) -> Any:
    try:
        return _REPLACEMENTS.get(original)
    except TypeError:  # an object that cannot be hashed
        return None


def _is_drawing(function: Any) -> bool:
    is_function = isinstance(function, types.FunctionType)
    return is_function and (function.__module__ or "").startswith(_OUTPUT_MODULES)


def is_output(function: Any) -> bool:
    """Whether all that it does is show its arguments, which a run mutes."""
    if (
        isinstance(function, types.FunctionType | types.MethodType)
        and function.__module__ == "logging"
    ):
        return function.__name__ in _LOGGING
    return _is_drawing(function) or _replaced(function) is named("ignore")


@functools.cache
def _numpy_originals() -> dict[Any, Any]:
    methods = BUILT_IN[ARRAY].methods
    found = {
        getattr(methods, name): getattr(np.ndarray, name)
        for name in dir(methods)
        if isinstance(getattr(methods, name), types.FunctionType) and hasattr(np.ndarray, name)
    }
    functions = {id(each) for module in (np, np.linalg) for each in vars(module).values()}
    return found | {ours: own for own, ours in _REPLACEMENTS.items() if id(own) in functions}


def numpy_original(function: Any) -> Any:
    """Give the function or the method of NumPy's for which one of the library's stands, or None."""
    return _numpy_originals().get(function)


def replacement(original: Any) -> Any:
    if is_output(original):
        original = named("draw" if _is_drawing(original) else "ignore")
    if isinstance(original, type | types.FunctionType):
        package = (original.__module__ or "").partition(".")[0]
        original = _BY_NAME.get((package, original.__name__), original)
    while (found := _replaced(original)) is not None:
        original = found
    return original
