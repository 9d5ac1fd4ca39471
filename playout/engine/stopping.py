"""Rules that stop a cell early. They look only at fixed trial counts, so timing cannot matter."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from playout.contract.abilities import Match
from playout.contract.compounds import Keyed
from playout.contract.experiment import Experiment
from playout.contract.tally import Tally
from playout.engine.reduce import kinds_of
from playout.errors import InputError, unknown
from playout.results.analysis import evidence, matches
from playout.results.stats import intervals
from playout.results.stats.fields import Fields
from playout.results.stats.intervals import FEWEST_TRIALS, LEVEL
from playout.support import units

NUMERIC_FLOOR = 5_000  # trials, which show an event of 1 in 1,000 more than 99 times in 100
_FIRST_LOOKS = {"precision": 100, "sprt": 20}
_HIGHEST_FLOOR = 10**15


def _half_width(metric: str, given: Any) -> float | str:
    """A number, or text such as `1%` for a share of the mean."""
    if isinstance(given, str) and (text := given.strip()).endswith("%"):
        percent = units.real(f"The precision of {metric}, in percent,", text[:-1], 1e-12, 100)
        return f"{units.as_text(percent)}%"
    return units.real(f"The precision of {metric}", given, 1e-300, 1e300)


def _precision(given: Any, kinds: Fields) -> dict[str, float | str]:
    if not isinstance(given, Mapping):
        texts = given if isinstance(given, list | tuple) else [given]
        words = [word for text in texts for word in str(text).split(",")]
        if not all("=" in word for word in words):
            first = next(iter(kinds))
            raise InputError(
                f"Write precision as METRIC=HALF_WIDTH, as in {first}=0.001 or {first}=1%."
            )
        given = dict(word.strip().split("=", 1) for word in words)
    for metric in given:
        if kinds.source(metric) is None:
            raise unknown("metric", metric, kinds.metrics())
        if isinstance(kinds.get(metric), Keyed):
            raise InputError(f"{metric} has a metric for each key. Name one, as {metric}:KEY.")
    return {metric: _half_width(metric, value) for metric, value in given.items()}


def _sprt(given: Any, experiment: Experiment) -> list[float]:
    if not isinstance(experiment, Match):
        raise InputError(f"An SPRT needs a match, and {experiment.name} is none. Use --precision.")
    bounds = given.split(",") if isinstance(given, str) else given
    if not isinstance(bounds, list | tuple) or len(bounds) != 2:
        raise InputError("Write the SPRT's bounds as ELO0,ELO1, as in 0,10.")
    elos = [units.real("An SPRT bound", bound, -1000, 1000) for bound in bounds]
    if elos[0] >= elos[1]:
        raise InputError(f"The SPRT's ELO0 must be below its ELO1, as in 0,10, not {given}.")
    return elos


@dataclass(frozen=True)
class StopRule:
    """`settings` are as in the manifest, and empty for no rule.

    They hold `sprt`, or `precision` with any floor as `min_trials`, and perhaps `kept`.
    Either may have a `level`, if that is not the usual one.
    """

    settings: dict[str, Any] = field(default_factory=dict)
    kinds: Fields = field(default_factory=Fields)
    has_default_floor: bool = False

    @classmethod
    def parse(
        cls, experiment: Experiment, precision: Any, sprt: Any, min_trials: Any
    ) -> "StopRule":
        kinds = kinds_of(experiment)
        if precision and sprt is not None:
            raise InputError("A run stops on precision or on an SPRT, not on both. Drop one.")
        if min_trials is not None and not precision:
            raise InputError("--min-trials is the floor of --precision. Add that, or use -n.")
        if sprt is not None:
            return cls({"sprt": _sprt(sprt, experiment)}, kinds)
        if not precision:
            return cls()
        targets = _precision(precision, kinds)
        if min_trials is not None:
            floor = units.whole("--min-trials", min_trials, 1, _HIGHEST_FLOOR)
            return cls({"precision": targets, "min_trials": floor}, kinds)
        if all(kinds.kind(metric).is_flag for metric in targets):
            return cls({"precision": targets}, kinds)
        settings = {"precision": targets, "min_trials": NUMERIC_FLOOR}
        return cls(settings, kinds, has_default_floor=True)

    @property
    def level(self) -> float:
        return float(self.settings.get("level", LEVEL))

    def at_level(self, level: float) -> "StopRule":
        if not self.settings or level == LEVEL:
            return self
        if "sprt" in self.settings and level <= 0.5:
            raise InputError("An SPRT at a level of 50% would be a coin toss. Raise --level.")
        return replace(self, settings=self.settings | {"level": level})

    def words(self) -> list[str]:
        """The command-line arguments that stand for this."""
        words = ["--level", str(self.level)] if "level" in self.settings else []
        if "sprt" in self.settings:
            return [f"--sprt={','.join(map(units.as_text, self.settings['sprt']))}", *words]
        for metric, half in self.settings.get("precision", {}).items():
            words += ["--precision", f"{metric}={units.as_text(half)}"]
        if "min_trials" in self.settings and not self.has_default_floor:
            words += ["--min-trials", str(self.settings["min_trials"])]
        return words

    def succeeding(self, stored: Mapping[str, Any], stopped: Collection[int]) -> dict[str, Any]:
        """The settings to store in a run that has the rule `stored` and these stopped cells.

        Release 1.0.0 stopped numeric metrics with no floor and no allowance for skew. Its cells
        would not pass `verdict`, so `kept` lists them for as long as the same rule is given.
        """
        if not self.has_default_floor or any(
            stored.get(key) != self.settings.get(key) for key in ("precision", "level")
        ):
            return self.settings
        kept = stored.get("kept") if "min_trials" in stored else sorted(stopped)
        return self.settings | {"kept": kept} if kept else self.settings

    def is_same(self, stored: Mapping[str, Any]) -> bool:
        """Whether a stored rule was given in the same terms as this one."""
        if self.has_default_floor:
            stored = {"min_trials": NUMERIC_FLOOR, **stored}
        return self.settings == {key: value for key, value in stored.items() if key != "kept"}

    def next_look(self, done: int, cap: int) -> int:
        """The first look is at the floor. Looks are an eighth apart, and at even counts."""
        if not self.settings:
            return cap
        look = _FIRST_LOOKS["sprt" if "sprt" in self.settings else "precision"]
        floor = max(self.settings.get("min_trials", look), min(look, FEWEST_TRIALS))
        floor += floor % 2
        if done < floor:
            return min(floor, cap)
        look = min(look, floor)
        while look <= done:
            look += look // 16 * 2
        return min(look, cap)

    def verdict(self, tally: Tally, cap: int, paired: bool) -> str | None:
        """Why a cell with this tally stops, if it does."""
        is_look = tally.trials and self.next_look(tally.trials - 1, cap) == tally.trials
        if not self.settings or not is_look or tally.trials < self.settings.get("min_trials", 0):
            return None
        if "sprt" in self.settings:
            counts = matches.outcome_counts(tally)
            ratio = matches.log_likelihood_ratio(counts, *self.settings["sprt"])
            if abs(ratio) < matches.sprt_bound(self.level):
                return None
            return "H1" if ratio > 0 else "H0"
        metrics = self.settings["precision"]
        return "precision" if all(self._is_precise(m, tally, paired) for m in metrics) else None

    def _is_precise(self, metric: str, tally: Tally, paired: bool) -> bool:
        """A skewed sample must be confirmed by a larger count, whatever its width.

        One that is short of extreme values has both a mean that is off and an interval that is
        too narrow, so a rule on the width alone stops just the samples that are wrong.
        """
        kind, sums = self.kinds.kind(metric), self.kinds.sums(tally, metric)
        trials = sums.count
        estimate = intervals.mean_of(kind, sums, trials, paired, self.level, wary=True)
        _, _, low, high, _, caveat = estimate
        if caveat or low is None or high is None:
            return False
        wanted = self.settings["precision"][metric]
        if isinstance(wanted, str):  # of the end nearer to 0, so never met with 0 in the interval
            wanted = float(wanted.removesuffix("%")) / 100 * max(low, -high)
        if high - low > 2 * wanted:
            return False
        is_confirmed = trials >= evidence.SKEWED_FLOORS * self.settings.get("min_trials", 0)
        return kind.is_flag or is_confirmed or not evidence.is_skewed(sums, trials)
