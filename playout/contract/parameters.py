"""Parameters, and how one typed value becomes one checked value."""

import functools
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from playout.errors import InputError, shorten, unknown
from playout.support import units
from playout.support.units import Value

if TYPE_CHECKING:
    from playout.programs.parameters.readers import Reader

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
# Neither a number's own sign nor its exponent's splits a list.
_LIST_SEPARATOR = re.compile(r"(?<!^)(?<!\d[eE])(?<!\+)\+")


@dataclass(frozen=True)
class Parameter:
    name: str
    description: str
    default: Value | None  # None if the user must give it
    accepts: str  # in words
    parse: Callable[[Any], Any]  # raises InputError
    is_list: bool = False
    # How a table's field is read. Text stays as typed, a word loses typographic signs, and numbers,
    # also those in a list or a term, may have decimal commas and grouped digits too.
    holds: Literal["text", "word", "numbers"] = "text"
    reader: "Reader | None" = None  # stands in for `parse` where a value may be of any kind


def whole(name: str, description: str, default: int | None, low: int, high: int) -> Parameter:
    accepts = "a whole number" if low == -(2**63) else f"{low:,} to {high:,}"
    parse = functools.partial(units.whole, name, low=low, high=high)
    return Parameter(name, description, default, accepts, parse, holds="numbers")


def real(
    name: str,
    description: str,
    default: float | None,
    low: float = -math.inf,
    high: float = math.inf,
) -> Parameter:
    accepts = f"{low:g} to {high:g}" if math.isfinite(low) else "a number"
    parse = functools.partial(units.real, name, low=low, high=high)
    return Parameter(name, description, default, accepts, parse, holds="numbers")


def number(name: str) -> Parameter:
    """An int if it is whole, and else a float."""

    def parse(value: Any) -> int | float:
        exact = units.decimal(value)
        if exact is not None and -(2**63) <= exact < 2**63 and exact == int(exact):
            return int(exact)
        return units.real(name, value)

    return Parameter(name, "", None, "a number", parse, holds="numbers")


def boolean(name: str, description: str, default: bool | None) -> Parameter:
    def parse(value: Any) -> bool:
        if (truth := _TRUTH.get(str(value).strip().lower())) is None:
            raise InputError(f"{name} must be true or false, not {shorten(str(value))!r}.")
        return truth

    return Parameter(name, description, default, "true or false", parse, holds="word")


def one_of(name: str, description: str, choices: Sequence[Any]) -> Parameter:
    """One of the choices, the first by default."""
    by_text = {units.as_text(choice): choice for choice in choices}

    def parse(value: Any) -> Any:
        typed = units.as_text(value).strip()
        matches = [text for text in by_text if text.casefold() == typed.casefold()]
        if typed not in by_text and len(matches) != 1:
            raise unknown(f"value for {name}:", typed, by_text)
        return by_text[typed if typed in by_text else matches[0]]

    parameter = Parameter(name, description, choices[0], ", ".join(by_text), parse)
    if not any(isinstance(choice, str) for choice in choices):
        return replace(parameter, holds="numbers")
    return replace(parameter, holds="word") if parameter.accepts.isascii() else parameter


def list_of(item: Parameter, longest: int, default: tuple[Any, ...] | None = None) -> Parameter:
    """A list of such items, typed as `3+2+1`."""

    def parse(value: Any) -> tuple[Any, ...]:
        if isinstance(value, str):
            value = _LIST_SEPARATOR.split(value.strip())
        items = value if isinstance(value, tuple | list | np.ndarray) else [value]
        if not 1 <= len(items) <= longest:
            raise InputError(f"{item.name} takes 1 to {longest:,} items, not {len(items):,}.")
        return tuple(item.parse(each) for each in items)

    if default is None and item.default is not None:
        default = (item.default,)
    accepts = f"{item.accepts}, or a list such as a+b+c"
    return replace(item, default=default, accepts=accepts, parse=parse, is_list=True)
