"""Play a round of trials with one table, on every core, and add up what its choices came to."""

import functools
import logging
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from playout.compiler.backend import machine
from playout.compiler.reasons import Obstacle
from playout.errors import PlayoutError
from playout.exploration.learning import bots
from playout.exploration.learning.decision import Decision
from playout.exploration.learning.evidence import Evidence
from playout.exploration.learning.game import Aim, Game, NotedTrials
from playout.kernels import credit
from playout.programs.compiled import modes
from playout.programs.compiled.kernel import Kernel
from playout.programs.compiled.translated import Translated
from playout.support import visits

_CHUNKS = 64  # in a round, of the sizes below. The workers have no say, so sums keep their order.
_COMPILED_CHUNK, _INTERPRETED_CHUNK = (8192, 16_384), (32, 1024)
_PATIENCE_SECONDS, _PATIENCE_TIMES = 30, 100  # that a chunk may take, or times what is usual
_log = logging.getLogger("playout")


@dataclass
class Outcome:
    sums: Any  # as `kernels.credit` describes
    texts: set[str] = field(default_factory=set)  # of the situations that are new
    failures: list[Any] = field(default_factory=list)  # the choices of each trial that failed

    def take(self, other: "Outcome") -> None:
        self.sums += other.sums
        self.texts |= other.texts
        self.failures += other.failures


class Rounds:
    """Compiled code and the interpreter give the same trials, so either may play."""

    def __init__(self, game: Game, decision: Decision, aim: Aim, jobs: int) -> None:
        self._game, self._decision, self._aim = game, decision, aim
        self._pool, self._stop = ThreadPoolExecutor(jobs), np.zeros(1, np.uint8)
        self._kernels: dict[int, Kernel] = {}  # by the size of the table
        self.centre = 0.0  # the original's mean reward, which is taken off each
        self.is_compiled = (
            game.experiment.mode == "compiled" and not game.experiment.program.is_nested
        )
        try:
            if self.is_compiled:
                self._kernel(Evidence(len(decision.choices.values)).table())
        except Obstacle as obstacle:
            _log.info("The bot learns in the interpreter, as %s.", obstacle.cause)
            self.is_compiled = False

    def _cell(self, table: Any) -> Any:
        bot = bots.exploring(self._game.bot, self._decision, table)
        return self._game.with_bot("learning", bot)

    def _kernel(self, table: Any) -> Kernel:
        if len(table) not in self._kernels:
            cell = self._cell(table)
            translated = Translated(self._game.experiment, [cell], extra_fields=visits.FIELDS)
            if not self._kernels:
                modes.compile_for(self._game.watched, translated, [cell])
            self._kernels = {len(table): translated.kernel(cell)}
        kernel = self._kernels[len(table)]
        return replace(kernel, image=kernel.image.with_items(bots.TABLE, table))

    def _credit(self, outcome: Outcome, noted: NotedTrials, failed: list[int]) -> None:
        lengths, choices = noted.choices()
        rewards = noted.rewards(self._aim, self._game.experiment.shape) - self.centre
        rewards[~np.isfinite(rewards)] = 0  # a missing result neither raises nor lowers the mean
        rewards[failed] = np.nan
        credit.credit(outcome.sums, choices, lengths, rewards)
        ends = lengths.cumsum() if failed else lengths
        outcome.failures += [choices[ends[n] - lengths[n] : ends[n]] for n in failed]
        if labels := noted.texts():
            outcome.texts.update(labels.texts)

    def _chunk(
        self, kernel: Kernel | None, cell: Callable[[], Any], rows: int, seed: int, trials: range
    ) -> Outcome:
        outcome, left = Outcome(np.zeros((rows, credit.SUMS))), [] if kernel else list(trials)
        while kernel and trials:
            played = kernel(seed, trials, self._stop)
            self._credit(
                outcome, NotedTrials(played.fields, played.size - len(played.handed_over)), []
            )
            left += played.handed_over
            trials = trials[played.size :]
        for noted, batch in self._game.interpreted(cell(), seed, left, self._stop) if left else ():
            self._credit(outcome, noted, list(batch.errors))
        return outcome

    def play(
        self, evidence: Evidence, table: Any, seed: int, trials: range, tell: Callable[[int], None]
    ) -> Outcome:
        """`tell` hears of each further number of trials that is done."""
        if kernel := self._kernel(table) if self.is_compiled else None:
            machine.compiled(kernel.code)
        cell = functools.cache(lambda: self._game.packed(self._cell(table)))
        rows = len(evidence.keys) * (evidence.choices + 1) * 2
        size = np.clip(len(trials) // _CHUNKS, *(_COMPILED_CHUNK if kernel else _INTERPRETED_CHUNK))
        chunks = [trials[first : first + size] for first in range(0, len(trials), size)]
        whole = Outcome(np.zeros((rows, credit.SUMS)))
        play = functools.partial(self._chunk, kernel, cell, rows, seed)
        patience = _PATIENCE_SECONDS + _PATIENCE_TIMES * size * self._game.experiment.trial_seconds
        waiting = deque(self._pool.submit(play, chunk) for chunk in chunks)
        for chunk in chunks:
            if not wait([waiting[0]], min(patience, threading.TIMEOUT_MAX)).done:
                raise PlayoutError(
                    f"A trial has run for over {_PATIENCE_SECONDS} s without calling "
                    f"{self._game.bot.name}, so some choice keeps it from ending. Let the game "
                    "raise at such a choice, or leave it out of --choices."
                )
            whole.take(waiting.popleft().result())
            tell(len(chunk))
        return whole

    def close(self) -> None:
        self._stop[0] = 1
        self._pool.shutdown(wait=False, cancel_futures=True)
