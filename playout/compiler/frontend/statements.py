"""Statements, and the targets that they assign to."""

import ast
import functools
import importlib
import sys
from collections.abc import Sequence

from playout.compiler.frontend import attributes, expressions, loops, operators
from playout.compiler.frontend.frame import Frame, Loop, handles
from playout.compiler.frontend.values import NOTHING, Constant, Items, Value
from playout.compiler.ir import ops
from playout.compiler.ir.builder import JumpTarget
from playout.compiler.ir.ops import Operand
from playout.compiler.kinds import DICT, LIST
from playout.compiler.reasons import TYPE, VALUE_ERROR, Obstacle
from playout.compiler.runtime import heap, sequences, tables
from playout.compiler.runtime import operators as runtime


def _set_item(frame: Frame, holder: Operand, key: Value, value: Value) -> None:
    out, held = frame.out, [expressions.index(frame, holder, key), frame.out.settle(value)]
    routine = {LIST: sequences.set_by_index, DICT: tables.put}.get(holder.kind, runtime.set_item)
    attributes.special(
        frame, holder, ["__setitem__"], held, lambda: out.call(routine, holder, *held)
    )


def _set_slice(frame: Frame, holder: Operand, parts: Sequence[Value], value: Value) -> None:
    start, stop, step = parts

    def plain() -> Value:
        if step is not NOTHING:
            raise Obstacle("changing a slice of a list that has a step is not compiled")
        return frame.out.call(
            sequences.replace_slice, holder, start, stop, loops.listed(frame, value)
        )

    attributes.special(frame, holder, ["set_slice"], [*parts, value], plain)


def _unpack(frame: Frame, targets: Sequence[ast.expr], value: Value) -> Sequence[Value]:
    out = frame.out
    star = next((n for n, each in enumerate(targets) if isinstance(each, ast.Starred)), None)
    if star is None:
        return loops.unpacked(frame, value, len(targets))
    row = loops.listed(frame, value)
    out.require(out.binary(out.call(sequences.length, row), ">=", len(targets) - 1), VALUE_ERROR)
    ends = [out.call(sequences.pop_last, row) for _ in targets[star + 1 :]]
    return [*(out.call(sequences.pop_at, row, 0) for _ in range(star)), row, *reversed(ends)]


def assign(frame: Frame, target: ast.expr, value: Value, *, is_looped: bool = False) -> None:
    match target:
        case ast.Name(name):
            frame.write(name, value, is_looped=is_looped)
        case ast.Attribute(holder, name):
            attributes.write(frame, frame.evaluate(holder), name, value)
        case ast.Subscript(holder, ast.Slice() as part):
            _set_slice(frame, frame.held(holder), expressions.slice_parts(frame, part), value)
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
    if len(node.targets) > 1 and not isinstance(value, Constant):
        value = frame.out.settle(value)  # so that all get the same object
    for target in node.targets:
        assign(frame, target, value)


@handles(ast.AugAssign)
def _augment(frame: Frame, node: ast.AugAssign) -> None:
    def combined(old: Value) -> Value:
        change = expressions.right_operand(frame, node.op, node.value)
        return operators.binary(frame, operators.NAMES[type(node.op)], old, change, True)

    match node.target:
        case ast.Name(name):
            frame.write(name, combined(frame.read(name)), is_looped=True)
        case ast.Attribute(holder, name):
            owner = frame.evaluate(holder)
            attributes.write(frame, owner, name, combined(attributes.read(frame, owner, name)))
        case ast.Subscript(holder, ast.Slice() as part):
            items, parts = frame.held(holder), expressions.slice_parts(frame, part)
            _set_slice(frame, items, parts, combined(expressions.get_slice(frame, items, parts)))
        case ast.Subscript(holder, index):
            items, key = frame.held(holder), frame.evaluate(index)
            _set_item(frame, items, key, combined(expressions.get_item(frame, items, key)))


def _delete_item(frame: Frame, holder: Operand, key: Operand) -> None:
    plain = functools.partial(frame.out.call, runtime.delete_item, holder, key)
    attributes.special(frame, holder, ["__delitem__"], [key], plain)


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
            frame.out.require(frame.out.is_among(holder, [LIST]), TYPE)
            _set_slice(frame, holder, expressions.slice_parts(frame, target.slice), Items([]))
        else:
            _delete_item(frame, holder, frame.held(target.slice))


@handles(ast.Expr)
def _expression(frame: Frame, node: ast.Expr) -> None:
    if not isinstance(node.value, ast.Constant):
        frame.evaluate(node.value)


@handles(ast.Pass, ast.Global, ast.Nonlocal)
def _nothing(frame: Frame, node: ast.stmt) -> None:
    pass


@handles(ast.Return)
def _return(frame: Frame, node: ast.Return) -> None:
    value = frame.evaluate(node.value) if node.value else NOTHING
    frame.finalize()
    frame.leave(value)


@handles(ast.If)
def _if(frame: Frame, node: ast.If) -> None:
    test = expressions.condition(frame, node.test)
    frame.out.branch(test, lambda: frame.execute(node.body), lambda: frame.execute(node.orelse))


def safepoint(frame: Frame) -> None:
    """Let garbage be collected at each turn of a loop of the user's."""
    if frame.function.filename:
        frame.out.emit(ops.Safepoint(None, ()))


def _iteration(frame: Frame, body: Sequence[ast.stmt], end: JumpTarget) -> None:
    def write(onward: JumpTarget) -> None:
        frame.loops.append(Loop(end, onward, len(frame.finalizers)))
        try:
            safepoint(frame)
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
            frame.resume(node)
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
    end, onward, finalizers = frame.loops[-1]
    frame.finalize(finalizers)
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
