"""`np.random` and `RandomState`, whose algorithms NumPy has promised never to change."""

import math
import sys
from typing import Any

import numpy as np

from playout.compiler.kinds import RANDOM_STATE
from playout.compiler.library.generator import expect_int64, numpy_stream
from playout.compiler.library.maths import real, whole
from playout.compiler.library.numpy_primitives import exported
from playout.compiler.library.primitives import as_kind, hand_over
from playout.compiler.library.registry import inlined, methods_of, replaces
from playout.compiler.library.samplers import (
    Sampler,
    check,
    drawn,
    native_int,
    not_negative,
    positive,
)
from playout.compiler.reasons import INEXACT
from playout.compiler.runtime import draws, streams
from playout.compiler.runtime.dtypes import INT64

# Up to this version, `Generator` and `RandomState` are known to share their code for
# `multinomial` and for BTPE. Windows' build does not export the latter.
_SHARES_MULTINOMIAL = np.lib.NumpyVersion(np.__version__) < "2.5.0"
_SHARES_BTPE = _SHARES_MULTINOMIAL and sys.platform != "win32"
_HAS_SHORT_LONG = np.dtype("long").itemsize == 4  # the default of `randint`, as on Windows

replaces(np.random.seed)(np.random.random.__self__.seed)  # type: ignore[attr-defined]
replaces(np.random.sample, np.random.ranf)(np.random.random)


@replaces(np.random.RandomState)
def new_random_state(seed: Any = None) -> Any:
    return as_kind(
        RANDOM_STATE, streams.new_generator(RANDOM_STATE, numpy_stream("RandomState", seed))
    )


def _standard_gamma(rng: Any, shape: float) -> Any:
    if shape == 1:
        return rng._exponential(1.0)
    return _small_gamma(rng, shape) if shape < 1 else _large_gamma(rng, shape)


def _small_gamma(rng: Any, shape: float) -> Any:
    """Draw a gamma of small shape, by rejection from a power law with an exponential tail."""
    while True:
        u, limit = rng._random(), rng._exponential(1.0)
        excess = 0.0 if u <= 1 - shape else -math.log((1 - u) / shape)
        value = (u if u <= 1 - shape else 1 - shape + shape * excess) ** (1 / shape)
        if value <= limit + excess:
            return value


def _large_gamma(rng: Any, shape: float) -> Any:
    """Marsaglia and Tsang (2000)."""
    d = shape - 1 / 3
    c = 1 / math.sqrt(9 * d)
    while True:
        x = rng._standard_normal()
        root = 1 + c * x
        if root > 0:
            v, u = root * root * root, rng._random()
            is_squeezed = u < 1 - 0.0331 * (x * x) * (x * x)
            if is_squeezed or math.log(u) < 0.5 * x * x + d * (1 - v + math.log(v)):
                return d * v


def _few_successes(rng: Any, n: int, p: float) -> Any:
    """Walk up the distribution function, and start again far out in its tail."""
    q, mean = 1 - p, n * p
    farthest = int(min(real(n), mean + 10 * math.sqrt(mean * q + 1)))
    while True:
        left, chance, count = rng._random(), math.exp(n * math.log(q)), 0
        while left > chance and count <= farthest:
            count += 1
            left -= chance
            chance = (n - count + 1) * p * chance / (count * q)
        if count <= farthest:
            return count


@methods_of({RANDOM_STATE: np.random.RandomState})
class RandomState(Sampler):
    random_sample, _is_legacy = Sampler.random, True

    def _share(self: Any, n: int, p: float) -> Any:
        return Sampler._share(self, n, p) if _SHARES_MULTINOMIAL else hand_over(INEXACT)

    def seed(self: Any, seed: Any = None) -> None:
        streams.set_spare(self, None)
        if seed is not None:
            streams.open_generator(self, numpy_stream("RandomState", seed))

    def rand(self: Any, *shape: Any) -> Any:
        return self.random(shape if len(shape) else None)

    def randn(self: Any, *shape: Any) -> Any:
        return self.standard_normal(shape if len(shape) else None)

    @inlined
    def randint(self: Any, low: Any, high: Any = None, size: Any = None, dtype: Any = None) -> Any:
        expect_int64(dtype)
        return drawn(
            self._integer, INT64, size, 0 if high is None else low, low if high is None else high
        )

    def _integer(self: Any, low: Any, high: Any) -> Any:
        check(whole(low) < whole(high))
        if _HAS_SHORT_LONG:
            check(whole(low) >= -(2**31) and whole(high) <= 2**31)
        return whole(low) + draws.masked_up_to(self, whole(high) - whole(low) - 1)

    def _distinct(self: Any, population: int, count: int) -> Any:
        order = list(range(population))
        self._reorder(order)
        return order[:count]

    def _standard_normal(self: Any) -> Any:
        """Marsaglia's polar method, which gives a pair."""
        spare = streams.spare(self)
        if spare is not None:
            streams.set_spare(self, None)
            return real(spare)
        while True:
            x, y = 2 * self._random() - 1, 2 * self._random() - 1
            square = x * x + y * y
            if 0 < square < 1:
                factor = math.sqrt(-2 * math.log(square) / square)
                streams.set_spare(self, factor * x)
                return factor * y

    def _normal(self: Any, loc: Any, scale: Any) -> Any:
        return real(loc) + not_negative(scale) * self._standard_normal()

    def _lognormal(self: Any, mean: Any, sigma: Any) -> Any:
        return math.exp(self._normal(mean, sigma))

    def _exponential(self: Any, scale: Any) -> Any:
        return not_negative(scale) * -math.log(1 - self._random())

    def _gamma(self: Any, shape: Any, scale: Any) -> Any:
        return not_negative(scale) * _standard_gamma(self, positive(shape))

    def _beta(self: Any, a: Any, b: Any) -> Any:
        """Jöhnk's method where neither is over 1, and otherwise a share of two gammas."""
        while positive(a) <= 1 and positive(b) <= 1:
            x, y = self._random() ** (1 / real(a)), self._random() ** (1 / real(b))
            if x + y <= 1:
                return x / (x + y)
        x, y = self._gamma(a, 1.0), self._gamma(b, 1.0)
        return x / (x + y)

    def _chisquare(self: Any, df: Any) -> Any:
        return self._gamma(real(df) / 2, 2.0)

    def _standard_t(self: Any, df: Any) -> Any:
        half = positive(df) / 2
        return math.sqrt(half) * self._standard_normal() / math.sqrt(self._gamma(half, 1.0))

    def _weibull(self: Any, a: Any) -> Any:
        return self._exponential(1.0) ** (1 / positive(a))

    def _pareto(self: Any, a: Any) -> Any:
        return math.exp(self._exponential(1.0) / positive(a)) - 1

    def _binomial(self: Any, n: Any, p: Any) -> Any:
        check(whole(n) >= 0 and 0 <= real(p) <= 1)
        rarer = min(real(p), 1 - real(p))
        if rarer * whole(n) <= 30:
            count = _few_successes(self, whole(n), rarer)
        elif _SHARES_BTPE:
            count = draws.numpy_draw_binomial(self, exported("binomial_btpe"), n, rarer, True)
        else:
            hand_over(INEXACT)
        return count if real(p) <= 0.5 else whole(n) - count

    def _geometric(self: Any, p: Any) -> Any:
        check(0 < real(p) <= 1)
        if real(p) >= 1 / 3:
            return native_int(self, "geometric_search", p)
        return math.ceil(math.log1p(-self._random()) / math.log(1 - real(p)))

    def _negative_binomial(self: Any, n: Any, p: Any) -> Any:
        check(0 < real(p) <= 1)
        return self._poisson(self._gamma(n, (1 - real(p)) / real(p)))
