"""The user's functions that a function calls by name, as the compiler sees them."""

import dis
import inspect
import types
from collections.abc import Iterator
from typing import Any

from playout.experiments.user.reach.mentions import MISSING, cell_value
from playout.support.blame import is_users


def plain(item: Any) -> Any:
    """The function inside a Numba dispatcher or a Playout experiment, or else the item itself."""
    inner = getattr(item, "py_func", None) if callable(item) else None
    return plain(inner) if inspect.isfunction(inner) else item


def is_own(item: Any, home: str) -> bool:
    """Whether a function or module is the user's, and so is compiled."""
    filename: str | None
    if inspect.isfunction(item):
        filename = item.__code__.co_filename
    else:
        filename = getattr(item, "__file__", None) if inspect.ismodule(item) else None
    return filename is not None and (filename == home or is_users(filename))


def references(function: types.FunctionType) -> Iterator[tuple[list[str], Any, int]]:
    """Each outside name that the function reads: its dotted path, its value and the line."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    closure = {name: held for name, cell in cells if (held := cell_value(cell)) is not MISSING}
    scopes = {"LOAD_GLOBAL": function.__globals__, "LOAD_DEREF": closure}
    codes = [function.__code__]
    for code in codes:
        codes += [constant for constant in code.co_consts if inspect.iscode(constant)]
        path: list[str] = []
        value: Any = None
        for step in dis.get_instructions(code):
            if step.argval in scopes.get(step.opname, ()):
                path, value = [step.argval], scopes[step.opname][step.argval]
            elif step.opname in ("LOAD_ATTR", "LOAD_METHOD") and inspect.ismodule(value):
                path, value = [*path, step.argval], getattr(value, step.argval, None)
            else:
                value = value if step.opname == "EXTENDED_ARG" else None
                continue
            yield path, value, getattr(step.positions, "lineno", None) or code.co_firstlineno


def fixed_signatures(item: Any) -> list[Any]:
    """Those that the user gave to `njit`."""
    return [] if getattr(item, "_can_compile", True) else list(item.nopython_signatures)
