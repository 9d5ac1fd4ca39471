"""Rewrite a generator as a closure that gives one item at each call, so that it can be stored.

The closure keeps the generator's variables, and the number of the `yield` at which it stopped. A
call goes down to that `yield` past all other statements and tests, and sets the number to 0 there.
"""

import ast
import copy
import itertools
from typing import Any

from playout.compiler.functions import Function, own_nodes
from playout.compiler.reasons import Obstacle
from playout.compiler.simplify import constant

DONE: Any = object()  # what the closure gives in place of StopIteration
_LASTING = "subject.", "held."  # of the simplifier's variables
_STOPPED_AT, _RUNNING, _FINISHED = "stopped at", 0, -1


def advance(iterator: Any) -> Any:
    """The next item of a stored iterator, or DONE. `translator.iterators` gives this meaning."""


def _set(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value)


def _get(name: str) -> ast.expr:
    return ast.Name(name, ast.Load())


def _is_at(*numbers: int) -> ast.expr:
    tests = (ast.Compare(_get(_STOPPED_AT), [ast.Eq()], [constant(each)]) for each in numbers)
    return ast.BoolOp(ast.Or(), [constant(False), *tests])


def _leaving(number: int, value: ast.expr) -> list[ast.stmt]:
    return [_set(_STOPPED_AT, constant(number)), ast.Return(value)]


def _yields(node: ast.AST) -> bool:
    return any(isinstance(each, ast.Yield | ast.YieldFrom) for each in own_nodes([node]))


class _Resumer:
    def __init__(self) -> None:
        self.names = [_STOPPED_AT]
        self._count = 0

    def _fresh(self) -> str:
        self.names.append(f"kept {len(self.names)}")
        return self.names[-1]

    def block(self, nodes: list[ast.stmt]) -> tuple[list[ast.stmt], range]:
        """With the numbers of its yields."""
        result, first = list[ast.stmt](), self._count + 1
        for yields, group in itertools.groupby(nodes, _yields):
            if yields:
                result += [ast.copy_location(new, old) for old in group for new in self._one(old)]
            else:
                result.append(ast.If(_is_at(_RUNNING), list(group), []))
        return result, range(first, self._count + 1)

    def _loop(self, source: ast.expr, target: ast.expr, node: Any) -> list[ast.stmt]:
        iterator, item = self._fresh(), self._fresh()
        step = ast.Call(constant(advance), [_get(iterator)], [])
        taken = ast.NamedExpr(ast.Name(item, ast.Store()), step)
        test = ast.Compare(taken, [ast.IsNot()], [constant(DONE)])
        start = _set(iterator, ast.Call(constant(iter), [source], []))
        loop = ast.While(test, [ast.Assign([target], _get(item)), *node.body], node.orelse)
        return self.block([start, loop])[0]

    def _one(self, node: ast.stmt) -> list[ast.stmt]:
        match node:
            case ast.Expr(ast.Yield(value)) if not (value and _yields(value)):
                self._count += 1
                item = self._fresh()
                stop = [_set(item, value or constant(None)), *_leaving(self._count, _get(item))]
                go_on = ast.If(_is_at(self._count), [_set(_STOPPED_AT, constant(_RUNNING))], [])
                return [ast.If(_is_at(_RUNNING), stop, [go_on])]
            case ast.Expr(ast.YieldFrom(source)) if not _yields(source):
                item = self._fresh()
                loop = ast.While(constant(True), [ast.Expr(ast.Yield(_get(item)))], [])
                return self._loop(source, ast.Name(item, ast.Store()), loop)
            case ast.For(target, source) if not _yields(source):
                return self._loop(source, target, node)
            case ast.If(test, body, orelse) | ast.While(test, body, orelse) if not _yields(test):
                (body, inside), (orelse, _) = self.block(body), self.block(orelse)
                afresh = ast.BoolOp(ast.And(), [_is_at(_RUNNING), test])
                test = ast.BoolOp(ast.Or(), [_is_at(*inside), afresh])
                return [type(node)(test, body, orelse)]
        raise Obstacle("the value of a yield is used, in a generator that is stored")


class _Returns(ast.NodeTransformer):
    """A copy in which `return` finishes the generator. Constants keep their identity."""

    def generic_visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.Constant | ast.FunctionDef | ast.expr):
            return node
        node = copy.copy(node)
        for name, part in ast.iter_fields(node):
            setattr(node, name, list(part) if isinstance(part, list) else part)
        return super().generic_visit(node)

    def visit_Return(self, node: ast.Return) -> list[ast.stmt]:
        return [ast.Expr(node.value or constant(None)), *_leaving(_FINISHED, constant(DONE))]


def resumable(generator: Function) -> Function:
    """A function with the same arguments, which returns the closure."""
    resumer = _Resumer()
    source = _Returns().visit(ast.Module([*generator.body, ast.Return()], []))
    body, _ = resumer.block(source.body)
    # The variables of comprehensions, which have a dot in their names, last for no yield.
    names = [
        *(n for n in generator.locals if "." not in n or n.startswith(_LASTING)),
        *resumer.names,
    ]
    outer, step = ast.parse("def outer(): pass\ndef step(): pass").body
    assert isinstance(outer, ast.FunctionDef)
    assert isinstance(step, ast.FunctionDef)
    step.body = [ast.Nonlocal(names), *body, ast.Return(constant(DONE))]
    declared = ast.If(constant(False), [_set(name, constant(None)) for name in names], [])
    start = _set(_STOPPED_AT, constant(_RUNNING))
    step.name = f"{generator.name}_step"
    outer.name, outer.args = generator.name, generator.node.args
    outer.body = [declared, start, step, ast.Return(_get(step.name))]
    function = Function(outer, generator.filename, generator.namespace, generator.parent)
    function.cells.update(generator.cells)
    function.free, function.signature = generator.free, generator.signature
    function.nested[step].is_iterator = True
    return function
