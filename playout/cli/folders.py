"""Commands that look into a run folder: summary, replay and verify."""

from typing import TYPE_CHECKING, Annotated

import typer

import playout
from playout.cli import options
from playout.cli.guard import notice, said
from playout.cli.options import Format, option
from playout.errors import printable

if TYPE_CHECKING:
    from playout.results.learned import Learned
    from playout.results.run import Run
    from playout.results.search import Search


def show_summary(run: "Run", metric: str | None, style: Format) -> None:
    from playout.results.display import families, overview, stops
    from playout.results.run import open_folder

    folder = open_folder(run)
    if style == Format.table:
        folder.check_parts(read=False)
        parts = overview.of_run(folder, metric)
        options.show_document([p for p in parts if not (isinstance(p, str) and p in said)])
        return
    table = run.summary()
    if metric:
        table = table.filter(table["metric"].is_in(families.named(folder, metric)))
    options.show_table(table, style)
    notes = *(w for w in run.warnings if w not in said), stops.stop_note(folder)
    for text in filter(None, [*notes, overview.footer(folder)]):
        notice(text)


def show_finding(found: "Search | Learned", noun: str, style: Format) -> None:
    if style == Format.table:
        show_summary(found, None, style)
        return
    options.show_table(found.result(), style)
    for text in [*(w for w in found.warnings if w not in said), found.conclusion]:
        notice(text)
    notice(f"Seed {found.seed}. The {noun}: {found.path}")


def summary(
    run: options.RunArgument,
    metric: Annotated[
        str | None,
        option("METRIC", "Only this one, or all of a label, dict or series.", "--metric"),
    ] = None,
    level: options.LevelOption = None,
    style: options.FormatOption = Format.table,
) -> None:
    """Print a run's means and intervals, even while it runs."""
    from playout.results.run import Run, open_folder

    show_summary(Run(open_folder(run, level)), metric, style)


def replay(
    run: options.RunArgument,
    trial: Annotated[str | None, option("K", "The trial, from 0.", "--trial")] = None,
    where: Annotated[
        list[str] | None,
        option("CONDITION", 'The first trial that meets one such as "turns>20".', "--where"),
    ] = None,
    greatest: Annotated[
        str | None, option("METRIC", "The trial with the most of this.", "--max")
    ] = None,
    least: Annotated[
        str | None, option("METRIC", "The trial with the least of this.", "--min")
    ] = None,
    cell: options.CellOption = None,
    code: options.CodeOption = None,
    style: options.FormatOption = Format.table,
) -> None:
    """Play one trial again, step by step. Other formats give the steps as a table."""
    import polars as pl

    in_cell = {"cell": cell} if cell else {}
    again = playout.replay(run, trial, where=where, max=greatest, min=least, code=code, **in_cell)
    if trial is None and style != Format.table:
        notice(f"This is trial {again.trial} of cell {again.cell}.")
    table = pl.DataFrame([again.row]) if again.events.is_empty() else again.events
    options.show(table, style, lambda: [again.text])


def verify(
    run: options.RunArgument,
    repair: Annotated[
        bool, typer.Option("--repair", help="Regenerate damaged or missing parts.")
    ] = False,
    code: options.CodeOption = None,
) -> None:
    """Check a run's files, and recompute some of its rows."""
    result = playout.verify(run, repair=repair, code=code)
    print(printable(repr(result)))
    raise typer.Exit(0 if result.ok else 1)
