"""A search from start to end: explore, race, and measure the winner again."""

from dataclasses import replace
from typing import Any

from playout.engine.backends.base import Backend
from playout.engine.execution import locked_run
from playout.engine.progress import meter
from playout.engine.request import Request
from playout.exploration import racing, verdict
from playout.exploration.candidates import Candidate, Judge
from playout.exploration.proposals import Proposals
from playout.exploration.question import SearchRequest
from playout.exploration.track import Track, played, resumable, second_seed
from playout.inputs.spaces import Point
from playout.results.run import open_folder
from playout.results.search import Search
from playout.results.store.folder import Folder
from playout.results.store.manifest import SearchRecord, is_run
from playout.results.store.names import FRESH
from playout.results.store.writer import Writer, is_vacant
from playout.support import disk


def run_search(asked: SearchRequest, workers: Backend, progress: bool) -> Search:
    """Play a search. Every choice follows from the seed, so it resumes by starting again."""
    if not asked.is_finished:
        with resumable(asked.request, workers, *workers.words()) as backend:
            _play_rounds(asked, backend, progress)
    return Search(open_folder(asked.request.path))


def _play_rounds(asked: SearchRequest, backend: Backend, progress: bool) -> None:
    request, record, goal, space = asked.request, asked.record, asked.goal, asked.space
    judge, allowance = Judge(goal), racing.Allowance.of(record.budget, space)
    known: dict[tuple[Any, ...], Candidate] = {}

    def candidate_at(point: Point) -> Candidate | None:
        cell = space.cell_if_valid(point)
        if cell is None or not goal.may_allow(cell.values):
            return None
        return known.setdefault(tuple(cell.values.values()), Candidate(point, cell))

    if not is_vacant(request.path):
        _write(request, record)  # any conclusion from another budget goes
    with meter(progress) as show:
        track = Track(
            request, backend, goal.metrics, allowance.group, lambda n: show(n, record.budget)
        )
        proposals = Proposals(space, request.seed)
        tried = racing.explore(judge, allowance, proposals, asked.first, candidate_at, track.play)
        winner = racing.race(judge, allowance, tried, track.play)
        left = min(record.budget - track.spent, record.budget // 3)
        fresh = _measure_again(track.request, winner, left - left % 2, backend)
        show(record.budget, record.budget)

    ranked = [winner, *verdict.rivals_of(judge, winner, tried, request.level)]
    sentences = verdict.conclusion(goal, space, open_folder(request.path), fresh, ranked, tried)
    _write(request, replace(record, ranked=[each.number for each in ranked], conclusion=sentences))


def _measure_again(request: Request, winner: Candidate, trials: int, backend: Backend) -> Folder:
    """Measure the winner as a run of its own, under a seed that follows from the search's."""
    path = request.path / FRESH
    if is_run(path):
        before = open_folder(path)
        if (before.values, before.manifest.cells[0].trials) != ([winner.cell.values], trials):
            disk.remove(path)
    again = replace(request, path=path, seed=second_seed(request), search=None)
    return played(again, [winner.cell], trials, backend).at_level(request.level)


def _write(request: Request, record: SearchRecord) -> None:
    with locked_run(request.path) as folder:
        assert request.command
        folder.manifest.search, folder.manifest.command = record, request.command
        folder.manifest.level = request.level
        Writer(folder).write_manifest()
