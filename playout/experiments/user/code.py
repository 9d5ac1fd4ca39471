"""A user's function together with all that it refers to, and a fingerprint of the whole."""

import ast
import dis
import hashlib
import inspect
import os
import sys
import textwrap
import types
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from playout.errors import InputError
from playout.experiments.inputs.files import is_users, short_path

_OUTSIDE_RANDOMNESS = ("random", "numpy.random", "secrets", "uuid", "time", "os.urandom")


def plain(item: Any) -> Any:
    """The function inside a Numba dispatcher or a Playout experiment, or else the item itself."""
    inner = getattr(item, "py_func", None) if callable(item) else None
    return plain(inner) if inspect.isfunction(inner) else item


def is_own(item: Any, home: str) -> bool:
    """Whether a function or module is the user's, and so is compiled and fingerprinted."""
    filename: str | None
    if inspect.isfunction(item):
        filename = item.__code__.co_filename
    else:
        filename = getattr(item, "__file__", None) if inspect.ismodule(item) else None
    return filename is not None and (filename == home or is_users(filename))


def references(function: types.FunctionType) -> Iterator[tuple[list[str], Any, int]]:
    """Each outside name that the function reads: its dotted path, its value and the line."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    closure = {name: cell.cell_contents for name, cell in cells}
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


def _origin(value: Any) -> str:
    """The dotted name of a module, or of the module that a function or object comes from."""
    if inspect.ismodule(value):
        return value.__name__
    owner = getattr(value, "__self__", value)
    if inspect.ismodule(owner) and owner.__name__ in ("posix", "nt"):
        return f"os.{value.__name__}"
    return str(getattr(owner, "__module__", None) or getattr(owner, "__name__", ""))


def _refuse_randomness(name: str, value: Any, place: str) -> None:
    if f"{_origin(value)}.".startswith(tuple(f"{source}." for source in _OUTSIDE_RANDOMNESS)):
        raise InputError(
            f"{place}: {name} is randomness from outside rng. It ignores the seed, so no trial "
            "could be repeated. In an experiment, draw from rng, as in rng.random() or rng.die(6). "
            "In a bot, leave it out."
        )


def fixed_signatures(item: Any) -> list[Any]:
    """Those that the user gave to `njit`."""
    return [] if getattr(item, "_can_compile", True) else list(item.nopython_signatures)


def _source(function: types.FunctionType) -> str:
    """The code without comments, docstring, decorators or layout."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    except (OSError, SyntaxError):
        tree = None
    if not isinstance(tree, ast.FunctionDef) or tree.name != function.__code__.co_name:
        return _bytecode(function.__code__)
    tree.decorator_list = []
    tree.body = tree.body[1:] if ast.get_docstring(tree) and len(tree.body) > 1 else tree.body
    return ast.unparse(tree)


def _bytecode(code: types.CodeType) -> str:
    constants = [_bytecode(c) if inspect.iscode(c) else repr(c) for c in code.co_consts]
    return repr((code.co_code, constants, code.co_names))


def _describe(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return repr((value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()))
    if isinstance(value, np.generic):
        return f"{value.dtype}:{value.item()!r}"
    if isinstance(value, tuple | list):
        return repr([getattr(value, "_fields", ()), *map(_describe, value)])
    if isinstance(value, type):
        members = {name: member.value for name, member in getattr(value, "__members__", {}).items()}
        shape = [getattr(value, name, None) for name in ("_fields", "_field_defaults")]
        return repr((value.__name__, shape, members))
    return value.__name__ if hasattr(value, "__name__") else repr(value)


@dataclass(frozen=True)
class UserCode:
    name: str
    fingerprint: str
    function: types.FunctionType = field(compare=False)
    helpers: tuple[types.FunctionType, ...] = field(compare=False)  # the function itself first

    @classmethod
    def of(cls, function: Any) -> "UserCode":
        function = plain(function)
        if not inspect.isfunction(function):
            raise InputError(f"{function!r:.80} is not a plain function. Define it with def.")
        helpers, facts = [function], []
        for helper in helpers:
            defaults = [*(helper.__defaults__ or ()), *(helper.__kwdefaults__ or {}).items()]
            facts += [source := _source(helper), _describe(defaults)]
            if ".flat[" in source:
                raise InputError(
                    f"{helper.__name__} indexes .flat, which is unchecked. Use .ravel()"
                )
            used = {".".join(path): (found, line) for path, found, line in references(helper)}
            for name, (found, line) in sorted(used.items()):
                _refuse_randomness(
                    name, found, f"{short_path(helper.__code__.co_filename)}, line {line}"
                )
                value = plain(getattr(found, "_dispatcher", found))  # also inside a vectorised one
                if inspect.isfunction(value) and is_own(value, function.__code__.co_filename):
                    if value not in helpers:
                        helpers.append(value)
                    facts.append(
                        f"{name} is helper {helpers.index(value)} {fixed_signatures(found)}"
                    )
                elif not inspect.ismodule(value):
                    facts.append(f"{name}={_describe(value)}")
        digest = hashlib.sha256("\n".join(facts).encode()).hexdigest()[:16]
        return cls(function.__name__, digest, function, tuple(helpers))

    @property
    def reference(self) -> str | None:
        """How the command line names it, if a file holds it."""
        filename = self.function.__code__.co_filename
        return f"{short_path(filename)}:{self.name}" if os.path.isfile(filename) else None

    def modules(self) -> list[types.ModuleType]:
        """The user's modules that the code lives in or uses. They travel to workers by value."""
        home = self.function.__code__.co_filename
        values = [*self.helpers, *(v for h in self.helpers for _, v, _ in references(h))]
        found = [v if inspect.ismodule(v) else sys.modules.get(_origin(v)) for v in values]
        return [module for module in dict.fromkeys(found) if module and is_own(module, home)]
