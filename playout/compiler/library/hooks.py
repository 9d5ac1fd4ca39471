"""How the runtime compares objects of the user's classes, and tables."""

import enum
from typing import Any

from playout.compiler.kinds import (
    ARRAY,
    BOOL,
    COUNTER,
    FROZENSET,
    ITEMS,
    KEYS,
    NUMPY_SCALAR,
    OPAQUE,
    SET,
    VALUES,
)
from playout.compiler.library.primitives import hand_over, has_kind, has_special, is_heir, special
from playout.compiler.library.registry import helper
from playout.compiler.reasons import KEY_ERROR, TYPE, VALUE_ERROR
from playout.compiler.runtime.comparing import same
from playout.compiler.runtime.hashing import python_hash
from playout.compiler.runtime.numbers import as_int
from playout.compiler.runtime.sequences import extra, item, length
from playout.compiler.runtime.sets import has_all, in_any_order, ready_set
from playout.compiler.runtime.sorting import is_merging
from playout.compiler.runtime.tables import find, rehash, value_at


def root() -> None:
    """The frame from which the trial and the hooks are called."""


def objects_equal(a: Any, b: Any) -> bool:
    if has_kind(a, OPAQUE, ARRAY, NUMPY_SCALAR) or has_kind(b, OPAQUE, ARRAY, NUMPY_SCALAR):
        hand_over(TYPE)
    first, second = (b, a) if is_heir(b, a) else (a, b)
    answer = special(first, "__eq__", second)
    if answer is NotImplemented:
        answer = special(second, "__eq__", first)
    if answer is NotImplemented:
        return a is b
    return bool(answer) if has_kind(answer, BOOL, NUMPY_SCALAR) else hand_over(TYPE)


def object_less(a: Any, b: Any) -> bool:
    """Sets are only partly ordered, and arrays not at all."""
    if is_merging() or is_heir(b, a) or has_kind(a, SET, FROZENSET, ARRAY):
        hand_over(TYPE)
    answer = special(a, "__lt__", b)
    return hand_over(TYPE) if answer is NotImplemented else bool(answer)


def object_hash(value: Any) -> int:
    if isinstance(value, enum.Enum) and not has_special(value, "__hash__"):
        return python_hash(value.name)
    return as_int(special(value, "__hash__"))


def ready_table(table: Any) -> None:
    if has_kind(table, SET, FROZENSET):
        ready_set(table)
    else:
        rehash(table)


def _members(table: Any) -> Any:
    return in_any_order(table) if has_kind(table, SET, FROZENSET) else table


def tables_equal(a: Any, b: Any) -> bool:
    if has_kind(a, SET, FROZENSET) and has_kind(b, SET, FROZENSET):
        return length(a) == length(b) and has_all(a, b)
    if has_kind(a, VALUES, ITEMS) or has_kind(b, VALUES, ITEMS):
        hand_over(TYPE)
    is_set = has_kind(a, SET, FROZENSET, KEYS)
    if is_set != has_kind(b, SET, FROZENSET, KEYS):
        return False
    if has_kind(a, COUNTER) and has_kind(b, COUNTER):
        return all(a[key] == b[key] for key in a) and all(a[key] == b[key] for key in b)
    if not is_set and extra(a) is True and extra(b) is True:  # two OrderedDicts
        hand_over(TYPE)
    if length(a) != length(b) or not all(member in b for member in _members(a)):
        return False
    return is_set or all(
        same(value_at(a, n), value_at(b, find(b, item(a, n)))) for n in range(length(a))
    )


@helper
def member_with_value(members: Any, value: Any) -> Any:
    for member in members:
        if member is value or member.value == value:
            return member
    return hand_over(VALUE_ERROR)


@helper
def member_with_name(members: Any, name: Any) -> Any:
    for member in members:
        if member.name == name:
            return member
    return hand_over(KEY_ERROR)
