"""What a search is after."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from playout.errors import InputError, shorten, unknown
from playout.results.analysis.best import on_means
from playout.results.analysis.conditions import Clause, Condition
from playout.results.analysis.names import is_metric
from playout.results.store.folder import Folder
from playout.support import units

Targets = str | Sequence[str] | Mapping[str, float]


class Goal(NamedTuple):
    metric: str
    aim: str  # max, min or target
    targets: Mapping[str, float] = {}  # the first is that of `metric`
    condition: Condition | None = None

    @classmethod
    def parse(cls, greatest: str | None, least: str | None, target: Targets | None) -> "Goal":
        if sum(each is not None for each in (greatest, least, target)) != 1 or target in ([], {}):
            raise InputError(
                "Say what to look for, with one of --max M, --min M and --target M=VALUE."
            )
        if target is None:
            return cls(str(greatest), "max") if least is None else cls(least, "min")
        if isinstance(target, Mapping):
            target = [units.assignments({name: value}) for name, value in target.items()]
        targets: dict[str, float] = {}
        for text in [target] if isinstance(target, str) else target:
            metric, _, value = map(str.strip, text.rpartition("="))
            if not metric or "=" in metric or metric in targets:
                raise InputError(
                    f"Write one target for each metric as METRIC=VALUE, such as win=0.5, not "
                    f"{shorten(text)!r}."
                )
            targets[metric] = units.share(f"The target for {metric}", value)
        return cls(next(iter(targets)), "target", targets)

    @property
    def target(self) -> float:
        return self.targets.get(self.metric, 0.0)

    def within(self, folder: Folder, where: Sequence[str] | None) -> "Goal":
        """The goal with its condition, and its names checked against a run."""
        for metric in (self.metric, *self.targets):
            if not is_metric(folder, metric):
                raise unknown("metric", metric, folder.metrics)
        return self._replace(condition=on_means(folder, where or ()))

    @property
    def metrics(self) -> list[str]:
        return list(
            dict.fromkeys(
                [self.metric, *self.targets, *(self.condition.metrics if self.condition else ())]
            )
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
        aims = [units.assignments({name: value}) for name, value in self.targets.items()]
        words = [word for aim in aims or [self.metric] for word in (f"--{self.aim}", aim)]
        return words + (["--where", str(self.condition)] if self.condition else [])
