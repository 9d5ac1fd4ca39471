"""The methods of tuples, lists and deques."""

import collections
from typing import Any

from playout.compiler.kinds import DEQUE, LIST, RANGE, TUPLE
from playout.compiler.library import iterables
from playout.compiler.library.primitives import as_kind, hand_over, has_kind
from playout.compiler.library.registry import faithful, methods_of, replaces
from playout.compiler.reasons import ERROR, VALUE_ERROR
from playout.compiler.runtime import comparing, sequences
from playout.compiler.runtime.operators import listed


@methods_of({TUPLE: tuple, RANGE: range})
class Row:
    count = comparing.count_of

    def index(self: Any, wanted: Any, start: Any = 0) -> Any:
        found = comparing.index_of(self, wanted, sequences.clipped(start, len(self), 0, len(self)))
        return found if found >= 0 else hand_over(VALUE_ERROR)


class Changeable(Row):
    reverse = sequences.reverse

    def remove(self: Any, wanted: Any) -> None:
        sequences.pop_at(self, Row.index(self, wanted))

    def clear(self: Any) -> None:
        sequences.splice(self, 0, len(self), 0)


@methods_of({LIST: list})
class List(Changeable):
    append = sequences.append
    insert = sequences.insert

    def sort(self: Any, *, key: Any = None, reverse: Any = False) -> None:
        """To a key function, CPython's list looks empty."""
        if key is None:
            iterables.sort(self, reverse=reverse)
            return
        items = self.copy()
        self.clear()
        try:
            iterables.sort(items, key=key, reverse=reverse)
        finally:
            sequences.extend(hand_over(ERROR) if self else self, items)

    def extend(self: Any, items: Any) -> None:
        if has_kind(items, LIST, TUPLE):
            sequences.extend(self, items)
        else:
            for item in items:
                sequences.append(self, item)

    @faithful
    def pop(self: Any, index: Any = None) -> Any:
        return sequences.pop_last(self) if index is None else sequences.pop_at(self, index)

    def copy(self: Any) -> Any:
        return as_kind(LIST, listed(self, LIST))


@replaces(collections.deque)
def deque(iterable: Any = (), maxlen: Any = None) -> Any:
    if maxlen is not None and maxlen < 0:
        hand_over(ERROR)
    result = as_kind(DEQUE, sequences.new_sequence(DEQUE, 0, 8))
    sequences.set_extra(result, maxlen)
    result.extend(iterable)
    return result


@methods_of({DEQUE: collections.deque})
class Deque(Changeable):
    pop = sequences.pop_last
    maxlen = property(sequences.extra)

    def append(self: Any, item: Any) -> None:
        sequences.append(self, item)
        if self.maxlen is not None and len(self) > self.maxlen:
            self.popleft()

    def appendleft(self: Any, item: Any) -> None:
        sequences.insert(self, 0, item)
        if self.maxlen is not None and len(self) > self.maxlen:
            self.pop()

    @faithful
    def popleft(self: Any) -> Any:
        return sequences.pop_at(self, 0)

    def extend(self: Any, items: Any) -> None:
        for item in items:
            self.append(item)

    def extendleft(self: Any, items: Any) -> None:
        for item in items:
            self.appendleft(item)

    def rotate(self: Any, steps: Any = 1) -> None:
        sequences.splice(self, 0, 0, 0)  # even no step ends a loop over it
        for _ in range(-steps % len(self) if self else 0):
            sequences.append(self, self.popleft())

    def copy(self: Any) -> Any:
        return deque(self, self.maxlen)
