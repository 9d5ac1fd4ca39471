"""Remember, from trial to trial, what the interpreter gave for the last few matrices of floats."""

from playout.compiler.kinds import LIST, NONE_WORD, Heap, Word
from playout.compiler.routines import routine
from playout.compiler.runtime import arrays, sequences, tables
from playout.compiler.runtime.arrays import dtype_of, flat_vector, have_same_shape, stride
from playout.compiler.runtime.dtypes import FLOAT64
from playout.compiler.runtime.heap import keep, trial_number
from playout.compiler.runtime.sequences import data, item, length
from playout.compiler.runtime.trials import the_cache

# Each new entry keeps all that its trial has made so far, so later ones take the place of old ones.
_MOST_ENTRIES = 8


@routine
def matrix_entries(h: Heap, tag: int) -> Word:
    """Give the list in which each matrix is followed by its result."""
    cache = the_cache(h)
    index = tables.find(h, cache, tag)
    if index >= 0:
        return tables.value_at(h, cache, index)
    entries = sequences.new_sequence(h, LIST, 0, 2 * _MOST_ENTRIES)
    tables.put(h, cache, tag, entries)
    keep(h)
    return entries


@routine
def recalled(h: Heap, tag: int, matrix: Word) -> Word:
    """Give a copy of the result, or None."""
    entries, items = matrix_entries(h, tag), flat_vector(h, matrix)
    for index in range(0, length(h, entries) if dtype_of(h, matrix) == FLOAT64 else 0, 2):
        known = item(h, entries, index)
        is_same = have_same_shape(h, known, matrix)
        for n in range(length(h, items) if is_same else 0):
            is_same &= h[data(h, known) + n] == h[data(h, items) + n * stride(h, items, 0)]
        if is_same:
            return arrays.copy_of(h, item(h, entries, index + 1), FLOAT64, True)
    return NONE_WORD


@routine
def remember_matrix(h: Heap, tag: int, matrix: Word, result: Word) -> None:
    entries, index = matrix_entries(h, tag), trial_number(h) % _MOST_ENTRIES * 2
    if (dtype_of(h, matrix) != FLOAT64) | (arrays.dimensions(h, matrix) != 2):
        return
    if length(h, entries) < 2 * _MOST_ENTRIES:
        sequences.append(h, entries, arrays.copy_of(h, matrix, FLOAT64, False))
        sequences.append(h, entries, arrays.copy_of(h, result, FLOAT64, True))
        keep(h)
    elif have_same_shape(h, item(h, entries, index), matrix):
        arrays.overwrite(h, item(h, entries, index), matrix)
        arrays.overwrite(h, item(h, entries, index + 1), result)
