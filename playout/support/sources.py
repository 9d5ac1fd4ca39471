"""The source of a function that is loaded."""

import __future__

import ast
import collections
import contextlib
import copy
import functools
import hashlib
import inspect
import linecache
import types
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeGuard

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_HOME = Path(__file__).parent.parent
_TAG = "definition "  # no identifier, so no argument of the user's starts with it
_edited: collections.deque[tuple[str, ast.Module]] = collections.deque(maxlen=32)


def note_edited(filename: str, tree: ast.Module) -> None:
    """Say that code under this file's name was compiled from a tree that differs from its text."""
    _edited.appendleft((filename, tree))


def written(text: str) -> types.CodeType:
    """Compile a text that no file holds, under a name by which its source can be found."""
    filename = f"<written {hashlib.sha256(text.encode()).hexdigest()[:12]}>"
    linecache.cache[filename] = len(text), None, text.splitlines(True), filename
    return compile(text, filename, "exec", dont_inherit=True)


def passed_on(signature: inspect.Signature) -> str:
    """Write the arguments with which a function hands all of its own to another."""
    kinds = inspect.Parameter
    forms: dict[Any, str] = {
        kinds.VAR_POSITIONAL: "*{0}",
        kinds.KEYWORD_ONLY: "{0}={0}",
        kinds.VAR_KEYWORD: "**{0}",
    }
    return ", ".join(forms.get(p.kind, "{0}").format(p.name) for p in signature.parameters.values())


def nested(code: types.CodeType) -> list[types.CodeType]:
    """The code, and that of the functions, classes and comprehensions within it."""
    codes = [code]
    for each in codes:
        codes += [constant for constant in each.co_consts if inspect.iscode(constant)]
    return codes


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


def _twin(node: Any) -> Any:
    """Unlike `deepcopy`, it also copies a node twice that the tree holds twice."""
    if isinstance(node, list):
        return list(map(_twin, node))
    if not isinstance(node, ast.AST):
        return node
    twin = copy.copy(node)
    for name, part in ast.iter_fields(node):
        setattr(twin, name, _twin(part))
    return twin


@functools.lru_cache(64)
def _definitions(
    text: str | bytes | ast.Module, flags: int, piecemeal: bool
) -> dict[str, list[tuple[int, Definition]]]:
    """The functions in a text, each with its first line, by the bytecode that they compile to."""
    found: dict[str, list[tuple[int, Definition]]] = {}
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(SyntaxError, ValueError):
        tree = text if isinstance(text, ast.Module) else ast.parse(text)
        tagged = _twin(tree)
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


def _texts(filename: str) -> Iterator[str | bytes | ast.Module]:
    with contextlib.suppress(OSError, ValueError):
        yield Path(filename).read_bytes()
    yield "".join(linecache.getlines(filename))  # a notebook's cell, or the file as it once was
    yield from [tree for name, tree in _edited if name == filename]


@functools.cache
def _by_first_line(filename: str) -> dict[int, Definition]:
    """A file's functions by their first lines. Of several on one line, it is the outermost."""
    nodes = ast.walk(ast.parse(Path(filename).read_bytes()))
    found = [node for node in nodes if isinstance(node, Definition)]
    return {[*getattr(n, "decorator_list", ()), n][0].lineno: n for n in reversed(found)}


def definition(code: types.CodeType) -> Definition | None:
    """The source of the code. A file may have been edited since, so it must compile to the code."""
    if Path(code.co_filename).is_relative_to(_HOME):  # Playout's own files need no such care
        return _by_first_line(code.co_filename).get(code.co_firstlineno)
    flags, wanted = code.co_flags & __future__.annotations.compiler_flag, bytecode(code)
    for text in _texts(code.co_filename):
        for piecemeal in (False, True):
            if found := _definitions(text, flags, piecemeal).get(wanted):
                return min(found, key=lambda each: abs(each[0] - code.co_firstlineno))[1]
    return None


def is_main_guard(node: ast.AST) -> TypeGuard[ast.If]:
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"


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
