"""The fingerprint of release 1.0.0. Run folders hold it, so what this gives must never change."""

import ast
import hashlib
import inspect
import textwrap
import types
from typing import Any

import numpy as np

from playout.programs.reach.helpers import fixed_signatures, plain, references
from playout.support.ownership import is_users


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


def first_fingerprint(function: types.FunctionType) -> str:
    helpers, facts = [function], []
    for helper in helpers:
        defaults = [*(helper.__defaults__ or ()), *(helper.__kwdefaults__ or {}).items()]
        facts += [_source(helper), _describe(defaults)]
        used = {".".join(path): found for path, found, _ in references(helper)}
        for name, found in sorted(used.items()):
            value = plain(getattr(found, "_dispatcher", found))  # also inside a vectorised one
            if inspect.isfunction(value) and is_users(value, function.__code__.co_filename):
                if value not in helpers:
                    helpers.append(value)
                facts.append(f"{name} is helper {helpers.index(value)} {fixed_signatures(found)}")
            elif not inspect.ismodule(value):
                facts.append(f"{name}={_describe(value)}")
    return hashlib.sha256("\n".join(facts).encode()).hexdigest()[:16]
