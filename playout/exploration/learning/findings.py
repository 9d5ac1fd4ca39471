"""What was learned, as a table and in words."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from playout.errors import shorten
from playout.exploration.learning.changes import Changes, Stretch, in_order
from playout.exploration.learning.decision import Decision
from playout.exploration.learning.evidence import Evidence
from playout.exploration.learning.explorer import NEW, OWN
from playout.exploration.learning.game import Aim
from playout.exploration.learning.optimum import Optimum
from playout.results.learned import POLICY_COLUMNS
from playout.results.stats import intervals, numerals
from playout.results.stats.intervals import Estimate
from playout.results.store import columns
from playout.support import units

_NAMED = 5  # stretches of situations


class Findings(NamedTuple):
    name: str  # of the user's bot
    decision: Decision
    evidence: Evidence
    visits: Any  # to each situation, in the learned bot's fresh trials

    def leads(self) -> tuple[Any, Any]:
        """Give what each situation's choice gains over the user's, and its standard error."""
        evidence, everyone = self.evidence, np.arange(len(self.visits))
        leads, errors = evidence.leads_over(np.full_like(everyone, evidence.choices))
        spreads = np.where(evidence.arms != OWN, evidence.spreads[:, 0], np.nan)
        return leads[everyone, evidence.arms] * spreads, errors[everyone, evidence.arms] * spreads

    def table(self) -> pl.DataFrame:
        """Give a row for each situation, with a fickle bot's commonest answer as the original."""
        evidence, (gains, errors) = self.evidence, self.leads()
        labels, is_changed = pl.Series([*self.decision.choices.labels, None]), evidence.arms != OWN
        own = np.where(evidence.own.any(axis=1), evidence.own.argmax(axis=1), evidence.choices)
        chosen = np.where(is_changed, evidence.arms, own)
        values = labels[chosen], labels[own], is_changed, self.visits.astype(int), gains, errors
        answers = pl.DataFrame(dict(zip(POLICY_COLUMNS, values, strict=True)), nan_to_null=True)

        order = sorted(range(NEW + 1, len(evidence.keys)), key=lambda n: in_order(evidence.keys[n]))
        headings = columns.labels([each.name for each in self.decision.features], POLICY_COLUMNS)
        situations = [
            _column(heading, [evidence.keys[number][place] for number in order])
            for place, heading in enumerate(headings.values())
        ]
        return pl.DataFrame([*situations, *answers[order]])

    def shares(self) -> dict[str, float]:
        """Give the shares of decisions that are left to the user's bot: all, and the doubtful."""
        is_left, total = self.evidence.arms == OWN, max(self.visits.sum(), 1)
        leads, errors = self.evidence.closest()
        is_doubtful = leads < 2 * errors
        is_doubtful[NEW] = True
        return {
            "fallback": float(self.visits[is_left].sum() / total),
            "doubtful": float(self.visits[is_left & is_doubtful].sum() / total),
        }

    def on_shares(self) -> str:
        fallback, doubtful = self.shares().values()
        changed, known = np.count_nonzero(self.evidence.arms != OWN), len(self.visits) - 1
        limit = " No more situations fit in the table." * self.evidence.is_full
        return (
            f"It overrules {self.name} in {changed:,} of {units.counted(known, 'situation')}. "
            f"{fallback:.1%} of its decisions fall back on the original: {doubtful:.1%} for "
            f"want of evidence, and the rest since that measured best.{limit}"
        )

    def _where(self, stretch: Stretch, along: int | None) -> str:
        values = [shorten(repr(each), 90) for each in stretch.others]
        if along is not None:
            values.insert(
                along, f"{stretch.first}{f' to {stretch.last}' * (stretch.last > stretch.first)}"
            )
        named = [
            f"{p.name} is {value}" for p, value in zip(self.decision.features, values, strict=True)
        ]
        return (
            f"Where {', '.join(named[:-1])}{' and ' * (len(named) > 1)}{named[-1]}"
            if named
            else "Always"
        )

    def on_changes(self, changes: Changes, metric: str) -> Iterator[str]:
        gains, labels = self.leads()[0], [*self.decision.choices.labels, "otherwise"]
        worths = [float(self.visits[s.situations] @ gains[s.situations]) for s in changes.stretches]
        ranked = [n for n in np.argsort(worths)[::-1][:_NAMED] if worths[n] > 0]
        yield from [
            "The changes that matter most, by how often they come and what they gain:"
        ] * bool(ranked)
        for stretch, worth in ((changes.stretches[n], worths[n]) for n in ranked):
            answers = np.flatnonzero(self.evidence.own[stretch.situations].any(axis=0))
            own = " or ".join(str(labels[n]) for n in answers) if len(answers) < 3 else "several"
            gain = worth / self.visits[stretch.situations].sum()
            yield (
                f"  {self._where(stretch, changes.along)}: {labels[stretch.arm]} in place of {own} "
                f"gains about {gain:.2g} in {metric}."
            )


def _column(name: str, values: Sequence[Any]) -> pl.Series:
    """Numbers and labels stay as they are, and anything else is written as in Python."""
    types = set(map(type, values)) - {type(None)}
    is_plain = types in ({bool}, {int}, {str}) or types <= {int, float}
    return (
        pl.Series(name, values, strict=False) if is_plain else pl.Series(name, [*map(repr, values)])
    )


def on_gain(aim: Aim, gain: Estimate, trials: int, level: float) -> str:
    fresh = f"In {units.counted(trials, 'fresh trial')} that both bots played"
    if gain.mean is None or gain.low is None or gain.high is None:
        return f"{fresh}, no difference in {aim.metric} could be measured."
    amount = numerals.number(gain.mean, numerals.decimals_for(gain.low, gain.high))
    interval = f"{intervals.percent(level)} interval {numerals.interval_text(gain.low, gain.high)}"
    said = f"{fresh}, the learned one gains {amount} in {aim.metric} ({interval})."
    if gain.high < 0:
        return f"{said} It is worse, so keep the original."
    return said + " That cannot be told from no gain." * (gain.low <= 0)


def on_optimum(aim: Aim, optimum: Optimum) -> str:
    exact, bound, obstacle = optimum
    own = "" if exact is None else f"Its exact mean {aim.metric} is {exact:.10g}. "
    if bound is None or exact is None:
        return (
            f"{own}Whether a better bot exists is not known. The game cannot be solved: {obstacle}"
        )
    if optimum.is_reached:
        return f"{own}No bot with these choices can beat that, so it is the best possible."
    return (
        f"{own}No bot with these choices can beat {bound:.10g}, even one that sees everything. "
        f"Whether one that sees only these arguments can close the gap of {abs(bound - exact):.2g} "
        "is not known."
    )
