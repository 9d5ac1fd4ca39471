"""`playout.learn`."""

from collections.abc import Sequence
from typing import Any

from playout.engine.backends.choice import choose
from playout.exploration.learning.course import run_learning
from playout.exploration.learning.question import checked_request
from playout.results.learned import Learned, check_target
from playout.results.run import open_folder
from playout.support.hints import Count, ExperimentName, FilePath, Parameters


def learn(
    experiment: ExperimentName,
    parameters: Parameters | None = None,
    *,
    decide: str,
    max: str | None = None,
    min: str | None = None,
    choices: str | Sequence[Any] | None = None,
    budget: Count | None = None,
    seed: Count | None = None,
    out: FilePath | None = None,
    save: FilePath | None = None,
    max_states: Count | None = None,
    level: float | str | None = None,
    mode: str | None = None,
    results: Sequence[str] | str | None = None,
    reset: bool = False,
    vary_seeds: Sequence[int] | str | None = None,
    jobs: Count | None = None,
    memory_limit: int | str | None = None,
    progress: bool = False,
) -> Learned:
    """Learn a better table for the function that makes a game's choices, and measure it.

    If `out` holds this question already, it goes on from where it stopped.

    Args:
        experiment: Your own game, as `"file.py:function"` or a function.
        parameters: One value for each, by name.
        decide: A function that the game calls, or a parameter that holds one. The bot sees only
            its arguments.
        max: The metric whose mean should be greatest.
        min: The metric whose mean should be least.
        choices: All that the bot may answer, unless that is yes or no.
        budget: Trials in all. The default is 10M, or 200,000 in Python mode.
        seed: The default is a fresh one, or that of the run in `out`.
        out: The run folder. The default is a new one under `runs/`.
        save: A `.py` file to write the learned bot to.
        max_states: As for `exact`, when the best that any bot can do is worked out.
        level: Of the intervals. The default is 0.95.
        mode: As for `run`.
        results: As for `run`.
        reset: As for `run`.
        vary_seeds: As for `run`.
        jobs: As for `run`.
        memory_limit: As for `run`.
        progress: Show progress on stderr.

    Returns:
        The run of both bots on fresh trials, with the table and the verdict.

    >>> def keeps(face):
    ...     return face > 1
    >>> def throw(rng):
    ...     face = rng.die(6)
    ...     return face if keeps(face) else rng.die(6)
    >>> found = learn(throw, decide="keeps", max="value", budget="4k", seed=1, mode="python")
    >>> found.policy().filter("choice")["face"].to_list()
    [4, 5, 6]
    """
    workers = choose("threads", jobs, None, None, memory_limit)
    if save is not None:
        check_target(save)
    asked = checked_request(
        experiment,
        parameters or {},
        decide=getattr(decide, "__name__", decide),
        max=max,
        min=min,
        choices=choices,
        budget=budget,
        max_states=max_states,
        jobs=workers.jobs,
        seed=seed,
        out=out,
        level=level,
        mode=mode,
        results=results,
        reset=reset,
        vary_seeds=vary_seeds,
        memory_limit=memory_limit,
    )
    if not asked.is_finished:
        run_learning(asked, workers, progress)
    learned = Learned(open_folder(asked.request.path))
    if save is not None:
        learned.save(save)
    return learned
