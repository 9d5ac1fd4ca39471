"""Playout's `Rng`."""

from typing import Any

from playout.compiler.kinds import BOOL, DEQUE, INT, LIST, RNG
from playout.compiler.library.maths import real, whole
from playout.compiler.library.primitives import as_kind, hand_over, has_kind, refuse
from playout.compiler.library.registry import inlined, methods_of
from playout.compiler.reasons import ERROR, TYPE
from playout.compiler.runtime import streams
from playout.kernels.rng import Rng
from playout.kernels.rng_type import SUBSTREAMS

_substreams: dict[int, Any] = {}  # of this trial


def _weighted_index(rng: Any, size: int, chances: Any) -> int:
    point, total, chosen = streams.rng_random(rng), 0.0, 0
    for index, chance in enumerate(chances):
        if not chance >= 0:
            hand_over(ERROR)
        if total <= point and chance > 0:
            chosen = index
        total += chance
    return chosen if len(chances) == size and abs(total - 1) <= 1e-8 else hand_over(ERROR)


@methods_of({RNG: Rng})
class Stream:
    def die(self: Any, sides: Any) -> Any:
        return streams.rng_below(self, sides) + 1

    def random(self: Any) -> Any:
        return streams.rng_random(self)

    @inlined
    def integers(
        self: Any, low: Any, high: Any = None, size: Any = None, endpoint: Any = False
    ) -> Any:
        if size is not None and not has_kind(size, BOOL):
            refuse("size= is not compiled")
        is_closed = bool(endpoint if size is None else size)
        if high is None:
            return streams.rng_below(self, whole(low) + is_closed)
        return whole(low) + streams.rng_below(self, whole(high) - whole(low) + is_closed)

    def uniform(self: Any, low: Any = 0.0, high: Any = 1.0) -> Any:
        return (
            real(low) + (real(high) - real(low)) * streams.rng_random(self)
            if low <= high
            else hand_over(ERROR)
        )

    def normal(self: Any, loc: Any = 0.0, scale: Any = 1.0) -> Any:
        return streams.rng_normal(self, loc, scale)

    def exponential(self: Any, scale: Any = 1.0) -> Any:
        return streams.rng_exponential(self, scale)

    def poisson(self: Any, lam: Any = 1.0) -> Any:
        return streams.rng_poisson(self, lam)

    def binomial(self: Any, n: Any, p: Any) -> Any:
        return streams.rng_binomial(self, n, p)

    @inlined
    def choice(self: Any, a: Any, p: Any = None) -> Any:
        size = whole(a) if has_kind(a, INT) else len(a)
        index = streams.rng_below(self, size) if p is None else _weighted_index(self, size, p)
        return index if has_kind(a, INT) else a[index]

    def shuffle(self: Any, x: Any) -> None:
        streams.rng_shuffle(self, x if has_kind(x, LIST, DEQUE) else hand_over(TYPE))

    def substream(self: Any, i: Any) -> Any:
        if not 0 <= whole(i) < SUBSTREAMS:
            hand_over(ERROR)
        if i not in _substreams:
            _substreams[i] = streams.new_generator(RNG, i + 1)
        return as_kind(RNG, _substreams[i])
