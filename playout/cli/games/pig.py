"""Pig's commands."""

from typing import Annotated, Any

import playout
from playout.cli import options
from playout.cli.options import Format, argument, option
from playout.errors import printable
from playout.support import units


def _ranges(table: Any) -> Any:
    """A policy for people: for each score, the pots at which the bot goes."""
    from playout.results.display.document import Grid, shortened

    keys, rows = table.columns[:-2], []
    going = table.filter("go").group_by(keys, maintain_order=True).agg("pot")
    for *scores, pots in going.iter_rows():
        rows.append([*map(str, scores), ", ".join(units.stretches(pots, " to "))])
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
        from playout.experiments.pig.policy import in_words
        from playout.results.charts import canvas
        from playout.results.charts.policy import policy as chart

        title = " ".join([experiment, *(words or ["policy"])])
        canvas.save(chart(title, in_words(table)), plot)
        print(printable(plot))
    else:
        options.show(table, style, lambda: _ranges(table))
