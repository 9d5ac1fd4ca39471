"""The arguments that several commands share, and how results are printed."""

import inspect
import shutil
import sys
from collections.abc import Callable
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from playout.errors import InputError, shorten

if TYPE_CHECKING:
    import polars as pl

    from playout.results.display.document import Document


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"
    markdown = "markdown"


def option(metavar: str, description: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=description, show_default=False)


def argument(metavar: str, description: str) -> Any:
    return typer.Argument(metavar=metavar, help=description, show_default=False)


ExperimentArgument = Annotated[
    str,
    argument("EXPERIMENT", "FILE, FILE:FUNCTION, FILE:EXPRESSION, or a name from `playout list`."),
]
Words = Annotated[
    list[str] | None,
    argument("[NAME=VALUE]...", "Parameters. a,b and 1..10 or 0..80..10 sweep; 3+2+1 is one list."),
]
RunArgument = Annotated[str, argument("RUN", "A run folder.")]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the table.")]
MetricOption = Annotated[
    str | None, option("METRIC", "The default is the experiment's first.", "--metric")
]
LevelOption = Annotated[
    str | None,
    option("LEVEL", "Of the intervals, as 0.99 or 99%. [default: the run's, or 95%]", "--level"),
]
ByOption = Annotated[
    list[str] | None, option("FIELD", "A label, a number or a record's field to group by.", "--by")
]
CellOption = Annotated[
    str | None, option("CELL", 'A cell\'s number, or "name=value ...".', "--cell")
]
CellsOption = Annotated[
    str | None, option("FILE", "Take cells from a CSV, .xlsx or Parquet file.", "--cells")
]
CodeOption = Annotated[
    list[str] | None,
    option("FILE", "A Python file that the data refers to, and may be run.", "--code"),
]
JobsOption = Annotated[
    str | None, option("N", "Workers. The default is one a core.", "-j", "--jobs")
]
SeedOption = Annotated[
    str | None, option("N", "The default is a fresh one, which is stored.", "--seed")
]
ModeOption = Annotated[
    str | None,
    option("auto|compiled|python", "Whether to compile your code. [default: auto]", "--mode"),
]
OnErrorOption = Annotated[
    str | None,
    option("stop|record", "What to do when a trial fails. [default: stop]", "--on-error"),
]
ResultsOption = Annotated[
    str | None,
    option("A,NAME=B", "Variables or expressions to take as the results.", "--results"),
]
ResetOption = Annotated[
    bool, typer.Option("--reset", help="Start each trial anew, though the script carries state on.")
]
VarySeedsOption = Annotated[
    str | None,
    option("all|none|LINE,...", "Which seeds give new numbers in each trial.", "--vary-seeds"),
]
AllowWritesOption = Annotated[
    bool, typer.Option("--allow-writes", help="Let your code change your files.")
]
MemoryLimitOption = Annotated[
    str | None, option("SIZE", "For all workers, as 4GB. [default: 3/4 of all]", "--memory-limit")
]
BackendOption = Annotated[
    str | None, option("threads|loky|dask", "[default: threads until they stall]", "--backend")
]
SchedulerOption = Annotated[
    str | None,
    option(
        "ADDRESS|FILE", "A Dask scheduler that you trust, or its scheduler file.", "--scheduler"
    ),
]
WorkerTimeoutOption = Annotated[
    str | None,
    option(
        "T", "How long to wait for a Dask worker, such as 2h. [default: 30s]", "--worker-timeout"
    ),
]


def parameters(words: list[str] | None) -> dict[str, str]:
    given: dict[str, str] = {}
    for word in words or ():
        name, equals, value = word.partition("=")
        if not equals or not name:
            raise InputError(
                f"{shorten(word)!r} is no parameter. Write name=value, with no spaces."
            )
        if name in given:
            raise InputError(
                f"{name} is given twice. To sweep it, write {name}={given[name]},{value}"
            )
        given[name] = value
    return given


def show_document(document: "Document") -> None:
    from playout.results.display import text

    room = shutil.get_terminal_size((120, 0)).columns if sys.stdout.isatty() else 120
    print(text.render(document, room))


def show_table(table: "pl.DataFrame", style: Format) -> None:
    """Print a table in any format but the one for people."""
    from playout.results.display import text

    writers = {
        Format.json: text.as_json,
        Format.csv: text.as_csv,
        Format.markdown: text.as_markdown,
    }
    print(writers[style](table))


def show(table: "pl.DataFrame", style: Format, for_people: Callable[[], "Document"]) -> None:
    if style == Format.table:
        show_document(for_people())
    else:
        show_table(table, style)


def passed_on(context: typer.Context, function: Callable[..., Any]) -> dict[str, Any]:
    """A command's options that a function takes as keywords of the same names."""
    taken = inspect.signature(function).parameters
    keywords = (name for name, each in taken.items() if each.kind is each.KEYWORD_ONLY)
    given = context.params
    return {name: given[name] for name in keywords if given.get(name) not in (None, ())}
