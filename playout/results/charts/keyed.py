"""Charts of a whole series, label or dict. Its keys are laid out like one more parameter."""

import contextlib
from collections.abc import Sequence

from playout.errors import InputError
from playout.results.charts import layout
from playout.results.charts.canvas import COLOURS, MOST_CELLS, MOST_PANELS
from playout.results.charts.layout import ChartLayout, Wishes
from playout.results.charts.points import Points, means_of
from playout.results.display import families, sweep
from playout.results.display.sweep import Axis
from playout.results.store.folder import Folder

_MOST_POINTS = 200_000


def _some(cells: Sequence[int]) -> tuple[list[int], str]:
    few = sweep.spread(cells, MOST_CELLS)
    note = f" Showing {len(few)} of {len(cells):,} cells; --where chooses."
    return few, note if len(few) < len(cells) else ""


def _series(
    folder: Folder, name: str, cells: Sequence[int], kind: str | None, wishes: Wishes
) -> tuple[Points, ChartLayout]:
    metrics, note = families.named(folder, name), ""
    axes = sweep.axes_of([folder.values[cell] for cell in cells])
    is_free, is_large = not kind and not any(wishes), len(cells) * len(metrics) > _MOST_POINTS
    colours = [len(a.levels) for a in axes if a.is_numeric or len(a.levels) <= len(COLOURS)]
    panels = sweep.combinations(axes) // max(colours, default=1)
    if by_cell := is_free and (is_large or panels > MOST_PANELS or not sweep.is_grid(axes)):
        cells, note = _some(cells)
    elif is_large:
        raise InputError(
            f"{name} has over {_MOST_POINTS:,} means in these cells. Keep fewer with --where."
        )
    points = means_of(folder, metrics, cells, family=name, note=note, by_cell=by_cell)
    assert points.key is not None
    points.key = Axis(name, f"index in {name}", [int(key) for key in points.key.values], True)
    if name not in wishes and wishes.x is None and kind in (None, "line", "heatmap"):
        wishes = wishes._replace(x=name)
    return points, layout.choose(points, kind, wishes)


def _labels(
    folder: Folder, name: str, cells: Sequence[int], kind: str | None, wishes: Wishes
) -> tuple[Points, ChartLayout]:
    """Bars for a few cells. Over a sweep, each label gets a line."""
    metrics, note = families.named(folder, name), ""
    axes = sweep.axes_of([folder.values[cell] for cell in cells])
    if kind is None and not any(wishes):
        if len(cells) > MOST_CELLS and sweep.is_grid(axes):
            with contextlib.suppress(InputError):  # too many panels
                return _labels(folder, name, cells, "line", wishes)
        kind = "bars"
    most = families.MOST_KEYS
    if kind == "bars":
        cells, note = _some(cells)
        most = min(most, layout.MOST_BARS // len(cells))
    if kind not in ("bars", "heatmap") and name not in wishes and not wishes.y:
        wishes = wishes._replace(facet=name) if wishes.colour else wishes._replace(colour=name)
    shown = families.leading(
        folder, metrics, cells, len(COLOURS) if wishes.colour == name else most
    )
    if len(shown) < len(metrics):
        note += f" Showing the {len(shown)} largest of {len(metrics):,}."
    quantity = f"share of {name}" if families.is_label(folder, name) else None
    by_cell = kind == "bars" and len(axes) > 1 and not any(wishes)
    points = means_of(
        folder, shown, cells, family=name, quantity=quantity, note=note, by_cell=by_cell
    )
    if kind == "bars" and points.axes and not any(wishes):
        wishes = Wishes(colour=points.axes[0].name)
    return points, layout.choose(points, kind, wishes)


def arrange(
    folder: Folder, name: str, cells: Sequence[int], kind: str | None, wishes: Wishes
) -> tuple[Points, ChartLayout]:
    """The points and the layout for a metric, or for all that a result gives."""
    if name in folder.metrics:
        points = means_of(folder, [name], cells)
        return points, layout.choose(points, kind, wishes)
    how = _series if families.is_curve(folder, name) else _labels
    return how(folder, name, cells, kind, wishes)
