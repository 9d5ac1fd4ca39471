"""A match's scores, Elo and ratings as a document."""

from typing import Any

from playout.errors import InputError
from playout.results.analysis import matches, ratings
from playout.results.display import document, sweep
from playout.results.display.document import Document, Grid
from playout.results.stats import intervals, numerals
from playout.results.stats.intervals import FEWEST_TRIALS
from playout.results.store import columns
from playout.results.store.folder import Folder
from playout.support import units


def _elo_text(row: dict[str, Any]) -> list[str]:
    ends = [None if row[end] is None else round(row[end], 1) for end in ("elo_low", "elo_high")]
    elo = "-" if row["elo"] is None else f"{row['elo']:+.1f}"
    return [elo, numerals.interval_text(*ends) + ("*" if row["caveat"] else " ")]


def of_match(folder: Folder) -> Document:
    labels = document.CellLabels(folder)
    table = list(matches.match_table(folder).iter_rows(named=True))
    rows = []
    for row in (table[cell] for cell in sweep.order(folder.values)):
        seats = ("", "_first", "_second")
        scores = [
            "-".join(str(row[k + seat]) for k in ("wins", "draws", "losses")) for seat in seats
        ]
        test = [f"{row['llr']:+.2f}", row["decision"]] if row["decision"] else ["", ""]
        rows.append([*labels[row["cell"]], *scores, *_elo_text(row), *test])
    header = [*labels.names, "won-drawn-lost", "as first", "as second", "Elo"]
    header.append(f"{document.interval_heading(folder.level)} ")
    notes = [f"* Elo: {each}." for each in sorted({row["caveat"] for row in table} - {None})]
    if sprt := folder.manifest.stop_rule.get("sprt"):
        header += ["LLR", "SPRT"]
        level = folder.manifest.stop_rule.get("level", intervals.LEVEL)
        notes.append(
            f"SPRT with {intervals.percent(1 - level)} errors: H0 accepts Elo {sprt[0]:g} "
            f"and H1 accepts Elo {sprt[1]:g}, once the log-likelihood ratio passes "
            f"± {matches.sprt_bound(level):.2f}."
        )
    grid = Grid(
        header, [row[: len(header)] for row in rows], len(labels.names), "The player's results"
    )
    parts = [*document.shortened(grid), *(["\n".join(notes)] if notes else [])]
    return parts + (of_ratings(folder) if ratings.is_tournament(folder) else [])


def _of_cross_table(folder: Folder) -> Document:
    cross, played = ratings.cross_table(folder), ratings.games_played(folder)
    thin = (played > 0) & (played < FEWEST_TRIALS)
    rows = []
    for (bot, *scores), marks in zip(cross.iter_rows(), thin, strict=True):
        texts = (numerals.number(score, 3) for score in scores)
        rows.append([bot, *(t + "*" if mark else t for t, mark in zip(texts, marks, strict=True))])
    grid = Grid(["", *cross.columns[1:]], rows, 1, "Score of each bot (down) against each other")
    return [grid, f"* From under {FEWEST_TRIALS} games."] if thin.any() else [grid]


def of_ratings(folder: Folder) -> Document:
    parts = _of_cross_table(folder)
    try:
        table = ratings.ratings_table(folder)
    except InputError as reason:
        return [*parts, f"No ratings. {reason}"]
    notes = ["Bradley-Terry Elo with mean 0. Intervals: bootstrap of pair numbers over all cells."]
    if (table["low"] <= table["high"].shift(-1)).any():
        notes.append("Where intervals overlap, the order of the bots may be chance.")
    if table["thin"].any():
        notes.append(
            "Do not trust a thin rating or its interval: too few games, games that never vary, "
            "or bots that hardly ever scored against the others."
        )
    if {"H0", "H1"} & set(folder.ledger.verdicts.values()):
        notes.append("The ratings are biased by the SPRT's stop.")
    return [*parts, *document.of_frame(table, level=folder.level), "\n".join(notes)]


def duplicate_warning(folder: Folder) -> str | None:
    counts = [(t.distinct_games() or t.trials, t.trials) for t in folder.ledger.tallies]
    repeating = [cell for cell, (distinct, games) in enumerate(counts) if 2 * distinct < games]
    if not repeating:
        return None
    (distinct, games), first = counts[repeating[0]], columns.cell_names(folder.values)[repeating[0]]
    return (
        f"Most games are duplicates in {units.counted(len(repeating), 'cell')}: {first} has about "
        f"{distinct:,} distinct games in {games:,}. {folder.manifest.variety}"
    ).rstrip()
