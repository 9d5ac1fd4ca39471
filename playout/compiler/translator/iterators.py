"""Iterators that are stored, and loops over objects of the user's classes."""

from playout.compiler import resuming
from playout.compiler.library import primitives
from playout.compiler.library.registry import form, named
from playout.compiler.runtime import sequences
from playout.compiler.translator import calls, loops, operators
from playout.compiler.translator.frame import Frame
from playout.compiler.translator.values import Constant, Held, Lazy, Value


@form(resuming.advance)
def _advance(frame: Frame, iterator: Value) -> Value:
    out, held = frame.out, frame.out.settle(iterator)

    def step(known: Held) -> Value:
        return out.round.call(out, out.facts.meanings[known.kind], [known])

    stored = filter(out.facts.is_iterator, out.possible_kinds(held))
    return out.switch(held, [([kind], step) for kind in stored])


@form(primitives.is_stored)
def _is_stored(frame: Frame, value: Value) -> Value:
    if not isinstance(value, Held):
        return Constant(False)
    stored = list(filter(frame.out.facts.is_iterator, frame.out.possible_kinds(value)))
    return operators.flag(frame.out, frame.out.is_among(value, stored))


@form(primitives.has_own_items)
def _has_own_items(frame: Frame, value: Value) -> Value:
    out, held = frame.out, frame.out.settle(value)
    own = [kind for kind in out.possible_kinds(held) if out.facts.has_own_items(kind)]
    return operators.flag(out, out.is_among(held, own))


@form(iter)
def _iter(frame: Frame, source: Value, /) -> Value:
    if isinstance(source, Lazy) and not source.as_sequence:
        return source
    site, pinned = ("stored", frame.key, frame.site()), frame.out.pinned(source)
    if frame.out.facts.is_marked(site):
        return calls.call(frame, Constant(named("stored_iterator")), [pinned])
    is_plain = not isinstance(source, Held) or not any(
        frame.out.facts.has_own_items(kind) for kind in frame.out.possible_kinds(source)
    )
    return frame.out.lazy(lambda body, _: loops.each(frame, pinned, body), is_plain, site)


@form(primitives.spanned)
def _spanned(frame: Frame, items: Value) -> Value:
    if isinstance(items, Lazy) and items.bounds:
        first, _, step = items.bounds
        size = frame.out.call(sequences.range_length, *items.bounds)
        return calls.call(frame, Constant(named("Stretch")), [first, step, size])
    return items
