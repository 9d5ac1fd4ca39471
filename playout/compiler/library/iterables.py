"""The built-in functions that make iterators, and those that consume them."""

import functools
import sys
from collections.abc import Generator, Iterator
from typing import Any

from playout.compiler.kinds import ARRAY, BOOL, FLOAT, INT, LIST, RANGE, STR, TUPLE, VALUES
from playout.compiler.library.exceptions import unexplained
from playout.compiler.library.primitives import (
    DONE,
    as_kind,
    hand_over,
    has_kind,
    has_own_items,
    has_special,
    is_lazy,
    is_pair,
    spanned,
    special,
)
from playout.compiler.library.registry import helper, inlined, replaces
from playout.compiler.library.sets import is_set
from playout.compiler.library.stepping import cursor_of, item_at, step
from playout.compiler.reasons import ERROR, TYPE, VALUE_ERROR
from playout.compiler.routines import inline
from playout.compiler.runtime import sequences, sets
from playout.compiler.runtime.operators import listed, next_item
from playout.compiler.runtime.sorting import sort_by

ABSENT: Any = object()
_COMPENSATES = sys.version_info >= (3, 12)  # as `sum` does for floats
_COMPENSATES_INTS = sys.version_info >= (3, 14)  # among those


@replaces(list)
@inlined
def list_(items: Any = ()) -> Any:
    if has_kind(items, LIST, TUPLE, STR, RANGE, VALUES):
        return as_kind(LIST, listed(items, LIST))
    result: list[Any] = []
    for item in items:
        sequences.append(result, item)
    return result


@replaces(tuple)
def tuple_(items: Any = ()) -> Any:
    return as_kind(TUPLE, listed(items if has_kind(items, LIST, TUPLE) else list(items), TUPLE))


@helper
@inlined
def is_in(wanted: Any, items: Any) -> bool:
    if isinstance(items, range) and has_kind(wanted, INT):
        return wanted in spanned(items)
    return any(item == wanted for item in items)


@replaces(any)
def any_(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


@replaces(all)
def all_(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


@replaces(sum)
def sum_(items: Any, start: Any = 0) -> Any:
    """Python compensates for rounding (Neumaier, 1974) until it meets what is no plain number."""
    total, lost, is_plain = start, 0.0, _COMPENSATES and has_kind(start, INT, FLOAT)
    if has_kind(start, STR):
        hand_over(ERROR)
    for item in items:
        if _COMPENSATES and is_plain and not has_kind(item, INT, BOOL, FLOAT):
            total, is_plain = _compensated(total, lost), False
        before, total = total, total + item
        if (
            _COMPENSATES
            and is_plain
            and has_kind(before, FLOAT)
            and (_COMPENSATES_INTS or has_kind(item, FLOAT))
        ):
            lost += lost_in_sum(before, item, total)
    return _compensated(total, lost) if _COMPENSATES and is_plain else total


@inline
def lost_in_sum(first: float, second: float, total: float) -> float:
    return (first - total) + second if abs(first) >= abs(second) else (second - total) + first


def _compensated(total: Any, lost: float) -> Any:
    return total + lost if has_kind(total, FLOAT) and lost and lost - lost == 0 else total


@inlined
def _for_ordering(items: Any) -> Any:
    """The order in which whole numbers or strings come has no bearing on their own order."""
    if is_lazy(items) or isinstance(items, range) or not is_set(items):
        return items
    members = as_kind(LIST, sets.in_any_order(items))
    return members if all(has_kind(each, INT, STR) for each in members) else list(items)


@inlined
def _extreme(items: Any, key: Any, default: Any, is_greatest: bool) -> Any:
    is_empty = True
    best_score: Any
    for item in _for_ordering(items) if key is None else items:
        score = item if key is None else key(item)
        if is_empty or (score > best_score if is_greatest else score < best_score):  # noqa: F821
            best, best_score, is_empty = item, score, False
    if is_empty:
        return hand_over(VALUE_ERROR) if default is ABSENT else default
    return best


def _greatest_of(items: Any, key: Any, default: Any) -> Any:
    """Find the greatest item. A function of one statement would be written out at each call."""
    best = _extreme(items, key, default, True)
    return best  # noqa: RET504


def _least_of(items: Any, key: Any, default: Any) -> Any:
    best = _extreme(items, key, default, False)
    return best  # noqa: RET504


@replaces(max)
@inlined
def max_(*values: Any, key: Any = None, default: Any = ABSENT) -> Any:
    if len(values) == 2 and key is None:
        return values[1] if values[1] > values[0] else values[0]
    return _greatest_of(values[0] if len(values) == 1 else values, key, default)


@replaces(min)
@inlined
def min_(*values: Any, key: Any = None, default: Any = ABSENT) -> Any:
    if len(values) == 2 and key is None:
        return values[1] if values[1] < values[0] else values[0]
    return _least_of(values[0] if len(values) == 1 else values, key, default)


def sort(items: Any, *, key: Any = None, reverse: Any = False) -> None:
    keys = items if key is None else [key(item) for item in items]
    if reverse:  # before and after, so that equal items keep their order
        sequences.reverse(items)
        if key is not None:
            sequences.reverse(keys)
    sort_by(items, keys)
    if reverse:
        sequences.reverse(items)


@replaces(sorted)
def sorted_(items: Any, *, key: Any = None, reverse: Any = False) -> Any:
    result = list(_for_ordering(items) if key is None else items)
    sort(result, key=key, reverse=reverse)
    return result


@replaces(next)
@inlined
def next_(items: Any, default: Any = ABSENT) -> Any:
    if is_lazy(items):
        for item in items:
            return item
        if default is ABSENT:
            raise unexplained(StopIteration)
        return default
    if not has_special(items, "__next__"):
        hand_over(TYPE)
    if default is ABSENT:
        return special(items, "__next__")
    return default if (found := step(items)) is DONE else found


@replaces(enumerate)
def enumerate_(items: Any, start: Any = 0) -> Iterator[Any]:
    index = start
    for item in items:
        yield index, item
        index += 1


@replaces(reversed)
@inlined
def reversed_(items: Any) -> Any:
    if has_special(items, "__reversed__"):
        return special(items, "__reversed__")
    if isinstance(items, Iterator) or is_set(items):
        hand_over(ERROR)
    is_row = has_kind(items, LIST, TUPLE, STR, RANGE, ARRAY) or has_own_items(items)
    row = items if is_row else list(items)
    return _backwards(items, sequences.stamp(items), row, len(row))


def _backwards(source: Any, changes: int, row: Any, size: int) -> Iterator[Any]:
    for index in range(size - 1, -1, -1):
        if sequences.stamp(source) != changes:
            hand_over(ERROR)
        if index >= len(row):
            break
        yield row[index]


@replaces(zip)
@inlined
def zip_(*sources: Any, strict: Any = False) -> Any:
    if is_pair(sources):
        return _pairs(sources[0], cursor_of(sources[1]), strict)
    cursors = []
    for source in sources:
        cursors.append(cursor_of(source))
    return _tuples(cursors, strict)


def _pairs(firsts: Any, cursor: Any, strict: Any) -> Generator[Any, Any, Any]:
    """A second item that cannot be DONE keeps its own type."""
    source, row, changes = cursor
    index = 0
    for first in firsts:
        is_stepped = has_special(source, "__next__")
        if not (is_stepped or sequences.has_item(source, index, changes)):
            return hand_over(VALUE_ERROR) if strict else None
        if (second := step(source) if is_stepped else next_item(row, index)) is DONE:
            return hand_over(VALUE_ERROR) if strict else None
        yield first, second
        index += 1
    if strict and item_at(cursor, index) is not DONE:
        hand_over(VALUE_ERROR)
    return None


def _tuples(cursors: Any, strict: Any) -> Iterator[Any]:
    index = 0
    while cursors:
        items: list[Any] = []
        for cursor in cursors:
            if (item := item_at(cursor, index)) is DONE:
                if strict and (
                    items or any(item_at(each, index) is not DONE for each in cursors[1:])
                ):
                    hand_over(VALUE_ERROR)
                return
            items.append(item)
        yield tuple(items)
        index += 1


@replaces(map)
def map_(function: Any, items: Any, others: Any = ABSENT) -> Iterator[Any]:
    if others is ABSENT:
        for item in items:
            yield function(item)
    else:
        for item, other in zip(items, others):  # noqa: B905
            yield function(item, other)


@replaces(filter)
def filter_(function: Any, items: Any) -> Iterator[Any]:
    for item in items:
        if item if function is None else function(item):
            yield item


@replaces(functools.reduce)
def reduce(function: Any, items: Any, initial: Any = ABSENT) -> Any:
    total = initial
    for item in items:
        total = item if total is ABSENT else function(total, item)
    return hand_over(ERROR) if total is ABSENT else total
