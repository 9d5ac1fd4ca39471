"""The axes of a sweep, in the one order that tables and charts share."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from playout.results.store import columns
from playout.support import units
from playout.support.terms import Term


@dataclass(frozen=True, eq=False)
class Axis:
    """A swept parameter. `hold:10..35` counts as numeric."""

    name: str
    label: str
    values: Sequence[Any]  # by cell: numbers if numeric, else text
    is_numeric: bool

    @cached_property
    def levels(self) -> list[Any]:
        """Numbers rise. Text stays in the order in which it was given."""
        return sorted(set(self.values)) if self.is_numeric else list(dict.fromkeys(self.values))

    @cached_property
    def places(self) -> list[int]:
        """By cell, the number of its level."""
        found = {level: place for place, level in enumerate(self.levels)}
        return [found[value] for value in self.values]

    @cached_property
    def texts(self) -> list[str]:
        return [units.as_text(level) for level in self.levels]


def _stem_and_number(value: Any) -> tuple[str, float] | None:
    """The stem and the number of a number, or of a term that ends in one."""
    *stem, last = Term.of(value).parts if isinstance(value, str) else [columns.unwrapped(value)]
    is_number = type(last) in (int, float) and math.isfinite(last)
    return (Term(*stem), last) if is_number else None


def axis(name: str, values: Sequence[Any]) -> Axis:
    distinct = {id(value): value for value in values}  # a sweep repeats the same few objects
    pairs = {key: _stem_and_number(value) for key, value in distinct.items()}
    split = [pair for value in values if (pair := pairs[id(value)])]
    stems = {stem for stem, _ in split}
    if len(split) < len(values) or len(stems) > 1:
        return Axis(name, name, [units.as_text(value) for value in values], False)
    label = f"N in {name}={stem}:N" if (stem := stems.pop()) else name
    return Axis(name, label, [number for _, number in split], True)


def axes_of(cells: Sequence[Mapping[str, Any]]) -> list[Axis]:
    return [axis(name, [cell[name] for cell in cells]) for name in columns.varying(cells)]


def combinations(axes: Sequence[Axis]) -> int:
    return math.prod(len(each.levels) for each in axes)


def is_grid(axes: Sequence[Axis]) -> bool:
    """Whether the cells fill over a third of all combinations. If not, they are scattered."""
    return not axes or 3 * len(axes[0].values) > combinations(axes)


def order(cells: Sequence[Mapping[str, Any]]) -> list[int]:
    """The cells of a full grid go along its axes. Any others stay as they were listed."""
    axes, numbers = axes_of(cells), range(len(cells))
    if combinations(axes) != len(cells):
        return list(numbers)
    return sorted(numbers, key=lambda cell: [each.places[cell] for each in axes])


def spread(items: Sequence[Any], most: int) -> list[Any]:
    """The first, the last and some evenly between."""
    return [items[n] for n in sorted({n * (len(items) - 1) // (most - 1) for n in range(most)})]
