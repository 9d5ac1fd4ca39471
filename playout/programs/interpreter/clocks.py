"""Put the clock forward, to see whether a trial's result moves with it."""

import contextlib
import datetime
import functools
import os
import time
from collections.abc import Callable
from typing import Any

from playout.support.swapping import swapped

_SHIFT = datetime.timedelta(days=403, hours=7, minutes=13, seconds=17.371)  # every field differs
_COUNTERS = "time", "monotonic", "perf_counter", "process_time"


def _plus(read: Callable[[], Any], shift: float) -> Callable[[], Any]:
    return functools.wraps(read)(lambda: read() + shift)


def _later(kind: Any) -> type:
    """Make a stand-in for the class of dates or of moments, whose present is later."""

    class Later(type):
        def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
            return kind(*arguments, **keywords)

        def __instancecheck__(cls, instance: Any) -> bool:
            return isinstance(instance, kind)

    def shifted(name: str) -> Any:
        return staticmethod(lambda *given, **named: getattr(kind, name)(*given, **named) + _SHIFT)

    readers = [name for name in ("now", "utcnow") if hasattr(kind, name)]
    members = {name: shifted(name) for name in readers} | {"today": kind.today}  # by time.time
    return Later(kind.__name__, (kind,), members)


def moved_on() -> contextlib.AbstractContextManager[None]:
    """Make the clock and the process's number those of another process, on another day."""
    seconds = _SHIFT.total_seconds()
    shifts = dict.fromkeys(_COUNTERS, seconds)
    shifts |= {f"{name}_ns": int(seconds * 1e9) + 1 for name in _COUNTERS}
    pairs: list[tuple[Any, Any]] = [
        (getattr(time, name), _plus(getattr(time, name), shift)) for name, shift in shifts.items()
    ]
    pairs += [(os.getpid, _plus(os.getpid, 1)), (datetime.datetime, _later(datetime.datetime))]
    return swapped(pairs)
