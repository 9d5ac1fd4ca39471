"""Code as a text that has no comments, docstrings or layout, and that every Python agrees on."""

import ast
import copy
import itertools
import types
from collections.abc import Iterator
from typing import Any

from playout.support.sources import bytecode, definition

_IGNORED_FIELDS = ("ctx", "is_lazy", "kind", "returns", "type_comment", "type_ignores")


def _is_idle(node: Any) -> bool:
    """A docstring, or another statement that does nothing."""
    is_constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_constant or isinstance(node, ast.Pass)


def _is_playouts(decorator: ast.expr) -> bool:
    name = ast.unparse(decorator).partition("(")[0]
    return name == "experiment" or name.startswith("playout.")


def _merged(pieces: list[ast.expr]) -> Iterator[Any]:
    """Versions of Python split the fixed text of an f-string differently."""
    for is_text, group in itertools.groupby(pieces, lambda piece: isinstance(piece, ast.Constant)):
        if not is_text:
            yield from group
        elif text := "".join(vars(piece)["value"] for piece in group):
            yield text


def _fields(node: ast.AST) -> Iterator[tuple[str, Any]]:
    """A node's fields without the empty ones, as which the fields of a later Python appear."""
    for name, value in sorted(ast.iter_fields(node)):
        if isinstance(node, ast.JoinedStr):
            value = list(_merged(value))
        elif name == "decorator_list":
            value = [each for each in value if not _is_playouts(each)]
        elif isinstance(value, list):
            value = [each for each in value if not _is_idle(each)]
        if name not in _IGNORED_FIELDS and value not in (None, []):
            yield name, value


def canonical(tree: ast.AST) -> str:
    words: list[str] = []
    pending: list[Any] = [tree]
    for item in pending:
        if isinstance(item, ast.AST):
            fields = dict(_fields(item))
            words.append(f"{type(item).__name__}({','.join(fields)})")
            pending += fields.values()
        elif isinstance(item, list):
            words.append(f"[{len(item)}]")
            pending += item
        else:
            words.append(hex(item) if type(item) is int else ascii(item))
    return " ".join(words)


def function_text(code: types.CodeType) -> str:
    """Give a function's text without defaults and decorators, which the live one tells of."""
    if (node := copy.copy(definition(code))) is None:
        return bytecode(code)
    node.args = copy.copy(node.args)
    node.args.defaults, node.args.kw_defaults = [], []
    if not isinstance(node, ast.Lambda):
        node.decorator_list = []
    return canonical(node)
