"""Parts of the first pass that rearrange statements: `finally`, `except` and generators."""

import ast
import builtins
import copy
from collections import deque
from collections.abc import Callable
from typing import Any, cast

Fresh = Callable[[str], str]
_ENDED: Any = object()


def has(node: ast.AST, *types: type) -> bool:
    return any(isinstance(each, types) for each in ast.walk(node))


def called(node: ast.AST) -> set[str]:
    """The names of the functions and methods that are called within it."""
    callees = (each.func for each in ast.walk(node) if isinstance(each, ast.Call))
    return {getattr(each, "id", None) or getattr(each, "attr", "") for each in callees}


def method_call(receiver: ast.expr, name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Attribute(receiver, name, ast.Load()), list(arguments), [])


def _held(value: ast.expr, fresh: Fresh) -> tuple[ast.stmt, str]:
    name = fresh("held")
    return ast.copy_location(ast.Assign([ast.Name(name, ast.Store())], value), value), name


def generator_function(name: str, items: ast.GeneratorExp) -> ast.FunctionDef:
    """Its argument is what the first loop goes through."""
    (function,) = ast.parse(f"def {name}(first__source): pass").body
    assert isinstance(function, ast.FunctionDef)
    inner: ast.stmt = ast.Expr(ast.Yield(items.elt))
    for loop in reversed(items.generators):
        for test in reversed(loop.ifs):
            inner = ast.If(test, [inner], [])
        is_first = loop is items.generators[0]
        source = ast.Name("first__source", ast.Load()) if is_first else loop.iter
        inner = ast.copy_location(ast.For(loop.target, source, [inner], []), items)
    function.body = [inner]
    return ast.copy_location(function, items)


class _Finisher(ast.NodeTransformer):
    def __init__(self, last: list[ast.stmt], fresh: Fresh) -> None:
        self._last, self._fresh, self._loops = last, fresh, 0

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        return node

    def visit_Return(self, node: ast.Return) -> list[ast.stmt]:
        keep, name = _held(node.value or ast.Constant(None), self._fresh)
        return [keep, *self._last, ast.Return(ast.Name(name, ast.Load()))]

    def visit_Break(self, node: ast.Break | ast.Continue) -> list[ast.stmt]:
        return [node] if self._loops else [*self._last, node]

    def visit_For(self, node: ast.For | ast.While) -> ast.AST:
        self._loops += 1
        node.body = self.visit(ast.Module(node.body, [])).body
        self._loops -= 1
        node.orelse = self.visit(ast.Module(node.orelse, [])).body
        return node

    visit_Continue, visit_While = visit_Break, visit_For


def finished(body: list[ast.stmt], last: list[ast.stmt], fresh: Fresh) -> list[ast.stmt]:
    """The body, which must have been simplified, with `last` on every way out of it."""
    return [*_Finisher(last, fresh).visit(ast.Module(body, [])).body, *last]


def is_empty_row(value: Any) -> bool:
    return isinstance(value, (list, deque)) and not value


def _handler(node: ast.Try, error: type) -> list[ast.stmt] | None:
    """What catches a built-in error, if that can be told and it does not look at the error."""
    catching = {each.__name__ for each in error.__mro__}
    for handler in node.handlers:
        kinds = getattr(handler.type, "elts", [handler.type]) if handler.type else []
        names = {ast.unparse(each) for each in kinds}
        if not names or names & catching:
            return None if handler.name else copy.deepcopy(handler.body)
        if not names <= vars(builtins).keys():
            return None
    return None


def guarded(node: ast.Try, fresh: Fresh, start: int = 0) -> list[ast.stmt]:
    """The body and the `else`. Taking from an empty pile or iterator leads to its handler."""
    for index, statement in enumerate(node.body[start:], start):
        if not isinstance(statement, ast.Assign | ast.Return | ast.Expr):
            continue
        match statement.value:
            case ast.Call(
                ast.Attribute(pile, "pop" | "popleft") as method, [] | [ast.Constant(0)], []
            ) if handler := _handler(node, IndexError):
                keep, name = _held(pile, fresh)
                method.value = ast.Name(name, ast.Load())
                fails: ast.expr = ast.Call(
                    ast.Constant(cast(Any, is_empty_row)), [method.value], []
                )
            case ast.Call(ast.Name("next"), [_], []) as call if handler := _handler(
                node, StopIteration
            ):
                call.args.append(ast.Constant(_ENDED))
                keep, name = _held(call, fresh)
                statement.value = ast.Name(name, ast.Load())
                fails = ast.Compare(statement.value, [ast.Is()], [ast.Constant(_ENDED)])
            case _:
                continue
        onward = [statement, *guarded(node, fresh, index + 1)]
        return [*node.body[start:index], keep, ast.If(fails, handler, onward)]
    return [*node.body[start:], *node.orelse]
