"""How the runtime compares objects of the user's classes, and tables."""

from typing import Any

from playout.compiler.kinds import (
    COUNTER,
    FROZENSET,
    ITEMS,
    KEYS,
    OPAQUE,
    SET,
    VALUES,
)
from playout.compiler.library.primitives import hand_over, has_kind, special
from playout.compiler.library.registry import helper
from playout.compiler.reasons import ERROR, TYPE
from playout.compiler.runtime.comparing import same
from playout.compiler.runtime.numbers import as_int
from playout.compiler.runtime.sequences import extra, item, length
from playout.compiler.runtime.tables import find, is_subset, value_at


def root() -> None:
    """The frame from which the trial and the hooks are called."""


def objects_equal(a: Any, b: Any) -> bool:
    if has_kind(a, OPAQUE) or has_kind(b, OPAQUE):
        hand_over(TYPE)
    answer = special(a, "__eq__", b)
    if answer is NotImplemented:
        answer = special(b, "__eq__", a)
    return a is b if answer is NotImplemented else bool(answer)


def object_less(a: Any, b: Any) -> bool:
    answer = special(a, "__lt__", b)
    if answer is NotImplemented or has_kind(a, SET, FROZENSET):  # which are only partly ordered
        hand_over(TYPE)
    return bool(answer)


def object_hash(value: Any) -> int:
    return as_int(special(value, "__hash__"))


def tables_equal(a: Any, b: Any) -> bool:
    if has_kind(a, VALUES, ITEMS) or has_kind(b, VALUES, ITEMS):
        hand_over(TYPE)
    is_set = has_kind(a, SET, FROZENSET, KEYS)
    if is_set != has_kind(b, SET, FROZENSET, KEYS):
        return False
    if has_kind(a, COUNTER) and has_kind(b, COUNTER):
        return all(a[key] == b[key] for key in a) and all(a[key] == b[key] for key in b)
    if not is_set and extra(a) is True and extra(b) is True:  # two OrderedDicts
        hand_over(TYPE)
    if length(a) != length(b) or not is_subset(a, b):
        return False
    return is_set or all(
        same(value_at(a, n), value_at(b, find(b, item(a, n)))) for n in range(length(a))
    )


@helper
def member_with_value(members: Any, value: Any) -> Any:
    for member in members:
        if member is value or member.value == value:
            return member
    return hand_over(ERROR)


@helper
def member_with_name(members: Any, name: Any) -> Any:
    for member in members:
        if member.name == name:
            return member
    return hand_over(ERROR)
