"""The types that tell more than a kind does: containers whose items are known, and unions.

Containers that may be the same object share a site (Steensgaard, 1996), which has the types of all
that is ever put into them. One that reaches code which does not know its site may hold anything.
"""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Self

from playout.compiler.kinds import ANY, DICT, LIST, NEVER, TUPLE
from playout.compiler.numpy_kinds import general

# The parts of a site, beside the places of a tuple. ITEMS may be anywhere, and are a dict's values.
ITEMS, KEYS = "items", "keys"
Part = int | str
_MOST_PLACES = 6


class ContainerType(int):
    """A kind, and equal to it, with the site of the containers that it stands for."""

    site: Hashable

    def __new__(cls, kind: int, site: Hashable) -> Self:
        own = super().__new__(cls, kind)
        own.site = site
        return own


def is_tuple(kind: int) -> bool:
    return TUPLE <= kind < LIST


def has_site(kind: int) -> bool:
    """Whether the items of new containers of this kind are followed. A dict's views share its."""
    return is_tuple(kind) or kind in (LIST, DICT)


def part_at(container: int, index: int, size: int) -> Part:
    """A short tuple has a type for each place."""
    return index if is_tuple(container) and size <= _MOST_PLACES else ITEMS


class Union(int):
    """ANY, and equal to it, for a word that is known to be of one of a few kinds."""

    kinds: tuple[int, ...]

    def __new__(cls, kinds: Iterable[int]) -> Self:
        own = super().__new__(cls, ANY)
        own.kinds = tuple(kinds)
        return own

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Union, (self.kinds,)


def without_site(kind: int) -> int:
    return int(kind) if isinstance(kind, ContainerType) else kind


def one_of(kinds: Iterable[int]) -> int:
    """Give the narrowest type for some kinds. Containers among them lose their sites."""
    distinct = sorted({*map(int, kinds)})
    return Union(distinct) if len(distinct) > 1 else distinct[0] if distinct else NEVER


def kinds_in(kind: int) -> tuple[int, ...] | None:
    """List the kinds that a type allows, unless it allows all."""
    if isinstance(kind, Union):
        return kind.kinds
    return None if kind == ANY else () if kind == NEVER else (int(kind),)


def is_unknown(kind: int) -> bool:
    return kinds_in(kind) is None


def is_same(first: int, second: int) -> bool:
    """Whether two types tell the same, but for the sites of containers."""
    return type(first) is type(second) and kinds_in(first) == kinds_in(second)


class Sites:
    """What all containers hold.

    Attributes:
        has_grown: Whether something was learnt since this was last lowered.
    """

    def __init__(self) -> None:
        self.has_grown = False
        self._united: dict[Hashable, Hashable] = {}
        self._parts: dict[Hashable, dict[Part, int]] = {}

    def joined(self, first: int, second: int) -> int:
        """Give the type that holds both."""
        if NEVER in (first, second):
            return second if first == NEVER else first
        if (
            first == second
            and isinstance(first, ContainerType)
            and isinstance(second, ContainerType)
        ):
            self._unite(first, second)
            return first
        self.escape(first)
        self.escape(second)
        if is_same(first, second):
            return without_site(first)
        some, others = kinds_in(first), kinds_in(second)
        return ANY if some is None or others is None else one_of(map(general, (*some, *others)))

    def site_of(self, kind: int) -> Hashable:
        """Give the one site that stands for all which have been united with a container's."""
        site = kind.site if isinstance(kind, ContainerType) else None
        while site in self._united:
            site = self._united[site]
        return site

    def parts_of(self, kind: int) -> Mapping[Part, int]:
        return self._parts.get(self.site_of(kind), {})

    def _unite(self, first: ContainerType, second: ContainerType) -> None:
        kept, dropped = self.site_of(first), self.site_of(second)
        if kept != dropped:
            before = dict(self.parts_of(second))
            self._united[dropped] = kept
            for part, kind in before.items():
                self.widen_items(first, kind, part)
            after = self.parts_of(first).items()
            self.has_grown |= not all(is_same(before.get(p, NEVER), kind) for p, kind in after)

    def item_type(self, kind: int, part: Part = ITEMS) -> int:
        """Give the type of any item, of the item at a place, or of a key."""
        if not isinstance(kind, ContainerType):
            return ANY
        parts, found = dict(self.parts_of(kind)), NEVER
        among = [p for p in parts if p != KEYS] if part == ITEMS else [part]
        for each in [*among, ITEMS] if isinstance(part, int) else among:
            found = self.joined(found, parts.get(each, NEVER))
        return found

    def widen_items(self, container: ContainerType, kind: int, part: Part = ITEMS) -> None:
        def note(wider: int) -> None:
            parts = self._parts.setdefault(self.site_of(container), {})
            if not is_unknown(known := parts.get(part, NEVER)) and not is_same(wider, known):
                parts[part], self.has_grown = wider, True

        before = self.parts_of(container).get(part, NEVER)
        if is_unknown(kind):  # at once, as a container may hold itself
            note(ANY)
        note(self.joined(before, kind))

    def widen_keys(self, table: ContainerType, kind: int) -> None:
        """A key is shown to the runtime's hooks, and so escapes."""
        self.escape(kind)
        self.widen_items(table, without_site(kind), KEYS)

    def shuffle(self, container: ContainerType) -> None:
        """Note that its items may come to lie at other places."""
        self.widen_items(container, self.item_type(container))

    def escape(self, kind: int) -> None:
        """Note that a container has reached code that may put anything into it."""
        if isinstance(kind, ContainerType):
            for part in dict.fromkeys([ITEMS, KEYS, *self.parts_of(kind)]):
                if not is_unknown(self.parts_of(kind).get(part, NEVER)):
                    self.widen_items(kind, ANY, part)
