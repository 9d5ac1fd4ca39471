"""What each part of a statistic or a condition means, as a Polars expression.

Numbers become floats, so that a sum never wraps and a division never rounds down. As in Python,
nan is neither less than, equal to nor greater than anything. A quantile leaves it out.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

import polars as pl
from sqlglot import exp

from playout.errors import InputError, shorten
from playout.support import units

_FUNCTIONS = (
    "avg mean sum count stddev variance median quantile tail_mean corr covar_samp "
    "abs sqrt exp ln log10 pow floor ceil least greatest coalesce nullif if"
)
_HARMLESS_OPTIONS = {"big_int", "typed", "safe", "ignore_nulls"}  # which the parser sets itself
RELATIONS: dict[type, tuple[str, Callable[[Any, Any], Any]]] = {
    exp.EQ: ("=", operator.eq),
    exp.NEQ: ("!=", operator.ne),
    exp.LT: ("<", operator.lt),
    exp.LTE: ("<=", operator.le),
    exp.GT: (">", operator.gt),
    exp.GTE: (">=", operator.ge),
}


def _is_nan(values: pl.Expr) -> pl.Expr:
    return values.cast(pl.Float64, strict=False).is_nan().fill_null(False)


def _compared(relation: Callable[[Any, Any], Any]) -> Callable[[pl.Expr, pl.Expr], pl.Expr]:
    """Polars itself puts nan above all numbers."""

    def compare(left: pl.Expr, right: pl.Expr) -> pl.Expr:
        has_nan = (_is_nan(left) | _is_nan(right)) & left.is_not_null() & right.is_not_null()
        return pl.when(has_nan).then(relation is operator.ne).otherwise(relation(left, right))

    return compare


def _extreme(choose: Callable[..., pl.Expr]) -> Callable[..., pl.Expr]:
    def extreme(*values: pl.Expr) -> pl.Expr:
        has_nan = pl.any_horizontal(map(_is_nan, values))
        return pl.when(has_nan).then(float("nan")).otherwise(choose(*values))

    return extreme


_equal, _at_most = _compared(operator.eq), _compared(operator.le)

# By the node's type: a function of its arguments as floats.
_OF_NUMBERS: dict[type, Callable[..., Any]] = {
    exp.Add: operator.add,
    exp.Sub: operator.sub,
    exp.Mul: operator.mul,
    exp.Div: operator.truediv,
    exp.Mod: operator.mod,
    exp.IntDiv: operator.floordiv,
    exp.Pow: operator.pow,
    exp.Neg: operator.neg,
    exp.Abs: pl.Expr.abs,
    exp.Sqrt: pl.Expr.sqrt,
    exp.Exp: pl.Expr.exp,
    exp.Ln: lambda values: values.log(),
    exp.Log: lambda base, values: values.log() / base.log(),
    exp.Floor: pl.Expr.floor,
    exp.Ceil: pl.Expr.ceil,
    exp.Least: _extreme(pl.min_horizontal),
    exp.Greatest: _extreme(pl.max_horizontal),
    exp.Avg: pl.Expr.mean,
    exp.Sum: pl.Expr.sum,
    exp.CountIf: pl.Expr.sum,
    exp.Min: pl.Expr.min,
    exp.Max: pl.Expr.max,
    exp.Median: lambda values: values.drop_nans().median(),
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
    **{kind: _compared(relation) for kind, (_, relation) in RELATIONS.items()},
    exp.And: lambda a, b: a.cast(pl.Boolean) & b.cast(pl.Boolean),
    exp.Or: lambda a, b: a.cast(pl.Boolean) | b.cast(pl.Boolean),
    exp.Not: lambda a: ~a.cast(pl.Boolean),
    exp.Is: pl.Expr.eq_missing,
    exp.Between: lambda values, low, high: _at_most(low, values) & _at_most(values, high),
    exp.In: lambda values, *choices: pl.any_horizontal(_equal(values, each) for each in choices),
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
    """A node's arguments in the order of SQL, which a node's `args` do not keep."""
    found = (node.args.get(key) for key in node.arg_types)
    flat = (item for each in found for item in (each if isinstance(each, list) else [each]))
    return [item for item in flat if isinstance(item, exp.Expression)]


def is_aggregate(node: Any) -> bool:
    """Whether a node is a function over trials."""
    is_tail = isinstance(node, exp.Anonymous) and node.name.lower() == "tail_mean"
    return is_tail or isinstance(node, exp.AggFunc)


def has_aggregate(tree: Any) -> bool:
    return any(map(is_aggregate, tree.walk()))


def _of_share(function: Callable[[pl.Expr, float], pl.Expr], values: Any, share: Any) -> pl.Expr:
    try:
        given = pl.select(translated(share)).item()
    except pl.exceptions.PolarsError:  # it is no constant
        given = share.sql()
    number = units.real("A quantile", given, 1e-9, 1 - 1e-9)
    return function(translated(values).cast(pl.Float64).drop_nans(), number)


def translated(node: Any, column: Callable[[str], pl.Expr] = pl.col) -> pl.Expr:
    """`column` gives a name's values. Raises `TypeError` for a function's wrong arguments."""
    inner = functools.partial(translated, column=column)
    kind, arguments = type(node), _arguments(node)
    options = {key for key, value in node.args.items() if value is True} - _HARMLESS_OPTIONS
    if kind in (exp.Is, exp.In, exp.Between) and options == {"negate"}:
        return ~inner(kind(**node.args | {"negate": False}))
    if options and kind not in (exp.Literal, exp.Boolean):
        kind = type(None)  # which is refused below, rather than read without its option
    if kind is exp.Column and not node.table:
        return column(node.name)
    if kind is exp.Literal:
        return pl.lit(node.name if node.is_string else float(node.name))
    if kind is exp.Boolean:
        return pl.lit(node.this)
    if kind is exp.Case:
        result = inner(node.args.get("default") or exp.Null())
        for branch in reversed(node.args["ifs"]):
            test = node.this.eq(branch.this) if node.this else branch.this
            result = _OF_ANYTHING[exp.If](inner(test), inner(branch.args["true"]), result)
        return result
    if kind is exp.Filter and isinstance(node.this, exp.AggFunc):
        aggregate = node.this.copy()
        aggregate.set("this", exp.If(this=node.expression.this, true=aggregate.this))
        return inner(aggregate)
    if kind is exp.Anonymous and is_aggregate(node):
        return _of_share(tail_mean, *arguments)
    if kind is exp.Anonymous and node.name == "power_of":
        kind = exp.Pow
    if kind in _QUANTILES:
        return _of_share(_QUANTILES[kind], *arguments)
    if kind is exp.Log and len(arguments) == 1:
        raise InputError("log has no agreed base in SQL. Write ln(x), log10(x) or log(BASE, x).")
    if kind in _OF_NUMBERS:
        numbers = (inner(each).cast(pl.Float64) for each in arguments)
        return _OF_NUMBERS[kind](*numbers)  # type: ignore[no-any-return]
    if kind in _OF_ANYTHING:
        return _OF_ANYTHING[kind](*map(inner, arguments))  # type: ignore[no-any-return]
    raise InputError(
        f"An expression cannot use {shorten(node.sql('duckdb'))}. It has arithmetic, comparisons, "
        f"CASE and these functions: {_FUNCTIONS}."
    )
