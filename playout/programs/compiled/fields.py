"""From the words that compiled trials leave to the fields that the interpreter would give."""

import functools
from collections import Counter, namedtuple
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from playout.compiler import kinds
from playout.compiler.backend.machine import Output
from playout.compiler.runtime.results import BARE, POSITIONS
from playout.contract.compounds import LABEL, Counts, Labels, field_of, list_of
from playout.contract.kinds import BOOL, FLOAT, INT, NOTHING, BadResult, Field
from playout.contract.shapes import Shape
from playout.kernels.piles import gathered
from playout.programs.interpreter.results import fields_of, row_of
from playout.support.arrays import to_arrow, to_numpy

ValueOf = Callable[[int], Any]


def _labels(words: Any, value_of: ValueOf) -> Labels:
    coded = to_arrow(words).dictionary_encode()
    return Labels(
        [str(value_of(word)) for word in coded.dictionary.to_pylist()], to_numpy(coded.indices)
    )


def _scalars(words: Any, value_of: ValueOf) -> Field | None:
    """None for a mixture that is rare."""
    least, greatest = (int(words.min()), int(words.max())) if len(words) else (kinds.NONE_WORD,) * 2
    if least >= -kinds.SMALL and greatest < kinds.SMALL:
        return Field(INT, words)
    if least >= kinds.FALSE_WORD and greatest <= kinds.TRUE_WORD:
        return Field(BOOL, words == kinds.TRUE_WORD)
    is_tagged = (words >= kinds.SMALL) & (words < kinds.FLOAT_SHIFT)
    if not is_tagged.any():
        floats = (words - kinds.FLOAT_SHIFT).view(np.float64)
        np.copyto(floats, words, where=(words >= -kinds.SMALL) & (words < kinds.SMALL))
        return Field(FLOAT, floats)
    absent = words == kinds.NONE_WORD
    if absent.all():
        return Field(NOTHING, np.zeros(len(words), bool), absent)
    if absent.any():
        filled = _scalars(np.where(absent, words[absent.argmin()], words), value_of)
        return filled and filled._replace(absent=absent)
    if least >> 32 >= kinds.FIRST_ATOM and greatest >> 32 <= kinds.STR:
        return Field(LABEL, _labels(words, value_of))
    if (words[is_tagged] >> 32 == kinds.BIG).all():
        return field_of([*map(value_of, words.tolist())])
    return None


def _compound(words: Any, pile: Any, value_of: ValueOf) -> Field | None:
    absent = words == kinds.NONE_WORD
    present = words[~absent] >> 32
    if present.min() != present.max() or present[0] not in (kinds.LIST, kinds.DICT):
        return None
    starts, is_dict = np.where(absent, -1, words & kinds.PLACE), present[0] == kinds.DICT
    lengths, first = gathered(pile, starts)
    keys = _labels(first, value_of) if is_dict else None
    values = gathered(pile, np.where(absent, -1, starts + lengths + 1))[1] if is_dict else first
    if (items := _scalars(values, value_of)) is None:
        return None
    kind = (Counts if is_dict else list_of)(items.kind)
    return Field(kind, items, absent if absent.any() else None, lengths, keys)


def _name(word: int, declared: Shape, value_of: ValueOf) -> str:
    if word >= kinds.SMALL:
        return "value" if word == BARE else str(value_of(word))
    size, index = divmod(word, POSITIONS)
    return list(declared)[index] if len(declared) == size else f"value_{index}"


def fields_in(output: Output, declared: Shape, value_of: ValueOf) -> dict[str, Field]:
    """Read the fields of compiled trials. Raises `BadResult` where the interpreter would."""
    names = [_name(word, declared, value_of) for word in output.names]
    fields = {}
    for name in dict.fromkeys(names):
        words, *others = (
            row for each, row in zip(names, output.cells, strict=True) if each == name
        )
        for other in others:  # as from tuples of several lengths
            words = np.where(other == kinds.NONE_WORD, words, other)
        field = _scalars(words, value_of) or _compound(words, output.pile, value_of)
        if not field or (declared.get(name) == BOOL != field.kind):
            if ((words >> 32 == kinds.LIST) | (words >> 32 == kinds.DICT)).any():
                raise BadResult  # its items may each need a column
            values = map(value_of, words.tolist())
            field = fields_of([row_of({name: value}, declared) for value in values])[name]
        fields[name] = field
    return fields


@functools.cache
def _record_class(names: tuple[str, ...]) -> Any:
    return namedtuple("Record", names)


def _rebuilt(items: Iterator[Any]) -> Any:
    """The next value of a list that `nesting.flattened` has made."""
    if (mark := next(items)) == ".":
        return next(items)
    if mark == "r":
        return _record_class(tuple(fields := _rebuilt(items)))(*fields.values())
    count = range(next(items))
    if mark in "lt":
        return (list if mark == "l" else tuple)([_rebuilt(items) for _ in count])
    entries = {_rebuilt(items): _rebuilt(items) for _ in count}
    return entries if mark == "d" else Counter(entries)


def nested_results(output: Output, value_of: ValueOf) -> Iterator[Any]:
    """What the trials returned, for a program that flattens that."""
    known, pile = functools.cache(value_of), output.pile
    for start in (output.cells[0] & kinds.PLACE).tolist() if output.names else ():
        yield _rebuilt(map(known, pile[start + 1 :][: pile[start]].tolist()))
