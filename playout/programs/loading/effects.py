"""Which of a script's names a statement may read or change, through the functions that it calls.

All goes by names, so methods of one name count as one. In doubt, a statement has the effect.
"""

import ast
import functools
from collections.abc import Collection, Iterable, Iterator

from playout.programs.loading import outline
from playout.programs.loading.outline import DEFINITIONS, bound, now, read

SEEDS = "<seeds>"  # stands for the states of the global generators
_VIEWS = "enumerate", "zip", "reversed", "sorted", "list", "values", "items", "get", "choice"
_SHOWING = "print", "debug", "info", "warning", "trace", "write", "writerow"


def root_of(node: ast.AST) -> str:
    """`world` for `world.grid[x].cell()`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Starred | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def _sources(value: ast.AST) -> set[str]:
    """The names of which a value may be a part, or hold parts."""
    if isinstance(value, ast.Tuple | ast.List):
        return {name for item in value.elts for name in _sources(item)}
    if isinstance(value, ast.Call):
        parts = [*value.args, *([value.func] if isinstance(value.func, ast.Attribute) else [])]
        is_view = outline.last_name(value.func) in _VIEWS
        return {name for part in parts if is_view for name in _sources(part)}
    return {root_of(value)} - {""}


def aliases_in(nodes: Iterable[ast.AST]) -> dict[str, set[str]]:
    """For each name, those that a change through it may reach."""
    found: dict[str, set[str]] = {}
    for node in nodes:
        if isinstance(node, ast.Assign):
            targets, value = node.targets, node.value
        elif isinstance(node, ast.For | ast.comprehension):
            targets, value = [node.target], node.iter
        else:
            continue
        for name in {name for target in targets for name in bound(target)}:
            found.setdefault(name, set()).update(_sources(value))
    return found


def _closure(names: Iterable[str], following: dict[str, set[str]]) -> set[str]:
    found = set(names)
    while more := {each for name in found for each in following.get(name, ())} - found:
        found |= more
    return found


def is_shown(node: ast.AST) -> bool:
    """Whether it is a statement that only prints or logs."""
    call = node.value if isinstance(node, ast.Expr) else None
    return isinstance(call, ast.Call) and outline.last_name(call.func) in _SHOWING


def _bearing(node: ast.AST) -> Iterator[ast.AST]:
    """All within a node, without what is only shown, and without tallies that are only added to."""
    yield node
    children = [] if is_shown(node) else list(ast.iter_child_nodes(node))
    if isinstance(node, ast.AugAssign):
        children = [node.value]
    elif isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call):
        is_tally = outline.last_name(call.func) in ("append", "add", "extend")
        children = list(call.args) if is_tally else children
    for child in children:
        yield from _bearing(child)


class Effects:
    def __init__(self, tree: ast.Module, siblings: Collection[str], function: str) -> None:
        """What `function` itself changes is left out: that is state between calls."""
        self._function = function
        self._bodies: dict[str, list[ast.FunctionDef]] = {}
        self._libraries: set[str] = set()
        self._borrowed: set[str] = set()  # from the user's other files, which count as one whole
        self._mentions: dict[str, set[str]] = {}
        self._bearings: dict[str, set[str]] = {}
        for node in ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    is_own = (getattr(node, "module", None) or alias.name) in siblings
                    (self._borrowed if is_own else self._libraries).update(bound(alias))
            elif isinstance(node, ast.FunctionDef):
                self._bodies.setdefault(node.name, []).append(node)
        for node in now(tree):
            if isinstance(node, DEFINITIONS):
                self._note(node.name, node)
            elif isinstance(node, ast.Assign):  # an object brings the code of its class
                for name in {root_of(target) for target in node.targets}:
                    self._note(name, node.value, only=outline.code_names(tree))
        for name in self._borrowed:
            self._mentions[name] = self._bearings[name] = self._borrowed
        self._changes = functools.cache(self._changes_of)
        self._open: set[str] = set()

    def _note(self, name: str, node: ast.AST, only: Collection[str] | None = None) -> None:
        free = outline.free_names(node)
        if only is not None and not any(isinstance(n, ast.Lambda) for n in ast.walk(node)):
            free &= set(only)
        self._mentions.setdefault(name, set()).update(free)
        self._bearings.setdefault(name, set()).update(free & read(_bearing(node)))

    def needed_by(self, names: Iterable[str]) -> set[str]:
        """These names, and all that their code mentions."""
        return _closure(names, self._mentions)

    def bearing_on(self, names: Iterable[str]) -> set[str]:
        """These names, and all on which the results of their code may depend."""
        return _closure(names, self._bearings)

    def reads(self, node: ast.AST) -> set[str]:
        """When it runs. The body of a function that it defines does not run yet."""
        if isinstance(node, ast.FunctionDef):
            parts: list[ast.AST] = [*node.decorator_list, node.args, node.returns or ast.Pass()]
            return self.needed_by(read(each for part in parts for each in ast.walk(part)))
        if isinstance(node, ast.ClassDef):
            members = [*node.bases, *node.decorator_list, *node.body]
            return {name for member in members for name in self.reads(member)}
        updated = {root_of(n.target) for n in now(node) if isinstance(n, ast.AugAssign)}
        calls = {SEEDS} if any(isinstance(n, ast.Call) for n in now(node)) else set()
        return self.needed_by(outline.free_names(node) | updated) | calls

    def writes(self, node: ast.AST, aliases: dict[str, set[str]]) -> set[str]:
        return bound(node) | _closure(self._changed_by(list(now(node))), aliases)

    def _changed_by(self, nodes: list[ast.AST]) -> set[str]:
        """The names whose values these nodes change in place, and the globals that they set."""
        names = {root_of(t) for n in nodes for t in outline.changed_in_place(n)}
        names -= {n.target.id for n in nodes if _is_plain_update(n)}  # type: ignore[attr-defined]
        for node in nodes:
            if isinstance(node, ast.Call):
                names |= self._changed_by_call(node)
            elif isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call):
                is_unknown = outline.last_name(call.func) not in self._bodies
                is_method = isinstance(call.func, ast.Attribute)
                if is_unknown and not is_shown(node):  # it is only there for some effect
                    names |= {root_of(call)} if is_method else {root_of(call)} & self._borrowed
        return names - self._libraries - {""}

    def _changed_by_call(self, call: ast.Call) -> set[str]:
        callee = outline.last_name(call.func)
        if callee == "seed" and root_of(call) in self._libraries:
            return {SEEDS}
        if callee == self._function or root_of(call) in self._libraries:
            return set()
        is_method = isinstance(call.func, ast.Attribute)
        if callee in self._mentions and callee not in self._bodies and not is_method:
            callee = "__init__"
        if callee in self._open:
            return set()
        names, changes_first, changes_others = self._changes(callee)
        arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
        first = [call.func] if is_method else arguments[: callee != "__init__"]
        changed = first * changes_first + arguments * changes_others
        return names | {name for each in changed for name in _sources(each)}

    def _changes_of(self, callee: str) -> tuple[set[str], bool, bool]:
        """The globals that a function changes, and whether it does its first or other arguments."""
        self._open.add(callee)
        names, changes_first, changes_others = set[str](), False, False
        for body in self._bodies.get(callee, ()):
            nodes, arguments = list(ast.walk(body))[1:], outline.arguments(body)
            changed = _closure(self._changed_by(nodes), aliases_in(nodes))
            names |= changed - outline.own_names(body) | outline.declared_global(body)
            changes_first |= bool(changed & set(arguments[:1]))
            changes_others |= bool(changed & set(arguments[1:]))
        self._open.remove(callee)
        return names, changes_first, changes_others


def _is_plain_update(node: ast.AST) -> bool:
    """Whether it is like `n += 1`, which rebinds the name and leaves its aliases alone."""
    if not isinstance(node, ast.AugAssign) or not isinstance(node.target, ast.Name):
        return False
    return not isinstance(node.value, ast.List | ast.ListComp | ast.Dict | ast.Set)
