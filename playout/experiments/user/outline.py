"""A script's top level, read without running it: its constants, and which part is the driver."""

import ast
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from playout.experiments.inputs.script import VALUE_OF

_DEFINITIONS = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef
_SCOPES = (*_DEFINITIONS, ast.Lambda)
_ASSIGNMENTS = ast.Assign, ast.AnnAssign
_BLIND_TO_ORDER = "set", "frozenset", "len", "sorted"


def _now(node: ast.AST) -> Iterator[ast.AST]:
    """A node and those within it that run with it, which a function's body does not."""
    yield node
    if not isinstance(node, _SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from _now(child)


def bound(node: ast.AST) -> set[str]:
    """The names that a statement gives a value."""
    names = set()
    for each in _now(node):
        if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store):
            names.add(each.id)
        elif isinstance(each, _DEFINITIONS):
            names.add(each.name)
        elif isinstance(each, ast.alias):
            names.add(each.asname or each.name.partition(".")[0])
    return names


def _read(nodes: Iterable[ast.AST]) -> set[str]:
    return {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}


def _in_calls(nodes: Iterable[ast.AST]) -> set[str]:
    """The names and methods that are called, or handed to a call."""
    inner = (each for node in nodes if isinstance(node, ast.Call) for each in ast.walk(node))
    return {getattr(each, "id", None) or getattr(each, "attr", "") for each in inner}


def asks(node: ast.AST) -> bool:
    """Whether it calls `input`."""
    return "input" in _read(n.func for n in _now(node) if isinstance(n, ast.Call))


def _is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"


def _callers(tree: ast.Module, name: str) -> set[str]:
    """The function, and all functions, methods and constructors that lead to it."""
    bodies: list[tuple[str, set[str]]] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.ClassDef):
            makers = (
                f for f in node.body if getattr(f, "name", "") in ("__init__", "__post_init__")
            )
            bodies += [(node.name, _in_calls(ast.walk(maker))) for maker in makers]
        elif isinstance(node, _DEFINITIONS):
            bodies.append((node.name, _in_calls(ast.walk(node))))
    found = {name}
    while more := {caller for caller, called in bodies if called & found} - found:
        found |= more
    return found


def globals_read(tree: ast.Module, skipped: Collection[str] = ()) -> set[str]:
    """The names that the functions and classes read, and do not set for themselves."""
    names: set[str] = set()
    for node in tree.body:
        if isinstance(node, _DEFINITIONS) and node.name not in skipped:
            inner = list(ast.walk(node))
            own = {n.arg for n in inner if isinstance(n, ast.arg)}
            own |= {n.id for n in inner if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
            own -= {name for n in inner if isinstance(n, ast.Global) for name in n.names}
            names |= _read(inner) - own
            names |= _read(
                each for n in inner if isinstance(n, ast.arguments) for each in ast.walk(n)
            )
    return names


def needed_by(tree: ast.Module, name: str) -> set[str]:
    """The globals that a function may need: all that are read outside its drivers."""
    return globals_read(tree, _callers(tree, name) - {name})


def _definitions(
    nodes: list[ast.stmt], known: set[str], needed: set[str], unusable: set[str]
) -> list[ast.stmt]:
    """Of a driver's statements, those that define something new without the driver's help."""
    needed, wanted = set(needed), []
    for node in reversed(nodes):
        is_import = isinstance(node, ast.Import | ast.ImportFrom)
        is_value = isinstance(node, _ASSIGNMENTS) and bound(node) & needed and not asks(node)
        if isinstance(node, _DEFINITIONS) or is_value or (is_import and bound(node) & needed):
            wanted.append(node)
            needed |= _read(ast.walk(node))
    kept, known = [], set(known)
    missing: set[str] = set()
    for node in nodes:
        uses = _read(_now(node)) & missing or _in_calls(_now(node)) & unusable
        if node in wanted and not uses and not bound(node) & known:
            kept.append(node)
            known |= bound(node)
        missing = (missing | bound(node)) - known
    return kept


def without_driver(tree: ast.Module, name: str) -> ast.Module:
    """Up to the first statement that calls the function, and then only the definitions.

    Statements that ask for input which no function needs are left out, with all that uses it.
    """
    callers, needed = _callers(tree, name), needed_by(tree, name)
    kept: list[ast.stmt] = []
    rest: list[ast.stmt] = []
    unanswered: set[str] = set()
    for place, node in enumerate(tree.body):
        if _is_main_guard(node):
            assert isinstance(node, ast.If)
            rest += node.body
            kept += node.orelse
        elif name not in bound(node) and _in_calls(_now(node)) & callers:
            rest += tree.body[place:]
            break
        elif (asks(node) and not bound(node) & needed) or _read(_now(node)) & unanswered:
            unanswered |= bound(node)
        else:
            kept.append(node)
    known = {each for node in kept for each in bound(node)}
    return ast.Module([*kept, *_definitions(rest, known, needed, callers)], [])


def definition(tree: ast.Module, name: str) -> ast.FunctionDef | None:
    found = [n for n in tree.body if isinstance(n, ast.FunctionDef) and n.name == name]
    return found[-1] if found else None


def may_define(tree: ast.Module, name: str) -> bool:
    return bool(bound(tree) & {name, "*"})


def arguments(function: ast.FunctionDef) -> list[str]:
    return [each.arg for each in ast.walk(function.args) if isinstance(each, ast.arg)]


def derived_defaults(function: ast.FunctionDef) -> set[str]:
    """The arguments whose defaults are worked out from other names."""
    found = function.args
    pairs = [
        *zip(reversed(found.posonlyargs + found.args), reversed(found.defaults), strict=False),
        *zip(found.kwonlyargs, found.kw_defaults, strict=True),
    ]
    return {each.arg for each, default in pairs if default and _read(ast.walk(default))}


def may_take_stream(function: ast.FunctionDef, given: Collection[str]) -> bool:
    """By its first argument, before the file is loaded."""
    if not (positional := [*function.args.posonlyargs, *function.args.args]):
        return False
    first, has_default = positional[0], len(function.args.defaults) == len(positional)
    if first.arg == "rng" or first.annotation:
        said = ast.unparse(first.annotation) if first.annotation else ""
        return first.arg == "rng" or "Rng" in said or "Generator" in said
    return not has_default and first.arg not in given


def variables(tree: ast.Module) -> set[str]:
    """The names that a whole script may have set by its end."""
    declared = {
        name for node in ast.walk(tree) if isinstance(node, ast.Global) for name in node.names
    }
    return declared | {
        n.id for n in _now(tree) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
    }


def unconditional(tree: ast.Module) -> set[str]:
    """The names that a whole script surely assigns."""
    return {name for node in tree.body if isinstance(node, _ASSIGNMENTS) for name in bound(node)}


def assignments(tree: ast.Module, name: str) -> list[ast.Assign | ast.AnnAssign]:
    """Those that set a constant: any at the top or from `input`, or else the first."""
    setting = [
        n for n in _now(tree) if isinstance(n, _ASSIGNMENTS) and n.value and name in bound(n)
    ]
    top = list(tree.body)
    for node in tree.body:
        if isinstance(node, ast.If) and _is_main_guard(node):
            top += node.body
    chosen = [n for n in setting if asks(n) or (n in top and name not in _read(ast.walk(n)))]
    return chosen or setting[:1]


def constants(tree: ast.Module) -> set[str]:
    """The names that the module assigns, or leaves to its driver."""
    assigned = {
        name for node in _now(tree) if isinstance(node, _ASSIGNMENTS) for name in bound(node)
    }
    looped = {
        name for node in _now(tree) if isinstance(node, ast.For) for name in bound(node.target)
    }
    return assigned | (looped & globals_read(tree))


def literal(tree: ast.Module, name: str, otherwise: Any) -> Any:
    """A constant's value, if it is written out."""
    for node in assignments(tree, name)[-1:]:
        if _is_alone(node) and node.value:
            try:
                return ast.literal_eval(node.value)
            except (ValueError, TypeError):
                pass
    return otherwise


def asked_type(tree: ast.Module, name: str) -> type | None:
    """What a constant that comes from `input` is converted to."""
    for node in assignments(tree, name):
        if asks(node):
            return next((kind for kind in (int, float) if kind.__name__ in _read(_now(node))), str)
    return None


def _is_alone(node: ast.Assign | ast.AnnAssign) -> bool:
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    return len(targets) == 1 and isinstance(targets[0], ast.Name)


def put_first(tree: ast.Module, statements: list[ast.stmt]) -> None:
    """After any imports from `__future__`, which must come before all else."""
    start = 0
    for count, node in enumerate(tree.body, 1):
        if isinstance(node, ast.ImportFrom) and node.module == "__future__":
            start = count
    tree.body[start:start] = statements


def with_constants(tree: ast.Module, names: Iterable[str]) -> ast.Module:
    """Change the tree, as if each of these constants' assignments had been edited."""
    edits: dict[ast.AST, list[ast.stmt]] = {}
    for name in names:
        (edit,) = ast.parse(f"{name} = {VALUE_OF}({name!r})").body
        for node in (found := assignments(tree, name)):
            kept: list[ast.stmt] = [] if _is_alone(node) or asks(node) else [node]
            edits.setdefault(node, kept).append(edit)
        if not found:
            put_first(tree, [edit])

    class Editor(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> Any:
            return edits[node] if node in edits else self.generic_visit(node)

    edited: ast.Module = Editor().visit(tree)
    return edited


def starts_run(tree: ast.Module) -> bool:
    """Whether loading it may call `playout.run` or the like."""
    loaded = ast.Module([node for node in tree.body if not _is_main_guard(node)], [])
    starters = {name for each in ("run", "search", "sensitivity") for name in _callers(tree, each)}
    return bool(_in_calls(_now(loaded)) & starters)


def makes_sets(tree: ast.AST) -> bool:
    """Whether loading it builds a set, whose order may then differ from process to process."""
    nodes = list(_now(tree))
    is_display = any(isinstance(node, ast.Set | ast.SetComp) for node in nodes)
    return is_display or bool(_read(nodes) & {"set", "frozenset"})


def _gone_through(node: ast.AST) -> list[ast.expr]:
    """The expressions whose items it may take in their order."""
    if isinstance(node, ast.For | ast.comprehension):
        return [node.iter]
    if isinstance(node, ast.Starred):
        return [node.value]
    if isinstance(node, ast.Call) and ast.unparse(node.func) not in _BLIND_TO_ORDER:
        return node.args
    return []


def orders_sets(tree: ast.Module) -> bool:
    """Whether loading it may put the members of a set in some order."""
    names = {name for node in tree.body if makes_sets(node) for name in bound(node)}
    for node in _now(tree):
        for source in _gone_through(node):
            is_sorted = ast.unparse(source).startswith("sorted(")
            if not is_sorted and (makes_sets(source) or _read(_now(source)) & names):
                return True
    return False
