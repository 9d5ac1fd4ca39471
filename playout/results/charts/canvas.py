"""What all charts share: the figure, the colours, and safe text."""

import io
import os
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from playout.errors import InputError, printable, shorten
from playout.support import disk
from playout.support.paths import local_path

# Okabe and Ito's palette for colour-blind readers, without its yellow. Markers differ as well.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "osD^vP*X"
COLOUR_MAP = "viridis"
FORMATS = ("png", "svg", "pdf")


class Chart(Figure):
    """A figure that shows itself in a notebook without pyplot."""

    def _repr_png_(self) -> bytes:
        return encode(self, "png")


def literal(text: object, limit: int = 60) -> str:
    """Text that matplotlib will not read as mathematics."""
    return shorten(printable(str(text)), limit).replace("$", r"\$")


def style(number: int) -> dict[str, Any]:
    return {"color": COLOURS[number % len(COLOURS)], "marker": MARKERS[number % len(MARKERS)]}


def new_axes(title: str, x: str, y: str, *, note: str = "", height: float = 4.2) -> Any:
    axes = Chart(figsize=(6.8, height), layout="constrained").add_subplot()
    axes.figure.suptitle(textwrap.fill(literal(title, 140), 64), fontweight="bold", fontsize=12)
    if note:
        axes.set_title(textwrap.fill(literal(note.strip(), 500), 84), fontsize=9, color="#555555")
    axes.set_xlabel(literal(x), fontsize=11)
    axes.set_ylabel(literal(y), fontsize=11)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e6e6e6")
    axes.set_axisbelow(True)
    return axes


def whole_ticks(axis: Any, values: Any) -> None:
    if all(float(value).is_integer() for value in values):
        axis.set_major_locator(MaxNLocator(integer=True))


def legend(axes: Any, handles: Sequence[Any], names: Sequence[str]) -> None:
    """Under the chart, where it hides nothing."""
    across = max(min(len(names), 66 // (max(map(len, names)) + 6)), 1)
    labels = [f" {literal(name)}" for name in names]  # matplotlib would hide a leading underscore
    axes.figure.legend(handles, labels, loc="outside lower center", ncols=across, frameon=False)


def encode(figure: Any, kind: str) -> bytes:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer := io.BytesIO(), format=kind, dpi=150)
    return buffer.getvalue()


def file_format(path: str | os.PathLike[str]) -> str:
    if (kind := local_path(path).suffix[1:].lower()) not in FORMATS:
        raise InputError(f"{path} must end in .png, .svg or .pdf.")
    return kind


def save(figure: Any, path: str | os.PathLike[str]) -> None:
    disk.save(path, encode(figure, file_format(path)))
