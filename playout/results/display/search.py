"""A finished search as a document."""

from playout.results.analysis.conditions import Condition
from playout.results.display.document import Document, Grid
from playout.results.stats import numerals
from playout.results.store.folder import Folder
from playout.support import units

_MOST_RIVALS = 10


def _rivals(folder: Folder) -> Document:
    search = folder.manifest.search
    assert search
    if len(search.ranked) == 1:
        return []
    conditioned = Condition.parse(search.where, folder).metrics if search.where else []
    targets = [metric for metric in folder.metrics if metric in search.targets]
    asked = dict.fromkeys([search.metric, *targets, *conditioned])
    metrics = [metric for metric in asked if metric in folder.metrics]
    rows = [
        [
            *(units.as_text(folder.values[cell][name]) for name in folder.swept),
            f"{folder.ledger.tallies[cell].trials:,}",
            *(numerals.estimate_text(folder.estimate(cell, metric)) for metric in metrics),
        ]
        for cell in search.ranked[: 1 + _MOST_RIVALS]
    ]
    title = "The winner and its closest rivals, on the trials that chose it"
    return [Grid([*folder.swept, "trials", *metrics], rows, len(folder.swept), title)]


def of_search(folder: Folder, of_winner: Document) -> Document:
    """`of_winner` shows the results of the fresh trials."""
    search = folder.manifest.search
    assert search
    return [
        *_rivals(folder),
        "The winner, on fresh trials",
        *of_winner,
        "\n".join(search.conclusion),
    ]
