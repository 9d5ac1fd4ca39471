"""Calls of functions, classes, methods and whatever a variable may hold."""

import enum
import functools
import inspect
import operator
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from numba.extending import is_jitted

from playout.compiler.classes import ABSENT
from playout.compiler.facts import BoundMethod, Symbol
from playout.compiler.frontend import numpy_types
from playout.compiler.frontend.binding import bound, gathered
from playout.compiler.frontend.frame import Frame
from playout.compiler.frontend.values import (
    NOTHING,
    SPREAD,
    Constant,
    Items,
    Keywords,
    Method,
    Value,
    is_lazy,
)
from playout.compiler.frontend.writer import Merge
from playout.compiler.functions import Function
from playout.compiler.image import is_symbol
from playout.compiler.ir.builder import JumpTarget
from playout.compiler.ir.ops import Operand
from playout.compiler.kinds import NONE, TUPLE
from playout.compiler.library import registry
from playout.compiler.library.primitives import DONE
from playout.compiler.reasons import CONTINUOUS_DRAW, ERROR
from playout.compiler.routines import Routine
from playout.compiler.runtime import heap, pauses

_CACHED = type(functools.cache(len))
_NO_KEYWORDS: Mapping[str, Value] = {}


@functools.singledispatch
def read_attribute(frame: Frame, holder: Value, name: str, then: Any = None) -> Value:
    """`attributes` registers how, since reading one may in turn call a property."""
    raise NotImplementedError


@functools.singledispatch
def call_generator(
    frame: Frame, function: Function, values: Mapping[str, Value], closure: Operand | None
) -> Value:
    """`generators` registers how, since a generator's body may hold any statement."""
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

    def by_kind(known: Operand) -> Value:
        match out.facts.meanings[known.kind]:
            case Symbol(value):
                return _call_constant(frame, value, arguments, keywords)
            case Function() as function:
                return _call_function(frame, function, arguments, keywords, known)
            case BoundMethod(function):
                receiver = read_attribute(frame, known, "__self__")
                return _call_constant(frame, function, [receiver, *arguments], keywords)
        return call_method(frame, known, "__call__", arguments, keywords)

    def can_call(kind: int) -> bool:
        meaning = out.facts.meanings.get(kind)
        if isinstance(meaning, type):
            return out.facts.member(kind, "__call__")[1] is not ABSENT
        if out.facts.is_iterator(kind):
            return False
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
    return read_attribute(
        frame, receiver, name, lambda found: call(frame, found, arguments, keywords)
    )


def _call_constant(
    frame: Frame, callee: Any, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> Value:
    out, callee = frame.out, registry.replacement(callee)
    if isinstance(callee, Routine | types.FunctionType) and callee in out.facts.settings.stand_ins:
        name = callee.name if isinstance(callee, Routine) else callee.__name__
        out.round.stood_in.setdefault(name, []).extend(filter(None, [out.place]))
        callee = out.facts.settings.stand_ins[callee]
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
        if callee.is_draw and out.facts.settings.is_solved and callee is not pauses.offer:
            out.refuse(CONTINUOUS_DRAW)
        return out.call(callee, *arguments)
    if isinstance(callee, types.FunctionType | Function):
        result = _call_function(frame, out.facts.function(callee), arguments, keywords)
        original = registry.numpy_original(callee)
        return (
            numpy_types.narrowed(out, result, original, arguments, keywords) if original else result
        )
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
    if hasattr(callee, "py_func"):
        if is_jitted(callee) and id(callee) not in out.facts.settings.drawing_helpers:
            out.refuse(f"{callee.__name__} is under @njit, whose arithmetic is Numba's own")
        return _call_constant(frame, callee.py_func, arguments, keywords)
    if isinstance(callee, type):
        return _construct(frame, callee, arguments, keywords)
    owner = getattr(callee, "__self__", None)
    if isinstance(owner, type) and isinstance(callee, types.MethodType):
        return _call_constant(frame, callee.__func__, [Constant(owner), *arguments], keywords)
    if isinstance(callee, types.MethodType) and not is_symbol(callee):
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
    out, held = frame.out, [frame.out.settle(each) for each in (*arguments, *keywords.values())]
    options, tag = wrapper.cache_parameters(), Constant(out.facts.symbol_kind(wrapper.__wrapped__))
    if options["typed"]:
        out.refuse("lru_cache with typed=True is not compiled")
    key = out.sequence(TUPLE, [tag, *map(Constant, keywords), *held])

    def helped(name: str, *values: Value) -> Value:
        return call(frame, Constant(registry.named(name)), [key, *values])

    def worked_out() -> Value:
        named = dict(zip(keywords, held[len(arguments) :], strict=True))
        result = _call_constant(frame, wrapper.__wrapped__, held[: len(arguments)], named)
        may_last = id(wrapper) not in out.facts.settings.drawing_caches
        result = out.settle(result)
        helped("note_cached", result, Constant(options["maxsize"]), Constant(may_last))
        return result

    found = out.settle(helped("cached_value"))
    is_found = out.negated(out.is_among(found, [out.facts.symbol_kind(DONE)]))
    return out.choose(is_found, lambda: found, worked_out)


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
    instance = out.call(heap.new_object, number, out.facts.size_of(number), kind=number)
    if issubclass(kind, BaseException):
        given = out.settle(Items(arguments))
        out.store(instance, out.facts.add_attribute(number, "args", given.kind), given)
    if (initialiser := out.facts.member(number, "__init__")[1]) is not ABSENT:
        returned = _call_constant(frame, initialiser, [instance, *arguments], keywords)
        out.require(out.is_among(out.settle(returned), [NONE]), ERROR)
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
    closure: Operand | None = None,
) -> Value:
    out = frame.out

    def default_of(parameter: inspect.Parameter) -> Value:
        if not closure:
            is_users = function.filename or "__name__" not in function.namespace  # a dataclass's
            return Constant(parameter.default, (function, parameter.name) if is_users else None)
        index = len(function.free) + defaults_of(function).index(parameter)
        return out.load(closure, index)

    is_method = next(iter(function.signature.parameters), "") == "self"
    is_partial = not (function.filename or closure) and (not is_method or bool(keywords))
    library_name = function.name if is_partial else ""
    values = bound(frame, function.signature, arguments, keywords, default_of, library_name)
    if function.reads_keywords:
        values = {
            k: gathered(frame, v) if isinstance(v, Keywords) else v for k, v in values.items()
        }
    if function.is_generator:
        return call_generator(frame, function, values, closure)
    if any(map(is_lazy, values.values())) or registry.is_inlined(function):
        return inlined(frame, function, values, closure)
    held = [out.settle(value) for value in values.values()]
    return out.round.call(out, function, [*held, closure] if closure else held)


def inlined(
    caller: Frame,
    function: Function,
    values: Mapping[str, Value],
    closure: Operand | None,
    on_yield: Callable[[Value], Value] | None = None,
) -> Value:
    out, place = caller.out, caller.out.place
    if out.round.inlining.count(function) > 8:
        out.refuse(f"{function.name} is recursive, and yields or takes an iterator")
    merge, only = Merge(out), list[Value]()

    def write(end: JumpTarget) -> None:
        top = out.nesting

        def leave(value: Value) -> None:
            if out.nesting == top and merge.is_empty:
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
