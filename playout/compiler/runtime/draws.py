"""NumPy's draws. Its own distributions are given by their places in `native`'s table."""

import numpy as np

from playout.compiler.kinds import Heap, Word
from playout.compiler.routines import draw, inline, routine
from playout.compiler.runtime.heap import TOP, allocate, place_of
from playout.compiler.runtime.intrinsics import (
    address_of,
    bit_length,
    bits_of,
    float_of,
    shifted_right,
    stack_words,
    wrapping_product,
)
from playout.compiler.runtime.native import LAYERS, ZIGGURAT, entry, sample_float, sample_int
from playout.compiler.runtime.numbers import int_add
from playout.compiler.runtime.streams import rng_below, stream_address
from playout.kernels.lanes import view
from playout.streams.rng_type import next_word, rng_at

_BINOMIAL_WORDS = 20  # room for a `binomial_t`, whose first word says that it holds nothing yet
_HALF = 2**32 - 1


@draw
@inline
def numpy_draw_float(h: Heap, rng: Word, place: int, a: float, b: float, c: float) -> float:
    return sample_float(place, stream_address(h, rng), (a, b, c))


@draw
@inline
def numpy_draw_int(h: Heap, rng: Word, place: int, a: float, b: float, c: float) -> int:
    return sample_int(place, stream_address(h, rng), (a, b, c))


@inline
def upper_bits(h: Heap, rng: Word, is_half: bool) -> int:
    """Draw a word, or its upper half, as NumPy does through its bit generator."""
    return shifted_right(view(next_word(rng_at(stream_address(h, rng))), np.int64), 32 * is_half)


@draw
@inline
def masked_up_to(h: Heap, rng: Word, most: int) -> int:
    """Reject what passes the limit, of as many bits as that has. A limit of 0 draws nothing."""
    mask, drawn = 2**63 - 1 >> 63 - bit_length(most), 0
    while most:
        drawn = upper_bits(h, rng, most <= _HALF) & mask
        if drawn <= most:
            break
    return drawn


@draw
@inline
def scaled_up_to(h: Heap, rng: Word, most: int) -> int:
    """Multiply and seldom reject (Lemire, 2019), in 32 bits if they are enough."""
    if (most == 0) | (most > _HALF):
        return rng_below(h, rng, int_add(most, 1)) if most else 0
    product = wrapping_product(upper_bits(h, rng, True), most + 1)
    while product & _HALF <= most and product & _HALF < (_HALF - most) % (most + 1):
        product = wrapping_product(upper_bits(h, rng, True), most + 1)
    return shifted_right(product, 32)


@draw
@inline
def numpy_draw_normal(h: Heap, rng: Word, place: int) -> float:
    """Take the ziggurat's short way, as 99% of draws do. The others start again in NumPy's code."""
    at = place_of(rng)
    a, b, c, d = h[at], h[at + 1], h[at + 2], h[at + 3]
    bits = upper_bits(h, rng, False)
    layer, size = ZIGGURAT + (bits & LAYERS - 1), bits >> 9 & 2**52 - 1
    if size < entry(layer):
        sign = (bits >> 8 & 1) << 63
        return float_of(bits_of(size * float_of(entry(layer + LAYERS))) ^ sign)
    h[at], h[at + 1], h[at + 2], h[at + 3] = a, b, c, d
    return numpy_draw_float(h, rng, place, 0.0, 0.0, 0.0)


@draw
@routine
def fill_random(h: Heap, rng: Word, to: int, count: int) -> None:
    """Fill some words with floats. A copy of the stream on the stack stays in registers."""
    place, stream = place_of(rng), stack_words()
    stream[0], stream[1], stream[2], stream[3] = h[place], h[place + 1], h[place + 2], h[place + 3]
    for index in range(count):
        h[to + index] = bits_of(rng_at(address_of(stream, 0)).random())
    h[place], h[place + 1], h[place + 2], h[place + 3] = stream[0], stream[1], stream[2], stream[3]


@draw
@routine
def numpy_draw_binomial(h: Heap, rng: Word, place: int, n: int, p: float, is_btpe: bool) -> int:
    h[TOP] = scratch = allocate(h, _BINOMIAL_WORDS)
    h[scratch] = 0
    if is_btpe:
        return sample_int(place, stream_address(h, rng), (n, p, address_of(h, scratch)))
    return sample_int(place, stream_address(h, rng), (p, n, address_of(h, scratch)))
