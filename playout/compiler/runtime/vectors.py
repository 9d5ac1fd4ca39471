"""Loops over many words, which LLVM turns into vector instructions. They call no other routine."""

from playout.compiler.kinds import Heap
from playout.compiler.routines import vectorised
from playout.compiler.runtime.intrinsics import shifted_right, wrapping_sum

_EXPONENT, _LOWEST_OF_EXPONENT = 2047 << 52, 1 << 52  # bits of a float


@vectorised
def fill_words(h: Heap, count: int, to: int, bits: int) -> None:
    for index in range(count):
        h[to + index] = bits


@vectorised
def copy_words(h: Heap, count: int, to: int, step: int, at: int, other: int) -> None:
    """The target has a place and a step, and then the source."""
    for index in range(count):
        h[to + index * step] = h[at + index * other]


@vectorised
def copy_wholes(
    h: Heap, count: int, to: int, step: int, at: int, other: int, spare: int, is_signed: bool
) -> None:
    """Copy whole numbers, and extend each over the spare upper bits of its word."""
    mask = shifted_right(-1, spare)
    sign = (mask >> 1) + 1 if is_signed and spare else 0
    for index in range(count):
        h[to + index * step] = (h[at + index * other] & mask ^ sign) - sign


@vectorised
def are_finite(h: Heap, count: int, at: int) -> bool:
    """Adding 1 to an exponent whose bits are all set carries into the sign."""
    carries = 0
    for index in range(count):
        carries |= wrapping_sum(h[at + index] & _EXPONENT, _LOWEST_OF_EXPONENT)
    return carries >= 0


@vectorised
def count_words(h: Heap, count: int, at: int, step: int, mask: int) -> int:
    """Count the words that have any of some bits set."""
    found = 0
    for index in range(count):
        found += h[at + index * step] & mask != 0
    return found
