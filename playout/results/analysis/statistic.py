"""A user's statistics, checked against a run, and the rows that they are computed from."""

import logging
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import polars as pl

from playout.errors import InputError, shorten
from playout.results.analysis import names, records
from playout.results.analysis.conditions import Condition, Where, all_of
from playout.results.analysis.grouping import By, Grouping
from playout.results.analysis.names import exp, language
from playout.results.store.folder import Folder
from playout.results.store.ledger import Span

MOST_STATISTICS = 100
_EXTREME = re.compile(r"(?<!\.list)\.(nan_)?(min|max)\(\)")
_NAMED = re.compile(r"\s*(?!case )(\w+(?: \w+)*)\s*=(?!=)(.*)", re.DOTALL | re.IGNORECASE)

Expression: TypeAlias = str | pl.Expr
Expressions: TypeAlias = Expression | Sequence["Expressions"] | Mapping[str, Expression]

_log = logging.getLogger("playout")


class Formula(NamedTuple):
    """A statistic with the parameters of one cell filled in."""

    text: str
    expression: pl.Expr
    averaged: pl.Expr | None = None  # the values, if it is no more than their mean

    def of(self, rows: pl.DataFrame) -> float:
        """Compute it. It is nan if these rows give it no value."""
        try:
            found = rows.select(self.expression)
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


def _no_statistic(text: str) -> InputError:
    return InputError(
        f'{shorten(text)!r} is no statistic. Write one like "sum(a)/sum(b)", in quotes.'
    )


class Statistic:
    """One number from each group of a cell's rows, or of those that meet a condition.

    A row is a trial, or a record if the statistic, the condition or the grouping names a field.
    """

    def __init__(
        self,
        folder: Folder,
        name: str | None,
        given: Expression,
        where: Condition | None,
        grouping: Grouping,
    ) -> None:
        self.folder, self.where, self.grouping = folder, where, grouping
        self._given, self._tree = given, self._parsed(given)
        self.text = str(given).strip() + (f" where {where}" if where else "")
        self.name = name or self.text
        formula = self.formula(0)
        if formula.expression.meta.has_multiple_outputs():
            raise InputError(
                f"{shorten(formula.text)} is not one number. Name each column that it uses."
            )
        if _EXTREME.search(str(formula.expression)):
            raise InputError(
                "The least and the greatest value drift with the number of trials, so they have no "
                "interval. Ask for a quantile, or see min and max in the summary."
            )
        self._names = sorted(set(formula.expression.meta.root_names()) - {"trial"})
        chosen_by = [*grouping.names, *(where.names if where else ())]
        self.owner = names.list_among(folder, [*self._names, *chosen_by])  # of the records
        if self.owner and self._tree and not names.list_among(folder, chosen_by):
            self._refuse_two_kinds_of_row()
        self._warn_of_hidden_fields()
        # This finds most mistakes before any row is read.
        formula.of(self._kept(names.no_rows(folder), 0, self._names))

    def _parsed(self, given: Expression) -> Any:
        if isinstance(given, pl.Expr):
            return None
        if not isinstance(given, str):
            raise InputError('A statistic is SQL, such as "stddev(x)", or a Polars expression.')
        if (tree := names.parsed(given, self.folder)) is None:
            raise _no_statistic(given)
        return tree

    def _refuse_two_kinds_of_row(self) -> None:
        """In `avg(players.score)/avg(rounds)`, the rounds would count once for each player."""
        for part in filter(language.is_aggregate, self._tree.walk()):
            whole = part.parent if isinstance(part.parent, exp.Filter) else part
            used = [n for n in names.names_of(whole) if not names.is_parameter(self.folder, n)]
            if used and not names.list_among(self.folder, used):
                raise InputError(
                    f"{shorten(str(self._given))} is over the records of {self.owner}, so "
                    f"{used[0]} would count once for each of them. Estimate that part on its own."
                )

    def _warn_of_hidden_fields(self) -> None:
        for name in names.names_of(self._tree) if self._tree and self.owner else ():
            field = records.field_named(self.folder.manifest.fields, name)
            if field and not names.record_field(self.folder, name):
                _log.warning(
                    "%s is not the records' field of that name, which is %s.%s.",
                    *(name, field.owner, name),
                )

    def _filled_in(self, node: Any, cell: int) -> Any:
        """Turn a parameter into its value, unless a function over trials has nothing else."""
        if not isinstance(node, exp.Column) or not names.is_parameter(self.folder, node.name):
            return node
        around = node
        while around.parent and not language.is_aggregate(around):
            around = around.parent
        if all(names.is_parameter(self.folder, name) for name in names.names_of(around)):
            return node
        return exp.convert(names.parameter_value(self.folder, node.name, cell))

    def formula(self, cell: int) -> Formula:
        text = str(self._given).strip()
        if isinstance(self._given, pl.Expr):
            return Formula(text, self._given)
        tree = self._tree.transform(self._filled_in, cell)
        is_mean = isinstance(tree, exp.Avg) and not language.has_aggregate(tree.this)
        try:
            averaged = language.translated(tree.this) if is_mean else None
            return Formula(text, language.translated(tree), averaged)
        except TypeError:
            raise _no_statistic(text) from None

    def rows(self, cell: int, *, with_values: bool = True) -> Iterator[pl.DataFrame]:
        """Give the rows that count, in order and in pieces, with their trials and their groups."""
        for rows in self.folder.slices(Span(cell, 0, self.folder.ledger.tallies[cell].trials)):
            yield self._kept(rows, cell, self._names if with_values else ())

    def _kept(self, rows: pl.LazyFrame, cell: int, used: Sequence[str]) -> pl.DataFrame:
        rows = records.one_row_each(rows, self.owner)
        if self.where:
            rows = rows.filter(self.where.expression(self.folder, cell))
        values = (names.column_of(self.folder, name, cell) for name in used)
        return rows.select("trial", *values, *self.grouping.keys(cell)).collect()


def _named(given: Expressions) -> Iterator[tuple[str | None, Expression]]:
    if isinstance(given, Mapping):
        yield from ((str(name), expression) for name, expression in given.items())
    elif isinstance(given, list | tuple):
        yield from (pair for each in given for pair in _named(each))
    elif isinstance(given, str) and (found := _NAMED.fullmatch(given)):
        yield found[1], found[2]
    else:
        yield None, given  # type: ignore[misc]


def checked_statistics(folder: Folder, given: Expressions, where: Where, by: By) -> list[Statistic]:
    """Check all the statistics of a request, before any row is read."""
    listed = list(_named(given))
    if not 1 <= len(listed) <= MOST_STATISTICS:
        raise InputError(f'Give 1 to {MOST_STATISTICS} statistics, such as "bias=mean(est-truth)".')
    condition, grouping = all_of(where, folder, on_rows=True), Grouping(folder, by)
    found: dict[str, Statistic] = {}
    for name, expression in listed:
        statistic = Statistic(folder, name, expression, condition, grouping)
        if found.setdefault(statistic.name, statistic) is not statistic:
            raise InputError(
                f"Two statistics are called {shorten(statistic.name)}. Rename one, or drop it."
            )
    folder.need_rows("An estimate")
    return list(found.values())
