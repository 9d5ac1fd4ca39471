"""The fields of a run's results, and the scalar metrics that statistics see in them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from playout.contract.compounds import Keyed
from playout.contract.kinds import Result, Scalar
from playout.contract.tally import Sums, Tally


class Fields(dict[str, Result]):
    """Each field's kind, by its name."""

    def __init__(self, kinds: Mapping[str, Result] | None = None) -> None:
        super().__init__(kinds or {})
        self._fixed = {kind.metrics(name, ())[0]: name for name, kind in self.items()}
        self._keyed = [name for name, kind in self.items() if isinstance(kind, Keyed)]

    def __reduce__(self) -> tuple[Any, ...]:
        return Fields, (dict(self),)

    def source(self, metric: str) -> str | None:
        """The field that a metric comes from, or would once a trial gives it."""
        if metric in self._fixed:
            return self._fixed[metric]
        return next((name for name in self._keyed if metric.startswith(f"{name}:")), None)

    def _source(self, metric: str) -> tuple[str, Result]:
        name = self.source(metric)
        assert name is not None, f"{metric} is no metric"
        return name, self[name]

    def kind(self, metric: str) -> Scalar:
        return self._source(metric)[1].item

    def sums(self, tally: Tally, metric: str, *, binned: bool = False) -> Sums:
        name, kind = self._source(metric)
        return kind.sums(tally, name, metric, binned)

    def expression(self, metric: str) -> pl.Expr:
        name, kind = self._source(metric)
        values: pl.Expr = kind.expression(
            pl.col(name), None if metric in self._fixed else metric[len(name) + 1 :]
        )
        return values.alias(metric)

    def plain(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """A stored row's results, as a trial would return them."""
        return {name: kind.plain(row[name]) for name, kind in self.items()}

    def metrics(self, tallies: Iterable[Tally] = ()) -> dict[str, Scalar]:
        """All that these tallies have seen, field by field."""
        keys: dict[str, list[str]] = defaultdict(list)
        for metric in set().union(*(tally.metrics for tally in tallies)) if self._keyed else ():
            if metric not in self and (name := self.source(metric)):
                keys[name].append(metric[len(name) + 1 :])
        return {m: kind.item for name, kind in self.items() for m in kind.metrics(name, keys[name])}
