"""What the rounds have shown about each choice in each situation, and the table that follows.

A choice is worth the mean result of the trials that made it. That mean moves as the other choices
improve, so choices are compared only within a round. Those differences are pooled, old ones fading.
"""

import io
import itertools
import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from playout.exploration.learning import explorer
from playout.exploration.learning.bots import code_of
from playout.exploration.learning.explorer import BANNED, CODE, ENTRY, OWN
from playout.kernels import credit

MOST_SITUATIONS, _MOST_PAIRS = 250_000, 10**7
_SURE = 3.0  # standard errors, which is the most by which a choice must beat the user's own
_PRIOR_VISITS = 10  # for which a situation's variance is taken to be that of all
_FEWEST_ROWS = 2**14
_STORED = "pulls", "weights", "noise", "scatter", "freedom", "own", "finished", "banned", "arms"


def _tuples(data: Any) -> Any:
    return tuple(map(_tuples, data)) if isinstance(data, list) else data


class Evidence:
    """Situation 0 stands for all that are new. The last arm is the user's bot.

    Attributes:
        decisions: How many a trial of the last round made, on average.
        keys: Each situation's features.
        pulls: For each two arms, the sum of the differences of their means, each by its weight.
        weights: The sum of those weights.
        noise: The variance of the first sum, for results whose own is 1.
        scatter: The squares of the results around the means of their arms,
        freedom: and how many of those count.
        own: How often the user's bot gave each choice, and last any other answer.
        finished: Whether a trial that chose an arm has come to its end.
        banned: Whether an arm was found to raise, or to keep a trial from ending.
        arms: What the table chooses.
    """

    def __init__(self, choices: int) -> None:
        self.choices, self.rounds, self.decisions = choices, 0, 0.0
        self.keys: list[tuple[Any, ...]] = [()]
        self._numbers: dict[int, int] = {}  # of the situations after the first, by their codes
        self._rows = np.zeros((_FEWEST_ROWS, 1 << explorer.ROW_BITS), np.int64)
        self.pulls, self.weights, self.noise = np.zeros((3, 0, choices + 1, choices + 1))
        self.scatter, self.freedom = np.zeros((2, 0))
        self.own = np.zeros((0, choices + 1))
        self.finished, self.banned = np.zeros((2, 0, choices + 1), bool)
        self.arms = np.zeros(0, np.int64)
        self._grow()

    @property
    def is_full(self) -> bool:
        return len(self._numbers) >= min(MOST_SITUATIONS, _MOST_PAIRS // (self.choices + 1) ** 2)

    def _grow(self) -> None:
        added = len(self.keys) - len(self.arms)
        for name in _STORED:
            old = getattr(self, name)
            more = np.full((added, *old.shape[1:]), OWN if name == "arms" else 0, old.dtype)
            setattr(self, name, np.concatenate([old, more]))

    def meet(self, keys: Iterable[tuple[Any, ...]]) -> None:
        """Take in new situations, as far as there is room."""
        for key in itertools.takewhile(lambda _: not self.is_full, keys):
            if (code := code_of(key)) not in self._numbers:
                self._numbers[code] = len(self.keys)
                self.keys.append(key)
        self._grow()

    @property
    def is_fickle(self) -> Any:
        """Whether the user's bot varies in a situation: at random, or as it knows more."""
        return np.count_nonzero(self.own, axis=1) > 1

    def _by_arm(self, sums: Any) -> Any:
        """A fickle bot's answers may go with better results, so they count for it alone."""
        chosen, own = sums.reshape(-1, self.choices + 1, 2, credit.SUMS).transpose(2, 0, 1, 3)
        self.own += own[..., credit.VISITS]
        is_fickle = self.is_fickle[:, None]
        arms = chosen + own * ~is_fickle[..., None]
        usual = arms[np.arange(len(arms)), self.own.argmax(axis=1)]
        arms[:, -1] = np.where(is_fickle, own.sum(axis=1), usual)
        return arms

    def add(self, sums: Any, trials: int, fading: float) -> None:
        """Pool the sums of a round, which has a row for each choice that the explorer can note."""
        visits, totals, squares = self._by_arm(sums).transpose(2, 0, 1)
        means = totals / np.maximum(visits, 1)
        both = visits[:, :, None] + visits[:, None, :]
        weights = visits[:, :, None] * visits[:, None, :] / np.maximum(both, 1)
        self.pulls = fading * self.pulls + weights * (means[:, :, None] - means[:, None, :])
        self.weights = fading * self.weights + weights
        self.noise = fading**2 * self.noise + weights
        self.scatter = fading * self.scatter + np.maximum(squares - totals * means, 0).sum(axis=1)
        self.freedom = fading * self.freedom + np.maximum(visits - 1, 0).sum(axis=1)
        self.decisions = float(sums[:, credit.VISITS].sum()) / trials
        self.finished |= visits > 0

    def blame(self, choices: Any) -> bool:
        """Ban the choice that most likely made a trial fail. Gives whether there was any."""
        situations, arms = np.divmod(choices[choices % 2 == 0] // 2, self.choices + 1)
        if not len(arms):
            return False
        untried = np.flatnonzero(~self.finished[situations, arms])
        last = untried[-1] if len(untried) else -1
        self.banned[situations[last], arms[last]] = True
        if self.arms[situations[last]] == arms[last]:
            self.arms[situations[last]] = OWN
        return True

    @property
    def current(self) -> Any:
        return np.where(self.arms == OWN, self.choices, self.arms)

    @property
    def spreads(self) -> Any:
        """The standard deviation of the results that follow each situation, as a column."""
        usual = self.scatter.sum() / max(self.freedom.sum(), 1)
        variances = (self.scatter + _PRIOR_VISITS * usual) / (self.freedom + _PRIOR_VISITS)
        return np.sqrt(variances)[:, None] + 1e-100

    def leads_over(self, arms: Any) -> tuple[Any, Any]:
        """Give each arm's lead over one arm of its situation, and its standard error.

        Both are in units of the situation's spread.
        """
        pulls, weights, noise = (
            each[np.arange(len(arms)), :, arms] for each in (self.pulls, self.weights, self.noise)
        )
        is_known = weights > 1e-9
        weights = np.where(is_known, weights, 1)
        return pulls / weights / self.spreads, np.where(is_known, np.sqrt(noise) / weights, np.inf)

    @property
    def _is_open(self) -> Any:
        """For each arm, whether the table may choose it."""
        return ~self.banned & (np.arange(self.choices + 1) < self.choices)

    def improve(self, caution: float) -> None:
        """Choose the best arm, if it leads the user's bot by enough.

        The lead must pass `caution` times its squared error. That is what Bayes's rule gives, if
        the user's choice is thought to be somewhat better before the first round.
        """

        def needed(errors: Any) -> Any:
            return errors * np.minimum(caution * errors, _SURE)

        everyone, current = np.arange(len(self.arms)), self.current
        leads, errors = self.leads_over(current)
        merits = np.where(self._is_open, leads - needed(errors), -np.inf)
        merits[everyone, current] = 0
        best = merits.argmax(axis=1)
        behind, errors = self.leads_over(best)
        beats_own = -behind[:, -1] > needed(errors[:, -1])
        self.arms = np.where(beats_own & self._is_open[everyone, best], best, OWN)
        self.arms[explorer.NEW] = OWN

    def closest(self) -> tuple[Any, Any]:
        """Give each situation's lead over its closest rival arm, and the standard error of that."""
        leads, errors = self.leads_over(current := self.current)
        is_rival = self._is_open & (np.arange(self.choices + 1) != current[:, None])
        is_rival &= (self.own == 0) | (self.is_fickle | (self.arms != OWN))[:, None]
        is_rival[:, -1] = self.arms != OWN
        leads = np.where(is_rival, -leads, np.inf)
        rivals = np.arange(len(current)), (leads / errors.clip(max=1e9)).argmin(axis=1)
        return leads[rivals], errors[rivals]

    def table(self, chances: Any = 0.0) -> Any:
        """Give the explorer's table, which chooses at random with these chances."""
        rows = self._placed()
        numbers, entries = rows[:, ENTRY], np.arange(len(self.keys)) * (self.choices + 1)
        entries = entries << explorer.FIRST_SHIFT | self.arms + 1 << explorer.ARM_SHIFT
        entries |= np.int64(chances * explorer.CHANCE_MASK)
        entries[explorer.NEW] = 0
        table = rows.copy()
        table[:, ENTRY] = entries[numbers]
        banned = np.column_stack([self.banned[:, :-1], ~self.is_fickle])
        table[:, BANNED] = (banned @ (1 << np.arange(self.choices + 1)))[numbers]
        return table.ravel()

    def _placed(self) -> Any:
        """Give the table's rows, with each situation's number in the place of its entry."""
        while len(self._rows) < 2 * len(self._numbers):
            self._rows = np.zeros((4 * len(self._rows), 1 << explorer.ROW_BITS), np.int64)
        table, placed = self._rows.ravel(), np.count_nonzero(self._rows[:, ENTRY])
        for code, number in [*self._numbers.items()][placed:]:
            at = explorer.row_of(table, code)
            table[at + CODE], table[at + ENTRY] = code, number
        return self._rows

    def to_bytes(self) -> bytes:
        keys = np.frombuffer(json.dumps(self.keys[1:]).encode(), np.uint8)
        arrays = {name: getattr(self, name) for name in _STORED}
        np.savez(
            file := io.BytesIO(),
            keys=keys,
            rounds=self.rounds,
            decisions=self.decisions,
            **arrays,
        )
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Evidence":
        stored = np.load(io.BytesIO(data))
        evidence = cls(stored["own"].shape[1] - 1)
        evidence.meet(_tuples(json.loads(stored["keys"].tobytes())))
        evidence.rounds, evidence.decisions = int(stored["rounds"]), float(stored["decisions"])
        for name in _STORED:
            setattr(evidence, name, stored[name])
        return evidence
