"""The metrics that come from one label, dict or series, and which of them to show."""

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction

from playout.contract.compounds import Label, Series
from playout.errors import unknown
from playout.results.display import sweep
from playout.results.store.folder import Folder

MOST_KEYS = 20


def members(folder: Folder) -> dict[str, list[str]]:
    """The metrics by family. A plain metric is a family of one, under its own name."""
    found = defaultdict(list)
    for metric in folder.metrics:
        field = folder.manifest.fields.source(metric)
        found[field if field and metric.startswith(f"{field}:") else metric].append(metric)
    return dict(found)


def named(folder: Folder, name: str) -> list[str]:
    """The metrics that the name of a metric or of a family stands for."""
    if name in folder.metrics:
        return [name]
    if name not in (found := members(folder)):
        raise unknown("metric", name, dict.fromkeys([*found, *folder.metrics]))
    return found[name]


def is_series(folder: Folder, name: str) -> bool:
    return name not in folder.metrics and type(folder.manifest.fields.get(name)) is Series


def is_curve(folder: Folder, name: str) -> bool:
    """Whether a result is a series whose items have one index each, and so lie along a line."""
    items = named(folder, name) if is_series(folder, name) else []
    return bool(items) and all(item[len(name) + 1 :].isdigit() for item in items)


def is_label(folder: Folder, name: str) -> bool:
    return name not in folder.metrics and isinstance(folder.manifest.fields.get(name), Label)


def leading(folder: Folder, metrics: list[str], cells: Iterable[int], most: int) -> list[str]:
    """The labels or keys with the largest totals. A few keep their order, and many go by size."""
    sizes = dict.fromkeys(metrics, Fraction())
    for cell in cells:
        tally = folder.ledger.tallies[cell]
        for metric in sizes.keys() & tally.metrics.keys():
            sizes[metric] += abs(Fraction(tally.metrics[metric].total, tally.trials))
    largest = sorted(metrics, key=lambda metric: -sizes[metric])[:most]
    return largest if len(metrics) > MOST_KEYS else [m for m in metrics if m in largest]


def digest(folder: Folder) -> tuple[list[str], list[str]]:
    """The metrics for a summary that can be read, and notes on those that it leaves out."""
    cells = range(len(folder.values))
    most_keys, most_items = (MOST_KEYS, 6) if len(cells) <= 6 else (6, 3)
    shown: list[str] = []
    notes = []
    for name, metrics in members(folder).items():
        if is_series(folder, name):
            kept, which = sweep.spread(metrics, most_items), "{} of {:,} items"
            kept = metrics if len(metrics) <= most_items + 2 else kept
        else:
            kept = (
                leading(folder, metrics, cells, most_keys) if len(metrics) > most_keys else metrics
            )
            is_shares = is_label(folder, name)
            which = (
                "the {} commonest of {:,} labels" if is_shares else "the {} largest of {:,} keys"
            )
        shown += kept
        if len(kept) < len(metrics):
            notes.append(
                f"{name}: showing {which.format(len(kept), len(metrics))}. "
                f"For more: playout summary {folder.path} --metric {name}"
            )
    return shown, notes
