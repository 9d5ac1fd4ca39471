"""Conditions such as `turns <= 5 and not winner:red`, on trials, on bins of them or on means."""

import functools
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, TypeVar

import numpy as np
import polars as pl

from playout.contract.compounds import Label
from playout.errors import InputError, shorten
from playout.results.analysis import names
from playout.results.analysis.names import exp, is_metric, language, parsed
from playout.results.store.folder import Folder
from playout.support import units

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}

T = TypeVar("T")
Where: TypeAlias = str | Sequence[str] | None  # conditions that must all hold


def _quoted(text: str) -> str:
    return text if re.fullmatch(r"""[^\s()<>=!"']+""", text) else f'"{text}"'


@dataclass(frozen=True)
class Clause:
    """A name against a bound. Without a relation, it asks whether a yes/no value is true."""

    name: str
    relation: str = ""
    bound: Any = 0.0  # a float, or for a parameter perhaps text
    is_negated: bool = False
    is_parameter: bool = False
    tree: Any = None  # the same, for rows
    metrics: tuple[str, ...] = ()  # that it names
    is_formula: bool = False  # then `name` is its text, and only rows can judge it

    def _compare(self, values: Any) -> Any:
        return dict(language.RELATIONS.values())[self.relation or "!="](values, self.bound)

    def holds(self, values: Any) -> Any:
        """Whether it holds for a number or an array of them, or for a parameter's value."""
        if self.is_parameter:
            values = _comparable(units.as_text(values))
            if isinstance(values, str) != isinstance(self.bound, str):
                return (self.relation in ("", "!=")) != self.is_negated
        return self._compare(values) != self.is_negated

    def holds_between(self, lows: Any, highs: Any) -> tuple[Any, Any]:
        """Whether it holds for every value from low to high, and whether for any."""
        met = self.holds(np.array([lows, highs, np.clip(self.bound, lows, highs)]))
        return met.all(axis=0), met.any(axis=0)

    def expression(self, folder: Folder, cell: int) -> pl.Expr:
        if self.is_parameter:
            return pl.lit(self.holds(folder.values[cell][self.name]))
        return names.values_of(folder, self.tree, cell).cast(pl.Boolean) != self.is_negated

    def __str__(self) -> str:
        if self.is_formula:
            return f"not ({self.name})" if self.is_negated else self.name
        bound = f" {self.relation} {_quoted(units.as_text(self.bound))}" if self.relation else ""
        return f"{'not ' if self.is_negated else ''}{_quoted(self.name)}{bound}"


@dataclass(frozen=True)
class Condition:
    """All or any of its parts. Each `not` has been moved down to the clauses."""

    parts: tuple["Condition | Clause", ...]
    needs_all: bool = True

    @classmethod
    def parse(cls, text: str, folder: Folder, *, on_rows: bool = False) -> "Condition":
        """Read a condition on metrics, labels and parameters. Rows can judge any formula."""
        try:
            condition = _joined([_part(parsed(str(text), folder), folder, False)])
        except TypeError:
            raise InputError(
                f'{shorten(str(text))!r} is no condition. Write it like "turns<=5", in quotes. '
                "Join several with and, or, not and brackets."
            ) from None
        if formulas := [each for each in condition.clauses if each.is_formula and not on_rows]:
            raise InputError(
                f"Cells are judged by a metric against a number, which {formulas[0]} is not."
            )
        return condition

    def fold(
        self, judge: Callable[[Clause], T], both: Callable[[T, T], T], either: Callable[[T, T], T]
    ) -> T:
        """Judge each clause, and combine the results."""
        found = (
            judge(part) if isinstance(part, Clause) else part.fold(judge, both, either)
            for part in self.parts
        )
        return functools.reduce(both if self.needs_all else either, found)

    @property
    def clauses(self) -> list[Clause]:
        return self.fold(lambda clause: [clause], operator.add, operator.add)

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(name for each in self.clauses for name in each.metrics))

    @property
    def names(self) -> list[str]:
        """The names that the condition reads from rows."""
        return [name for each in self.clauses if each.tree for name in names.names_of(each.tree)]

    @property
    def metric(self) -> str:
        """The first that it names."""
        return self.metrics[0]

    def holds(self, values: Any) -> Any:
        """`values` has those of each name, or is those of the only one."""

        def judge(clause: Clause) -> Any:
            return clause.holds(values[clause.name] if isinstance(values, Mapping) else values)

        return self.fold(judge, operator.and_, operator.or_)

    def holds_for_means(self, folder: Folder, cell: int) -> bool:
        """Judge a cell by its parameters and means. A clause on a mean that it lacks fails."""

        def judge(clause: Clause) -> bool:
            if clause.is_parameter:
                return bool(clause.holds(folder.values[cell][clause.name]))
            mean = folder.estimate(cell, clause.name).mean
            return mean is not None and bool(clause.holds(mean))

        return self.fold(judge, min, max)

    def expression(self, folder: Folder, cell: int) -> pl.Expr:
        """The test of a cell's rows. As in SQL, it is null where a missing value leaves it open."""
        return self.fold(lambda each: each.expression(folder, cell), pl.Expr.and_, pl.Expr.or_)

    def __str__(self) -> str:
        texts = [
            f"({part})" if self.needs_all and _is_choice(part) else str(part) for part in self.parts
        ]
        return (" and " if self.needs_all else " or ").join(texts)


def _is_choice(part: Condition | Clause) -> bool:
    return isinstance(part, Condition) and not part.needs_all


def _joined(parts: list[Condition | Clause], *, needs_all: bool = True) -> Condition:
    if len(parts) == 1 and isinstance(parts[0], Condition):
        return parts[0]
    return Condition(tuple(parts), needs_all or len(parts) == 1)


def all_of(where: Where, folder: Folder, *, on_rows: bool = False) -> Condition | None:
    """None if there is no condition."""
    texts = [where] if isinstance(where, str) else where
    return (
        _joined([Condition.parse(text, folder, on_rows=on_rows) for text in texts])
        if texts
        else None
    )


def _comparable(text: str) -> float | str:
    number = units.decimal({"true": "1", "false": "0"}.get(text.lower(), text))
    return text if number is None else float(number)


def _written(node: Any) -> str | None:
    """A literal's text."""
    if isinstance(node, exp.Neg) and isinstance(node.this, exp.Literal):
        return f"-{node.this.name}"
    return str(node.this) if isinstance(node, exp.Literal | exp.Boolean) else None


def _part(node: Any, folder: Folder, is_negated: bool) -> Condition | Clause:
    """Turn a node into a condition or a clause. Raises `TypeError` if it is neither."""
    if isinstance(node, exp.Paren | exp.Not):
        return _part(node.this, folder, is_negated != isinstance(node, exp.Not))
    if isinstance(node, exp.And | exp.Or):
        parts = [_part(each, folder, is_negated) for each in node.flatten(unnest=False)]
        return _joined(parts, needs_all=isinstance(node, exp.And) != is_negated)
    if not isinstance(node, exp.Predicate | exp.Column):
        raise TypeError
    relation, sides = language.RELATIONS.get(type(node), ("",))[0], (node.this, node.expression)
    if names.list_among(folder, names.names_of(node)):
        clause = _formula(node, folder)
    elif isinstance(node, exp.Column):
        clause = _clause(node.name, "", "0", folder)
    elif relation and isinstance(sides[0], exp.Column) and (bound := _written(sides[1])):
        clause = _clause(sides[0].name, relation, bound, folder)
    elif relation and isinstance(sides[1], exp.Column) and (bound := _written(sides[0])):
        clause = _clause(sides[1].name, _MIRRORED.get(relation, relation), bound, folder)
    else:
        clause = _formula(node, folder)
    return replace(clause, is_negated=clause.is_negated != is_negated)


def _formula(node: Any, folder: Folder) -> Clause:
    if names.type_of(folder, node) != pl.Boolean:
        raise TypeError
    metrics = tuple(name for name in names.names_of(node) if name in folder.metrics)
    text = re.sub(r'"([\w.]+)"', r"\1", node.sql("duckdb")).replace("POWER_OF", "POW")
    return Clause(text, tree=node, metrics=metrics, is_formula=True)


def _clause(name: str, relation: str, bound: str, folder: Folder) -> Clause:
    is_equality = relation in ("=", "!=")
    if isinstance(folder.manifest.fields.get(name), Label) and is_equality:
        return replace(_clause(f"{name}:{bound}", "", "0", folder), is_negated=relation == "!=")
    if is_metric(folder, name):
        # A lone number is what a shell leaves of `turns>5` without its quotes.
        if not relation and not folder.manifest.fields.kind(name).is_flag:
            raise TypeError
        number = units.real(
            f"The bound of {name}", {"true": 1, "false": 0}.get(bound.lower(), bound)
        )
        kind = {sign: kind for kind, (sign, _) in language.RELATIONS.items()}[relation or "!="]
        as_number = exp.Add(this=exp.column(name), expression=exp.Literal.number(0))
        tree = kind(this=as_number, expression=exp.Literal(this=repr(number), is_string=False))
        return Clause(name, relation, number, tree=tree, metrics=(name,))
    if name not in folder.values[0]:
        raise names.unknown_name(folder, name)
    if not relation and not isinstance(folder.values[0][name], bool):
        raise TypeError
    if isinstance(value := _comparable(bound), str) and not is_equality:
        raise InputError(f"{shorten(bound)!r} is no number. Compare {name} with it by = or !=.")
    return Clause(name, relation, value, is_parameter=True)
