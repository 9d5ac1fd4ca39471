"""Compile a user's functions with Numba, and explain briefly when that fails."""

import contextlib
import inspect
import linecache
import logging
import re
import types
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numba
import numpy as np

from playout.errors import InputError, PlayoutError, shorten
from playout.experiments.files import short_path
from playout.experiments.user.code import UserCode, is_own, plain, references
from playout.kernels.jit import checked

_log = logging.getLogger("playout")

# Numba's reports, from the most telling down, each with plainer words.
_CAUSES = {
    r"Playout: (.*)": r"\1",
    r"Unknown attribute '(\w+)' of type Rng": r"rng has no method \1. It has die, random, "
    "integers, uniform, normal, exponential, poisson, binomial, choice, shuffle and substream",
    r"NameError: (name '\w+' is not defined)": r"\1",
    r"Untyped global name '(\w+)'": r"\1 cannot be used in compiled code",
    r"Can't unify return type": "its return statements give different types, or one is missing",
    r"Cannot unify (.+?) and (.+?) for '([^.']+)": r"\3 is sometimes \1 and sometimes \2",
    r"(?s)Invalid use of BoundFunction.*?RngType'>, '(\w+)'": r"rng.\1 cannot take these arguments",
    r">>> setitem\(readonly": "a list parameter or a global cannot be changed. Change a .copy()",
    r">>> (\w+)\(Rng": r"rng.\1 cannot take these arguments. It gives one value a call",
    r">>> (.*)": r"Numba has no \1",
    r"(?m)^(?!Failed in |\s*$)(.*)": r"\1",
}


def _constant(value: Any) -> Any:
    """Numba can freeze a global array or tuple into the code, but not a list."""
    if not isinstance(value, list):
        return value
    with contextlib.suppress(ValueError):  # a ragged list
        if (array := np.array(value)).dtype.kind in "bif" and not isinstance(value[0], tuple):
            return array
    return tuple(map(_constant, value))


def jitted(code: UserCode, substitutes: Mapping[Any, Any] | None = None) -> Any:
    """A lazily compiled copy of the function whose helpers are compiled copies too."""
    home = code.function.__code__.co_filename
    copies: dict[int, Any] = {id(old): new for old, new in (substitutes or {}).items()}
    for helper in code.helpers:
        cells = tuple(types.CellType() for _ in helper.__code__.co_freevars)
        copy = types.FunctionType(
            helper.__code__, dict(helper.__globals__), None, helper.__defaults__, cells
        )
        copy.__kwdefaults__ = helper.__kwdefaults__
        copies[id(helper)] = checked(copy)

    for helper in code.helpers:
        copy = copies[id(helper)].py_func
        scope: dict[str, Any] = {}
        for path, value, _ in references(helper):
            holder = scope
            for name in path[:-1]:
                holder = vars(holder[name]) if getattr(holder.get(name), "_copied", False) else {}
            if inspect.ismodule(value) and is_own(value, home):
                stand_in = holder.setdefault(path[-1], types.ModuleType(value.__name__))
                stand_in._copied = True
            else:
                holder[path[-1]] = copies.get(id(plain(value)), _constant(value))
        copy.__globals__.update(scope)
        for name, cell in zip(copy.__code__.co_freevars, copy.__closure__ or (), strict=True):
            cell.cell_contents = scope.get(name)
    return copies[id(code.function)]


def result_type(function: Any, arguments: Sequence[Any]) -> Any:
    """Compile a function for these argument types."""
    function.compile(tuple(arguments))
    return function.overloads[tuple(arguments)].signature.return_type


def _explain(code: UserCode, error: Exception) -> str:
    report = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    cause = type(error).__name__
    for pattern, words in _CAUSES.items():
        if match := re.search(pattern, report):
            cause = match.expand(words)
            break
    filename, line = code.function.__code__.co_filename, code.function.__code__.co_firstlineno
    files = {helper.__code__.co_filename for helper in code.helpers}
    for named, number in re.findall(r'(?:File "| at )(.+?)(?:", line | \()(\d+)', report):
        if own := [file for file in files if file.endswith(named.lstrip("./"))]:
            filename, line = own[0], int(number)
            break
    source = linecache.getline(filename, line).strip()
    return (
        f"{short_path(filename)}, line {line}: {code.name} cannot be compiled: "
        f"{shorten(cause.strip().rstrip('.'), 200)}."
        + (f" The line: {shorten(source)}" if source else "")
    )


@contextlib.contextmanager
def compiling(code: UserCode) -> Iterator[None]:
    _log.info("Compiling %s.", code.name)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", numba.NumbaWarning)
            warnings.simplefilter("ignore", numba.NumbaPendingDeprecationWarning)
            yield
    except PlayoutError:
        raise
    except Exception as error:  # Numba raises many kinds, not all of them its own
        raise InputError(_explain(code, error)) from error
