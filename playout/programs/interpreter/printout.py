"""From the values that a script printed to a row, with names from the words beside them."""

import contextlib
import numbers
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from playout.programs.loading.printing import Line, Slot
from playout.support import units

MOST_LABELS = 50  # with which a line may be printed. With more it is a log.
MOST_VALUES = 1000  # that are kept of one slot
_MOST_WORDS = 6
_NUMBER = re.compile(r"(?<![\w.])(-?\d+(?:,\d{3})*(?:\.\d+)?(?:[eE][-+]?\d+)?)(?![\w]|\.\d)")

Event = tuple[int, int, Any]  # the numbers of a line and of its slot, and the value


def as_printed(value: Any) -> Any:
    """A copy that later changes leave alone. A table goes by its labels, an object by its text."""
    if isinstance(value, numbers.Number | str | np.generic) or value is None:
        return value
    if hasattr(value, "to_dict") and hasattr(value, "index"):  # of pandas
        if (
            value.ndim > 1
            and value.size
            and all(isinstance(each, str) for each in value.iloc[:, 0])
        ):
            value = value.set_index(value.columns[0])
        value = (
            value.to_dict("index") if value.ndim > 1 and value.index.is_unique else value.to_dict()
        )
    if isinstance(value, Mapping):
        items = {key: as_printed(item) for key, item in value.items()}
        kept = {key: item for key, item in items.items() if not isinstance(item, str)}
        return Counter(kept) if isinstance(value, Counter) else kept
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, list | tuple):
        items_ = [*map(as_printed, value)]
        return (
            dict(zip(value._fields, items_, strict=True)) if hasattr(value, "_fields") else items_
        )
    return re.sub(r" at 0x\w+", "", str(value))


class Recorder:
    """Takes the values of one trial in the interpreter."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self._counts: Counter[tuple[int, int]] = Counter()

    def clear(self) -> None:
        self.events.clear()
        self._counts.clear()

    def seen(self, line: int, slot: int, value: Any) -> Any:
        self._counts[line, slot] += 1
        if self._counts[line, slot] <= MOST_VALUES:
            self.events.append((line, slot, as_printed(value)))
        return value


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+(?:\.\d+)?", text.lower())


def _named(parts: Sequence[Any], sources: Sequence[str]) -> Iterator[tuple[str, Any]]:
    """Name values by the texts between them. `parts` has a text before and after each value."""
    texts = [_words(text) for text in parts[::2]]
    for place, value in enumerate(parts[1::2]):
        before, after = texts[place][-_MOST_WORDS:], texts[place + 1][: _MOST_WORDS - 2]
        words = (before or after) if texts[0] else (after or before)
        yield "_".join(words or _words(sources[place])[:_MOST_WORDS] or ["value"]), value


def _results(line: Line, values: Mapping[int, Any]) -> Iterator[tuple[str, Any]]:
    """The results of one printing of a line. A text that the script made may hold numbers too."""
    parts: list[Any] = [""]
    sources, slots = [], iter(range(len(line.slots)))
    for part in line.parts:
        value = values.get(next(slots)) if isinstance(part, Slot) else None
        if isinstance(part, str):
            parts[-1] += part
        elif part.is_label or value is None:
            parts[-1] += " "
        elif isinstance(value, str):
            first, *rest = _NUMBER.split(value)
            parts[-1] += first if rest else " "
            parts += [
                each if n % 2 else float(each.replace(",", "")) for n, each in enumerate(rest)
            ]
            sources += [part.source] * (len(rest) // 2)
        else:
            parts += [value, ""]
            sources.append(part.source)
    return _named(parts, sources)


def _label(line: Line, values: Mapping[int, Any], telling: Sequence[int]) -> str:
    return "_".join(units.as_label(values.get(place)) for place in telling)


def _printings(events: Sequence[Event]) -> dict[int, list[dict[int, Any]]]:
    """By line, the values of each time that it was printed."""
    found: dict[int, list[dict[int, Any]]] = {}
    for line, slot, value in events:
        printings = found.setdefault(line, [{}])
        if slot in printings[-1]:
            printings.append({})
        printings[-1][slot] = value
    return found


def _fields(line: Line, printings: list[dict[int, Any]]) -> list[tuple[str, Any]] | None:
    """None if the line is a log."""
    if len(printings) == 1 and not line.is_in_loop:
        return list(_results(line, printings[0]))
    places = [place for place, slot in enumerate(line.slots) if slot.is_label]
    varying = [p for p in places if len({repr(each.get(p)) for each in printings}) > 1]
    labels = [_label(line, each, varying or places) for each in printings]
    if not places or len(set(labels)) < len(labels) or len(labels) > MOST_LABELS:
        if line.is_in_loop:
            return None
        labels = [str(number) for number in range(1, len(printings) + 1)]
    pairs = zip(labels, printings, strict=True)
    return [(f"{n}:{label}", v) for label, each in pairs for n, v in _results(line, each)]


def _series(line: Line, printings: list[dict[int, Any]]) -> list[tuple[str, Any]]:
    series: dict[str, list[Any]] = {}
    for name, value in (pair for each in printings for pair in _results(line, each)):
        with contextlib.suppress(TypeError):
            series.setdefault(name, []).append(float(value))
    return [(name, values) for name, values in series.items() if values]


def row_printed(lines: Sequence[Line], events: Sequence[Event]) -> dict[str, Any]:
    """Logs are left out, unless there is nothing else. A name that comes again gets a number."""
    printed = sorted(_printings(events).items())
    found = [pair for n, each in printed for pair in _fields(lines[n], each) or ()]
    found = found or [pair for n, each in printed for pair in _series(lines[n], each)]
    row, counts = {}, Counter(["cell", "trial"])
    for name, value in found:
        counts[name] += 1
        head, colon, label = name.partition(":")
        row[name if counts[name] == 1 else f"{head}_{counts[name]}{colon}{label}"] = value
    return row
