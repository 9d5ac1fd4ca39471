"""Built-in functions that reach attributes by name."""

import dataclasses
import functools
import operator
from collections.abc import Callable

from playout.compiler import classes
from playout.compiler.classes import ABSENT
from playout.compiler.facts import Symbol
from playout.compiler.frontend import attributes, calls, operators
from playout.compiler.frontend.forms import known
from playout.compiler.frontend.frame import Frame
from playout.compiler.frontend.values import NOTHING, Constant, Value
from playout.compiler.ir.ops import Operand
from playout.compiler.kinds import DICT
from playout.compiler.library import primitives, registry
from playout.compiler.library.registry import form
from playout.compiler.reasons import TYPE
from playout.compiler.runtime import tables


def _by_name(frame: Frame, holder: Value, name: Value, then: Callable[[str], Value]) -> Value:
    """A name that a trial works out is compared with all that the holder's class may have."""
    out = frame.out
    if isinstance(name, Constant) or attributes.is_namespace(holder):
        text = known(name, "the attribute's name")
        return then(text) if type(text) is str else out.give_up(TYPE)
    names: dict[str, None] = {}
    for kind in out.possible_kinds(out.settle(holder)):
        if (own := out.facts.class_of(kind)) and not out.facts.is_librarys(kind):
            members = (n for n in dir(own) if classes.member(own, n)[1] is not ABSENT)
            names |= dict.fromkeys(n for n in (*out.facts.layout(kind), *members) if n[0] != "_")

    def among(candidates: list[str]) -> Value:
        if not candidates:
            out.give_up(TYPE)
        is_it = out.binary(out.word(name), "==", out.word(Constant(candidates[0])))
        return out.choose(is_it, lambda: then(candidates[0]), lambda: among(candidates[1:]))

    return among(list(names))


def _has(frame: Frame, holder: Value, name: str) -> Value:
    """A property counts, and has not been called."""
    out, facts = frame.out, frame.out.facts
    if isinstance(holder, Constant) and attributes.is_namespace(holder):
        if not (isinstance(holder.value, type) or hasattr(holder.value, name)):
            out.give_up(TYPE)  # a trial may set it
        return Constant(hasattr(holder.value, name))

    def of_kind(own: Operand) -> Value:
        meaning, index = facts.meanings.get(own.kind), facts.layout(own.kind).get(name)
        if isinstance(meaning, Symbol):
            return Constant(hasattr(meaning.value, name))
        if meaning is None:
            return Constant(any(name in vars(b) for b in facts.python_type(own.kind).__mro__))
        if not isinstance(meaning, type) or facts.is_librarys(own.kind):
            out.give_up(TYPE)
        if classes.member(meaning, name)[1] is not ABSENT:
            return Constant(True)
        if index is not None:
            return out.is_set(own, index)
        if hasattr(meaning, name) or (facts.is_enum(own.kind) and name.startswith("_")):
            out.give_up(TYPE)
        return Constant(False)

    held = out.settle(holder)
    return out.switch(held, [([kind], of_kind) for kind in out.possible_kinds(held)])


@form(hasattr)
def _hasattr(frame: Frame, holder: Value, name: Value, /) -> Value:
    def has(text: str) -> Value:
        answer, out = _has(frame, holder, text), frame.out
        if not attributes.is_namespace(holder):  # Python calls a property, which may raise
            held = out.settle(holder)
            found = {kind: out.facts.member(kind, text)[1] for kind in out.possible_kinds(held)}
            called = [
                k for k in found if isinstance(found[k], property | functools.cached_property)
            ]
            options = [([k], lambda own: attributes.read(frame, own, text)) for k in called]
            out.switch(held, options, lambda: NOTHING)
        return answer

    return _by_name(frame, holder, name, has)


@form(getattr)
def _getattr(frame: Frame, holder: Value, name: Value, default: Value | None = None, /) -> Value:
    def read(text: str) -> Value:
        is_there = default is None or operators.truth(frame, _has(frame, holder, text))
        return frame.out.choose(
            is_there, lambda: attributes.read(frame, holder, text), lambda: default or NOTHING
        )

    return _by_name(frame, holder, name, read)


@form(setattr)
def _setattr(
    frame: Frame, holder: Value, name: Value, value: Value, /, is_forced: bool = False
) -> Value:
    def write(text: str) -> Value:
        out = frame.out
        if not isinstance(name, Constant):  # or every method would become an attribute too
            possible = out.possible_kinds(out.settle(holder))
            out.require(any(text in out.facts.layout(kind) for kind in possible), TYPE)
        attributes.write(frame, holder, text, value, is_forced=is_forced)
        return NOTHING

    return _by_name(frame, holder, name, write)


form(object.__setattr__)(functools.partial(_setattr, is_forced=True))

_getter = functools.cache(operator.attrgetter)  # the same object in every round


@form(operator.attrgetter)
def _attrgetter(frame: Frame, first: Value, /, *others: Value) -> Value:
    return Constant(_getter(*(known(each, "the name for attrgetter") for each in (first, *others))))


def _table_of_fields(frame: Frame, record: Operand, copied: bool) -> Value:
    out = frame.out
    table = out.call(tables.new_table, DICT, kind=DICT)
    for name in classes.fields_of(out.facts.class_of(record.kind)):
        value = attributes.read(frame, record, name)
        if copied:
            value = calls.call(frame, Constant(registry.named("field_copy")), [value])
        out.call(tables.put, table, Constant(name), value)
    return table


@form(dataclasses.asdict)
def _asdict(frame: Frame, instance: Value, /) -> Value:
    out, held = frame.out, frame.out.settle(instance)
    kinds = [k for k in out.possible_kinds(held) if dataclasses.is_dataclass(out.facts.class_of(k))]
    return out.switch(held, [([k], lambda own: _table_of_fields(frame, own, True)) for k in kinds])


@form(primitives.fields_by_name)
def _fields_by_name(frame: Frame, value: Value, /) -> Value:
    out, held, facts = frame.out, frame.out.settle(value), frame.out.facts
    kinds = [k for k in out.possible_kinds(held) if classes.fields_of(facts.class_of(k))]
    options = [
        ([k], lambda own: _table_of_fields(frame, own, False))
        for k in kinds
        if not facts.is_enum(k)
    ]
    return out.switch(held, options, lambda: NOTHING)
