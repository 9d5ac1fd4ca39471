"""What the runtime's routines do with the items of their first argument.

A container that is given to any other routine, or in any other place, loses the type of its items.
"""

from collections.abc import Sequence

from playout.compiler import kinds
from playout.compiler.containers import ITEMS, KEYS, ContainerType, Part, is_tuple, part_at
from playout.compiler.facts import Facts
from playout.compiler.ir.ops import Literal, Operand
from playout.compiler.kinds import DICT, INT, LIST, RANGE, STR, TUPLE, VALUES
from playout.compiler.routines import Routine
from playout.compiler.runtime import (
    arrays,
    comparing,
    operators,
    results,
    sequences,
    sorting,
    streams,
    tables,
    ufuncs,
)

_LEAVING = {
    *(sequences.length, sequences.checked_length, sequences.stamp, sequences.has_item),
    *(sequences.touch_header, sequences.reverse, operators.truth, tables.find),
}
_SHOWING = {operators.contains, comparing.index_of, comparing.count_of}  # to the user's `__eq__`
_SHOWING_ALL = {comparing.equal, comparing.ordered, tables.count_keys}  # of each argument
_READING_ALL = {results.put_field, results.put_result}  # of any of their arguments
_READING_ALL |= {arrays.array_of, arrays.as_array, arrays.is_nested, arrays.widest_dtype}
_READING_ALL |= {arrays.new_array, arrays.overwrite, arrays.assign, ufuncs.applied, ufuncs.chosen}
_REORDERING = {streams.rng_shuffle, streams.twister_shuffle, sorting.sort_by}  # likewise
_GIVING_IN_TURN = {sequences.item, operators.next_item}  # which are a dict's keys
_GIVING_BY_INDEX = {sequences.item, sequences.item_by_index}
_GIVING = {*_GIVING_IN_TURN, *_GIVING_BY_INDEX, operators.get_item}
_GIVING |= {sequences.pop_last, sequences.pop_at, tables.lookup, tables.value_at, tables.remove_at}
_TAKING_LAST = {sequences.append, sequences.insert, sequences.put_item, sequences.set_by_index}
_TAKING_LAST |= {operators.set_item, tables.put, tables.put_new}
_COPYING = {operators.get_slice, operators.any_mul, sequences.repeated}
# With the items of their second argument.
_JOINING = {sequences.extend, sequences.concatenated, operators.any_add}


def _is_row_or_other(kind: int) -> bool:
    return not isinstance(kind, ContainerType) or TUPLE <= kind <= LIST


def _place(own: ContainerType, index: Operand) -> Part:
    is_known = isinstance(index, Literal) and index.kind == INT and index.value >= 0
    return int(index.value) if is_known and is_tuple(own) else ITEMS  # type: ignore[attr-defined]


def _of_row(
    facts: Facts, routine: Routine, own: ContainerType, rest: Sequence[Operand]
) -> int | None:
    unnamed = ContainerType(TUPLE, own.site) if is_tuple(own) else own
    if routine in _GIVING:
        return facts.item_type(own, _place(own, rest[0]) if routine in _GIVING_BY_INDEX else ITEMS)
    if routine in (operators.iterable, operators.unpacked):
        return own
    if routine in _TAKING_LAST:
        place = _place(own, rest[0]) if routine is sequences.put_item else ITEMS
        part = part_at(own, place, place + 1) if isinstance(place, int) else place
        facts.widen_items(own, rest[-1].kind, part)
    elif routine in _JOINING:
        facts.shuffle(own)
        facts.widen_items(own, facts.item_type(rest[0].kind))
        return None if routine is sequences.extend else unnamed
    elif routine in _COPYING:
        facts.shuffle(own)
        return unnamed
    elif routine is operators.listed and isinstance(rest[0], Literal):
        facts.shuffle(own)
        return ContainerType(int(rest[0].value), own.site)
    elif routine in _SHOWING:
        facts.escape(facts.item_type(own))
    elif routine not in _LEAVING | _READING_ALL | _REORDERING:
        facts.escape(own)
    return None


def _of_table(
    facts: Facts, routine: Routine, own: ContainerType, rest: Sequence[Operand]
) -> int | None:
    """`own` is a dict or one of its views."""
    makes_pairs = own == kinds.ITEMS and routine is operators.next_item
    if routine in _GIVING and not makes_pairs:
        gives_values = own == VALUES and routine is operators.next_item
        gives_keys = routine in _GIVING_IN_TURN and not gives_values
        return facts.item_type(own, KEYS if gives_keys else ITEMS)
    if routine is operators.iterable:
        return own
    if routine is tables.table_view and isinstance(rest[0], Literal):
        return ContainerType(int(rest[0].value), own.site)
    if routine is operators.listed and own == VALUES and isinstance(rest[0], Literal):
        return ContainerType(int(rest[0].value), own.site)
    if routine in _TAKING_LAST:
        facts.widen_keys(own, rest[0].kind)
        facts.widen_items(own, rest[-1].kind)
    elif routine in _SHOWING and own in (DICT, kinds.KEYS):
        pass  # keys have escaped
    elif routine not in _LEAVING | _READING_ALL:
        facts.escape(own)
    return None


def result_type(facts: Facts, routine: Routine, arguments: Sequence[Operand]) -> int | None:
    """Note what a call does to containers. Give its result's type, if they tell that."""
    first, *rest = arguments or [Literal(INT, 0)]
    own = first.kind
    if routine in _SHOWING_ALL and all(_is_row_or_other(each.kind) for each in arguments):
        for each in arguments:
            facts.escape(facts.item_type(each.kind))
        return None
    followed = rest[-1:] if isinstance(own, ContainerType) and routine in _TAKING_LAST else []
    is_row = isinstance(own, ContainerType) and TUPLE <= own <= LIST
    if is_row and routine in _JOINING and rest[0].kind in (LIST, TUPLE):
        followed = rest
    for each in rest:
        if each not in followed and routine not in _READING_ALL | _REORDERING:
            facts.escape(each.kind)
    if isinstance(own, ContainerType):
        return (_of_row if is_row else _of_table)(facts, routine, own, rest)
    return {STR: STR, RANGE: INT}.get(own) if routine in _GIVING else None
