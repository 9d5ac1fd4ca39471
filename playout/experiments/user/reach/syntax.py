"""Code as a text that has no comments, docstrings or layout, and that every Python agrees on."""

import __future__

import ast
import contextlib
import copy
import functools
import inspect
import itertools
import linecache
import types
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from playout.experiments.user.reach.mentions import nested

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_IGNORED_FIELDS = ("ctx", "kind", "returns", "type_comment", "type_ignores")
_TAG = "definition "  # no identifier, so no argument of the user's starts with it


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
    """Without the empty ones, as which the fields of a later Python appear."""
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


def _constant(value: Any) -> Any:
    if inspect.iscode(value):
        return bytecode(value)
    if isinstance(value, frozenset):
        return sorted(map(ascii, value))
    return hex(value) if type(value) is int else ascii(value)


def bytecode(code: types.CodeType) -> str:
    """All that decides what the code does, in this version of Python."""
    names = code.co_name, code.co_names, code.co_varnames, code.co_freevars
    counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount
    stars = code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
    constants = [_constant(value) for value in code.co_consts]
    return ascii((code.co_code, code.co_exceptiontable, constants, names, counts, stars))


def _compiled(tree: ast.Module, flags: int, piecemeal: bool) -> list[types.CodeType]:
    """A notebook compiles each statement by itself, which gives other bytecode."""
    flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    pieces = [ast.Module([statement], []) for statement in tree.body] if piecemeal else [tree]
    return [c for p in pieces for c in nested(compile(p, "", "exec", flags, dont_inherit=True))]


@functools.lru_cache(64)
def _definitions(
    text: str | bytes, flags: int, piecemeal: bool
) -> dict[str, list[tuple[int, Definition]]]:
    """The functions in a text, each with its first line, by the bytecode that they compile to."""
    found: dict[str, list[tuple[int, Definition]]] = {}
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(SyntaxError, ValueError):
        tree, tagged = ast.parse(text), ast.parse(text)
        # In a twin of the tree, an extra argument tells which node each code object comes from.
        nodes: dict[str, Definition] = {}
        for node, twin in list(zip(ast.walk(tree), ast.walk(tagged), strict=True)):
            if isinstance(node, Definition) and isinstance(twin, Definition):
                nodes[tag := f"{_TAG}{len(nodes)}"] = node
                twin.args.kwonlyargs.append(ast.copy_location(ast.arg(tag), twin))
                twin.args.kw_defaults.append(None)
        codes = _compiled(tree, flags, piecemeal), _compiled(tagged, flags, piecemeal)
        for code, twin_code in zip(*codes, strict=True):
            for tag in nodes.keys() & twin_code.co_varnames:
                found.setdefault(bytecode(code), []).append((code.co_firstlineno, nodes[tag]))
    return found


def _texts(filename: str) -> Iterator[str | bytes]:
    with contextlib.suppress(OSError, ValueError):
        yield Path(filename).read_bytes()
    yield "".join(linecache.getlines(filename))  # a notebook's cell, or the file as it once was


def definition(code: types.CodeType) -> Definition | None:
    """The source of the code. A file may have been edited since, so it must compile to the code."""
    flags, wanted = code.co_flags & __future__.annotations.compiler_flag, bytecode(code)
    for text in _texts(code.co_filename):
        for piecemeal in (False, True):
            if found := _definitions(text, flags, piecemeal).get(wanted):
                return min(found, key=lambda each: abs(each[0] - code.co_firstlineno))[1]
    return None


def function_text(code: types.CodeType) -> str:
    """Without defaults and decorators: what they gave is known from the live function."""
    if (node := copy.copy(definition(code))) is None:
        return bytecode(code)
    node.args = copy.copy(node.args)
    node.args.defaults, node.args.kw_defaults = [], []
    if not isinstance(node, ast.Lambda):
        node.decorator_list = []
    return canonical(node)


def imported_names(tree: ast.AST) -> Iterator[str]:
    """The dotted name of all that may be a module, with the dots of a relative import."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = "." * node.level + (f"{node.module}." if node.module else "")
            yield from (start + alias.name for alias in node.names)


def sibling_files(name: str, folder: Path) -> Iterator[Path]:
    """The files in a folder that importing this dotted name runs."""
    for part in name.split("."):
        folder /= part
        files = folder.with_name(f"{part}.py"), folder / "__init__.py"
        yield from (file for file in files if file.is_file())
