"""Ranges of parameters that are sampled, where a sweep would unroll them."""

import bisect
import functools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from playout.contract.experiment import Cell, Experiment, InvalidCell
from playout.contract.parameters import Parameter
from playout.errors import InputError, shorten
from playout.inputs import sweeps
from playout.inputs.files import Files
from playout.support import units

MAX_DIMENSIONS = 50
_DIGITS = 4  # an interval of floats has at least 10^4 values, and so cells have short names

Point = tuple[int, ...]  # an index for each dimension


@dataclass(frozen=True, eq=False)
class Dimension:
    """A parameter's values, numbered from 0: evenly spaced numbers, or else choices."""

    name: str
    size: int
    low: Decimal = Decimal(0)
    step: Decimal = Decimal(1)
    choices: Sequence[Any] = ()  # checked values

    def text(self, index: int) -> str:
        return f"{(self.low + index * self.step).normalize():f}"

    def index_at(self, share: float) -> int:
        """The index at a share of the way through, from 0 to 1."""
        return self.first_with_value(min(int(share * self.size), self.size - 1))

    def first_with_value(self, index: int) -> int:
        """The first index that has the same value as this one."""
        return index


@dataclass(frozen=True, eq=False)
class LogDimension(Dimension):
    """Values that rise by an even ratio, rounded to no more digits than tell them apart."""

    high: Decimal = Decimal(1)
    is_whole: bool = False

    @functools.cached_property
    def _log_ratio(self) -> float:
        """The power of ten from one value to the next."""
        return float((self.high / self.low).log10()) / (self.size - 1)

    def _value(self, index: int) -> Decimal:
        if index in (0, self.size - 1):
            return self.high if index else self.low
        power, fraction = divmod(index * self._log_ratio, 1)
        exact = self.low.scaleb(int(power)) * Decimal(10**fraction)
        if self.is_whole:
            return exact.to_integral_value()
        gap = exact * Decimal(self._log_ratio * math.log(10))
        return round(exact, -gap.adjusted())

    def text(self, index: int) -> str:
        return f"{self._value(index).normalize():f}"

    def first_with_value(self, index: int) -> int:
        if not self.is_whole:
            return index
        return bisect.bisect_left(range(index), self._value(index), key=self._value)


def _numbers(name: str, text: str, takes_floats: bool, digits: int) -> Dimension:
    """`LOW..HIGH` is whole numbers, unless the parameter or an end is a float."""
    ends = text.strip().removeprefix(sweeps.LOG).split("..")
    low, high, *steps = (units.decimal(part) or Decimal(0) for part in ends)
    if high <= low or any(step <= 0 for step in steps):
        raise InputError(
            f"The range {name}={shorten(text)} is empty. Write LOW..HIGH, with LOW the less."
        )
    is_whole = (
        not takes_floats and "." not in "".join(ends) and int(low) == low and int(high) == high
    )
    if text.startswith(sweeps.LOG):
        if low <= 0 or steps:
            raise InputError(
                f"{name}={shorten(text)} is no log range. That has two ends above 0 and no step, "
                "as in log:1e-6..1.0"
            )
        return LogDimension(name, 10**digits + 1, low, high=high, is_whole=is_whole)
    usual = Decimal(1) if is_whole else Decimal(1).scaleb((high - low).adjusted() - digits)
    step = steps[0] if steps else usual
    return Dimension(name, int((high - low) / step) + 1, low, step)


def _as_typed(given: Any, parameter: Parameter) -> Any:
    """Python's ways to write a range become text."""
    if isinstance(given, range) and len(given) > 1:
        low, high = sorted([given[0], given[-1]])
        return f"{low}..{high}..{abs(given.step)}"
    is_pair = isinstance(given, tuple) and len(given) == 2 and not parameter.is_list
    if is_pair and all(isinstance(each, int | float) for each in given):
        return f"{given[0]}..{given[1]}"
    return given


class Space:
    """A range may be a part of a value, as in `hold:1..50`. A list is a choice between values."""

    def __init__(
        self,
        experiment: Experiment,
        parameters: Mapping[str, Any] | None,
        files: Files,
        digits: int = _DIGITS,
    ) -> None:
        if not isinstance(parameters, Mapping):
            raise InputError('Give ranges as a dict, such as {"goal": "50..100"}.')
        self._experiment, self._files, self._digits = experiment, files, digits
        self._pieces: dict[str, list[str | Dimension]] = {}  # of the values that vary
        self._fixed: dict[str, list[Any]] = {}
        self.words: list[str] = []  # as command-line arguments
        for name, given in parameters.items():
            parameter = sweeps.parameter_named(experiment, name)
            self._add(parameter, _as_typed(given, parameter))
        pieces = (piece for each in self._pieces.values() for piece in each)
        self.dimensions = [piece for piece in pieces if isinstance(piece, Dimension)]
        if not 1 <= len(self.dimensions) <= MAX_DIMENSIONS:
            raise InputError(
                f"Give 1 to {MAX_DIMENSIONS} ranges, such as x=0..100, or lists such as x=a,b."
            )
        for end in (0.0, 1.0):  # an end that the parameter cannot take is refused before any work
            self.values(self.point_at([end] * len(self.dimensions)))

    def _add(self, parameter: Parameter, given: Any) -> None:
        name = parameter.name
        if pieces := self._with_ranges(parameter, given):
            self._pieces[name], text = pieces, given
        else:
            values = sweeps.values_of(given, parameter, self._files)
            text = given if isinstance(given, str) else ",".join(map(units.as_text, values))
            if len(values) > 1:
                self._pieces[name] = [Dimension(name, len(values), choices=values)]
            else:
                self._fixed[name] = values
        self.words.append(f"{name}={text}")

    def _with_ranges(self, parameter: Parameter, given: Any) -> list[str | Dimension]:
        """The text in pieces, if it is one value with ranges in it."""
        if not isinstance(given, str) or "," in given:
            return []
        if sweeps.is_log_range(given, parameter):
            return [self._log_range(parameter, given)]
        fields = re.split(r"([:+])" if parameter.is_list else "(:)", given)
        ranged = [n for n, field in enumerate(fields) if sweeps.RANGE.fullmatch(field.strip())]
        if not ranged:
            return []
        takes_floats = len(fields) == 1 and self._takes_floats(parameter, given)
        pieces: list[str | Dimension] = list(fields)
        for number, place in enumerate(ranged):
            name = parameter.name if len(ranged) == 1 else f"{parameter.name}[{number}]"
            pieces[place] = _numbers(name, fields[place], takes_floats, self._digits)
        return pieces

    def _takes_floats(self, parameter: Parameter, ends: str) -> bool:
        low = sweeps.one_value(ends.partition("..")[0], parameter, self._files)
        return isinstance(low, float)

    def _log_range(self, parameter: Parameter, given: str) -> Dimension:
        if not sweeps.RANGE.fullmatch(ends := given.removeprefix(sweeps.LOG).strip()):
            raise InputError(
                f"{parameter.name}={shorten(given)} is no log range. Write it like log:1e-6..1.0"
            )
        return _numbers(parameter.name, given, self._takes_floats(parameter, ends), self._digits)

    @property
    def size(self) -> int:
        return math.prod(each.size for each in self.dimensions)

    def point_at(self, shares: Sequence[float]) -> Point:
        return tuple(map(Dimension.index_at, self.dimensions, shares))

    def values(self, point: Point) -> dict[str, Any]:
        """The value of every parameter at a point."""
        index, varied = dict(zip(self.dimensions, point, strict=True)), {}
        for name, pieces in self._pieces.items():
            if isinstance(first := pieces[0], Dimension) and first.choices:
                varied[name] = first.choices[index[first]]
            else:
                text = "".join(p if isinstance(p, str) else p.text(index[p]) for p in pieces)
                parameter = sweeps.parameter_named(self._experiment, name)
                varied[name] = sweeps.one_value(text, parameter, self._files)
        return next(sweeps.combinations(self._experiment, [varied], self._fixed))

    def cell(self, point: Point) -> Cell:
        return self._experiment.cell(self.values(point), self._files)

    def cell_if_valid(self, point: Point) -> Cell | None:
        try:
            return self.cell(point)
        except InvalidCell:
            return None

    def sweep(self, cells: Iterable[Cell], *options: str) -> sweeps.Sweep:
        """Sweep some of its cells. `options` are the command-line arguments that chose them."""
        named = [*self._pieces, *self._fixed]
        distinct = {tuple(cell.values.values()): cell for cell in cells}
        warnings = sweeps.logged_warnings(self._files)
        words = [*self.words, *options]
        return sweeps.Sweep(list(distinct.values()), named, words, False, warnings)
