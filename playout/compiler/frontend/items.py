"""What the runtime's routines do with the items of their first argument.

A container that is given to any other routine, or in any other place, loses the type of its items.
"""

from collections.abc import Sequence

from playout.compiler.containers import Container
from playout.compiler.facts import Facts
from playout.compiler.ir.ops import Literal, Operand
from playout.compiler.kinds import DICT, INT, LIST, RANGE, STR, TUPLE
from playout.compiler.routines import Routine
from playout.compiler.runtime import (
    comparing,
    operators,
    results,
    sequences,
    sorting,
    streams,
    tables,
)

_LEAVING = {
    *(sequences.length, sequences.checked_length, sequences.stamp, sequences.has_item),
    *(sequences.touch_header, sequences.reverse, operators.truth, tables.find),
}
_SHOWING = {operators.contains, comparing.index_of, comparing.count_of}  # to the user's `__eq__`
_READING_ALL = {results.put_field, results.put_result}  # of any of their arguments
_REORDERING = {streams.rng_shuffle, streams.twister_shuffle, sorting.sort_by}  # likewise
_GIVING_KEYS = {sequences.item, operators.next_item}  # of a dict, and else items
_GIVING = {*_GIVING_KEYS, operators.get_item, sequences.pop_last, sequences.pop_at}
_GIVING |= {tables.lookup, tables.value_at, tables.remove_at}
_TAKING_LAST = {
    sequences.append,
    sequences.insert,
    sequences.put_item,
    operators.set_item,
    tables.put,
}
_COPYING = {operators.get_slice, operators.any_mul, operators.unpacked}
_JOINING = {sequences.extend, operators.any_add}  # with the items of their second argument


def _of_container(
    facts: Facts, routine: Routine, own: Container, rest: Sequence[Operand]
) -> int | None:
    if routine in _GIVING:
        return None if own == DICT and routine in _GIVING_KEYS else facts.item_type(own)
    if routine in _TAKING_LAST:
        facts.widen_items(own, rest[-1].kind)
    elif routine in _JOINING and own != DICT:
        facts.widen_items(own, facts.item_type(rest[0].kind))
        return own if routine is operators.any_add else None
    elif routine is operators.iterable or (routine in _COPYING and own != DICT):
        return own
    elif routine is operators.listed and own != DICT and isinstance(rest[0], Literal):
        return Container(int(rest[0].value), own.site)
    elif routine in _SHOWING:
        facts.escape(facts.item_type(own))
    elif routine not in _LEAVING | _READING_ALL | _REORDERING:
        facts.escape(own)
    return None


def result_type(facts: Facts, routine: Routine, arguments: Sequence[Operand]) -> int | None:
    """Note what a call does to containers. Give its result's type, if they tell that."""
    first, *rest = arguments or [Literal(INT, 0)]
    is_typed = isinstance(first.kind, Container)
    followed = [*rest[-1:]] if is_typed and routine in _TAKING_LAST else []
    if is_typed and routine in _JOINING and first.kind != DICT and rest[0].kind in (LIST, TUPLE):
        followed = rest
    for each in rest:
        if each not in followed and routine not in _READING_ALL | _REORDERING:
            facts.escape(each.kind)
    if isinstance(first.kind, Container):
        return _of_container(facts, routine, first.kind, rest)
    return {STR: STR, RANGE: INT}.get(first.kind) if routine in _GIVING else None
