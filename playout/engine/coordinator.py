"""The one thread that writes: it takes outcomes in order, commits them and decides when to stop."""

import math
import time
from collections.abc import Callable, Mapping

from playout.contract.experiment import Cell
from playout.engine.backends.base import Backend
from playout.engine.plan import Plan
from playout.engine.stopping import StopRule
from playout.engine.worker import TASK_BYTES, Job, Stuck, TaskOutcome
from playout.errors import PlayoutError
from playout.results.store.ledger import Span
from playout.results.store.writer import Writer

COMMIT_SECONDS = 7.0  # with a task's deadline, this is what `kill -9` can cost
FIRST_COMMIT_SECONDS = 1.0
MAX_METRICS = 200_000
_STUCK_SECONDS, _STUCK_TIMES = 1.0, 20  # and so many times as long as a trial usually takes
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 0.4  # for workers to hand back what they have


class Coordinator:
    def __init__(self, writer: Writer, job: Job, cells: Mapping[int, Cell], rule: StopRule) -> None:
        self._writer, self._job, self._cells, self._rule = writer, job, cells, rule
        self._records = writer.folder.manifest.cells
        self._looks: dict[int, int] = {}  # by cell, the trial count at which its plan ends
        self.spans = [span for cell in cells if (span := self._next_span(cell))]
        self._wanted = sum(self._records[span.cell].trials - span.first for span in self.spans)
        self.seconds = 0.0
        self.stuck: Stuck | None = None  # a trial that had run far longer than the others
        self._timed = [0, 0.0]  # trials, and their seconds

    def _next_span(self, cell: int) -> Span | None:
        """The trials up to a cell's next look, unless it is finished."""
        tally, record = self._writer.tallies[cell], self._records[cell]
        is_kept = cell in self._writer.folder.manifest.stop_rule.get("kept", ())
        if is_kept and self._rule.settings and cell in self._writer.verdicts:
            return None
        if verdict := self._rule.verdict(tally, record.trials, record.paired):
            self._writer.verdicts[cell] = verdict
            return None
        self._writer.verdicts.pop(cell, None)
        if tally.trials >= record.trials:
            return None
        self._looks[cell] = self._rule.next_look(tally.trials, record.trials)
        return Span(cell, tally.trials, self._looks[cell])

    def _accept(self, outcome: TaskOutcome, plan: Plan) -> None:
        self._writer.add(outcome.tallies, outcome.rows)
        if (stuck := outcome.stuck) and not self.stuck:
            usual = self._timed[1] / self._timed[0] if self._timed[0] else 0.0
            self.stuck = (
                stuck if stuck.seconds > max(_STUCK_SECONDS, _STUCK_TIMES * usual) else None
            )
        elif outcome.tallies:
            self._timed[0] += sum(span.size for span, _ in outcome.tallies)
            self._timed[1] += sum(outcome.seconds)
        if outcome.error:
            raise outcome.error
        for span, _ in outcome.tallies:
            if len(self._writer.tallies[span.cell].metrics) > MAX_METRICS:
                raise PlayoutError(
                    f"Cell {span.cell} has over {MAX_METRICS:,} different labels, keys and items, "
                    "which is the limit. Return a number, or fewer kinds of label."
                )
            if span.stop == self._looks[span.cell]:
                del self._looks[span.cell]
                if onward := self._next_span(span.cell):
                    plan.add([onward])
                else:
                    self._wanted -= self._records[span.cell].trials - span.stop

    def run(
        self,
        backend: Backend,
        time_limit: float | None,
        signals: list[int],
        progress: Callable[[int, int], None],
    ) -> str:
        """Play and commit until something stops the run, and say what did."""
        most_rows = (
            TASK_BYTES // (8 * len(self._job.layout.fields)) if self._job.keep_rows else 2**62
        )
        plan = Plan(
            backend.jobs, self._job.experiment.batch, most_rows, take_turns=bool(time_limit)
        )
        plan.add(self.spans)
        began = time.perf_counter()
        limit, commit_at = time_limit or math.inf, began + FIRST_COMMIT_SECONDS
        deadline = began + backend.start_up_seconds + limit
        backend.start(plan, self._job, self._cells)
        try:
            while not (plan.is_empty or signals or time.perf_counter() > deadline):
                if outcome := plan.next_outcome(_POLL_SECONDS):
                    deadline = min(deadline, time.perf_counter() + limit)
                    self._accept(outcome, plan)
                elif plan.failure and not signals:
                    raise plan.failure
                if (now := time.perf_counter()) > commit_at:
                    self._writer.commit()
                    commit_at = now + min(now - began, COMMIT_SECONDS)
                backend.check()
                progress(plan.played, self._wanted)
            plan.close()
            backend.halt()
            patience = time.perf_counter() + _GRACE_SECONDS
            while plan.front_has_started and (left := patience - time.perf_counter()) > 0:
                if outcome := plan.next_outcome(left):
                    self._accept(outcome, plan)
        finally:
            plan.close()
            backend.halt()
            self.seconds = time.perf_counter() - began
        if signals:
            return "interrupted"
        if not plan.is_empty:
            return "time-limit"
        verdicts = set(self._writer.verdicts.values())
        return "precision" if "precision" in verdicts else "sprt" if verdicts else "trials"
