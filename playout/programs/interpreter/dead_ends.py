"""Trace a cell's first trials, to see if they come to a construct that is not compiled."""

import contextlib
import functools
from collections import Counter
from collections.abc import Callable, Sequence
from types import CodeType, FrameType
from typing import TYPE_CHECKING, Any

from playout.programs.interpreter.program import Construct

if TYPE_CHECKING:
    from playout.programs.interpreter.stage import Stage

_MOST_EVENTS = 200_000  # in a trial. A count, unlike a time, gives the same answer on any machine.


def _is_within(position: tuple[Any, ...], construct: Construct) -> bool:
    (line, last_line, column, last_column), (start, end) = position, construct[2]
    if line != construct[1] or column is None or column < start:
        return False
    return end is None or (last_line == line and last_column <= end)


class _Settled(BaseException):
    """Leaves a trial of which enough has been seen."""


class _Tracer:
    def __init__(self, constructs: Sequence[Construct]) -> None:
        self._constructs = constructs
        self._offsets_in = functools.cache(self._offsets)
        self.reached: int | None = None
        self.events = 0

    def _offsets(self, code: CodeType) -> dict[int, int]:
        """Give the number of the construct that each instruction is part of, if of any."""
        return {
            2 * index: number
            for number, construct in enumerate(self._constructs)
            if construct[0] == code.co_filename
            for index, position in enumerate(code.co_positions())
            if _is_within(position, construct)
        }

    def __call__(self, frame: FrameType, event: str, _: object) -> Callable[..., Any] | None:
        self.events += 1
        offsets = self._offsets_in(frame.f_code)
        if event == "opcode":
            self.reached = offsets.get(frame.f_lasti)
        if self.reached is not None or self.events > _MOST_EVENTS:
            raise _Settled
        frame.f_trace_opcodes, frame.f_trace_lines = bool(offsets), False
        return self if offsets else None


def mostly_reached(stage: "Stage", constructs: Sequence[Construct], trials: int) -> int | None:
    """Give the number of the commonest construct, if most of these first trials come to one."""
    tracer, found, misses = _Tracer(constructs), Counter[int](), 0
    while 2 * max(found.total(), misses) <= trials:
        tracer.reached, tracer.events = None, 0
        with contextlib.suppress(_Settled, Exception, SystemExit):
            stage.trace(found.total() + misses, tracer)
        if tracer.reached is None:
            misses += 1
        else:
            found[tracer.reached] += 1
    return found.most_common()[0][0] if found.total() > misses else None
