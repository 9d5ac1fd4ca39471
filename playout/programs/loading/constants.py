"""Edit a script so that a constant has the value that the user gave, wherever it is set."""

import ast
from collections.abc import Collection, Iterator
from typing import Any

from playout.inputs.script import VALUE_OF
from playout.programs.loading import outline
from playout.programs.loading.outline import bound

GIVEN = "_playout_given_"  # starts the name of a global that holds a given value
_COPIED = {ast.List: "list", ast.ListComp: "list", ast.Dict: "dict", ast.DictComp: "dict"}


def _parsed(text: str, place: ast.AST) -> ast.stmt:
    (statement,) = ast.parse(text).body
    for node in ast.walk(statement):
        ast.copy_location(node, place)
    return statement


def is_update(node: ast.AST, name: str) -> bool:
    """Whether it works the name's new value out from its old one."""
    if isinstance(node, ast.AugAssign):
        return name in bound(node)
    is_assignment = isinstance(node, outline.ASSIGNMENTS) and name in bound(node)
    return is_assignment and name in outline.read(ast.walk(node))


class Editor:
    """A variable that is updated as the script goes keeps doing so, from the given start."""

    def __init__(self, tree: ast.Module, names: Collection[str], prefix: str = "") -> None:
        """`prefix` goes before a name among the parameters, as in `engine.`."""
        self._prefix = prefix
        self._names, self._is_used_in_functions = names, set[str]()
        starts = {name: outline.assignments(tree, name) for name in names}
        self._starts = {name: {ast.dump(node) for node in starts[name]} for name in names}
        self._updated = {n for n in names if any(is_update(node, n) for node in ast.walk(tree))}

    def first_statements(self, place: ast.AST) -> Iterator[ast.stmt]:
        """Call it last. They give each name its value before anything else runs."""
        for name in self._names:
            if not self._starts[name]:
                yield _parsed(f"{name} = {VALUE_OF}({self._prefix + name!r})", place)
            if name in self._is_used_in_functions:
                yield _parsed(f"{GIVEN}{name} = {VALUE_OF}({self._prefix + name!r})", place)

    def for_loop(self, node: ast.stmt) -> list[ast.stmt]:
        """What follows the setting of a loop's variables."""
        place = ast.copy_location(ast.Pass(), node)
        return [self._setting(name, place, True) for name in sorted(bound(node) & {*self._names})]

    def edited(
        self, node: ast.stmt, *, is_set_up: bool, keeps_updates: bool = False, is_late: bool = False
    ) -> list[ast.stmt]:
        """The edited statement. In set-up every assignment gives way. A late one runs in trials."""
        if keeps_updates and any(is_update(node, name) for name in self._names):
            return [node]
        return self._edit(node, set(self._names), is_set_up, False, is_late)

    def _edit(
        self, node: Any, names: set[str], is_set_up: bool, in_loop: bool, is_late: bool
    ) -> list[ast.stmt]:
        if isinstance(node, (*outline.ASSIGNMENTS, ast.AugAssign)) and node.value:
            held = [
                n for n in sorted(bound(node) & names) if self._holds(n, node, is_set_up, in_loop)
            ]
            is_replaced = held and (outline.is_alone(node) or outline.asks(node))
            kept: list[ast.stmt] = [] if is_replaced else [node]
            return [*kept, *(self._setting(name, node, is_late) for name in held)]
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            is_set_up, in_loop, is_late = False, False, True
            names = outline.declared_global(node) & set(self._names)
            if isinstance(node, ast.ClassDef):
                names = set()
        in_loop |= isinstance(node, ast.For | ast.While)
        for part in {"body", "orelse", "finalbody", "handlers", "cases"} & set(node._fields):
            edits = (self._edit(n, names, is_set_up, in_loop, is_late) for n in getattr(node, part))
            setattr(node, part, [each for edit in edits for each in edit])
        if isinstance(node, ast.For):
            node.body[:0] = [self._setting(n, node, is_late) for n in bound(node.target) & names]
        return [node]

    def _holds(self, name: str, node: ast.stmt, is_set_up: bool, in_loop: bool) -> bool:
        is_start = ast.dump(node) in self._starts[name]
        return is_set_up or is_start or not (name in self._updated or in_loop)

    def _setting(self, name: str, node: ast.stmt, is_late: bool) -> ast.stmt:
        """Code that is compiled reads a global, and does not call back for the value."""
        if not is_late:
            return _parsed(f"{name} = {VALUE_OF}({self._prefix + name!r})", node)
        self._is_used_in_functions.add(name)
        copier = _COPIED.get(type(getattr(node, "value", None)), "")
        return _parsed(f"{name} = {copier}({GIVEN}{name})", node)


def in_whole_file(tree: ast.Module, names: Collection[str], prefix: str = "") -> ast.Module:
    editor = Editor(tree, names, prefix)
    tree.body = [each for node in tree.body for each in editor.edited(node, is_set_up=False)]
    outline.put_first(tree, list(editor.first_statements(ast.parse("0").body[0])))
    return tree


def without_overrides(tree: ast.Module, names: Collection[str]) -> ast.Module:
    """Make `engine.SIZE = 3` assign what that already is, if it is given as a constant."""
    ends = {tuple(name.split(".")[-2:]) for name in names if "." in name}
    for node in ast.walk(tree):
        if (
            isinstance(node, ast.Assign)
            and tuple(ast.unparse(node.targets[0]).split(".")[-2:]) in ends
        ):
            node.value = _parsed(ast.unparse(node.targets[0]), node).value  # type: ignore[attr-defined]
    return tree
