"""What an expression gives. Much is known while translating, and never reaches the heap."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias


@dataclass(frozen=True)
class Held:
    """A name or a literal of the generated code."""

    code: str
    kind: int


@dataclass(frozen=True, eq=False)
class Constant:
    value: Any


@dataclass(frozen=True)
class Items:
    """A tuple that has not been made yet."""

    values: Sequence["Value"]


@dataclass(frozen=True)
class Starred:
    """`*row` in a call, where the row's length is not known."""

    row: Held


@dataclass(frozen=True)
class Keywords:
    """What `**keywords` took."""

    values: Mapping[str, "Value"]


@dataclass(frozen=True)
class Method:
    receiver: "Value"
    name: str
    function: Any


@dataclass(frozen=True)
class Super:
    receiver: "Value"
    after: type


Body: TypeAlias = Callable[["Value"], None]


@dataclass(frozen=True, eq=False)
class Lazy:
    """An iterator. It exists only as the loop that `each` writes around a body.

    Its second argument says that the order of the items does not matter.
    """

    each: Callable[[Body, bool], None]
    is_pure: bool  # whether working out its items early changes nothing
    depth: int  # of loops, where it was made
    as_sequence: Callable[[], Held] | None = None  # for a range, which is no iterator
    bounds: tuple[Held, Held, Held] | None = None  # likewise
    site: Hashable = None  # once this is marked, it is made as a stored iterator instead


Value: TypeAlias = Held | Constant | Items | Starred | Keywords | Method | Super | Lazy

NOTHING = Constant(None)
SPREAD = "**"  # among keywords, the name of a dict of more, which is the callee's own


def is_lazy(value: Value) -> bool:
    """Whether it is, or holds, something that cannot be passed as a word."""
    if isinstance(value, Items):
        return any(map(is_lazy, value.values))
    return isinstance(value, Keywords) or (isinstance(value, Lazy) and not value.as_sequence)
