"""Try a cell's first trials in several ways, for all that decides what its script means."""

import importlib.metadata
import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from playout.errors import InputError, PlayoutError
from playout.programs.interpreter import clocks
from playout.programs.interpreter.chains import Probe
from playout.programs.interpreter.program import Examination, Findings, Seeding
from playout.programs.interpreter.streams import SeedWatch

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
    tried = [_watched(stage, trial) for trials in _batches(_TRIALS, _SECONDS) for trial in trials]
    again = []
    if tried[0][0].seeds:
        with clocks.moved_on():
            again = _watched(stage, 0)[0].seeds
    differ = len({row for _, row in tried}) > 1
    is_unseeded = differ or any(watch.drew_unseeded for watch, _ in tried)
    return Seeding([watch.seeds for watch, _ in tried], again, is_unseeded)


def _refuse_unrepeatable(stage: "Stage") -> None:
    """Look further for a rare path, where a line is suspect."""
    is_suspect = bool(stage.suspects())
    batches = _batches(
        *(_TRIALS_OF_SUSPECTS, _SECONDS_OF_SUSPECTS) if is_suspect else (_TRIALS, _SECONDS)
    )
    try:
        for trials in batches:
            stage.play_checked(0, trials, keeps_going=True)
        stage.check_load(range(trials.stop))
    except PlayoutError as error:
        raise InputError(str(error)) from None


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


def examine(stage: "Stage", order: Examination) -> Findings | Seeding:
    stage.take_cell(order.values)
    if order.vary_seeds is None:
        stage.streams.vary("none")
        return _seeding(stage)
    stage.streams.vary(order.vary_seeds)
    _refuse_unrepeatable(stage)
    carried = []
    if order.is_looped or (order.looks_for_chain and stage.snapshot.library_objects):
        carried = Probe(stage, order.is_looped).carried()
        stage.reset()
    return Findings(carried, list(stage.view.read), _packages(stage))
