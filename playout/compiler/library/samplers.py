"""What NumPy's `Generator` and `RandomState` share: `size=`, choosing, and some distributions."""

import math
import platform
from typing import Any

import numpy as np

from playout.compiler import borrowed
from playout.compiler.kinds import ARRAY, DEQUE, INT, LIST, NUMPY_SCALAR, STR, TUPLE
from playout.compiler.library.algebra import LEGACY_NORMAL, NORMAL, factored
from playout.compiler.library.maths import real, whole
from playout.compiler.library.ndarray import copy, vector
from playout.compiler.library.numpy_primitives import (
    are_many,
    array,
    as_array,
    exported,
    items_dtype,
    new_array,
    scalar,
)
from playout.compiler.library.primitives import hand_over, has_kind, spanned
from playout.compiler.library.registry import inlined
from playout.compiler.reasons import ERROR, TYPE
from playout.compiler.runtime import arrays, draws, sequences, streams, strings, views
from playout.compiler.runtime.dtypes import FLOAT64, INT64, LABEL

# Elsewhere, NumPy's compiler may have fused a product with a sum, which then round only once.
MAY_FUSE = platform.machine() not in ("x86_64", "AMD64")
_SLACK = 1e-8  # in a sum of chances. NumPy allows a little more.


@inlined
def check(is_valid: Any) -> None:
    if not is_valid:
        hand_over(ERROR)


def native_float(rng: Any, name: str, a: Any = 0.0, b: Any = 0.0, c: Any = 0.0) -> Any:
    return draws.numpy_draw_float(rng, exported(name), a, b, c)


def native_int(rng: Any, name: str, a: Any, b: Any = 0.0) -> Any:
    return draws.numpy_draw_int(rng, exported(name), a, b, 0.0)


@inlined
def _spread(parameter: Any, items: Any) -> Any:
    """Give a parameter's value for each item, as a list, or else the one for all."""
    if not are_many(parameter):
        return parameter
    values = as_array(parameter)
    spread = arrays.new_like(items, arrays.dtype_of(values), False)
    arrays.overwrite(spread, values)
    return arrays.plain_items(spread)


def _at(parameter: Any, index: Any) -> Any:
    return sequences.item(parameter, index) if are_many(parameter) else parameter


@inlined
def _joint_shape(parameters: Any) -> Any:
    total = np.zeros(1)
    for parameter in parameters:
        total = total + parameter
    return total.shape


@inlined
def drawn(draw: Any, dtype: int, size: Any, *parameters: Any) -> Any:
    """Give one value, or an array of them. Parameters that are arrays are broadcast."""
    if size is None and not are_many(*parameters):
        return draw(*parameters)
    items = new_array(_joint_shape(parameters) if size is None else size, dtype)
    a, b, c = (
        _spread(parameters[0], items) if len(parameters) > 0 else None,
        _spread(parameters[1], items) if len(parameters) > 1 else None,
        _spread(parameters[2], items) if len(parameters) > 2 else None,
    )
    for index in range(arrays.size_of(items)):
        if len(parameters) < 2:
            value = draw(_at(a, index)) if len(parameters) else draw()
        elif len(parameters) == 2:
            value = draw(_at(a, index), _at(b, index))
        else:
            value = draw(_at(a, index), _at(b, index), _at(c, index))
        arrays.put_bits(items, index, value if dtype == INT64 else arrays.float_bits(value))
    return items


@inlined
def random_items(rng: Any, size: Any) -> Any:
    items = new_array(size, FLOAT64)
    draws.fill_random(rng, sequences.data(items), arrays.size_of(items))
    return items


def _batch(size: Any, width: int) -> Any:
    """Give the shape of some vectors."""
    return [*(() if size is None else size if has_kind(size, TUPLE, LIST) else (size,)), width]


def _cumulative(chances: Any) -> Any:
    totals, total = [], 0.0
    for chance in chances:
        total += real(chance)
        totals.append(total)
    return totals


def _found(totals: Any, point: float) -> int:
    """Give the first share of the totals that passes a point, with no branch to mispredict."""
    low, count, total = 0, len(totals), real(totals[-1])
    while count > 1:
        half = count >> 1
        low += half * (real(totals[low + half - 1]) / total <= point)
        count -= half
    return low


def _weighted(rng: Any, population: int, count: int, replace: Any, p: Any) -> Any:
    """Without replacement, repeats are dropped and drawn again from what is left."""
    chances = vector(p).tolist() if has_kind(p, ARRAY) else list(p)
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


def _weighted_index(rng: Any, population: int, p: Any) -> int:
    """Draw one index as `_weighted` would, with no lists."""
    check(has_kind(p, ARRAY, LIST, TUPLE) and len(p) == population)
    total = 0.0
    for chance in p:
        total += real(chance) if real(chance) >= 0 else hand_over(ERROR)
    check(abs(total - 1) <= _SLACK)
    point, running, index = streams.rng_random(rng), 0.0, 0
    for chance in p:
        running += real(chance)
        index += running / total <= point
    return index


@inlined
def _pick(a: Any, index: int) -> Any:
    """Give an item of the array that NumPy would make of `a`."""
    if has_kind(a, INT, NUMPY_SCALAR):
        return index
    if has_kind(a, ARRAY):
        return vector(a)[index]
    if isinstance(a, range):
        return scalar(spanned(a)[index], INT64)
    check(has_kind(a, LIST, TUPLE))
    item, dtype = sequences.item(a, index), items_dtype(a)
    return strings.twinned(item) if dtype == LABEL and has_kind(item, STR) else scalar(item, dtype)


class Sampler:
    """Each method without an underscore is NumPy's. Those with one draw a single value."""

    _is_legacy = False

    def _random(self: Any) -> Any:
        return streams.rng_random(self)

    def _uniform(self: Any, low: Any, high: Any) -> Any:
        check(0 <= real(high) - real(low) < math.inf)
        if MAY_FUSE:
            return native_float(self, "uniform", low, real(high) - real(low))
        return real(low) + (real(high) - real(low)) * self._random()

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
        return self._random() if size is None else random_items(self, size)

    def uniform(self: Any, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        return drawn(self._uniform, FLOAT64, size, low, high)

    def standard_normal(self: Any, size: Any = None) -> Any:
        return drawn(self._standard_normal, FLOAT64, size)

    def normal(self: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return drawn(self._normal, FLOAT64, size, loc, scale)

    def lognormal(self: Any, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
        return drawn(self._lognormal, FLOAT64, size, mean, sigma)

    def exponential(self: Any, scale: Any = 1.0, size: Any = None) -> Any:
        return drawn(self._exponential, FLOAT64, size, scale)

    def standard_exponential(self: Any, size: Any = None) -> Any:
        return drawn(self._exponential, FLOAT64, size, 1.0)

    def gamma(self: Any, shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
        return drawn(self._gamma, FLOAT64, size, shape, scale)

    def beta(self: Any, a: Any, b: Any, size: Any = None) -> Any:
        return drawn(self._beta, FLOAT64, size, a, b)

    def chisquare(self: Any, df: Any, size: Any = None) -> Any:
        return drawn(self._chisquare, FLOAT64, size, df)

    def standard_t(self: Any, df: Any, size: Any = None) -> Any:
        return drawn(self._standard_t, FLOAT64, size, df)

    def weibull(self: Any, a: Any, size: Any = None) -> Any:
        return drawn(self._weibull, FLOAT64, size, a)

    def pareto(self: Any, a: Any, size: Any = None) -> Any:
        return drawn(self._pareto, FLOAT64, size, a)

    def triangular(self: Any, left: Any, mode: Any, right: Any, size: Any = None) -> Any:
        return drawn(self._triangular, FLOAT64, size, left, mode, right)

    def laplace(self: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return drawn(self._laplace, FLOAT64, size, loc, scale)

    def logistic(self: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return drawn(self._logistic, FLOAT64, size, loc, scale)

    def gumbel(self: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return drawn(self._gumbel, FLOAT64, size, loc, scale)

    def poisson(self: Any, lam: Any = 1.0, size: Any = None) -> Any:
        return drawn(self._poisson, INT64, size, lam)

    def binomial(self: Any, n: Any, p: Any, size: Any = None) -> Any:
        return drawn(self._binomial, INT64, size, n, p)

    def geometric(self: Any, p: Any, size: Any = None) -> Any:
        return drawn(self._geometric, INT64, size, p)

    def negative_binomial(self: Any, n: Any, p: Any, size: Any = None) -> Any:
        return drawn(self._negative_binomial, INT64, size, n, p)

    def _partner(self: Any, index: Any) -> Any:
        """The item that a shuffle swaps with this one."""
        return draws.masked_up_to(self, index)

    def _reorder(self: Any, x: Any) -> None:
        for index in range(len(x) - 1, 0, -1):
            other = self._partner(index)
            moved = sequences.item(x, other)
            sequences.put_item(x, other, sequences.item(x, index))
            sequences.put_item(x, index, moved)

    def shuffle(self: Any, x: Any) -> None:
        if has_kind(x, ARRAY):
            arrays.assign(x, self.permutation(array(x)))
        else:
            sequences.touch_header(x if has_kind(x, LIST, DEQUE) else hand_over(TYPE))
            self._reorder(x)

    def permutation(self: Any, x: Any) -> Any:
        is_count = has_kind(x, INT, NUMPY_SCALAR)
        order = list(range(whole(x) if is_count else len(x)))
        self._reorder(order)
        indices = copy(order, INT64)
        return indices if is_count else array(views.taken(as_array(x), indices))

    def multinomial(self: Any, n: Any, pvals: Any, size: Any = None) -> Any:
        """Each count is a binomial share of what the others have left."""
        chances = vector(pvals).tolist()
        check(whole(n) >= 0 and all(0 <= real(p) <= 1 for p in chances))
        check(math.fsum(chances[:-1]) <= 1 + 1e-13 and len(chances) > 0)
        counts = np.zeros(_batch(size, len(chances)), int)
        for start in range(0, counts.size, len(chances)):
            left, chance_left = whole(n), 1.0
            for index in range(len(chances) - 1):
                count = self._share(left, real(chances[index]) / chance_left)
                arrays.put_bits(counts, start + index, count)
                left, chance_left = left - count, chance_left - real(chances[index])
                if left <= 0:
                    break
            if left > 0:
                arrays.put_bits(counts, start + len(chances) - 1, left)
        return counts

    def _share(self: Any, n: int, p: float) -> Any:
        return draws.numpy_draw_binomial(self, exported("binomial"), n, p, False)

    def multivariate_normal(self: Any, mean: Any, cov: Any, size: Any = None) -> Any:
        centre, is_legacy = vector(mean), self._is_legacy
        factor = factored(
            LEGACY_NORMAL if is_legacy else NORMAL, borrowed.normal_factor, as_array(cov), is_legacy
        )
        check(len(factor) == len(centre))
        count = 1 if size is None else math.prod(size) if has_kind(size, TUPLE, LIST) else size
        rows = self.standard_normal((count, len(centre)))
        points = centre + (np.dot(rows, factor) if is_legacy else rows @ factor)
        if has_kind(size, TUPLE, LIST):
            return points.reshape(_batch(size, len(centre)))
        return points[0] if size is None else points

    def _indices(self: Any, population: int, count: int, replace: Any, p: Any) -> Any:
        """Draw some by their chances, or else without replacement."""
        check(population > 0 and (replace or count <= population))
        if p is None:
            return self._distinct(population, count)
        return _weighted(self, population, count, replace, p)

    @inlined
    def choice(self: Any, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
        is_count = has_kind(a, INT, NUMPY_SCALAR)
        population = whole(a) if is_count else len(spanned(a))
        if size is not None:
            indices = new_array(size, INT64)
            if replace and p is None:
                check(population > 0)
                for index in range(indices.size):
                    arrays.put_bits(indices, index, self._integer(0, population))
            else:
                for index, each in enumerate(self._indices(population, indices.size, replace, p)):
                    arrays.put_bits(indices, index, each)
            return indices if is_count else array(views.taken(vector(a), indices))
        if p is not None:
            return _pick(a, _weighted_index(self, population, p))
        return _pick(
            a,
            self._integer(0, population)
            if replace
            else whole(self._indices(population, 1, replace, p)[0]),
        )


def positive(number: Any) -> Any:
    return real(number) if 0 < real(number) < math.inf else hand_over(ERROR)


def not_negative(number: Any) -> Any:
    return real(number) if math.copysign(1.0, number) > 0 and number == number else hand_over(ERROR)
