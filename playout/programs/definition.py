"""`@playout.experiment` and `@playout.match`. A plain function needs neither to be run."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, overload

from playout.errors import InputError

Function = Callable[..., Any]


class Definition:
    """A function with what its decorator said. Calling it calls the function."""

    def __init__(
        self, function: Any, check: Function | None = None, is_match: bool = False
    ) -> None:
        self.py_func = getattr(function, "py_func", function)
        if not inspect.isfunction(inspect.unwrap(self.py_func)):
            raise InputError(f"{function!r:.80} is not a plain function. Define it with def.")
        functools.update_wrapper(self, self.py_func, updated=())
        self.check, self.is_match = check, is_match

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.py_func(*arguments, **keywords)


@overload
def experiment(function: Function, /) -> Definition: ...
@overload
def experiment(*, check: Function) -> Callable[[Function], Definition]: ...
def experiment(
    function: Function | None = None, /, *, check: Function | None = None
) -> Definition | Callable[[Function], Definition]:
    """Mark a function as an experiment, which plays one trial and returns its result.

    Args:
        function: Its arguments are the parameters, after any `rng`.
        check: Takes some of the parameters by name, and returns whether they make sense together.
            A sweep skips the cells where they do not.

    Returns:
        The experiment, which can still be called like the function.

    >>> @experiment
    ... def six(rng: playout.Rng, sides: int = 6) -> bool:
    ...     return rng.die(sides) == 6
    >>> six(playout.Rng(), sides=5)
    False
    """
    return (
        functools.partial(Definition, check=check)
        if function is None
        else Definition(function, check)
    )


def match(function: Function, /) -> Definition:
    """Make a game of two seats a match, with pairs of games, Elo and ratings.

    Args:
        function: Takes any `rng`, then the two seats' bots, then parameters. It returns a number:
            above 0 if the first seat wins, below 0 if the second does, and 0 for a draw.

    Returns:
        An experiment with the parameters `player`, `opponent` and `start` in place of the seats.

    >>> @match
    ... def higher(rng, first: int, second: int):
    ...     return rng.die(first) - rng.die(second)
    >>> playout.run(higher, {"player": 8, "opponent": 6}, trials=1000, seed=1).match()["elo"][0] > 0
    True
    """
    return Definition(function, is_match=True)
