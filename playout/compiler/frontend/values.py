"""What an expression gives. Much is known while translating, and never reaches the heap."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from playout.compiler.ir.ops import Operand


@dataclass(frozen=True, eq=False)
class Constant:
    """A number with an `origin` is the user's. The code reads it from a slot of the image, so
    that the same code serves once the number is edited."""

    value: Any
    origin: Hashable = None


@dataclass(frozen=True)
class Items:
    """A tuple that has not been made yet."""

    values: Sequence["Value"]


@dataclass(frozen=True)
class Starred:
    """`*row` in a call, where the row's length is not known."""

    row: Operand


@dataclass(frozen=True)
class Keywords:
    """What `**keywords` took."""

    values: Mapping[str, "Value"]


@dataclass(frozen=True)
class Method:
    receiver: "Value"
    function: Any


@dataclass(frozen=True)
class Super:
    receiver: "Value"
    after: type


Body: TypeAlias = Callable[["Value"], Any]  # it may give what a generator is sent


@dataclass(frozen=True, eq=False)
class Lazy:
    """An iterator that exists only as the loop which `each` writes around a body."""

    each: Callable[[Body], "Value | None"]  # which gives what a generator returns
    depth: int  # of loops, where it was made
    as_sequence: Callable[[], Operand] | None = None  # for a range, which is no iterator
    bounds: tuple[Operand, Operand, Operand] | None = None  # likewise
    site: Hashable = None  # once this is marked, it is made as a stored iterator instead


Value: TypeAlias = Operand | Constant | Items | Starred | Keywords | Method | Super | Lazy

NOTHING = Constant(None)
SPREAD = "**"  # among keywords, the name of a dict of more, which is the callee's own


def is_lazy(value: Value) -> bool:
    """Whether it is, or holds, something that cannot be passed as a word."""
    if isinstance(value, Items):
        return any(map(is_lazy, value.values))
    return isinstance(value, Keywords) or (isinstance(value, Lazy) and not value.as_sequence)
