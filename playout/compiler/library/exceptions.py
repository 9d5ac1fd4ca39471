"""The methods of built-in exceptions and of bound methods, and `contextlib.suppress`."""

import contextlib
from typing import Any

from playout.compiler import simplify
from playout.compiler.classes import same_class
from playout.compiler.kinds import TUPLE
from playout.compiler.library.primitives import hand_over, has_kind, opaque
from playout.compiler.library.registry import helper, inlined, replaces
from playout.compiler.library.standins import DISPLAY
from playout.compiler.reasons import TYPE
from playout.compiler.runtime.hashing import address_hash

replaces(simplify.unknown)(lambda: DISPLAY)


@helper
@inlined
def unexplained(kind: Any) -> Any:
    """Make an exception whose arguments are not worked out."""
    error = kind()
    error.args = opaque()
    return error


@helper
class ExceptionMethods:
    def __init__(self: Any, *arguments: Any) -> None:
        self.args = arguments

    def __str__(self: Any) -> Any:
        if not has_kind(self.args, TUPLE) or len(self.args) > 1 or isinstance(self, KeyError):
            return opaque()
        return str(self.args[0]) if self.args else ""

    @property
    def value(self: Any) -> Any:
        if not isinstance(self, StopIteration):
            hand_over(TYPE)
        return self.args[0] if self.args else None


@helper
class MethodMethods:
    def __eq__(self: Any, other: Any) -> Any:
        return same_class(self, other) and self.__self__ is other.__self__

    def __hash__(self: Any) -> Any:
        return address_hash()


class Suppressing:
    def __init__(self, kinds: Any) -> None:
        self._kinds = kinds

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> Any:
        return error is not None and any(isinstance(error, each) for each in self._kinds)


replaces(contextlib.suppress)(lambda *kinds: Suppressing(kinds))
