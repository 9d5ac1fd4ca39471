"""What NumPy's `Generator` and `RandomState` share: `size=`, choosing, and some distributions."""

import math
from typing import Any

import numpy as np

from playout.compiler.kinds import ARRAY, DEQUE, INT, LIST, RANGE, TUPLE
from playout.compiler.library.maths import real, whole
from playout.compiler.library.ndarray import are_many, array, copy, flat, numpy_scalar, vector
from playout.compiler.library.primitives import hand_over, has_kind
from playout.compiler.library.registry import inlined
from playout.compiler.reasons import ERROR, TYPE
from playout.compiler.runtime import arrays, draws, indexing, sequences, streams
from playout.compiler.runtime.native import FLOATS, INTS

_SLACK = 1e-8  # in a sum of chances. NumPy allows a little more.


def exported(name: str) -> Any:
    """Of one of NumPy's distributions, in `native`'s table. The translator works this out."""


@inlined
def check(is_valid: Any) -> None:
    if not is_valid:
        hand_over(ERROR)


def native_float(rng: Any, name: str, a: Any = 0.0, b: Any = 0.0, c: Any = 0.0) -> Any:
    return draws.numpy_draw_float(rng, exported(name), a, b, c)


def native_int(rng: Any, name: str, a: Any, b: Any = 0.0) -> Any:
    return draws.numpy_draw_int(rng, exported(name), a, b, 0.0)


def up_to(rng: Any, most: Any, is_masked: bool) -> Any:
    return draws.numpy_draw_up_to(rng, exported("bounded_uint64"), most, is_masked)


@inlined
def _spread(parameter: Any, shape: Any) -> Any:
    if not are_many(parameter):
        return parameter
    spread = np.zeros(shape, int) + parameter
    return flat(spread) if array(spread).shape == tuple(shape) else hand_over(ERROR)


def _at(parameter: Any, index: Any) -> Any:
    return sequences.item(parameter, index) if are_many(parameter) else parameter


def _joint_shape(parameters: Any) -> Any:
    total = np.zeros(1)
    for parameter in parameters:
        total = array(total + parameter)
    return total.shape


@inlined
def drawn(draw: Any, dtype: int, size: Any, *parameters: Any) -> Any:
    """One value, or an array of them. Parameters that are arrays are broadcast."""
    if size is None and not are_many(*parameters):
        return draw(*parameters)
    shape = arrays.as_shape(_joint_shape(parameters) if size is None else size)
    a, b, c = (
        _spread(parameters[0], shape) if len(parameters) > 0 else None,
        _spread(parameters[1], shape) if len(parameters) > 1 else None,
        _spread(parameters[2], shape) if len(parameters) > 2 else None,
    )
    items = array(arrays.new_array(arrays.count_in(shape), dtype, 1))
    for index in range(len(items)):
        if len(parameters) < 2:
            value = draw(_at(a, index)) if len(parameters) else draw()
        elif len(parameters) == 2:
            value = draw(_at(a, index), _at(b, index))
        else:
            value = draw(_at(a, index), _at(b, index), _at(c, index))
        sequences.put_item(items, index, value)
    return array(arrays.folded(items, shape))


def _cumulative(chances: Any) -> Any:
    totals, total = [], 0.0
    for chance in chances:
        total += real(chance)
        totals.append(total)
    return totals


def _found(totals: Any, point: float) -> int:
    """The first share of the totals that passes a point."""
    low, high, total = 0, len(totals) - 1, real(totals[-1])
    while low < high:
        middle = (low + high) // 2
        if real(totals[middle]) / total > point:
            high = middle
        else:
            low = middle + 1
    return low


def _weighted(rng: Any, population: int, count: int, replace: Any, p: Any) -> Any:
    """Without replacement, repeats are dropped and drawn again from what is left."""
    chances = list(p)
    chosen: list[int] = []
    totals = _cumulative(chances)
    check(len(chances) == population and abs(real(totals[-1]) - 1) <= _SLACK)
    check(all(real(chance) >= 0 for chance in chances))
    while len(chosen) < count:
        for _ in range(count - len(chosen)):
            index = _found(totals, streams.rng_random(rng))
            if replace or real(chances[index]) > 0:
                chosen.append(index)
                chances[index] = chances[index] if replace else 0.0
        totals = totals if replace else _cumulative(chances)
    return chosen


def _pick(a: Any, index: int) -> Any:
    """An item of the array that NumPy would make of `a`."""
    if has_kind(a, INT):
        return index
    check(has_kind(a, ARRAY, LIST, TUPLE, RANGE))
    return arrays.cast(sequences.item(a, index), arrays.widest_dtype(a))


class Sampler:
    """Each method without an underscore is NumPy's. Those with one draw a single value."""

    def _random(self: Any) -> Any:
        return streams.rng_random(self)

    def _uniform(self: Any, low: Any, high: Any) -> Any:
        check(0 <= real(high) - real(low) < math.inf)
        return native_float(self, "uniform", low, real(high) - real(low))

    def _poisson(self: Any, lam: Any) -> Any:
        check(0 <= real(lam) <= 1e18)
        return native_int(self, "poisson", lam)

    def _triangular(self: Any, left: Any, mode: Any, right: Any) -> Any:
        check(real(left) <= real(mode) <= real(right) and real(left) < real(right))
        return native_float(self, "triangular", left, mode, right)

    def _laplace(self: Any, loc: Any, scale: Any) -> Any:
        return native_float(self, "laplace", loc, positive(scale))

    def _logistic(self: Any, loc: Any, scale: Any) -> Any:
        return native_float(self, "logistic", loc, positive(scale))

    def _gumbel(self: Any, loc: Any, scale: Any) -> Any:
        return native_float(self, "gumbel", loc, positive(scale))

    def random(self: Any, size: Any = None) -> Any:
        return drawn(self._random, FLOATS, size)

    def uniform(self: Any, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        return drawn(self._uniform, FLOATS, size, low, high)

    def standard_normal(self: Any, size: Any = None) -> Any:
        return drawn(self._standard_normal, FLOATS, size)

    def normal(self: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return drawn(self._normal, FLOATS, size, loc, scale)

    def lognormal(self: Any, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
        return drawn(self._lognormal, FLOATS, size, mean, sigma)

    def exponential(self: Any, scale: Any = 1.0, size: Any = None) -> Any:
        return drawn(self._exponential, FLOATS, size, scale)

    def standard_exponential(self: Any, size: Any = None) -> Any:
        return drawn(self._exponential, FLOATS, size, 1.0)

    def gamma(self: Any, shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
        return drawn(self._gamma, FLOATS, size, shape, scale)

    def beta(self: Any, a: Any, b: Any, size: Any = None) -> Any:
        return drawn(self._beta, FLOATS, size, a, b)

    def chisquare(self: Any, df: Any, size: Any = None) -> Any:
        return drawn(self._chisquare, FLOATS, size, df)

    def standard_t(self: Any, df: Any, size: Any = None) -> Any:
        return drawn(self._standard_t, FLOATS, size, df)

    def weibull(self: Any, a: Any, size: Any = None) -> Any:
        return drawn(self._weibull, FLOATS, size, a)

    def pareto(self: Any, a: Any, size: Any = None) -> Any:
        return drawn(self._pareto, FLOATS, size, a)

    def triangular(self: Any, left: Any, mode: Any, right: Any, size: Any = None) -> Any:
        return drawn(self._triangular, FLOATS, size, left, mode, right)

    def laplace(self: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return drawn(self._laplace, FLOATS, size, loc, scale)

    def logistic(self: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return drawn(self._logistic, FLOATS, size, loc, scale)

    def gumbel(self: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return drawn(self._gumbel, FLOATS, size, loc, scale)

    def poisson(self: Any, lam: Any = 1.0, size: Any = None) -> Any:
        return drawn(self._poisson, INTS, size, lam)

    def binomial(self: Any, n: Any, p: Any, size: Any = None) -> Any:
        return drawn(self._binomial, INTS, size, n, p)

    def geometric(self: Any, p: Any, size: Any = None) -> Any:
        return drawn(self._geometric, INTS, size, p)

    def negative_binomial(self: Any, n: Any, p: Any, size: Any = None) -> Any:
        return drawn(self._negative_binomial, INTS, size, n, p)

    def _partner(self: Any, index: Any) -> Any:
        """The item that a shuffle swaps with this one."""
        return draws.numpy_draw_interval(self, exported("interval"), index)

    def _reorder(self: Any, x: Any) -> None:
        for index in range(len(x) - 1, 0, -1):
            other = self._partner(index)
            moved = sequences.item(x, other)
            sequences.put_item(x, other, sequences.item(x, index))
            sequences.put_item(x, index, moved)

    def shuffle(self: Any, x: Any) -> None:
        if has_kind(x, ARRAY):
            indexing.overwrite(x, self.permutation(array(x)))
        else:
            sequences.touch_header(x if has_kind(x, LIST, DEQUE) else hand_over(TYPE))
            self._reorder(x)

    def permutation(self: Any, x: Any) -> Any:
        result = np.arange(whole(x)) if has_kind(x, INT) else copy(x)
        self._reorder(result)
        return result

    def _indices(self: Any, population: int, count: int, replace: Any, p: Any) -> Any:
        check(population > 0 and (replace or count <= population))
        if p is not None:
            return _weighted(self, population, count, replace, p)
        if replace:
            return [self._integer(0, population) for _ in range(count)]
        return self._distinct(population, count)

    @inlined
    def choice(self: Any, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
        population = whole(a) if has_kind(a, INT) else len(a)
        if size is not None:
            shape = arrays.as_shape(size)
            chosen = self._indices(population, arrays.count_in(shape), replace, p)
            indices = array(arrays.folded(copy(chosen, INTS), shape))
            return indices if has_kind(a, INT) else array(indexing.taken(vector(a), indices))
        if p is None and replace:
            return numpy_scalar(_pick(a, self._integer(0, population)))
        return numpy_scalar(_pick(a, whole(self._indices(population, 1, replace, p)[0])))


def positive(number: Any) -> Any:
    return real(number) if 0 < real(number) < math.inf else hand_over(ERROR)


def not_negative(number: Any) -> Any:
    return real(number) if math.copysign(1.0, number) > 0 and number == number else hand_over(ERROR)
