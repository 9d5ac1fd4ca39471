"""Rules that stop a cell early. They look only at fixed trial counts, so timing cannot matter."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from playout.engine.reduce import kinds_of
from playout.errors import InputError, unknown
from playout.experiments.abilities import Match
from playout.experiments.contract import Experiment
from playout.results.analysis import matches
from playout.results.stats.kinds import Scalar
from playout.results.stats.tally import Tally
from playout.support import units

_FIRST_LOOKS = {"precision": 100, "sprt": 20}


def _precision(given: Any, kinds: Mapping[str, Scalar]) -> dict[str, float]:
    if not isinstance(given, Mapping):
        texts = given if isinstance(given, list | tuple) else [given]
        words = [word for text in texts for word in str(text).split(",")]
        if not all("=" in word for word in words):
            raise InputError(
                f"Write precision as METRIC=HALF_WIDTH, as in {next(iter(kinds))}=0.001."
            )
        given = dict(word.strip().split("=", 1) for word in words)
    for metric in given.keys() - kinds.keys():
        raise unknown("metric", metric, kinds)
    return {m: units.real(f"The precision of {m}", v, 1e-300, 1e300) for m, v in given.items()}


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
    settings: dict[str, Any] = field(default_factory=dict)  # as in the manifest. Empty for none.
    kinds: dict[str, Scalar] = field(default_factory=dict)

    @classmethod
    def parse(
        cls, experiment: Experiment, precision: Any, sprt: Any, min_trials: Any
    ) -> "StopRule":
        kinds = kinds_of(experiment)
        if precision and sprt is not None:
            raise InputError("A run stops on precision or on an SPRT, not on both. Drop one.")
        if sprt is not None:
            return cls({"sprt": _sprt(sprt, experiment)}, kinds)
        return cls({"precision": _precision(precision, kinds)}, kinds) if precision else cls()

    @property
    def name(self) -> str:
        return next(iter(self.settings), "trials")

    def words(self) -> list[str]:
        """As command-line arguments."""
        if "sprt" in self.settings:
            return [f"--sprt={','.join(map(units.as_text, self.settings['sprt']))}"]
        targets = self.settings.get("precision", {}).items()
        return [
            word for m, half in targets for word in ("--precision", f"{m}={units.as_text(half)}")
        ]

    def next_look(self, done: int, cap: int) -> int:
        """Each look is an eighth later than the last, and at an even count."""
        look = _FIRST_LOOKS.get(self.name, cap)
        while look <= done < cap:
            look += look // 16 * 2
        return min(look, cap)

    def verdict(self, tally: Tally, cap: int, paired: bool) -> str | None:
        """Why a cell with this tally stops, if it does."""
        is_look = tally.trials and self.next_look(tally.trials - 1, cap) == tally.trials
        if not self.settings or not is_look:
            return None
        if "sprt" in self.settings:
            counts = matches.outcome_counts(tally)
            ratio = matches.log_likelihood_ratio(counts, *self.settings["sprt"])
            return None if abs(ratio) < matches.SPRT_BOUND else "H1" if ratio > 0 else "H0"
        for metric, wanted in self.settings["precision"].items():
            sums, kind = tally.metrics[metric], self.kinds[metric]
            _, _, low, high, _, caveat = kind.estimate(sums, tally.trials, paired)
            if caveat or low is None or high is None or high - low > 2 * wanted:
                return None
        return "precision"
