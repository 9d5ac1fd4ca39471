"""A script's top level, read without running it: its names, constants and calls."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from playout.support.sources import is_main_guard

DEFINITIONS = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef
_SCOPES = (*DEFINITIONS, ast.Lambda)
ASSIGNMENTS = ast.Assign, ast.AnnAssign
_BLIND_TO_ORDER = "set", "frozenset", "len", "sorted"
COMPREHENSIONS = ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp
_MUTATORS = re.compile(
    r"append\w*|extend\w*|insert|pop\w*|remove|clear|sort|reverse|rotate|add|discard|\w*update"
    r"|setdefault|subtract|move_to_end|fill|put"
)
_MUTATORS_OF_ARGUMENTS = re.compile(r"shuffle|heap\w+|insort\w*|copyto|fill_diagonal|setattr")


def now(node: ast.AST) -> Iterator[ast.AST]:
    """A node and those within it that run with it, which a function's body does not."""
    yield node
    if not isinstance(node, _SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from now(child)


def bound(node: ast.AST) -> set[str]:
    """The names that a statement gives a value."""
    names = set()
    inner = (n for c in now(node) if isinstance(c, ast.comprehension) for n in ast.walk(c.target))
    private = set(inner)
    for each in now(node):
        if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store) and each not in private:
            names.add(each.id)
        elif isinstance(each, DEFINITIONS):
            names.add(each.name)
        elif isinstance(each, ast.alias):
            names.add(each.asname or each.name.partition(".")[0])
    return names


def read(nodes: Iterable[ast.AST]) -> set[str]:
    return {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}


def in_calls(nodes: Iterable[ast.AST]) -> set[str]:
    """The names and methods that are called, or handed to a call."""
    inner = (each for node in nodes if isinstance(node, ast.Call) for each in ast.walk(node))
    return {getattr(each, "id", None) or getattr(each, "attr", "") for each in inner}


def asks(node: ast.AST) -> bool:
    """Whether it calls `input`."""
    return "input" in read(n.func for n in now(node) if isinstance(n, ast.Call))


def callers(tree: ast.Module, name: str) -> set[str]:
    """The function, and all functions, methods and constructors that lead to it."""
    bodies: list[tuple[str, set[str]]] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.ClassDef):
            makers = (
                f for f in node.body if getattr(f, "name", "") in ("__init__", "__post_init__")
            )
            bodies += [(node.name, in_calls(ast.walk(maker))) for maker in makers]
        elif isinstance(node, DEFINITIONS):
            bodies.append((node.name, in_calls(ast.walk(node))))
    found = {name}
    while more := {caller for caller, called in bodies if called & found} - found:
        found |= more
    return found


def declared_global(function: ast.AST) -> set[str]:
    return {name for n in ast.walk(function) if isinstance(n, ast.Global) for name in n.names}


def own_names(function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> set[str]:
    """A function's arguments and variables."""
    body = function.body if isinstance(function.body, list) else []
    names = {name for node in body for name in bound(node)} | set(arguments(function))
    declarations = (
        n for node in body for n in now(node) if isinstance(n, ast.Global | ast.Nonlocal)
    )
    return names - {name for node in declarations for name in node.names}


def free_names(node: ast.AST) -> set[str]:
    """The names that it takes from the scope around it, or sets there as `global`."""
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Load) else set()
    names = {name for child in ast.iter_child_nodes(node) for name in free_names(child)}
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
        return names - own_names(node) | free_names(node.args)
    if isinstance(node, COMPREHENSIONS):
        own = {name for each in node.generators for name in bound(each.target)}
        return names - own | free_names(node.generators[0].iter)
    return names | set(node.names) if isinstance(node, ast.Global) else names


def code_names(tree: ast.Module) -> set[str]:
    """The names of a module's functions and classes."""
    return {node.name for node in now(tree) if isinstance(node, DEFINITIONS)}


def globals_read(tree: ast.Module, skipped: Collection[str] = ()) -> set[str]:
    """The names that the functions and classes read, and do not set for themselves."""
    chosen = (n for n in tree.body if isinstance(n, DEFINITIONS) and n.name not in skipped)
    return {name for node in chosen for name in free_names(node)}


def last_name(expression: ast.expr) -> str:
    """`grid` for `world.grid[x][y]`."""
    while isinstance(expression, ast.Subscript):
        expression = expression.value
    return getattr(expression, "attr", None) or getattr(expression, "id", "")


def changed_in_place(node: ast.AST) -> list[ast.expr]:
    """The expressions whose values this node changes."""
    if isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load):
        return [node.value]
    if isinstance(node, ast.AugAssign):
        return [node.target]
    if isinstance(node, ast.Call):
        if _MUTATORS_OF_ARGUMENTS.fullmatch(last_name(node.func)):
            is_method = isinstance(node.func, ast.Attribute) and not node.args
            return [node.func] if is_method else node.args[:1]
        if isinstance(node.func, ast.Attribute) and _MUTATORS.fullmatch(node.func.attr):
            return [node.func.value]
    return []


def definition(tree: ast.Module, name: str) -> ast.FunctionDef | None:
    found = [n for n in tree.body if isinstance(n, ast.FunctionDef) and n.name == name]
    return found[-1] if found else None


def may_define(tree: ast.Module, name: str) -> bool:
    return bool(bound(tree) & {name, "*"})


def arguments(function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> list[str]:
    return [each.arg for each in ast.walk(function.args) if isinstance(each, ast.arg)]


def defaults(function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> dict[str, ast.expr]:
    found = function.args
    pairs = [
        *zip(reversed(found.posonlyargs + found.args), reversed(found.defaults), strict=False),
        *zip(found.kwonlyargs, found.kw_defaults, strict=True),
    ]
    return {each.arg: default for each, default in pairs if default}


def variables(tree: ast.Module) -> set[str]:
    """The names that a whole script may have set by its end."""
    names = {n.id for n in now(tree) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return names | declared_global(tree)


def unconditional(tree: ast.Module) -> set[str]:
    """The names that a whole script surely assigns."""
    return {name for node in tree.body if isinstance(node, ASSIGNMENTS) for name in bound(node)}


def assignments(tree: ast.Module, name: str) -> list[ast.Assign | ast.AnnAssign]:
    """The statements that set a constant: any at the top or from `input`, or else the first."""
    setting = [n for n in now(tree) if isinstance(n, ASSIGNMENTS) and n.value and name in bound(n)]
    top = list(tree.body)
    for node in tree.body:
        if is_main_guard(node):
            top += node.body
    chosen = [n for n in setting if asks(n) or (n in top and name not in read(ast.walk(n)))]
    return chosen or setting[:1]


def constants(tree: ast.Module) -> set[str]:
    """The names that the module assigns, or leaves to its driver."""
    assigned = {name for node in now(tree) if isinstance(node, ASSIGNMENTS) for name in bound(node)}
    looped = {
        name for node in now(tree) if isinstance(node, ast.For) for name in bound(node.target)
    }
    return assigned | (looped & globals_read(tree))


def literal(tree: ast.Module, name: str, otherwise: Any) -> Any:
    """A constant's value, if it is written out."""
    for node in assignments(tree, name)[-1:]:
        if is_alone(node) and node.value:
            try:
                return ast.literal_eval(node.value)
            except (ValueError, TypeError):
                pass
    return otherwise


def asked_type(tree: ast.Module, name: str) -> type | None:
    """What a constant that comes from `input` is converted to."""
    for node in assignments(tree, name):
        if asks(node):
            return next((kind for kind in (int, float) if kind.__name__ in read(now(node))), str)
    return None


def is_alone(node: ast.Assign | ast.AnnAssign | ast.AugAssign) -> bool:
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    return len(targets) == 1 and isinstance(targets[0], ast.Name)


def put_first(tree: ast.Module, statements: list[ast.stmt]) -> None:
    """Insert statements at the top, but after any imports from `__future__`."""
    start = 0
    for count, node in enumerate(tree.body, 1):
        if isinstance(node, ast.ImportFrom) and node.module == "__future__":
            start = count
    tree.body[start:start] = statements


def makes_sets(tree: ast.AST) -> bool:
    """Whether loading it builds a set, whose order may then differ from process to process."""
    nodes = list(now(tree))
    is_display = any(isinstance(node, ast.Set | ast.SetComp) for node in nodes)
    return is_display or bool(read(nodes) & {"set", "frozenset"})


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
    for node in now(tree):
        for source in _gone_through(node):
            is_sorted = ast.unparse(source).startswith("sorted(")
            if not is_sorted and (makes_sets(source) or read(now(source)) & names):
                return True
    return False


def has_loop(node: ast.AST) -> bool:
    return any(isinstance(n, (ast.For, ast.While, *COMPREHENSIONS)) for n in ast.walk(node))


def has_method(tree: ast.Module, owner: str, name: str) -> bool:
    classes = (n for n in tree.body if isinstance(n, ast.ClassDef) and n.name == owner)
    return any(getattr(member, "name", "") == name for each in classes for member in each.body)
