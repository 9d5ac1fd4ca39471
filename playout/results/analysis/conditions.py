"""Conditions such as `turns <= 5 and not winner:red`. They are parsed, and never run as code."""

import functools
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, TypeVar

import numpy as np
import polars as pl

from playout.errors import InputError, shorten, unknown
from playout.results.stats.compounds import Label
from playout.results.store.folder import Folder
from playout.support import units

MAX_WORDS = 200
_RELATIONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_EQUALITIES = ("=", "==", "!=")
_NAME = r"""(?:"[^"]*"|'[^']*'|[^\s()<>=!"'])+"""
_WORD = re.compile(rf"{_NAME}|{'|'.join(_RELATIONS)}|\S")

T = TypeVar("T")
Where: TypeAlias = str | Sequence[str] | None  # conditions that must all hold


def is_metric(folder: Folder, name: str) -> bool:
    """Before the first trial, any key of a label, a list or a dict may yet turn up."""
    if name in folder.metrics:
        return True
    return not folder.trials_done and folder.manifest.fields.source(name) is not None


def _quoted(text: str) -> str:
    return text if re.fullmatch(_NAME, text) else f'"{text}"'


@dataclass(frozen=True)
class Clause:
    """One comparison. Without a relation, it asks whether a yes/no value is true."""

    name: str
    relation: str = ""
    bound: Any = 0.0  # a float, or for a parameter perhaps text
    is_negated: bool = False
    is_parameter: bool = False

    def _compare(self, values: Any) -> Any:
        return _RELATIONS[self.relation or "!="](values, self.bound)

    def holds(self, values: Any) -> Any:
        """For a number or an array of them, or for a parameter's value."""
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
        values = folder.manifest.fields.expression(self.name).cast(pl.Float64)
        met = self._compare(values) != self.is_negated
        return pl.when(values.is_nan()).then(self.holds(np.nan)).otherwise(met)  # Polars orders nan

    def __str__(self) -> str:
        bound = f" {self.relation} {_quoted(units.as_text(self.bound))}" if self.relation else ""
        return f"{'not ' if self.is_negated else ''}{_quoted(self.name)}{bound}"


@dataclass(frozen=True)
class Condition:
    """All or any of its parts. Each `not` has been moved down to the clauses."""

    parts: tuple["Condition | Clause", ...]
    needs_all: bool = True

    @classmethod
    def parse(cls, text: str, folder: Folder) -> "Condition":
        """Its names are the run's metrics, labels and parameters."""
        return _Parser(str(text), folder).whole()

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
        return list(dict.fromkeys(each.name for each in self.clauses if not each.is_parameter))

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
        """By a cell's parameters and means. A clause on a mean that the cell lacks fails."""

        def judge(clause: Clause) -> bool:
            if clause.is_parameter:
                return bool(clause.holds(folder.values[cell][clause.name]))
            mean = folder.estimate(cell, clause.name).mean
            return mean is not None and bool(clause.holds(mean))

        return self.fold(judge, min, max)

    def expression(self, folder: Folder, cell: int) -> pl.Expr:
        """Over a cell's rows. As in SQL, it is null where a missing value leaves it open."""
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


def all_of(where: Where, folder: Folder) -> Condition | None:
    """None if there is no condition."""
    texts = [where] if isinstance(where, str) else where
    return _joined([Condition.parse(text, folder) for text in texts]) if texts else None


def _comparable(text: str) -> float | str:
    number = units.decimal({"true": "1", "false": "0"}.get(text.lower(), text))
    return text if number is None else float(number)


class _Parser:
    """By recursive descent: `not` binds tighter than `and`, and `and` tighter than `or`."""

    def __init__(self, text: str, folder: Folder) -> None:
        self._text, self._folder, self._words = text, folder, _WORD.findall(text)

    def whole(self) -> Condition:
        if len(self._words) > MAX_WORDS:
            raise InputError(f"A condition has at most {MAX_WORDS} words and signs. Shorten it.")
        condition = self._series("or", False)
        if self._words:
            raise self._refusal()
        return condition

    def _refusal(self) -> InputError:
        return InputError(
            f'{shorten(self._text)!r} is no condition. Write it like "turns<=5", in quotes. '
            "Join several with and, or, not and brackets."
        )

    def _take(self, *wanted: str) -> str:
        return self._words.pop(0) if self._words and self._words[0].lower() in wanted else ""

    def _series(self, word: str, negated: bool) -> Condition:
        parts: list[Condition | Clause] = []
        while not parts or self._take(word):
            parts.append(self._series("and", negated) if word == "or" else self._term(negated))
        return _joined(parts, needs_all=(word == "and") != negated)

    def _term(self, negated: bool) -> Condition | Clause:
        if self._take("not"):
            return self._term(not negated)
        if self._take("("):
            inner = self._series("or", negated)
            if not self._take(")"):
                raise self._refusal()
            return inner
        name, relation = self._name(), self._take(*_RELATIONS)
        bound = self._name() if relation else "0"
        if self._words and self._words[0].lower() not in ("and", "or", ")"):
            raise self._refusal()
        clause = self._clause(name, relation, bound)
        return replace(clause, is_negated=clause.is_negated != negated)

    def _name(self) -> str:
        if not self._words or not re.fullmatch(_NAME, self._words[0]):
            raise self._refusal()
        return re.sub(r"""(["'])(.*?)\1""", r"\2", self._words.pop(0))

    def _clause(self, name: str, relation: str, bound: str) -> Clause:
        folder = self._folder
        if isinstance(folder.manifest.fields.get(name), Label) and relation in _EQUALITIES:
            return replace(self._clause(f"{name}:{bound}", "", "0"), is_negated=relation == "!=")
        if is_metric(folder, name):
            # A lone number is what a shell leaves of `turns>5` without its quotes.
            if not relation and not folder.manifest.fields.kind(name).is_flag:
                raise self._refusal()
            number = {"true": 1, "false": 0}.get(bound.lower(), bound)
            return Clause(name, relation, units.real(f"The bound in {shorten(self._text)}", number))
        if name not in folder.values[0]:
            raise unknown("metric", name, [*folder.metrics, *folder.swept])
        if not relation and not isinstance(folder.values[0][name], bool):
            raise self._refusal()
        if isinstance(value := _comparable(bound), str) and relation not in _EQUALITIES:
            raise InputError(f"{shorten(bound)!r} is no number. Compare {name} with it by = or !=.")
        return Clause(name, relation, value, is_parameter=True)
