"""The trial's streams: xoshiro for `rng`, and CPython's Mersenne Twister for `random`."""

from typing import Any

import numpy as np

from playout.compiler.kinds import NONE_WORD, RNG, Heap, Word
from playout.compiler.reasons import ERROR, OVERFLOW
from playout.compiler.routines import apart, draw, inline, routine
from playout.compiler.runtime.heap import (
    BUFFER_HEADER,
    SEED,
    TRIAL,
    allocate,
    move,
    new_buffer,
    offsets,
    place_of,
    require,
    tagged,
)
from playout.compiler.runtime.intrinsics import (
    address_of,
    bit_length,
    eight_at_once,
    either,
    half_at,
    is_seldom,
    stack_words,
    words_at,
)
from playout.compiler.runtime.sequences import data, length, touch_header
from playout.kernels.lanes import view
from playout.kernels.streams import open_stream
from playout.streams.rng_type import next_word, rng_at

# A generator starts with xoshiro's four words. The main stream, at place 0, has only those.
# A twister's STATE is a buffer, in which its outputs follow its words, each in half a word of the
# heap. NEXT and READY are indexes of such halves.
_A, _B, _C, _D, NUMBER, SPARE, STATE, NEXT, READY, GENERATOR_SIZE = offsets("stream", range(10))
_LENGTH, _MIDDLE, _AT_ONCE = 624, 397, 48


@inline
def open_words(h: Heap, place: int, seed: int, trial: int, number: int) -> None:
    a, b, c, d = open_stream(np.uint64(seed), np.uint64(trial), number)
    h[place + _A], h[place + _B], h[place + _C], h[place + _D] = a, b, c, d


@inline
def borrow(h: Heap, generator: Word, words: int) -> None:
    """Copy a stream to an address that nothing else refers to, so that it may stay in registers."""
    place, own = place_of(generator), words_at(words)
    own[0], own[1], own[2], own[3] = h[place + _A], h[place + _B], h[place + _C], h[place + _D]


@inline
def give_back(h: Heap, generator: Word, words: int) -> None:
    place, own = place_of(generator), words_at(words)
    h[place + _A], h[place + _B], h[place + _C], h[place + _D] = own[0], own[1], own[2], own[3]


@inline
def open_main_stream(h: Heap) -> Word:
    open_words(h, 0, h[SEED], h[TRIAL], 0)
    return tagged(RNG, 0)


@routine
def open_generator(h: Heap, generator: Word, number: int) -> None:
    """One of the image is opened for each trial, and so need not be put back."""
    place = place_of(generator)
    open_words(h, place, h[SEED], h[TRIAL], number)
    h[place + NUMBER], h[place + SPARE] = number, NONE_WORD
    h[place + STATE] = h[place + NEXT] = h[place + READY] = 0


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
    open_words(h, place, seed, trial, 0)
    h[place + NUMBER] = h[place + STATE] = 0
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
    words = address_of(stack_words(), 0)
    borrow(h, rng, words)
    drawn = rng_at(words)._below(count)
    give_back(h, rng, words)
    return drawn


@draw
@inline
def rng_random(h: Heap, rng: Word) -> float:
    words = address_of(stack_words(), 0)
    borrow(h, rng, words)
    drawn = rng_at(words).random()
    give_back(h, rng, words)
    return drawn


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
    words = address_of(stack_words(), 0)
    borrow(h, rng, words)
    start = data(h, items)
    for index in range(length(h, items) - 1, 0, -1):
        swap(h, start + index, start + rng_at(words)._below(index + 1))
    give_back(h, rng, words)


def _twisted(word: Any, following: Any, far: Any) -> Any:
    """A step of MT19937 (Matsumoto and Nishimura, 1998)."""
    both = word & 0x80000000 | following & 0x7FFFFFFF
    return far ^ both >> 1 ^ (both & 1) * 0x9908B0DF


def _tempered(bits: Any) -> Any:
    bits = bits ^ bits >> 11
    bits = bits ^ bits << 7 & 0x9D2C5680
    bits = bits ^ bits << 15 & 0xEFC60000
    return bits ^ bits >> 18


_twist_eight, _temper_eight = eight_at_once(_twisted), eight_at_once(_tempered)


@routine
def twist(h: Heap, state: int) -> None:
    """A copy of the first new words follows the last, in place of outputs that are used up."""
    for index in range(0, _LENGTH, 8):
        at, far = state + index, index + _MIDDLE
        _twist_eight(h, at, (at, at + 1, state + (far - _LENGTH if far >= _LENGTH else far)))
        if index == 0:
            move(h, state + _LENGTH >> 1, state >> 1, 4)


@apart
def refill(h: Heap, twister: Word) -> None:
    """The first state is the stream's words in halves. Most trials need few, so they come late."""
    place = place_of(twister)
    if not h[place + STATE]:
        h[place + STATE] = new_buffer(h, _LENGTH, False)
        h[place + READY] = 2 * (place_of(h[place + STATE]) + BUFFER_HEADER) + _LENGTH
    state, first = 2 * (place_of(h[place + STATE]) + BUFFER_HEADER), h[place + READY]
    if first == state + 2 * _LENGTH:
        twist(h, state)
        first, end = state + _LENGTH, first
    else:
        end = first + _AT_ONCE
        words = address_of(stack_words(), 0)
        borrow(h, twister, words)
        for at in range(first - _LENGTH >> 1, end - _LENGTH >> 1):
            h[at] = view(next_word(rng_at(words)), np.int64)
        give_back(h, twister, words)
    for at in range(first, end, 8):
        _temper_eight(h, at, (at - _LENGTH,))
    h[place + NEXT], h[place + READY] = first, end


@inline
def twister_half(h: Heap, twister: Word) -> int:
    place = place_of(twister)
    if is_seldom(h[place + NEXT] == h[place + READY]):
        refill(h, twister)
    at = h[place + NEXT]
    h[place + NEXT] = at + 1
    return half_at(h, at)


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


@apart
def first_below(h: Heap, twister: Word, count: int) -> int:
    require(count > 0, ERROR)
    drawn = count
    while drawn >= count:
        drawn = twister_bits(h, twister, bit_length(count))
    return drawn


@draw
@inline
def twister_below(h: Heap, twister: Word, count: int) -> int:
    """Python draws until a number is low enough. The first three tries take no branch here."""
    place, spare_bits = place_of(twister), 32 - bit_length(count)
    at = h[place + NEXT]
    if not is_seldom((spare_bits < 0) | (count == 0) | (at + 2 >= h[place + READY])):
        first, second, limit = half_at(h, at), half_at(h, at + 1), count << spare_bits
        drawn = either(first < limit, first, either(second < limit, second, half_at(h, at + 2)))
        h[place + NEXT] = either(first < limit, at + 1, at + 2 + (second >= limit))
        if not is_seldom(drawn >= limit):
            return drawn >> spare_bits
    return first_below(h, twister, count)


@draw
@routine
def twister_shuffle(h: Heap, twister: Word, items: Word) -> None:
    touch_header(h, items)
    start, index = data(h, items), length(h, items) - 1
    place = place_of(twister)
    while index > 0:
        if h[place + NEXT] == h[place + READY]:
            refill(h, twister)
        at, end, spare_bits = h[place + NEXT], h[place + READY], 32 - bit_length(index + 1)
        while (at < end) & (index > 0):  # a rejected draw swaps an item with itself, for no branch
            drawn = half_at(h, at) >> spare_bits
            swap(h, start + index, start + min(drawn, index))
            spare_bits = either(drawn <= index, 32 - bit_length(index), spare_bits)
            at, index = at + 1, index - (drawn <= index)
        h[place + NEXT] = at
