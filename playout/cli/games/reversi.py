"""Reversi's commands."""

from typing import Annotated

import playout
from playout.cli import options
from playout.cli.options import Format, argument, option


def perft(
    depth: Annotated[str, argument("DEPTH", "Plies, up to 14.")],
    style: options.FormatOption = Format.table,
) -> None:
    """Count the move sequences of a given length, to check the move generator."""
    import polars as pl

    from playout.support import units

    leaves = playout.reversi.perft(depth)
    table = pl.DataFrame({"depth": units.whole("The depth", depth, 0, 60), "leaves": leaves})
    options.show(table, style, lambda: [str(leaves)])


def solve(
    source: Annotated[
        str, argument("FILE", "A file of positions or transcripts, or one transcript.")
    ],
    style: options.FormatOption = Format.table,
) -> None:
    """Find an endgame's exact score and best move."""
    from playout.results.display import document

    table = playout.reversi.solve(source)
    note = "The score is the mover's final margin, with empty squares going to the winner."
    options.show(table, style, lambda: [*document.of_frame(table), note])


def games(
    run: options.RunArgument,
    cell: options.CellOption = None,
    trials: Annotated[
        str | None, option("N", "Only each cell's first N.", "-n", "--trials")
    ] = None,
    code: options.CodeOption = None,
    style: options.FormatOption = Format.table,
) -> None:
    """Export a run's games, one transcript a line. Other formats add the results."""
    table = playout.reversi.games(run, cell=cell, trials=trials, code=code)
    options.show(table, style, lambda: ["\n".join(table["transcript"])])
