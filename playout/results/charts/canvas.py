"""What all charts share: the figure, the colours, and safe text."""

import contextlib
import io
import itertools
import os
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps, get_backend
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from playout.errors import InputError, printable, shorten, worded
from playout.results.charts import sheet
from playout.support import disk
from playout.support.paths import local_path

# Okabe and Ito's palette for colour-blind readers, without its yellow. Markers differ as well.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "osD^vP*X"
COLOUR_MAP = "viridis"
RAMP = ListedColormap(colormaps[COLOUR_MAP](np.linspace(0, 0.88)))  # its yellow is too faint a line
FORMATS = ("png", "svg", "pdf")
MOST_CELLS, MOST_PANELS = 6, 24
LARGEST = 1e100  # that can be drawn
OPTIONAL = "optional"  # the id of a text that may go where it would touch another
_MOST_TICKS = 14
_NOTE: dict[str, Any] = {"fontsize": 9, "color": "#555555"}


class Chart(Figure):
    """A figure that shows itself in a notebook, and only once."""

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        """Leave pyplot when shown as a cell's value, or it would show the figure again."""
        if self.canvas.manager and "inline" in get_backend():
            from matplotlib import pyplot

            pyplot.close(self)
        return {}

    def _repr_png_(self) -> bytes:
        return encode(self, "png")


def literal(text: object, limit: int = 60) -> str:
    """Text that matplotlib will not read as mathematics."""
    return shorten(printable(str(text)), limit).replace("$", r"\$")


def tick(text: str, limit: int) -> str:
    """Cut in the middle, since long names often differ only at their ends."""
    half = (limit - 3) // 2
    return literal(text if len(text) <= limit else f"{text[:half]}...{text[-half:]}", limit)


def colour(number: int) -> str:
    """Colours that the user's axes hold already come last, so that two runs can share them."""
    taken = sheet.current().taken
    return sorted(COLOURS, key=lambda each: each.lower() in taken)[number % len(COLOURS)]


def style(number: int) -> dict[str, Any]:
    return {"color": colour(number), "marker": MARKERS[number % len(MARKERS)]}


def _new_figure(title: str, width: float, height: float) -> Chart:
    figure = Chart(figsize=(width, height), layout="constrained")
    figure.suptitle(textwrap.fill(literal(title, 140), 64), fontweight="bold", fontsize=12)
    return figure


def _wrapped(note: str, width: int = 84) -> str:
    return textwrap.fill(literal(worded(note.strip()), 500), width)


def _inches(axes: Any) -> float:
    return float(axes.bbox.width / axes.figure.dpi)


def _borrowed(title: str, x: str, y: str, names: Sequence[str], note: str) -> list[Any]:
    """Label the user's axes, and leave their figure and their style alone."""
    panels = sheet.current().borrow(len(names))
    for number, (axes, name) in enumerate(zip(panels, names, strict=True)):
        width = max(int(13 * _inches(axes)), 20)
        lines = [name] if number else [title, note, name]
        axes.set_title("\n".join(_wrapped(line, width) for line in lines if line.strip()), size=9)
        axes.set(xlabel=literal(x), ylabel=literal(y))
    return panels


def _dress(axes: Any) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e6e6e6")
    axes.set_axisbelow(True)
    axes.ticklabel_format(scilimits=(-4, 7))


def new_axes(
    title: str, x: str, y: str, *, note: str = "", height: float = 4.2, values: str = "y"
) -> Any:
    """Begin a chart of one panel. `values` names the axis along which it shows the metric."""
    drawn = sheet.current()
    drawn.values = values
    if drawn.lent:
        drawn.panels = _borrowed(title, x, y, [""], note)
        return drawn.panels[0]
    axes = _new_figure(title, 6.8, height).add_subplot()
    drawn.panels = [axes]
    if note:
        axes.set_title(_wrapped(note), **_NOTE)
    axes.set_xlabel(literal(x), fontsize=11)
    axes.set_ylabel(textwrap.fill(literal(y), int(9 * height)), fontsize=11)
    _dress(axes)
    return axes


def _across(panels: int) -> int:
    return 2 if panels in (2, 4) else 3 if panels <= 9 else 4


def panel_size(panels: int) -> tuple[float, float]:
    """About how many inches each of so many heat maps has inside its axes."""
    return (4.9, 3.8) if panels == 1 else (2.5 if _across(panels) == 2 else 1.9, 1.7)


def new_panels(
    title: str,
    x: str,
    y: str,
    names: Sequence[str],
    *,
    note: str = "",
    height: float = 4.2,
    share: str = "xy",
    stacked: bool = False,
) -> list[Any]:
    """Axes under one title, one for each name. `height` is that of a chart with only one."""
    if len(names) == 1:
        return [new_axes(title, x, y, note=f"{names[0]} {note}", height=height)]
    if (drawn := sheet.current()).lent:
        drawn.panels = _borrowed(title, x, y, names, note)
        return drawn.panels
    across = 1 if stacked else _across(len(names))
    down = -(-len(names) // across)
    size = (
        max(6.8, 2.3 * across + 1.2),
        1.7 + down * (1.3 if stacked else 2.8 if down == 1 else 2.2),
    )
    body: Any = _new_figure(title, *size).subfigures()  # its title is the note
    for write, text in ((body.supxlabel, x), (body.supylabel, y)):
        if text:
            write(literal(text), fontsize=11)
    if note:
        body.suptitle(_wrapped(note), **_NOTE)
    grid = list(body.subplots(down, across, sharex="x" in share, sharey="y" in share).flat)
    for place in range(len(names), len(grid)):
        grid[place].remove()
        grid[place - across].tick_params(labelbottom=True)
    for axes, name in zip(grid, names, strict=False):
        lines = literal(name, 120).split(", ")
        axes.set_title("\n".join(textwrap.fill(line, 26) for line in lines), fontsize=9)
        axes.tick_params(labelsize=9)
        _dress(axes)
    drawn.panels = grid[: len(names)]
    return drawn.panels


def figure_of(axes: Any) -> Any:
    """The whole chart, also of a panel."""
    return axes.figure.figure


def cross_out(axes: Any, x: Any, y: Any, size: float = 36, colour: Any = "black") -> None:
    """Mark thin samples."""
    if len(x):
        size = size if len(x) <= 60 else min(size, 6)
        look = {"marker": "x", "color": colour, "linewidths": 0.8 if size > 6 else 0.4}
        axes.scatter(x, y, size, rasterized=len(x) > 170, zorder=4, **look)


def label_levels(axis: Any, texts: Sequence[str]) -> None:
    """Put the levels' labels on an axis on which level n is at n."""
    places = range(0, len(texts), -(-len(texts) // _MOST_TICKS))
    rounded = (f"{float(t):.5g}" if re.fullmatch(r"-?\d*\.\d{6,}", t) else t for t in texts)
    labels = [tick(text, 20) for text in rounded]
    axis.set_ticks(places, [labels[place] for place in places])


def _collide(first: Any, second: Any) -> bool:
    return bool(first.get_window_extent().padded(2).overlaps(second.get_window_extent()))


def untangle(figure: Any) -> None:
    """Turn tick labels that would touch, and drop the names of points that would."""
    with quietly():
        figure.draw_without_rendering()
        for axes in sheet.current().lent or figure.axes:
            ticks = [label for label in axes.get_xticklabels() if label.get_text()]
            if any(itertools.starmap(_collide, itertools.pairwise(ticks))):
                is_tight = axes.bbox.width / len(ticks) < 0.26 * figure.dpi
                for label in ticks:
                    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
                    label.set(**{"rotation": 90} if is_tight else slant)
            kept: list[Any] = []
            for name in [text for text in axes.texts if text.get_gid() == OPTIONAL]:
                if any(_collide(name, other) for other in kept):
                    name.remove()
                else:
                    kept.append(name)


def whole_ticks(axis: Any, values: Any) -> None:
    if all(float(value).is_integer() for value in values):
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def legend(axes: Any, handles: Sequence[Any], names: Sequence[str]) -> None:
    """Put it under the chart, where it hides nothing, or within axes that are the user's."""
    across = max(min(len(names), 66 // (max(map(len, names)) + 6)), 1)
    labels = [f" {literal(name)}" for name in names]  # matplotlib would hide a leading underscore
    if sheet.current().lent:
        axes.legend(handles, labels, fontsize=8)
    else:
        below = {"loc": "outside lower center", "ncols": across, "frameon": False}
        figure_of(axes).legend(handles, labels, **below)


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def encode(figure: Any, kind: str) -> bytes:
    with quietly():
        figure.savefig(buffer := io.BytesIO(), format=kind, dpi=150)
    return buffer.getvalue()


def file_format(path: str | os.PathLike[str]) -> str:
    if (kind := local_path(path).suffix[1:].lower()) not in FORMATS:
        raise InputError(f"{path} must end in .png, .svg or .pdf. Only a path can be a .gif.")
    return kind


def save(figure: Any, path: str | os.PathLike[str]) -> None:
    disk.save(path, encode(figure, file_format(path)))
