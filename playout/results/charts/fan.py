"""How the trials of a series spread, as a fan of quantiles over its index."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from playout.errors import InputError
from playout.results.charts import canvas
from playout.results.display import families, sweep
from playout.results.stats.intervals import FEWEST_EVENTS
from playout.results.store import columns
from playout.results.store.folder import Folder
from playout.results.store.ledger import Span

_MOST_ITEMS, _MOST_TRIALS = 400, 20_000
_SHARES = 0.05, 0.25, 0.5, 0.75, 0.95
_ENOUGH = round(FEWEST_EVENTS / _SHARES[0])  # trials, for that many to lie beyond each edge
_OUTER, _INNER = 0.18, 0.4  # how opaque the bands are


def check_series(folder: Folder, name: str | None) -> str:
    """Give the series of this name, or else the run's first."""
    series = [each for each in families.members(folder) if families.is_curve(folder, each)]
    if not series or name not in (None, *series):
        fix = f"Choose from {', '.join(series)}." if series else "Try --kind distribution."
        raise InputError(f"A fan shows a whole series: a trial's list of numbers. {fix}")
    return name or series[0]


def _quantiles(folder: Folder, cell: int, items: Sequence[str]) -> tuple[Any, Any]:
    """Give a cell's quantiles by [share, item], and how many trials have each item."""
    blocks = list(folder.read_blocks(Span(cell, 0, _MOST_TRIALS), *items))
    values = np.concatenate([*blocks, np.full((len(items), 1), np.nan)], axis=1)
    with warnings.catch_warnings(action="ignore"):  # of an item that no trial has
        found = np.nanquantile(values, _SHARES, axis=1, method="inverted_cdf")
    return np.where(np.isfinite(found), found, np.nan), (~np.isnan(values)).sum(axis=1)


def _note(folder: Folder, cells: Sequence[int], items: int, counts: Sequence[Any]) -> str:
    trials = [folder.ledger.tallies[cell].trials for cell in cells]
    note = "Bands show how trials spread, not how sure the mean is."
    if len(cells) < len(folder.values):
        note += f" Showing {len(cells)} of {len(folder.values):,} cells."
    if items > _MOST_ITEMS:
        note += f" Showing {_MOST_ITEMS} of {items:,} items."
    if max(trials) > _MOST_TRIALS:
        note += f" From the first {_MOST_TRIALS:,} trials."
    if any(each.min() < min(n, _MOST_TRIALS) for each, n in zip(counts, trials, strict=True)):
        note += " Trials without a value are left out."
    if any(((each > 0) & (each < _ENOUGH)).any() for each in counts):
        note += f" Too thin a sample to trust the edges (hatched): under {_ENOUGH} trials."
    return note + " The run is partial." * folder.is_partial


def fan(folder: Folder, name: str, cells: Sequence[int]) -> Any:
    """Draw a panel for each cell."""
    folder.need_rows("A fan")
    every = families.named(folder, name)
    items = sweep.spread(every, _MOST_ITEMS)
    index = np.array([int(item.rpartition(":")[2]) for item in items])
    found = [_quantiles(folder, cell, items) for cell in cells]
    names = columns.cell_names(folder.values) if len(folder.values) > 1 else [""]
    panels = canvas.new_panels(
        f"{folder.manifest.experiment}: quantiles of {name}",
        f"index in {name}",
        name,
        [names[cell] for cell in cells],
        note=_note(folder, cells, len(every), [counts for _, counts in found]),
    )
    colour = canvas.colour(0)
    for axes, ((least, low, median, high, most), counts) in zip(panels, found, strict=True):
        axes.fill_between(index, least, most, color=colour, alpha=_OUTER, linewidth=0)
        axes.fill_between(index, low, high, color=colour, alpha=_INNER, linewidth=0)
        axes.plot(index, median, color=colour, marker="o" if len(index) == 1 else "")
        if (is_thin := (counts > 0) & (counts < _ENOUGH)).any():
            is_thin[:-1] |= is_thin[1:]  # from the item before, or a lone one would not show
            hatch = {"facecolor": "none", "edgecolor": "#bbbbbb", "hatch": "//", "linewidth": 0}
            axes.fill_between(index, 0, 1, is_thin, transform=axes.get_xaxis_transform(), **hatch)
        canvas.whole_ticks(axes.xaxis, [0])
    bands = [Patch(color=colour, alpha=alpha, linewidth=0) for alpha in (_OUTER + _INNER, _OUTER)]
    handles = [Line2D([], [], color=colour), *bands]
    canvas.legend(panels[0], handles, ["median", "25% to 75%", "5% to 95%"])
    return canvas.figure_of(panels[0])
