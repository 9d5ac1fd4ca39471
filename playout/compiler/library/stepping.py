"""Go through a value one item at a time, whatever it turns out to be."""

from collections.abc import Generator, Iterator
from typing import Any

from playout.compiler.library.primitives import (
    DONE,
    advance,
    hand_over,
    has_own_items,
    has_special,
    is_lazy,
    is_stored,
    special,
    stored,
    taken_result,
)
from playout.compiler.library.registry import helper, inlined
from playout.compiler.reasons import TYPE
from playout.compiler.runtime.operators import iterable, next_item
from playout.compiler.runtime.sequences import has_item, stamp


def _plain_items(source: Any, row: Any, changes: int) -> Iterator[Any]:
    index = 0
    while has_item(source, index, changes):
        yield next_item(row, index)
        index += 1


def _indexed_items(source: Any) -> Iterator[Any]:
    index = 0
    while True:
        try:
            item = source[index]
        except IndexError:
            return
        yield item
        index += 1


def _own_iterator(source: Any) -> Any:
    if is_stored(source):
        return source
    if not has_special(source, "__iter__"):
        return stored(_indexed_items(source))
    found = stored(special(source, "__iter__"))
    return found if has_special(found, "__next__") else hand_over(TYPE)


@helper
def iterator_of(source: Any) -> Any:
    """Give a stored generator, or an object of the user's with `__next__`."""
    if has_own_items(source) or has_special(source, "__iter__"):
        return _own_iterator(source)
    return stored(_plain_items(source, iterable(source), stamp(source)))


def step(iterator: Any) -> Any:
    """Give the next item, or DONE."""
    if is_stored(iterator):
        return advance(iterator)
    if not has_special(iterator, "__next__"):
        hand_over(TYPE)
    try:
        return special(iterator, "__next__")
    except StopIteration:
        return DONE


@helper
def next_items(iterator: Any) -> Iterator[Any]:
    while (item := step(iterator)) is not DONE:
        yield item


@inlined
def cursor_of(given: Any) -> Any:
    """Give what `item_at` takes. A built-in container needs no stored iterator for that."""
    source = stored(given) if is_lazy(given) else given
    if has_own_items(source):
        own = _own_iterator(source)
        return own, own, 0
    return source, iterable(source), stamp(source)


@inlined
def item_at(cursor: Any, index: int) -> Any:
    """Give the next item, or DONE. `index` counts the calls."""
    source, row, changes = cursor
    if has_special(source, "__next__"):
        return step(source)
    return next_item(row, index) if has_item(source, index, changes) else DONE


@helper
def any_items(source: Any) -> Iterator[Any]:
    """One `yield` serves every kind, as the loop's body is written out at each."""
    own, index = _own_iterator(source) if has_own_items(source) else None, 0
    row, changes = iterable(source) if own is None else own, stamp(source)
    while True:
        if own is not None:
            if (item := step(own)) is DONE:
                return
        elif has_item(source, index, changes):
            item, index = next_item(row, index), index + 1
        else:
            return
        yield item


@helper
def delegated(source: Any) -> Generator[Any, Any, Any]:
    """Do what `yield from` does."""
    iterator, sent = iterator_of(source), None
    if has_special(iterator, "close"):  # which Python calls when the generator is dropped
        hand_over(TYPE)
    while (item := step(iterator) if sent is None else advance(iterator, sent)) is not DONE:
        sent = yield item
    return taken_result(iterator) if is_stored(iterator) else hand_over(TYPE)


@helper
class GeneratorMethods:
    def send(self: Any, value: Any) -> Any:
        if (item := advance(self, value)) is not DONE:
            return item
        result = taken_result(self)
        raise StopIteration() if result is None else StopIteration(result)

    def __next__(self: Any) -> Any:
        return self.send(None)
