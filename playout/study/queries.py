"""A study's SQL, which sees the tables of earlier steps and nothing else.

Polars would open any file or URL that a query names, and has no setting against that. So the query
is parsed first, and all that it selects from must be a step.
"""

import re
from collections.abc import Collection, Mapping
from typing import ClassVar

import polars as pl
from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB
from sqlglot.errors import SqlglotError

from playout.errors import InputError, shorten


class _PolarsSql(DuckDB):
    class Tokenizer(DuckDB.Tokenizer):
        IDENTIFIERS: ClassVar = ['"', "`"]
        HEX_STRINGS: ClassVar = [("x'", "'"), ("X'", "'")]


def _not_a_step(source: str, steps: Collection[str]) -> InputError:
    choices = f"Choose from {', '.join(steps)}." if steps else "Put a step with a table before it."
    return InputError(f"A query sees earlier steps only, and {shorten(source)} is none. {choices}")


def checked(query: str, steps: Collection[str]) -> str:
    """The query without its comments, so that Polars runs only what was checked."""
    dialect = _PolarsSql()
    try:
        tokens = dialect.tokenize(query)
        if not tokens or tokens[0].text.lower() not in ("select", "with"):
            raise InputError("A query must start with SELECT or WITH.")
        trees = [tree for tree in dialect.parser().parse(tokens, query) if tree]
    except (SqlglotError, RecursionError) as error:
        reason = shorten(str(error).splitlines()[0].rstrip("."), 160)
        raise InputError(f"The query is not valid SQL: {reason}.") from None
    for tree in trees:
        # A name with a dot in it could be a file's.
        own = {cte.alias for cte in tree.find_all(exp.CTE) if "." not in cte.alias}
        known = {name.lower() for name in (*steps, *own)}
        for table in tree.find_all(exp.Table):
            is_name = isinstance(table.this, exp.Identifier) and not table.db
            if not is_name or table.name.lower() not in known:
                raise _not_a_step(table.sql(dialect), steps)
    words, end = [], 0
    for token in tokens:
        words += [" " if token.start > end else "", query[token.start : token.end + 1]]
        end = token.end + 1
    return "".join(words)


def answer(query: str, tables: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """The result of a checked query."""
    try:
        plan = pl.SQLContext(tables).execute(query)
        # In case the two parsers differ over some text, Polars' own plan has the last word.
        if re.search(r"(?m)^\s*\w+ SCAN \[", plan.explain(optimized=False)):
            raise _not_a_step("a file", tables)
        return plan.collect()
    except (pl.exceptions.PolarsError, OSError) as error:
        raise InputError(f"The query fails: {str(error).splitlines()[0]}") from error
