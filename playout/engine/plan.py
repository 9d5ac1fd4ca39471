"""Cut the missing trials into tasks, and hand their outcomes on in order.

A task aims at a fraction of a second, judged by what trials have cost so far. One that runs past
its deadline comes back early, and its rest goes to the front of the line. Outcomes are taken only
from the front, so every cell's trials stay a gap-free prefix; and tasks start only near the front,
so a slow disk stops the workers before memory fills.
"""

import threading
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

from playout.contract.tally import Tally
from playout.engine.worker import TaskOutcome
from playout.results.store.ledger import Span

TASK_SECONDS = 0.4
SHORTEST_TASK_SECONDS = 0.03
_SHORTEST_TURN_SECONDS = 0.005
_TASKS_PER_JOB = 6
_MOST_SPANS = 500  # in a task, as each one's outcome takes some kilobytes
_FIRST_GUESS = 0.002  # seconds a trial
_MANY_METRICS = 1_000


def _cost(seconds: float, tally: Tally) -> float:
    """The seconds that one trial takes.

    To tally many metrics takes much of a task, however few its trials are. Such trials count as
    cheaper than they seem, or their tasks would never grow. The deadline still cuts slow ones.
    """
    cost, crowding = max(seconds / tally.trials, 1e-10), len(tally.metrics) / _MANY_METRICS
    return cost if crowding < 1 else min(cost, _FIRST_GUESS) / crowding


@dataclass(eq=False)
class Task:
    spans: list[Span]
    started: bool = False
    outcome: TaskOutcome | None = None


class Plan:
    """Safe to use from several threads."""

    def __init__(self, jobs: int, batch: int, most_rows: int, *, take_turns: bool) -> None:
        self._jobs, self._batch, self._most_rows = jobs, batch, most_rows
        self._take_turns = take_turns  # advance all cells together, not one after the other
        self._lock = threading.RLock()
        self._has_outcome = threading.Condition(self._lock)
        self._has_work = threading.Condition(self._lock)  # wakes one worker, which wakes the next
        self._line: list[Task] = []
        self._backlog: deque[Span] = deque()
        self._unstarted = 0  # trials
        self._costs: dict[int, float] = {}  # seconds a trial, by cell
        self._last_cost = _FIRST_GUESS
        self._closed = False
        self.failure: BaseException | None = None
        self.played = 0

    def add(self, spans: Iterable[Span]) -> None:
        with self._lock:
            for span in spans:
                self._backlog.append(span)
                self._unstarted += span.size
            self._has_work.notify()

    @property
    def is_empty(self) -> bool:
        with self._lock:
            return not self._line and not self._backlog

    @property
    def is_closed(self) -> bool:
        return self._closed

    @property
    def backlog_seconds(self) -> float:
        """One worker's time for the trials not yet started. It is 0 until some have been timed."""
        with self._lock:
            return self._unstarted * self._last_cost if self.played else 0.0

    def resize(self, jobs: int) -> None:
        """Workers have come or gone."""
        with self._lock:
            self._jobs = jobs
            self._has_work.notify()

    def start_task(self) -> Task | None:
        """The next task, or None if none may start now."""
        with self._lock:
            if not self._can_start():
                return None
            window = self._line[: _TASKS_PER_JOB * self._jobs]
            if task := next((task for task in window if not task.started), None):
                rest = deque(task.spans)
                task.spans = self._cut(rest, take_turns=False)
                if rest:
                    self._line.insert(self._line.index(task) + 1, Task(list(rest)))
            else:
                task = Task(self._cut(self._backlog, take_turns=self._take_turns))
                self._line.append(task)
            task.started = True
            self._has_work.notify()
            return task

    def finish(self, task: Task, outcome: TaskOutcome) -> None:
        with self._lock:
            done = [span for span, _ in outcome.tallies]
            for (span, tally), seconds in zip(outcome.tallies, outcome.seconds, strict=True):
                self._last_cost = self._costs[span.cell] = _cost(seconds, tally)
                self.played += span.size
            rest = task.spans[len(done) :]
            if done and done[-1] != (planned := task.spans[len(done) - 1]):
                rest.insert(0, planned._replace(first=done[-1].stop))
            if rest:
                self._line.insert(self._line.index(task) + 1, Task(rest))
                self._unstarted += sum(span.size for span in rest)
                self._has_work.notify()
            task.outcome = outcome
            self._has_outcome.notify()

    def next_outcome(self, timeout: float) -> TaskOutcome | None:
        """The outcome at the front of the line, if it arrives in time."""
        with self._lock:
            self._has_outcome.wait_for(lambda: self._front_is_done() or self.failure, timeout)
            if not self._front_is_done():
                return None
            self._has_work.notify()
            return self._line.pop(0).outcome

    @property
    def front_has_started(self) -> bool:
        with self._lock:
            return bool(self._line) and self._line[0].started

    def wait_for_work(self) -> bool:
        """Wait until a task may start. False if none ever will."""
        with self._lock:
            self._has_work.wait_for(lambda: self._closed or self._can_start())
            return not self._closed

    def close(self, failure: BaseException | None = None) -> None:
        with self._lock:
            if not self._closed:
                self.failure = failure
            self._closed = True
            self._has_work.notify_all()
            self._has_outcome.notify()

    def _front_is_done(self) -> bool:
        return bool(self._line) and self._line[0].outcome is not None

    def _can_start(self) -> bool:
        room = _TASKS_PER_JOB * self._jobs
        waiting = any(not task.started for task in self._line[:room])
        return not self._closed and (waiting or (bool(self._backlog) and len(self._line) < room))

    def _cut(self, source: deque[Span], *, take_turns: bool) -> list[Span]:
        # Tasks shrink toward the end, so that all workers finish together.
        seconds = min(
            max(self._unstarted * self._last_cost / (2 * self._jobs), SHORTEST_TASK_SECONDS),
            TASK_SECONDS,
        )
        turn = max(seconds / len(source), _SHORTEST_TURN_SECONDS) if take_turns else seconds
        spans: list[Span] = []
        rows = self._most_rows
        while source and seconds > 0 and rows > 0 and len(spans) < _MOST_SPANS:
            span = source.popleft()
            cost = self._costs.get(span.cell, self._last_cost)
            batches = int(min(min(seconds, turn) / cost, rows)) // self._batch + 1
            stop = min(span.first + batches * self._batch, span.stop)
            if stop < span.stop:
                put_back = source.append if take_turns else source.appendleft
                put_back(span._replace(first=stop))
                span = span._replace(stop=stop)
            spans.append(span)
            size = span.size
            seconds, rows, self._unstarted = (
                seconds - size * cost,
                rows - size,
                self._unstarted - size,
            )
        return spans
