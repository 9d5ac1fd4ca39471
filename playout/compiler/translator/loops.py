"""Loops over values. An iterator is never an object: its code is written around the loop's body."""

import enum
from collections.abc import Callable, Sequence

from playout.compiler import kinds
from playout.compiler.classes import ABSENT
from playout.compiler.kinds import ANY, INT, STR
from playout.compiler.library.registry import named
from playout.compiler.runtime import operators, sequences, tables
from playout.compiler.translator import attributes, calls
from playout.compiler.translator.code import JumpTarget
from playout.compiler.translator.frame import Frame
from playout.compiler.translator.values import Body, Constant, Held, Items, Lazy, Value
from playout.compiler.translator.writer import CodeWriter


def count(out: CodeWriter, start: str, has_more: str, body: Callable[[Held], None]) -> None:
    """A loop with a counter, for which `{}` stands in the condition."""
    index = out.name("index")
    out.line(f"{index} = {start}")

    def write(done: JumpTarget) -> None:
        out.leave_unless(out.let(has_more.format(index), kinds.BOOL).code, done)
        current = out.let(index, INT)
        out.line(f"{index} = {index} + 1")
        body(current)

    out.loop(write)


def new_range(out: CodeWriter, start: Value, stop: Value, step: Value) -> Lazy:
    first, end, stride = (
        Held(out.converted(out.pinned(each), INT), INT) for each in (start, stop, step)
    )

    def each(body: Body, any_order: bool) -> None:
        if stride.code == "1":
            count(out, first.code, f"{{}} < {end.code}", body)
            return
        size = out.call(sequences.range_length, first, end, stride)
        count(
            out,
            "0",
            f"{{}} < {size.code}",
            lambda n: body(out.let(f"{first.code} + {n.code} * {stride.code}", INT)),
        )

    def as_sequence() -> Held:
        size = out.call(sequences.range_length, first, end, stride)
        return out.call(sequences.new_range, first, stride, size, kind=kinds.RANGE)

    return Lazy(each, True, out.depth, as_sequence, (first, end, stride))


def each(frame: Frame, source: Value, body: Body, any_order: bool = False) -> None:
    out = frame.out
    if isinstance(source, Lazy):
        if not source.as_sequence and (source not in out.surely_set or source.depth != out.depth):
            out.facts.mark(source.site)
            out.refuse("an iterator is gone through in parts. Make a list of it, with list(...)")
        out.surely_set.discard(source)
        source.each(body, any_order)
        return
    if isinstance(source, Constant) and isinstance(source.value, enum.EnumType):
        source = Constant(out.round.tuple_of(list(source.value)))
    held = out.settle(out.pinned(source))
    if held.kind != ANY and out.facts.member(held.kind, "__iter__")[1] is not ABSENT:
        items = calls.call_method(frame, held, "__iter__", [])
        if not isinstance(items, Held) or out.facts.is_iterator(items.kind):
            each(frame, items, body)
        else:
            each(frame, calls.call(frame, Constant(named("returned_items")), [items]), body)
        return
    if any(map(out.facts.has_own_items, out.possible_kinds(held))):
        way = "stored_items" if out.facts.is_iterator(held.kind) else "any_items"
        in_order = [] if way == "stored_items" else [Constant(any_order)]
        each(frame, calls.call(frame, Constant(named(way)), [held, *in_order]), body)
        return
    if any_order:
        out.call(sequences.checked_length, held)
    is_row = STR <= held.kind <= kinds.DEQUE
    row = held if any_order or is_row else out.call(operators.iterable, held)

    def item(index: Held) -> Value:
        if held.kind == kinds.ITEMS:
            return Items(
                [out.call(sequences.item, row, index), out.call(tables.value_at, row, index)]
            )
        if held.kind == kinds.VALUES:
            return out.call(tables.value_at, row, index)
        reader = operators.next_item if held.kind == ANY else sequences.item
        return out.call(reader, row, index, kind=STR if held.kind == STR else ANY)

    if is_row and held.kind != kinds.DEQUE:
        has_more = f"{{}} < length(h, {held.code})"
    else:
        has_more = f"has_item(h, {held.code}, {{}}, {out.call(sequences.stamp, held).code})"
    count(out, "0", has_more, lambda index: body(item(index)))


def listed(frame: Frame, source: Value) -> Held:
    return frame.out.settle(calls.call(frame, Constant(list), [source]))


def unpacked(frame: Frame, source: Value, size: int) -> Sequence[Value]:
    if isinstance(source, Items) and len(source.values) == size:
        return [frame.out.pinned(each) for each in source.values]
    if attributes.is_display(frame, source):
        return [source] * size
    is_run = isinstance(source, Held) and frame.out.facts.has_own_items(source.kind)
    items = listed(frame, source) if is_run or isinstance(source, Lazy) else source
    row = frame.out.call(operators.unpacked, items, size)
    return [frame.out.call(sequences.item, row, index) for index in range(size)]
