"""Strings, and output. Formatting that only a reader would look at gives an opaque text."""

import enum
import math
import pprint
import sys
import time
import warnings
from typing import Any

from playout.compiler import borrowed
from playout.compiler.kinds import BOOL, FLOAT, INT, NONE, OPAQUE, STR, TUPLE
from playout.compiler.library.primitives import (
    hand_over,
    has_kind,
    ignore,
    in_interpreter,
    is_muted,
    opaque,
    plain,
    shown,
    special,
)
from playout.compiler.library.registry import helper, inlined, methods_of, replaces
from playout.compiler.library.standins import READING
from playout.compiler.reasons import ERROR, TYPE, VALUE_ERROR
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
    return _unread_text(value) if is_muted() else _text_of(value)


@inlined
def _unread_text(value: Any) -> Any:
    shown(value)
    return opaque()


def _text_of(given: Any) -> Any:
    value = plain(given)
    if has_kind(value, STR):
        return value
    if has_kind(value, INT):
        return strings.digits_of(value)
    if has_kind(value, BOOL, NONE):
        return "None" if value is None else "True" if value else "False"
    text = special(value, "__str__")
    if text is NotImplemented and value is not READING and isinstance(value, enum.Enum):
        return getattr(value, "_text_")  # noqa: B009
    if text is NotImplemented:
        shown(value)
    return opaque() if text is NotImplemented else text


@replaces(repr)
def repr_(value: Any) -> Any:
    if has_kind(value, INT, BOOL, NONE):
        return str(value)
    found = special(value, "__repr__")
    return opaque() if found is NotImplemented else found


@helper
@inlined
def formatted(given: Any, presentation: str) -> Any:
    """Hand over where Python may refuse the format, whose last character is given."""
    value = plain(given)
    if presentation == "d":
        fits = has_kind(value, INT, BOOL)
    elif presentation == "s" or presentation == "}" or "0" <= presentation <= "9":
        fits = has_kind(value, STR, OPAQUE, INT, FLOAT, BOOL)
    else:
        fits = has_kind(value, INT, FLOAT, BOOL)
    return opaque() if fits else hand_over(TYPE)


@helper
def formatted_reading(value: Any) -> Any:
    return opaque() if value is READING else hand_over(TYPE)


@helper
def whole_part(value: Any) -> Any:
    return hand_over(ERROR) if has_kind(value, STR) else int(value)


@helper
def fixed_point(number: Any, places: int) -> Any:
    """Python rounds the exact decimal value, so the text is opaque very near a tie."""
    scale = 10**places
    scaled = math.fabs(number) * scale
    if not scaled < 1e12 or abs(scaled % 1 - 0.5) < 1e-3:
        return opaque()
    sign, digits = "-" if math.copysign(1, number) < 0 else "", round(scaled)
    return sign + str(digits // scale) + ("." + str(scale + digits % scale)[1:] if places else "")


@helper
def padded(body: Any, has_plus: bool, width: int, fill: str, align: str) -> Any:
    if has_kind(body, OPAQUE):
        return body
    text = "+" + body if has_plus and body[0] != "-" else body
    gap = max(width - len(text), 0)
    if align == "=" and text[:1] in ("+", "-"):
        return text[0] + fill * gap + text[1:]
    before = 0 if align == "<" else gap // 2 if align == "^" else gap
    return fill * before + text + fill * (gap - before)


def _ascii(text: Any) -> Any:
    for character in text:
        if ord(character) > 127:
            hand_over(TYPE)
    return text


def _shifted(text: Any, first: str, last: str, distance: int) -> Any:
    low, high = ord(first), ord(last)
    return "".join([chr(ord(c) + distance * (low <= ord(c) <= high)) for c in _ascii(text)])


_SPACE = " \t\n\r\v\f\x1c\x1d\x1e\x1f"


def _stripped(text: Any, leading: Any, trailing: Any) -> Any:
    start, stop = 0, len(_ascii(text))
    while start < stop and text[start] in leading:
        start += 1
    while start < stop and text[stop - 1] in trailing:
        stop -= 1
    return text[start:stop]


@methods_of({OPAQUE: str})
class Opaque:
    pass


@methods_of({STR: str})
class Text:
    def join(self: Any, parts: Any) -> Any:
        return strings.join_strings(self, list(parts))

    def format(self: Any, /, *values: Any, **named: Any) -> Any:
        in_interpreter(borrowed.try_braces, *(self, *values), **named)
        return opaque()

    def __mod__(self: Any, values: Any) -> Any:
        in_interpreter(borrowed.try_percent, self, values)
        return opaque()

    def find(self: Any, part: Any) -> Any:
        return strings.find_text(self, part, 0)

    def index(self: Any, part: Any) -> Any:
        return self.find(part) if part in self else hand_over(VALUE_ERROR)

    def count(self: Any, part: Any) -> Any:
        found, at = 0, self.find(part)
        while at >= 0:
            found, at = found + 1, strings.find_text(self, part, at + max(len(part), 1))
        return found

    def rfind(self: Any, part: Any) -> Any:
        found = -1
        while (later := strings.find_text(self, part, found + 1)) >= 0:
            found = later
        return found

    def startswith(self: Any, part: Any) -> Any:
        if has_kind(part, TUPLE):
            return any(self.find(each) == 0 for each in part)
        return self.find(part) == 0

    def endswith(self: Any, part: Any) -> Any:
        return any(
            strings.find_text(self, each, max(len(self) - len(each), 0)) >= 0
            for each in (part if has_kind(part, TUPLE) else (part,))
        )

    def removeprefix(self: Any, part: Any) -> Any:
        return self[len(part) :] if self.find(part) == 0 else self

    def removesuffix(self: Any, part: Any) -> Any:
        return self[: len(self) - len(part)] if self.endswith("" + part) else self

    def partition(self: Any, sep: Any) -> Any:
        at = self.find(sep) if sep else hand_over(ERROR)
        return (self, "", "") if at < 0 else (self[:at], sep, self[at + len(sep) :])

    def rpartition(self: Any, sep: Any) -> Any:
        at = self.rfind(sep) if sep else hand_over(ERROR)
        return ("", "", self) if at < 0 else (self[:at], sep, self[at + len(sep) :])

    def zfill(self: Any, width: Any) -> Any:
        return padded(self, False, width, "0", "=")

    def ljust(self: Any, width: Any, fill: Any = " ") -> Any:
        return padded(self, False, width, chr(ord(fill)), "<")

    def rjust(self: Any, width: Any, fill: Any = " ") -> Any:
        return padded(self, False, width, chr(ord(fill)), ">")

    def center(self: Any, width: Any, fill: Any = " ") -> Any:
        gap = max(width - len(self), 0)
        return self.rjust(len(self) + gap // 2 + (gap & width & 1), fill).ljust(width, fill)

    def capitalize(self: Any) -> Any:
        return self[:1].upper() + self[1:].lower()

    def title(self: Any) -> Any:
        pairs = zip(" " + self, self)  # noqa: B905
        return "".join([c.lower() if before.isalpha() else c.upper() for before, c in pairs])

    def isspace(self: Any) -> Any:
        return bool(self) and not self.strip()

    def isalnum(self: Any) -> Any:
        return bool(self) and all(c.isalpha() or c.isdigit() for c in self)

    def upper(self: Any) -> Any:
        return _shifted(self, "a", "z", -32)

    def lower(self: Any) -> Any:
        return _shifted(self, "A", "Z", 32)

    def isdigit(self: Any) -> Any:
        return bool(self) and all(ord("0") <= ord(c) <= ord("9") for c in _ascii(self))

    isnumeric = isdecimal = isdigit

    def isalpha(self: Any) -> Any:
        return bool(self) and all(ord("a") <= ord(c) | 32 <= ord("z") for c in _ascii(self))

    def isupper(self: Any) -> Any:
        return self == self.upper() != self.lower()

    def islower(self: Any) -> Any:
        return self == self.lower() != self.upper()

    def lstrip(self: Any, characters: Any = _SPACE) -> Any:
        return _stripped(self, characters, "")

    def rstrip(self: Any, characters: Any = _SPACE) -> Any:
        return _stripped(self, "", characters)

    def strip(self: Any, characters: Any = _SPACE) -> Any:
        return _stripped(self, characters, characters)

    def split(self: Any, sep: Any = None, maxsplit: Any = -1) -> Any:
        if sep is None:
            if maxsplit >= 0:
                hand_over(TYPE)
            spaced = "".join([" " if c in _SPACE else c for c in _ascii(self)])
            return [word for word in spaced.split(" ") if word]
        parts: list[str] = []
        start = 0 if sep else hand_over(ERROR)
        while len(parts) != maxsplit and (end := strings.find_text(self, sep, start)) >= 0:
            parts.append(self[start:end])
            start = end + len(sep)
        return [*parts, self[start:]]

    def replace(self: Any, old: Any, new: Any, count: Any = -1) -> Any:
        parts = self.split(old)
        if count < 0 or count >= len(parts) - 1:
            return new.join(parts)
        return new.join(parts[: count + 1]) + old + old.join(parts[count + 1 :])
