"""A whole script as a module and a function.

Its imports, its definitions and its first plain assignments are the same in every trial, so they
are loaded once. All else is the body of the function.
"""

import ast
import builtins
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from playout.compiler.functions import Function, name_set_by, own_nodes
from playout.compiler.reasons import Obstacle, Place
from playout.compiler.simplify import simplified
from playout.support.sources import is_main_guard

_DEFINITIONS = ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom
_CHANGEABLE = ast.List, ast.Dict, ast.ListComp, ast.DictComp, ast.Call, ast.Attribute
# What gives the same value whenever it is called with the same arguments, and changes nothing.
_PURE = "abs dict enumerate float int len list max min range round sorted str sum tuple zip"
_PURE_CALLS = frozenset(
    [f"builtins.{name}" for name in _PURE.split()]
    + ["math.sqrt", "collections.namedtuple", "enum.Enum", "logging.getLogger", "str.split"]
)
_ASIDES = frozenset({"builtins.print", "builtins.input", "random.seed", "numpy.random.seed"})
_EXITS = frozenset({"sys.exit()", "sys.exit(0)", "exit()", "exit(0)", "quit()"})


class SplitScript(NamedTuple):
    module: ast.Module
    body: list[ast.stmt]

    def function(self, namespace: dict[str, Any], filename: str, result: str) -> Function:
        """The function that gives the expression `result`, once the module is in the namespace."""
        inner = (
            each
            for node in self.module.body
            if isinstance(node, _DEFINITIONS)
            for each in ast.walk(node)
        )
        shared = {name for each in inner for name in _names_in(each)}
        own = [name for name in _names_set(self.body) if name not in shared and name in namespace]
        (node,) = ast.parse(f"def script(): return {result}").body
        assert isinstance(node, ast.FunctionDef)
        ending = ast.copy_location(node.body[0], (self.body or self.module.body)[-1])
        body = [ending if ast.unparse(each) in _EXITS else each for each in self.body]
        namespace |= {f"first {name}": namespace[name] for name in own}
        starts = [
            ast.Assign([ast.Name(n, ast.Store())], ast.Name(f"first {n}", ast.Load())) for n in own
        ]
        node.body = [ast.Global(sorted(shared)), *starts, *body, ending]
        return Function(simplified(node), filename, namespace)


def _names_in(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Name):
        return [node.id]
    return node.names if isinstance(node, ast.Global) else []


def _names_set(statements: Sequence[ast.stmt]) -> Counter[str]:
    tops = (
        each
        for node in statements
        for each in ([node] if isinstance(node, ast.ClassDef) else own_nodes([node]))
    )
    return Counter(filter(None, map(name_set_by, tops)))


def _imported(statements: Sequence[ast.stmt]) -> dict[str, str]:
    """Give the full name of each built-in function and import that a script leaves as it is."""
    found, times_set = dict[str, str](), _names_set(statements)
    for node in statements:
        for each in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            name = name_set_by(each) or ""
            module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            if times_set[name] == 1:
                found[name] = module + (each.name if each.asname else name)
    return {name: f"builtins.{name}" for name in vars(builtins) if not times_set[name]} | found


def _full_name(node: ast.expr, imported: Mapping[str, str]) -> str:
    match node:
        case ast.Name(name):
            return imported.get(name, "")
        case ast.Attribute(ast.Constant(str()), name):
            return f"str.{name}"
        case ast.Attribute(holder, name):
            return f"{_full_name(holder, imported)}.{name}"
    return ""


def _called(node: ast.AST, imported: Mapping[str, str]) -> set[str]:
    return {_full_name(n.func, imported) for n in ast.walk(node) if isinstance(n, ast.Call)}


def _is_plain(node: ast.stmt, imported: Mapping[str, str]) -> bool:
    """A set is not, as its order is that of the process."""
    has_set = any(isinstance(each, ast.Set | ast.SetComp) for each in ast.walk(node))
    is_assignment = isinstance(node, ast.Assign | ast.AnnAssign)
    return is_assignment and not has_set and _called(node, imported) <= _PURE_CALLS


def _fixed_names(loaded: Sequence[ast.stmt]) -> set[str]:
    """Give the names of definitions, and of what is built from numbers and text alone."""
    fixed = set[str]()
    for node in loaded:
        parts = [] if isinstance(node, _DEFINITIONS) else [*ast.walk(getattr(node, "value", node))]
        is_changeable = any(isinstance(each, _CHANGEABLE) for each in parts)
        if not is_changeable and {n.id for n in parts if isinstance(n, ast.Name)} <= fixed:
            fixed |= _names_set([node]).keys()
    return fixed


def _unguarded(tree: ast.Module) -> list[ast.stmt]:
    return [each for node in tree.body for each in (node.body if is_main_guard(node) else [node])]


def split(tree: ast.Module, filename: str) -> SplitScript:
    statements, loaded, body = _unguarded(tree), list[ast.stmt](), list[ast.stmt]()
    times_set, imported, has_begun = _names_set(statements), _imported(statements), False
    for node in statements:
        is_aside = isinstance(node, ast.Expr) and _called(node, imported) <= _ASIDES | _PURE_CALLS
        if isinstance(node, _DEFINITIONS):
            needed = {each.id for each in own_nodes([node]) if isinstance(each, ast.Name)}
            is_redefined = has_begun and any(times_set[name] > 1 for name in _names_set([node]))
            changeable = _names_set(loaded).keys() - _fixed_names(loaded) if has_begun else set()
            if is_redefined or needed & (_names_set(body).keys() | changeable):
                raise Obstacle(
                    "this definition depends on what the script has done before it. Move it up",
                    Place(filename, node.lineno),
                )
            loaded.append(node)
        elif _is_plain(node, imported) and not has_begun:
            loaded.append(node)
        else:
            body.append(node)
            has_begun |= not is_aside
    return SplitScript(ast.Module(loaded, []), body)
