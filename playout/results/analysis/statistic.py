"""A user's statistic, checked against a run, and the rows that it is computed from."""

import contextlib
import math
import re

import polars as pl

from playout.errors import InputError, shorten
from playout.results.analysis.conditions import (
    Where,
    all_of,
    column_of,
    exp,
    language,
    no_rows,
    parsed,
)
from playout.results.store.folder import Folder
from playout.results.store.ledger import Span

_EXTREME = re.compile(r"(?<!\.list)\.(nan_)?(min|max)\(\)")


def _translated(text: str, folder: Folder) -> tuple[pl.Expr, pl.Expr | None]:
    with contextlib.suppress(TypeError):
        if tree := parsed(text, folder):
            is_mean = isinstance(tree, exp.Avg) and not tree.this.find(exp.AggFunc, exp.Anonymous)
            return language.translated(tree), language.translated(tree.this) if is_mean else None
    raise InputError(
        f'{shorten(text)!r} is no statistic. Write one like "sum(a)/sum(b)", in quotes.'
    )


class Statistic:
    """One number from a cell's trials, or from those that meet a condition."""

    def __init__(self, folder: Folder, given: str | pl.Expr, where: Where) -> None:
        self.folder, self.text = folder, str(given).strip()
        self.averaged: pl.Expr | None = None  # the values, if it is no more than their mean
        if isinstance(given, str):
            given, self.averaged = _translated(given, folder)
        if not isinstance(given, pl.Expr):
            raise InputError('A statistic is SQL, such as "stddev(x)", or a Polars expression.')
        if given.meta.has_multiple_outputs():
            raise InputError(
                f"{shorten(self.text)} is not one number. Name each column that it uses."
            )
        self._expression = given
        self._names = sorted(set(given.meta.root_names()) - {"trial"})
        self.where = all_of(where, folder, on_rows=True)
        if _EXTREME.search(str(given)):
            raise InputError(
                "The least and the greatest value drift with the number of trials, so they have no "
                "interval. Ask for a quantile, or see min and max in the summary."
            )
        self.of(self._kept(no_rows(folder), 0))  # which finds most mistakes before any row is read
        folder.need_rows("An estimate")

    def rows(self, span: Span) -> pl.DataFrame:
        """The trials that count, in order, with the columns that the statistic names."""
        return pl.concat(self._kept(rows, span.cell) for rows in self.folder.slices(span))

    def _kept(self, rows: pl.LazyFrame, cell: int) -> pl.DataFrame:
        if self.where:
            rows = rows.filter(self.where.expression(self.folder, cell))
        return rows.select(
            "trial", *(column_of(self.folder, name, cell) for name in self._names)
        ).collect()

    def of(self, rows: pl.DataFrame) -> float:
        """nan if these rows give it no value."""
        try:
            found = rows.select(self._expression)
        except pl.exceptions.PolarsError as error:
            reason = shorten(str(error).splitlines()[0].rstrip("."), 160)
            raise InputError(
                f"{shorten(self.text)} cannot be computed: {reason}. For a label, a list or a "
                "dict, name one of its metrics, as in winner:red or visits:3."
            ) from None
        if found.shape != (1, 1) or not (found.dtypes[0].is_numeric() or found.item() is None):
            raise InputError(
                f"{shorten(self.text)} is not one number for all trials. Sum it up with a function "
                "such as avg, stddev or median."
            )
        return math.nan if found.item() is None else float(found.item())

    def refuse_a_total(self, rows: pl.DataFrame) -> None:
        """A total has no true value to estimate. It gives itself away on repeated rows."""
        once, twice, thrice = (self.of(pl.concat([rows] * times)) for times in (1, 2, 3))
        is_total = math.isclose(twice, 2 * once) and math.isclose(thrice, 3 * once)
        if is_total and 1e-9 < abs(once) < math.inf:
            raise InputError(
                f"{shorten(self.text)} grows with the number of trials. Use avg, or divide it by "
                "count(*) or by another sum."
            )
