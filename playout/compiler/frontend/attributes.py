"""Attributes of modules, classes and objects, and the special methods behind operators."""

import collections
import enum
import functools
import logging
import types
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from playout.compiler import classes
from playout.compiler.classes import ABSENT
from playout.compiler.containers import kinds_in
from playout.compiler.facts import Symbol
from playout.compiler.frontend import calls
from playout.compiler.frontend.frame import Frame, read_shared, write_shared
from playout.compiler.frontend.values import NOTHING, Constant, Method, Super, Value
from playout.compiler.functions import Function
from playout.compiler.ir.ops import Operand
from playout.compiler.library import registry
from playout.compiler.library.primitives import terminal
from playout.compiler.library.standins import DISPLAY, Display
from playout.compiler.reasons import ERROR, TYPE
from playout.compiler.routines import Routine
from playout.compiler.runtime import sequences
from playout.support.ownership import is_users

_FUNCTIONS = (
    types.FunctionType,
    Function,
    Routine,
    registry.Form,
    type(functools.cache(len)),
    types.MethodDescriptorType,
)
_FIELD = type(collections.namedtuple("Pair", "first").first)  # type: ignore[attr-defined]


def _grouped(kinds: Sequence[int], key_of: Callable[[int], Hashable]) -> list[list[int]]:
    """Kinds that need the same code. Those without a key are left out."""
    groups = collections.defaultdict(list)
    for kind in kinds:
        groups[key_of(kind)].append(kind)
    return [group for key, group in groups.items() if key is not None]


def is_namespace(value: Value) -> bool:
    return isinstance(value, Constant) and isinstance(value.value, types.ModuleType | type)


def is_outlet(value: Value) -> bool:
    """Whether it is a logger or the terminal."""
    if not isinstance(value, Constant) or value.value is None:
        return False
    return isinstance(value.value, logging.Logger) or any(value.value is t for t in terminal())


def is_display(frame: Frame, value: Value) -> bool:
    if isinstance(value, Operand):
        return frame.out.facts.class_of(value.kind) is Display
    return isinstance(value, Constant) and value.value is DISPLAY


def _of_outlet(frame: Frame, outlet: Any, name: str) -> Value:
    if name in ("write", "flush", "setLevel"):
        return Constant(DISPLAY)
    if not registry.is_output(found := getattr(outlet, name, None)):
        frame.out.refuse(f".{name} has no compiled form")
    return Constant(found)


def _of_namespace(frame: Frame, holder: Any, name: str) -> Value:
    if isinstance(holder, types.ModuleType):
        is_own = holder.__name__ not in ("math", "numpy")
        return read_shared(frame.out, vars(holder), name, getattr(holder, name, ABSENT), is_own)
    owner, found = classes.member(holder, name)
    if isinstance(holder, enum.EnumType) or hasattr(found, "__get__") or found is ABSENT:
        if isinstance(found, types.FunctionType):
            return Constant(frame.out.facts.written_out(owner, name, found))
        if hasattr(holder, name):
            return Constant(getattr(holder, name))
        owner = holder
    return read_shared(frame.out, owner, name, found, True)


def _class_member(
    frame: Frame, receiver: Operand, kind: int, name: str, after: type | None
) -> Value:
    out = frame.out
    owner, found = out.facts.member(kind, name, after)
    if isinstance(found, _FUNCTIONS):
        return Method(receiver, found)
    if isinstance(found, property):
        return calls.call(frame, Constant(found.fget), [receiver])
    if isinstance(found, functools.cached_property):
        value = out.settle(calls.call(frame, Constant(found.func), [receiver]))
        write(frame, receiver, name, value, is_forced=True)
        return value
    if isinstance(found, staticmethod | classmethod):
        return Constant(found.__get__(None, out.facts.python_type(kind)))
    if isinstance(found, _FIELD):
        return out.call(sequences.item, receiver, owner._fields.index(name))  # type: ignore[attr-defined]
    if hasattr(type(found), "__get__"):
        out.refuse(f"{name} is a {type(found).__name__}, which is not compiled")
    return read_shared(out, owner, name, found, True)


def read(
    frame: Frame, receiver: Value, name: str, then: Callable[[Value], Value] = lambda found: found
) -> Value:
    """`then` goes on with what is found, once for each class that could be meant."""
    out, facts, after, receiver = frame.out, frame.out.facts, None, frame.out.known(receiver)
    if isinstance(receiver, Constant):
        if is_namespace(receiver):
            return then(_of_namespace(frame, receiver.value, name))
        if name == "__name__" and hasattr(receiver.value, name):
            return then(Constant(receiver.value.__name__))
        if is_outlet(receiver):
            return then(_of_outlet(frame, receiver.value, name))
    if is_display(frame, receiver) and name != "__call__":
        return then(receiver)
    if name == "__class__":
        return then(calls.call(frame, Constant(type), [receiver]))
    if isinstance(receiver, Super):
        after, receiver = receiver.after, receiver.receiver
    held = out.settle(receiver)
    possible = [
        k for k in out.possible_kinds(held) if not after or issubclass(facts.python_type(k), after)
    ]

    def key_of(kind: int) -> Hashable:
        found, index = facts.member(kind, name, after)[1], facts.layout(kind).get(name)
        if index is None and found is ABSENT:
            return None
        own_class = kind if isinstance(found, classmethod) else None
        own = facts.type_of((kind, name))
        return index, kinds_in(own), facts.site_of(own), id(found), own_class

    def fetch(kind: int, known: Operand) -> Value:
        index, found = facts.layout(kind).get(name), facts.member(kind, name, after)[1]
        if index is None or after:
            return then(_class_member(frame, known, kind, name, after))

        def own() -> Value:
            return out.read_field(known, index, facts.type_of((kind, name)))

        is_set = found is ABSENT or out.is_set(known, index)
        return then(out.choose(is_set, own, lambda: _class_member(frame, known, kind, name, None)))

    def is_named_by(kind: int) -> bool:
        meaning = facts.meanings.get(kind)
        is_holder = isinstance(meaning, Symbol) and (
            name == "__name__" or isinstance(meaning.value, type)
        )
        return is_holder and not after and hasattr(facts.meanings[kind].value, name)

    def plain_value(kind: int) -> Any:
        """Give the number or the text that a kind has for good, or else ABSENT."""
        owner, found = facts.member(kind, name, after)
        if name == "__name__" and is_named_by(kind):
            return facts.meanings[kind].value.__name__
        is_fixed = name not in facts.layout(kind) and not facts.is_marked((id(owner), name))
        return found if is_fixed and type(found) in (int, float, bool, str) else ABSENT

    table = {kind: value for kind in possible if (value := plain_value(kind)) is not ABSENT}
    table = table if len(table) > 1 else {}
    others = [kind for kind in possible if kind not in table]
    options: list[tuple[list[int], Callable[[Operand], Value]]] = [
        (group, functools.partial(fetch, group[0])) for group in _grouped(others, key_of)
    ]
    options += [(list(table), lambda known: then(out.looked_up(known, table)))] * bool(table)
    of_symbol = functools.partial(read, frame, name=name, then=then)
    options += [([kind], of_symbol) for kind in others if is_named_by(kind)]
    if not options and after and name == "__init__":
        return NOTHING  # object's own
    if not options and any(hasattr(facts.python_type(kind), name) for kind in possible):
        out.refuse(f".{name} has no compiled form")
    return out.switch(held, options)


def write(
    frame: Frame, receiver: Value, name: str, value: Value, *, is_forced: bool = False
) -> None:
    """`is_forced` is for `object.__setattr__`, which a frozen class allows."""
    out, facts = frame.out, frame.out.facts
    if isinstance(receiver, Constant) and is_namespace(receiver):
        holder = receiver.value
        if isinstance(holder, type) and not (
            name in vars(holder) and is_users(holder, facts.settings.home)
        ):
            out.refuse(f"{holder.__name__}.{name} is set, but no class of yours defines it")
        owner = holder if isinstance(holder, type) else vars(holder)
        write_shared(out, owner, name, vars(holder).get(name, ABSENT), value)
        return
    held, stored = out.settle(receiver), out.settle(value)

    def setter(kind: int) -> Any:
        found = facts.member(kind, name)[1]
        return (found.fset or ABSENT) if isinstance(found, property) else None

    def can_hold(kind: int) -> bool:
        own = facts.class_of(kind)
        if own is None or (classes.is_frozen(own) and not is_forced):
            return False
        return own.__dictoffset__ != 0 or hasattr(own, name)

    def store(kind: int, known: Operand) -> Value:
        if setter(kind) is ABSENT:
            out.give_up(ERROR)
        if setter(kind):
            calls.call(frame, Constant(setter(kind)), [known, stored])
        else:
            out.write_field(known, facts.layout(kind)[name], stored)
        return NOTHING

    # A class that has the name already is most likely the one that is meant.
    possible = [kind for kind in out.possible_kinds(held) if can_hold(kind) or setter(kind)]
    likely = [
        k for k in possible if name in facts.layout(k) or facts.member(k, name)[1] is not ABSENT
    ]
    for kind in likely or possible:
        if not setter(kind):
            facts.add_attribute(kind, name, stored.kind)
    groups = _grouped(likely or possible, lambda kind: (facts.layout(kind).get(name), setter(kind)))
    out.switch(held, [(group, functools.partial(store, group[0])) for group in groups])


def special(
    frame: Frame,
    receiver: Operand,
    names: Sequence[str],
    arguments: Sequence[Value],
    otherwise: Callable[[], Value],
    *,
    may_decline: bool = False,
) -> Value:
    """Call the first of these special methods that the receiver's class has."""
    out = frame.out

    def method_of(kind: int) -> Any:
        if "__eq__" in names and out.facts.class_of(kind) and not may_decline:
            return None  # the runtime asks such a class itself
        found = (out.facts.member(kind, name)[1] for name in names)
        return next((each for each in found if each is not ABSENT), None)

    def invoke(kind: int, known: Operand) -> Value:
        result = calls.call(frame, Constant(method_of(kind)), [known, *arguments])
        if may_decline or not out.facts.class_of(kind) or names[0] == "__iter__":
            return result
        held, declined = out.settle(result), out.facts.symbol_kind(NotImplemented)
        out.require(out.negated(out.is_among(held, [declined])), TYPE)
        return held

    groups = _grouped(out.possible_kinds(receiver), method_of)
    return out.switch(
        receiver, [(group, functools.partial(invoke, group[0])) for group in groups], otherwise
    )


calls.read_attribute.register(Frame, read)
