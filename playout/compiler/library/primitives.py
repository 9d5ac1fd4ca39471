"""What the library asks of the translator itself. `translator.forms` gives these their meaning."""

import sys
from typing import Any

from playout.compiler.kinds import LIST, OPAQUE, OPAQUE_WORD, RANGE, STR, TUPLE, Word
from playout.compiler.library.registry import helper, inlined
from playout.compiler.reasons import TYPE
from playout.compiler.routines import inline
from playout.compiler.runtime.tables import new_table


def as_kind(kind: int, value: Any) -> Any:
    """The value, which is known to be of this kind."""


def has_kind(value: Any, *kinds: int) -> Any:
    """Whether it is of one of these kinds. An iterator is of none."""


def special(receiver: Any, name: str, *arguments: Any) -> Any:
    """What a special method gives, or NotImplemented where there is none."""


def in_any_order(items: Any) -> Any:
    """For a loop whose result does not depend on the order, so that it may go through any set."""


def as_row(items: Any) -> Any:
    """Something to index: the sequence itself, or a list of an iterator that has no effects."""


def is_stored(value: Any) -> Any:
    """Whether it is an iterator that `advance` takes."""


def has_own_items(value: Any) -> Any:
    """Whether it is a stored iterator, or of a class with `__iter__` or `__getitem__`."""


def spanned(items: Any) -> Any:
    """A `Stretch` in place of a range that has not been made yet. Anything else stays as it is."""


def copy_of_object(instance: Any, convert: Any) -> Any:
    """A new object of the same class, with each attribute converted."""


def hand_over(reason: int) -> Any:
    """End the trial."""


def refuse(cause: str) -> Any:
    """Keep the whole program in the interpreter, if this can be reached."""


def is_muted() -> Any:
    """Whether the result is only for printing."""


def fields_by_name(value: Any) -> Any:
    """A dict of the fields of a dataclass or a named tuple, and None for anything else."""


def setting(name: str) -> Any:
    """One of the program's `CompileOptions`."""


@helper
def ignore(*arguments: Any, **keywords: Any) -> None:
    """Stands in for `print` and its like."""


def terminal() -> tuple[Any, ...]:
    return None, sys.stdout, sys.stderr


def new_table_of(kind: int) -> Any:
    return as_kind(kind, new_table(kind))


@inlined
def row_or_list(items: Any) -> Any:
    if is_stored(items):
        hand_over(TYPE)
    return items if has_kind(items, LIST, TUPLE, STR, RANGE) else list(items)


@inline
def opaque_word() -> Word:
    return OPAQUE_WORD


@helper
def opaque() -> Any:
    return as_kind(OPAQUE, opaque_word())
