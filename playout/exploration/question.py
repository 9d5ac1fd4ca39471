"""What the user asks a search to be, checked before any trial is played."""

import importlib.util
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from playout.contract.abilities import Adaptable
from playout.contract.experiment import Experiment
from playout.engine.declaration import declare
from playout.engine.identity import refusal
from playout.engine.request import MAX_TRIALS, Request, build_request
from playout.errors import InputError
from playout.exploration.goal import Goal, Targets
from playout.inputs.designs import latin_shares
from playout.inputs.files import Files
from playout.inputs.spaces import Point, Space
from playout.inputs.sweeps import Sweep
from playout.results.run import open_folder
from playout.results.stats.intervals import LEVEL
from playout.results.store.folder import Folder
from playout.results.store.manifest import SearchRecord, is_run
from playout.results.store.writer import is_vacant
from playout.support import units
from playout.support.hints import Count, ExperimentName, Parameters
from playout.support.shell import command_line

DEFAULT_BUDGETS = {"compiled": 500_000, "python": 20_000}
LEAST_BUDGET = 1_000
_FIRST_POINTS, _MOST_DRAWS = 32, 5_000


class SearchRequest(NamedTuple):
    request: Request  # for its first cells
    record: SearchRecord
    goal: Goal
    space: Space
    first: list[Point]
    planned: Folder  # as it will be once those are declared
    is_finished: bool


def mode_of(experiment: Experiment) -> str:
    return experiment.mode if isinstance(experiment, Adaptable) else "compiled"


def command_of(name: str, request: Request, *options: str) -> str:
    level = ["--level", str(request.level)] if request.level != LEVEL else []
    seed = ["--seed", str(request.seed)]
    return command_line(["playout", name, *request.words, *options, *level, *seed])


def _spread(space: Space, count: int) -> Iterator[Point]:
    """All points if they are few, or else endless Latin hypercubes, which hold each choice."""
    if space.size <= 2 * count:
        yield from itertools.product(*(range(each.size) for each in space.dimensions))
        return
    rng = np.random.default_rng(0)
    while True:
        yield from map(space.point_at, latin_shares(count, len(space.dimensions), rng))


def _first_points(space: Space) -> list[Point]:
    """Choose the points that a search starts from.

    They do not depend on the seed, as the run's columns and its compiled code come from them.
    A few that make no sense stay among them, for the proposals to learn from.
    """
    count = max(_FIRST_POINTS, *(len(each.choices) for each in space.dimensions))
    wanted = space.size if space.size <= 2 * count else count
    valid: dict[Point, None] = {}
    invalid: list[Point] = []
    for point in itertools.islice(_spread(space, count), max(_MOST_DRAWS, wanted)):
        if space.cell_if_valid(point):
            valid[point] = None
        else:
            invalid.append(point)
        if len(valid) >= wanted:
            break
    if not valid:
        try:
            space.cell(invalid[0])
        except InputError as reason:
            raise InputError(f"No cell in these ranges seems to make sense: {reason}") from None
    return [*valid, *invalid[:count]]


def _budget(given: Count | None, stored: Folder | None, request: Request, most: int) -> int:
    if given is not None:
        budget = units.whole("The budget", given, LEAST_BUDGET, MAX_TRIALS)
    elif stored and stored.manifest.search:
        budget = stored.manifest.search.budget
    else:
        budget = DEFAULT_BUDGETS[mode_of(request.experiment)]
    return max(min(budget, most), LEAST_BUDGET)


def _is_finished(stored: Folder, record: SearchRecord, level: float) -> bool:
    before = stored.manifest.search
    if not before:
        raise refusal(stored.path, "holds a run that is no search")
    if before.question != record.question:
        raise refusal(stored.path, f"holds another search, of {before.question}")
    return bool(before.conclusion) and (before.budget, stored.level) == (record.budget, level)


def checked_search(
    files: Files,
    experiment: ExperimentName,
    parameters: Parameters | None = None,
    *,
    max: str | None = None,
    min: str | None = None,
    target: Targets | None = None,
    where: str | Sequence[str] | None = None,
    budget: Count | None = None,
    most_trials: int = MAX_TRIALS,
    **settings: Any,
) -> SearchRequest:
    """Check a search before any trial is played. The arguments are those of `playout.search`."""
    goal = Goal.parse(max, min, target)
    if not importlib.util.find_spec("optuna"):
        raise InputError("A search needs optuna. Run: pip install optuna")
    chosen: list[tuple[Space, list[Point]]] = []

    def first_cells(found: Experiment, seed: int) -> Sweep:
        space = Space(found, parameters or {}, files)
        chosen.append((space, first := _first_points(space)))
        return space.sweep(filter(None, map(space.cell_if_valid, first)))

    request = build_request(files, experiment, parameters, sampled=first_cells, **settings)
    (space, first), path = chosen[0], request.path
    stored = open_folder(path) if is_run(path) and not is_vacant(path) else None
    goal = goal.within(declare(request, None).folder, [where] if isinstance(where, str) else where)
    if not any(goal.may_allow(cell.values) for cell in request.sweep.cells):
        raise InputError(f"Hardly a cell in these ranges has {goal.condition}. Narrow the ranges.")
    trials = _budget(budget, stored, request, most_trials)
    question = " ".join([*sorted(space.words), *goal.words()])
    condition = str(goal.condition) if goal.condition else None
    record = SearchRecord(
        question, goal.metric, goal.aim, goal.target, condition, trials, dict(goal.targets)
    )
    is_finished = bool(stored and _is_finished(stored, record, request.level))
    command = command_of("search", request, *goal.words(), "--budget", str(trials))
    request = replace(request, search=record, command=command)
    return SearchRequest(
        request, record, goal, space, first, declare(request, stored).folder, is_finished
    )
