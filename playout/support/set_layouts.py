"""Where a set keeps its members, which decides their order."""

import ctypes
from collections.abc import Iterable
from typing import Any, TypeAlias

Layout: TypeAlias = list[tuple[Any, ...]]  # for each slot, its member or nothing


class _Set(ctypes.Structure):
    """The start of CPython's `PySetObject`. Each slot is the address of a member, and its hash."""

    _fields_ = (
        ("header", ctypes.c_byte * object.__basicsize__),
        *((name, ctypes.c_ssize_t) for name in ("filled", "used", "mask")),
        ("slots", ctypes.POINTER(ctypes.c_size_t * 2)),
    )


def layout_of(members: set[Any] | frozenset[Any]) -> Layout:
    own, by_address = _Set.from_address(id(members)), {id(each): (each,) for each in members}
    return [by_address.get(own.slots[n][0], ()) for n in range(own.mask + 1)]


def has_gaps(members: set[Any] | frozenset[Any]) -> bool:
    """Whether members that were removed have left their mark on it."""
    own = _Set.from_address(id(members))
    return bool(own.filled != own.used)


def is_made_of(members: Iterable[Any], *types: type) -> bool:
    """Whether its members are of these types, or tuples of such."""
    return all(
        type(each) in types or (type(each) is tuple and is_made_of(each, *types))
        for each in members
    )


def text_layouts(values: Iterable[Any]) -> dict[frozenset[Any], Layout]:
    """Give the layouts of the sets of strings among some values, but for equal ones that differ."""
    found: dict[frozenset[Any], Layout] = {}
    for each in values:
        if type(each) in (set, frozenset) and is_made_of(each, str, int, float, bool):
            layout = [] if has_gaps(each) else layout_of(each)
            found[frozenset(each)] = layout if found.get(frozenset(each), layout) == layout else []
    return found
