"""Loops over values. An iterator that is not stored has its code written around the loop's body."""

import enum
from collections.abc import Callable, Sequence

from playout.compiler import kinds
from playout.compiler.classes import ABSENT
from playout.compiler.frontend import attributes, calls, numpy_types
from playout.compiler.frontend.frame import Frame
from playout.compiler.frontend.values import Body, Constant, Items, Lazy, Value
from playout.compiler.frontend.writer import CodeWriter
from playout.compiler.ir.builder import JumpTarget
from playout.compiler.ir.ops import Literal, Operand, Register
from playout.compiler.kinds import ANY, INT, STR
from playout.compiler.library.registry import named
from playout.compiler.numpy_kinds import general
from playout.compiler.reasons import ERROR, VALUE_ERROR
from playout.compiler.runtime import operators, sequences, tables

_ZERO = Literal(INT, 0)


def _count(
    out: CodeWriter,
    start: Operand,
    has_more: Callable[[Operand], Operand],
    body: Callable[[Operand], object],
) -> None:
    out.assign(index := Register(INT, "index"), start)

    def write(done: JumpTarget) -> None:
        was_watched, out.is_watched = out.is_watched, False  # the body's own branches tell enough
        out.leave_unless(has_more(index), done)
        out.is_watched, current = was_watched, out.copy(index, INT)
        out.assign(index, out.binary(index, "+", 1))
        body(current)

    out.loop(write)


def new_range(out: CodeWriter, start: Value, stop: Value, step: Value) -> Lazy:
    first, end, stride = (out.converted(each, INT) for each in (start, stop, step))
    is_plain = isinstance(stride, Literal) and stride.value == 1
    out.require(is_plain or out.binary(stride, "!=", 0), VALUE_ERROR if out.is_faithful else ERROR)

    def each(body: Body) -> None:
        if is_plain:
            _count(out, first, lambda index: out.binary(index, "<", end), body)
            return
        size = out.call(sequences.range_length, first, end, stride)
        _count(
            out,
            _ZERO,
            lambda index: out.binary(index, "<", size),
            lambda index: body(out.binary(first, "+", out.binary(index, "*", stride))),
        )

    def as_sequence() -> Operand:
        size = out.call(sequences.range_length, first, end, stride)
        return out.call(sequences.new_range, first, stride, size, kind=kinds.RANGE)

    return Lazy(each, out.depth, as_sequence, (first, end, stride))


def begun(frame: Frame, source: Value) -> Value:
    """Do what `iter` does at once, for a loop that may come later: fail if it has no items."""
    out = frame.out
    if isinstance(source, Lazy | Items) or attributes.is_namespace(source):
        return source
    held = out.settle(source)
    if not any(out.facts.class_of(k) or out.facts.is_iterator(k) for k in out.possible_kinds(held)):
        out.call(sequences.checked_length, held)
    return held


def _each_of_built_in(out: CodeWriter, held: Operand, body: Body) -> None:
    is_row = STR <= held.kind <= kinds.DEQUE
    row = held if is_row else out.call(operators.iterable, held)

    def item(index: Operand) -> Value:
        if held.kind == kinds.ITEMS:
            return Items(
                [out.call(sequences.item, row, index), out.call(tables.value_at, row, index)]
            )
        if held.kind == kinds.VALUES:
            return out.call(tables.value_at, row, index)
        if general(held.kind) == kinds.ARRAY:
            return numpy_types.item_of(out, held, index)
        reader = operators.next_item if held.kind == ANY else sequences.item
        return out.call(reader, row, index)

    if is_row and held.kind != kinds.DEQUE:
        _count(
            out,
            _ZERO,
            lambda n: out.binary(n, "<", out.call(sequences.length, row)),
            lambda n: body(item(n)),
        )
    else:
        stamp = out.call(sequences.stamp, held)
        _count(
            out,
            _ZERO,
            lambda n: out.call(sequences.has_item, held, n, stamp),
            lambda n: body(item(n)),
        )


def each(frame: Frame, source: Value, body: Body) -> Value | None:
    """Write a loop. For a generator, give what it returns."""
    out = frame.out
    if isinstance(source, Lazy):
        is_whole = source in out.surely_set and source.depth == out.depth
        if not (source.as_sequence or is_whole):
            out.facts.mark(source.site)
            out.refuse("an iterator is gone through in parts. Make a list of it, with list(...)")
        out.surely_set.discard(source)
        out.used_up.add(source)
        return source.each(body)
    if isinstance(source, Constant) and isinstance(source.value, enum.EnumType):
        source = Constant(out.round.tuple_of(list(source.value)))
    held = out.settle(source)
    if held.kind != ANY and out.facts.member(held.kind, "__iter__")[1] is not ABSENT:
        items = calls.call_method(frame, held, "__iter__", [])
        if not isinstance(items, Lazy) or items.as_sequence:
            items = calls.call(frame, Constant(named("next_items")), [items])
        return each(frame, items, body)
    if any(map(out.facts.has_own_items, out.possible_kinds(held))):
        way = "next_items" if out.facts.is_iterator(held.kind) else "any_items"
        return each(frame, calls.call(frame, Constant(named(way)), [held]), body)
    _each_of_built_in(out, held, body)
    return None


def listed(frame: Frame, source: Value) -> Operand:
    return frame.out.settle(calls.call(frame, Constant(list), [source]))


def unpacked(frame: Frame, source: Value, size: int) -> Sequence[Value]:
    out = frame.out
    if isinstance(source, Items):
        out.require(len(source.values) == size, ERROR)
        return source.values
    if attributes.is_display(frame, source):
        return [source] * size
    is_run = isinstance(source, Operand) and out.facts.has_own_items(source.kind)
    items = out.settle(listed(frame, source) if is_run or isinstance(source, Lazy) else source)
    if general(items.kind) == kinds.ARRAY:
        out.require(out.binary(out.call(sequences.length, items), "==", size), ERROR)
        return [numpy_types.item_of(out, items, n) for n in range(size)]
    row = out.call(operators.unpacked, items, size)
    return [out.call(sequences.item, row, n) for n in range(size)]
