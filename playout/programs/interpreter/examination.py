"""Try a cell's first trials in several ways, for all that decides what its script means."""

import importlib.metadata
import sys
import time
from collections.abc import Iterator
from types import CodeType
from typing import TYPE_CHECKING, Any

from playout.errors import InputError, PlayoutError
from playout.programs.interpreter import clocks
from playout.programs.interpreter.chains import Probe
from playout.programs.interpreter.dead_ends import mostly_reached
from playout.programs.interpreter.program import (
    ChildQuestion,
    DeadEndQuestion,
    LayoutQuestion,
    Seeding,
    TrialReport,
)
from playout.programs.interpreter.results import Row, is_nested
from playout.programs.interpreter.streams import SeedWatch
from playout.programs.reach.walk import Reach
from playout.support.set_layouts import text_layouts

if TYPE_CHECKING:
    from playout.programs.interpreter.stage import Stage

_TRIALS, _SECONDS = 200, 0.05
_TRIALS_OF_SUSPECTS, _SECONDS_OF_SUSPECTS = 20_000, 1.0
_OURS = frozenset(sys.modules) - {"numpy"}  # as the child starts


def _batches(most: int, seconds: float) -> Iterator[range]:
    trials, deadline = range(1), time.monotonic() + seconds
    while trials.start < most and (not trials.start or time.monotonic() < deadline):
        yield trials
        trials = range(trials.stop, min(most, 2 * trials.stop))


def _watched(stage: "Stage", trial: int) -> tuple[SeedWatch, str]:
    stage.streams.watch = watch = SeedWatch()
    try:
        played = stage.play(0, [trial], keeps_going=True)
        watch.close()
    finally:
        stage.streams.watch = None
    return watch, repr(played.rows) if not played.errors else ""


def _seeding(stage: "Stage") -> Seeding:
    """Watch the seeds of the first trials, each of which gives Python's own numbers."""
    began = time.perf_counter()
    tried = [_watched(stage, trial) for trials in _batches(_TRIALS, _SECONDS) for trial in trials]
    stage.seconds, again = (time.perf_counter() - began) / len(tried), []
    if tried[0][0].seeds:
        with clocks.moved_on():
            again = _watched(stage, 0)[0].seeds
    differ = len({row for _, row in tried}) > 1
    is_unseeded = differ or any(watch.drew_unseeded for watch, _ in tried)
    return Seeding([watch.seeds for watch, _ in tried], again, is_unseeded)


def _first_rows(stage: "Stage") -> tuple[list[Row], float]:
    """Give the first rows, and the seconds of one.

    Where a line is suspect, more are played to find a rare path.
    """
    is_suspect = bool(stage.suspects())
    if stage.last_rows and stage.seconds > _SECONDS_OF_SUSPECTS and not is_suspect:
        return stage.last_rows, stage.seconds  # the run itself will check a trial this slow
    batches = _batches(
        *(_TRIALS_OF_SUSPECTS, _SECONDS_OF_SUSPECTS) if is_suspect else (_TRIALS, _SECONDS)
    )
    rows: list[Row] = []
    try:
        for trials in batches:
            began = time.perf_counter()
            rows += stage.play_checked(0, trials, keeps_going=True).rows
            seconds = (time.perf_counter() - began) / len(trials)
        stage.check_load(range(trials.stop))
    except PlayoutError as error:
        raise InputError(str(error)) from None
    return rows, seconds


def _packages(stage: "Stage") -> list[str]:
    """The installed ones that the code has imported, or that those have."""
    values = [value for names in stage.snapshot.namespaces for value in list(names.values())]
    named = {v.__name__ for v in values if isinstance(v, type(sys))}
    tops = {name.partition(".")[0] for name in sys.modules.keys() - _OURS | named}
    tops = {
        top for top in tops if "-packages" in str(getattr(sys.modules.get(top), "__file__", ""))
    }
    if not (others := tops - {"numpy", "playout"}):
        return ["numpy"]
    providers = importlib.metadata.packages_distributions()
    return sorted({"numpy", *(name for top in others for name in providers.get(top, ()))})


def _constants(code: CodeType) -> Iterator[Any]:
    for each in code.co_consts:
        yield from _constants(each) if isinstance(each, CodeType) else [each]


def examine(stage: "Stage", order: ChildQuestion) -> Any:
    stage.take_cell(order.values)
    if isinstance(order, DeadEndQuestion):
        return mostly_reached(stage, order.constructs, order.trials)
    if isinstance(order, LayoutQuestion):
        stage.reset()
        reach = Reach(stage.roots)
        literals = (each for function in reach.functions for each in _constants(function.__code__))
        return text_layouts([*(node.value for node in reach.nodes), *literals])
    if order.vary_seeds is None:
        stage.streams.vary("none")
        return _seeding(stage)
    stage.streams.vary(order.vary_seeds)
    rows, seconds = _first_rows(stage)
    carried = []
    if order.is_looped or (order.looks_for_chain and stage.snapshot.library_objects):
        carried = Probe(stage, order.is_looped).carried()
        stage.reset()
    is_number = all(isinstance(row.get("value"), int | float) for row in rows)
    read, has_nested = list(stage.view.read), any(map(is_nested, rows))
    return TrialReport(carried, read, _packages(stage), is_number, has_nested, seconds)
