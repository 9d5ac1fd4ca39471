"""What a search is after."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from playout.errors import InputError, shorten, unknown
from playout.results.analysis.best import on_means
from playout.results.analysis.conditions import Clause, Condition, is_metric
from playout.results.store.folder import Folder
from playout.support import units


class Goal(NamedTuple):
    metric: str
    aim: str  # max, min or target
    target: float = 0.0
    condition: Condition | None = None

    @classmethod
    def parse(
        cls, greatest: str | None, least: str | None, target: str | Mapping[str, float] | None
    ) -> "Goal":
        if sum(each is not None for each in (greatest, least, target)) != 1:
            raise InputError(
                "Say what to look for, with one of --max M, --min M and --target M=VALUE."
            )
        if target is None:
            return cls(str(greatest), "max") if least is None else cls(least, "min")
        text = target if isinstance(target, str) else units.assignments(dict(target))
        metric, _, value = text.rpartition("=")
        if not metric or "=" in metric:
            raise InputError(
                f"Write one target as METRIC=VALUE, such as win=0.5, not {shorten(text)!r}."
            )
        return cls(metric.strip(), "target", units.share(f"The target for {metric}", value.strip()))

    def within(self, folder: Folder, where: Sequence[str] | None) -> "Goal":
        """The goal with its condition, and its names checked against a run."""
        if not is_metric(folder, self.metric):
            raise unknown("metric", self.metric, folder.metrics)
        return self._replace(condition=on_means(folder, where or ()))

    @property
    def metrics(self) -> list[str]:
        return list(
            dict.fromkeys([self.metric, *(self.condition.metrics if self.condition else ())])
        )

    def may_allow(self, values: Mapping[str, Any]) -> bool:
        """Whether the condition can hold for a cell, going by its parameters alone."""

        def judge(clause: Clause) -> bool:
            return not clause.is_parameter or bool(clause.holds(values[clause.name]))

        return not self.condition or self.condition.fold(judge, min, max)

    def sign(self, mean: float) -> int:
        """Which way is better, from this mean."""
        return 1 if self.aim == "max" or (self.aim == "target" and mean < self.target) else -1

    def merit(self, mean: float) -> float:
        return self.sign(mean) * (mean - self.target)

    def words(self) -> list[str]:
        aim = f"{self.metric}={units.as_text(self.target)}" if self.aim == "target" else self.metric
        return [f"--{self.aim}", aim, *(["--where", str(self.condition)] if self.condition else [])]
