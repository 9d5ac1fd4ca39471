"""Match the arguments of a call with a function's parameters."""

import inspect
from collections.abc import Callable, Mapping, Sequence

from playout.compiler.frontend.frame import Frame
from playout.compiler.frontend.values import (
    SPREAD,
    Constant,
    Items,
    Keywords,
    Starred,
    Value,
)
from playout.compiler.ir.ops import Operand
from playout.compiler.kinds import DICT
from playout.compiler.reasons import ERROR, Obstacle
from playout.compiler.runtime import operators, sequences, tables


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


def bound(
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
    if SPREAD in keywords:
        if any(isinstance(each, Starred) for each in arguments):
            raise Obstacle("* of a list and ** of a dict in one call are not compiled")
        keywords = _taken(frame, signature, len(arguments), keywords, default_of)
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


def _taken(
    frame: Frame,
    signature: inspect.Signature,
    count: int,
    keywords: Mapping[str, Value],
    default_of: Callable[[inspect.Parameter], Value],
) -> dict[str, Value]:
    """The keywords, with what the dict of a `**` has for the parameters after the first `count`."""
    out, named = frame.out, dict(keywords)
    table = out.settle(named.pop(SPREAD))

    def take(parameter: inspect.Parameter, is_given: bool) -> None:
        index = out.call(tables.find, table, Constant(parameter.name))
        if is_given:
            out.require(out.binary(index, "<", 0), ERROR)
            return
        is_needed = parameter.default is parameter.empty
        named[parameter.name] = out.choose(
            out.binary(index, ">=", 0),
            lambda: out.call(tables.remove_at, table, index),
            lambda: out.give_up(ERROR) if is_needed else default_of(parameter),
        )

    for number, each in enumerate(signature.parameters.values()):
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            take(each, each.name in named or (number < count and each.kind != each.KEYWORD_ONLY))
    if any(each.kind is each.VAR_KEYWORD for each in signature.parameters.values()):
        return named | {SPREAD: table}
    out.require(out.binary(out.call(sequences.length, table), "==", 0), ERROR)
    return named


def gathered(frame: Frame, keywords: Keywords) -> Operand:
    """Make the dict that Python would give to `**keywords`."""
    out = frame.out
    if SPREAD in keywords.values:
        if len(keywords.values) > 1:
            out.refuse("names beside a ** are not compiled here. Put them in the dict")
        return out.settle(keywords.values[SPREAD])
    table = out.call(tables.new_table, DICT, kind=DICT)
    for name, value in keywords.values.items():
        out.call(tables.put, table, Constant(name), value)
    return table
