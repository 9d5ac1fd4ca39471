"""Reversi's commands."""

import re
from typing import Annotated, Any

import playout
from playout.cli import options
from playout.cli.guard import StrictCommand
from playout.cli.options import Format, argument, option


class TakesBoards(StrictCommand):
    """A board whose first square is empty starts with a dash, yet is no option."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words = [f" {word}" if re.match(r"(?i)-[-XO*.\s]{15}", word) else word for word in args]
        return super().parse_args(ctx, words)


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
    source: Annotated[str, argument("FILE", "A position, a transcript, or a file of them.")],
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
