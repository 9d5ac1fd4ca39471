"""Going through a value one item at a time, whatever it turns out to be."""

from collections.abc import Iterator
from typing import Any

from playout.compiler.library.primitives import hand_over, is_stored, special
from playout.compiler.library.registry import helper
from playout.compiler.reasons import TYPE
from playout.compiler.resuming import DONE, advance
from playout.compiler.runtime.operators import iterable, next_item
from playout.compiler.runtime.sequences import checked_length, has_item, stamp


def _plain_items(source: Any) -> Iterator[Any]:
    row, changes, index = iterable(source), stamp(source), 0
    while has_item(source, index, changes):
        yield next_item(row, index)
        index += 1


def _own_iterator(source: Any) -> Any:
    """Or None, for a value that is built in."""
    if is_stored(source):
        return source
    found = special(source, "__iter__")
    if found is NotImplemented:
        return None
    return found if is_stored(found) else _next_items(found)


def _next_items(source: Any) -> Iterator[Any]:
    """It can end only by raising StopIteration, which hands the trial over."""
    while True:
        item = special(source, "__next__")
        yield hand_over(TYPE) if item is NotImplemented else item


@helper
def stored_iterator(source: Any) -> Any:
    own = _own_iterator(source)
    return _plain_items(source) if own is None else own


@helper
def stored_items(iterator: Any) -> Iterator[Any]:
    while (item := advance(iterator)) is not DONE:
        yield item


@helper
def returned_items(iterator: Any) -> Any:
    """Of what an `__iter__` has returned."""
    return stored_items(iterator if is_stored(iterator) else _next_items(iterator))


@helper
def any_items(source: Any, any_order: bool) -> Iterator[Any]:
    """One `yield` serves both ways, as the loop's body is written out at each."""
    own, index = _own_iterator(source), 0
    row, changes = source, 0
    if own is None:
        checked_length(source)
        row, changes = source if any_order else iterable(source), stamp(source)
    while True:
        if own is not None:
            if (item := advance(own)) is DONE:
                return
        elif has_item(source, index, changes):
            item, index = next_item(row, index), index + 1
        else:
            return
        yield item
