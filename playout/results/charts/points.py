"""The means that a chart shows, each with its place on every axis."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from playout.results.display import sweep
from playout.results.display.sweep import Axis
from playout.results.stats import intervals
from playout.results.stats.intervals import Estimate
from playout.results.store import columns
from playout.results.store.folder import Folder
from playout.support import units


class Points:
    """Estimates, each with the `values` of the parameters that place it, and with its cell."""

    def __init__(
        self,
        estimates: Sequence[Estimate],
        values: Sequence[Mapping[str, Any]],
        cells: Sequence[int],
        *,
        quantity: str,
        title: str,
        level: float,
    ) -> None:
        self.estimates, self.values, self.cells = estimates, values, np.array(cells)
        self.quantity, self.title, self.level = quantity, title, intervals.percent(level)
        table = np.array([(e.mean, e.low, e.high) for e in self.estimates], float)
        self.mean, self.low, self.high = np.where(np.isfinite(table), table, np.nan).T
        self.errors = np.nan_to_num([self.mean - self.low, self.high - self.mean]).clip(0)
        self.thin = np.isfinite(self.mean) & [bool(e.caveat) for e in self.estimates]
        self.axes = sweep.axes_of(values)
        self.key: Axis | None = None
        self.note, self.noun = "", "cell"  # the noun is what a note calls a point
        self.has_missing = self.is_partial = False

    def __len__(self) -> int:
        return len(self.mean)

    def doubts(self, mark: str = "x") -> str:
        """Write a note on the points that are thin, or are not drawn."""
        note, noun = self.note, self.noun
        if absent := int(np.isnan(self.mean).sum()):
            note += f" Not shown: {units.counted(absent, noun)} with nan, infinity or no trials."
        if thin := int(self.thin.sum()):
            note += f" Too thin a sample to trust ({mark}): {units.counted(thin, noun)}."
        if self.has_missing:
            note += " Trials without a value are left out."
        if self.is_partial:
            note += " The run is partial."
        return note

    def groups(self, axes: Sequence[Axis]) -> dict[str, Any]:
        """The points that agree on these axes, in order, each group under its name."""
        found: dict[tuple[int, ...], list[int]] = {}
        for point in range(len(self)):
            found.setdefault(tuple(axis.places[point] for axis in axes), []).append(point)
        return {
            ", ".join(self._name(axis, members[0]) for axis in axes): np.array(members)
            for _, members in sorted(found.items())
        }

    def text(self, axis: Axis, point: int) -> str:
        """A point's value on an axis, as it was given."""
        if axis is self.key or not axis.label:
            return units.as_text(axis.values[point])
        return units.as_text(self.values[point][axis.name])

    def _name(self, axis: Axis, point: int) -> str:
        is_parameter = axis is not self.key and axis.label
        return (f"{axis.name}=" if is_parameter else "") + self.text(axis, point)


def means_of(
    folder: Folder,
    metrics: Sequence[str],
    cells: Sequence[int],
    *,
    family: str | None = None,
    quantity: str | None = None,
    note: str = "",
    by_cell: bool = False,
) -> Points:
    """Give a point for each metric and cell. The keys of a `family` are one more axis, the `key`.

    With `by_cell`, the cells make one axis in place of the parameters.
    """
    quantity = quantity or folder.metrics[metrics[0]].quantity(family or metrics[0])
    pairs = [(metric, cell) for metric in metrics for cell in cells]
    values = [folder.values[cell] for cell in cells]
    points = Points(
        [folder.estimate(cell, metric) for metric, cell in pairs],
        values * len(metrics),
        [cell for _, cell in pairs],
        quantity=quantity,
        title=f"{folder.manifest.experiment}: {quantity}",
        level=folder.level,
    )
    points.note, points.is_partial = note, folder.is_partial
    points.has_missing = any(
        folder.sums(cell, metric).count < folder.ledger.tallies[cell].trials
        for metric, cell in pairs
    )
    if by_cell and points.axes:
        points.axes = [Axis("cell", "", columns.cell_names(values) * len(metrics), False)]
    if family:
        keys = [metric[len(family) + 1 :] for metric, _ in pairs]
        points.key, points.noun = Axis(family, family, keys, False), "point"
    return points
