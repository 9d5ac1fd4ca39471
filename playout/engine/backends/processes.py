"""Local processes, from loky."""

import os
from typing import Any

from joblib.externals.loky.process_executor import BrokenProcessPool
from joblib.parallel import LokyBackend

from playout.engine.backends import remote
from playout.engine.backends.pool import Pool


class _Loky(LokyBackend):  # type: ignore[misc]
    """Remembers its executor, which joblib lets go of between calls, with its workers alive."""

    executor: Any = None

    def configure(self, *arguments: Any, **keywords: Any) -> Any:
        jobs = super().configure(*arguments, **keywords)
        self.executor = self._workers
        return jobs


class Processes(Pool):
    name = "loky"
    lost_worker = (BrokenProcessPool,)

    def __init__(self, jobs: int) -> None:
        super().__init__(jobs)
        if jobs == 1:  # which joblib plays in this process
            self.start_up_seconds = 0
        self._backend = _Loky(
            nesting_level=0, initializer=remote.follow_coordinator, initargs=(os.getpid(),)
        )

    def __exit__(self, *exception: object) -> None:
        if self._backend.executor:
            self._backend.executor.terminate(kill_workers=True)

    def _parallel_settings(self) -> dict[str, Any]:
        return {"n_jobs": self.jobs, "backend": self._backend}
