"""Playout's `Rng`."""

from typing import Any

from playout.compiler.kinds import BOOL, INT, RNG
from playout.compiler.library.generator import Generator, expect_int64
from playout.compiler.library.maths import real, whole
from playout.compiler.library.numpy_primitives import are_many
from playout.compiler.library.primitives import as_kind, hand_over, has_kind
from playout.compiler.library.registry import inlined, methods_of, replaces
from playout.compiler.library.samplers import check
from playout.compiler.reasons import ERROR
from playout.compiler.runtime import streams
from playout.streams.numbering import SUBSTREAMS
from playout.streams.rng import Rng

_substreams: dict[int, Any] = {}  # of this trial


def _weighted_index(rng: Any, size: int, chances: Any) -> int:
    point, total, chosen = streams.rng_random(rng), 0.0, 0
    for index, chance in enumerate(chances):
        if not real(chance) >= 0:
            hand_over(ERROR)
        if total <= point and real(chance) > 0:
            chosen = index
        total += real(chance)
    return chosen if len(chances) == size and abs(total - 1) <= 1e-8 else hand_over(ERROR)


def _is_single(size: Any, *parameters: Any) -> Any:
    return size is None and not are_many(*parameters)


@replaces(Rng)
def new_rng(seed: Any = 0, trial: Any = 0) -> Any:
    return as_kind(RNG, streams.named_generator(seed, trial))


@methods_of({RNG: Rng})
class Stream(Generator):
    """A call for one value is Playout's own, and any other is `Generator`'s."""

    @inlined
    def die(self: Any, sides: Any, size: Any = None) -> Any:
        if _is_single(size, sides):
            return streams.rng_below(self, sides) + 1
        return Generator.integers(self, 1, sides, size, endpoint=True)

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
        check(not has_kind(size, BOOL))
        is_closed = bool(endpoint)
        if not _is_single(size, low, high):
            return Generator.integers(self, low, high, size, endpoint=is_closed)
        if high is None:
            return streams.rng_below(self, whole(low) + is_closed)
        return whole(low) + streams.rng_below(self, whole(high) - whole(low) + is_closed)

    @inlined
    def uniform(self: Any, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        if not _is_single(size, low, high):
            return Generator.uniform(self, low, high, size)
        check(real(low) <= real(high))
        return real(low) + (real(high) - real(low)) * streams.rng_random(self)

    @inlined
    def normal(self: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        if _is_single(size, loc, scale):
            return streams.rng_normal(self, loc, scale)
        return Generator.normal(self, loc, scale, size)

    @inlined
    def exponential(self: Any, scale: Any = 1.0, size: Any = None) -> Any:
        if _is_single(size, scale):
            return streams.rng_exponential(self, scale)
        return Generator.exponential(self, scale, size)

    @inlined
    def poisson(self: Any, lam: Any = 1.0, size: Any = None) -> Any:
        if _is_single(size, lam):
            return streams.rng_poisson(self, lam)
        return Generator.poisson(self, lam, size)

    @inlined
    def binomial(self: Any, n: Any, p: Any, size: Any = None) -> Any:
        if _is_single(size, n, p):
            return streams.rng_binomial(self, n, p)
        return Generator.binomial(self, n, p, size)

    @inlined
    def choice(self: Any, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
        if size is not None:
            return Generator.choice(self, a, size, replace, p)
        count = whole(a) if has_kind(a, INT) else len(a)
        index = streams.rng_below(self, count) if p is None else _weighted_index(self, count, p)
        return index if has_kind(a, INT) else a[index]

    def _reorder(self: Any, x: Any) -> None:
        streams.rng_shuffle(self, x)

    def substream(self: Any, i: Any) -> Any:
        if not 0 <= whole(i) < SUBSTREAMS or streams.is_named(self):
            hand_over(ERROR)
        if i not in _substreams:
            _substreams[i] = streams.new_generator(RNG, i + 1)
        return as_kind(RNG, _substreams[i])
