"""Sets. Each method adds and removes members in CPython's own steps, which decide the order."""

from typing import Any

from playout.compiler import simplify
from playout.compiler.kinds import DICT, FROZENSET, SET
from playout.compiler.library.primitives import as_kind, hand_over, has_kind
from playout.compiler.library.registry import helper, inlined, methods_of, replaces
from playout.compiler.reasons import KEY_ERROR, TYPE
from playout.compiler.runtime import sets
from playout.compiler.runtime.hashing import is_ordered
from playout.compiler.runtime.heap import place_of


def is_set(value: Any) -> Any:
    return has_kind(value, SET, FROZENSET)


def _empty_like(members: Any) -> Any:
    return (
        as_kind(SET, sets.new_set(SET))
        if has_kind(members, SET)
        else as_kind(FROZENSET, sets.new_set(FROZENSET))
    )


@inlined
def _filled(members: Any, items: Any) -> Any:
    if is_set(items):
        sets.merge_set(members, items)
    else:
        if has_kind(items, DICT):
            sets.make_room(members, len(items))
        for item in items:
            sets.add_member(members, item)
    return members


@replaces(set)
def set_(items: Any = ()) -> Any:
    members = as_kind(SET, sets.new_set(SET))
    return _filled(members, items)


@replaces(frozenset)
def frozenset_(items: Any = ()) -> Any:
    if has_kind(items, FROZENSET):
        return as_kind(FROZENSET, items)
    return _filled(as_kind(FROZENSET, sets.new_set(FROZENSET)), items)


@helper
def unordered_set(items: Any) -> Any:
    members = set(items)
    sets.forget_order(members)
    return members


@replaces(simplify.literal_set)
def literal_set(members: Any, written: Any) -> Any:
    """Python's compiler builds it again from its own order, once or twice."""
    if is_ordered(members):
        return members
    once = frozenset(list(frozenset(written)))
    if list(frozenset(list(once))) != list(once):
        sets.forget_order(once)
    return once


def _members(members: Any, result: Any) -> Any:
    """Give a set's members, for a loop that fills or empties `result` and does nothing else."""
    sets.follow_order(result, members)
    return sets.in_any_order(members)


def _operand(other: Any) -> Any:
    return other if is_set(other) else hand_over(TYPE)


def _intersection(members: Any, other: Any) -> Any:
    if is_set(other) and place_of(other) == place_of(members):
        return _filled(_empty_like(members), members)
    result = _empty_like(members)
    if is_set(other):
        smaller, larger = (members, other) if len(other) > len(members) else (other, members)
        for member in _members(smaller, result):
            if sets.has_member(larger, member):
                sets.add_member(result, member)
    else:
        for item in other:
            if sets.has_member(members, item):
                sets.add_member(result, item)
                if len(result) >= len(members):
                    break
    return result


def _remove_all(members: Any, other: Any) -> Any:
    if is_set(other):
        if has_kind(other, SET) and other is members:
            sets.clear_set(members)
        for member in sets.in_any_order(other):
            sets.discard_member(members, member)
    else:
        for item in other:
            sets.discard_member(members, item)
    sets.sweep_set(members)
    return members


def _difference(members: Any, other: Any) -> Any:
    if not has_kind(other, SET, FROZENSET, DICT) or len(members) >> 2 > len(other):
        return _remove_all(_filled(_empty_like(members), members), other)
    result = _empty_like(members)
    for member in _members(members, result):
        if member not in other:
            sets.add_member(result, member)
    return result


def _toggle_all(members: Any, other: Any) -> Any:
    if has_kind(other, SET) and other is members:
        sets.clear_set(members)
    for member in (
        other
        if has_kind(other, DICT)
        else _members(other if is_set(other) else set(other), members)
    ):
        if not sets.discard_member(members, member):
            sets.add_member(members, member)
    return members


def is_subset(members: Any, other: Any) -> Any:
    return sets.has_all(other, members)


@methods_of({FROZENSET: frozenset})
class FrozenSet:
    def copy(self: Any) -> Any:
        return set(self) if has_kind(self, SET) else self

    @inlined
    def union(self: Any, *others: Any) -> Any:
        result = _filled(_empty_like(self), self)
        for other in others:
            _filled(result, other)
        return result

    def intersection(self: Any, other: Any) -> Any:
        return _intersection(self, other)

    def difference(self: Any, other: Any) -> Any:
        return _difference(self, other)

    def symmetric_difference(self: Any, other: Any) -> Any:
        return _toggle_all(_filled(_empty_like(self), other), self)

    def issubset(self: Any, other: Any) -> Any:
        return is_subset(self, other if is_set(other) else set(other))

    def issuperset(self: Any, other: Any) -> Any:
        return is_subset(other, self) if is_set(other) else all(item in self for item in other)

    def isdisjoint(self: Any, other: Any) -> Any:
        if is_set(other):
            return not any(member in self for member in sets.in_any_order(other))
        return not any(item in self for item in other)

    def __or__(self: Any, other: Any) -> Any:
        return FrozenSet.union(self, _operand(other))

    def __and__(self: Any, other: Any) -> Any:
        return _intersection(self, _operand(other))

    def __sub__(self: Any, other: Any) -> Any:
        return _difference(self, _operand(other))

    def __xor__(self: Any, other: Any) -> Any:
        return FrozenSet.symmetric_difference(self, _operand(other))

    def __le__(self: Any, other: Any) -> Any:
        return is_subset(self, _operand(other))

    def __ge__(self: Any, other: Any) -> Any:
        return is_subset(_operand(other), self)

    def __lt__(self: Any, other: Any) -> Any:
        return is_subset(self, _operand(other)) and len(self) < len(other)

    def __gt__(self: Any, other: Any) -> Any:
        return is_subset(_operand(other), self) and len(self) > len(other)


@methods_of({SET: set})
class Set(FrozenSet):
    add, clear, pop = sets.add_member, sets.clear_set, sets.pop_member

    @inlined
    def update(self: Any, *others: Any) -> None:
        for other in others:
            _filled(self, other)

    def remove(self: Any, member: Any) -> None:
        if not sets.discard_member(self, member):
            hand_over(KEY_ERROR)

    def discard(self: Any, member: Any) -> None:
        sets.discard_member(self, member)

    def difference_update(self: Any, other: Any) -> None:
        _remove_all(self, other)

    def intersection_update(self: Any, other: Any) -> None:
        sets.take_slots(self, _intersection(self, other))

    def symmetric_difference_update(self: Any, other: Any) -> None:
        _toggle_all(self, other)

    def __ior__(self: Any, other: Any) -> Any:
        return _filled(self, _operand(other))

    def __isub__(self: Any, other: Any) -> Any:
        return _remove_all(self, _operand(other))

    def __iand__(self: Any, other: Any) -> Any:
        self.intersection_update(_operand(other))
        return self

    def __ixor__(self: Any, other: Any) -> Any:
        return _toggle_all(self, _operand(other))
