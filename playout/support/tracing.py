"""`playout.trace`."""

from typing import Any

MAX_STEPS = 1_000_000
steps: list[dict[str, Any]] | None = None  # a list while a replay is under way


def trace(**values: object) -> None:
    """Record one step of a trial, for `playout.replay` and `--kind trace`. A run passes over it.

    Args:
        values: Numbers or labels by name. The first is time, or what stands for it.

    Returns:
        Nothing.

    >>> def walk(rng: playout.Rng) -> int:
    ...     place = 0
    ...     for step in range(3):
    ...         place += rng.die(6)
    ...         playout.trace(step=step, place=place)
    ...     return place
    >>> playout.replay(playout.run(walk, trials=5), 4, code=walk).events.shape
    (3, 2)
    """
    if steps is not None and len(steps) < MAX_STEPS:
        steps.append(values)
