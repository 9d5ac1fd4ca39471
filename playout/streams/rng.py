"""The random numbers of a user's experiment, in the interpreter.

A call for one value goes to the compiled form of `Distributions`, or to its Python form when an
integer does not suit a kernel. Any other call is NumPy's own, over the same stream.
"""

# mypy: disable-error-code="override"

from typing import Any

import numpy as np
from numpy.random import Generator

from playout.streams import rng_calls as calls
from playout.streams.bit_generator import Xoshiro
from playout.streams.distributions import Distributions
from playout.streams.numbering import SUBSTREAMS

_INTEGER = int, np.integer
_FLAG = bool, np.bool_
_ITEMS = list.__basicsize__ - 16  # a list ends with a pointer to its items, and its capacity
_LARGE = 2**62  # the distance between two smaller integers fits a kernel's int64


class Substreams:
    """The substreams of a trial. Their objects outlast it, as making one costs many draws."""

    def __init__(self, seed: int, trial: int) -> None:
        self.seed, self.trial = seed, trial
        self.opened: dict[int, Rng] = {}
        self._made: dict[int, Rng] = {}

    def open(self, i: int) -> "Rng":
        if not 0 <= i < SUBSTREAMS:
            raise ValueError("substream(i) needs i from 0 to 65,535")
        if i not in self._made:
            self._made[i] = Rng.__new__(Rng)
            self._made[i]._attach(Xoshiro(), self)
        rng = self.opened[i] = self._made[i]
        rng._stream.open(self.seed, self.trial, int(i) + 1)
        return rng


class Rng(Distributions, Generator):
    """The random stream of one trial: a NumPy `Generator`, with `die` and `substream` besides.

    Playout passes one to your experiment. Make your own to call the experiment directly:

    >>> Rng(seed=1, trial=0).die(6) == Rng(seed=1, trial=0).die(6)
    True
    >>> Rng(seed=1, trial=0).gamma(2.0, size=3).shape
    (3,)
    """

    def __init__(self, seed: int = 0, trial: int = 0) -> None:
        self._attach(Xoshiro(), Substreams(seed, trial))
        self._stream.open(seed, trial, 0)

    def _attach(self, stream: Xoshiro, substreams: Substreams) -> None:
        Generator.__init__(self, stream)
        self._stream, self._address, self._substreams = stream, stream.address, substreams

    def __reduce__(self) -> Any:
        return type(self), (), (self._stream, self._substreams)

    def __setstate__(self, state: Any) -> None:
        self._attach(*state)

    def __copy__(self) -> "Rng":
        """A copy goes on from the same place by itself, and shares the substreams."""
        twin = Rng()
        twin._stream.state, twin._substreams = self._stream.state, self._substreams
        return twin

    def _word(self) -> int:
        return calls.word.call(self._address)

    def substream(self, i: int) -> "Rng":
        """Stream number `i` of this trial, which no draw from another stream disturbs.

        Asking for it again gives the same stream, going on from where it was.
        """
        return self._substreams.opened.get(i) or self._substreams.open(i)

    def spawn(self, n_children: int) -> list[Generator]:
        """Independent generators, seeded by two draws from this one."""
        return [Generator(stream) for stream in self._stream.spawn(n_children)]

    def die(self, sides: int, size: Any = None) -> Any:
        """One of 1 to `sides`."""
        if size is None and isinstance(sides, _INTEGER) and sides < _LARGE:
            return calls.die.call(self._address, sides)
        if size is None and not hasattr(sides, "__len__"):
            return Distributions.die(self, sides)
        return Generator.integers(self, 1, sides, size, endpoint=True)

    def random(self, size: Any = None, dtype: Any = np.float64, out: Any = None) -> Any:
        """A float in [0, 1)."""
        if size is None and dtype is np.float64 and out is None:
            return calls.random.call(self._address)
        return Generator.random(self, size, dtype, out)

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: Any = np.int64,
        endpoint: bool = False,
    ) -> Any:
        """An integer in [low, high), or in [0, low). With `endpoint`, the upper end is included."""
        if high is None:
            low, high = 0, low
        if size is not None and isinstance(size, _FLAG):
            raise TypeError(f"the third argument of integers is size. Write endpoint={size}")
        if size is None and dtype is np.int64:
            whole = isinstance(low, _INTEGER) and isinstance(high, _INTEGER)
            if whole and -_LARGE < low <= high < _LARGE:
                return calls.integers.call(self._address, low, high, endpoint)
            if not (hasattr(low, "__len__") or hasattr(high, "__len__")):
                return Distributions.integers(self, low, high, None, endpoint)
        return Generator.integers(self, low, high, size, dtype, endpoint)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        """A float in [low, high)."""
        if size is not None or hasattr(low, "__len__") or hasattr(high, "__len__"):
            return Generator.uniform(self, low, high, size)
        return calls.uniform.call(self._address, low, high)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        """A normal value with mean `loc` and standard deviation `scale`."""
        if size is not None or hasattr(loc, "__len__") or hasattr(scale, "__len__"):
            return Generator.normal(self, loc, scale, size)
        return calls.normal.call(self._address, loc, scale)

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        """An exponential value with mean `scale`."""
        if size is not None or hasattr(scale, "__len__"):
            return Generator.exponential(self, scale, size)
        return calls.exponential.call(self._address, scale)

    def poisson(self, lam: Any = 1.0, size: Any = None) -> Any:
        """A Poisson count with mean `lam`."""
        if size is not None or hasattr(lam, "__len__"):
            return Generator.poisson(self, lam, size)
        return calls.poisson.call(self._address, lam)

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        """The successes in `n` tries that each succeed with chance `p`."""
        if size is not None or hasattr(n, "__len__") or hasattr(p, "__len__"):
            return Generator.binomial(self, n, p, size)
        if isinstance(n, _INTEGER) and n < _LARGE:
            return calls.binomial.call(self._address, n, p)
        return Distributions.binomial(self, n, p)

    def choice(
        self,
        a: Any,
        size: Any = None,
        replace: bool = True,
        p: Any = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Any:
        """An item of the sequence `a`, or of `range(a)`, with equal chances or those in `p`."""
        if size is not None and np.asarray(size).dtype.kind == "f":
            raise TypeError("the second argument of choice is size. Write p=... for chances")
        if size is not None or axis != 0:
            return Generator.choice(self, a, size, replace, p, axis, shuffle)
        is_count = isinstance(a, _INTEGER)
        count = a if is_count else len(a)
        if p is not None:
            index = calls.weighted_choice.call(self._address, count, np.fromiter(p, np.float64))
        elif count < _LARGE:
            index = calls.choice.call(self._address, count)
        else:
            index = self._below(count)
        if is_count:
            return index
        # A pandas object would take the index for a label.
        return np.asarray(a)[index] if hasattr(a, "iloc") else a[index]

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Put a mutable sequence, or an array along an axis, in random order."""
        if axis != 0:
            Generator.shuffle(self, x, axis)
        elif type(x) is list and len(x) > 1:
            calls.shuffle_list.call(self._address, id(x) + _ITEMS, len(x))
        elif isinstance(x, np.ndarray):
            x[...] = x[self._order(len(x))]
        else:
            Distributions.shuffle(self, x)

    def _order(self, count: int) -> Any:
        order = np.arange(count, dtype=np.int64)
        calls.shuffle.call(self._address, order)
        return order
