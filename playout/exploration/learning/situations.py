"""From sketches of a bot's arguments to the expressions that make a situation of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from playout.errors import InputError
from playout.exploration.learning import sketches
from playout.exploration.learning.sketches import Sketch

_NONE = [sketches.PLAIN, None]


class Feature(NamedTuple):
    """An argument, or a field of one."""

    name: str
    expression: str  # that gives it as a number, a label, or tuples of those
    seen: list[str]  # as text, in each decision of the sample


class _Unfit(Exception):
    """Its text goes on from the name of an argument."""


def _tuple_of(expressions: Sequence[str]) -> str:
    return f"({', '.join(expressions)}{',' * (len(expressions) == 1)})"


def key_expression(features: Sequence[Feature]) -> str:
    return _tuple_of([feature.expression for feature in features])


def _shared_fields(records: Sequence[Sketch]) -> dict[str, list[Sketch]]:
    names = [name for name in records[0][1] if all(name in each[1] for each in records)]
    return {name: [each[1][name] for each in records] for name in names}


def _items(text: str, found: Sequence[Sketch], depth: int) -> str:
    """Write an iterable of the items of a container."""
    item = f"item{depth or ''}"
    inner = _frozen(item, [part for each in found for part in each[1:]], depth + 1)
    return text if inner == item else f"[{inner or 'None'} for {item} in {text}]"


def _sequence(text: str, found: Sequence[Sketch], depth: int) -> str:
    try:
        return f"tuple({_items(text, found, depth)})"
    except _Unfit:
        if len(set(map(len, found))) > 1:
            raise
    places = enumerate(zip(*(each[1:] for each in found), strict=True))
    return _tuple_of([_frozen(f"{text}[{n}]", each, depth) or "None" for n, each in places])


def _frozen(text: str, found: Sequence[Sketch], depth: int = 0) -> str:
    """Write what gives an unchangeable copy of an expression's value. Empty if it has nothing."""
    kinds = {each[0] for each in found}
    if kinds <= {sketches.PLAIN}:
        return text
    if sketches.HUGE in kinds:
        raise _Unfit(f"holds over {sketches.MOST_VALUES:,} values")
    if _NONE in found:
        inner = _frozen(text, [each for each in found if each != _NONE], depth)
        return inner and f"(None if {text} is None else {inner})"
    if kinds <= {sketches.PLAIN, sketches.NUMPY}:
        types = {type(each[1]) for each in found}
        return f"{next(t for t in (str, float, int, bool) if t in types).__name__}({text})"
    match [*kinds]:
        case [sketches.HIDDEN]:
            return ""
        case [sketches.MEMBER]:
            return f"{text}.name"
        case [sketches.ARRAY]:
            return _frozen(f"{text}.tolist()", [each[1] for each in found], depth)
        case [sketches.SEQUENCE]:
            return _sequence(text, found, depth)
        case [sketches.SET]:
            return f"tuple(sorted({_items(text, found, depth)}))"
        case [sketches.MAPPING]:
            return f"tuple(sorted({_items(f'{text}.items()', found, depth)}))"
        case [sketches.RECORD]:
            fields = (
                _frozen(f"{text}.{n}", each, depth) for n, each in _shared_fields(found).items()
            )
            return _tuple_of([*filter(None, fields)])
        case [sketches.FOREIGN]:
            raise _Unfit(f"holds a {found[0][1]}")
    raise _Unfit("holds values of several types")


def features_of(name: str, found: Sequence[Sketch]) -> Iterator[Feature]:
    """`found` are the sketches of an argument. A record has a feature for each field."""
    if {each[0] for each in found} == {sketches.RECORD}:
        for field, values in _shared_fields(found).items():
            yield from features_of(f"{name}.{field}", values)
        return
    seen = [*map(repr, found)]
    try:
        if expression := _frozen(name, [*dict(zip(seen, found, strict=True)).values()]):
            yield Feature(name, expression, seen)
    except _Unfit as unfit:
        raise InputError(
            f"The argument {name} {unfit}, so it cannot be a part of a situation. Give the bot "
            "numbers, labels, and short tuples, lists or records of them."
        ) from None


def novelty(features: Sequence[Feature]) -> float:
    """Give the share of decisions whose situation came once, which is the chance of a new one.

    That is the estimate of Good (1953).
    """
    counts = Counter(zip(*(feature.seen for feature in features), strict=True))
    return sum(count == 1 for count in counts.values()) / counts.total() if features else 0.0
