"""What experiments there are, and what each one takes and gives."""

import os
from typing import Any

import polars as pl

from playout.contract.abilities import Solvable, WithBots
from playout.contract.kinds import NOTHING
from playout.errors import worded
from playout.experiments import catalogue
from playout.inputs.files import Files
from playout.inputs.references import Reference
from playout.inputs.script import Script
from playout.programs import listing
from playout.results.display.document import Document, Grid
from playout.results.display.showing import shown
from playout.results.stats import numerals
from playout.support import units
from playout.support.hints import ExperimentName


def describe(experiment: ExperimentName | None = None) -> pl.DataFrame:
    """The built-in experiments; or one experiment with its parameters, bots and metrics.

    Args:
        experiment: As for `run`. Without one, all built-in experiments are listed.

    Returns:
        A row for each experiment, or for each parameter, bot and metric. For a file, a row
        for each thing that can be run or set there, whose description is a command.

    >>> describe("pig").filter(kind="metric")["name"].to_list()
    ['turns', 'rolls']
    """
    return shown(_table(experiment), _document)


def _document(table: pl.DataFrame) -> Document:
    """Lay the table out whole, since Polars would cut its descriptions short."""
    rows = [[numerals.number(value) for value in row] for row in table.fill_null("").iter_rows()]
    return [Grid(table.columns, [[*row[:-1], worded(row[-1])] for row in rows], table.width)]


def _table(experiment: ExperimentName | None) -> pl.DataFrame:
    if experiment is None:
        built_in = map(catalogue.built_in, catalogue.BUILT_IN)
        listed = [(each.name, each.description, isinstance(each, Solvable)) for each in built_in]
        return pl.DataFrame(listed, ["name", "description", "exact"], orient="row")
    fields = dict.fromkeys(("kind", "name", "default", "values", "description"), pl.String)
    reference = None if callable(experiment) else Reference.parse(os.fspath(experiment))
    if reference and not reference.trial and "." in reference.file:
        script = Script.read(Files().path_of(reference), reference.file * reference.is_module)
        found = [
            (each.kind, each.name, None, None, each.command) for each in listing.offers(script)
        ]
        return pl.DataFrame(
            [("file", script.reference, None, None, ""), *found], fields, orient="row"
        )
    one = catalogue.find(experiment, Files())
    rows: list[tuple[Any, ...]] = [("experiment", one.name, None, None, one.description)]
    for parameter in one.parameters:
        default = None if parameter.default is None else units.as_text(parameter.default)
        rows.append(
            ("parameter", parameter.name, default, parameter.accepts, parameter.description)
        )
    rows += [("constant", name, None, None, "") for name in one.constants]
    if isinstance(one, WithBots):
        rows += [("bot", name, None, None, words) for name, words in one.bots.items()]
    rows += [
        ("metric", metric.name, None, metric.kind.name, metric.description)
        for metric in one.metrics
        if metric.kind != NOTHING
    ]
    return pl.DataFrame(rows, fields, orient="row")
