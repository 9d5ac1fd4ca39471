"""What the user asks to be learned, checked before anything is written."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from playout.api.exact import Question, stoppably
from playout.contract.abilities import Match
from playout.contract.compounds import Keyed
from playout.contract.experiment import Experiment
from playout.engine.declaration import declare
from playout.engine.identity import refusal
from playout.engine.request import MAX_TRIALS, Request, build_request
from playout.errors import InputError, unknown
from playout.exploration.learning import saving
from playout.exploration.learning.bots import Bot
from playout.exploration.learning.decision import Decision
from playout.exploration.learning.game import Aim, Game, with_bot
from playout.exploration.learning.originals import Original, original_of
from playout.exploration.learning.rounds import Rounds
from playout.exploration.learning.watching import watch
from playout.exploration.question import command_of
from playout.inputs.files import Files
from playout.inputs.sweeps import Sweep, sweep
from playout.programs.experiment import UserExperiment
from playout.programs.interpreter.replacing import holder_of
from playout.programs.parameters import values
from playout.results.run import open_folder
from playout.results.store.manifest import LearningRecord, is_run
from playout.results.store.writer import is_vacant
from playout.support import units
from playout.support.hints import Count, ExperimentName, Parameters
from playout.support.signals import interruptibly

COMPILED_BUDGET, INTERPRETED_BUDGET, LEAST_BUDGET = 10_000_000, 200_000, 2_000
_FRESH_SHARE = 20  # one in so many trials of the budget, for each bot
_WORTH_COMPILING_SECONDS = 5  # that the interpreter would take


class LearningRequest(NamedTuple):
    request: Request  # for the original's cell
    record: LearningRecord
    game: Game
    aim: Aim
    decision: Decision
    original: Original
    rounds: Rounds
    most_states: int
    is_finished: bool

    @property
    def fresh_trials(self) -> int:
        return self.record.budget // _FRESH_SHARE // 2 * 2


def _only_cell(
    found: Experiment, decide: str, parameters: Mapping[str, Any], files: Files
) -> tuple[Sweep, Bot]:
    """Give the cell in which the bot is the original, under that label."""
    if not isinstance(found, UserExperiment) or found.program.is_whole:
        raise InputError(
            f"learn cannot take {found.name}. Name the function of your own that plays one game, "
            "as FILE.py:FUNCTION."
        )
    homes = [*map(vars, found.modules.values())] or [{}]
    if decide in found.program.constants and callable(own := homes[0].get(decide)):
        parameters = {decide: own.__name__, **parameters}
    swept = sweep(found, parameters, None, files)
    if len(swept.cells) > 1:
        raise InputError("learn takes one value for each parameter, not a sweep.")
    (cell,), readers = swept.cells, {each.name: each.reader for each in found.parameters}
    if decide not in readers:
        held = [name for name, value in cell.values.items() if callable(values.argument(value))]
        held += [name for name in homes[0] if holder_of(name, homes[0], {}) and name != found.name]
        raise unknown(f"function or parameter of {found.name}:", decide, held)
    if isinstance(found, Match) and decide in found.program.replaced and cell["player"] == decide:
        raise InputError(f"{decide} may sit on both sides of the match. Give --decide player.")
    function = values.arguments(cell).get(decide, getattr(readers[decide], "default", None))
    if not callable(function) or isinstance(function, type):
        raise InputError(
            f"{decide} holds no function. Give --decide the one that makes the choices."
        )
    original = with_bot(cell, decide, "original", function)
    named = [*dict.fromkeys([*swept.named, decide])]
    return swept._replace(cells=[original], named=named), Bot(decide, function)


def _aim(most: str | None, least: str | None) -> Aim:
    if (most is None) == (least is None):
        raise InputError("Say what the bot should do, with one of --max METRIC and --min METRIC.")
    return Aim(most, 1) if most is not None else Aim(str(least), -1)


def checked_request(
    experiment: ExperimentName,
    parameters: Parameters,
    *,
    decide: str,
    max: str | None,
    min: str | None,
    choices: str | Sequence[Any] | None,
    budget: Count | None,
    max_states: Count | None,
    jobs: int,
    **settings: Any,
) -> LearningRequest:
    """The arguments are those of `playout.learn`."""
    files, aim, found_bots = Files(), _aim(max, min), list[Bot]()
    most_states = Question.checked(None, None, max_states).most_states
    if budget is not None:
        budget = units.whole("The budget", budget, LEAST_BUDGET, MAX_TRIALS)

    def only_cell(found: Experiment, seed: int) -> Sweep:
        swept, bot = _only_cell(found, decide, parameters, files)
        found_bots.append(bot)
        return swept

    named = {**parameters, decide: None}  # which makes a parameter of a function of that name
    request = build_request(files, experiment, named, sampled=only_cell, **settings)
    assert isinstance(request.experiment, UserExperiment)
    game, path = Game(request.experiment, request.sweep.cells[0], found_bots[0]), request.path
    stored = open_folder(path) if is_run(path) and not is_vacant(path) else None
    planned, before = declare(request, stored).folder, stored and stored.manifest.learning
    if planned.manifest.fields.source(aim.metric) is None:
        raise unknown("metric", aim.metric, planned.metrics)
    if isinstance(planned.manifest.fields.get(aim.metric), Keyed):
        raise InputError(f"{aim.metric} has a metric for each key. Name one, as {aim.metric}:KEY.")
    decision = stoppably(lambda stop: watch(game, choices, stop))
    original = original_of(game, decision, [game.bot.own_name, saving.TABLE])
    rounds = interruptibly(lambda: Rounds(game, decision, aim, jobs))

    usual = COMPILED_BUDGET if rounds.is_compiled else INTERPRETED_BUDGET
    trials = int(budget or (before.budget if before else usual))
    is_long = trials * game.experiment.trial_seconds > _WORTH_COMPILING_SECONDS
    rounds.is_compiled &= is_long or game.experiment.insists
    words = ["--decide", decide, "--max" if aim.sign > 0 else "--min", aim.metric]
    words += [] if decision.choices.is_flag else ["--choices", decision.choices.typed]
    words += ["--budget", str(trials)]
    question = " ".join([*sorted(request.sweep.words), *words])
    if stored and not before:
        raise refusal(path, "holds a run that learns nothing")
    if before and before.question != question:
        raise refusal(path, f"holds the answer to another question, {before.question}")
    record = LearningRecord(question, decide, aim.metric, trials)
    command, warnings = (
        command_of("learn", request, *words),
        (*request.warnings, *decision.warnings),
    )
    request = replace(request, learning=record, command=command, warnings=warnings)
    is_finished = bool(before and before.conclusion)
    return LearningRequest(
        request, record, game, aim, decision, original, rounds, most_states, is_finished
    )
