"""`playout.search`."""

import functools
import importlib.util
import itertools
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from playout.engine.backends.base import Backend, Kept
from playout.engine.backends.choice import choose
from playout.engine.declaration import declare
from playout.engine.execution import locked_run
from playout.engine.identity import refusal
from playout.engine.progress import meter
from playout.engine.request import MAX_TRIALS, Request, build_request
from playout.errors import InputError
from playout.experiments import catalogue
from playout.experiments.contract import Cell, Experiment, InvalidCell
from playout.experiments.inputs import sweeps
from playout.experiments.inputs.files import Files
from playout.experiments.inputs.spaces import Point, Space, space_of
from playout.exploration.goal import Goal
from playout.results.run import open_folder
from playout.results.search import Search
from playout.results.store.manifest import SearchRecord, is_run
from playout.results.store.names import FRESH
from playout.results.store.writer import Writer
from playout.support import units
from playout.support.hints import Count, ExperimentName, FilePath, Parameters

DEFAULT_BUDGETS = {"compiled": 500_000, "python": 20_000}
_FIRST_POINTS, _MOST_DRAWS = 32, 5_000


def search(
    experiment: ExperimentName,
    parameters: Parameters,
    *,
    max: str | None = None,
    min: str | None = None,
    target: str | Mapping[str, float] | None = None,
    where: str | Sequence[str] | None = None,
    budget: Count | None = None,
    seed: Count | None = None,
    out: FilePath | None = None,
    level: float | str | None = None,
    mode: str | None = None,
    on_error: str | None = None,
    results: Sequence[str] | str | None = None,
    jobs: Count | None = None,
    backend: str | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Search:
    """Look for the parameters that give the best mean, and measure the winner on fresh trials.

    If `out` holds this search already, it goes on from where it stopped.

    Args:
        experiment: A built-in name, `"file.py:function"`, `"file.py"` or a function.
        parameters: Values by name. `"0..120"`, a `range` or `(low, high)` is searched, and so is a
            list of choices. Any other value is fixed.
        max: The metric whose mean should be greatest.
        min: The metric whose mean should be least.
        target: A metric and the mean that it should have, as `"win=0.5"` or `{"win": 0.5}`.
        where: A condition on means and parameters, such as `"satisfied>=0.9"`.
        budget: Trials in all. The default is 500,000, or 20,000 in Python mode.
        seed: The default is a fresh one, or that of the search in `out`.
        out: The run folder. The default is a new one under `runs/`.
        level: Of the intervals and the verdicts. The default is 0.95.
        mode: As for `playout.run`.
        on_error: As for `playout.run`.
        results: As for `playout.run`.
        jobs: As for `playout.run`.
        backend: As for `playout.run`.
        scheduler: As for `playout.run`.
        progress: Show progress on stderr.

    Returns:
        The run of all the cells that were tried, with the winner and the verdict.

    >>> found = search("pig", {"bot": "hold:1..50"}, min="turns", budget="50k", seed=1)
    >>> 12 < int(found.winner["bot"].removeprefix("hold:")) < 30
    True
    """
    goal, files, workers = Goal.parse(max, min, target), Files(), choose(backend, jobs, scheduler)
    if not all(map(importlib.util.find_spec, ("optuna", "scipy"))):
        raise InputError(
            "A search needs Optuna and SciPy. Install them with: pip install 'playout[search]'"
        )
    if not isinstance(parameters, Mapping):
        raise InputError('Give parameters as a dict, such as {"goal": "50..100"}.')
    found = catalogue.find(experiment, files, list(parameters), results)
    space = space_of(found, parameters, files)
    cell_at = functools.cache(functools.partial(_cell_at, found, space, files))
    first = _first_points(space, cell_at)
    rows = [space.row(point) for point in first if cell_at(point)]
    request = build_request(
        files,
        found,
        space.fixed,
        cells=rows,
        out=out,
        seed=seed,
        level=level,
        mode=mode,
        on_error=on_error,
    )
    stored = open_folder(request.path) if is_run(request.path) else None
    goal = goal.within(
        declare(request, None).folder, [where] if isinstance(where, str) else where or ()
    )
    usual = stored.manifest.search.budget if stored and stored.manifest.search else None
    words = [request.words[0], *space.words, *goal.words()]
    trials = _budget(budget, usual, request)
    flags = {
        "--results": ",".join(catalogue.names_in(results)),
        "--mode": mode,
        "--on-error": on_error,
        "--level": level,
    }
    options = [str(word) for flag, value in flags.items() if value for word in (flag, value)]
    command = [
        "playout",
        "search",
        *words,
        *options,
        "--budget",
        str(trials),
        "--seed",
        str(request.seed),
    ]
    record = SearchRecord(shlex.join(command), shlex.join(words[1:]), goal.metric, trials)
    if stored and not record.is_same(stored.manifest.search):
        before = stored.manifest.search
        raise refusal(
            request.path,
            f"holds {f'another search: {before.command}' if before else 'a run that is no search'}",
        )
    if not (stored and stored.manifest.search and stored.manifest.search.conclusion):
        with workers:
            _carry_out(
                replace(request, search=record),
                goal,
                space,
                first,
                cell_at,
                Kept(workers),
                progress,
            )
    return Search(open_folder(request.path))


def _budget(given: Count | None, stored: int | None, request: Request) -> int:
    from playout.exploration.racing import LEAST_BUDGET

    if given is None:
        return stored or DEFAULT_BUDGETS[getattr(request.experiment, "mode", "compiled")]
    return units.whole("The budget", given, LEAST_BUDGET, MAX_TRIALS)


def _cell_at(experiment: Experiment, space: Space, files: Files, point: Point) -> Cell | None:
    try:
        return sweeps.sweep(experiment, space.fixed, [space.row(point)], files).cells[0]
    except InvalidCell:
        return None


def _first_points(space: Space, cell_at: Any) -> list[Point]:
    """They do not depend on the seed, as the run's columns and its compiled code come from them."""
    from playout.exploration.proposals import spread

    wanted, points = max(_FIRST_POINTS, *(len(each.choices) for each in space.dimensions)), []
    count = 2 * wanted if space.size <= 2 * wanted else wanted
    for point in itertools.islice(spread(space, count, 0), _MOST_DRAWS):
        points.append(point)
        if cell_at(point) and len({p for p in points if cell_at(p)}) >= count:
            break
    if not any(map(cell_at, points)):
        raise InputError(
            f"None of {len(points):,} cells in these ranges makes sense. Change the ranges."
        )
    return [point for n, point in enumerate(points) if cell_at(point) or n < count]


def _carry_out(
    request: Request,
    goal: Goal,
    space: Space,
    first: list[Point],
    cell_at: Any,
    backend: Backend,
    progress: bool,
) -> None:
    from playout.exploration import racing, verdict
    from playout.exploration.candidates import Candidate, Judge
    from playout.exploration.proposals import Proposals
    from playout.exploration.track import Track, played

    assert request.search
    judge, allowance = Judge(goal), racing.Allowance.of(request.search.budget, space)
    known: dict[tuple[Any, ...], Candidate] = {}

    def candidate_at(point: Point) -> Candidate | None:
        cell = cell_at(point)
        if cell is None or not goal.may_allow(cell.values):
            return None
        return known.setdefault(tuple(cell.values.values()), Candidate(point, cell))

    with meter(progress) as show:
        track = Track(
            request,
            backend,
            goal.metrics,
            allowance.group,
            lambda spent: show(spent, allowance.budget),
        )
        tried = racing.explore(
            judge, allowance, Proposals(space, request.seed), first, candidate_at, track.play
        )
        if not tried:
            raise InputError(f"No cell was found with {goal.condition}. Change the ranges.")
        winner = racing.race(judge, allowance, tried, track.play)
        seed = int(np.random.SeedSequence(request.seed).generate_state(1)[0])
        again = replace(track.request, path=request.path / FRESH, seed=seed)
        left = min(allowance.budget - track.spent, allowance.budget // 3)
        fresh = played(again, [winner.cell], left - left % 2, backend)
        show(allowance.budget, allowance.budget)

    ranked = [winner, *verdict.rivals_of(judge, winner, tried, request.level)]
    with locked_run(request.path) as folder:
        cell = fresh.values.index(folder.values[winner.number])
        sentences = verdict.conclusion(goal, space, folder, fresh, cell, ranked, tried)
        folder.manifest.search = replace(
            request.search, ranked=[each.number for each in ranked], conclusion=sentences
        )
        Writer(folder).write_manifest()
