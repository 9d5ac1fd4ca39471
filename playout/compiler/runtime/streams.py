"""The trial's streams: xoshiro for `rng`, and CPython's Mersenne Twister for `random`."""

import numpy as np

from playout.compiler.kinds import NONE_WORD, RNG, Heap, Word
from playout.compiler.reasons import ERROR, OVERFLOW
from playout.compiler.routines import draw, inline, rare, routine
from playout.compiler.runtime.heap import (
    BUFFER_HEADER,
    SEED,
    TRIAL,
    allocate,
    new_buffer,
    place_of,
    require,
    tagged,
    touch,
)
from playout.compiler.runtime.intrinsics import address_of, bit_length
from playout.compiler.runtime.sequences import data, length, touch_header
from playout.kernels.lanes import view
from playout.kernels.streams import open_stream
from playout.streams.rng_type import next_word, rng_at

# A generator starts with xoshiro's four words. The main stream, at place 0, has only those.
NUMBER, SPARE, STATE, _NEXT, _READY, GENERATOR_SIZE = range(4, 10)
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
    h[place + STATE] = h[place + _NEXT] = h[place + _READY] = 0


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
    start = data(h, items)
    for index in range(length(h, items) - 1, 0, -1):
        swap(h, start + index, start + rng_below(h, rng, index + 1))


@inline
def twisted(h: Heap, at: int, following: int, far: int) -> int:
    """A step of MT19937 (Matsumoto and Nishimura, 1998)."""
    both = h[at] & 0x80000000 | h[following] & 0x7FFFFFFF
    return h[far] ^ both >> 1 ^ -(both & 1) & 0x9908B0DF


@rare
def refill(h: Heap, twister: Word) -> None:
    """The first state is the stream's words in halves. Most trials need few, so they come late."""
    place = place_of(twister)
    ready = h[place + _READY]
    if not ready:
        h[place + STATE] = new_buffer(h, _LENGTH, False)
    state = place_of(h[place + STATE]) + BUFFER_HEADER
    if ready < _LENGTH:
        for at in range(state + ready, state + ready + _AT_ONCE, 2):
            bits = view(next_word(rng_at(address_of(h, place))), np.int64)
            h[at], h[at + 1] = bits & _HALF, bits >> 32 & _HALF
        h[place + _READY] = ready + _AT_ONCE
        return
    last = state + _LENGTH - 1
    for at in range(state, state + _LENGTH - _MIDDLE):
        h[at] = twisted(h, at, at + 1, at + _MIDDLE)
    for at in range(state + _LENGTH - _MIDDLE, last):
        h[at] = twisted(h, at, at + 1, at + _MIDDLE - _LENGTH)
    h[last], h[place + _NEXT] = twisted(h, last, state, state + _MIDDLE - 1), 0


@inline
def twister_half(h: Heap, twister: Word) -> int:
    place = place_of(twister)
    if h[place + _NEXT] == h[place + _READY]:
        refill(h, twister)
    bits = h[place_of(h[place + STATE]) + BUFFER_HEADER + h[place + _NEXT]]
    h[place + _NEXT] += 1
    bits ^= bits >> 11
    bits ^= bits << 7 & 0x9D2C5680
    bits ^= bits << 15 & 0xEFC60000
    return bits ^ bits >> 18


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
    bits, drawn = bit_length(count), count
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
    while index > 0:  # a rejected draw swaps an item with itself, which costs less than a branch
        drawn = twister_half(h, twister) >> 32 - bit_length(index + 1)
        swap(h, start + index, start + min(drawn, index))
        index -= drawn <= index
