"""Which kind of chart suits a sweep, and which parameter goes across, into colours or panels."""

import contextlib
from collections.abc import Sequence
from typing import NamedTuple

from playout.errors import InputError, unknown
from playout.results.charts.canvas import COLOURS, MOST_PANELS
from playout.results.charts.points import Points
from playout.results.display import sweep
from playout.results.display.sweep import Axis

MOST_BARS = 40
_FEW_CELLS = 12  # which read better as bars than as a scatter
_MOST_PIXELS = 10**6


class Wishes(NamedTuple):
    """The user's choices, by the names of parameters."""

    x: str | None = None
    y: str | None = None
    colour: str | None = None
    facet: str | None = None


class ChartLayout(NamedTuple):
    kind: str
    x: Axis | None = None
    y: Axis | None = None
    colour: Axis | None = None
    facets: Sequence[Axis] = ()


_TAKES = {
    "bars": ("colour",),
    "line": ("x", "colour", "facet"),
    "heatmap": ("x", "y", "facet"),
    "scatter": ("x", "colour"),
}
KINDS = tuple(_TAKES)


def _size(axis: Axis) -> int:
    return len(axis.levels)


def _can_colour(axis: Axis) -> bool:
    return axis.is_numeric or _size(axis) <= len(COLOURS)


def _wished(axes: Sequence[Axis], wishes: Wishes) -> dict[str, Axis]:
    by_name, found = {axis.name: axis for axis in axes}, {}
    for role, name in wishes._asdict().items():
        if name is None:
            continue
        if not axes:
            raise InputError(f"--{role} needs a sweep, and the chart has only one cell.")
        if name not in by_name:
            raise unknown(f"swept parameter for --{role}:", name, by_name)
        if wishes.count(name) > 1:
            raise InputError(f"{name} can have only one of --x, --y, --colour and --facet.")
        found[role] = by_name[name]
    if "colour" in found and not _can_colour(found["colour"]):
        raise InputError(
            f"{wishes.colour} has over {len(COLOURS)} values, too many to tell by colour. "
            "Give it to --x or --facet, or keep some with --where."
        )
    return found


def _suitable(axes: Sequence[Axis], cells: int, wished: dict[str, Axis]) -> str:
    if "y" in wished:
        return "heatmap"
    if not sweep.is_grid(axes) and "facet" not in wished:
        return "scatter" if wished or cells > _FEW_CELLS else "bars"
    free = sorted((axis for axis in axes if axis is not wished.get("facet")), key=_size)[::-1]
    if "x" in wished:
        return "line"
    if wished:
        if "colour" not in wished and len(free) == 2 and _size(free[1]) > len(COLOURS):
            return "heatmap"
        return "line" if len(axes) > 1 or "facet" in wished else "bars"
    if cells <= 3:
        return "bars"
    if len(axes) == 1:
        return "line" if axes[0].is_numeric else "bars"
    return "heatmap" if len(axes) == 2 or _size(free[1]) > len(COLOURS) else "line"


def _facets(free: Sequence[Axis], wished: dict[str, Axis]) -> list[Axis]:
    """Every parameter that is left gets panels: a chart never averages over one."""
    facets = [wished["facet"], *free] if "facet" in wished else list(free)
    if (count := len(set(zip(*(axis.places for axis in facets), strict=True)))) > MOST_PANELS:
        raise InputError(
            f"{', '.join(axis.name for axis in facets)} would need {count:,} panels, and a chart "
            f"has at most {MOST_PANELS}. Keep fewer cells with --where, or try --kind scatter."
        )
    return facets


def _take(free: list[Axis], candidates: Sequence[Axis]) -> Axis | None:
    if not candidates:
        return None
    free.remove(candidates[0])
    return candidates[0]


def _line(free: list[Axis], wished: dict[str, Axis]) -> ChartLayout:
    """Across goes the number with the most values, and the next largest gets the colours."""
    ranked = sorted(
        free, key=lambda axis: (not (axis.is_numeric and _size(axis) > 2), -_size(axis))
    )
    if (x := wished.get("x") or _take(free, ranked)) is None:
        raise InputError("A line chart needs a swept parameter to go across. Try --kind bars.")
    ranked = sorted(filter(_can_colour, free), key=_size, reverse=True)
    colour = wished.get("colour") or _take(free, ranked)
    return ChartLayout("line", x, None, colour, _facets(free, wished))


def _heatmap(free: list[Axis], wished: dict[str, Axis]) -> ChartLayout:
    """Lay out a heat map. The earlier of the two largest goes down, as in the summary."""
    largest = sorted(free, key=_size, reverse=True)[: 2 - len(wished.keys() & {"x", "y"})]
    y = wished.get("y") or _take(free, [axis for axis in free if axis in largest])
    x = wished.get("x") or _take(free, [axis for axis in free if axis in largest])
    if x is None or y is None or _size(x) * _size(y) > _MOST_PIXELS:
        raise InputError(
            f"A heat map needs two swept parameters, with at most {_MOST_PIXELS:,} pairs of "
            "values. Try bars, line or scatter."
        )
    return ChartLayout("heatmap", x, y, None, _facets(free, wished))


def choose(points: Points, kind: str | None, wishes: Wishes) -> ChartLayout:
    axes = [*filter(None, [points.key]), *points.axes]
    wished = _wished(axes, wishes)
    if kind is None and not wished:  # then there is always a chart
        for each in (_suitable(axes, len(points), wished), "heatmap", "scatter"):
            with contextlib.suppress(InputError):
                return choose(points, each, wishes)
        kind = "bars"
    kind = kind or _suitable(axes, len(points), wished)
    if refused := [role for role in wished if role not in _TAKES[kind]]:
        options = ", ".join(f"--{each}" for each in _TAKES[kind])
        raise InputError(f"A {kind} chart takes no --{refused[0]}, only {options}.")
    free = [axis for axis in axes if axis not in wished.values()]
    if kind == "line":
        return _line(free, wished)
    if kind == "heatmap":
        return _heatmap(free, wished)
    if kind == "bars":
        return ChartLayout(kind, colour=wished.get("colour"))
    few = [axis for axis in free if not axis.is_numeric and _can_colour(axis)]
    panels = [wished["x"]] if "x" in wished else free
    if not 0 < len(panels) <= MOST_PANELS:
        raise InputError(f"A scatter needs 1 to {MOST_PANELS} swept parameters. Name one with --x.")
    return ChartLayout(kind, colour=wished.get("colour") or next(iter(few), None), facets=panels)
