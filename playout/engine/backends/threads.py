"""Threads of this process. They share everything, and kernels release the GIL."""

from collections.abc import Mapping, Sequence

import joblib
from joblib.parallel import ThreadingBackend

from playout.contract.experiment import Cell
from playout.engine import worker
from playout.engine.backends.base import Backend
from playout.engine.plan import Plan
from playout.errors import PlayoutError
from playout.results.store.ledger import Span

_THREADS_A_CORE = 8  # at most. More would only queue for the cores.


class Threads(Backend):
    name = "threads"

    def __init__(self, jobs: int) -> None:
        super().__init__(min(jobs, _THREADS_A_CORE * joblib.cpu_count()))

    def _play(
        self, job: worker.Job, cells: Mapping[int, Cell], spans: Sequence[Span]
    ) -> worker.TaskOutcome:
        return worker.work(job, cells, spans, self.stop)

    def _drive(self, plan: Plan, job: worker.Job, cells: Mapping[int, Cell]) -> None:
        # Threads fetch their own tasks: joblib's polling would add 10 ms to each look of a rule.
        def serve() -> None:
            try:
                while plan.wait_for_work():
                    if task := plan.start_task():
                        plan.finish(task, self._play(job, cells, task.spans))
            except BaseException as error:
                plan.close(error)

        try:
            parallel = joblib.Parallel(self.jobs, ThreadingBackend(nesting_level=0), batch_size=1)
            parallel(joblib.delayed(serve)() for _ in range(self.jobs))
        except RuntimeError as error:
            plan.close(PlayoutError(f"Could not start {self.jobs} threads ({error}). Lower -j."))
