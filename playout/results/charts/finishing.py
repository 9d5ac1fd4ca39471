"""What happens to a chart once it is drawn: reference lines, and the way to its reader."""

import threading
from collections.abc import Sequence
from typing import Any

from playout.errors import InputError
from playout.results.charts import canvas
from playout.results.charts.sheet import Sheet
from playout.support import units
from playout.support.hints import FilePath

_MOST_REFERENCES = 10
_LOOK: dict[str, Any] = {"color": "#333333", "linestyle": (0, (5, 2, 1, 2)), "linewidth": 1}


def checked_references(given: Any) -> list[float]:
    """Read one number or several, as in 0.5, "50%", "0.45,0.55" or a list."""
    if given is None:
        return []
    if isinstance(given, str):
        given = given.split(",")
    values = list(given) if hasattr(given, "__iter__") else [given]
    if len(values) > _MOST_REFERENCES:
        raise InputError(f"A chart takes at most {_MOST_REFERENCES} reference lines.")
    return [units.share("A reference", each, -canvas.LARGEST, canvas.LARGEST) for each in values]


def draw_references(sheet: Sheet, values: Sequence[float]) -> None:
    """Draw a line across every panel at each value of the metric, and write the value on it."""
    for axes in sheet.panels:
        for value in values:
            words = {"size": 8, "color": _LOOK["color"], "textcoords": "offset points"}
            if sheet.values == "y":
                axes.set_autoscaley_on(True)
                axes.axhline(value, **_LOOK)
                place: Any = (1, value), (-2, 2), axes.get_yaxis_transform()
                words |= {"ha": "right", "va": "bottom"}
            else:
                axes.axvline(value, **_LOOK)
                place = (value, 1), (3, -1), axes.get_xaxis_transform()
                words |= {"ha": "left", "va": "top"}
            axes.annotate(f"{value:g}", *place, gid=canvas.OPTIONAL, **words)


def deliver(sheet: Sheet, out: FilePath | None) -> Any:
    """Save the chart's figure, or else hand it to pyplot so that `plt.show()` shows it.

    A figure that is saved stays out of pyplot, which would keep all that a loop draws. So does one
    of another thread, where no window may open.
    """
    figure = canvas.figure_of(sheet.panels[0])
    if out is not None:
        canvas.save(figure, out)
    elif not sheet.lent and threading.current_thread() is threading.main_thread():
        from matplotlib import pyplot

        pyplot.figure(FigureClass=lambda **_: figure)  # type: ignore[arg-type]
    return figure
