"""Each game's own tools, under its name."""

from typing import Annotated, Any

import playout
from playout.cli import options
from playout.cli.options import Format, argument, option
from playout.errors import printable


def _ranges(table: Any) -> Any:
    """A policy for people: for each score, the pots at which the bot goes."""
    import itertools

    from playout.results.document import Grid, shortened

    keys, rows = table.columns[:-2], []
    going = table.filter("go").group_by(keys, maintain_order=True).agg("pot")
    for *scores, pots in going.iter_rows():
        runs = [
            [pot for _, pot in run]
            for _, run in itertools.groupby(enumerate(pots), lambda p: p[1] - p[0])
        ]
        words = (f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
        rows.append([*map(str, scores), ", ".join(words)])
    return shortened(Grid([*keys, "goes at a pot of"], rows, len(keys) + 1))


def policy(
    experiment: Annotated[str, argument("EXPERIMENT", "pig, piglet, pig-turns or pig-duel.")],
    words: options.Words = None,
    plot: Annotated[
        str | None, option("FILE", "Draw it instead, as .png, .svg or .pdf.", "--plot")
    ] = None,
    style: options.FormatOption = Format.table,
) -> None:
    """Export the go/stay table of `bot`, or of `player` in a duel.

    For example: playout pig policy pig bot=optimal goal=100 --format csv
    """
    given = options.parameters(words)
    table = playout.pig.policy(experiment, given)
    if plot:
        from playout.results.charts import canvas, tables

        canvas.save(tables.policy(table, " ".join([experiment, *(words or ["policy"])])), plot)
        print(printable(plot))
    else:
        options.show(table, style, lambda: _ranges(table))


def _show_risk(title: str, table: Any, style: Format) -> None:
    from playout import experiments
    from playout.results import answers

    remark, parameters = experiments.built_in("risk").remark, table.columns.index("ties") + 1
    options.show(table, style, lambda: answers.of_exact(title, remark, table, parameters))


def odds(words: options.Words = None, style: options.FormatOption = Format.table) -> None:
    """The chance of getting as far as each territory, and the survivors to expect.

    For example: playout risk odds attackers=10 defenders=3+2+1
    """
    table = playout.risk.odds(options.parameters(words))
    _show_risk("Exact odds by territory. Survivors are those alive once it is taken.", table, style)


def needed(
    words: options.Words = None,
    chance: Annotated[
        str, option("P", "The wanted chance, such as 0.9 or 90%. [default: 0.5]", "--chance")
    ] = "0.5",
    style: options.FormatOption = Format.table,
) -> None:
    """The fewest attackers that give a wanted chance.

    For example: playout risk needed defenders=3+2+1 --chance 0.9
    """
    table = playout.risk.needed(options.parameters(words), chance=chance)
    _show_risk("The fewest attackers for the chance.", table, style)


def perft(
    depth: Annotated[str, argument("DEPTH", "Plies, up to 14.")],
    style: options.FormatOption = Format.table,
) -> None:
    """Count the move sequences of a given length, to check the move generator."""
    import polars as pl

    from playout import units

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
    from playout.results import document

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


GROUPS: dict[str, tuple[str, list[Any]]] = {
    "pig": ("Pig's tools: policy.", [policy]),
    "risk": ("Risk's tools: odds, needed. attackers leaves out the army at home.", [odds, needed]),
    "reversi": ("Reversi's tools: perft, solve, games.", [perft, solve, games]),
}
