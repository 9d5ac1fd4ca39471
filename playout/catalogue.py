"""What experiments there are, and what each one takes and gives."""

from typing import Any

import polars as pl

from playout import experiments, units
from playout.experiments.files import Files


def describe(experiment: Any = None) -> pl.DataFrame:
    """The built-in experiments; or one experiment with its parameters, bots and metrics."""
    if experiment is None:
        found = map(experiments.built_in, experiments.BUILT_IN)
        listed = [(each.name, each.description, each.has_solver) for each in found]
        return pl.DataFrame(listed, ["name", "description", "exact"], orient="row")
    one = experiments.find(experiment, Files())
    rows: list[tuple[Any, ...]] = [("experiment", one.name, None, None, one.description)]
    for parameter in one.parameters:
        default = None if parameter.default is None else units.as_text(parameter.default)
        rows.append(
            ("parameter", parameter.name, default, parameter.accepts, parameter.description)
        )
    rows += [("bot", name, None, None, words) for name, words in one.bots]
    rows += [
        ("metric", metric.name, None, metric.kind, metric.description) for metric in one.metrics
    ]
    fields = ("kind", "name", "default", "values", "description")
    return pl.DataFrame(rows, dict.fromkeys(fields, pl.String), orient="row")
