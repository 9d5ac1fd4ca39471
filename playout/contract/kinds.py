"""The kinds of result that are one number. `compounds` has the others.

A kind is defined once, by its class: how a trial's value becomes a column, how that is stored and
widened, and how it is tallied. Tallying needs compiled code, which the engine passes in.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple, Protocol

import numpy as np

from playout.contract.tally import (
    FINITE,
    MAX_BINS,
    Exact,
    Histogram,
    Sums,
    Tally,
    bin_exponent,
    bin_of,
)
from playout.errors import PlayoutError
from playout.support.arrays import to_arrow, to_numpy
from playout.support.lazy import pa, pl


class BadResult(PlayoutError):
    """A trial returned what cannot be stored."""


class Field(NamedTuple):
    """One result of some trials, in flat arrays, as the interpreter and the compiler give it."""

    kind: "Result"
    values: Any  # one for each trial, or the `Field` of the items of all its lists or dicts
    absent: Any = None  # which trials have None, if any has
    lengths: Any = None  # of each trial's list or dict
    keys: Any = None  # of the dicts' items


class Kernels(Protocol):
    """What `playout.kernels.sums` offers."""

    def integer_sums(self, values: Any) -> tuple[int, int, int, int]: ...
    def wide_sums(self, values: Any, as_floats: bool) -> Any: ...
    def count_small(self, values: Any, counts: Any) -> bool: ...
    def count_integers(self, values: Any, exponent: int, first_bin: int, counts: Any) -> None: ...
    def count_floats(self, values: Any, exponent: int, first_bin: int, counts: Any) -> None: ...


class Kind:
    """What a column holds."""

    name: str  # in the manifest
    python: Any  # the type of one value
    encoding: str | None = None  # Parquet's, where its default is not the best

    @property
    def arrow(self) -> Any:
        return pa.from_numpy_dtype(np.dtype(self.python))

    @property
    def polars(self) -> Any:
        return pl.Series(pa.nulls(0, self.arrow)).dtype

    def __repr__(self) -> str:
        return self.name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kind) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)


class TextKind(Kind):
    """A parameter that is no number."""

    name, python = "text", str

    @property
    def arrow(self) -> Any:
        return pa.dictionary(pa.int32(), pa.string())  # which reads back as plain strings

    @property
    def polars(self) -> Any:
        return pl.String


class Tallying(NamedTuple):
    """How to tally."""

    kernels: Kernels
    paired: bool  # the values come in pairs of games
    binned: bool  # they get a histogram too


class Result(Kind, ABC):
    """What a field of a trial's result can be. Statistics see it as metrics of the kind `item`."""

    item: "Scalar"
    words = "a number"  # for messages
    rank = -1  # a kind with a rank holds every value of those with lower ones

    def wider(self, other: "Result") -> "Result | None":
        """The kind that holds the values of both, if there is one."""
        if NOTHING in (self, other):
            return other if self == NOTHING else self
        if min(self.rank, other.rank) < 0:
            return self._wider(other) if other.python is self.python else None
        return self if self.rank >= other.rank else other

    def _wider(self, other: Any) -> "Result | None":
        return self

    def column(self, field: Field | None, count: int) -> Any:
        """The column for a field of this kind or a narrower one."""
        if field is None or field.kind == NOTHING:
            return pa.nulls(count, self.arrow)
        return self._column(field)

    def _column(self, field: Field) -> Any:
        raise NotImplementedError

    def plain(self, stored: Any) -> Any:
        """A value as a trial would return it, from its stored form."""
        return stored

    @abstractmethod
    def tally(self, name: str, column: Any, method: Tallying) -> dict[str, Sums]:
        """The column is a NumPy array, or an Arrow one if it is nested or has nulls."""

    def metrics(self, name: str, keys: Collection[str]) -> list[str]:
        """`keys` is what follows `name:` in the tallies."""
        return [name]

    def sums(self, tally: Tally, name: str, metric: str, binned: bool) -> Sums:
        return tally.metrics.get(metric) or Sums()

    def expression(self, column: Any, key: str | None) -> Any:
        """The Polars expression for a metric's values, with null for none. It is `name:key`."""
        return column


class Scalar(Result, ABC):
    """What a metric can be."""

    is_whole = True
    is_flag = False

    @property
    def item(self) -> "Scalar":  # type: ignore[override]
        return self

    @property
    def polars(self) -> Any:
        return pl.DataType.from_python(self.python)  # by way of Arrow, it would import much more

    def field(self, values: Sequence[Any], absent: Any) -> Field:
        """Gather the values of some trials. Past 64 bits, a whole number must fit a float."""
        filled = values if absent is None else [0 if value is None else value for value in values]
        try:
            return Field(self, np.fromiter(filled, self.python, len(filled)), absent)
        except OverflowError:
            if self == FLOAT:
                raise BadResult("is too large for a float. Return its logarithm.") from None
            floats = FLOAT.field(values, absent)
        for value in (each for each in filled if float(each) != each):
            raise BadResult(
                f"is {value!r:.40}, which passes 64 bits and would be rounded. Return float(...) "
                "of it if that will do, or its parts."
            )
        return floats

    def _column(self, field: Field) -> Any:
        numbers = field.values.astype(self.python, copy=False)
        return numbers if field.absent is None else to_arrow(numbers, field.absent)

    @abstractmethod
    def reduce(self, values: Any, method: Tallying) -> Sums:
        """Sum up a NumPy array that is not empty."""

    def tally(self, name: str, column: Any, method: Tallying) -> dict[str, Sums]:
        if not isinstance(column, np.ndarray):
            column = to_numpy(column.drop_null()).copy()
        return {name: self.reduce(column, method)} if len(column) else {}

    def constant(self, value: Any, count: int, binned: bool) -> Sums:
        """The sums of so many equal values."""
        value = int(value) if self.is_whole else float(value)
        exact = value if self.is_whole else Fraction(value)
        sums = Sums(count, exact * count, exact * exact * count, 0, value, value)
        if not binned:
            return sums
        exponent = bin_exponent(value, value)
        histogram = Histogram.of_counts(exponent, bin_of(value, exponent), np.array([count]))
        return replace(sums, histogram=histogram, at_min=count)

    def quantity(self, metric: str) -> str:
        """What the mean is called."""
        return f"mean {metric}"

    def after(self, values: Any) -> Any:
        """The least values that are greater."""
        return values + 1

    def before(self, values: Any) -> Any:
        """The greatest values that are less."""
        return values - 1


class BoolKind(Scalar):
    name, python, rank = "bool", bool, 1
    is_flag = True

    def reduce(self, values: Any, method: Tallying) -> Sums:
        _, paired, binned = method
        count = int(np.count_nonzero(values))
        squares = count + 2 * int(np.count_nonzero(values[::2] & values[1::2])) if paired else 0
        if binned:
            return _of_counts(np.array([len(values) - count, count]), squares)
        return Sums(len(values), count, count, squares, int(count == len(values)), int(count > 0))

    def quantity(self, metric: str) -> str:
        return f"chance of {metric}"


class IntKind(Scalar):
    name, python, rank = "int", int, 2
    encoding = "DELTA_BINARY_PACKED"

    def reduce(self, values: Any, method: Tallying) -> Sums:
        kernels, paired, binned = method
        pair_squares = _integer_sums(values[::2] + values[1::2], kernels)[3] if paired else 0
        if binned and kernels.count_small(values, counts := np.zeros(MAX_BINS, np.int64)):
            return _of_counts(counts, pair_squares)
        least, greatest, total, squares = _integer_sums(values, kernels)
        sums = Sums(len(values), total, squares, pair_squares, least, greatest)
        return _with_histogram(sums, values, kernels.count_integers) if binned else sums


class FloatKind(Scalar):
    name, python, rank = "float", float, 3
    encoding = "BYTE_STREAM_SPLIT"
    is_whole = False

    def reduce(self, values: Any, method: Tallying) -> Sums:
        kernels, paired, binned = method
        assert not paired, "no match has a float metric"
        count = len(values)
        nonfinite: tuple[int, ...] = FINITE
        if not (finite := np.isfinite(values)).all():
            tests = np.isnan, np.isposinf, np.isneginf
            nonfinite, values = tuple(int(test(values).sum()) for test in tests), values[finite]
        if not len(values):
            return Sums(count, nonfinite=nonfinite)
        least, greatest = float(values.min()) + 0.0, float(values.max()) + 0.0
        total, squares = _wide_sums(values.view(np.int64), True, kernels)
        sums = Sums(count, total, squares, 0, least, greatest, nonfinite)
        return _with_histogram(sums, values, kernels.count_floats) if binned else sums

    def after(self, values: Any) -> Any:
        return np.nextafter(values, np.inf)

    def before(self, values: Any) -> Any:
        return np.nextafter(values, -np.inf)


class AlwaysNone(FloatKind):
    """A field that has only ever been None."""

    name, rank = "none", 0


BOOL, INT, FLOAT, NOTHING, TEXT = BoolKind(), IntKind(), FloatKind(), AlwaysNone(), TextKind()
SCALARS: dict[type, Scalar] = {kind.python: kind for kind in (BOOL, INT, FLOAT)}


def _wide_sums(values: Any, as_floats: bool, kernels: Kernels) -> tuple[Exact, Exact]:
    rows = kernels.wide_sums(values, as_floats).tolist()
    scale = min(rows[0][-1], 0)
    total = squares = 0
    for low, high, *square, power in rows:
        total += (low + (high << 32)) << (power - scale)
        squares += sum(digit << 32 * n for n, digit in enumerate(square)) << 2 * (power - scale)
    if not as_floats:
        return total, squares
    return Fraction(total, 1 << -scale), Fraction(squares, 1 << -2 * scale)


def _integer_sums(values: Any, kernels: Kernels) -> tuple[int, int, Exact, Exact]:
    least, greatest, total, squares = kernels.integer_sums(values)
    if max(-least, greatest) ** 2 * len(values) >= 2**63:
        return least, greatest, *_wide_sums(values, False, kernels)
    return least, greatest, total, squares


def _with_histogram(sums: Sums, values: Any, count: Any) -> Sums:
    least, greatest = sums.least, sums.greatest
    assert least is not None and greatest is not None
    exponent = bin_exponent(least, greatest)
    first = bin_of(least, exponent)
    counts = np.zeros(bin_of(greatest, exponent) - first + 1, np.int64)
    count(values, exponent, first, counts)
    at_min = int(np.count_nonzero(values == least))
    return replace(sums, histogram=Histogram.of_counts(exponent, first, counts), at_min=at_min)


def _of_counts(counts: Any, pair_squares: Exact) -> Sums:
    """The sums, from how often 0, 1, 2, ... came up, with no other pass over the values."""
    each = Histogram.of_counts(0, 0, counts)
    values, times = each.bins, each.counts
    count, total, squares = (int(times @ values**power) for power in range(3))
    ends = int(values[0]), int(values[-1])
    return Sums(count, total, squares, pair_squares, *ends, histogram=each, at_min=int(times[0]))
