"""NumPy's `Generator`. Its distributions are NumPy's own machine code."""

from typing import Any

import numpy as np

from playout.compiler.kinds import GENERATOR, INT, LIST, RNG, TUPLE
from playout.compiler.library.maths import real, whole
from playout.compiler.library.numpy_primitives import dtype_code, exported, scalar
from playout.compiler.library.primitives import as_kind, hand_over, has_kind, refuse
from playout.compiler.library.registry import inlined, methods_of, replaces
from playout.compiler.library.samplers import (
    MAY_FUSE,
    Sampler,
    check,
    drawn,
    native_float,
    native_int,
    not_negative,
    positive,
)
from playout.compiler.library.twister import seeded_stream
from playout.compiler.reasons import TYPE
from playout.compiler.runtime import draws, streams
from playout.compiler.runtime.dtypes import INT64

# NumPy takes a sample of over a 50th of a population of over 10,000 by shuffling.
_LARGE, _SHARE = 10_000, 50


@inlined
def numpy_stream(family: str, seed: Any) -> Any:
    if seed is not None and not has_kind(seed, INT, LIST, TUPLE):
        hand_over(TYPE)
    return seeded_stream(family, seed)


@replaces(np.random.default_rng)
@inlined
def default_rng(seed: Any = None) -> Any:
    if has_kind(seed, GENERATOR, RNG):
        return seed
    return as_kind(GENERATOR, streams.new_generator(GENERATOR, numpy_stream("PCG64", seed)))


@inlined
def expect_int64(dtype: Any) -> None:
    if dtype_code(dtype, INT64) != INT64:
        refuse("whole numbers are compiled only as int64")


@methods_of({GENERATOR: np.random.Generator})
class Generator(Sampler):
    def _integer(self: Any, low: Any, high: Any) -> Any:
        check(whole(low) < whole(high))
        return whole(low) + draws.scaled_up_to(self, whole(high) - whole(low) - 1)

    @inlined
    def integers(
        self: Any,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: Any = None,
        endpoint: Any = False,
    ) -> Any:
        expect_int64(dtype)
        end = low if high is None else high
        start = 0 if high is None else low
        found = drawn(self._integer, INT64, size, start, end + 1 if endpoint else end)
        return scalar(found, INT64) if has_kind(found, INT) else found

    def _distinct(self: Any, population: int, count: int) -> Any:
        """Floyd's sample, shuffled, or else the end of a shuffle of the population."""
        if population > _LARGE and count > population // _SHARE:
            chosen, first = list(range(population)), population - count
        else:
            chosen, first, seen = [], 0, {}
            for most in range(population - count, population):
                value = draws.scaled_up_to(self, most)
                chosen.append(most if value in seen else value)
                seen[chosen[-1]] = True
        for index in range(len(chosen) - 1, max(first, 1) - 1, -1):
            other = draws.scaled_up_to(self, index)
            chosen[index], chosen[other] = chosen[other], chosen[index]
        return chosen[first:]

    def _standard_normal(self: Any) -> Any:
        return draws.numpy_draw_normal(self, exported("standard_normal"))

    def _normal(self: Any, loc: Any, scale: Any) -> Any:
        if MAY_FUSE:
            return native_float(self, "normal", loc, not_negative(scale))
        return real(loc) + not_negative(scale) * self._standard_normal()

    def _lognormal(self: Any, mean: Any, sigma: Any) -> Any:
        return native_float(self, "lognormal", mean, not_negative(sigma))

    def _exponential(self: Any, scale: Any) -> Any:
        return native_float(self, "exponential", not_negative(scale))

    def _gamma(self: Any, shape: Any, scale: Any) -> Any:
        return native_float(self, "gamma", not_negative(shape), not_negative(scale))

    def _beta(self: Any, a: Any, b: Any) -> Any:
        return native_float(self, "beta", positive(a), positive(b))

    def _chisquare(self: Any, df: Any) -> Any:
        return native_float(self, "chisquare", positive(df))

    def _standard_t(self: Any, df: Any) -> Any:
        return native_float(self, "standard_t", positive(df))

    def _weibull(self: Any, a: Any) -> Any:
        return native_float(self, "weibull", positive(a))

    def _pareto(self: Any, a: Any) -> Any:
        return native_float(self, "pareto", positive(a))

    def _binomial(self: Any, n: Any, p: Any) -> Any:
        check(whole(n) >= 0 and 0 <= real(p) <= 1)
        return draws.numpy_draw_binomial(self, exported("binomial"), n, p, False)

    def _geometric(self: Any, p: Any) -> Any:
        check(0 < real(p) <= 1)
        return native_int(self, "geometric", p)

    def _negative_binomial(self: Any, n: Any, p: Any) -> Any:
        check(1e-6 < real(p) <= 1 and real(n) < 1e9)
        return native_int(self, "negative_binomial", positive(n), p)
