"""Expressions."""

import ast
import contextlib
from collections.abc import Callable, Sequence
from typing import Any

from playout.compiler import kinds
from playout.compiler.frontend import attributes, calls, formatting, loops, operators
from playout.compiler.frontend.frame import Frame, handles
from playout.compiler.frontend.values import (
    NOTHING,
    SPREAD,
    Constant,
    Items,
    Keywords,
    Starred,
    Value,
)
from playout.compiler.functions import Node
from playout.compiler.image import is_plain_key, is_word_sized
from playout.compiler.ir.builder import Condition
from playout.compiler.ir.ops import Operand
from playout.compiler.kinds import ANY, LIST, STR, TUPLE
from playout.compiler.library import registry
from playout.compiler.reasons import ERROR, Obstacle
from playout.compiler.runtime import operators as runtime
from playout.compiler.runtime import sequences, tables

_UNARY: dict[type, str] = {ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"}


@handles(ast.Constant)
def _constant(frame: Frame, node: ast.Constant) -> Value:
    """0 and 1 are the stuff of counting, and seldom a setting."""
    is_setting = frame.function.filename and is_word_sized(node.value) and node.value not in (0, 1)
    return Constant(node.value, node if is_setting else None)


def written_in(frame: Frame, node: ast.expr) -> Value:
    """Work out an index or a divisor. A literal stays in the code, which it makes much better."""
    return Constant(node.value) if isinstance(node, ast.Constant) else frame.evaluate(node)


def right_operand(frame: Frame, sign: ast.operator, node: ast.expr) -> Value:
    is_divisor = isinstance(sign, ast.FloorDiv | ast.Mod)
    return written_in(frame, node) if is_divisor else frame.evaluate(node)


@handles(ast.Name)
def _name(frame: Frame, node: ast.Name) -> Value:
    return frame.read(node.id)


@handles(ast.NamedExpr)
def _walrus(frame: Frame, node: ast.NamedExpr) -> Value:
    value = frame.held(node.value)
    frame.write(node.target.id, value)
    return value


@handles(ast.Attribute)
def _attribute(frame: Frame, node: ast.Attribute) -> Value:
    return attributes.read(frame, frame.evaluate(node.value), node.attr)


def _text_in(value: Value) -> str | None:
    return value.value if isinstance(value, Constant) and type(value.value) is str else None


@handles(ast.BinOp)
def _binary(frame: Frame, node: ast.BinOp) -> Value:
    left, right = frame.evaluate(node.left), right_operand(frame, node.op, node.right)
    template = _text_in(left) if isinstance(node.op, ast.Mod) else None
    text = formatting.percent(frame, template, right) if template else None
    return text or operators.binary(frame, operators.NAMES[type(node.op)], left, right)


@handles(ast.UnaryOp)
def _unary(frame: Frame, node: ast.UnaryOp) -> Value:
    if isinstance(node.op, ast.Not):
        return operators.flag(condition(frame, node))
    return operators.unary(frame, _UNARY[type(node.op)], frame.evaluate(node.operand))


@handles(ast.Compare)
def _compare(frame: Frame, node: ast.Compare) -> Value:
    return operators.compare(
        frame, type(node.ops[0]), frame.evaluate(node.left), frame.evaluate(node.comparators[0])
    )


def _short_circuit(
    frame: Frame, is_and: bool, nodes: Sequence[ast.expr], work_out: Callable[[ast.expr], Value]
) -> Value:
    first = work_out(nodes[0])
    if len(nodes) == 1:
        return first
    paths = (lambda: _short_circuit(frame, is_and, nodes[1:], work_out)), (lambda: first)
    return frame.out.choose(operators.truth(frame, first), *(paths if is_and else paths[::-1]))


@handles(ast.BoolOp)
def _either(frame: Frame, node: ast.BoolOp) -> Value:
    return _short_circuit(frame, isinstance(node.op, ast.And), node.values, frame.evaluate)


def condition(frame: Frame, node: ast.expr) -> Condition:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return frame.out.negated(condition(frame, node.operand))
    if not isinstance(node, ast.BoolOp):
        return operators.truth(frame, frame.evaluate(node))

    def as_flag(operand: ast.expr) -> Value:
        return operators.flag(condition(frame, operand))

    return operators.truth(
        frame, _short_circuit(frame, isinstance(node.op, ast.And), node.values, as_flag)
    )


@handles(ast.IfExp)
def _conditional(frame: Frame, node: ast.IfExp) -> Value:
    return frame.out.choose(
        condition(frame, node.test),
        lambda: frame.evaluate(node.body),
        lambda: frame.evaluate(node.orelse),
    )


@handles(ast.Tuple, ast.List, ast.Set)
def _display(frame: Frame, node: ast.Tuple | ast.List | ast.Set) -> Value:
    out = frame.out
    if not any(isinstance(each, ast.Starred) for each in node.elts):
        items = [frame.evaluate(each) for each in node.elts]
        row: Value = Items(items) if isinstance(node, ast.Tuple) else out.sequence(LIST, items)
    else:
        row = out.sequence(LIST, [])
        for each in node.elts:
            if isinstance(each, ast.Starred):
                out.call(sequences.extend, row, loops.listed(frame, frame.evaluate(each.value)))
            else:
                out.call(sequences.append, row, frame.evaluate(each))
        row = calls.call(frame, Constant(tuple), [row]) if isinstance(node, ast.Tuple) else row
    if isinstance(node, ast.Set) and any(isinstance(each, ast.Starred) for each in node.elts):
        return calls.call(frame, Constant(registry.named("unordered_set")), [row])
    return calls.call(frame, Constant(set), [row]) if isinstance(node, ast.Set) else row


def _dict_with_known_keys(frame: Frame, keys: list[Any], nodes: list[ast.expr]) -> Value:
    """No key need be looked for, since they all differ."""
    out, values = frame.out, [frame.held(each) for each in nodes]
    table = out.new_table(kinds.DICT)
    for key, value in zip(keys, values, strict=True):
        out.call(tables.put_new, table, Constant(key), value)
    return table


@handles(ast.Dict)
def _dict(frame: Frame, node: ast.Dict) -> Value:
    keys = [each.value for each in node.keys if isinstance(each, ast.Constant)]
    if all(map(is_plain_key, keys)) and len({*keys}) == len(node.keys) <= tables.SCANNED:
        return _dict_with_known_keys(frame, keys, node.values)
    table = frame.out.new_table(kinds.DICT)
    for key, value in zip(node.keys, node.values, strict=True):
        if key:
            frame.out.call(tables.put, table, frame.evaluate(key), frame.evaluate(value))
        else:
            calls.call_method(frame, table, "update", [frame.evaluate(value)])
    return table


def index(frame: Frame, holder: Operand, key: Value) -> Value:
    """A member of an IntEnum counts as its value, except as the key of a table."""
    if isinstance(key, Items):
        return key
    out, held = frame.out, frame.out.settle(key)
    if not any(issubclass(out.facts.class_of(k) or object, int) for k in out.possible_kinds(held)):
        return held
    is_row = out.is_among(holder, [STR, TUPLE, LIST, kinds.DEQUE, kinds.ARRAY])
    return out.settle(out.choose(is_row, lambda: out.number_in(held), lambda: held))


def get_item(frame: Frame, holder: Operand, key: Value) -> Value:
    key = index(frame, holder, key)

    def plain() -> Value:
        if holder.kind in (kinds.DICT, kinds.COUNTER):
            return frame.out.call(tables.lookup, holder, key)
        is_row = STR <= holder.kind <= kinds.DEQUE
        return frame.out.call(sequences.item_by_index if is_row else runtime.get_item, holder, key)

    return attributes.special(frame, holder, ["__getitem__"], [key], plain)


def slice_parts(frame: Frame, node: ast.Slice) -> list[Value]:
    return [
        frame.evaluate(each) if each else NOTHING for each in (node.lower, node.upper, node.step)
    ]


@handles(ast.Slice)
def _slice_of_an_axis(frame: Frame, node: ast.Slice) -> Value:
    return frame.out.new_object(kinds.SLICE, [*map(frame.out.untyped, slice_parts(frame, node))])


def get_slice(frame: Frame, holder: Operand, given: Sequence[Value]) -> Value:
    start, stop, step = given
    parts = [
        frame.out.settle(each) for each in (start, stop, Constant(1) if step is NOTHING else step)
    ]
    kind = int(holder.kind) if holder.kind in (STR, LIST, TUPLE) else ANY
    return attributes.special(
        frame,
        holder,
        ["get_slice"],
        parts,
        lambda: frame.out.call(runtime.get_slice, holder, *parts, kind=kind),
    )


@handles(ast.Subscript)
def _subscript(frame: Frame, node: ast.Subscript) -> Value:
    holder = frame.evaluate(node.value)
    if isinstance(node.slice, ast.Slice):
        return get_slice(frame, frame.out.settle(holder), slice_parts(frame, node.slice))
    key = written_in(frame, node.slice)
    if isinstance(holder, Items) and isinstance(key, Constant):
        with contextlib.suppress(IndexError, TypeError):
            return holder.values[key.value]  # type: ignore[no-any-return]
    if isinstance(holder, Constant) and hasattr(holder.value, "__members__"):
        members = Constant(frame.out.round.tuple_of(list(holder.value)))
        return calls.call(frame, Constant(registry.named("member_with_name")), [members, key])
    return get_item(frame, frame.out.settle(holder), key)


@handles(ast.Call)
def _call(frame: Frame, node: ast.Call) -> Value:
    callee = frame.evaluate(node.func.value if isinstance(node.func, ast.Attribute) else node.func)
    name = node.func.attr if isinstance(node.func, ast.Attribute) else ""
    if name and (attributes.is_namespace(callee) or attributes.is_outlet(callee)):
        callee, name = attributes.read(frame, callee, name), ""
    was_muted = frame.is_muted
    frame.is_muted |= isinstance(callee, Constant) and not name and registry.is_output(callee.value)
    frame.is_muted |= attributes.is_display(frame, callee)
    try:
        arguments, keywords = _arguments(frame, node)
    finally:
        frame.is_muted = was_muted
    if name == "format" and (template := _text_in(callee)):
        return formatting.braces(frame, template, arguments, keywords)
    if name:
        return calls.call_method(frame, callee, name, arguments, keywords)
    return calls.call(frame, callee, arguments, keywords)


def _arguments(frame: Frame, node: ast.Call) -> tuple[list[Value], dict[str, Value]]:
    arguments: list[Value] = []
    for each in node.args:
        if not isinstance(each, ast.Starred):
            arguments.append(frame.evaluate(each))
        elif isinstance(value := frame.evaluate(each.value), Items):
            arguments += value.values
        else:
            arguments.append(Starred(frame.out.settle(calls.call(frame, Constant(tuple), [value]))))
    keywords: dict[str, Value] = {}
    for keyword in node.keywords:
        value = frame.evaluate(keyword.value)
        if keyword.arg:
            more = {keyword.arg: value}
        elif isinstance(value, Keywords):
            more = dict(value.values)
        else:
            more = {SPREAD: calls.call_method(frame, value, "items", [])}
        if SPREAD in more:
            more[SPREAD] = calls.call(frame, Constant(dict), [more[SPREAD]])
        if SPREAD in more and SPREAD in keywords:
            raise Obstacle("a second ** in one call is not compiled. Merge the dicts first")
        frame.out.require(more.keys().isdisjoint(keywords), ERROR)
        keywords |= more
    return arguments, keywords


@handles(ast.Lambda)
def closure(frame: Frame, node: Node) -> Value:
    function = frame.function.nested[node]
    defaults = [
        frame.out.untyped(frame.evaluate(each.default)) for each in calls.defaults_of(function)
    ]
    cells = [frame.cells[name] for name in function.free]
    return frame.out.new_object(frame.out.facts.callable_kind(function), [*cells, *defaults])
