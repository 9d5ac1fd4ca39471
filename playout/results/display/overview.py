"""A run's summary as a document, laid out to suit the size of its sweep."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from playout.errors import shorten
from playout.results.display import document, families, sweep
from playout.results.display.document import Document, Grid
from playout.results.display.match_overview import of_match
from playout.results.display.search import of_search
from playout.results.display.stops import stop_note
from playout.results.display.warnings import warnings_of
from playout.results.stats import intervals, numerals
from playout.results.store import columns
from playout.results.store.folder import Folder
from playout.results.store.names import TRIALS
from playout.results.store.opening import winner_of
from playout.results.store.summary import remarks
from playout.support import units

_LONG_FORM_ROWS = 30
_WIDEST_GRID, _TALLEST_GRID = 14, 50
_MOST_ACROSS = 10  # metrics


def _missing(folder: Folder, metrics: Sequence[str]) -> dict[str, int]:
    """How many trials gave no value, for the metrics that have such trials."""
    table = remarks(folder).filter(pl.col("metric").is_in(metrics), pl.col("missing") > 0)
    return dict(table.group_by("metric").agg(pl.col("missing").sum()).iter_rows())


def _missing_notes(folder: Folder, metrics: Sequence[str]) -> list[str]:
    """One line for each family."""
    missing, notes = _missing(folder, metrics), []
    for name, members in families.members(folder).items():
        if counts := [missing[metric] for metric in members if metric in missing]:
            count = f"{max(counts):,} of {units.counted(folder.trials_done, 'trial')}"
            if families.is_series(folder, name):
                notes.append(f"Items of {name} are missing in up to {count}, left out of the mean.")
            else:
                notes.append(f"{name} is missing in {count}, left out of the mean.")
    return notes


def _long_form(folder: Folder, metrics: Sequence[str]) -> Document:
    labels, cells, order = (
        document.CellLabels(folder),
        len(folder.values),
        sweep.order(folder.values),
    )
    has_exact = any(cell.exact for cell in folder.manifest.cells)
    has_missing = bool(_missing(folder, metrics))
    header = ["metric", *labels.names, "mean", f"{document.interval_heading(folder.level)} "]
    if has_exact:
        header.append("exact")
    header += ["std", "min", "max"]
    if has_missing:
        header.append("missing")
    rows, heading = [], None
    for place in document.shown(len(metrics) * cells):
        metric, cell = metrics[place // cells], order[place % cells]
        if folder.sat_out(cell, metric):
            continue
        mean, _, low, high, _, caveat = folder.estimate(cell, metric)
        decimals, spread = numerals.decimals_for(low, high), folder.deviation(cell, metric)
        row = [
            shorten(metric, 60) if metric != heading else "",
            *labels[cell],
            numerals.number(mean, decimals),
            numerals.interval_text(low, high) + ("*" if caveat else " "),
        ]
        if has_exact:
            row.append(numerals.number(folder.manifest.cells[cell].exact.get(metric), decimals))
        row.append(numerals.number(spread and float(f"{spread:.3g}")))
        sums = folder.sums(cell, metric)
        row += map(numerals.number, sums.extremes)
        if has_missing:
            row.append(numerals.number(folder.ledger.tallies[cell].trials - sums.count))
        rows.append(row)
        heading = metric
    left_out = len(metrics) * cells - len(document.shown(len(metrics) * cells))
    return document.shortened(Grid(header, rows, 1 + len(labels.names)), len(rows) + left_out)


def _aligned(folder: Folder, cell: int, metric: str) -> str:
    """An estimate, with a space where a thin one has its *, so that the digits line up."""
    if folder.sat_out(cell, metric):
        return ""
    estimate = folder.estimate(cell, metric)
    return numerals.estimate_text(estimate) + ("" if estimate.caveat else " ")


def _wide_form(folder: Folder, metrics: Sequence[str]) -> Document:
    """Cells down, and metrics across. Only the first metric shows its exact value."""
    labels, order = document.CellLabels(folder), sweep.order(folder.values)
    has_exact = any(cell.exact for cell in folder.manifest.cells)
    headings = [f"{metric} " for metric in metrics]
    if has_exact:
        headings.insert(1, "exact")
    rows = []
    for cell in (order[place] for place in document.shown(len(order))):
        estimates = [folder.estimate(cell, metric) for metric in metrics]
        texts = [_aligned(folder, cell, metric) for metric in metrics]
        if has_exact:
            exact = folder.manifest.cells[cell].exact.get(metrics[0])
            texts.insert(1, numerals.number(exact, numerals.decimals_for(*estimates[0].ends)))
        rows.append([*labels[cell], *texts])
    grid = Grid([*labels.names, *headings], rows, len(labels.names))
    return document.shortened(grid, len(folder.values))


def _tall_form(folder: Folder, metrics: Sequence[str]) -> Document:
    """Many metrics down, and a few cells across."""
    order, names = sweep.order(folder.values), columns.cell_names(folder.values)
    rows = []
    for metric in (metrics[place] for place in document.shown(len(metrics))):
        texts = [_aligned(folder, cell, metric) for cell in order]
        rows.append([shorten(metric, 60), *texts])
    counts = [f"{folder.ledger.tallies[cell].trials:,} " for cell in order]
    grid = Grid(["metric", *(f"{names[cell]} " for cell in order)], rows)
    if len(set(counts)) > 1 and len(rows) == len(metrics):
        rows.append(["trials", *counts])
    return document.shortened(grid, len(metrics))


def _grid_axes(values: Sequence[dict[str, Any]]) -> list[tuple[str, list[Any]]] | None:
    """The two swept parameters with their values, the longer first, if they make a small grid."""
    axes = []
    for axis in sweep.axes_of(values):
        given = {place: cell[axis.name] for place, cell in zip(axis.places, values, strict=True)}
        axes.append((axis.name, [given[place] for place in sorted(given)]))
    if len(axes) != 2:
        return None
    axes = axes[::-1] if len(axes[1][1]) > _WIDEST_GRID else axes
    return axes if len(axes[1][1]) <= _WIDEST_GRID and len(axes[0][1]) <= _TALLEST_GRID else None


def _grid_form(folder: Folder, metric: str, axes: list[tuple[str, list[Any]]]) -> Grid:
    (down, downs), (across, acrosses) = axes
    found = {(v[down], v[across]): folder.estimate(c, metric) for c, v in enumerate(folder.values)}
    halves = [
        max(e.high - e.mean, e.mean - e.low)
        for e in found.values()
        if e.low is not None and e.high is not None and e.mean is not None
    ]
    widest = max(halves, default=0.0)
    decimals = numerals.decimals_for(-widest, widest)
    shown = decimals
    if decimals is not None and not max(abs(e.mean or 0) for e in found.values()) < 1e-3:
        shown = max(decimals - (1 if decimals < 4 else 2), 0)  # tiny means would lose too many

    def text(key: tuple[Any, Any]) -> str:
        if key not in found:
            return ""
        return numerals.number(found[key].mean, shown) + ("*" if found[key].caveat else " ")

    rows = [[units.as_text(d), *(text((d, a)) for a in acrosses)] for d in downs]
    header = ["", *(f"{units.as_text(a)} " for a in acrosses)]
    interval, bound = document.interval_heading(folder.level), numerals.number(widest, decimals)
    within = f"; every {interval} is within ± {bound}" if halves else ""
    return Grid(header, rows, 1, f"{metric} ({down} down, {across} across{within})")


def _estimates(folder: Folder, metrics: Sequence[str]) -> Document:
    cells = len(folder.manifest.cells)
    if len(metrics) == 1 or cells == 1 or cells * len(metrics) <= _LONG_FORM_ROWS:
        return _long_form(folder, metrics)
    if len(metrics) > max(cells, _MOST_ACROSS):
        return _tall_form(folder, metrics)
    may_fit_a_grid = _LONG_FORM_ROWS < cells <= _WIDEST_GRID * _TALLEST_GRID
    if may_fit_a_grid and (axes := _grid_axes(folder.values)):
        grids: Document = [_grid_form(folder, metric, axes) for metric in metrics]
        return [
            *grids,
            f"Each cell's own interval: playout summary {folder.path} --metric {metrics[0]}",
        ]
    return _wide_form(folder, metrics)


def _interval_notes(folder: Folder, metrics: Sequence[str]) -> str:
    table = remarks(folder).filter(pl.col("metric").is_in(metrics))
    methods, caveats = (sorted(table[n].drop_nulls().unique()) for n in ("ci_method", "caveat"))
    notes = [f"{intervals.percent(folder.level)} intervals: {'; '.join(methods) or 'none yet'}."]
    if caveats:
        notes.append(f"* Too thin a sample to trust the interval: {'; '.join(caveats)}.")
    odd = table.group_by("metric", maintain_order=True).agg(pl.col("nonfinite").sum())
    for metric, count in odd.filter(pl.col("nonfinite") > 0).iter_rows():
        notes.append(f"{metric} is nan or infinite in {units.counted(count, 'trial')}.")
    return "\n".join(notes + _missing_notes(folder, metrics))


def footer(folder: Folder) -> str:
    timings = folder.manifest.timings
    played, seconds = (sum(timing[key] for timing in timings) for key in ("trials", "seconds"))
    speed = ""
    if played and seconds:
        if played != folder.trials_done:  # a kill leaves no timing
            speed = f", {played:,} of them"
        speed += f" in {seconds:.2f} s ({numerals.rate_text(played / seconds)} trials/s)"
    if not folder.is_on_disk:
        kept = "Held in memory only."
    elif folder.manifest.summary_only:
        kept = f"No rows kept. Statistics: {folder.path}"
    else:
        kept = f"Rows: {folder.path / TRIALS}"
    trials = units.counted(folder.trials_done, "trial")
    return f"Seed {folder.manifest.seed}. {trials}{speed}.\n{kept}"


def introduction(folder: Folder) -> str:
    cells, counts = len(folder.values), {tally.trials for tally in folder.ledger.tallies}
    size = units.counted(cells, "cell")
    size += f" of {units.counted(min(counts), 'trial')}" if len(counts) == 1 else ""
    size = f"a search of {size}" if folder.manifest.search else size
    lines = [f"{folder.manifest.experiment}: {size}", document.shared_values(folder)]
    return "\n".join(filter(None, [*lines, folder.manifest.remark]))


def results(folder: Folder, metric: str | None = None) -> Document:
    """`metric` may name a whole label, dict or series."""
    if not metric and (fresh := winner_of(folder)):
        warnings = [text for text in warnings_of(folder) if text not in warnings_of(fresh)]
        return [*of_search(folder, results(fresh)), *warnings]
    metrics, left_out = (families.named(folder, metric), []) if metric else families.digest(folder)
    parts = _long_form(folder, metrics) if metric else _estimates(folder, metrics)
    parts.append("\n".join([_interval_notes(folder, metrics), *left_out]))
    if folder.manifest.match and not metric:
        parts += of_match(folder)
    if (learning := folder.manifest.learning) and learning.conclusion:
        parts.append("\n".join(learning.conclusion))
    return [*parts, *warnings_of(folder), *filter(None, [stop_note(folder)])]


def of_run(folder: Folder, metric: str | None = None) -> Document:
    return [introduction(folder), *results(folder, metric), footer(folder)]
