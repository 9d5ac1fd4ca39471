"""`iter`, and what the library asks about iterators."""

from playout.compiler.frontend import calls, loops, operators
from playout.compiler.frontend.frame import Frame
from playout.compiler.frontend.values import Constant, Lazy, Value
from playout.compiler.ir.ops import Operand
from playout.compiler.library import primitives
from playout.compiler.library.registry import form, named
from playout.compiler.runtime import sequences


@form(primitives.is_stored)
def _is_stored(frame: Frame, value: Value) -> Value:
    if not isinstance(value, Operand):
        return Constant(False)
    stored = list(filter(frame.out.facts.is_iterator, frame.out.possible_kinds(value)))
    return operators.flag(frame.out.is_among(value, stored))


@form(primitives.stored)
def _stored(frame: Frame, value: Value) -> Value:
    return frame.out.settle(value)


@form(primitives.has_own_items)
def _has_own_items(frame: Frame, value: Value) -> Value:
    out, held = frame.out, frame.out.settle(value)
    own = [kind for kind in out.possible_kinds(held) if out.facts.has_own_items(kind)]
    return operators.flag(out.is_among(held, own))


@form(iter)
def _iter(frame: Frame, source: Value, /) -> Value:
    out = frame.out
    if isinstance(source, Lazy) and not source.as_sequence:
        return source
    site = "stored", frame.key, frame.site()
    is_own = not isinstance(source, Lazy) and any(
        map(out.facts.has_own_items, out.possible_kinds(source := out.settle(source)))
    )
    if is_own or out.facts.is_marked(site):
        return calls.call(frame, Constant(named("iterator_of")), [source])
    source = loops.begun(frame, source)
    return out.lazy(lambda body: loops.each(frame, source, body), site)


@form(primitives.spanned)
def _spanned(frame: Frame, items: Value) -> Value:
    if isinstance(items, Lazy) and items.bounds:
        first, _, step = items.bounds
        size = frame.out.call(sequences.range_length, *items.bounds)
        return calls.call(frame, Constant(named("LazyRange")), [first, step, size])
    return items
