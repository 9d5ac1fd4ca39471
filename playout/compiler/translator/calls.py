"""Calls of functions, classes, methods and whatever a variable may hold."""

import enum
import functools
import inspect
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from playout.compiler.classes import ABSENT
from playout.compiler.facts import Symbol
from playout.compiler.functions import Function
from playout.compiler.image import is_symbol
from playout.compiler.kinds import ANY, TUPLE
from playout.compiler.library import registry
from playout.compiler.reasons import ERROR, Obstacle
from playout.compiler.routines import Routine
from playout.compiler.runtime import heap, operators, sequences, tables, trials
from playout.compiler.translator import attributes
from playout.compiler.translator.code import Label
from playout.compiler.translator.frame import Frame
from playout.compiler.translator.values import (
    NOTHING,
    Body,
    Constant,
    Held,
    Items,
    Keywords,
    Lazy,
    Method,
    Starred,
    Value,
    is_lazy,
)
from playout.compiler.translator.writer import Merge

_CACHED = type(functools.cache(len))
_NO_KEYWORDS: Mapping[str, Value] = {}


def call(
    frame: Frame,
    callee: Value,
    arguments: Sequence[Value],
    keywords: Mapping[str, Value] = _NO_KEYWORDS,
) -> Value:
    if isinstance(callee, Constant):
        return _call_constant(frame, callee.value, arguments, keywords)
    if isinstance(callee, Method):
        return _call_constant(frame, callee.function, [callee.receiver, *arguments], keywords)
    out, held = frame.out, frame.out.settle(callee)

    def by_kind(known: Held) -> Value:
        match out.facts.meanings[known.kind]:
            case Symbol(value):
                return _call_constant(frame, value, arguments, keywords)
            case Function() as function:
                return _call_function(frame, function, arguments, keywords, known)
            case str(name):
                receiver = out.let(f"h[place_of({known.code})]", ANY)
                return call_method(frame, receiver, name, arguments, keywords)
        return call_method(frame, known, "__call__", arguments, keywords)

    def can_call(kind: int) -> bool:
        meaning = out.facts.meanings.get(kind)
        if isinstance(meaning, type):
            return out.facts.member(kind, "__call__")[1] is not ABSENT
        return callable(meaning.value) if isinstance(meaning, Symbol) else meaning is not None

    return out.switch(
        held, [([kind], by_kind) for kind in out.possible_kinds(held) if can_call(kind)]
    )


def call_method(
    frame: Frame,
    receiver: Value,
    name: str,
    arguments: Sequence[Value],
    keywords: Mapping[str, Value] = _NO_KEYWORDS,
) -> Value:
    return attributes.read(
        frame, receiver, name, lambda found: call(frame, found, arguments, keywords)
    )


def _call_constant(
    frame: Frame, callee: Any, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> Value:
    out, callee = frame.out, registry.replacement(callee)
    if isinstance(callee, registry.Form):
        try:
            inspect.signature(callee.write).bind(frame, *arguments, **keywords)
        except TypeError:
            out.refuse(f"{callee.name} is not compiled with these arguments")
        return callee.write(frame, *arguments, **keywords)  # type: ignore[no-any-return]
    if isinstance(callee, Routine):
        if keywords or len(arguments) != len(callee.parameters):
            out.give_up(ERROR)
        return out.call(callee, *arguments)
    if isinstance(callee, types.FunctionType | Function):
        function = callee if isinstance(callee, Function) else out.facts.function(callee)
        return _call_function(frame, function, arguments, keywords)
    if isinstance(callee, functools.partial):
        fixed = {name: Constant(value) for name, value in callee.keywords.items()}
        return _call_constant(
            frame, callee.func, [*map(Constant, callee.args), *arguments], {**fixed, **keywords}
        )
    if isinstance(callee, _CACHED):
        return _call_cached(frame, callee.__wrapped__, arguments, keywords)
    if hasattr(callee, "py_func") and getattr(callee, "_can_compile", True):
        return _call_constant(frame, callee.py_func, arguments, keywords)
    if isinstance(callee, type):
        return _construct(frame, callee, arguments, keywords)
    owner = getattr(callee, "__self__", None)
    if isinstance(owner, type) and isinstance(callee, types.MethodType):
        return _call_constant(frame, callee.__func__, [Constant(owner), *arguments], keywords)
    if owner is not None and not isinstance(owner, types.ModuleType | type):
        return call_method(frame, Constant(owner), callee.__name__, arguments, keywords)
    if isinstance(callee, types.MethodDescriptorType) and arguments:  # such as str.upper
        return call_method(frame, arguments[0], callee.__name__, arguments[1:], keywords)
    if is_symbol(callee):
        module = getattr(callee, "__module__", None) or "builtins"
        name = f"{module}.{getattr(callee, '__qualname__', getattr(callee, '__name__', callee))}"
        out.refuse(f"{name.removeprefix('builtins.')} has no compiled form")
    return call(frame, out.settle(Constant(callee)), arguments, keywords)


def _call_cached(
    frame: Frame, callee: Any, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> Value:
    out, held = frame.out, [frame.out.settle(each) for each in (*arguments, *keywords.values())]
    tag = Constant(out.facts.symbol_kind(callee))
    key = out.sequence(TUPLE, [tag, *map(Constant, keywords), *held])
    cache = out.call(trials.the_cache)
    index = out.call(tables.find, cache, key)

    def worked_out() -> Value:
        named = dict(zip(keywords, held[len(arguments) :], strict=True))
        result = out.settle(_call_constant(frame, callee, held[: len(arguments)], named))
        out.call(trials.remember, key, result)
        return result

    return out.choose(
        f"{index.code} >= 0", lambda: out.call(tables.value_at, cache, index), worked_out
    )


def _construct(
    frame: Frame, kind: Any, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> Value:
    out = frame.out
    number = out.facts.instance_kind(kind)
    if issubclass(kind, enum.Enum):
        members = Constant(out.round.tuple_of(list(kind)))
        return call(frame, Constant(registry.named("member_with_value")), [members, *arguments])
    if issubclass(kind, tuple):
        return out.sequence(
            number, list(_bound(frame, inspect.signature(kind), arguments, keywords).values())
        )
    if inspect.isabstract(kind):
        out.give_up(ERROR)
    instance = out.call(heap.new_object, number, len(out.facts.layout(number)), kind=number)
    if (initialiser := out.facts.member(number, "__init__")[1]) is not ABSENT:
        _call_constant(frame, initialiser, [instance, *arguments], keywords)
    elif arguments or keywords:
        out.give_up(ERROR)
    return instance


def _spread(
    frame: Frame,
    signature: inspect.Signature,
    arguments: Sequence[Value],
    keywords: Mapping[str, Value],
) -> Sequence[Value]:
    """A starred row fills the parameters that have no value yet, or else is `*arguments` itself."""
    stars = [each for each in arguments if isinstance(each, Starred)]
    parameters = signature.parameters.values()
    plain = [p for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD and p.name not in keywords]
    has_rest = any(each.kind is each.VAR_POSITIONAL for each in parameters)
    if not stars or (has_rest and arguments[len(plain) :] == stars[:1]):
        return arguments
    if len(stars) > 1 or has_rest:
        raise Obstacle("this use of * in a call is not compiled")
    at = arguments.index(stars[0])
    count = max(sum(each.default is each.empty for each in plain) - len(arguments) + 1, 0)
    row = frame.out.call(operators.unpacked, stars[0].row, count)
    items = [frame.out.call(sequences.item, row, index) for index in range(count)]
    return [*arguments[:at], *items, *arguments[at + 1 :]]


def _bound(
    frame: Frame,
    signature: inspect.Signature,
    arguments: Sequence[Value],
    keywords: Mapping[str, Value],
    default_of: Callable[[inspect.Parameter], Value] = lambda parameter: Constant(
        parameter.default
    ),
    name: str = "",
) -> dict[str, Value]:
    """A value for each parameter. A `name` is that of a library function, which may take less."""
    try:
        given = signature.bind(
            *_spread(frame, signature, arguments, keywords), **keywords
        ).arguments
    except TypeError:
        if name:
            frame.out.refuse(f"{name.strip('_')} is not compiled with these arguments")
        frame.out.give_up(ERROR)
    values: dict[str, Value] = {}
    for key, parameter in signature.parameters.items():
        if parameter.kind is parameter.VAR_POSITIONAL:
            rest = given.get(key, ())
            values[key] = rest[0].row if rest and isinstance(rest[0], Starred) else Items(rest)
        elif parameter.kind is parameter.VAR_KEYWORD:
            values[key] = Keywords(given.get(key, {}))
        else:
            values[key] = given[key] if key in given else default_of(parameter)
    return values


def defaults_of(function: Function) -> list[inspect.Parameter]:
    return [
        each for each in function.signature.parameters.values() if each.default is not each.empty
    ]


def _call_function(
    frame: Frame,
    function: Function,
    arguments: Sequence[Value],
    keywords: Mapping[str, Value],
    closure: Held | None = None,
) -> Value:
    out = frame.out

    def default_of(parameter: inspect.Parameter) -> Value:
        if not closure:
            return Constant(parameter.default)
        index = len(function.free) + defaults_of(function).index(parameter)
        return out.let(f"h[place_of({closure.code}) + {index}]", ANY)

    is_method = next(iter(function.signature.parameters), "") == "self"
    is_partial = not function.filename and (not is_method or bool(keywords))
    values = _bound(
        frame, function.signature, arguments, keywords, default_of, function.name * is_partial
    )
    if function.is_generator:
        return _generator(frame, function, values, closure)
    if any(map(is_lazy, values.values())) or registry.is_inlined(function):
        return _inlined(frame, function, values, closure)
    return out.round.call(
        out, function, [*map(out.settle, values.values()), *filter(None, [closure])]
    )


def _inlined(
    caller: Frame,
    function: Function,
    values: dict[str, Value],
    closure: Held | None,
    on_yield: Body | None = None,
) -> Value:
    out, place = caller.out, caller.out.place
    if out.round.inlining.count(function) > 8:
        out.refuse(f"{function.name} is recursive, and yields or takes an iterator")
    merge, only = Merge(out), list[Value]()

    def write(end: Label) -> None:
        top = out.nodes

        def leave(value: Value) -> None:
            if out.nodes is top and not merge.paths:
                only.append(value)
            else:
                merge.put(value)
            out.jump(end)

        frame = Frame(out, function, (caller.key, function, caller.site()), leave)
        frame.on_yield, frame.is_muted = on_yield, caller.is_muted and not function.filename
        frame.begin(values, closure)
        frame.execute(function.body)
        leave(NOTHING)

    out.round.inlining.append(function)
    try:
        out.block(write)
    finally:
        out.round.inlining.pop()
        out.at(place)
    return only[0] if only else merge.value()


def _generator(
    caller: Frame, function: Function, values: dict[str, Value], closure: Held | None
) -> Lazy:
    out = caller.out
    pinned = {name: out.pinned(value) for name, value in values.items()}

    def each(body: Body, any_order: bool) -> None:
        _inlined(caller, function, pinned, closure, body)

    calls_back = "function" in values or "key" in values
    return out.lazy(
        each, not (function.filename or calls_back) and all(map(_is_pure, values.values()))
    )


def _is_pure(value: Value) -> bool:
    if isinstance(value, Items):
        return all(map(_is_pure, value.values))
    return not isinstance(value, Lazy) or value.is_pure
