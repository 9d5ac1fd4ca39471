"""Sets. Their order is followed only where it is plain: see `tables.has_plain_order`."""

from typing import Any

from playout.compiler.kinds import FROZENSET, KEYS, SET
from playout.compiler.library.primitives import (
    as_kind,
    hand_over,
    has_kind,
    in_any_order,
    new_table_of,
)
from playout.compiler.library.registry import methods_of, replaces
from playout.compiler.reasons import ERROR
from playout.compiler.runtime import tables
from playout.compiler.runtime.heap import kind_of


@replaces(set)
def set_(items: Any = ()) -> Any:
    result = new_table_of(SET)
    result.update(items)
    return result


@replaces(frozenset)
def frozenset_(items: Any = ()) -> Any:
    return as_kind(FROZENSET, tables.table_copy(set(items), FROZENSET))


def _operand(other: Any) -> Any:
    return other if has_kind(other, SET, FROZENSET, KEYS) else hand_over(ERROR)


def _selected(members: Any, other: Any, are_shared: bool) -> Any:
    may_copy = len(members) // 4 > len(other)
    result = tables.new_table(kind_of(members))
    for member in in_any_order(members):
        if (member in other) == are_shared:
            tables.entry(result, member)
    if not are_shared and (may_copy or not tables.has_plain_order(members)):
        tables.forget_order(result)  # Python may copy it, and then remove, which leaves gaps
    return result


def _shared(members: Any, others: Any, takes_others: bool) -> Any:
    """Of equal members, such as 1 and 1.0, Python keeps that of the set which it goes through."""
    found = _selected(others, members, True) if takes_others else _selected(members, others, True)
    return tables.table_copy(found, kind_of(members))


def _become(members: Any, result: Any) -> Any:
    tables.clear_table(members)
    Set.update(members, result)
    return members


@methods_of({FROZENSET: frozenset})
class FrozenSet:
    def copy(self: Any) -> Any:
        return tables.table_copy(self, kind_of(self))

    def union(self: Any, other: Any) -> Any:
        result = FrozenSet.copy(self)
        Set.update(result, other)
        return result

    def intersection(self: Any, other: Any) -> Any:
        if has_kind(other, SET, FROZENSET):
            return self & other
        return _shared(self, set(other), True)

    def difference(self: Any, other: Any) -> Any:
        result = _selected(self, set(other), False)
        if not has_kind(other, SET, FROZENSET):  # Python copies, and then removes
            tables.forget_order(result)
        return result

    def symmetric_difference(self: Any, other: Any) -> Any:
        others = set(other)
        result = FrozenSet.union(_selected(self, others, False), _selected(others, self, False))
        tables.forget_order(result)
        return result

    def issubset(self: Any, other: Any) -> Any:
        return tables.is_subset(self, set(other))

    def issuperset(self: Any, other: Any) -> Any:
        return tables.is_subset(set(other), self)

    def isdisjoint(self: Any, other: Any) -> Any:
        return not any(member in self for member in other)

    def __or__(self: Any, other: Any) -> Any:
        return FrozenSet.union(self, _operand(other))

    def __and__(self: Any, other: Any) -> Any:
        return _shared(self, set(_operand(other)), len(other) <= len(self))

    def __sub__(self: Any, other: Any) -> Any:
        return _selected(self, _operand(other), False)

    def __xor__(self: Any, other: Any) -> Any:
        return FrozenSet.symmetric_difference(self, _operand(other))

    def __le__(self: Any, other: Any) -> Any:
        return tables.is_subset(self, _operand(other))

    def __ge__(self: Any, other: Any) -> Any:
        return tables.is_subset(_operand(other), self)

    def __lt__(self: Any, other: Any) -> Any:
        return tables.is_subset(self, _operand(other)) and len(self) < len(other)

    def __gt__(self: Any, other: Any) -> Any:
        return tables.is_subset(_operand(other), self) and len(self) > len(other)


@methods_of({SET: set})
class Set(FrozenSet):
    clear = tables.clear_table

    def add(self: Any, member: Any) -> None:
        tables.entry(self, member)

    def update(self: Any, items: Any) -> None:
        for member in in_any_order(items):
            tables.entry(self, member)

    def remove(self: Any, member: Any) -> None:
        tables.remove_at(self, tables.find(self, member))

    def discard(self: Any, member: Any) -> None:
        if member in self:
            self.remove(member)

    def difference_update(self: Any, items: Any) -> None:
        for member in in_any_order(set(items)):
            self.discard(member)

    def pop(self: Any) -> Any:
        member = next(iter(self))
        self.remove(member)
        return member

    def __ior__(self: Any, other: Any) -> Any:
        self.update(_operand(other))
        return self

    def __isub__(self: Any, other: Any) -> Any:
        self.difference_update(_operand(other))
        return self

    def __iand__(self: Any, other: Any) -> Any:
        return _become(self, self & other)

    def __ixor__(self: Any, other: Any) -> Any:
        return _become(self, self ^ other)
