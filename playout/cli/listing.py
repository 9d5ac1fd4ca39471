"""The command that lists the experiments, or describes one."""

import textwrap
from typing import TYPE_CHECKING, Annotated

import playout
from playout.cli import options
from playout.cli.options import Format, argument

if TYPE_CHECKING:
    import polars as pl

    from playout.results.display.document import Document


def _of_all(table: "pl.DataFrame") -> "Document":
    from playout.results.display.document import Grid

    rows = [[name, "yes" if exact else "", words] for name, words, exact in table.iter_rows()]
    return [Grid(["experiment", "exact", "description"], rows, 3), "More: playout list EXPERIMENT"]


def _section(table: "pl.DataFrame", kind: str) -> str:
    entries = {}
    for _, name, default, values, words in table.filter(kind=kind).iter_rows():
        value = "(required)" if default is None else default
        head = f"  {name}={value}" if kind == "parameter" else f"  {name}"
        entries[head] = f"{words} [{values}]".strip() if values else words
    width = max(map(len, entries)) + 2
    lines = [f"{kind.title()}s"]
    for head, words in entries.items():
        wrapped = textwrap.fill(
            words,
            max(100, width + 40),
            initial_indent=head.ljust(width),
            subsequent_indent=" " * width,
        )
        lines.append(wrapped or head)
    return "\n".join(lines)


def _of_file(table: "pl.DataFrame") -> "Document":
    """Commands are not wrapped, so that they can be copied."""
    titles = {"function": "Functions", "method": "Methods", "constant": "Constants"}
    printed = table.filter(kind="printed")
    blocks = (
        [f"Prints {', '.join(printed['name'])}\n  {printed['description'][0]}"]
        if len(printed)
        else []
    )
    for kind, title in titles.items():
        if commands := table.filter(kind=kind)["description"].to_list():
            blocks.append("\n  ".join([title, *commands]))
    return [*blocks] or [
        f"{table['name'][0]} prints no number, and has no function that gives one."
    ]


def _of_one(table: "pl.DataFrame") -> "Document":
    if table["kind"][0] == "file":
        return _of_file(table)
    title = f"{table['name'][0]}: {table['description'][0]}".removesuffix(": ")
    kinds = [kind for kind in ("parameter", "constant", "bot", "metric") if kind in table["kind"]]
    return [title, *(_section(table, kind) for kind in kinds)]


def list_experiments(
    experiment: Annotated[
        str | None, argument("[EXPERIMENT]", "A name, a file, or file.py:function.")
    ] = None,
    style: options.FormatOption = Format.table,
) -> None:
    """List the experiments, what a file offers, or an experiment's parameters and metrics."""
    table = playout.describe(experiment)
    options.show(table, style, lambda: _of_all(table) if experiment is None else _of_one(table))
