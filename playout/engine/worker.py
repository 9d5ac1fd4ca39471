"""What a worker does: play, reduce and encode. It never touches the run folder."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from playout.contract.abilities import Match, is_paired
from playout.contract.experiment import Abandoned, Cell, Columns, Experiment, Runaway
from playout.contract.kinds import Kind
from playout.contract.tally import Tally
from playout.engine.reduce import tally_of
from playout.errors import PlayoutError
from playout.programs.interpreter.pool import seconds_waited
from playout.results.store.columns import stored
from playout.results.store.folder import layout_of
from playout.results.store.ledger import Span
from playout.results.store.manifest import Manifest
from playout.results.store.parts import (
    GROUP_BYTES,
    ROW_GROUP,
    EncodedPart,
    Encoder,
    Layout,
    RowBlock,
)
from playout.support.arrays import joined, size_of

CALL_SECONDS = 0.02  # of one kernel call, between which a worker can stop
_ORDER_SECONDS = 0.08  # of a call that an interpreter plays, as sending it takes a millisecond
_FIRST_BATCHES = 16
DEADLINE_SECONDS = 1.0  # after which a worker hands back what it has
TASK_BYTES = 64_000_000  # of results before encoding, after which it does so too
_WIDE_ROW, _SHORT_BLOCK = 400, 2_000  # bytes, and rows


@dataclass(frozen=True)
class Job:
    """What all tasks of a run share."""

    experiment: Experiment
    seed: int
    layout: Layout
    columns: dict[str, Kind]  # the layout's parameters, by their own names
    keep_rows: bool

    @classmethod
    def of(cls, experiment: Experiment, manifest: Manifest) -> "Job":
        keep_rows = not manifest.summary_only
        return cls(experiment, manifest.seed, layout_of(manifest), manifest.columns, keep_rows)

    def block(self, cell: Cell, span: Span, columns: Columns) -> RowBlock:
        return RowBlock(
            span, tuple(stored(cell[n], kind) for n, kind in self.columns.items()), columns
        )

    def tally(self, cell: Cell, columns: Columns) -> Tally:
        match, paired = isinstance(self.experiment, Match), is_paired(self.experiment, cell)
        binned = not self.keep_rows
        return tally_of(columns, self.layout.fields, match=match, paired=paired, binned=binned)


class Stuck(NamedTuple):
    """The trial that a worker was in when it was stopped."""

    cell: int
    trial: int
    seconds: float


class TaskOutcome(NamedTuple):
    """The first trials of a task, or all of them."""

    tallies: list[tuple[Span, Tally]]
    seconds: list[float]  # for each of those spans
    rows: EncodedPart | list[RowBlock]  # too few for a part of their own come back as they are
    error: PlayoutError | None = None  # of the next trials. Raised in turn, so the first one wins.
    stuck: Stuck | None = None


class Pace:
    """How many trials to ask of a sampler at once: few at first, and more while calls are quick."""

    def __init__(self, batch: int) -> None:
        self.size = self._batch = batch
        self._shortest = float("inf")
        self.stuck: Stuck | None = None

    def note(self, count: int, seconds: float, usual: float = CALL_SECONDS) -> None:
        # A call may have a fixed cost, such as the audit of a big table. It must not dominate.
        self._shortest = min(self._shortest, seconds)
        aim = max(usual, min(10 * self._shortest, DEADLINE_SECONDS / 2))
        wanted = count * min(aim / max(seconds, 1e-9), 256)
        self.size = max(int(wanted) // self._batch, 1) * self._batch

    def start_cell(self) -> None:
        """Go back to a small size, since a new cell's trials may be far slower."""
        self.size = min(self.size, _FIRST_BATCHES * self._batch)


def _joined(pieces: Sequence[Columns]) -> Columns:
    if len(pieces) == 1:
        return pieces[0]
    return {name: joined([piece[name] for piece in pieces]) for name in pieces[0]}


def play_span(
    job: Job, cell: Cell, span: Span, stop: Any, pace: Pace, deadline: float = float("inf")
) -> Iterator[tuple[Span, Columns]]:
    """A span in blocks of up to a row group."""
    sampler = job.experiment.sampler(cell, job.seed, stop)
    pace.start_cell()
    pieces: list[Columns] = []
    first, at, going, size = span.first, span.first, True, 0
    while going:
        count, began = min(pace.size, span.stop - at, first + ROW_GROUP - at), time.perf_counter()
        waited = seconds_waited()
        try:
            pieces.append(sampler(job.layout.first_trial + at, count))
            at, size = at + count, size + size_of(pieces[-1])
        except Abandoned as left:
            if left.trial is not None:
                seconds = time.perf_counter() - began if left.seconds is None else left.seconds
                pace.stuck = Stuck(span.cell, left.trial, seconds)
        now = time.perf_counter()
        is_interpreted = 2 * (seconds_waited() - waited) > now - began
        pace.note(count, now - began, _ORDER_SECONDS if is_interpreted else CALL_SECONDS)
        going = at < span.stop and not stop[0] and now < deadline
        is_wide = size >= _WIDE_ROW * (at - first)  # then a short block stays in the cache
        is_full = size >= GROUP_BYTES or (is_wide and at - first >= _SHORT_BLOCK)
        if pieces and (not going or at - first == ROW_GROUP or is_full):
            yield Span(span.cell, first, at), _joined(pieces)
            pieces, first, size = [], at, 0


def work(job: Job, cells: Mapping[int, Cell], spans: Sequence[Span], stop: Any) -> TaskOutcome:
    began = time.perf_counter()
    deadline, encoder = began + DEADLINE_SECONDS, Encoder(job.layout)
    tallies, seconds, pace = [], [], Pace(job.experiment.batch)
    error: PlayoutError | None = None
    room = TASK_BYTES
    for span in spans:
        if stop[0] or began > deadline or error or room < 0:
            break
        cell, tally = cells[span.cell], Tally()
        try:
            for played, columns in play_span(job, cell, span, stop, pace, deadline):
                tally += job.tally(cell, columns)
                if job.keep_rows:
                    encoder.add(job.block(cell, played, columns))
                    if (room := room - size_of(columns)) < 0:
                        break
        except Runaway as runaway:
            error = Runaway(runaway.message, runaway.trial, span.cell)
        except PlayoutError as failure:
            error = failure
        before, began = began, time.perf_counter()
        if tally.trials:
            tallies.append((span._replace(stop=span.first + tally.trials), tally))
            seconds.append(began - before)
    rows = encoder.finish() if encoder.started else encoder.waiting
    return TaskOutcome(tallies, seconds, rows, error, pace.stuck)
