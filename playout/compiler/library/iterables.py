"""The built-in functions that make iterators, and those that consume them."""

import functools
import sys
import types
from collections.abc import Iterator
from typing import Any

from playout.compiler.kinds import FLOAT, FROZENSET, INT, LIST, RANGE, SET, STR, TUPLE, VALUES
from playout.compiler.library.primitives import (
    as_kind,
    as_row,
    hand_over,
    has_kind,
    in_any_order,
    is_stored,
    spanned,
    special,
)
from playout.compiler.library.registry import helper, inlined, replaces
from playout.compiler.reasons import ERROR
from playout.compiler.resuming import DONE, advance
from playout.compiler.runtime import sequences
from playout.compiler.runtime.operators import listed
from playout.compiler.runtime.sorting import sort_by

ABSENT: Any = object()
_COMPENSATES = sys.version_info >= (3, 12)  # as `sum` does for floats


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
    for item in in_any_order(items):  # noqa: SIM110
        if item:
            return True
    return False


@replaces(all)
def all_(items: Any) -> bool:
    for item in in_any_order(items):  # noqa: SIM110
        if not item:
            return False
    return True


@replaces(sum)
def sum_(items: Any, start: Any = 0) -> Any:
    total, lost = start, 0.0
    for item in in_any_order(items):
        before, total = total, total + item
        if _COMPENSATES and has_kind(item, FLOAT) and has_kind(before, FLOAT):
            lost += (before - total) + item if abs(before) >= abs(item) else (item - total) + before
    if _COMPENSATES and has_kind(total, FLOAT) and lost - lost == 0:
        return total + lost
    return total


@inlined
def _extreme(items: Any, key: Any, default: Any, is_greatest: bool) -> Any:
    is_empty = True
    best_score: Any
    for item in in_any_order(items) if key is None else items:
        score = item if key is None else key(item)
        if is_empty or (score > best_score if is_greatest else score < best_score):  # noqa: F821
            best, best_score, is_empty = item, score, False
    if is_empty:
        return hand_over(ERROR) if default is ABSENT else default
    return best


def _greatest_of(items: Any, key: Any, default: Any) -> Any:
    """In two statements, as a function of one is written out at each call."""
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
    result = list(in_any_order(items) if key is None else items)
    sort(result, key=key, reverse=reverse)
    return result


@replaces(next)
def next_(items: Any, default: Any = ABSENT) -> Any:
    if not isinstance(items, Iterator):
        hand_over(ERROR)
    if not isinstance(items, (types.GeneratorType, map)):
        return special(items, "__next__")
    for item in items:
        return item
    return hand_over(ERROR) if default is ABSENT else default


@replaces(enumerate)
def enumerate_(items: Any, start: Any = 0) -> Iterator[Any]:
    index = start
    for item in items:
        yield index, item
        index += 1


@replaces(reversed)
def reversed_(items: Any) -> Iterator[Any]:
    if isinstance(items, Iterator) or has_kind(items, SET, FROZENSET):
        hand_over(ERROR)
    row = as_row(items)
    for index in range(len(row) - 1, -1, -1):
        yield row[index]


@replaces(zip)
def zip_(*sources: Any, strict: Any = False) -> Iterator[Any]:
    if len(sources) == 2 and is_stored(sources[1]):
        for item in sources[0]:
            if (other := advance(sources[1])) is DONE:
                break
            yield item, other
        if strict:
            hand_over(ERROR)
        return
    if len(sources) == 2:
        index, second = 0, as_row(sources[1])
        for item in sources[0]:
            if index >= len(second):
                index += 1
                break
            yield item, second[index]
            index += 1
        if strict and index != len(second):
            hand_over(ERROR)
        return
    rows = []
    for source in sources:
        rows.append(as_row(source))
    if strict and any(len(row) != len(rows[0]) for row in rows):
        hand_over(ERROR)
    for index in range(min([len(row) for row in rows], default=0)):
        yield tuple([row[index] for row in rows])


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
