"""Charts of the trials within cells: distributions and convergence."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.ticker import LogFormatter

from playout.contract.tally import Histogram
from playout.results.analysis import distributions, evidence
from playout.results.charts import canvas
from playout.results.charts.selection import kept_note
from playout.results.stats import intervals, numerals
from playout.results.store import columns
from playout.results.store.folder import Folder
from playout.support import units

_BINS = 128
_RARE_TAIL = 1e-4
_EXACT_DOTS: dict[str, Any] = {"marker": "o", "ls": "", "ms": 3.5, "mec": "black", "mew": 0.5}


def _note(folder: Folder, metric: str, cells: Sequence[int], drawn: Collection[int]) -> str:
    """A note on the `cells` that were asked for, of which some could be `drawn`."""
    count = len(folder.values)
    note = f" Showing {len(cells)} of {count:,} cells." if 1 < len(cells) < count else ""
    if missing := len(cells) - len(drawn):
        note += (
            f" Not shown: {units.counted(missing, 'cell')} with nan, infinity or too few trials."
        )
    if odd := sum(sum(folder.sums(cell, metric).nonfinite) for cell in drawn):
        note += f" Not shown: nan or infinity in {units.counted(odd, 'trial')}."
    tallies = folder.ledger.tallies
    if none := sum(tallies[cell].trials - folder.sums(cell, metric).count for cell in drawn):
        note += f" Not shown: no value in {units.counted(none, 'trial')}."
    estimates = [folder.estimate(cell, metric) for cell in drawn]
    if thin := sum(bool(e.caveat) for e in estimates if evidence.is_finite(e)):
        note += f" Too thin a sample to trust: {units.counted(thin, 'cell')}."
    if folder.is_partial:
        note += " The run is partial."
    return note


def _trimmed(histogram: Histogram) -> Histogram:
    """The histogram without its far tails, which would squeeze all else into a corner."""
    shares = histogram.counts.cumsum() / histogram.counts.sum()
    first, last = shares.searchsorted([_RARE_TAIL, 1 - _RARE_TAIL])
    kept = slice(first, last + 1)
    return Histogram.of_bins(histogram.exponent, histogram.bins[kept], histogram.counts[kept])


def _shared_exponent(histograms: Collection[Histogram], whole: bool) -> int:
    """The exponent of bins that suit all: not too many, and wide enough to show a constant."""
    ends = [end * 2.0**h.exponent for h in histograms for end in (h.bins[0], h.bins[-1] + 1)]
    span, exponent = np.ptp(ends or [0]), max((h.exponent for h in histograms), default=0)
    if not whole and span <= 2.0**-40:
        exponent = max(exponent, -4)
    while span / 2.0**exponent > _BINS:
        exponent += 1
    return exponent


def _mean_note(folder: Folder, metric: str, cell: int) -> str:
    mean, _, low, high, *_ = folder.estimate(cell, metric)
    name = "Chance of yes" if folder.metrics[metric].is_flag else "Mean (dashed)"
    note = f"{name}: {numerals.number(mean, numerals.decimals_for(low, high))}"
    if low is not None:
        note += f", {intervals.percent(folder.level)} interval {numerals.interval_text(low, high)}"
    return note + "."


def _mark_mean(axes: Any, estimate: intervals.Estimate, is_flag: bool) -> None:
    if is_flag:  # whose mean is the height of yes
        axes.plot([1, 1], estimate.ends, color="black", marker="_", markersize=10)
        return
    colour = canvas.colour(0)
    axes.axvline(estimate.mean, color=colour, linestyle="--", linewidth=1.2)
    if estimate.low is not None and not estimate.caveat:
        axes.axvspan(*estimate.ends, color=colour, alpha=0.2, linewidth=0)


def distribution(
    folder: Folder, metric: str, cells: Sequence[int], exact: Mapping[int, tuple[Any, Any]]
) -> Any:
    """`exact` holds values and their probabilities for the cells that have them."""
    found = distributions.histograms(folder, metric)
    shown = {cell: _trimmed(found[cell]) for cell in cells if cell in found}
    whole = folder.metrics[metric].is_whole
    exponent = _shared_exponent(shown.values(), whole)
    width = 2.0**exponent
    label = "share of trials" + ("" if whole and width == 1 else f" in each bin of {width:g}")
    title = f"{folder.manifest.experiment}: distribution of {metric}"
    is_flag, note = folder.metrics[metric].is_flag, _note(folder, metric, cells, shown)
    has_mean = len(cells) == len(shown) == 1 and evidence.is_finite(
        folder.estimate(cells[0], metric)
    )
    if has_mean:
        note = _mean_note(folder, metric, cells[0]) + kept_note(folder, cells) + note
    if cut := sum(int(found[cell].counts.sum() - h.counts.sum()) for cell, h in shown.items()):
        note += f" The far tails, with up to {units.counted(cut, 'trial')}, are cut off."
    axes = canvas.new_axes(title, metric, label, note=note, values="x")
    names, handles = [], []
    for number, (cell, trimmed) in enumerate(shown.items()):
        shift, colour = min(exponent - trimmed.exponent, 63), canvas.colour(number)
        first, last = trimmed.bins[[0, -1]] >> shift
        bins = found[cell].bins >> shift
        inside = (first <= bins) & (bins <= last)
        counts = np.bincount(bins[inside] - first, found[cell].counts[inside])
        shares = counts / folder.sums(cell, metric).count
        edges = np.arange(first, last + 2) * width - (0.5 if whole else 0)
        axes.stairs(shares, edges, fill=True, color=colour, alpha=0.25)
        handles.append(axes.stairs(shares, edges, color=colour, linewidth=1.4))
        names.append(
            columns.cell_names(folder.values)[cell] if len(folder.values) > 1 else "simulated"
        )
        if cell in exact:
            chances = np.histogram(exact[cell][0], edges, weights=exact[cell][1])[0]
            middles = edges[:-1] + width / 2
            axes.plot(middles[chances > 0], chances[chances > 0], color=colour, **_EXACT_DOTS)
    if has_mean:
        _mark_mean(axes, folder.estimate(cells[0], metric), is_flag)
    if is_flag:
        canvas.label_levels(axes.xaxis, ["no", "yes"])
    elif whole:
        canvas.whole_ticks(axes.xaxis, [0])
    if exact:
        handles.append(Line2D([], [], color="black", **_EXACT_DOTS))
        names.append("exact")
    if len(names) > 1 or (names and len(cells) > 1):
        canvas.legend(axes, handles, names)
    return axes.figure


def _running_sums(folder: Folder, metric: str, marks: Mapping[int, Any]) -> dict[int, Any]:
    """By cell: sums of values, and of squares of values or pair means, up to each mark.

    Values are taken from the cell's mean first, so that nothing cancels.
    """
    sums = {cell: np.zeros((2, len(counts))) for cell, counts in marks.items()}
    seen = dict.fromkeys(marks, 0)  # of the trials that have a value
    for span, (values,) in folder.blocks(metric):
        if span.cell in marks and len(values := values[~np.isnan(values)]):
            first, stop = seen[span.cell], seen[span.cell] + len(values)
            seen[span.cell] = stop
            centred = values - folder.estimate(span.cell, metric).mean
            if folder.manifest.cells[span.cell].paired:
                centred = np.repeat((centred[::2] + centred[1::2]) / 2, 2)
            reached = marks[span.cell] > first
            places = np.minimum(marks[span.cell][reached], stop) - first - 1
            sums[span.cell][:, reached] += [v.cumsum()[places] for v in (centred, centred**2)]
    return sums


def _even_marks(trials: int) -> Any:
    """Trial counts, spread evenly on a logarithmic axis, that split no pair of games."""
    pairs = np.geomspace(min(10, trials // 2), trials // 2, 200)
    return 2 * np.unique(pairs.round().astype(np.int64))


def convergence(folder: Folder, metric: str, cells: Sequence[int]) -> Any:
    folder.need_rows("A convergence chart")
    marks = {
        cell: _even_marks(trials)
        for cell in cells
        if (trials := folder.sums(cell, metric).count) >= 4
        and not any(folder.sums(cell, metric).nonfinite)
    }
    quantity = folder.metrics[metric].quantity(metric)
    title = f"{folder.manifest.experiment}: how {quantity} settles"
    note = f"Bands are {intervals.percent(folder.level)} intervals."
    if any(metric in folder.manifest.cells[cell].exact for cell in marks):
        note += " Dashes mark exact values."
    note += _note(folder, metric, cells, marks)
    axes = canvas.new_axes(title, "trials", quantity, note=note)
    axes.set_xscale("log")
    axes.xaxis.set_minor_formatter(LogFormatter())  # as plain numbers, which do not collide
    handles = []
    for number, (cell, (total, squares)) in enumerate(_running_sums(folder, metric, marks).items()):
        record, counts, colour = folder.manifest.cells[cell], marks[cell], canvas.colour(number)
        mean = folder.estimate(cell, metric).mean + total / counts
        freedom = counts // (2 if record.paired else 1) - 1
        se = np.sqrt((squares / counts - (total / counts) ** 2).clip(0) / freedom)
        half = se * [intervals.t_quantile(int(each), folder.level) for each in freedom]
        low, high = np.where(se > 1e-7 * np.abs(total / counts), [mean - half, mean + half], np.nan)
        if folder.metrics[metric].is_flag:
            wilson = np.transpose(
                [
                    intervals.wilson(share, count, folder.level)
                    for share, count in zip(mean.clip(0, 1), freedom + 1, strict=True)
                ]
            )
            low, high = np.where(record.paired & np.isfinite(low), [low, high], wilson).clip(0, 1)
        handles += axes.plot(counts, mean, color=colour)
        axes.fill_between(counts, low, high, color=colour, alpha=0.2, linewidth=0)
        if metric in record.exact:
            axes.axhline(record.exact[metric], color=colour, linestyle="--", linewidth=0.9)
    if handles and len(folder.values) > 1:
        canvas.legend(axes, handles, [columns.cell_names(folder.values)[cell] for cell in marks])
    return axes.figure
