"""Statements, and the targets that they assign to."""

import ast
import importlib
import sys
from collections.abc import Sequence

from playout.compiler.reasons import ERROR, Obstacle
from playout.compiler.runtime import heap, sequences
from playout.compiler.runtime import operators as runtime
from playout.compiler.translator import attributes, expressions, loops, operators
from playout.compiler.translator.code import JumpTarget
from playout.compiler.translator.frame import Frame, handles
from playout.compiler.translator.values import NOTHING, Constant, Held, Items, Value


def _set_item(frame: Frame, holder: Held, key: Value, value: Value) -> None:
    out, held = frame.out, [expressions.index(frame, holder, key), frame.out.settle(value)]
    attributes.special(
        frame, holder, ["__setitem__"], held, lambda: out.call(runtime.set_item, holder, *held)
    )


def _set_slice(frame: Frame, holder: Held, node: ast.Slice, value: Value) -> None:
    if node.step:
        raise Obstacle("changing a slice that has a step is not compiled")
    start, stop, _ = map(frame.out.settle, expressions.slice_parts(frame, node))

    def plain() -> Value:
        return frame.out.call(
            sequences.replace_slice, holder, start, stop, loops.listed(frame, value)
        )

    attributes.special(frame, holder, ["set_slice"], [start, stop, value], plain)


def _unpack(frame: Frame, targets: Sequence[ast.expr], value: Value) -> Sequence[Value]:
    out = frame.out
    star = next((n for n, each in enumerate(targets) if isinstance(each, ast.Starred)), None)
    if star is None:
        return loops.unpacked(frame, value, len(targets))
    row = loops.listed(frame, value)
    ends = [out.call(sequences.pop_last, row) for _ in targets[star + 1 :]]
    return [*(out.call(sequences.pop_at, row, 0) for _ in range(star)), row, *reversed(ends)]


def assign(frame: Frame, target: ast.expr, value: Value, *, is_looped: bool = False) -> None:
    match target:
        case ast.Name(name):
            frame.write(name, value, is_looped=is_looped)
        case ast.Attribute(holder, name):
            attributes.write(frame, frame.evaluate(holder), name, value)
        case ast.Subscript(holder, ast.Slice() as part):
            _set_slice(frame, frame.held(holder), part, value)
        case ast.Subscript(holder, key):
            _set_item(frame, frame.held(holder), frame.evaluate(key), value)
        case ast.Starred(inner):
            assign(frame, inner, value)
        case ast.Tuple(targets) | ast.List(targets):
            for each, item in zip(targets, _unpack(frame, targets, value), strict=True):
                assign(frame, each, item, is_looped=is_looped)


@handles(ast.Assign)
def _assign(frame: Frame, node: ast.Assign) -> None:
    value = frame.evaluate(node.value)
    for target in node.targets:
        assign(frame, target, frame.out.pinned(value) if len(node.targets) > 1 else value)


@handles(ast.AugAssign)
def _augment(frame: Frame, node: ast.AugAssign) -> None:
    def combined(old: Value) -> Value:
        return operators.binary(
            frame, operators.NAMES[type(node.op)], old, frame.evaluate(node.value), True
        )

    match node.target:
        case ast.Name(name):
            frame.write(name, combined(frame.read(name)), is_looped=True)
        case ast.Attribute(holder, name):
            owner = frame.evaluate(holder)
            attributes.write(frame, owner, name, combined(attributes.read(frame, owner, name)))
        case ast.Subscript(holder, ast.Slice() as part):
            if any(isinstance(each, ast.Call | ast.NamedExpr) for each in ast.walk(part)):
                raise Obstacle("a call in the bounds of a slice that is updated is not compiled")
            items = frame.held(holder)
            _set_slice(frame, items, part, combined(expressions.get_slice(frame, items, part)))
        case ast.Subscript(holder, index):
            items, key = frame.held(holder), frame.held(index)
            _set_item(frame, items, key, combined(expressions.get_item(frame, items, key)))


@handles(ast.Delete)
def _delete(frame: Frame, node: ast.Delete) -> None:
    for target in node.targets:
        if isinstance(target, ast.Name):
            frame.delete(target.id)
            continue
        if not isinstance(target, ast.Subscript):
            raise Obstacle("del of an attribute is not compiled")
        holder = frame.held(target.value)
        if isinstance(target.slice, ast.Slice):
            _set_slice(frame, holder, target.slice, Items([]))
        else:
            frame.out.call(runtime.delete_item, holder, frame.evaluate(target.slice))


@handles(ast.Expr)
def _expression(frame: Frame, node: ast.Expr) -> None:
    if not isinstance(node.value, ast.Constant):
        frame.evaluate(node.value)


@handles(ast.Pass, ast.Global, ast.Nonlocal)
def _nothing(frame: Frame, node: ast.stmt) -> None:
    pass


@handles(ast.Raise)
def _raise(frame: Frame, node: ast.Raise) -> None:
    frame.out.give_up(ERROR)


@handles(ast.Return)
def _return(frame: Frame, node: ast.Return) -> None:
    frame.leave(frame.evaluate(node.value) if node.value else NOTHING)


@handles(ast.If)
def _if(frame: Frame, node: ast.If) -> None:
    test = expressions.condition(frame, node.test)
    frame.out.branch(test, lambda: frame.execute(node.body), lambda: frame.execute(node.orelse))


def _iteration(frame: Frame, body: Sequence[ast.stmt], end: JumpTarget) -> None:
    def write(onward: JumpTarget) -> None:
        frame.loops.append((end, onward))
        try:
            frame.execute(body)
        finally:
            frame.loops.pop()

    frame.out.block(write)


@handles(ast.While)
def _while(frame: Frame, node: ast.While) -> None:
    out = frame.out

    def write(end: JumpTarget) -> None:
        def turn(done: JumpTarget) -> None:
            out.leave_unless(expressions.condition(frame, node.test), done)
            if frame.function.filename:
                out.call(heap.poll)
            _iteration(frame, node.body, end)

        out.loop(turn)
        frame.execute(node.orelse)

    out.block(write)


@handles(ast.For)
def _for(frame: Frame, node: ast.For) -> None:
    source = frame.evaluate(node.iter)
    is_unrolled = isinstance(source, Items) and not frame.function.filename

    def write(end: JumpTarget) -> None:
        def turn(item: Value) -> None:
            frame.out.at(frame.function.place(node))
            assign(frame, node.target, item, is_looped=not is_unrolled)
            _iteration(frame, node.body, end)

        if isinstance(source, Items) and is_unrolled:
            for item in source.values:
                turn(item)
        else:
            loops.each(frame, source, turn)
        frame.execute(node.orelse)

    frame.out.block(write)


@handles(ast.Break, ast.Continue)
def _jump(frame: Frame, node: ast.stmt) -> None:
    end, onward = frame.loops[-1]
    frame.out.jump(onward if isinstance(node, ast.Continue) else end)


@handles(ast.FunctionDef)
def _define(frame: Frame, node: ast.FunctionDef) -> None:
    frame.write(node.name, expressions.closure(frame, node))


def _module(name: str) -> Constant:
    if name not in sys.modules and name.partition(".")[0] not in sys.stdlib_module_names:
        raise Obstacle(f"{name} is imported inside a function. Import it at the top")
    return Constant(importlib.import_module(name))


@handles(ast.Import)
def _import(frame: Frame, node: ast.Import) -> None:
    for each in node.names:
        top = each.name.partition(".")[0]
        module = _module(each.name)
        frame.write(each.asname or top, module if each.asname else _module(top))


@handles(ast.ImportFrom)
def _import_from(frame: Frame, node: ast.ImportFrom) -> None:
    module = _module("." * node.level + (node.module or ""))
    for each in node.names:
        frame.write(each.asname or each.name, attributes.read(frame, module, each.name))
