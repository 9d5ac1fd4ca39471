"""The draws of `Rng` that give one value a call, in Python that Numba can compile.

Each is written once. `rng_type` gives them to compiled code, and `rng` calls the compiled forms.
"""

import math
from collections.abc import Callable, MutableSequence
from typing import Any

import numpy as np

_UNIT = 2.0**-53
_LAYERS = 256


def _ziggurat(
    edge: float, tail: float, density: Callable[[float], float], inverse: Callable[[float], float]
) -> tuple[Any, Any]:
    """Widths and floors of 256 layers of equal area under a density (Marsaglia and Tsang, 2000)."""
    area = edge * density(edge) + tail
    widths = [area / density(edge), edge]
    while len(widths) < _LAYERS:
        widths.append(inverse(density(widths[-1]) + area / widths[-1]))
    widths.append(0.0)
    return np.array(widths), np.array([density(width) for width in widths])


_NORMAL_EDGE, _EXPONENTIAL_EDGE = 3.6541528853610088, 7.69711747013104972
_NORMAL_WIDTHS, _NORMAL_FLOORS = _ziggurat(
    _NORMAL_EDGE,
    math.sqrt(math.pi / 2) * math.erfc(_NORMAL_EDGE / math.sqrt(2)),
    lambda x: math.exp(-x * x / 2),
    lambda y: math.sqrt(-2 * math.log(y)),
)
_EXPONENTIAL_WIDTHS, _EXPONENTIAL_FLOORS = _ziggurat(
    _EXPONENTIAL_EDGE, math.exp(-_EXPONENTIAL_EDGE), lambda x: math.exp(-x), lambda y: -math.log(y)
)


class Distributions:
    """Draws from a stream of 64-bit words. Compiled code has its own first three methods."""

    def _word(self) -> int:
        raise NotImplementedError

    def _bits(self) -> int:
        """63 random bits."""
        return self._word() >> 1

    def _below(self, count: int) -> int:
        """An integer in [0, count), without bias (Lemire, 2019)."""
        if count > 2**64:
            raise ValueError("one draw can choose from at most 2**64 integers")
        while True:
            high, low = divmod(self._word() * int(count), 2**64)
            if low >= 2**64 % int(count):
                return high

    def die(self, sides: int) -> int:
        """One of 1 to `sides`."""
        if sides < 1:
            raise ValueError("die(sides) needs at least one side")
        return self._below(sides) + 1

    def random(self) -> float:
        """A float in [0, 1)."""
        return (self._bits() >> 10) * _UNIT

    def integers(
        self, low: int, high: int | None = None, size: None = None, endpoint: Any = False
    ) -> int:
        """An integer in [low, high), or in [0, low). With `endpoint`, the upper end is included."""
        if high is None:
            start, end = 0, low
        else:
            start, end = low, high
        if end < start or (end == start and not endpoint):
            raise ValueError("integers(low, high) needs low < high")
        return start + self._below(end - start + bool(endpoint))

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        """A float in [low, high)."""
        if not low <= high:
            raise ValueError("uniform(low, high) needs low <= high")
        return low + (high - low) * self.random()

    def normal(self, loc: float = 0.0, scale: float = 1.0) -> float:
        """A normal value with mean `loc` and standard deviation `scale`."""
        if not scale >= 0:
            raise ValueError("normal(loc, scale) needs scale >= 0")
        while True:
            bits = self._bits()
            layer, sign = bits & 255, 1 - ((bits >> 7) & 2)
            size = (bits >> 10) * _UNIT * _NORMAL_WIDTHS[layer]
            if size < _NORMAL_WIDTHS[layer + 1]:
                break
            if layer == 0:
                size = self._normal_tail()
                break
            floor, ceiling = _NORMAL_FLOORS[layer], _NORMAL_FLOORS[layer + 1]
            if floor + (ceiling - floor) * self.random() < math.exp(-size * size / 2):
                break
        return float(loc + scale * sign * size)

    def _normal_tail(self) -> float:
        while True:
            excess = -math.log(1 - self.random()) / _NORMAL_EDGE
            if -2 * math.log(1 - self.random()) > excess * excess:
                return _NORMAL_EDGE + excess

    def exponential(self, scale: float = 1.0) -> float:
        """An exponential value with mean `scale`."""
        if not scale >= 0:
            raise ValueError("exponential(scale) needs scale >= 0")
        while True:
            bits = self._bits()
            layer = bits & 255
            size = (bits >> 10) * _UNIT * _EXPONENTIAL_WIDTHS[layer]
            if size < _EXPONENTIAL_WIDTHS[layer + 1]:
                return float(scale * size)
            if layer == 0:
                return scale * (_EXPONENTIAL_EDGE - math.log(1 - self.random()))
            floor, ceiling = _EXPONENTIAL_FLOORS[layer], _EXPONENTIAL_FLOORS[layer + 1]
            if floor + (ceiling - floor) * self.random() < math.exp(-size):
                return float(scale * size)

    def poisson(self, lam: float = 1.0) -> int:
        """A Poisson count with mean `lam`. From 10 up, by Hörmann's transformed rejection."""
        if not 0 <= lam <= 1e10:
            raise ValueError("poisson(lam) needs lam from 0 to 1e10")
        if lam < 10:
            count, product, limit = 0, self.random(), math.exp(-lam)
            while product > limit:
                count, product = count + 1, product * self.random()
            return count
        b = 0.931 + 2.53 * math.sqrt(lam)
        a = -0.059 + 0.02483 * b
        while True:
            u, v = self.random() - 0.5, 1 - self.random()
            rim = 0.5 - abs(u)
            if rim < 0.013 and v > rim:
                continue
            count = math.floor((2 * a / rim + b) * u + lam + 0.43)
            if rim >= 0.07 and v <= 0.9277 - 3.6224 / (b - 2):
                return count
            height = math.log(v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (rim * rim) + b))
            if count >= 0 and height <= count * math.log(lam) - lam - math.lgamma(count + 1.0):
                return count

    def binomial(self, n: int, p: float) -> int:
        """The successes in `n` tries that each succeed with chance `p`."""
        if not (0 <= n <= 10**10 and 0 <= p <= 1):
            raise ValueError("binomial(n, p) needs n from 0 to 1e10 and p from 0 to 1")
        rarer = min(p, 1.0 - p)
        count = self._few_of(n, rarer) if n * rarer < 10 else self._many_of(n, rarer)
        return int(count if p <= 0.5 else n - count)

    def _few_of(self, n: int, p: float) -> int:
        """Walk up the distribution function."""
        while True:
            left, chance, count = self.random(), math.exp(n * math.log1p(-p)), 0
            while left >= chance > 0:
                left -= chance
                chance *= (n - count) * p / ((count + 1) * (1 - p))
                count += 1
            if chance > 0:
                return count

    def _many_of(self, n: int, p: float) -> int:
        """Hörmann's transformed rejection."""
        spread = math.sqrt(n * p * (1 - p))
        b = 1.15 + 2.53 * spread
        a = -0.0873 + 0.0248 * b + 0.01 * p
        mode = math.floor((n + 1) * p)
        while True:
            u, v = self.random() - 0.5, 1 - self.random()
            rim = max(0.5 - abs(u), _UNIT)
            point = (2 * a / rim + b) * u + n * p + 0.5
            if not 0 <= point < n + 1:
                continue
            count = math.floor(point)
            if rim >= 0.07 and v <= 0.92 - 4.2 / b:
                return count
            height = math.log(v * (2.83 + 5.1 / b) * spread / (a / (rim * rim) + b))
            at_mode = math.lgamma(mode + 1.0) + math.lgamma(n - mode + 1.0)
            at_count = math.lgamma(count + 1.0) + math.lgamma(n - count + 1.0)
            if height <= at_mode - at_count + (count - mode) * math.log(p / (1 - p)):
                return count

    def choice(self, a: Any, size: None = None, p: Any = None) -> Any:
        """An item of the sequence `a`, or of `range(a)`, with equal chances or those in `p`."""
        count = size_of(a)
        if count < 1:
            raise ValueError("choice(a) needs something to choose from")
        if p is None:
            return item_of(a, self._below(count))
        point, total, chosen = self.random(), 0.0, 0
        for index, chance in enumerate(p):
            if not chance >= 0:
                raise ValueError("choice(a, p) needs chances of zero or more")
            if total <= point and chance > 0:
                chosen = index
            total += chance
        if len(p) != count or abs(total - 1) > 1e-8:
            raise ValueError("choice(a, p) needs one chance for each item, and a sum of 1")
        return item_of(a, chosen)

    def shuffle(self, x: MutableSequence[Any] | np.ndarray) -> None:
        """Put a list, or an array along its first axis, in random order."""
        for index in range(len(x) - 1, 0, -1):
            other = self._below(index + 1)
            x[index], x[other] = held(x[other]), held(x[index])


def size_of(choices: Any) -> int:
    return int(choices) if isinstance(choices, int | np.integer) else len(choices)


def item_of(choices: Any, index: int) -> Any:
    return index if isinstance(choices, int | np.integer) else choices[index]


def held(item: Any) -> Any:
    """A row of an array is a view, which a swap would overwrite."""
    return item.copy() if isinstance(item, np.ndarray) else item
