"""A statistic written in SQL, as a Polars expression.

The text is parsed, and only what the tables below list is translated. So a formula has no way to
name a file. Numbers become floats, so that a sum never wraps and a division never rounds down.
"""

import operator
import re
from collections.abc import Callable
from typing import Any

import polars as pl
import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from playout.errors import InputError, shorten
from playout.support import units

MAX_LENGTH = 2000
_EXAMPLE = 'Write one like "sum(a)/sum(b)", in quotes.'
_FUNCTIONS = (
    "avg sum count stddev variance median quantile tail_mean corr covar_samp "
    "abs sqrt exp ln log10 pow floor ceil least greatest coalesce nullif if"
)
_KEYED = re.compile(r"""("[^"]*"|'[^']*')|(?<![\w:])(\w+:-?\d+(?:\.\d+)?\b|\w+:\w+)""")

# By the node's type: a function of its arguments as floats.
_OF_NUMBERS: dict[type, Callable[..., Any]] = {
    exp.Add: operator.add,
    exp.Sub: operator.sub,
    exp.Mul: operator.mul,
    exp.Div: operator.truediv,
    exp.Mod: lambda a, b: a.sign() * (a.abs() % b.abs()),
    exp.Pow: operator.pow,
    exp.Neg: operator.neg,
    exp.Abs: pl.Expr.abs,
    exp.Sqrt: pl.Expr.sqrt,
    exp.Exp: pl.Expr.exp,
    exp.Ln: lambda values: values.log(),
    exp.Log: lambda base, values: values.log() / base.log(),
    exp.Floor: pl.Expr.floor,
    exp.Ceil: pl.Expr.ceil,
    exp.Least: pl.min_horizontal,
    exp.Greatest: pl.max_horizontal,
    exp.Avg: pl.Expr.mean,
    exp.Sum: pl.Expr.sum,
    exp.CountIf: pl.Expr.sum,
    exp.Min: pl.Expr.min,
    exp.Max: pl.Expr.max,
    exp.Median: pl.Expr.median,
    exp.Stddev: lambda values: values.std(),
    exp.StddevSamp: lambda values: values.std(),
    exp.StddevPop: lambda values: values.std(0),
    exp.Variance: lambda values: values.var(),
    exp.VariancePop: lambda values: values.var(0),
    exp.Corr: lambda a, b: pl.corr(a, b),
    exp.CovarSamp: lambda a, b: pl.cov(a, b),
}
_OF_ANYTHING: dict[type, Callable[..., Any]] = {
    exp.Paren: lambda inner: inner,
    exp.EQ: operator.eq,
    exp.NEQ: operator.ne,
    exp.LT: operator.lt,
    exp.LTE: operator.le,
    exp.GT: operator.gt,
    exp.GTE: operator.ge,
    exp.And: lambda a, b: a.cast(pl.Boolean) & b.cast(pl.Boolean),
    exp.Or: lambda a, b: a.cast(pl.Boolean) | b.cast(pl.Boolean),
    exp.Not: lambda a: ~a.cast(pl.Boolean),
    exp.Is: pl.Expr.eq_missing,
    exp.Between: lambda values, low, high: values.is_between(low, high),
    exp.In: lambda values, *choices: pl.any_horizontal(values == each for each in choices),
    exp.If: lambda test, yes, no=None: pl.when(test.cast(pl.Boolean)).then(yes).otherwise(no),
    exp.Coalesce: pl.coalesce,
    exp.Nullif: lambda a, b: pl.when(a.ne_missing(b)).then(a),
    exp.Count: pl.Expr.count,
    exp.Star: lambda: pl.col("trial"),
    exp.Null: lambda: pl.lit(None),
}
_QUANTILES: dict[type, Callable[[pl.Expr, float], pl.Expr]] = {
    exp.Quantile: lambda values, share: values.quantile(share, "equiprobable"),
    exp.PercentileDisc: lambda values, share: values.quantile(share, "equiprobable"),
    exp.PercentileCont: lambda values, share: values.quantile(share, "linear"),
}


def tail_mean(values: pl.Expr, share: float) -> pl.Expr:
    """The mean beyond a quantile: above it, or below it if the share is under a half.

    Values that tie with the quantile fill the tail up to its share, as in expected shortfall.
    """
    if share < 0.5:
        return -tail_mean(-values, 1 - share)
    edge = values.quantile(share, "equiprobable")
    return edge + (values - edge).clip(lower_bound=0).mean() / (1 - share)


def _arguments(node: Any) -> list[Any]:
    """In the order of SQL, which a node's `args` do not keep."""
    found = (node.args.get(key) for key in node.arg_types)
    flat = (item for each in found for item in (each if isinstance(each, list) else [each]))
    return [item for item in flat if isinstance(item, exp.Expression)]


def _of_share(function: Callable[[pl.Expr, float], pl.Expr], values: Any, share: Any) -> pl.Expr:
    number = units.real("A quantile", share.sql(), 1e-9, 1 - 1e-9)
    return function(_translated(values).cast(pl.Float64), number)


def _translated(node: Any) -> pl.Expr:
    kind, arguments = type(node), _arguments(node)
    if kind is exp.Column and not node.table:
        return pl.col(node.name)
    if kind is exp.Literal:
        return pl.lit(node.name if node.is_string else float(node.name))
    if kind is exp.Boolean:
        return pl.lit(node.this)
    if kind is exp.Case:
        result = _translated(node.args.get("default") or exp.Null())
        for branch in reversed(node.args["ifs"]):
            test = node.this.eq(branch.this) if node.this else branch.this
            result = _OF_ANYTHING[exp.If](
                _translated(test), _translated(branch.args["true"]), result
            )
        return result
    if kind is exp.Filter and isinstance(node.this, exp.AggFunc):
        inner = node.this.copy()
        inner.set("this", exp.If(this=node.expression.this, true=inner.this))
        return _translated(inner)
    if kind is exp.Anonymous and node.name.lower() == "tail_mean":
        return _of_share(tail_mean, *arguments)
    if kind in _QUANTILES:
        return _of_share(_QUANTILES[kind], *arguments)
    if kind is exp.Log and len(arguments) == 1:
        raise InputError("log has no agreed base in SQL. Write ln(x), log10(x) or log(BASE, x).")
    if kind in _OF_NUMBERS:
        numbers = (_translated(each).cast(pl.Float64) for each in arguments)
        return _OF_NUMBERS[kind](*numbers)  # type: ignore[no-any-return]
    if kind in _OF_ANYTHING:
        return _OF_ANYTHING[kind](*map(_translated, arguments))  # type: ignore[no-any-return]
    raise InputError(
        f"A statistic cannot use {shorten(node.sql('duckdb'))}. It has arithmetic, comparisons, "
        f"CASE and these functions: {_FUNCTIONS}."
    )


def from_sql(text: str) -> pl.Expr:
    """Its columns are the names in the text, of which those like `winner:red` need no quotes."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"A statistic has at most {MAX_LENGTH:,} characters. Shorten it.")
    quoted = _KEYED.sub(lambda found: found[1] or f'"{found[2]}"', text)
    try:
        [tree] = sqlglot.parse(f"SELECT {quoted}", dialect="duckdb")
        assert tree is not None
        [statistic] = _arguments(tree)
        return _translated(statistic)
    except InputError:
        raise
    except (SqlglotError, RecursionError, TypeError, ValueError):  # the last two: wrong arguments
        raise InputError(f"{shorten(text)!r} is no statistic. {_EXAMPLE}") from None
