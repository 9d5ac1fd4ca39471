"""What the library asks of the front end itself. `frontend.forms` gives these their meaning."""

import sys
from typing import Any

from playout.compiler.kinds import OPAQUE, OPAQUE_WORD, UNSET_WORD, Heap, Word
from playout.compiler.library.registry import helper
from playout.compiler.reasons import ERROR
from playout.compiler.routines import inline, routine
from playout.compiler.runtime.heap import require
from playout.compiler.runtime.native import call_interpreter
from playout.compiler.runtime.tables import new_table

DONE: Any = object()  # stands for the end of an iterator


def as_kind(kind: int, value: Any) -> Any:
    """The value, which is known to be of this kind."""


def has_kind(value: Any, *kinds: int) -> Any:
    """Whether it is of one of these kinds. An iterator is of none."""


def is_a(value: Any, own: type) -> Any:
    """Whether it is of one of the library's classes, which `isinstance` may not reveal."""


def special(receiver: Any, name: str, *arguments: Any) -> Any:
    """What a special method gives, or NotImplemented where there is none."""


def has_special(value: Any, name: str) -> Any:
    """Whether its class has a special method."""


def is_heir(value: Any, other: Any) -> Any:
    """Whether its class is derived from that of the other."""


def plain(value: Any) -> Any:
    """Give Python's own number for one of NumPy's scalars. Anything else stays as it is."""


def new_slice(start: Any, stop: Any, step: Any) -> Any:
    """Make a slice, for an array."""


def in_interpreter(function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    """Have the interpreter call one of the functions that `borrowed` lists."""


def shown(value: Any) -> Any:
    """Do what making the text of a value does, other than to give that text."""


def advance(generator: Any, sent: Any = None) -> Any:
    """Give the next item of a stored generator, or DONE."""


def taken_result(generator: Any) -> Any:
    """Give what a stored generator has returned, the first time, and then None."""


def stored(value: Any) -> Any:
    """Give the value as an object, even if it is an iterator that only one loop consumes."""


def is_pair(value: Any) -> Any:
    """Whether it is a tuple that is written out in two parts, as in `a[i, j]`."""


def is_lazy(value: Any) -> Any:
    """Whether it is an iterator that is not stored."""


def is_stored(value: Any) -> Any:
    """Whether it is an iterator that `advance` takes."""


def has_own_items(value: Any) -> Any:
    """Whether it is a stored iterator, or of a class with `__iter__` or `__getitem__`."""


def spanned(items: Any) -> Any:
    """Give a `LazyRange` for a range that has not been made yet, and anything else as it is."""


def copy_of_object(instance: Any, convert: Any) -> Any:
    """A new object of the same class, with each attribute replaced by its copy."""


def copy_by(copier: Any, original: Any) -> Any:
    """Call a function that only copies, so that the original and the copy keep their types."""


def hand_over(reason: int) -> Any:
    """Fail for a reason, which ends the trial unless it is an exception that is caught."""


def refuse(cause: str) -> Any:
    """Hand over the trials that reach this, and say why."""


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


@routine
def interpreters_result(h: Heap, function: int, given: Word) -> Word:
    """`given` is a pair of the arguments and the keywords."""
    result = call_interpreter(function, given)
    require(result != UNSET_WORD, ERROR)
    return result


@inline
def opaque_word() -> Word:
    return OPAQUE_WORD


@helper
def opaque() -> Any:
    return as_kind(OPAQUE, opaque_word())
