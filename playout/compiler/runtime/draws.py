"""Draws by NumPy's own distributions. Each is given by its place in `native`'s table."""

from playout.compiler.kinds import Heap, Word
from playout.compiler.routines import draw, inline, routine
from playout.compiler.runtime.heap import TOP, allocate
from playout.compiler.runtime.intrinsics import address_of, bit_length
from playout.compiler.runtime.native import sample_float, sample_int
from playout.compiler.runtime.streams import stream_address

_BINOMIAL_WORDS = 20  # room for a `binomial_t`, whose first word says that it holds nothing yet


@draw
@inline
def numpy_draw_float(h: Heap, rng: Word, place: int, a: float, b: float, c: float) -> float:
    return sample_float(place, stream_address(h, rng), (a, b, c))


@draw
@inline
def numpy_draw_int(h: Heap, rng: Word, place: int, a: float, b: float, c: float) -> int:
    return sample_int(place, stream_address(h, rng), (a, b, c))


@draw
@inline
def numpy_draw_up_to(h: Heap, rng: Word, place: int, most: int, is_masked: bool) -> int:
    mask = 2**63 - 1 >> 63 - bit_length(most)
    return sample_int(place, stream_address(h, rng), (0, most, mask, int(is_masked)))


@draw
@inline
def numpy_draw_interval(h: Heap, rng: Word, place: int, most: int) -> int:
    return sample_int(place, stream_address(h, rng), (most,))


@draw
@routine
def numpy_draw_binomial(h: Heap, rng: Word, place: int, n: int, p: float, is_btpe: bool) -> int:
    h[TOP] = scratch = allocate(h, _BINOMIAL_WORDS)
    h[scratch] = 0
    if is_btpe:
        return sample_int(place, stream_address(h, rng), (n, p, address_of(h, scratch)))
    return sample_int(place, stream_address(h, rng), (p, n, address_of(h, scratch)))
