"""Draws as lists of outcomes, which stand in for the random ones when a program is solved."""

import math
import operator
import random
from typing import Any

import numpy as np

from playout.compiler.kinds import BOOL, FLOAT, INT, LIST, NUMPY_SCALAR, TUPLE
from playout.compiler.library import generator, random_state, samplers, text, twister
from playout.compiler.library.maths import real, whole
from playout.compiler.library.primitives import (
    hand_over,
    has_kind,
    is_a,
    opaque,
    refuse,
    setting,
)
from playout.compiler.library.registry import inlined
from playout.compiler.library.standins import READING, Unknown
from playout.compiler.reasons import NOT_FINITE, SEEDED, TYPE, VALUE_ERROR
from playout.compiler.runtime import draws, heap, pauses, streams

MOST_OUTCOMES = 10**6  # of one draw
_NEGLIGIBLE = 1e-300  # beside the weight of a distribution's likeliest value
_given_seeds: list[Any] = []  # of this trial


@inlined
def outcome(count: Any, weights: Any = None) -> int:
    """Give a whole number below the count. Its chance goes by the weights, if there are any."""
    if count > MOST_OUTCOMES:
        refuse("a draw has over a million outcomes")
    if count < 1:
        hand_over(VALUE_ERROR)
    if count == 1:
        return 0
    return pauses.offer(pauses.DRAW, count, weights)


def open_choice(count: int, seen: int) -> int:
    """Let a bot choose any whole number below the count. `seen` is a hash of what it is given.

    That is never negative. It is used so that no draw behind it stays unsettled, or is dropped.
    """
    return pauses.offer(pauses.CHOICE, count + (seen < 0), None)


class _Span:
    """The part of [0, 1) in which a uniform draw is known to lie, by what it was compared with."""

    def __init__(self) -> None:
        self.low, self.high = 0.0, 1.0


@inlined
def _number(other: Any) -> float:
    return real(other) if has_kind(other, INT, FLOAT, BOOL, NUMPY_SCALAR) else hand_over(NOT_FINITE)


class Uniform(Unknown):
    """`scale * u + shift`, for a uniform draw that is settled only as far as a trial looks."""

    def __init__(self, span: _Span, scale: float, shift: float) -> None:
        self._span, self._scale, self._shift = span, scale, shift

    def __add__(self, other: Any) -> Any:
        return Uniform(self._span, self._scale, self._shift + _number(other))

    def __sub__(self, other: Any) -> Any:
        return self + -_number(other)

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __neg__(self) -> Any:
        return self * -1.0

    def __mul__(self, other: Any) -> Any:
        return Uniform(self._span, self._scale * _number(other), self._shift * _number(other))

    def __truediv__(self, other: Any) -> Any:
        return Uniform(self._span, self._scale / _number(other), self._shift / _number(other))

    __radd__, __rmul__ = __add__, __mul__

    def _is_below(self, bound: float) -> bool:
        """Draw on which side of a bound it lies, unless that is known. It never equals one."""
        span, cut = self._span, (bound - self._shift) / self._scale
        if cut != cut:
            hand_over(NOT_FINITE)
        if span.low < cut < span.high:
            if outcome(2, (cut - span.low, span.high - cut)):
                span.low = cut
            else:
                span.high = cut
        return (span.high <= cut) == (self._scale > 0)

    def __lt__(self, other: Any) -> Any:
        return self._is_below(_number(other)) if self._scale else self._shift < _number(other)

    def __le__(self, other: Any) -> Any:
        return self._is_below(_number(other)) if self._scale else self._shift <= _number(other)

    def __gt__(self, other: Any) -> Any:
        return not self <= other

    def __ge__(self, other: Any) -> Any:
        return not self < other

    def __floor__(self) -> int:
        span, scale, shift = self._span, self._scale, self._shift
        if not scale:
            return math.floor(shift)
        ends = span.low * scale + shift, span.high * scale + shift
        low, high = min(ends[0], ends[1]), max(ends[0], ends[1])
        first, count = math.floor(low), math.ceil(high) - math.floor(low)
        if count > MOST_OUTCOMES or (low == first and high == first + count):
            below = first + outcome(count)
        else:
            widths = [min(high, k + 1.0) - max(low, real(k)) for k in range(first, first + count)]
            below = first + outcome(count, widths)
        cuts = (below - shift) / scale, (below + 1 - shift) / scale
        span.low = max(span.low, min(cuts[0], cuts[1]))
        span.high = min(span.high, max(cuts[0], cuts[1]))
        return below

    def __ceil__(self) -> int:
        return -math.floor(-self)

    def __int__(self) -> int:
        return math.ceil(self) if self < 0 else math.floor(self)

    def __round__(self, digits: Any = None) -> int:
        is_whole = digits is None and self._scale
        return math.floor(self + 0.5) if is_whole else hand_over(NOT_FINITE)

    def __floordiv__(self, other: Any) -> float:
        return real(math.floor(self / other))


@inlined
def _uniform(generator: Any) -> Any:
    return Uniform(_Span(), 1.0, 0.0)


class Uniforms(Unknown):
    """An array of uniform draws, which can be compared with a number or with a row of as many."""

    def __init__(self, size: Any) -> None:
        self._shape = np.zeros(size).shape
        self._items = [_uniform(None) for _ in range(math.prod(self._shape))]

    @inlined
    def _compared(self, relation: Any, other: Any) -> Any:
        bounds = (np.zeros(self._shape) + other).ravel().tolist()
        if len(bounds) != len(self._items):
            hand_over(NOT_FINITE)
        flags = [relation(each, real(bounds[n])) for n, each in enumerate(self._items)]
        return np.array(flags, dtype=bool).reshape(self._shape)

    def __lt__(self, other: Any) -> Any:
        return self._compared(operator.lt, other)

    def __gt__(self, other: Any) -> Any:
        return self._compared(operator.gt, other)

    __le__, __ge__ = __lt__, __gt__


def _weights_around(mode: int, ratio: Any, most: Any) -> Any:
    """Give the first count that matters, and the weights from there on.

    `ratio(k)` is the chance of k + 1 over that of k, which keeps small chances precise.
    """
    lower, upper = [1.0], [1.0]
    while mode - len(lower) >= 0 and lower[-1] > _NEGLIGIBLE:
        lower.append(lower[-1] / ratio(mode - len(lower)))
    while mode + len(upper) <= most and upper[-1] > _NEGLIGIBLE:
        upper.append(upper[-1] * ratio(mode + len(upper) - 1))
    return mode - len(lower) + 1, lower[:0:-1] + upper


def _binomial(generator: Any, n: Any = 1, p: Any = 0.5) -> int:
    tries, chance = whole(n), real(p)
    if not (tries >= 0 and 0 <= chance <= 1):
        hand_over(VALUE_ERROR)
    if chance in (0, 1):
        return tries * int(chance)
    mode, odds = min(int((tries + 1) * chance), tries), chance / (1 - chance)
    first, weights = _weights_around(mode, lambda k: (tries - k) / (k + 1) * odds, tries)
    return first + outcome(len(weights), weights)


def _poisson(generator: Any, lam: Any) -> int:
    mean = real(lam)
    if not 0 <= mean < math.inf:
        hand_over(VALUE_ERROR)
    first, weights = _weights_around(int(mean), lambda k: mean / (k + 1), math.inf)
    return first + outcome(len(weights), weights)


def _geometric(generator: Any, p: Any) -> int:
    count, chance = 1, real(p) if 0 < real(p) <= 1 else hand_over(VALUE_ERROR)
    while outcome(2, (chance, 1 - chance)):
        count += 1
    return count


def _shuffle(generator: Any, items: Any) -> None:
    for index in range(len(items) - 1, 0, -1):
        other = outcome(index + 1)
        items[index], items[other] = items[other], items[index]


def _seeded_stream(family: str, seed: Any) -> int:
    """Any stream will do, as none is drawn from. But a seed that comes again repeats its draws."""
    if seed is not None:
        key = family, tuple(seed) if has_kind(seed, LIST, TUPLE) else seed
        if not setting("varies_seeds"):
            hand_over(SEEDED)
        if key in _given_seeds:
            refuse("a seed is given twice, so that later draws repeat earlier ones")
        _given_seeds.append(key)
    return setting("first_seeded")


def _formatted(value: Any) -> Any:
    return opaque() if value is READING or is_a(value, Uniform) else hand_over(TYPE)


# By the originals. Any other routine that draws is refused where a trial reaches it.
STAND_INS: dict[Any, Any] = {
    streams.rng_below: lambda generator, count: outcome(whole(count)),
    streams.twister_below: lambda generator, count: outcome(whole(count)),
    streams.twister_bits: lambda generator, count: outcome(1 << min(whole(count), 62)),
    draws.masked_up_to: lambda generator, most: outcome(whole(most) + 1),
    draws.scaled_up_to: lambda generator, most: outcome(whole(most) + 1),
    heap.trial_number: lambda: outcome(2),  # by which a match seats its players
    streams.rng_random: _uniform,
    streams.twister_random: _uniform,
    samplers.random_items: lambda generator, size: Uniforms(size),
    streams.rng_shuffle: _shuffle,
    streams.twister_shuffle: _shuffle,
    streams.rng_binomial: _binomial,
    samplers.Sampler._share: _binomial,
    generator.Generator._binomial: _binomial,
    random_state.RandomState._binomial: _binomial,
    random_state.RandomState._share: _binomial,
    getattr(random.Random, "binomialvariate", None): _binomial,  # from Python 3.12
    streams.rng_poisson: _poisson,
    samplers.Sampler._poisson: _poisson,
    generator.Generator._geometric: _geometric,
    random_state.RandomState._geometric: _geometric,
    twister.seeded_stream: _seeded_stream,
    streams.named_generator: lambda *names: refuse("an Rng with a seed of its own is not random"),
    text.formatted_reading: _formatted,
}
