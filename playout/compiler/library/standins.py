"""Objects that stand in for clocks, figures, ranges and the members of Enums that are values."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

from playout.compiler.kinds import BOOL, FLOAT, INT
from playout.compiler.library.primitives import hand_over, has_kind
from playout.compiler.library.registry import helper, inlined, replaces, replaces_by_name
from playout.compiler.reasons import ERROR, TYPE


class Unknown:
    """A value that was not worked out. Whatever depends on it hands the trial over."""

    def __bool__(self) -> Any:
        return hand_over(TYPE)

    def __eq__(self, other: Any) -> Any:
        return hand_over(TYPE)


class Reading(Unknown):
    """A clock's reading, whose value is unknown. It can be worked with, and printed."""

    def __add__(self, other: Any) -> Any:
        is_number = has_kind(other, INT, FLOAT, BOOL) or other is self
        return self if is_number else hand_over(TYPE)

    __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = __add__


class Display(Unknown):
    """A figure or a progress bar. Its attributes, items and results are displays too."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self

    def __getitem__(self, key: Any) -> Any:
        return self


READING, DISPLAY = Reading(), Display()
replaces(time.time, time.perf_counter, time.monotonic, time.process_time)(lambda: READING)


@helper
def draw(*arguments: Any, **keywords: Any) -> Any:
    return DISPLAY


@replaces_by_name("tqdm", "tqdm", "tqdm_asyncio")
def progress(iterable: Any = None, desc: Any = None, **options: Any) -> Any:
    return DISPLAY if iterable is None else iter(iterable)


@replaces_by_name("tqdm", "trange")
def progress_range(*bounds: Any, **options: Any) -> Any:
    return iter(range(*bounds))


@helper
class LazyRange:
    """A range that takes no room, for library code that only looks into it."""

    def __init__(self, start: int, step: int, size: int) -> None:
        self._start, self._step, self._size = start, step, size

    def __len__(self) -> int:
        return self._size

    @inlined
    def __getitem__(self, index: int) -> Any:
        return self._start + index * self._step if 0 <= index < self._size else hand_over(ERROR)

    def __iter__(self) -> Iterator[int]:
        for index in range(self._size):
            yield self._start + index * self._step

    def __contains__(self, number: int) -> bool:
        distance = number - self._start
        return distance % self._step == 0 and 0 <= distance // self._step < self._size


Sequence.register(LazyRange)


@helper
class ValuedMember:
    """What a member of an IntEnum or of an Enum of `str` has from its value."""

    value: Any

    def __hash__(self) -> int:
        return hash(self.value)

    def __bool__(self) -> bool:
        return bool(self.value)

    def __len__(self) -> int:
        return len(self.value)

    def __neg__(self) -> Any:
        return -self.value

    def __abs__(self) -> Any:
        return abs(self.value)

    def __eq__(self, other: Any) -> Any:
        return self.value == other

    def __lt__(self, other: Any) -> Any:
        return self.value < other

    def __le__(self, other: Any) -> Any:
        return self.value <= other

    def __gt__(self, other: Any) -> Any:
        return self.value > other

    def __ge__(self, other: Any) -> Any:
        return self.value >= other

    def __add__(self, other: Any) -> Any:
        return self.value + other

    def __radd__(self, other: Any) -> Any:
        return other + self.value

    def __sub__(self, other: Any) -> Any:
        return self.value - other

    def __rsub__(self, other: Any) -> Any:
        return other - self.value

    def __mul__(self, other: Any) -> Any:
        return self.value * other

    def __truediv__(self, other: Any) -> Any:
        return self.value / other

    def __floordiv__(self, other: Any) -> Any:
        return self.value // other

    def __mod__(self, other: Any) -> Any:
        return self.value % other
