"""Calls of functions, classes, methods and whatever a variable may hold."""

import ast
import enum
import functools
import inspect
import operator
import types
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from playout.compiler.classes import ABSENT
from playout.compiler.facts import Symbol
from playout.compiler.functions import Function
from playout.compiler.image import is_symbol
from playout.compiler.kinds import ANY, TUPLE
from playout.compiler.library import registry
from playout.compiler.reasons import ERROR, Obstacle
from playout.compiler.routines import Routine
from playout.compiler.runtime import heap, tables, trials
from playout.compiler.translator.binding import bound, gathered
from playout.compiler.translator.code import JumpTarget
from playout.compiler.translator.frame import Frame
from playout.compiler.translator.values import (
    NOTHING,
    SPREAD,
    Body,
    Constant,
    Held,
    Items,
    Keywords,
    Lazy,
    Method,
    Value,
    is_lazy,
)
from playout.compiler.translator.writer import Merge

_CACHED = type(functools.cache(len))
_NO_KEYWORDS: Mapping[str, Value] = {}


@functools.singledispatch
def read_attribute(frame: Frame, holder: Value, name: str, then: Any = None) -> Value:
    """`attributes` registers how, since reading one may in turn call a property."""
    raise NotImplementedError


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
                try:
                    return _call_constant(frame, value, arguments, keywords)
                except Obstacle as obstacle:  # of this option alone
                    out.refuse(obstacle.cause)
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
        if out.facts.is_iterator(kind):
            return False
        return callable(meaning.value) if isinstance(meaning, Symbol) else meaning is not None

    options = [([kind], by_kind) for kind in out.possible_kinds(held) if can_call(kind)]
    obstacles, earlier, here = out.round.obstacles, len(out.round.obstacles), out.place
    try:
        return out.switch(held, options)
    finally:
        if len(options) > 1:  # most are never called here, so one that does not fit only hands over
            obstacles[earlier:] = [each for each in obstacles[earlier:] if each.place != here]


def call_method(
    frame: Frame,
    receiver: Value,
    name: str,
    arguments: Sequence[Value],
    keywords: Mapping[str, Value] = _NO_KEYWORDS,
) -> Value:
    return read_attribute(
        frame, receiver, name, lambda found: call(frame, found, arguments, keywords)
    )


def _call_constant(
    frame: Frame, callee: Any, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> Value:
    out, callee = frame.out, registry.replacement(callee)
    if isinstance(callee, registry.Form):
        if SPREAD in keywords and callee.name != "dict":
            out.refuse(f"{callee.name} is not compiled with **. Name the arguments")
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
    if isinstance(callee, operator.attrgetter | operator.itemgetter):
        out.require(len(arguments) == 1 and not keywords, ERROR)
        return _call_getter(frame, callee, arguments[0])
    if isinstance(callee, _CACHED):
        return _call_cached(frame, callee, arguments, keywords)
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


def _call_getter(frame: Frame, getter: Any, holder: Value) -> Value:
    def part(key: Any) -> Value:
        if isinstance(getter, operator.itemgetter):
            return call(frame, Constant(operator.getitem), [holder, Constant(key)])
        return functools.reduce(functools.partial(read_attribute, frame), key.split("."), holder)

    parts = [part(key) for key in getter.__reduce__()[1]]
    return Items(parts) if len(parts) > 1 else parts[0]


def _call_cached(
    frame: Frame, wrapper: Any, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> Value:
    callee = wrapper.__wrapped__
    out, held = frame.out, [frame.out.settle(each) for each in (*arguments, *keywords.values())]
    tag = Constant(out.facts.symbol_kind(callee))
    key = out.sequence(TUPLE, [tag, *map(Constant, keywords), *held])

    def helped(name: str, *values: Value) -> Value:
        return call(frame, Constant(registry.named(name)), values)

    def worked_out() -> Value:
        named = dict(zip(keywords, held[len(arguments) :], strict=True))
        result = out.settle(_call_constant(frame, callee, held[: len(arguments)], named))
        if is_drawing:
            return helped("note_drawn", key, result, Constant(wrapper.cache_info().maxsize))
        out.call(trials.remember, key, result)
        return result

    if is_drawing := id(wrapper) in out.facts.settings.drawing_caches:
        cache = out.settle(helped("drawn"))
    else:
        cache = out.call(trials.the_cache)
    index = out.call(tables.find, cache, key)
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
            number, list(bound(frame, inspect.signature(kind), arguments, keywords).values())
        )
    if inspect.isabstract(kind):
        out.give_up(ERROR)
    instance = out.call(heap.new_object, number, len(out.facts.layout(number)), kind=number)
    if (initialiser := out.facts.member(number, "__init__")[1]) is not ABSENT:
        _call_constant(frame, initialiser, [instance, *arguments], keywords)
    elif arguments or keywords:
        out.give_up(ERROR)
    return instance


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
    is_partial = not (function.filename or closure) and (not is_method or bool(keywords))
    library_name = function.name if is_partial else ""
    values = bound(frame, function.signature, arguments, keywords, default_of, library_name)
    if function.reads_keywords:
        values = {
            k: gathered(frame, v) if isinstance(v, Keywords) else v for k, v in values.items()
        }
    if function.is_generator:
        site = "stored", frame.key, function, frame.site()
        is_recursive = function.filename and function in out.round.inlining
        if not (is_recursive or out.facts.is_marked(site)):
            return _generator(frame, function, values, closure, site)
        function = out.facts.resumable(function)
    if any(map(is_lazy, values.values())) or registry.is_inlined(function):
        return _inlined(frame, function, values, closure)
    held = [out.settle(value) for value in values.values()]
    return out.round.call(out, function, [*held, closure] if closure else held)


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

    def write(end: JumpTarget) -> None:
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
    caller: Frame,
    function: Function,
    values: dict[str, Value],
    closure: Held | None,
    site: Hashable,
) -> Lazy:
    out = caller.out
    pinned = {name: out.pinned(value) for name, value in values.items()}

    def each(body: Body, any_order: bool) -> None:
        _inlined(caller, function, pinned, closure, body)

    calls_back = "function" in values or "key" in values
    is_endless = any(isinstance(each, ast.While) for each in function.body)
    is_pure = not (function.filename or calls_back or is_endless)
    return out.lazy(each, is_pure and all(_is_pure(caller, v) for v in values.values()), site)


def _is_pure(frame: Frame, value: Value) -> bool:
    if isinstance(value, Items):
        return all(_is_pure(frame, each) for each in value.values)
    if isinstance(value, Held):
        return not frame.out.facts.has_own_items(value.kind)
    return not isinstance(value, Lazy) or value.is_pure
