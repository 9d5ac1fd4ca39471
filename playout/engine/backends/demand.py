"""Show an adaptive Dask cluster how much work is waiting.

Such a cluster sizes itself by the tasks that its scheduler holds, and Playout sends only those that
are about to be played. So tokens stand in for the rest: tasks that need a resource which no worker
has. They never run, but the scheduler counts them.
"""

import math
import uuid
from typing import Any

_TOKEN_SECONDS = 0.5  # Dask's guess for a task that it has never timed
_TOKENS_A_THREAD = 20  # Dask wants a thread for every 5 s of work, so this asks for twice as many
_MOST_TOKENS = 5_000  # as each takes some of the scheduler's time and memory


class Demand:
    """The tokens go when the client is closed."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._tokens: list[Any] = []

    def show(self, work_seconds: float, threads: int) -> None:
        """One token always stays, so that the cluster gets and keeps one worker."""
        wanted = math.ceil(work_seconds / _TOKEN_SECONDS)
        wanted = max(min(wanted, _TOKENS_A_THREAD * threads, _MOST_TOKENS), 1)
        # A scheduler cancels tokens when it restarts, and fails them at its `no-workers-timeout`.
        self._tokens = [token for token in self._tokens if not token.done()]
        while len(self._tokens) > wanted:
            self._tokens.pop().release()
        if keys := [f"playout-backlog-{uuid.uuid4()}" for _ in range(wanted - len(self._tokens))]:
            self._tokens += self._client.map(
                int, range(len(keys)), key=keys, resources={"playout-backlog": 1}
            )
