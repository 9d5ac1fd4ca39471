"""Built-in functions whose meaning depends on what is known while translating."""

import collections
import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

from playout.compiler import classes, kinds, simplify
from playout.compiler.classes import ABSENT
from playout.compiler.facts import Symbol
from playout.compiler.frontend import attributes, calls, loops, operators
from playout.compiler.frontend.frame import Frame
from playout.compiler.frontend.values import (
    NOTHING,
    SPREAD,
    Constant,
    Items,
    Keywords,
    Lazy,
    Super,
    Value,
)
from playout.compiler.ir.ops import Operand
from playout.compiler.library import primitives
from playout.compiler.library.registry import BUILT_IN, form
from playout.compiler.library.standins import Unknown
from playout.compiler.numpy_kinds import is_bare
from playout.compiler.reasons import TYPE, Obstacle
from playout.compiler.runtime import dtypes, hashing, heap, numbers, scalars, sequences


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
    return operators.flag(operators.truth(frame, value))


def _revealed(frame: Frame, value: Value) -> Operand:
    """Hand over for a value whose kind does not tell its class."""
    out, held = frame.out, frame.out.settle(value)
    hidden = [k for k in out.possible_kinds(held) if issubclass(out.facts.python_type(k), Unknown)]
    out.require(out.negated(out.is_among(held, hidden)), TYPE)
    return held


def _has_type(frame: Frame, value: Value, test: Any) -> Value:
    out = frame.out
    if isinstance(value, Lazy | Items):
        is_range = isinstance(value, Lazy) and value.as_sequence
        return Constant(test(tuple if isinstance(value, Items) else range if is_range else map))
    if isinstance(value, Constant) and not isinstance(value.value, Unknown):
        return Constant(test(type(value.value)))
    held = _revealed(frame, value)
    fitting = [kind for kind in {**BUILT_IN, **out.facts.made} if test(out.facts.python_type(kind))]
    fits = out.is_among(
        held, [k for k in fitting if k in out.facts.made and k != kinds.NUMPY_SCALAR]
    )
    if kinds.NUMPY_SCALAR not in out.possible_kinds(held):
        return operators.flag(fits)
    wanted = sum(bool(test(each.type)) << code for code, each in enumerate(dtypes.DTYPES))
    return operators.flag(out.any_of([fits, out.call(scalars.is_scalar_among, held, wanted)]))


@form(isinstance)
def _isinstance(frame: Frame, value: Value, wanted: Value, /) -> Value:
    if isinstance(wanted := frame.out.known(wanted), Operand):
        meanings = frame.out.facts.meanings
        symbols = [
            k for k in frame.out.possible_kinds(wanted) if isinstance(meanings.get(k), Symbol)
        ]
        of_class = functools.partial(_isinstance, frame, value)
        return frame.out.switch(
            wanted, [([k], of_class) for k in symbols if isinstance(meanings[k].value, type)]
        )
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
        out.require(out.negated(out.is_among(held, [kinds.DICT])), TYPE)
    possible = [kind for kind in out.possible_kinds(held) if kind != kinds.NUMPY_SCALAR]
    classes = {kind: out.facts.python_type(kind) for kind in possible}
    tagged = {kind: own for kind, own in classes.items() if kind not in (kinds.INT, kinds.FLOAT)}
    options: list[tuple[list[int], Callable[[Operand], Value]]] = [
        ([kind], lambda own: Constant(classes[own.kind])) for kind in possible if kind not in tagged
    ]
    options += [(list(tagged), lambda own: out.looked_up(own, tagged))] * bool(tagged)
    return out.switch(held, options)


@form(classes.same_class)
def _same_class(frame: Frame, first: Value, second: Value) -> Value:
    a, b = (frame.out.call(heap.kind_of, each) for each in (first, second))
    return frame.out.binary(a, "==", b)


@form(primitives.is_heir)
def _is_heir(frame: Frame, value: Value, other: Value) -> Value:
    out, a, b = frame.out, frame.out.settle(value), frame.out.settle(other)
    own = {kind: found for kind in out.facts.made if (found := out.facts.class_of(kind))}
    heirs = {k: [h for h in own if h != k and issubclass(own[h], own[k])] for k in own}
    tests = (out.all_of([out.is_among(a, heirs[k]), out.is_among(b, [k])]) for k in own if heirs[k])
    return operators.flag(out.any_of(tests))


@form(super)
def _super(frame: Frame, owner: Value | None = None, receiver: Value | None = None, /) -> Value:
    first = next(iter(frame.function.signature.parameters), "")
    after = known(owner or frame.read("__class__"), "the class for super")
    if receiver:
        fits = isinstance(after, type) and operators.truth(
            frame, _isinstance(frame, receiver, Constant(after))
        )
        frame.out.require(fits, TYPE)
    return Super(receiver or frame.read(first), after)


@form(simplify.positional)
def _positional(frame: Frame, subject: Value, kind: Value, index: Value) -> Value:
    names = getattr(known(kind, "a pattern's class"), "__match_args__", None)
    return attributes.read(frame, subject, names[known(index, "")]) if names else subject


@form(hash)
def _hash(frame: Frame, value: Value, /) -> Value:
    """An object's address will do for a hash that only finds it again."""
    is_inner = frame.function.name == "__hash__"
    return frame.out.call(hashing.python_hash if is_inner else hashing.exact_hash, value)


@form(dict)
def _dict(frame: Frame, source: Value | None = None, /, **named: Value) -> Value:
    table = frame.out.new_table(kinds.DICT)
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
    """Copy a dataclass or a named tuple with some fields changed."""
    out, held = frame.out, frame.out.settle(instance)

    def copy(own: Operand) -> Value:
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
    return frame.out.from_word(frame.out.word(value), known(kind, ""))


@form(primitives.copy_by)
def _copy_by(frame: Frame, copier: Value, original: Value) -> Value:
    out, held = frame.out, frame.out.settle(original)
    copy = calls.call(frame, copier, [out.copy(held, kinds.ANY)])
    return out.from_word(out.copy(out.word(copy), kinds.ANY), held.kind)


@form(primitives.is_a)
def _is_a(frame: Frame, value: Value, own: Constant) -> Value:
    out, held = frame.out, frame.out.settle(value)
    fitting = [kind for kind in out.possible_kinds(held) if out.facts.class_of(kind) is own.value]
    return operators.flag(out.is_among(held, fitting))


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
        frame.out.is_among(held, [k for k in numbers if k in frame.out.facts.made])
    )


@form(primitives.new_slice)
def _new_slice(frame: Frame, *parts: Value) -> Value:
    return frame.out.new_object(kinds.SLICE, [*map(frame.out.untyped, parts)])


@form(primitives.is_pair)
def _is_pair(frame: Frame, value: Value) -> Value:
    return Constant(isinstance(value, Items) and len(value.values) == 2)


@form(primitives.is_lazy)
def _is_lazy(frame: Frame, value: Value) -> Value:
    return Constant(isinstance(value, Lazy) and not value.as_sequence)


@form(primitives.has_special)
def _has_special(frame: Frame, value: Value, name: Value) -> Value:
    if isinstance(value, Lazy | Items):
        return Constant(False)
    out, held = frame.out, frame.out.settle(value)
    own = [
        k for k in out.possible_kinds(held) if out.facts.member(k, known(name, ""))[1] is not ABSENT
    ]
    return operators.flag(out.is_among(held, own))


@form(primitives.plain)
def _plain(frame: Frame, value: Value) -> Value:
    held = frame.out.settle(value)
    if is_bare(held.kind):
        return frame.out.plain(held)
    is_doubtful = kinds.NUMPY_SCALAR in frame.out.possible_kinds(held)
    return frame.out.call(numbers.plain, held) if is_doubtful else value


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


@form(primitives.shown)
def _shown(frame: Frame, value: Value) -> Value:
    """Text that is only printed is not worked out, unless that could do more than give text."""
    out = frame.out
    if isinstance(value, Operand) or (
        isinstance(value, Constant) and out.facts.is_instance(value.value)
    ):
        methods = {
            kind: out.facts.text_method(kind) for kind in out.possible_kinds(out.settle(value))
        }
        options = [
            ([kind], lambda own: calls.call(frame, Constant(methods[own.kind]), [own]))
            for kind, method in methods.items()
            if method and out.facts.function(method).may_have_effects
        ]
        out.switch(out.settle(value), options, lambda: NOTHING)
    return NOTHING


@form(primitives.ignore)
def _ignore(frame: Frame, /, *arguments: Value, **keywords: Value) -> Value:
    if "file" in keywords and known(keywords["file"], "print's file") not in primitives.terminal():
        raise Obstacle("printing to a file is not compiled")
    for each in arguments:
        _shown(frame, each)
    return NOTHING


@form(primitives.copy_of_object)
def _copy_of_object(frame: Frame, instance: Value, convert: Value) -> Value:
    out, held = frame.out, frame.out.settle(instance)

    def copy(own: Operand) -> Value:
        if out.facts.is_enum(own.kind):
            return own
        if any(
            out.facts.member(own.kind, name)[1] is not ABSENT
            for name in ("__copy__", "__deepcopy__")
        ):
            out.give_up(TYPE)
        fields = [out.read_field(own, at, kinds.ANY) for at in out.facts.layout(own.kind).values()]
        parts = [calls.call(frame, convert, [each]) for each in fields]
        return out.new_object(own.kind, parts)

    instances = [
        k
        for k in out.possible_kinds(held)
        if out.facts.class_of(k) and not kinds.TUPLE < k < kinds.LIST
    ]
    return out.switch(held, [([kind], copy) for kind in instances])
