"""`playout.search`."""

from collections.abc import Sequence

from playout.engine.backends.choice import choose
from playout.exploration.goal import Targets
from playout.exploration.question import checked_search
from playout.inputs.files import Files
from playout.results.search import Search
from playout.support.hints import Count, DaskScheduler, ExperimentName, FilePath, Parameters


def search(
    experiment: ExperimentName,
    parameters: Parameters,
    *,
    max: str | None = None,
    min: str | None = None,
    target: Targets | None = None,
    where: str | Sequence[str] | None = None,
    budget: Count | None = None,
    seed: Count | None = None,
    out: FilePath | None = None,
    level: float | str | None = None,
    mode: str | None = None,
    on_error: str | None = None,
    results: Sequence[str] | str | None = None,
    reset: bool = False,
    vary_seeds: Sequence[int] | str | None = None,
    allow_writes: bool = False,
    jobs: Count | None = None,
    memory_limit: int | str | None = None,
    backend: str | None = None,
    scheduler: DaskScheduler | None = None,
    worker_timeout: float | str | None = None,
    progress: bool = False,
) -> Search:
    """Look for the parameters that give the best mean, and measure the winner on fresh trials.

    If `out` holds this search already, it goes on from where it stopped, or with a new budget.

    Args:
        experiment: A built-in name, `"file.py:function"`, `"file.py"` or a function.
        parameters: Values by name. `"0..120"`, a `range` or `(low, high)` is searched, and so is a
            list of choices. `"log:1e-7..1.0"` gives each power of ten equal room. Any other value
            is fixed.
        max: The metric whose mean should be greatest.
        min: The metric whose mean should be least.
        target: A metric and the mean that it should have, as `"win=0.5"` or `{"win": 0.5}`.
            Of several, each miss counts as a share of its target.
        where: A condition on means and parameters, such as `"satisfied>=0.9"`.
        budget: Trials in all. The default is 500,000, or 20,000 in Python mode.
        seed: The default is a fresh one, or that of the search in `out`.
        out: The run folder. The default is a new one under `runs/`.
        level: Of the intervals and the verdicts. The default is 0.95.
        mode: As for `playout.run`.
        on_error: As for `playout.run`.
        results: As for `playout.run`.
        reset: As for `playout.run`.
        vary_seeds: As for `playout.run`.
        allow_writes: As for `playout.run`.
        jobs: As for `playout.run`.
        memory_limit: As for `playout.run`.
        backend: As for `playout.run`.
        scheduler: As for `playout.run`.
        worker_timeout: As for `playout.run`.
        progress: Show progress on stderr.

    Returns:
        The run of all the cells that were tried, with the winner and the verdict.

    >>> found = search("pig", {"bot": "hold:1..50"}, min="turns", budget="50k", seed=1)
    >>> 12 < int(found.winner["bot"].removeprefix("hold:")) < 30
    True
    """
    workers = choose(backend, jobs, scheduler, worker_timeout, memory_limit)
    asked = checked_search(
        Files(),
        experiment,
        parameters,
        max=max,
        min=min,
        target=target,
        where=where,
        budget=budget,
        seed=seed,
        out=out,
        level=level,
        mode=mode,
        on_error=on_error,
        results=results,
        reset=reset,
        vary_seeds=vary_seeds,
        allow_writes=allow_writes,
        memory_limit=memory_limit,
    )
    from playout.exploration.rounds import run_search  # which needs the extra

    return run_search(asked, workers, progress)
