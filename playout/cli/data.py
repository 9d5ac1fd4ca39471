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

    texts = {
        "run": table["run"],
        "experiment": table["experiment"],
        "state": table["state"]
        + table["summary_only"].replace_strict(True, ", no rows", default=""),
        "started (UTC)": table["started"].str.head(16).str.replace("T", " "),
        "fingerprint": table["fingerprint"].str.head(8),
        "commit": table["commit"],
        "swept": table["swept"],
    }
    shown = {
        name: column.fill_null("").to_list()
        for name, column in texts.items()
        if name not in ("fingerprint", "commit") or column.count()
    }
    labels = len(shown)
    for name, form in (("cells", ","), ("trials", ","), ("seed", "")):
        shown[name] = ["" if value is None else format(value, form) for value in table[name]]
    grid = Grid(list(shown), list(zip(*shown.values(), strict=True)), labels)
    return [*shortened(grid), *table["problem"].drop_nulls()]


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
