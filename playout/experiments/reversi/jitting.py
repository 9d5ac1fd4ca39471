"""Compile a user's evaluation with Numba, and explain briefly when that fails."""

import contextlib
import inspect
import linecache
import logging
import re
import types
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numba
import numpy as np

from playout.errors import InputError, PlayoutError, shorten
from playout.kernels.jit import checked, routine
from playout.programs.reach.code import UserCode
from playout.programs.reach.helpers import fixed_signatures, plain, references
from playout.support.blame import short_path
from playout.support.ownership import is_users

_log = logging.getLogger("playout")
_LONGEST_TUPLE = 1000  # that Numba takes

# Numba's reports, from the most telling down, each with plainer words for an evaluation.
_CAUSES = {
    r"NameError: (name '\w+' is not defined)": r"\1",
    r"Untyped global name '(\w+)'": r"\1 cannot be used in compiled code. For a global dict or "
    "object, use tuples, arrays or plain constants",
    r"yield in a closure": "a generator expression is not supported. Put it in [ ]",
    r">>> (?:mul|setitem)\(UniTuple|Unknown attribute '\w+' of type UniTuple": "a global list is a "
    "tuple here. Make a list of it first, with list(...)",
    r"Can't unify return type": "its return statements give different types, or one is missing",
    r"Cannot unify (.+?) and (.+?) for '([^.']+)": r"\3 is sometimes \1 and sometimes \2",
    r">>> setitem\(readonly": "a global or a parameter is read-only. Change a .copy() of it",
    r">>> i?(?:and_?|or_?|xor|[lr]shift)\(.*float64": "a bit operation got a float, as when "
    "uint64 meets a plain integer. Write np.uint64(1) for 1",
    r">>> (.*)": r"Numba has no \1",
    r"(?m)^(?!Failed in |\s*$)(.*)": r"\1",
}


def _constant(value: Any) -> Any:
    """Numba cannot freeze a global list. A tuple acts like one, or else fails to compile."""
    if not isinstance(value, list):
        return value
    if len(value) > _LONGEST_TUPLE:
        return np.array(value)
    mixed = {type(item) for item in value} == {int, float}
    return tuple(map(float if mixed else _constant, value))


@routine
def _silent(*values: Any) -> None:
    """Stands in for `print`."""


def _copy(function: types.FunctionType) -> types.FunctionType:
    """A copy with its own globals and closure, and no keyword-only arguments to trip Numba."""
    code, keywords = function.__code__, function.__kwdefaults__ or {}
    count = code.co_argcount + code.co_kwonlyargcount
    defaults = list(function.__defaults__ or ())
    for name in code.co_varnames[code.co_argcount : count]:
        if defaults or name in keywords:
            defaults.append(keywords.get(name))
    cells = tuple(types.CellType() for _ in code.co_freevars)
    code = code.replace(co_argcount=count, co_kwonlyargcount=0)
    # Numba finds a recursive callee by its module, which a worker may not have.
    scope = function.__globals__ | {"__name__": __name__, "print": _silent}
    return types.FunctionType(code, scope, None, tuple(defaults), cells)


def jitted(code: UserCode) -> Any:
    """Give a lazily compiled copy of the function, whose helpers are compiled copies too."""
    home = code.function.__code__.co_filename
    copies = {id(helper): checked(_copy(helper)) for helper in code.helpers}
    signatures = {}

    for helper in code.helpers:
        copy = copies[id(helper)].py_func
        scope: dict[str, Any] = {}
        for path, value, _ in references(helper):
            signatures[id(plain(value))] = fixed_signatures(value)
            holder = scope
            for name in path[:-1]:
                holder = vars(holder[name]) if getattr(holder.get(name), "_copied", False) else {}
            if inspect.ismodule(value) and is_users(value, home):
                stand_in = holder.setdefault(path[-1], types.ModuleType(value.__name__))
                stand_in._copied = True
            else:
                holder[path[-1]] = copies.get(id(plain(value)), _constant(value))
        copy.__globals__.update(scope)
        for name, cell in zip(copy.__code__.co_freevars, copy.__closure__ or (), strict=True):
            cell.cell_contents = scope.get(name)
    for helper in reversed(code.helpers):
        for signature in signatures.get(id(helper), ()):
            copies[id(helper)].compile(signature)
        if signatures.get(id(helper)):
            copies[id(helper)].disable_compile()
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
        + (f" The line: {shorten(source)}." if source else "")
    )


@contextlib.contextmanager
def compiling(code: UserCode) -> Iterator[None]:
    code.refuse_uncompilable()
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
