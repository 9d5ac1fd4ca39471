"""A whole script as a module and a function.

Its imports, its definitions and its first plain assignments are the same in every trial, so they
are loaded once. All else is the body of the function.
"""

import ast
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from playout.compiler.flow import called, has
from playout.compiler.functions import Function, name_set_by, own_nodes
from playout.compiler.reasons import Obstacle, Place
from playout.compiler.simplify import simplified
from playout.support.sources import is_main_guard

_DEFINITIONS = ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom
_PURE = "abs dict enumerate float int len list max min range round sorted str sum tuple zip"
_PURE_CALLS = frozenset([*_PURE.split(), "split", "sqrt", "namedtuple", "Enum", "getLogger"])
_ASIDES = frozenset({"print", "seed", "input"})  # which no plain assignment can depend on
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


def _is_plain(node: ast.stmt) -> bool:
    """A set is not, as its order is that of the process."""
    is_assignment = isinstance(node, ast.Assign | ast.AnnAssign)
    return is_assignment and called(node) <= _PURE_CALLS and not has(node, ast.Set, ast.SetComp)


def _unguarded(tree: ast.Module) -> list[ast.stmt]:
    return [each for node in tree.body for each in (node.body if is_main_guard(node) else [node])]


def split(tree: ast.Module, filename: str) -> SplitScript:
    statements, loaded, body = _unguarded(tree), list[ast.stmt](), list[ast.stmt]()
    times_set, has_begun = _names_set(statements), False
    for node in statements:
        is_aside = isinstance(node, ast.Expr) and called(node) <= _ASIDES | _PURE_CALLS
        if isinstance(node, _DEFINITIONS):
            needed = {each.id for each in own_nodes([node]) if isinstance(each, ast.Name)}
            is_redefined = has_begun and any(times_set[name] > 1 for name in _names_set([node]))
            if is_redefined or needed & _names_set(body).keys():
                raise Obstacle(
                    "this definition depends on what the script has done before it. Move it up",
                    Place(filename, node.lineno),
                )
            loaded.append(node)
        elif _is_plain(node) and not has_begun:
            loaded.append(node)
        else:
            body.append(node)
            has_begun |= not is_aside
    return SplitScript(ast.Module(loaded, []), body)
