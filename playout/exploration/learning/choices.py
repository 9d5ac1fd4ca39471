"""The answers that a bot may give."""

import ast
import contextlib
import enum
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from playout.errors import InputError, shorten, unknown
from playout.exploration.learning import sketches
from playout.exploration.learning.sketches import Sketch
from playout.support import units

MOST_CHOICES = 50


class Choices(NamedTuple):
    values: tuple[Any, ...]
    is_flag: bool = False  # then any answer counts as yes or no, by its truth

    @property
    def labels(self) -> list[Any]:
        """What a table shows of each."""
        plain = [each.name if isinstance(each, enum.Enum) else each for each in self.values]
        is_alike = len(set(map(type, plain))) == 1 and isinstance(plain[0], int | float | str)
        return plain if is_alike else [*map(str, plain)]

    @property
    def typed(self) -> str:
        """All of them, as --choices takes them."""
        pairs = zip(self.values, self.sources, strict=True)
        return ",".join(v if isinstance(v, str) and v.isidentifier() else text for v, text in pairs)

    @property
    def sources(self) -> list[str]:
        """Each as Python."""
        return [
            f"{type(each).__name__}.{each.name}" if isinstance(each, enum.Enum) else repr(each)
            for each in self.values
        ]


def _typed(text: str, are_labels: bool) -> list[Any]:
    if text.lstrip().startswith("("):
        with contextlib.suppress(ValueError, SyntaxError):
            return list(ast.literal_eval(f"[{text}]"))
    values: list[Any] = []
    for word in filter(None, map(str.strip, text.split(","))):
        if span := re.fullmatch(r"(-?\d+)\.\.(-?\d+)", word):
            whole = range(int(span[1]), int(span[2]) + 1)[: MOST_CHOICES + 1]
            values += map(str, whole) if are_labels else whole
            continue
        try:
            value = ast.literal_eval(word)
        except (ValueError, SyntaxError):
            value = word
        values.append(word if are_labels and isinstance(value, int | float) else value)
    return values


def _member(value: Any, kind: str, classes: Mapping[str, Any]) -> Any:
    if isinstance(value, enum.Enum):
        value = value.name
    if not isinstance(classes.get(kind), enum.EnumType):
        raise InputError(f"The bot answers with a {kind}. Define that at the top of its file.")
    members, name = classes[kind].__members__, str(value).removeprefix(f"{kind}.")
    if name not in members:
        raise unknown(f"member of {kind}:", name, members)
    return members[name]


def _is_literal(value: Any) -> bool:
    with contextlib.suppress(ValueError, SyntaxError):
        return bool(ast.literal_eval(repr(value)) == value)
    return isinstance(value, enum.Enum)


def choices_of(
    name: str,
    given: str | Sequence[Any] | None,
    answers: Sequence[Sketch],
    names: Mapping[str, Any],
) -> Choices:
    """`answers` are sketches of what the bot gave, and `names` are its globals."""
    scalars = [
        each[1] for each in answers if each[0] in (sketches.PLAIN, sketches.NUMPY, sketches.MEMBER)
    ]
    types = set(map(type, scalars))
    if given is None:
        if len(scalars) == len(answers) and types - {type(None)} == {bool}:
            return Choices((False, True), is_flag=True)
        seen = ",".join(sorted(set(map(str, scalars)))) or "A,B"
        raise InputError(
            f"{name} does not answer yes or no. Name all that it may answer, as in "
            f"--choices {shorten(seen)}"
        )
    values = _typed(given, types == {str}) if isinstance(given, str) else list(given)
    values = [each.item() if isinstance(each, np.generic) else each for each in values]
    if kinds := {each[2] for each in answers if each[0] == sketches.MEMBER}:
        values = [each if each is None else _member(each, min(kinds), names) for each in values]
    for each in (each for each in values if not _is_literal(each)):
        raise InputError(f"The choice {shorten(repr(each))} is no number, label or tuple of such.")
    values = [each for n, each in enumerate(values) if each not in values[:n]]
    units.whole("The number of choices", len(values), 2, MOST_CHOICES)
    if not kinds and scalars and not any(each in values for each in scalars):
        seen = units.some(sorted(set(map(repr, scalars))))
        raise InputError(f"{name} answers {seen}, and none of that is among --choices. Add it.")
    return Choices(tuple(values))
