"""`itertools`, `operator`, `heapq`, `bisect` and `copy`."""

import bisect
import copy
import heapq
import itertools
import operator
import types
from collections.abc import Iterator
from typing import Any

import numpy as np

from playout.compiler.kinds import (
    ARRAY,
    BOOL,
    COUNTER,
    DEFAULTDICT,
    DEQUE,
    DICT,
    FLOAT,
    FROZENSET,
    INT,
    LIST,
    NONE,
    NUMPY_SCALAR,
    SET,
    STR,
    TUPLE,
)
from playout.compiler.library.iterables import ABSENT
from playout.compiler.library.maths import whole
from playout.compiler.library.primitives import (
    copy_by,
    copy_of_object,
    hand_over,
    has_kind,
    is_pair,
)
from playout.compiler.library.registry import faithful, inlined, replaces
from playout.compiler.reasons import ERROR, TYPE
from playout.compiler.runtime.heap import place_of

replaces(operator.add)(lambda a, b: a + b)
replaces(operator.sub)(lambda a, b: a - b)
replaces(operator.mul)(lambda a, b: a * b)
replaces(operator.truediv)(lambda a, b: a / b)
replaces(operator.neg)(lambda a: -a)
replaces(operator.lt)(lambda a, b: a < b)
replaces(operator.le)(lambda a, b: a <= b)
replaces(operator.gt)(lambda a, b: a > b)
replaces(operator.ge)(lambda a, b: a >= b)
replaces(operator.getitem)(lambda a, b: a[b])
replaces(operator.eq)(lambda a, b: a == b)


@replaces(operator.itemgetter)
@inlined
def itemgetter(first: Any, *others: Any) -> Any:
    if len(others) == 0:
        return lambda holder: holder[first]
    return _items_getter((first, *others))


def _items_getter(keys: Any) -> Any:
    return lambda holder: tuple([holder[key] for key in keys])


@replaces(itertools.count)
def count(start: Any = 0, step: Any = 1) -> Iterator[Any]:
    number = start
    while True:
        yield number
        number = number + step


@replaces(itertools.repeat)
def repeat(item: Any, times: Any = 2**62) -> Iterator[Any]:
    done = 0
    while done < whole(times):
        yield item
        done += 1


@replaces(itertools.cycle)
def cycle(items: Any) -> Iterator[Any]:
    row = []
    for item in items:
        row.append(item)
        yield item
    while row:
        yield from row


@replaces(itertools.chain)
def chain(*sources: Any) -> Iterator[Any]:
    for source in sources:
        yield from source


@replaces(itertools.chain.from_iterable)
def from_iterable(sources: Any) -> Iterator[Any]:
    for source in sources:
        yield from source


@replaces(itertools.islice)
def islice(items: Any, first: Any, second: Any = ABSENT) -> Iterator[Any]:
    start, stop = (0, first) if second is ABSENT else (first, second)
    if start < 0 or (stop is not None and stop <= start):
        hand_over(TYPE)
    for taken, item in enumerate(items, 1):
        if taken > start:
            yield item
        if taken == stop:
            break


@replaces(itertools.takewhile)
def takewhile(function: Any, items: Any) -> Iterator[Any]:
    for item in items:
        if not function(item):
            break
        yield item


@replaces(itertools.dropwhile)
def dropwhile(function: Any, items: Any, /) -> Iterator[Any]:
    is_dropping = True
    for item in items:
        is_dropping = is_dropping and bool(function(item))
        if not is_dropping:
            yield item


@replaces(itertools.accumulate)
def accumulate(items: Any) -> Iterator[Any]:
    is_first = True
    total: Any
    for item in items:
        total, is_first = item if is_first else total + item, False  # noqa: F821
        yield total


@replaces(itertools.pairwise)
def pairwise(items: Any) -> Iterator[Any]:
    is_first = True
    before: Any
    for item in items:
        if not is_first:
            yield before, item  # noqa: F821
        before, is_first = item, False


@replaces(itertools.product)
@inlined
def product(*sources: Any, repeat: Any = 1) -> Any:
    if is_pair(sources) and repeat == 1:
        return _all_pairs(list(sources[0]), list(sources[1]))
    pools = []
    for source in sources:
        pools.append(list(source))
    return _product(pools * repeat if repeat >= 0 else hand_over(ERROR))


def _all_pairs(firsts: Any, seconds: Any) -> Iterator[Any]:
    for first in firsts:
        for second in seconds:
            yield first, second


def _product(pools: Any) -> Iterator[Any]:
    """The indices turn as an odometer does."""
    if not all(pools):
        return
    indices, picked = [0] * len(pools), [pool[0] for pool in pools]
    while True:
        yield tuple(picked)
        place = len(pools) - 1
        while place >= 0 and indices[place] == len(pools[place]) - 1:
            indices[place], picked[place] = 0, pools[place][0]
            place -= 1
        if place < 0:
            return
        indices[place] += 1
        picked[place] = pools[place][indices[place]]


def _selections(items: Any, size: int, gap: int) -> Iterator[Any]:
    """Each index is at least `gap` past the one before it."""
    slack = len(items) - 1 - gap * (size - 1) if size >= 0 else hand_over(ERROR)
    if size and slack < 0:
        return
    indices = [gap * place for place in range(size)]
    picked = [items[index] for index in indices]
    while True:
        yield tuple(picked)
        last = size - 1
        while last >= 0 and indices[last] == gap * last + slack:
            last -= 1
        if last < 0:
            return
        index = indices[last] + 1
        for place in range(last, size):
            indices[place], picked[place] = index, items[index]
            index += gap


@replaces(itertools.combinations)
def combinations(items: Any, r: Any) -> Iterator[Any]:
    return _selections(list(items), whole(r), 1)


@replaces(itertools.combinations_with_replacement)
def combinations_with_replacement(items: Any, r: Any) -> Iterator[Any]:
    return _selections(list(items), whole(r), 0)


def _arrangements(row: Any, size: int) -> Iterator[Any]:
    """Each place swaps with those after it in turn, which leaves the rest in their first order."""
    if size > len(row):
        return
    partners = list(range(size if size >= 0 else hand_over(ERROR)))
    while True:
        yield tuple(row[:size])
        place = size - 1
        while place >= 0 and partners[place] == len(row) - 1:
            for at in range(place, len(row) - 1):
                row[at], row[at + 1] = row[at + 1], row[at]
            partners[place] = place
            place -= 1
        if place < 0:
            return
        other = partners[place] = partners[place] + 1
        row[place], row[other] = row[other], row[place]


@replaces(itertools.permutations)
def permutations(items: Any, r: Any = None) -> Iterator[Any]:
    return _arrangements(row := list(items), len(row) if r is None else whole(r))


# The order of ties depends on the algorithm, so the sifting is that of Python's own heapq.
_sift_down, _sift_up = vars(heapq)["_siftdown"], vars(heapq)["_siftup"]


@replaces(heapq.heappush)
def heappush(heap: Any, item: Any) -> None:
    heap.append(item)
    _sift_down(heap, 0, len(heap) - 1)


@replaces(heapq.heapreplace)
@faithful
def heapreplace(heap: Any, item: Any) -> Any:
    least, heap[0] = heap[0], item
    _sift_up(heap, 0)
    return least


@replaces(heapq.heappop)
def heappop(heap: Any) -> Any:
    last = heap.pop()
    return heapreplace(heap, last) if heap else last


@replaces(heapq.heapify)
def heapify(heap: Any) -> None:
    for index in range(len(heap) // 2 - 1, -1, -1):
        _sift_up(heap, index)


@replaces(heapq.nsmallest)
def nsmallest(n: Any, items: Any, key: Any = None) -> Any:
    return sorted(items, key=key)[: max(n, 0)]


@replaces(heapq.nlargest)
def nlargest(n: Any, items: Any, key: Any = None) -> Any:
    return sorted(items, key=key, reverse=True)[: max(n, 0)]


def _boundary(row: Any, wanted: Any, low: Any, end: Any, is_right: bool) -> Any:
    high = len(row) if end is None else end
    if low < 0 or high < 0:
        hand_over(ERROR)
    while low < high:
        middle = (low + high) // 2
        is_below = (not wanted < row[middle]) if is_right else bool(row[middle] < wanted)
        # A branch here would be mispredicted every other time.
        low, high = low + is_below * (middle + 1 - low), middle + is_below * (high - middle)
    return low


replaces(bisect.bisect_right)(lambda a, x, lo=0, hi=None: _boundary(a, x, lo, hi, True))
replaces(bisect.bisect_left)(lambda a, x, lo=0, hi=None: _boundary(a, x, lo, hi, False))
replaces(bisect.insort_right)(lambda a, x: a.insert(bisect.bisect_right(a, x), x))


@replaces(copy.copy)
def shallow_copy(value: Any) -> Any:
    if has_kind(value, INT, FLOAT, BOOL, STR, NONE, NUMPY_SCALAR) or isinstance(value, tuple):
        return value
    if has_kind(value, ARRAY):
        return np.copy(value)
    if has_kind(value, LIST, DEQUE, DICT, DEFAULTDICT, COUNTER, SET, FROZENSET):
        return value.copy()
    return copy_of_object(value, lambda part: part)


@replaces(copy.deepcopy)
def deep_copy(value: Any) -> Any:
    return copy_by(_deep_copy_of_all, value)


def _deep_copy_of_all(value: Any) -> Any:
    return _deep_copy(value, {})


def _deep_copy(value: Any, copies: Any) -> Any:
    """An object that holds itself recurses until the trial is handed over."""
    if has_kind(value, INT, FLOAT, BOOL, STR, NONE, NUMPY_SCALAR):
        return value
    if isinstance(value, (type, types.FunctionType, types.BuiltinFunctionType)):
        return value
    if place_of(value) in copies:
        return copies[place_of(value)]
    if has_kind(value, LIST, TUPLE):
        parts = [_deep_copy(part, copies) for part in value]
        result: Any = parts if has_kind(value, LIST) else tuple(parts)
    elif has_kind(value, ARRAY):
        result = np.copy(value)
    elif has_kind(value, DICT):
        result = {_deep_copy(key, copies): _deep_copy(value[key], copies) for key in value}
    else:
        result = copy_of_object(value, lambda part: _deep_copy(part, copies))
    copies[place_of(value)] = result
    return result
