"""Turn the generator expressions that have to be stored into calls of generator functions.

That makes their variables shared ones, which are slower, so it is done only where it is needed.
"""

import ast
import copy
from collections.abc import Set
from dataclasses import dataclass
from typing import Any

from playout.compiler.functions import Function

_SOURCE = "first__source"


@dataclass(frozen=True)
class ExpressionSite:
    line: int
    column: int


class GeneratorFunction(ast.expr):
    """A call of a generator function that is defined on the spot."""

    _fields = "source", "definition"
    source: ast.expr
    definition: ast.FunctionDef


def site_of(node: ast.GeneratorExp) -> ExpressionSite:
    return ExpressionSite(node.lineno, node.col_offset)


def _is_among(node: ast.AST, sites: Set[ExpressionSite]) -> bool:
    """One that sets a variable of the function around it cannot be moved into another."""
    if not isinstance(node, ast.GeneratorExp) or site_of(node) not in sites:
        return False
    return all("." in each.target.id for each in ast.walk(node) if isinstance(each, ast.NamedExpr))


def _as_function(node: ast.GeneratorExp) -> GeneratorFunction:
    (definition,) = ast.parse("def items(source): pass").body
    assert isinstance(definition, ast.FunctionDef)
    inner: ast.stmt = ast.Expr(ast.Yield(node.elt))
    for loop in reversed(node.generators):
        for test in reversed(loop.ifs):
            inner = ast.If(test, [inner], [])
        source = ast.Name(_SOURCE, ast.Load()) if loop is node.generators[0] else loop.iter
        inner = ast.copy_location(ast.For(loop.target, source, [inner], []), node)
    definition.name, definition.args.args[0].arg, definition.body = "items.", _SOURCE, [inner]
    made = GeneratorFunction()
    made.source, made.definition = node.generators[0].iter, ast.copy_location(definition, node)
    return ast.copy_location(made, node)


def _rewritten(node: Any, sites: Set[ExpressionSite]) -> Any:
    """Copy a tree. Its constants may be any objects, and keep their identity."""
    if isinstance(node, list):
        return [_rewritten(each, sites) for each in node]
    if not isinstance(node, ast.AST) or isinstance(node, ast.Constant):
        return node
    node = copy.copy(node)
    for name, part in ast.iter_fields(node):
        setattr(node, name, _rewritten(part, sites))
    return _as_function(node) if _is_among(node, sites) else node


def with_generator_functions(function: Function, sites: Set[ExpressionSite]) -> Function:
    if not sites or not any(_is_among(each, sites) for each in ast.walk(function.node)):
        return function
    changed = Function(_rewritten(function.node, sites), function.filename, function.namespace)
    changed.cells.update(function.cells)
    changed.signature = function.signature
    return changed
