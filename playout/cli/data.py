"""Commands that treat runs as a data set: runs, export and align."""

from typing import TYPE_CHECKING, Annotated

import typer

import playout
from playout.cli import options
from playout.cli.guard import notice
from playout.cli.options import Format, argument, option

if TYPE_CHECKING:
    import polars as pl

    from playout.results.display.document import Document


def _listing(table: "pl.DataFrame") -> "Document":
    from playout.results.display.document import Grid, shortened

    header = ["run", "experiment", "state", "started (UTC)", "swept", "cells", "trials", "seed"]
    rows = [
        [
            run["run"],
            run["experiment"] or "",
            run["state"] + (", no rows" if run["summary_only"] else ""),
            (run["started"] or "")[:16].replace("T", " "),
            run["swept"] or "",
            *(
                ("", "", "")
                if run["problem"]
                else (f"{run['cells']:,}", f"{run['trials']:,}", str(run["seed"]))
            ),
        ]
        for run in table.iter_rows(named=True)
    ]
    return [*shortened(Grid(header, rows, 5)), *table["problem"].drop_nulls()]


def runs(
    folder: Annotated[str, argument("[DIR]", "Where to look. [default: runs]")] = "runs",
    style: options.FormatOption = Format.table,
) -> None:
    """List the runs in a folder and below it."""
    table = playout.runs(folder)
    options.show(
        table, style, lambda: _listing(table) if len(table) else [f"{folder} holds no runs."]
    )


def export(
    runs: Annotated[list[str], argument("RUN...", "Run folders, or folders of runs.")],
    out: Annotated[str, option("FILE", "A .parquet or .csv file.", "--out")],
    summary: Annotated[
        bool, typer.Option("--summary", help="Write the summaries instead of the rows.")
    ] = False,
    level: options.LevelOption = None,
) -> None:
    """Write the rows or summaries of many runs to one file."""
    notice(f"Wrote {playout.export(runs, out, summary=summary, level=level)}")


def align(
    run: options.RunArgument,
    cells: Annotated[str, option("FILE", "The table of cells.", "--cells")],
    metric: options.MetricOption = None,
    level: options.LevelOption = None,
    code: options.CodeOption = None,
    style: options.FormatOption = Format.table,
) -> None:
    """Give a result for each row of a table of cells, in its order."""
    from playout.results.display import document
    from playout.results.run import Run, open_folder

    opened = Run(open_folder(run, level))
    table = playout.align(opened, cells, metric, code=code)

    def for_people() -> "Document":
        labels = table.columns.index("metric")
        results = "metric", "trials", "mean", "low", "high", "caveat"
        shown = table.select(*table[:, :labels], *results)
        return document.of_frame(shown, labels, named=["row"], level=opened.level)

    options.show(table, style, for_people)
