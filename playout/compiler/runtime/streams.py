"""The trial's streams: xoshiro for `rng`, and CPython's Mersenne Twister for `random`."""

from typing import Any

import numpy as np

from playout.compiler.kinds import NONE_WORD, RNG, Heap, Word
from playout.compiler.reasons import ERROR, OVERFLOW
from playout.compiler.routines import draw, inline, rare, routine
from playout.compiler.runtime.heap import (
    BUFFER_HEADER,
    SEED,
    TRIAL,
    allocate,
    move,
    new_buffer,
    place_of,
    require,
    tagged,
    touch,
)
from playout.compiler.runtime.intrinsics import address_of, bit_length, four_at_once, stack_words
from playout.compiler.runtime.sequences import data, length, touch_header
from playout.kernels.lanes import view
from playout.kernels.streams import open_stream
from playout.streams.rng_type import next_word, rng_at

# A generator starts with xoshiro's four words. The main stream, at place 0, has only those.
# A twister's STATE is a buffer, in which its outputs follow its words. NEXT and READY point there.
NUMBER, SPARE, STATE, NEXT, READY, _IS_TWISTED, GENERATOR_SIZE = range(4, 11)
_LENGTH, _MIDDLE, _AT_ONCE = 624, 397, 16
_HALF = 2**32 - 1


@inline
def main_stream() -> Word:
    return tagged(RNG, 0)


@routine
def open_generator(h: Heap, generator: Word, number: int) -> None:
    place = place_of(generator)
    touch(h, place + GENERATOR_SIZE)
    a, b, c, d = open_stream(np.uint64(h[SEED]), np.uint64(h[TRIAL]), number)
    h[place], h[place + 1], h[place + 2], h[place + 3] = a, b, c, d
    h[place + NUMBER], h[place + SPARE] = number, NONE_WORD
    h[place + STATE] = h[place + NEXT] = h[place + READY] = h[place + _IS_TWISTED] = 0


@routine
def new_generator(h: Heap, kind: int, number: int) -> Word:
    generator = tagged(kind, allocate(h, GENERATOR_SIZE))
    open_generator(h, generator, number)
    return generator


@routine
def named_generator(h: Heap, seed: int, trial: int) -> Word:
    """The main stream of any trial."""
    require((seed >= 0) & (trial >= 0), ERROR)
    place = allocate(h, GENERATOR_SIZE)
    a, b, c, d = open_stream(np.uint64(seed), np.uint64(trial), 0)
    h[place], h[place + 1], h[place + 2], h[place + 3], h[place + NUMBER] = a, b, c, d, 0
    h[place + STATE] = 0
    return tagged(RNG, place)


@inline
def is_named(h: Heap, rng: Word) -> bool:
    """Whether it was made for a seed and a trial of its own, whose substreams are not ours."""
    return place_of(rng) != 0 and h[place_of(rng) + NUMBER] == 0


@inline
def spare(h: Heap, generator: Word) -> Word:
    """The second of a pair of normal values, or None."""
    return h[place_of(generator) + SPARE]


@inline
def set_spare(h: Heap, generator: Word, word: Word) -> None:
    h[place_of(generator) + SPARE] = word


@inline
def stream_address(h: Heap, generator: Word) -> int:
    return address_of(h, place_of(generator))


@draw
@inline
def rng_below(h: Heap, rng: Word, count: int) -> int:
    require(count > 0, ERROR)
    return rng_at(stream_address(h, rng))._below(count)


@draw
@inline
def rng_random(h: Heap, rng: Word) -> float:
    return rng_at(stream_address(h, rng)).random()


@draw
@routine
def rng_normal(h: Heap, rng: Word, loc: float, scale: float) -> float:
    return rng_at(stream_address(h, rng)).normal(loc, scale)


@draw
@routine
def rng_exponential(h: Heap, rng: Word, scale: float) -> float:
    return rng_at(stream_address(h, rng)).exponential(scale)


@draw
@routine
def rng_poisson(h: Heap, rng: Word, lam: float) -> int:
    return rng_at(stream_address(h, rng)).poisson(lam)


@draw
@routine
def rng_binomial(h: Heap, rng: Word, n: int, p: float) -> int:
    return rng_at(stream_address(h, rng)).binomial(n, p)


@inline
def swap(h: Heap, first: int, second: int) -> None:
    h[first], h[second] = h[second], h[first]


@draw
@routine
def rng_shuffle(h: Heap, rng: Word, items: Word) -> None:
    touch_header(h, items)
    start, place, stream = data(h, items), place_of(rng), stack_words()
    stream[0], stream[1], stream[2], stream[3] = h[place], h[place + 1], h[place + 2], h[place + 3]
    for index in range(length(h, items) - 1, 0, -1):
        swap(h, start + index, start + rng_at(address_of(stream, 0))._below(index + 1))
    h[place], h[place + 1], h[place + 2], h[place + 3] = stream[0], stream[1], stream[2], stream[3]


def _twisted(word: Any, following: Any, far: Any) -> Any:
    """A step of MT19937 (Matsumoto and Nishimura, 1998)."""
    both = word & 0x80000000 | following & 0x7FFFFFFF
    return far ^ both >> 1 ^ (both & 1) * 0x9908B0DF


def _tempered(bits: Any) -> Any:
    bits = bits ^ bits >> 11
    bits = bits ^ bits << 7 & 0x9D2C5680
    bits = bits ^ bits << 15 & 0xEFC60000
    return bits ^ bits >> 18


_twist_four, _temper_four = four_at_once(_twisted), four_at_once(_tempered)


@routine
def twist(h: Heap, state: int) -> None:
    """A copy of the first new words follows the last, in place of outputs that are used up."""
    for index in range(0, _LENGTH, 4):
        at, far = state + index, index + _MIDDLE
        _twist_four(h, at, (at, at + 1, state + (far - _LENGTH if far >= _LENGTH else far)))
        if index == 0:
            move(h, state + _LENGTH, state, 4)


@rare
def refill(h: Heap, twister: Word) -> None:
    """The first state is the stream's words in halves. Most trials need few, so they come late."""
    place = place_of(twister)
    if not h[place + STATE]:
        h[place + STATE] = new_buffer(h, 2 * _LENGTH, False)
        h[place + READY] = place_of(h[place + STATE]) + BUFFER_HEADER + _LENGTH
    state, first = place_of(h[place + STATE]) + BUFFER_HEADER, h[place + READY]
    if first == state + 2 * _LENGTH:
        twist(h, state)
        first, h[place + _IS_TWISTED] = state + _LENGTH, True
    if not h[place + _IS_TWISTED]:
        stream = stack_words()
        stream[0], stream[1], stream[2], stream[3] = (
            h[place],
            h[place + 1],
            h[place + 2],
            h[place + 3],
        )
        for at in range(first - _LENGTH, first - _LENGTH + _AT_ONCE, 2):
            bits = view(next_word(rng_at(address_of(stream, 0))), np.int64)
            h[at], h[at + 1] = bits & _HALF, bits >> 32 & _HALF
        h[place], h[place + 1], h[place + 2], h[place + 3] = (
            stream[0],
            stream[1],
            stream[2],
            stream[3],
        )
    for at in range(first, first + _AT_ONCE, 4):
        _temper_four(h, at, (at - _LENGTH,))
    h[place + NEXT], h[place + READY] = first, first + _AT_ONCE


@inline
def twister_half(h: Heap, twister: Word) -> int:
    place = place_of(twister)
    if h[place + NEXT] == h[place + READY]:
        refill(h, twister)
    at = h[place + NEXT]
    h[place + NEXT] = at + 1
    return h[at]


@draw
@inline
def twister_random(h: Heap, twister: Word) -> float:
    upper = twister_half(h, twister) >> 5
    return (upper << 26 | twister_half(h, twister) >> 6) * 2.0**-53


@draw
@routine
def twister_bits(h: Heap, twister: Word, count: int) -> int:
    require(count >= 0, ERROR)
    require(count < 64, OVERFLOW)
    if count <= 32:
        return twister_half(h, twister) >> 32 - count if count else 0
    lower = twister_half(h, twister)
    return lower | twister_half(h, twister) >> 64 - count << 32


@draw
@inline
def twister_below(h: Heap, twister: Word, count: int) -> int:
    require(count > 0, ERROR)
    bits, drawn, at = bit_length(count), count, h[place_of(twister) + NEXT]
    if (bits <= 32) & (at + 1 < h[place_of(twister) + READY]):  # two tries need no branch
        first, second = h[at] >> 32 - bits, h[at + 1] >> 32 - bits
        is_rejected = first >= count
        h[place_of(twister) + NEXT] = at + 1 + is_rejected
        drawn = first ^ (first ^ second) & -int(is_rejected)
    while drawn >= count:
        drawn = (
            twister_half(h, twister) >> 32 - bits if bits <= 32 else twister_bits(h, twister, bits)
        )
    return drawn


@draw
@routine
def twister_shuffle(h: Heap, twister: Word, items: Word) -> None:
    touch_header(h, items)
    start, index = data(h, items), length(h, items) - 1
    place = place_of(twister)
    while index > 0:
        if h[place + NEXT] == h[place + READY]:
            refill(h, twister)
        at, end = h[place + NEXT], h[place + READY]
        while (at < end) & (index > 0):  # a rejected draw swaps an item with itself, for no branch
            drawn = h[at] >> 32 - bit_length(index + 1)
            swap(h, start + index, start + min(drawn, index))
            at, index = at + 1, index - (drawn <= index)
        h[place + NEXT] = at
