"""Means, chances and distributions of outcomes whose chances are known."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from playout.contract.abilities import Outcomes
from playout.contract.compounds import Label
from playout.errors import InputError, shorten, unknown
from playout.results.analysis.names import language, syntax
from playout.results.stats.fields import Fields
from playout.support.arrays import to_arrow

# Of an answer: what the unexplored rest should be able to move it by, and what it may.
_AIMED_SHARE, _ALLOWED_SHARE = 1e-10, 1e-8
_SEARCHED = 1e-30  # how far an event that has not been seen is looked for
_SELDOM = 1e-6  # a metric that hardly any trial has, as a long list's last item, steers nothing


class Reply(NamedTuple):
    rows: list[tuple[Any, ...]]
    tail: float  # how much may be unexplored for them to be precise
    unsettled: Sequence[str] = ()  # the metrics whose mean the rest could move


class Weighted:
    """A table of outcomes with their chances. As in a run, one with no value is left out."""

    def __init__(self, outcomes: Outcomes, metrics: Sequence[str]) -> None:
        self._fields, self._metrics, self._outcomes = Fields(outcomes.shape), metrics, outcomes
        columns = outcomes.columns.items()
        self._table = pl.DataFrame([pl.Series(name, to_arrow(each)) for name, each in columns])

    def _column(self, name: str) -> pl.Expr:
        if name in self._fields and name not in self._metrics:
            return pl.col(name)
        if self._fields.source(name) is None:
            raise unknown("metric", name, self._metrics)
        return self._fields.expression(name)

    def _values(self, expression: pl.Expr) -> tuple[pl.Series, Any]:
        """Give the values that there are, and their chances."""
        values = self._table.with_columns(expression.alias(" value"))[" value"]
        return values.drop_nulls(), self._outcomes.chances[values.is_not_null().to_numpy()]

    def _shares(self, chances: Any) -> Any:
        return chances / math.fsum(chances)

    def means(self) -> Reply:
        rows, tail, unsettled = list[tuple[Any, ...]](), math.inf, []
        for metric in self._metrics:
            values, chances = self._values(self._column(metric).cast(pl.Float64))
            numbers, shares, present = values.to_numpy(), self._shares(chances), chances.sum()
            with np.errstate(all="ignore"):
                mean = float(numbers @ shares) if len(numbers) else None
                # The rest is taken to hold nothing far beyond the largest value that was seen.
                size, reach = np.abs(numbers) @ chances, np.abs(numbers).max(initial=0)
                precision = size / reach if 0 < reach < math.inf else math.inf
            if present > _SELDOM:
                tail = min(tail, _AIMED_SHARE * precision)
            is_bounded = self._fields.kind(metric).is_flag and present > _SELDOM
            if self._outcomes.unexplored > _ALLOWED_SHARE * precision and not is_bounded:
                mean = None
                unsettled += [metric] * bool(present > _SELDOM)
            rows.append((metric, mean))
        return Reply(rows, tail, unsettled)

    def chance(self, condition: str) -> Reply:
        def is_name(name: str) -> bool:
            return name in self._fields or name in self._metrics

        tree = syntax.parse(condition, is_name, lambda n: isinstance(self._fields.get(n), Label))
        try:
            if tree is None:
                raise TypeError
            holds, chances = self._values(language.translated(tree, self._column))
            if holds.dtype != pl.Boolean:
                raise TypeError
        except (TypeError, pl.exceptions.PolarsError):
            raise InputError(
                f'{shorten(condition)!r} is no condition. Write it like "turns<=5", in quotes. '
                "Join several with and, or, not and brackets."
            ) from None
        found = math.fsum(self._shares(chances)[holds.to_numpy()]) if len(holds) else None
        return Reply([(condition, found)], _AIMED_SHARE * found if found else _SEARCHED)

    def distribution(self, name: str) -> Reply:
        """`name` is a metric or a label."""
        values, chances = self._values(self._column(name))
        if values.dtype.is_nested():
            raise InputError(
                f"{name} has several metrics. Choose one, such as {self._first(name)}."
            )
        values = values.cast(pl.Int64) if values.dtype == pl.Boolean else values
        table = pl.DataFrame({"value": values, "chance": self._shares(chances)})
        return Reply(table.group_by("value").sum().sort("value").rows(), math.inf)

    def _first(self, name: str) -> str:
        return next((each for each in self._metrics if each.startswith(f"{name}:")), name)
