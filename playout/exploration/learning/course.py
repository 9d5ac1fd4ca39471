"""Learning from start to end: play the original, improve a table round by round, measure both."""

import contextlib
import io
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from playout.api.exact import stoppably
from playout.engine.backends.base import Backend
from playout.engine.execution import locked_run
from playout.engine.progress import meter
from playout.exploration.learning import findings, saving, schedule
from playout.exploration.learning.changes import changes_in
from playout.exploration.learning.evidence import Evidence
from playout.exploration.learning.optimum import optimum_of
from playout.exploration.learning.question import LearningRequest
from playout.exploration.track import follow_widening, played, resumable, second_seed
from playout.kernels import credit
from playout.results.analysis.differences import Pairing, differences
from playout.results.stats.intervals import Estimate
from playout.results.store import names
from playout.results.store.folder import Folder
from playout.results.store.writer import Writer
from playout.support import disk
from playout.support.signals import interruptibly

_SECONDS_BETWEEN_SAVES = 2


def _keep(folder: Path, name: str, data: bytes) -> None:
    disk.replace(folder / name, folder / f".{name}.tmp", data)


def _trained(asked: LearningRequest, tell: Callable[[int], None]) -> Evidence:
    """A round follows from the seed and those before it, so any saved one will do to resume."""
    path, saved_at = asked.request.path, time.monotonic()
    evidence = Evidence(len(asked.decision.choices.values))
    with contextlib.suppress(OSError, ValueError, KeyError, EOFError, BadZipFile):
        evidence = Evidence.from_bytes((path / names.EVIDENCE).read_bytes())
    seed = second_seed(asked.request)
    rounds = schedule.rounds(asked.record.budget - 3 * asked.fresh_trials)
    tell(sum(map(len, rounds[: evidence.rounds])))
    for trials in rounds[evidence.rounds :]:
        table = evidence.table(schedule.chances(evidence))
        outcome = asked.rounds.play(evidence, table, seed, trials, tell)
        evidence.add(outcome.sums, len(trials), schedule.fading(evidence))
        for choices in outcome.failures:
            evidence.blame(choices)
        evidence.meet(asked.decision.situations(sorted(outcome.texts)))
        evidence.improve(schedule.CAUTION)
        evidence.rounds += 1
        if time.monotonic() > saved_at + _SECONDS_BETWEEN_SAVES:
            _keep(path, names.EVIDENCE, evidence.to_bytes())
            saved_at = time.monotonic()
    evidence.improve(schedule.LAST_CAUTION)
    return evidence


def _visits(asked: LearningRequest, evidence: Evidence, tell: Callable[[int], None]) -> Any:
    """Count the fresh trials' visits to each situation, once no change keeps one from ending."""
    seed, trials = asked.request.seed, range(asked.fresh_trials)
    while True:
        outcome = asked.rounds.play(evidence, evidence.table(), seed, trials, tell)
        if not sum(map(evidence.blame, outcome.failures)):
            return outcome.sums[:, credit.VISITS].reshape(len(evidence.keys), -1).sum(axis=1)
        tell(-len(trials))


def _gain(asked: LearningRequest, folder: Folder) -> Estimate:
    metric, pairing = asked.aim.metric, Pairing(folder, folder, {1: 0})
    estimate = differences(pairing, [metric], asked.request.level)[metric][1].estimate
    if asked.aim.sign > 0:
        return estimate
    mean, high, low = (v and -v for v in (estimate.mean, estimate.low, estimate.high))
    return estimate._replace(mean=mean, low=low, high=high)


def _learn(asked: LearningRequest, backend: Backend, progress: bool) -> None:
    request, game, aim, done = asked.request, asked.game, asked.aim, 0
    with meter(progress) as show:

        def tell(more: int) -> None:
            nonlocal done
            show(done := done + more, asked.record.budget)

        folder = played(request, [game.cell], asked.fresh_trials, backend)
        tell(asked.fresh_trials)
        asked.rounds.centre = aim.sign * (folder.estimate(0, aim.metric).mean or 0.0)
        with locked_run(request.path):
            evidence = interruptibly(lambda: _trained(asked, tell))
            visits = interruptibly(lambda: _visits(asked, evidence, tell))
        changes = changes_in(evidence)
        saved = saving.saved(
            game.bot, asked.decision, asked.original, changes, str(request.command)
        )
        learned = game.with_bot("learned", saved.function)
        folder = played(follow_widening(request, folder), [learned], asked.fresh_trials, backend)
        tell(asked.fresh_trials)

    optimum = stoppably(
        lambda stop: optimum_of(game, learned, asked.decision, aim, asked.most_states, stop)
    )
    found, gain = (
        findings.Findings(game.bot.name, asked.decision, evidence, visits),
        _gain(asked, folder),
    )
    figures = {"gain": gain.mean, "se": gain.se, "low": gain.low, "high": gain.high}
    figures |= found.shares() | {"exact": optimum.exact, "bound": optimum.bound}
    conclusion = [
        findings.on_gain(aim, gain, asked.fresh_trials, request.level),
        *[f"No trial of either bot gave {aim.metric}."] * (aim.metric not in folder.metrics),
        found.on_shares(),
        *found.on_changes(changes, aim.metric),
        findings.on_optimum(aim, optimum),
    ]
    found.table().write_parquet(table := io.BytesIO())
    with locked_run(request.path) as folder:
        _keep(request.path, names.POLICY, table.getvalue())
        _keep(request.path, names.BOT, saved.text.encode())
        folder.manifest.learning = replace(asked.record, figures=figures, conclusion=conclusion)
        Writer(folder).write_manifest()
        (request.path / names.EVIDENCE).unlink(missing_ok=True)


def run_learning(asked: LearningRequest, workers: Backend, progress: bool) -> None:
    with resumable(asked.request, workers) as backend, contextlib.closing(asked.rounds):
        _learn(asked, backend, progress)
