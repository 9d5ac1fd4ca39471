"""Numbers as people type them, and parameter values as text."""

import math
import numbers
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, TypeAlias

from playout.errors import InputError, shorten

Value: TypeAlias = bool | int | float | str | tuple[Any, ...]

NUMBER = r"[-+]?(?:\d+(?:_\d+)*(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,3})?[kKMB]?"
_MULTIPLES = {"k": 10**3, "K": 10**3, "M": 10**6, "B": 10**9}
_SECONDS = {"": 1, "ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def decimal(value: object) -> Decimal | None:
    """A finite number, or text such as `2.5`, `1e6`, `1_000` or `250k`. None for anything else."""
    if isinstance(value, bool):
        return None
    if isinstance(value, numbers.Integral):
        return Decimal(int(value))
    if isinstance(value, numbers.Real | Decimal):
        return Decimal(str(float(value))) if math.isfinite(value) else None
    if not isinstance(value, str) or not re.fullmatch(NUMBER, text := value.strip(), re.ASCII):
        return None
    if text[-1] in _MULTIPLES:
        return Decimal(text[:-1]) * _MULTIPLES[text[-1]]
    return Decimal(text)


def whole(name: str, value: object, low: int, high: int) -> int:
    number = decimal(value)
    if number is None or not low <= number <= high or number != int(number):
        span = "that fits in 64 bits" if low == -(2**63) else f"from {low:,} to {high:,}"
        raise InputError(f"{name} must be a whole number {span}, not {shorten(str(value))!r}.")
    return int(number)


def real(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    number = decimal(value)
    if number is None or not low <= float(number) <= high or not math.isfinite(number):
        kind = f"a number from {low:g} to {high:g}" if math.isfinite(low) else "a finite number"
        raise InputError(f"{name} must be {kind}, not {shorten(str(value))!r}.")
    return float(number) + 0.0  # which turns -0.0 into 0.0


def share(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """A number such as 0.9, or the same as `90%`."""
    in_percent = isinstance(value, str) and value.endswith("%")
    return real(name, f"{str(value)[:-1]}e-2" if in_percent else value, low, high)


def seconds(name: str, value: object) -> float:
    """A duration: a number of seconds, or text such as `90s`, `5m` or `1h30m`."""
    text, part = str(value).replace(" ", "").lower(), r"(\d+\.?\d*|\.\d+)(ms|min|[smhd]|$)"
    if re.fullmatch(f"(?:{part})+", text):
        total = sum(float(amount) * _SECONDS[unit] for amount, unit in re.findall(part, text))
        if total > 0:
            return total
    raise InputError(f"{name} must be a time such as 90s, 5m or 1h30m, not {shorten(text)!r}.")


def as_text(value: object) -> str:
    """A parameter's value as it is typed on the command line."""
    if isinstance(value, tuple | list):
        return "+".join(map(as_text, value))
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0").replace("e+", "e")
    return str(value)


def as_label(value: object) -> str:
    """A result among labels. Equal numbers get the same text, whatever their types."""
    return as_text(int(value) if isinstance(value, bool) else value)


def assignments(values: dict[str, Any]) -> str:
    return " ".join(f"{name}={as_text(value)}" for name, value in values.items())


def stretches(rising: Iterable[int], between: str) -> list[str]:
    """Numbers that follow each other are given by their two ends.

    >>> stretches([0, 2, 3, 4], "-")
    ['0', '2-4']
    """
    ends: list[list[int]] = []
    for number in rising:
        if ends and ends[-1][1] == number - 1:
            ends[-1][1] = number
        else:
            ends.append([number, number])
    return [str(first) if first == last else f"{first}{between}{last}" for first, last in ends]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(names: Iterable[str], most: int = 4) -> str:
    """The first few different names, with commas between them."""
    listed = list(dict.fromkeys(names))
    return ", ".join([*listed[:most], "more"] if len(listed) > most else listed)
