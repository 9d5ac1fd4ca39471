"""Built-in functions whose meaning depends on what is known while translating."""

import collections
import dataclasses
from collections.abc import Sequence
from typing import Any

from playout.compiler import classes, kinds, simplify
from playout.compiler.classes import ABSENT
from playout.compiler.library import primitives
from playout.compiler.library.registry import BUILT_IN, form
from playout.compiler.library.standins import Unknown
from playout.compiler.reasons import TYPE, Obstacle
from playout.compiler.runtime import comparing, sequences
from playout.compiler.translator import attributes, calls, loops, numpy_forms, operators
from playout.compiler.translator.frame import Frame
from playout.compiler.translator.values import (
    NOTHING,
    SPREAD,
    Constant,
    Held,
    Items,
    Keywords,
    Lazy,
    Super,
    Value,
)


def known(value: Value, what: str) -> Any:
    if isinstance(value, Items):
        return tuple(known(each, what) for each in value.values)
    if not isinstance(value, Constant):
        raise Obstacle(f"{what} must be written out")
    return value.value


@form(range)
def _range(
    frame: Frame, first: Value, stop: Value | None = None, step: Value | None = None, /
) -> Value:
    return loops.new_range(
        frame.out, *((first, stop) if stop else (Constant(0), first)), step or Constant(1)
    )


@form(len)
def _len(frame: Frame, value: Value, /) -> Value:
    if isinstance(value, Items | Keywords):
        return Constant(len(value.values))
    if isinstance(value, Constant) and isinstance(value.value, str | tuple | type):
        return Constant(len(value.value))  # type: ignore[arg-type]
    held = frame.out.settle(value)
    return attributes.special(
        frame, held, ["__len__"], [], lambda: frame.out.call(sequences.checked_length, held)
    )


@form(bool)
def _bool(frame: Frame, value: Value = NOTHING, /) -> Value:
    return operators.flag(frame.out, operators.truth(frame, value))


def _revealed(frame: Frame, value: Value) -> Held:
    """Hand over for a value whose kind does not tell its class."""
    out, held = frame.out, frame.out.settle(value)
    hidden = [k for k in out.possible_kinds(held) if issubclass(out.facts.python_type(k), Unknown)]
    out.require(operators.negated(out.is_among(held, hidden)), TYPE)
    return held


def _has_type(frame: Frame, value: Value, test: Any) -> Value:
    out = frame.out
    if isinstance(value, Lazy | Items):
        is_range = isinstance(value, Lazy) and value.as_sequence
        return Constant(test(tuple if isinstance(value, Items) else range if is_range else map))
    if isinstance(value, Constant) and not isinstance(value.value, Unknown):
        return Constant(test(type(value.value)))
    held = _revealed(frame, value)
    numpy_forms.check_type_test(out, held, test)
    fitting = [kind for kind in {**BUILT_IN, **out.facts.made} if test(out.facts.python_type(kind))]
    return operators.flag(out, out.is_among(held, [k for k in fitting if k in out.facts.made]))


@form(isinstance)
def _isinstance(frame: Frame, value: Value, wanted: Value, /) -> Value:
    if isinstance(wanted, Held) and wanted.kind in frame.out.facts.meanings:
        wanted = Constant(frame.out.facts.meanings[wanted.kind].value)
    kind = known(wanted, "the class for isinstance")
    if issubclass(collections.OrderedDict, kind) and not issubclass(dict, kind):
        raise Obstacle("isinstance with OrderedDict is not compiled")
    return _has_type(frame, value, lambda own: issubclass(own, kind))


@form(simplify.is_sequence)
def _is_sequence(frame: Frame, value: Value) -> Value:
    return _has_type(frame, value, lambda own: issubclass(own, Sequence) and own is not str)


@form(callable)
def _callable(frame: Frame, value: Value, /) -> Value:
    return _has_type(
        frame, value, lambda own: any("__call__" in vars(base) for base in own.__mro__)
    )


@form(type)
def _type(frame: Frame, value: Value, /) -> Value:
    out, held = frame.out, _revealed(frame, value)
    if out.facts.is_marked(collections.OrderedDict):
        out.require(operators.negated(out.is_among(held, [kinds.DICT])), TYPE)
    numpy_forms.check_type_test(out, held, lambda own: own)
    options = [
        ([kind], lambda known: Constant(out.facts.python_type(known.kind)))
        for kind in out.possible_kinds(held)
    ]
    return out.switch(held, options)


@form(classes.same_class)
def _same_class(frame: Frame, first: Value, second: Value) -> Value:
    return frame.out.let(
        f"kind_of({frame.out.word(first)}) == kind_of({frame.out.word(second)})", kinds.BOOL
    )


@form(super)
def _super(frame: Frame, owner: Value | None = None, receiver: Value | None = None, /) -> Value:
    first = next(iter(frame.function.signature.parameters), "")
    return Super(
        receiver or frame.read(first),
        known(owner or frame.read("__class__"), "the class for super"),
    )


@form(simplify.positional)
def _positional(frame: Frame, subject: Value, kind: Value, index: Value) -> Value:
    names = getattr(known(kind, "a pattern's class"), "__match_args__", None)
    return attributes.read(frame, subject, names[known(index, "")]) if names else subject


@form(hash)
def _hash(frame: Frame, value: Value, /) -> Value:
    if frame.function.name != "__hash__":
        raise Obstacle("hash is compiled only inside __hash__")
    return frame.out.call(comparing.hash_of, value)


@form(dict)
def _dict(frame: Frame, source: Value | None = None, /, **named: Value) -> Value:
    table = calls.call(frame, Constant(primitives.new_table_of), [Constant(kinds.DICT)])
    if source:
        calls.call_method(frame, table, "update", [source])
    for name, value in named.items():
        pairs = value if name == SPREAD else Items([Items([Constant(name), value])])
        calls.call_method(frame, table, "update", [pairs])
    return table


@form(collections.OrderedDict)
def _ordered_dict(frame: Frame, source: Value | None = None, /, **named: Value) -> Value:
    """A dict whose spare word is True."""
    frame.out.facts.mark(collections.OrderedDict)
    table = _dict(frame, source, **named)
    frame.out.call(sequences.set_extra, table, Constant(True))
    return table


@form(dataclasses.replace)
def _replace(frame: Frame, instance: Value, /, **changes: Value) -> Value:
    """For named tuples too."""
    out, held = frame.out, frame.out.settle(instance)

    def copy(own: Held) -> Value:
        kind: Any = out.facts.class_of(own.kind)
        names = getattr(kind, "_fields", None) or [
            f.name for f in dataclasses.fields(kind) if f.init
        ]
        kept = {name: attributes.read(frame, own, name) for name in names if name not in changes}
        return calls.call(frame, Constant(kind), [], kept | changes)

    records = [
        kind for kind in out.possible_kinds(held) if classes.fields_of(out.facts.class_of(kind))
    ]
    return out.switch(held, [([kind], copy) for kind in records])


@form(primitives.as_kind)
def _as_kind(frame: Frame, kind: Value, value: Value) -> Value:
    number = known(kind, "")
    return (
        frame.out.from_word(frame.out.word(value), number)
        if number in kinds.SCALARS
        else Held(frame.out.word(value), frame.out.facts.make(number))
    )


@form(primitives.has_kind)
def _has_kind(frame: Frame, value: Value, *wanted: Value) -> Value:
    if isinstance(value, Lazy | Keywords):
        return Constant(False)
    numbers = [known(each, "") for each in wanted]
    if isinstance(value, Items):
        return Constant(kinds.TUPLE in numbers)
    if isinstance(value, Constant) and isinstance(value.value, type):
        return Constant(False)
    held = frame.out.settle(value)
    return operators.flag(
        frame.out, frame.out.is_among(held, [k for k in numbers if k in frame.out.facts.made])
    )


@form(primitives.special)
def _special(frame: Frame, receiver: Value, name: Value, *arguments: Value) -> Value:
    held = frame.out.settle(receiver)
    return attributes.special(
        frame,
        held,
        [known(name, "")],
        arguments,
        lambda: Constant(NotImplemented),
        may_decline=True,
    )


@form(primitives.in_any_order)
def _in_any_order(frame: Frame, source: Value) -> Value:
    pinned = frame.out.pinned(source)
    return frame.out.lazy(
        lambda body, _: loops.each(frame, pinned, body, True), getattr(source, "is_pure", True)
    )


@form(primitives.as_row)
def _as_row(frame: Frame, source: Value) -> Value:
    if isinstance(source, Lazy) and not source.is_pure:
        frame.out.facts.mark(source.site)
        raise Obstacle(
            "this iterator cannot be worked out ahead. Make a list of it, with list(...)"
        )
    return calls.call(frame, Constant(primitives.row_or_list), [source])


@form(primitives.hand_over)
def _hand_over(frame: Frame, reason: Value) -> Value:
    frame.out.give_up(known(reason, ""))


@form(primitives.refuse)
def _refuse(frame: Frame, cause: Value) -> Value:
    frame.out.refuse(known(cause, ""))


@form(primitives.is_muted)
def _is_muted(frame: Frame) -> Value:
    return Constant(frame.is_muted)


@form(primitives.setting)
def _setting(frame: Frame, name: Value) -> Value:
    return Constant(getattr(frame.out.facts.settings, known(name, "")))


@form(primitives.ignore)
def _ignore(frame: Frame, /, *arguments: Value, **keywords: Value) -> Value:
    if "file" in keywords and known(keywords["file"], "print's file") not in primitives.terminal():
        raise Obstacle("printing to a file is not compiled")
    return NOTHING


@form(primitives.copy_of_object)
def _copy_of_object(frame: Frame, instance: Value, convert: Value) -> Value:
    out, held = frame.out, frame.out.settle(instance)

    def copy(own: Held) -> Value:
        if out.facts.is_enum(own.kind):
            return own
        if any(
            out.facts.member(own.kind, name)[1] is not ABSENT
            for name in ("__copy__", "__deepcopy__")
        ):
            out.give_up(TYPE)
        parts = [
            out.word(calls.call(frame, convert, [attributes.read(frame, own, name)]))
            for name in out.facts.layout(own.kind)
        ]
        return out.new_object(own.kind, parts or ["0"])

    instances = [
        k
        for k in out.possible_kinds(held)
        if out.facts.class_of(k) and not kinds.TUPLE < k < kinds.LIST
    ]
    return out.switch(held, [([kind], copy) for kind in instances])
