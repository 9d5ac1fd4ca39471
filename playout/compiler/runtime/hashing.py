"""Python's own hashes, as the interpreter gives them with PYTHONHASHSEED=0."""

import math
import sys

from playout.compiler.kinds import FROZENSET, LIST, NONE_WORD, SMALL, STR, TUPLE, Heap, Word
from playout.compiler.reasons import INEXACT, TYPE
from playout.compiler.routines import inline, rare, routine
from playout.compiler.runtime.heap import (
    DEPTH,
    HAS_HASHED_ADDRESS,
    descend,
    is_among,
    is_float,
    is_small,
    kind_of,
    place_of,
    require,
)
from playout.compiler.runtime.intrinsics import (
    bits_of,
    rotated,
    shifted_right,
    wrapping_product,
    wrapping_sum,
)
from playout.compiler.runtime.numbers import as_int, int_abs, is_whole, plain, unbox_float
from playout.compiler.runtime.sequences import ROOM, data, item, length
from playout.compiler.runtime.strings import HASH, code_point

UNKNOWN = -1  # which is no hash. A set's slot that has none is empty or was emptied.
_PRIME, _PRIME_BITS = 2**61 - 1, 61
_OF_INFINITY = 314159
_OF_NONE = hash(None) if sys.version_info >= (3, 12) else UNKNOWN  # before that, its address


def _signed(bits: int) -> int:
    return bits - 2**64 * (bits >= 2**63)


# Of xxHash (Yann Collet), for tuples, and of SipHash (Aumasson and Bernstein, 2012), for strings.
_XX_1, _XX_2, _XX_5 = map(
    _signed, (11400714785074694791, 14029467366897019727, 2870177450012600261)
)
_SIP_0, _SIP_1, _SIP_2, _SIP_3 = (
    int.from_bytes(part) for part in (b"somepseu", b"dorandom", b"lygenera", b"tedbytes")
)


@routine
def object_hash(h: Heap, word: Word) -> int:
    """A program replaces this if it has classes with a hash of their own, or Enums."""
    require(False, TYPE)
    return 0


@routine
def is_enum(h: Heap, word: Word) -> bool:
    """A program that has Enums replaces this."""
    return False


@inline
def is_atom(word: Word) -> bool:
    return (word >= -SMALL) & (kind_of(word) <= STR)


@inline
def or_else(code: int, other: int) -> int:
    return other if code == UNKNOWN else code


@routine
def whole_hash(number: int) -> int:
    code = int_abs(number) % _PRIME
    return or_else(-code if number < 0 else code, -2)


@routine
def float_hash(number: float) -> int:
    """Hash a float as its value modulo the prime, in which a power of two is a rotation."""
    require(not math.isnan(number), INEXACT)
    exponent, digits = bits_of(number) >> 52 & 2047, bits_of(number) & 2**52 - 1
    digits, turns = digits + 2**52 * (exponent > 0), (max(exponent, 1) - 1075) % _PRIME_BITS
    code = digits << turns & _PRIME | digits >> _PRIME_BITS - turns
    code = code if math.isfinite(number) else _OF_INFINITY
    return or_else(-code if number < 0 else code, -2)


@rare
def new_text_hash(h: Heap, text: Word) -> int:
    """SipHash-1-3 with a key of zeros, of characters that are all as wide as the widest."""
    greatest = 0
    for index in range(length(h, text)):
        greatest = max(greatest, code_point(h, item(h, text, index)))
    width = 1 if greatest < 2**8 else 2 if greatest < 2**16 else 4
    size, a, b, c, d = width * length(h, text), _SIP_0, _SIP_1, _SIP_2, _SIP_3
    for turn in range(size // 8 + 4):  # one for each word, with the last few bytes, and three more
        word = size << 56 if turn == size // 8 else 0
        for byte in range(8 * turn, min(8 * turn + 8, size), width):
            word |= code_point(h, item(h, text, byte // width)) << 8 * (byte & 7)
        c, d = c ^ 0xFF * (turn == size // 8 + 1), d ^ word
        a, c = wrapping_sum(a, b), wrapping_sum(c, d)
        b, d = rotated(b, 13) ^ a, rotated(d, 16) ^ c
        a, c = wrapping_sum(rotated(a, 32), d), wrapping_sum(c, b)
        b, d = rotated(b, 17) ^ c, rotated(d, 21) ^ a
        a, c = a ^ word, rotated(c, 32)
    h[place_of(text) + HASH] = or_else(a ^ b ^ c ^ d, -2) if size else 0
    return h[place_of(text) + HASH]


@inline
def atom_hash(h: Heap, word: Word) -> int:
    """Python's for a number or a string. Any other atom equals only itself, and so is its own."""
    if kind_of(word) != STR:
        return or_else(word, -2)
    code = h[place_of(word) + HASH]
    return new_text_hash(h, word) if code == UNKNOWN else code


@routine
def tuple_hash(h: Heap, items: Word) -> int:
    descend(h, 1)
    code = int(_XX_5)  # or Numba would take it for a constant
    for index in range(length(h, items)):
        code = wrapping_sum(code, wrapping_product(python_hash(h, item(h, items, index)), _XX_2))
        code = wrapping_product(rotated(code, 31), _XX_1)
    h[DEPTH] -= 1
    return or_else(wrapping_sum(code, length(h, items) ^ _XX_5 ^ 3527539), 1546275796)


@routine
def frozenset_hash(h: Heap, members: Word) -> int:
    code, slots = wrapping_product(length(h, members) + 1, 1927868237), h[place_of(members) + ROOM]
    for at in range(data(h, members) + slots, data(h, members) + 2 * slots):
        if h[at] != UNKNOWN:
            code ^= wrapping_product(h[at] ^ 89869747 ^ h[at] << 16, 3644798167)
    code ^= shifted_right(code, 11) ^ shifted_right(code, 25)
    return or_else(wrapping_sum(wrapping_product(code, 69069), 907133923), 590923713)


@rare
def other_hash(h: Heap, word: Word) -> int:
    word = plain(h, word)
    if is_among(word, TUPLE, LIST - 1):
        return tuple_hash(h, word)
    if is_whole(word):
        return whole_hash(as_int(h, word))
    if is_float(word):
        return float_hash(unbox_float(word))
    if kind_of(word) == FROZENSET:
        h[HAS_HASHED_ADDRESS] |= not is_ordered(h, word)
        return frozenset_hash(h, word)
    if (word == NONE_WORD) & (_OF_NONE != UNKNOWN):
        return _OF_NONE
    if not is_atom(word) or is_enum(h, word):
        return or_else(object_hash(h, word), -2)
    h[HAS_HASHED_ADDRESS] = True
    return word


@inline
def python_hash(h: Heap, word: Word) -> int:
    """Where Python would hash an address, this is another number, and a register says so."""
    return atom_hash(h, word) if is_small(word) | (kind_of(word) == STR) else other_hash(h, word)


@routine
def address_hash(h: Heap) -> int:
    """Give a hash for what Python hashes by an address."""
    h[HAS_HASHED_ADDRESS] = True
    return 0


@routine
def exact_hash(h: Heap, word: Word) -> int:
    h[HAS_HASHED_ADDRESS] = False
    code = python_hash(h, word)
    require(not h[HAS_HASHED_ADDRESS], TYPE)
    return code


IS_ORDERED = 6  # in the header of a set: whether each member is in the slot that it has in Python


@inline
def is_ordered(h: Heap, members: Word) -> bool:
    return h[place_of(members) + IS_ORDERED] != 0
