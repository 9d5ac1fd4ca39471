"""The run folder in which a search's candidates play, round after round, on one set of workers."""

import contextlib
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from playout.contract.abilities import Adaptable
from playout.contract.compounds import FAILURE
from playout.contract.experiment import Cell
from playout.engine.backends.base import Backend, Kept
from playout.engine.execution import execute, explaining_disk_errors
from playout.engine.request import Request
from playout.errors import Interrupted
from playout.exploration.candidates import Candidate
from playout.results.run import open_folder
from playout.results.store.folder import Folder
from playout.results.store.ledger import Span
from playout.results.store.manifest import is_run
from playout.support.shell import command_line


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """A round's notices would come again in every round. The run keeps those that matter."""
    logger = logging.getLogger("playout")
    logger.addFilter(silence := lambda record: False)
    try:
        yield
    finally:
        logger.removeFilter(silence)


@contextlib.contextmanager
def resumable(request: Request, workers: Backend, *words: str) -> Iterator[Backend]:
    """Keep the workers for all of a request's rounds, and say how to go on after Ctrl-C."""
    try:
        with workers, explaining_disk_errors(request.path):
            yield Kept(workers)
    except KeyboardInterrupt:
        resume = f"{request.command} {command_line(['--out', str(request.path), *words])}"
        raise Interrupted(f"Interrupted, with the work saved. Resume with:\n{resume}") from None


def second_seed(request: Request) -> int:
    """Give a seed that follows from the request's, for trials that share nothing with its own."""
    return int(np.random.SeedSequence(request.seed).generate_state(1)[0])


def played(request: Request, cells: Sequence[Cell], trials: int, backend: Backend) -> Folder:
    with _quietly():
        some = replace(request, sweep=request.sweep._replace(cells=list(cells)), trials=trials)
        return open_folder(execute(some, backend))


def follow_widening(request: Request, folder: Folder) -> Request:
    """Give the request for a folder's next round, with the columns that it has come to have."""
    if not isinstance(request.experiment, Adaptable):
        return request
    shape = {name: kind for name, kind in folder.manifest.fields.items() if kind != FAILURE}
    return replace(request, experiment=request.experiment.widened(shape))


class Track:
    def __init__(
        self,
        request: Request,
        backend: Backend,
        metrics: Sequence[str],
        group: int,
        progress: Callable[[int], None],
    ) -> None:
        self.request, self._backend, self._metrics, self._group = request, backend, metrics, group
        self._progress = progress
        self.folder = open_folder(request.path) if is_run(request.path) else None
        self.spent = 0

    def _number(self, candidate: Candidate) -> int | None:
        """The number of a candidate's cell in the folder, if it has one yet."""
        known = self.folder.values if self.folder else []
        return known.index(candidate.cell.values) if candidate.cell.values in known else None

    def _lacks(self, candidate: Candidate, trials: int) -> bool:
        if (number := self._number(candidate)) is None:
            return True
        assert self.folder
        return self.folder.ledger.tallies[number].trials < trials

    def play(self, candidates: Sequence[Candidate], groups: int) -> None:
        """What a killed search has played already is only read."""
        trials = groups * self._group
        if lacking := [each.cell for each in candidates if self._lacks(each, trials)]:
            self.folder = played(self.request, lacking, trials, self._backend)
            self.request = follow_widening(self.request, self.folder)
        for candidate in candidates:
            number = self._number(candidate)
            assert number is not None
            candidate.number = number
            self.spent += trials - candidate.groups * self._group
            self._take(candidate, Span(number, candidate.groups * self._group, trials))
            candidate.groups = groups
        self._progress(self.spent)

    def _take(self, candidate: Candidate, span: Span) -> None:
        assert self.folder
        first = span.first
        for block in self.folder.read_blocks(span, *self._metrics):
            groups = np.arange(first, first := first + block.shape[1]) // self._group
            for metric, values in zip(self._metrics, block, strict=True):
                candidate.take(metric, groups, values)
