"""`@playout.experiment`: a plain function as an experiment."""

import functools
import inspect
import logging
import time
from collections.abc import Callable
from typing import Any, overload

import numpy as np

from playout.errors import InputError, PlayoutError
from playout.experiments.contract import (
    NOTES,
    Cell,
    Columns,
    Experiment,
    InvalidCell,
    Replay,
    Sampler,
)
from playout.experiments.inputs.files import Files, blame
from playout.experiments.user import signature
from playout.experiments.user import values as user_values
from playout.experiments.user.code import UserCode
from playout.experiments.user.driver import driver_for
from playout.kernels import rng_type
from playout.kernels.rng import Rng
from playout.support import units

_DECODERS: dict[type, Callable[[Any], Any]] = {
    bool: lambda words: words != 0,
    int: lambda words: words,
    float: lambda words: words.view(np.float64),
}
_DIFFERENT = (
    "Compiled, %s gives another result in trial %d than as plain Python. Look for "
    "integers past 64 bits, an integer to a negative power, or a variable that is unset."
)


_PROBED_TRIALS = 16
_QUICK_SECONDS = 1e-3  # a trial that takes longer would take too long as plain Python
_probed: set[UserCode] = set()
_log = logging.getLogger("playout")


def _argument(value: Any, container: Any) -> Any:
    """A list parameter's value in the container that its annotation names."""
    if not isinstance(value, tuple) or container is tuple:
        return value
    return _frozen(value) if container is np.ndarray else list(value)


def _frozen(items: Any) -> Any:
    if isinstance(items[0], str):
        return tuple(items)
    array = np.array(items)
    array.flags.writeable = False
    return array


class UserExperiment(Experiment):
    """Calling it calls the plain function."""

    def __init__(self, function: Any, check: Callable[..., Any] | None = None) -> None:
        self.py_func = getattr(function, "py_func", function)
        if not inspect.isfunction(self.py_func):
            raise InputError(f"{function!r:.80} is not a plain function. Define it with def.")
        functools.update_wrapper(self, self.py_func, updated=())
        self.name, self._check = self.py_func.__name__, check
        self.description = (inspect.getdoc(self.py_func) or "").partition("\n")[0]
        self.parameters = signature.parameters_of(self.py_func, ())
        self._result, self.metrics = signature.result_of(self.py_func)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.py_func(*arguments, **keywords)

    @classmethod
    def as_it_stands(cls, function: Any) -> "UserExperiment":
        """For one request: helpers may be defined after the decorator ran, or defined again."""
        current = cls(function, function._check if isinstance(function, UserExperiment) else None)
        current.code = UserCode.of(current.py_func)
        return current

    def cell(self, values: dict[str, Any], files: Files) -> Cell:
        if self._check:
            wanted = inspect.signature(self._check).parameters
            try:
                sensible = self._check(**{n: v for n, v in values.items() if n in wanted})
            except Exception as error:
                raise InputError(f"The check of {self.name} failed. {blame(error)}") from error
            if not sensible:
                named = units.assignments({n: v for n, v in values.items() if n in wanted})
                raise InvalidCell(f"{named} fails the check of {self.name}.")
        return user_values.cell_of(values, files)

    def sampler(self, cell: Cell, seed: int, stop: Any) -> Sampler:
        assert self.code
        given = self._arguments(cell).values()
        lists = tuple(isinstance(value, list) for value in given)
        values = tuple(_frozen(value) if isinstance(value, list) else value for value in given)
        drive = driver_for(self.code, self._result, self.metrics, values, lists)

        def columns(first: int, count: int) -> Columns:
            pool = rng_type.thread_pool(seed)
            try:
                out = drive(pool, seed, first, count)
            except Exception as error:
                raise self._failure(cell, seed, rng_type.current_trial(pool), error) from error
            return {
                m.name: _DECODERS[m.type](row) for m, row in zip(self.metrics, out, strict=True)
            }

        def play(first: int, count: int) -> Columns:
            began, played = time.perf_counter(), columns(first, count)
            is_quick = time.perf_counter() - began < _QUICK_SECONDS * count
            notes = []
            if is_quick and first < _PROBED_TRIALS and self.code not in _probed:
                notes = self._probe(cell, seed, first, played, columns)
            return played | {NOTES: np.array(notes, object)}

        return play

    def _probe(
        self, cell: Cell, seed: int, first: int, played: Columns, again: Sampler
    ) -> list[str]:
        """Play the first trials again. Compiled, they must agree; as plain Python, they should."""
        assert self.code
        rows = np.transpose(list(played.values()))[: _PROBED_TRIALS - first].astype(float)
        if not np.array_equal(rows, np.transpose(list(again(first, len(rows)).values())), True):
            raise PlayoutError(
                f"{self.name} gave two results for the same trial. Draw all randomness from rng, "
                "and fill every np.empty array before reading it."
            )
        for trial, row in enumerate(rows, first):
            try:
                with np.errstate(all="ignore"):
                    plain = np.array(list(self.replay(cell, seed, trial).row.values()), float)
            except (PlayoutError, OverflowError):
                plain = -1 - np.abs(np.nan_to_num(row))
            if not np.allclose(plain, row, equal_nan=True):
                _probed.add(self.code)
                return [_DIFFERENT % (self.name, trial)]
        if first + len(rows) == _PROBED_TRIALS:
            _probed.add(self.code)
        return []

    def _arguments(self, cell: Cell) -> dict[str, Any]:
        return user_values.arguments(cell)

    def _call_plainly(self, cell: Cell, seed: int, trial: int) -> Any:
        return self.py_func(Rng(seed, trial), **self._arguments(cell))

    def _failure(self, cell: Cell, seed: int, trial: int, error: Exception) -> PlayoutError:
        """Compiled code knows no line numbers, so play the trial again as plain Python."""
        try:
            with np.errstate(all="raise", under="ignore"):
                self._call_plainly(cell, seed, trial)
        except Exception as plain_error:
            error = plain_error
        return self._failed(cell, trial, error)

    def _failed(self, cell: Cell, trial: int, error: Exception) -> PlayoutError:
        where = f"trial {trial} ({units.assignments(cell.values)})".removesuffix(" ()")
        return PlayoutError(f"{self.name} failed in {where}. {blame(error)}")

    def replay(self, cell: Cell, seed: int, trial: int) -> Replay:
        try:
            result = self._call_plainly(cell, seed, trial)
            values = result if isinstance(result, tuple) else [result]
            row = {m.name: m.type(v) for m, v in zip(self.metrics, values, strict=True)}
            return Replay(row)
        except Exception as error:
            raise self._failed(cell, trial, error) from error


@overload
def experiment(function: Callable[..., Any], /) -> UserExperiment: ...
@overload
def experiment(*, check: Callable[..., Any]) -> Callable[[Callable[..., Any]], UserExperiment]: ...
def experiment(
    function: Callable[..., Any] | None = None, /, *, check: Callable[..., Any] | None = None
) -> UserExperiment | Callable[[Callable[..., Any]], UserExperiment]:
    """Make a function an experiment.

    Its first argument is a `playout.Rng`, the others are its parameters, and its return type, a
    NamedTuple, gives the metrics.

    Args:
        function: Plays one trial.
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
    if function is None:
        return functools.partial(UserExperiment, check=check)
    return UserExperiment(function, check)
