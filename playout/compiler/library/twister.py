"""The `random` module. The commonest draws are routines, and the rest is Python's own source."""

import random
from typing import Any

from playout.compiler.kinds import DEQUE, LIST, STR, TUPLE, TWISTER
from playout.compiler.library.maths import whole
from playout.compiler.library.primitives import (
    as_kind,
    hand_over,
    has_kind,
    has_own_items,
    setting,
    spanned,
)
from playout.compiler.library.registry import inlined, methods_of, replaces
from playout.compiler.reasons import INDEX_ERROR, SEEDED, TYPE, VALUE_ERROR
from playout.compiler.runtime import sequences, streams

_seeds: dict[Any, int] = {}  # of this trial, like any global that trials change


def seeded_stream(family: str, seed: Any) -> int:
    """The number of the stream that a seed stands for. None is unlike every other seed."""
    if seed is not None and not setting("varies_seeds"):
        hand_over(SEEDED)
    key = len(_seeds) if seed is None else (family, tuple(seed) if has_kind(seed, LIST) else seed)
    return setting("first_seeded") + _seeds.setdefault(key, len(_seeds))


@replaces(random.Random)
def new_twister(x: Any = None) -> Any:
    return as_kind(TWISTER, streams.new_generator(TWISTER, seeded_stream("Random", x)))


@methods_of({TWISTER: random.Random})
class Twister(random.Random):
    random = streams.twister_random
    getrandbits = streams.twister_bits
    _randbelow = streams.twister_below
    gauss_next = property(streams.spare, streams.set_spare)

    def seed(self: Any, a: Any = None, version: int = 2) -> None:
        if a is not None:
            streams.open_generator(self, seeded_stream("Random", a))

    def randint(self: Any, a: Any, b: Any) -> Any:
        return whole(a) + streams.twister_below(self, whole(b) - whole(a) + 1)

    @inlined
    def randrange(self: Any, start: Any, stop: Any = None, step: Any = 1) -> Any:
        if stop is None:
            return streams.twister_below(self, start) if step == 1 else hand_over(TYPE)
        count = sequences.range_length(start, stop, step)
        return whole(start) + whole(step) * streams.twister_below(self, count)

    def choice(self: Any, seq: Any) -> Any:
        return _choice(self, spanned(seq))

    @inlined
    def sample(self: Any, population: Any, k: Any, *, counts: Any = None) -> Any:
        if counts is None and (
            isinstance(population, range) or has_kind(population, LIST, TUPLE, STR)
        ):
            return _sample(self, spanned(population), whole(k))
        return random.Random.sample(self, spanned(population), k, counts=counts)

    def shuffle(self: Any, x: Any) -> None:
        if has_kind(x, LIST, DEQUE):
            streams.twister_shuffle(self, x)
        else:
            _shuffle_object(self, x)


@inlined
def _choice(twister: Any, items: Any) -> Any:
    return items[streams.twister_below(twister, len(items) or hand_over(INDEX_ERROR))]


def _largest_pool(count: int) -> int:
    """Give the largest population that Python's `sample` copies, by the room that a set takes."""
    table = 4
    while table < 3 * count:
        table *= 4
    return 21 + table if count > 5 else 21


def _sample(twister: Any, items: Any, count: int) -> Any:
    """Draw as Python does: from a pool that shrinks, or else again after each repeat."""
    size, result = len(items), []
    if not 0 <= count <= size:
        hand_over(VALUE_ERROR)
    if size <= _largest_pool(count):
        pool = list(items)
        for left in range(size, size - count, -1):
            index = streams.twister_below(twister, left)
            result.append(pool[index])
            pool[index] = pool[left - 1]
        return result
    mask = (4 << count.bit_length()) - 1
    taken = [-1] * (mask + 1)  # a table of indices, which are random enough to be their own hashes
    while len(result) < count:
        index = streams.twister_below(twister, size)
        slot = index & mask
        while taken[slot] >= 0 and taken[slot] != index:
            slot = slot + 1 & mask
        if taken[slot] < 0:
            taken[slot] = index
            result.append(items[index])
    return result


@inlined
def _shuffle_object(twister: Any, items: Any) -> None:
    if not has_own_items(items):
        hand_over(TYPE)
    random.Random.shuffle(twister, items)
