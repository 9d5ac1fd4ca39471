"""Strings, and output. Formatting that only a reader would look at gives an opaque text."""

import pprint
import sys
import time
import warnings
from typing import Any

from playout.compiler.kinds import BOOL, FLOAT, INT, NONE, OPAQUE, STR, TUPLE
from playout.compiler.library.primitives import (
    hand_over,
    has_kind,
    ignore,
    is_muted,
    opaque,
    special,
)
from playout.compiler.library.registry import helper, inlined, methods_of, replaces
from playout.compiler.reasons import ERROR, TYPE
from playout.compiler.runtime import strings
from playout.support.tracing import trace

replaces(print, pprint.pprint, time.sleep, trace)(ignore)
replaces(chr)(strings.character)
replaces(ord)(strings.code_point)


@replaces(input, sys.exit, warnings.warn)
def left_to_the_interpreter(*arguments: Any, **keywords: Any) -> None:
    hand_over(ERROR)


@replaces(str)
def str_(value: Any = "") -> Any:
    return opaque() if is_muted() else _text_of(value)


def _text_of(value: Any) -> Any:
    if has_kind(value, STR):
        return value
    if has_kind(value, INT):
        return strings.digits_of(value)
    if has_kind(value, BOOL, NONE):
        return "None" if value is None else "True" if value else "False"
    text = special(value, "__str__")
    return opaque() if text is NotImplemented else text


@replaces(repr)
def repr_(value: Any) -> Any:
    return opaque()


@helper
@inlined
def formatted(value: Any, presentation: str) -> Any:
    """Hand over where Python may refuse the format, whose last character is given."""
    if presentation == "d":
        fits = has_kind(value, INT, BOOL)
    elif presentation == "s" or presentation == "}" or "0" <= presentation <= "9":
        fits = has_kind(value, STR, OPAQUE, INT, FLOAT, BOOL)
    else:
        fits = has_kind(value, INT, FLOAT, BOOL)
    return opaque() if fits else hand_over(TYPE)


def _ascii(text: Any) -> Any:
    for character in text:
        if ord(character) > 127:
            hand_over(TYPE)
    return text


def _shifted(text: Any, first: str, last: str, distance: int) -> Any:
    return "".join([chr(ord(c) + distance) if first <= c <= last else c for c in _ascii(text)])


_SPACE = " \t\n\r\v\f\x1c\x1d\x1e\x1f"


@methods_of({OPAQUE: str})
class Opaque:
    pass


@methods_of({STR: str})
class Text:
    def join(self: Any, parts: Any) -> Any:
        return strings.join_strings(self, list(parts))

    def format(self: Any, *values: Any, **named: Any) -> Any:
        return hand_over(TYPE) if None in values else opaque()

    def __mod__(self: Any, values: Any) -> Any:
        return (
            hand_over(TYPE)
            if values is None or (has_kind(values, TUPLE) and None in values)
            else opaque()
        )

    def find(self: Any, part: Any) -> Any:
        return strings.find_text(self, part, 0)

    def index(self: Any, part: Any) -> Any:
        return self.find(part) if part in self else hand_over(ERROR)

    def count(self: Any, part: Any) -> Any:
        found, at = 0, self.find(part)
        while at >= 0:
            found, at = found + 1, strings.find_text(self, part, at + max(len(part), 1))
        return found

    def startswith(self: Any, part: Any) -> Any:
        return self.find(part) == 0

    def endswith(self: Any, part: Any) -> Any:
        return strings.find_text(self, part, max(len(self) - len(part), 0)) >= 0

    def upper(self: Any) -> Any:
        return _shifted(self, "a", "z", -32)

    def lower(self: Any) -> Any:
        return _shifted(self, "A", "Z", 32)

    def isdigit(self: Any) -> Any:
        return bool(self) and all("0" <= c <= "9" for c in _ascii(self))

    def isalpha(self: Any) -> Any:
        return bool(self) and all("a" <= c <= "z" for c in self.lower())

    def isupper(self: Any) -> Any:
        return self == self.upper() != self.lower()

    def islower(self: Any) -> Any:
        return self == self.lower() != self.upper()

    def strip(self: Any, characters: Any = _SPACE) -> Any:
        start, stop = 0, len(_ascii(self))
        while start < stop and self[start] in characters:
            start += 1
        while start < stop and self[stop - 1] in characters:
            stop -= 1
        return self[start:stop]

    def split(self: Any, sep: Any = None) -> Any:
        if sep is None:
            spaced = "".join([" " if c in _SPACE else c for c in _ascii(self)])
            return [word for word in spaced.split(" ") if word]
        parts, start = [], 0 if sep else hand_over(ERROR)
        while (end := strings.find_text(self, sep, start)) >= 0:
            parts.append(self[start:end])
            start = end + len(sep)
        return [*parts, self[start:]]

    def replace(self: Any, old: Any, new: Any, count: Any = -1) -> Any:
        parts = self.split(old)
        if count < 0 or count >= len(parts) - 1:
            return new.join(parts)
        return new.join(parts[: count + 1]) + old + old.join(parts[count + 1 :])
