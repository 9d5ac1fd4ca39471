"""A function as a parameter's value."""

import re
from collections.abc import Callable
from typing import Any, Self

_IN_A_FILE = re.compile(r"(.+\.py):(\w+)")
_FROM_PYTHON = re.compile(r"py:[^:]+")


class FunctionName(str):
    """A function as a row shows it: `file.py:name`, or `py:name` if it came through Python."""

    file: str | None = None
    name: str = ""
    function: Callable[..., Any] | None = None  # unknown to a run folder and to a worker

    @classmethod
    def of(cls, function: Callable[..., Any], number: int) -> Self:
        """`number` counts the functions that share this one's name, from 1."""
        name = getattr(function, "__name__", type(function).__name__)
        named = cls(f"py:{name}" if number == 1 else f"py:{name}#{number}")
        named.function = function
        return named

    @classmethod
    def parse(cls, value: object) -> "FunctionName | None":
        """The function that a typed or stored value names, if it names one."""
        if isinstance(value, FunctionName):
            return value
        named = cls(str(value).strip())
        if found := _IN_A_FILE.fullmatch(named):
            named.file, named.name = found.groups()
        return named if found or _FROM_PYTHON.fullmatch(named) else None

    def __getstate__(self) -> dict[str, Any]:
        return {"file": self.file, "name": self.name}
