"""A match's scores, Elo and ratings as a document."""

from typing import Any

from playout.errors import InputError
from playout.results.analysis import matches, ratings
from playout.results.display import document, numerals
from playout.results.display.document import Document, Grid
from playout.results.store import columns
from playout.results.store.folder import Folder
from playout.support import units


def _elo_text(row: dict[str, Any]) -> list[str]:
    ends = [None if row[end] is None else round(row[end], 1) for end in ("elo_low", "elo_high")]
    elo = "-" if row["elo"] is None else f"{row['elo']:+.1f}"
    return [elo, numerals.interval_text(*ends) + ("*" if row["caveat"] else " ")]


def of_match(folder: Folder) -> Document:
    names, labels = document.cell_labels(folder)
    table = list(matches.match_table(folder).iter_rows(named=True))
    rows = []
    for row in table:
        seats = ("", "_first", "_second")
        scores = [
            "-".join(str(row[k + seat]) for k in ("wins", "draws", "losses")) for seat in seats
        ]
        test = [f"{row['llr']:+.2f}", row["decision"]] if row["decision"] else ["", ""]
        rows.append([*labels[row["cell"]], *scores, *_elo_text(row), *test])
    header = [*names, "won-drawn-lost", "as first", "as second", "Elo", "95% interval "]
    notes = [f"* Elo: {each}." for each in sorted({row["caveat"] for row in table} - {None})]
    if sprt := folder.manifest.stop_rule.get("sprt"):
        header += ["LLR", "SPRT"]
        notes.append(
            f"SPRT with 5% errors: H0 accepts Elo {sprt[0]:g} and H1 accepts Elo {sprt[1]:g}, "
            f"once the log-likelihood ratio passes ± {matches.SPRT_BOUND:.2f}."
        )
    grid = Grid(header, [row[: len(header)] for row in rows], len(names), "The player's results")
    parts = [*document.shortened(grid), *(["\n".join(notes)] if notes else [])]
    return parts + (of_ratings(folder) if ratings.is_tournament(folder) else [])


def of_ratings(folder: Folder) -> Document:
    cross = ratings.cross_table(folder)
    rows = [[bot, *(numerals.number(s, 3) for s in scores)] for bot, *scores in cross.iter_rows()]
    parts: Document = [
        Grid(["", *cross.columns[1:]], rows, 1, "Score of each bot (down) against each other")
    ]
    try:
        parts += document.of_frame(ratings.ratings_table(folder))
    except InputError as reason:
        return [*parts, f"No ratings. {reason}"]
    return [
        *parts,
        "Bradley-Terry Elo with mean 0. Intervals: bootstrap of pair numbers over all cells.",
    ]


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
