"""The entry points through which Python and NumPy use a stream, given by its address."""

import numpy as np
from numba import carray

from playout.kernels.jit import Direct, Floats1, HalfWord, Ints1, Word, inline
from playout.kernels.memory import pointer_to
from playout.kernels.streams import draw, open_stream
from playout.streams.rng_type import next_word, rng_at

# What an address holds: xoshiro's four words, or a Mersenne Twister's index and 624 half words.
XOSHIRO, TWISTER = range(2)
TWISTER_LENGTH = 624


@inline
def _open(address: int, kind: int, seed: Word, trial: Word, number: int) -> None:
    stream = open_stream(seed, trial, number)
    if kind == XOSHIRO:
        words = pointer_to(address, np.uint64)
        words[0], words[1], words[2], words[3] = stream
        return
    halves = pointer_to(address, np.uint32)
    halves[0] = 0  # at index 0 the twister hands out this state, tempered, before it first twists
    for place in range(1, TWISTER_LENGTH, 2):
        bits, stream = draw(stream)
        halves[place], halves[place + 1] = bits, bits >> 32


@Direct
def open_one(address: int, kind: int, seed: Word, trial: Word, number: int) -> None:
    _open(address, kind, seed, trial, number)


@Direct
def open_all(table: int, count: int, seed: Word, trial: Word) -> None:
    """Open a stream for each row (address, kind, number) of a table of int64."""
    items = pointer_to(table, np.int64)
    for row in range(0, 3 * count, 3):
        _open(items[row], items[row + 1], seed, trial, items[row + 2])


def next_uint64(address: int) -> Word:
    return next_word(rng_at(address))


def next_uint32(address: int) -> HalfWord:
    return np.uint32(next_word(rng_at(address)) >> 32)


def next_double(address: int) -> float:
    return rng_at(address).random()


@Direct
def word(address: int) -> Word:
    return next_word(rng_at(address))


@Direct
def die(address: int, sides: int) -> int:
    return rng_at(address).die(sides)


@Direct
def random(address: int) -> float:
    return rng_at(address).random()


@Direct
def integers(address: int, low: int, high: int, endpoint: bool) -> int:
    return rng_at(address).integers(low, high, endpoint=endpoint)


@Direct
def uniform(address: int, low: float, high: float) -> float:
    return rng_at(address).uniform(low, high)


@Direct
def normal(address: int, loc: float, scale: float) -> float:
    return rng_at(address).normal(loc, scale)


@Direct
def exponential(address: int, scale: float) -> float:
    return rng_at(address).exponential(scale)


@Direct
def poisson(address: int, lam: float) -> int:
    return rng_at(address).poisson(lam)


@Direct
def binomial(address: int, n: int, p: float) -> int:
    return rng_at(address).binomial(n, p)


@Direct
def choice(address: int, count: int) -> int:
    return rng_at(address).choice(count)


@Direct
def weighted_choice(address: int, count: int, p: Floats1) -> int:
    return rng_at(address).choice(count, p=p)


@Direct
def shuffle(address: int, order: Ints1) -> None:
    rng_at(address).shuffle(order)


@Direct
def shuffle_list(address: int, place: int, count: int) -> None:
    """Reorder a list's pointers to its items, which start where the word at `place` points.

    That changes no reference count, and the GIL is held throughout.
    """
    rng_at(address).shuffle(carray(pointer_to(pointer_to(place, np.int64)[0], np.int64), count))
