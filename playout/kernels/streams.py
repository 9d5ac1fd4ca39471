"""The random stream of a trial, for one trial or for lanes of them.

Philox4x64-10 (Salmon and others, 2011) turns (seed, trial, substream) into the state of a
xoshiro256++ generator (Blackman and Vigna, 2021). So any trial can start without those before it.
"""

from typing import Any, TypeAlias

import numpy as np

from playout.kernels.jit import Word, inline
from playout.kernels.lane_type import AVX512
from playout.kernels.lanes import (
    Lanes,
    lane_numbers,
    load,
    multiply_wide,
    only_where,
    spread,
    store,
    to_float,
    view,
    where,
    width_of,
)
from playout.kernels.memory import scratch

Stream: TypeAlias = tuple[Any, Any, Any, Any]

_MULTIPLIERS = np.uint64(0xD2E7470EE14C6C93), np.uint64(0xCA5A826395121157)
_KEY_STEPS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBB67AE8584CAA73B)
_MOST_WORDS = 4 * 32  # of the streams of the widest lanes


@inline
def _philox_round(words: Stream, seed: Word, number: int) -> Stream:
    a, b, c, d = words
    high0, low0 = multiply_wide(a, _MULTIPLIERS[0])
    high1, low1 = multiply_wide(c, _MULTIPLIERS[1])
    key0, key1 = seed + np.uint64(number) * _KEY_STEPS[0], np.uint64(number) * _KEY_STEPS[1]
    return high1 ^ b ^ key0, low1, high0 ^ d ^ key1, low0


@inline
def _first_rounds(seed: Word, trial: Lanes, substream: int) -> Stream:
    """Half of the first two rounds is the same for all trials, which shows outside a loop."""
    a = view(trial, np.uint64)
    zero = spread(np.uint64(0), a)
    words = a, spread(np.uint64(substream), a), zero, zero
    return _philox_round(_philox_round(words, seed, 0), seed, 1)


@inline
def open_stream(seed: Word, trial: Lanes, substream: int) -> Stream:
    """Encrypt the counter (trial, substream, 0, 0) with the key (seed, 0)."""
    words = _first_rounds(seed, trial, substream)
    for number in range(2, 10):
        words = _philox_round(words, seed, number)
    return words


@inline
def load_stream(words: Any, stride: int, place: int, like: Lanes) -> Stream:
    """Read as many streams as `like` has lanes, from four rows that are `stride` apart."""
    return (
        view(load(words, place, width_of(like)), np.uint64),
        view(load(words, stride + place, width_of(like)), np.uint64),
        view(load(words, 2 * stride + place, width_of(like)), np.uint64),
        view(load(words, 3 * stride + place, width_of(like)), np.uint64),
    )


@inline
def _store_stream(words: Any, stride: int, place: int, stream: Stream) -> None:
    for index, word in enumerate(stream):
        store(words, index * stride + place, word)


@inline
def _open_in_place(seed: Word, substream: int, words: Any, stride: int, count: int) -> None:
    """Turn `count` trial numbers in the first row, a multiple of 8, into four rows of streams."""
    for place in range(0, count, 8):
        if AVX512:
            _store_stream(words, stride, place, open_stream(seed, load(words, place, 8), substream))
            continue
        # Narrower vectors multiply no quicker than scalars do, so both units work side by side.
        four = _first_rounds(seed, load(words, place, 4), substream)
        for step in range(4):
            four = _philox_round(_philox_round(four, seed, 2 + 2 * step), seed, 3 + 2 * step)
            single = place + 4 + step
            for index, word in enumerate(open_stream(seed, words[single], substream)):
                words[index * stride + single] = word
        _store_stream(words, stride, place, four)


@inline
def open_consecutive(seed: Word, first: int, count: int, words: Any, stride: int) -> None:
    """Write the main streams of a multiple of 8 trials to four rows that are `stride` apart."""
    for place in range(0, count, 8):
        store(words, place, lane_numbers(8) + (first + place))
    _open_in_place(seed, 0, words, stride, count)


@inline
def open_streams(seed: Word, trials: Lanes, substream: int) -> Stream:
    """`open_stream` for a multiple of 8 lanes, by the quickest way that the processor has."""
    if AVX512:
        return open_stream(seed, trials, substream)
    words, width = scratch(_MOST_WORDS), width_of(trials)
    store(words, 0, trials)
    _open_in_place(seed, substream, words, width, width)
    return load_stream(words, width, 0, trials)


@inline
def draw(stream: Stream) -> tuple[Lanes, Stream]:
    """The next 64 bits, and the stream after them."""
    a, b, c, d = stream
    total = a + d
    bits = ((total << 23) | (total >> 41)) + a
    c, d = c ^ a, d ^ b
    return bits, (a ^ d, b ^ c, c ^ (b << 17), (d << 45) | (d >> 19))


@inline
def draw_where(active: Lanes, stream: Stream) -> tuple[Lanes, Stream]:
    """`draw`, but idle lanes stand still: a trial must not depend on its neighbours."""
    bits, after = draw(stream)
    return bits, (
        where(active, after[0], stream[0]),
        where(active, after[1], stream[1]),
        where(active, after[2], stream[2]),
        where(active, after[3], stream[3]),
    )


@inline
def below(bits: Word, count: int) -> int:
    """An integer in [0, count). Each one's chance is off by under count / 2^64 of itself."""
    return view(multiply_wide(bits, count)[0], np.int64)


@inline
def unit(bits: Lanes) -> Lanes:
    """A multiple of 2^-53 in [0, 1)."""
    if AVX512:
        return to_float(bits >> 11) * 2.0**-53
    # AVX2 cannot convert, so the top 52 bits become a float's fraction, and the 53rd is added.
    one_to_two = view((bits >> 12) | np.uint64(0x3FF << 52), np.float64)
    return (one_to_two - 1.0) + only_where(view(bits << 52, np.int64) < 0, 2.0**-53)
