"""What a chart is drawn on: a figure of its own, or axes that the user lends it."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex

from playout.errors import InputError, shorten


@dataclass
class Sheet:
    """The chart that is being drawn."""

    lent: list[Axes] = field(default_factory=list)
    taken: set[str] = field(default_factory=set)  # the colours that were on those axes before
    panels: list[Any] = field(default_factory=list)  # the axes that the chart has drawn on
    values: str = "y"  # the axis along which it shows the metric

    def borrow(self, count: int) -> list[Any]:
        """Give the lent axes to a chart with so many panels."""
        if count != len(self.lent):
            raise InputError(
                f"This chart has {count} panel{'s' * (count > 1)}, and ax has {len(self.lent)}. "
                "Give as many axes, as from plt.subplots, or leave out ax."
            )
        return self.lent


_current: ContextVar[Sheet | None] = ContextVar("sheet", default=None)


def current() -> Sheet:
    return _current.get() or Sheet()


def _colours_on(axes: Axes) -> set[str]:
    colours = [line.get_color() for line in axes.lines]
    colours += [patch.get_facecolor() for patch in axes.patches]
    return set(map(to_hex, colours))


@contextlib.contextmanager
def opened(ax: Any = None) -> Iterator[Sheet]:
    """Within this, a chart goes onto `ax`, which is one Axes or several, or else a new figure."""
    lent = [] if ax is None else list(np.ravel(np.array(ax, object)))
    if ax is not None and not (lent and all(isinstance(each, Axes) for each in lent)):
        raise InputError(
            f"ax takes Matplotlib axes, as from plt.subplots(), not {shorten(repr(ax))}."
        )
    token = _current.set(sheet := Sheet(lent, set().union(*map(_colours_on, lent))))
    try:
        yield sheet
    finally:
        _current.reset(token)
