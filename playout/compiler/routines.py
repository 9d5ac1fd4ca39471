"""The runtime's functions of bare numbers and words, which Numba compiles."""

import functools
import typing
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from playout.compiler.kinds import BOOL, FLOAT, INT, NONE, Heap

Inlining: TypeAlias = Literal["always", "never", "seldom", "maybe", "vectorised"]

RUNTIME: dict[str, "Routine"] = {}
_BARE = {int: INT, float: FLOAT, bool: BOOL, None: NONE}


def _kind(annotation: Any) -> int:
    return _BARE[annotation] if annotation in _BARE else typing.get_args(annotation)[1]


class Routine:
    """Compiled for its annotations alone. Callers find it by name when they are linked."""

    def __init__(self, function: Callable[..., Any], inlining: Inlining = "maybe") -> None:
        self.function, self.name, self.inlining = function, function.__name__, inlining
        *self._annotations, self._result = function.__annotations__.values()
        self.is_draw = False
        self.takes_heap = self._annotations[:1] == [Heap]

    @functools.cached_property
    def parameters(self) -> list[int]:
        """Their kinds, after the heap."""
        return [_kind(each) for each in self._annotations[self.takes_heap :]]

    @functools.cached_property
    def result(self) -> int:
        return _kind(self._result)

    def __call__(self, *arguments: Any) -> Any:
        raise TypeError(f"only compiled code can call {self.name}")


def _register(inlining: Inlining, function: Callable[..., Any]) -> Routine:
    assert function.__name__ not in RUNTIME, function.__name__
    return RUNTIME.setdefault(function.__name__, Routine(function, inlining))


def draw(marked: Routine) -> Routine:
    """Mark a routine that takes from the random stream which is its first argument."""
    marked.is_draw = True
    return marked


routine = functools.partial(_register, "maybe")
inline = functools.partial(_register, "always")
vectorised = functools.partial(_register, "vectorised")  # a long loop that calls no routine
apart = functools.partial(_register, "never")  # kept out of its callers, which stay small
rare = functools.partial(_register, "seldom")  # and besides made small itself, not quick
