"""From sketches of a bot's arguments to the expressions that make a situation of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from playout.errors import InputError
from playout.exploration.learning import sketches as forms
from playout.exploration.learning.sketches import Sketch

_NONE = [forms.PLAIN, None]


class Part(NamedTuple):
    """An argument, or a field of one."""

    name: str
    expression: str  # that gives it as a number, a label, or tuples of those
    seen: list[str]  # as text, in each decision of the sample


class _Unfit(Exception):
    """Its text goes on from the name of an argument."""


def _tuple_of(expressions: Sequence[str]) -> str:
    return f"({', '.join(expressions)}{',' * (len(expressions) == 1)})"


def key_expression(parts: Sequence[Part]) -> str:
    return _tuple_of([part.expression for part in parts])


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
    if kinds <= {forms.PLAIN}:
        return text
    if forms.HUGE in kinds:
        raise _Unfit(f"holds over {forms.MOST_VALUES:,} values")
    if _NONE in found:
        inner = _frozen(text, [each for each in found if each != _NONE], depth)
        return inner and f"(None if {text} is None else {inner})"
    if kinds <= {forms.PLAIN, forms.NUMPY}:
        types = {type(each[1]) for each in found}
        return f"{next(t for t in (str, float, int, bool) if t in types).__name__}({text})"
    match [*kinds]:
        case [forms.HIDDEN]:
            return ""
        case [forms.MEMBER]:
            return f"{text}.name"
        case [forms.ARRAY]:
            return _frozen(f"{text}.tolist()", [each[1] for each in found], depth)
        case [forms.SEQUENCE]:
            return _sequence(text, found, depth)
        case [forms.SET]:
            return f"tuple(sorted({_items(text, found, depth)}))"
        case [forms.MAPPING]:
            return f"tuple(sorted({_items(f'{text}.items()', found, depth)}))"
        case [forms.RECORD]:
            fields = (
                _frozen(f"{text}.{n}", each, depth) for n, each in _shared_fields(found).items()
            )
            return _tuple_of([*filter(None, fields)])
        case [forms.FOREIGN]:
            raise _Unfit(f"holds a {found[0][1]}")
    raise _Unfit("holds values of several types")


def parts_of(name: str, found: Sequence[Sketch]) -> Iterator[Part]:
    """`found` are the sketches of an argument. A record has a part for each field."""
    if {each[0] for each in found} == {forms.RECORD}:
        for field, values in _shared_fields(found).items():
            yield from parts_of(f"{name}.{field}", values)
        return
    seen = [*map(repr, found)]
    try:
        if expression := _frozen(name, [*dict(zip(seen, found, strict=True)).values()]):
            yield Part(name, expression, seen)
    except _Unfit as unfit:
        raise InputError(
            f"The argument {name} {unfit}, so it cannot be a part of a situation. Give the bot "
            "numbers, labels, and short tuples, lists or records of them."
        ) from None


def novelty(parts: Sequence[Part]) -> float:
    """Give the share of decisions whose situation came once, which is the chance of a new one.

    That is the estimate of Good (1953).
    """
    counts = Counter(zip(*(part.seen for part in parts), strict=True))
    return sum(count == 1 for count in counts.values()) / counts.total() if parts else 0.0
