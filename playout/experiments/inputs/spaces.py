"""Ranges of parameters that are sampled, where a sweep would unroll them."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from playout.errors import InputError, shorten
from playout.experiments.contract import Experiment
from playout.experiments.inputs import sweeps
from playout.experiments.inputs.files import Files
from playout.experiments.inputs.parameters import Parameter
from playout.support import units

MAX_DIMENSIONS = 50
_DIGITS = 4  # an interval of floats has at least 10^4 values, so that cells have short names


@dataclass(frozen=True)
class Dimension:
    """Its values are numbered from 0: evenly spaced numbers, or else choices."""

    name: str
    size: int
    low: Decimal = Decimal(0)
    step: Decimal = Decimal(1)
    choices: Sequence[Any] = ()

    def value(self, index: int) -> Any:
        if self.choices:
            return self.choices[index]
        return f"{(self.low + index * self.step).normalize():f}"

    def index_at(self, share: float) -> int:
        """For a share of the way through, from 0 to below 1."""
        return min(int(share * self.size), self.size - 1)


Point = tuple[int, ...]  # an index for each dimension


class Space(NamedTuple):
    dimensions: list[Dimension]
    patterns: dict[str, list[str | int]]  # a parameter's text in pieces. A number is a dimension's.
    fixed: dict[str, Any]
    words: list[str]  # as command-line arguments

    @property
    def size(self) -> int:
        return math.prod(each.size for each in self.dimensions)

    def point_at(self, shares: Sequence[float]) -> Point:
        return tuple(map(Dimension.index_at, self.dimensions, shares))

    def row(self, point: Point) -> dict[str, Any]:
        """The values of the parameters that vary, as a table of cells would give them."""

        def filled(pieces: list[str | int]) -> Any:
            values = [
                p if isinstance(p, str) else self.dimensions[p].value(point[p]) for p in pieces
            ]
            return values[0] if len(values) == 1 else "".join(values)

        return {name: filled(pieces) for name, pieces in self.patterns.items()}


def _numbers(name: str, text: str, takes_floats: bool) -> Dimension | None:
    if not (match := sweeps.RANGE.fullmatch(text.strip())):
        return None
    low, high, step = (part and units.decimal(part) for part in match.groups())
    assert isinstance(low, Decimal) and isinstance(high, Decimal)
    if high <= low or (step is not None and not (isinstance(step, Decimal) and step > 0)):
        raise InputError(
            f"The range {name}={shorten(text)} is empty. Write LOW..HIGH, with LOW the less."
        )
    if not isinstance(step, Decimal):
        is_whole = not takes_floats and "." not in match[1] + match[2] and low % 1 == high % 1 == 0
        step = Decimal(1) if is_whole else Decimal(1).scaleb((high - low).adjusted() - _DIGITS)
    return Dimension(name, int((high - low) / step) + 1, low, step)


def _as_text(given: Any, parameter: Parameter) -> Any:
    """Python's ways to write a range, as they are typed."""
    if isinstance(given, range) and len(given) > 1:
        return f"{min(given)}..{max(given)}..{abs(given.step)}"
    is_pair = isinstance(given, tuple) and len(given) == 2 and not parameter.is_list
    if is_pair and all(isinstance(each, int | float) for each in given):
        return f"{given[0]}..{given[1]}"
    return given


def _pieces(given: Any, parameter: Parameter, files: Files) -> list[str | Dimension]:
    """Empty for a single value."""
    name = parameter.name
    if isinstance(given, list) or (isinstance(given, str) and "," in given):
        choices = (
            list(dict.fromkeys(sweeps.expand_text(given, parameter)))
            if isinstance(given, str)
            else given
        )
        if not choices:
            raise InputError(f"{name} has no values. Give at least one.")
        return [Dimension(name, len(choices), choices=choices)]
    fields = (
        re.split(r"([:+])" if parameter.is_list else "(:)", given) if isinstance(given, str) else []
    )
    ranged = [place for place, field in enumerate(fields) if sweeps.RANGE.fullmatch(field.strip())]
    first = fields[0].partition("..")[0] if ranged == [0] and len(fields) == 1 else None
    takes_floats = first is not None and isinstance(
        sweeps.one_value(first, parameter, files), float
    )
    names = {place: name if len(ranged) == 1 else f"{name}[{n}]" for n, place in enumerate(ranged)}
    return (
        [
            _numbers(names.get(place, ""), field, takes_floats) or field
            for place, field in enumerate(fields)
        ]
        if ranged
        else []
    )


def space_of(experiment: Experiment, parameters: Mapping[str, Any], files: Files) -> Space:
    """`LOW..HIGH` is whole numbers, unless the parameter or an end is a float."""
    space = Space([], {}, {}, [])
    for name, original in parameters.items():
        parameter = sweeps.parameter_named(experiment, name)
        given = _as_text(original, parameter)
        listed = given if isinstance(given, list) else [given]
        space.words.append(
            f"{name}={','.join(getattr(v, '__name__', None) or units.as_text(v) for v in listed)}"
        )
        if not (pieces := _pieces(given, parameter, files)):
            space.fixed[name] = given
        for piece in pieces:
            space.patterns.setdefault(name, []).append(
                piece if isinstance(piece, str) else len(space.dimensions)
            )
            if isinstance(piece, Dimension):
                space.dimensions.append(piece)
    if not 1 <= len(space.dimensions) <= MAX_DIMENSIONS:
        raise InputError(
            f"Give 1 to {MAX_DIMENSIONS} ranges, such as name=0..100, or lists such as name=a,b,c."
        )
    for end in (0.0, 1.0):  # a value that the parameter cannot take is refused before any work
        for name, value in space.row(space.point_at([end] * len(space.dimensions))).items():
            sweeps.one_value(value, sweeps.parameter_named(experiment, name), files)
    return space
