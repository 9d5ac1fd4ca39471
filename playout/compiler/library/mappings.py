"""Dicts, their views, `defaultdict` and `Counter`."""

import collections
from collections.abc import Iterator
from typing import Any

from playout.compiler.kinds import COUNTER, DEFAULTDICT, DICT, ITEMS, KEYS, LIST, STR, TUPLE, VALUES
from playout.compiler.library.iterables import ABSENT
from playout.compiler.library.primitives import (
    as_kind,
    hand_over,
    has_kind,
    has_special,
    new_table_of,
)
from playout.compiler.library.registry import faithful, methods_of, replaces
from playout.compiler.reasons import ERROR, KEY_ERROR
from playout.compiler.runtime import sequences, tables
from playout.compiler.runtime.heap import kind_of


def _view(kind: int, table: Any) -> Any:
    return as_kind(kind, tables.table_view(table, kind))


def _pairs(source: Any) -> Any:
    return _view(ITEMS, source) if has_kind(source, DICT, DEFAULTDICT, COUNTER) else source


@methods_of({KEYS: type({}.keys()), VALUES: type({}.values()), ITEMS: type({}.items())})
class View:
    pass


@methods_of({DICT: dict})
class Dict:
    clear = tables.clear_table

    def keys(self: Any) -> Any:
        return _view(KEYS, self)

    def values(self: Any) -> Any:
        return _view(VALUES, self)

    def items(self: Any) -> Any:
        return _view(ITEMS, self)

    def get(self: Any, key: Any, default: Any = None) -> Any:
        return tables.value_at(self, index) if (index := tables.find(self, key)) >= 0 else default

    def setdefault(self: Any, key: Any, default: Any = None) -> Any:
        if key not in self:
            tables.put(self, key, default)
        return tables.lookup(self, key)

    @faithful
    def pop(self: Any, key: Any, default: Any = ABSENT) -> Any:
        index = tables.find(self, key)
        return default if index < 0 and default is not ABSENT else tables.remove_at(self, index)

    def popitem(self: Any, last: Any = ABSENT) -> Any:
        if last is not ABSENT and sequences.extra(self) is not True:
            hand_over(ERROR)
        if not self:
            hand_over(KEY_ERROR)
        index = len(self) - 1 if last else 0
        return sequences.item(self, index), tables.remove_at(self, index)

    def move_to_end(self: Any, key: Any) -> None:
        """Move a key to the end of an OrderedDict, which is a table whose spare word is True."""
        index = tables.find(self, key)
        if index < 0 or sequences.extra(self) is not True:
            hand_over(ERROR)
        tables.put(self, sequences.item(self, index), tables.remove_at(self, index))

    def update(self: Any, source: Any) -> None:
        if has_special(source, "keys") and not has_kind(source, DICT, DEFAULTDICT, COUNTER):
            hand_over(ERROR)
        for key, value in _pairs(source):
            tables.put(self, key, value)

    def copy(self: Any) -> Any:
        return tables.table_copy(self, kind_of(self))

    def __ior__(self: Any, other: Any) -> Any:
        Dict.update(self, hand_over(ERROR) if has_kind(self, COUNTER) else other.items())
        return self

    def __or__(self: Any, other: Any) -> Any:
        return Dict.__ior__(Dict.copy(self), other)


@replaces(dict.fromkeys)
def from_keys(keys: Any, value: Any = None) -> Any:
    return {key: value for key in keys}  # noqa: C420


@replaces(collections.defaultdict)
def defaultdict(factory: Any = None, source: Any = ()) -> Any:
    result = new_table_of(DEFAULTDICT)
    sequences.set_extra(result, factory)
    result.update(source)
    return result


@methods_of({DEFAULTDICT: collections.defaultdict})
class DefaultDict(Dict):
    def __getitem__(self: Any, key: Any) -> Any:
        if (index := tables.find(self, key)) >= 0:
            return tables.value_at(self, index)
        value = sequences.extra(self)()
        tables.put(self, key, value)
        return value


@replaces(collections.Counter)
def counter(source: Any = ()) -> Any:
    result = new_table_of(COUNTER)
    result.update(source)
    return result


def _positive(counts: Any) -> Any:
    return counter({key: count for key, count in counts.items() if count > 0})


@methods_of({COUNTER: collections.Counter})
class Counter(Dict):
    def update(self: Any, source: Any) -> None:
        if has_kind(source, DICT, DEFAULTDICT, COUNTER):
            for key, count in _view(ITEMS, source):
                self[key] = count + self[key]
        elif has_kind(source, LIST, TUPLE, STR):
            tables.count_keys(self, source)
        else:
            for key in source:
                tables.count_key(self, key)

    def subtract(self: Any, source: Any) -> None:
        for key, count in counter(source).items():
            self[key] -= count

    def total(self: Any) -> Any:
        return sum(self.values())

    def elements(self: Any) -> Iterator[Any]:
        for key, count in self.items():
            for _ in range(count):
                yield key

    def most_common(self: Any, n: Any = None) -> Any:
        if n == 1 and self:
            best = 0
            for index in range(1, len(self)):
                best = index if tables.value_at(self, index) > tables.value_at(self, best) else best
            return [(sequences.item(self, best), tables.value_at(self, best))]
        ranked = sorted(self.items(), key=lambda pair: pair[1], reverse=True)
        return ranked if n is None else ranked[: max(n, 0)]

    def __add__(self: Any, other: Any) -> Any:
        result = counter(self)
        result.update(other if has_kind(other, COUNTER) else hand_over(ERROR))
        return _positive(result)

    def __sub__(self: Any, other: Any) -> Any:
        result = counter(self)
        result.subtract(other if has_kind(other, COUNTER) else hand_over(ERROR))
        return _positive(result)

    def __iadd__(self: Any, other: Any) -> Any:
        total = self + other
        self.clear()
        self.update(total)
        return self

    def __isub__(self: Any, other: Any) -> Any:
        rest = self - other
        self.clear()
        self.update(rest)
        return self
