"""Charts of the steps of one trial of a user's code: over time, or as a path that can move."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from playout.errors import InputError, unknown
from playout.results.charts import canvas
from playout.support import units

_MOST_SERIES, _MOST_TRACKS = 8, 100
_FRAMES, _FRAME_MS, _LAST_FRAME_MS = 100, 50, 1500


def _numeric(events: pl.DataFrame) -> list[str]:
    return [n for n, kind in events.schema.items() if kind.is_numeric() or kind == pl.Boolean]


def _checked(name: str, role: str, names: Sequence[str]) -> str:
    if name not in names:
        raise unknown(f"traced value for --{role}:", name, names)
    return name


def _floats(column: pl.Series) -> Any:
    return column.cast(pl.Float64).to_numpy()


def _tracks(events: pl.DataFrame, colour: str | None) -> dict[str, pl.DataFrame]:
    """The steps of each thing that `colour` tells apart."""
    if colour is None:
        return {"": events}
    if events[_checked(colour, "colour", events.columns)].n_unique() > _MOST_TRACKS:
        raise InputError(f"{colour} has over {_MOST_TRACKS} values. Colour by what names a thing.")
    parts = events.partition_by(colour, maintain_order=True)
    return {units.assignments({colour: part[colour][0]}): part for part in parts}


def _explain(axes: Any, handles: Sequence[Any], names: Sequence[str]) -> None:
    if 1 < len(names) <= len(canvas.COLOURS):  # past which colours repeat
        canvas.legend(axes, handles, names)


def trace(
    events: pl.DataFrame, title: str, x: str | None, y: str | None, colour: str | None
) -> Any:
    """A panel for each traced number, since their scales may differ."""
    numeric = _numeric(events)
    time = _checked(x, "x", numeric) if x else events.columns[0]
    series = [_checked(y, "y", numeric)] if y else [n for n in numeric if n not in (time, colour)]
    if time not in numeric or not series:
        series, time = series or numeric, "step number"
        events = events.with_row_index(time)
    if not series:
        raise InputError("That trial traced no numbers. `playout replay` lists its steps.")
    note = ""
    if len(series) > _MOST_SERIES:
        note = f"Showing {_MOST_SERIES} of {len(series)} values; --y chooses one."
        series = series[:_MOST_SERIES]
    tracks, names = _tracks(events, colour), [""] * len(series)
    panels = canvas.new_panels(title, time, "", names, note=note, share="x", stacked=True)
    for axes, name in zip(panels, series, strict=True):
        lines = []
        drawing = "default" if events[name].dtype.is_float() else "steps-post"
        for number, track in enumerate(tracks.values()):
            known, look = track.drop_nulls([time, name]), canvas.style(number)
            size = 3 if len(known) <= 60 else 0
            lines += axes.plot(
                *map(_floats, known[[time, name]]), ds=drawing, lw=1.2, ms=size, **look
            )
        axes.set_ylabel(canvas.literal(name, 16))
        for axis, column in ((axes.xaxis, time), (axes.yaxis, name)):
            if not events[column].dtype.is_float():
                canvas.whole_ticks(axis, [0])
    _explain(panels[0], lines, list(tracks))
    return canvas.figure_of(panels[0])


class Path:
    """y against x. By default those are the values so named, or else the first two after time."""

    def __init__(
        self, events: pl.DataFrame, title: str, x: str | None, y: str | None, colour: str | None
    ) -> None:
        numeric = _numeric(events)
        x = x or ("x" if "x" in numeric and y != "x" else None)
        y = y or ("y" if "y" in numeric and x != "y" else None)
        free = [name for name in numeric if name not in (x, y, colour)]
        if len(free) < (wanted := [x, y].count(None)):
            raise InputError("A path needs two numbers a step, as in playout.trace(x=x, y=y).")
        if len(free) > wanted:
            del free[0]  # which is time
        x, y = _checked(x or free.pop(0), "x", numeric), _checked(y or free.pop(0), "y", numeric)
        steps = events.drop_nulls([x, y])
        if steps.is_empty():
            raise InputError(f"No step has both {x} and {y}. Trace them in one call.")
        first = steps[:, 0]
        is_clock = first.dtype.is_numeric() and first.is_finite().all(ignore_nulls=False)
        is_clock = is_clock and first.is_sorted() and first[0] < first[-1]
        clock = first.cast(pl.Float64) if is_clock else pl.int_range(len(steps), eager=True)
        tracks = _tracks(steps.with_columns(clock.alias("#clock")), colour)
        self._times = np.linspace(clock[0], clock[-1], min(_FRAMES, len(steps)))
        self._tracks = [[_floats(t[name]) for name in ("#clock", x, y)] for t in tracks.values()]

        axes = canvas.new_axes(title, x, y, note="A dot marks where a path ends.", height=5.4)
        self._lines = []
        for number, (_, xs, ys) in enumerate(self._tracks):
            look = canvas.style(number) | {"marker": "o"}
            self._lines += axes.plot(xs, ys, linewidth=1.1, markersize=9, markevery=[-1], **look)
        width, height = axes.dataLim.size
        if height / 4 < width < 4 * height:  # then the two probably share a unit
            axes.set_aspect("equal")
        _explain(axes, self._lines, list(tracks))
        self.figure, self._axes = axes.figure, axes

    def gif(self) -> bytes:
        """The path as it grows. Only the lines are drawn anew for each frame."""
        screen: Any = FigureCanvasAgg(self.figure)
        lines, frames = self._lines, []
        with canvas.quietly():
            for line in lines:
                line.set_animated(True)
            screen.draw()
        background = screen.copy_from_bbox(self.figure.bbox)
        for time in self._times:
            screen.restore_region(background)
            for line, (clock, xs, ys) in zip(lines, self._tracks, strict=True):
                if count := clock.searchsorted(time, "right"):
                    line.set_data(xs[:count], ys[:count])
                    self._axes.draw_artist(line)
            frames.append(self._image(screen).quantize(255, Image.Quantize.FASTOCTREE))
        for line in lines:
            line.set_animated(False)
        durations = [_FRAME_MS] * (len(frames) - 1) + [_LAST_FRAME_MS]
        buffer = io.BytesIO()
        frames[0].save(
            buffer, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0
        )
        return buffer.getvalue()

    @staticmethod
    def _image(screen: Any) -> Image.Image:
        return Image.fromarray(np.asarray(screen.buffer_rgba())).convert("RGB")
