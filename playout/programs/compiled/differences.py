"""Compare two loads of one script. If only their numbers differ, one translation serves both."""

import collections
from collections.abc import Iterator
from typing import Any

import numpy as np

from playout.compiler.image import Change, is_word_sized
from playout.programs.reach.anatomy import ATOMS, Nature, Rows, encoded
from playout.programs.reach.walk import Node, Reach

_ROWS = list, tuple, collections.deque


class Unlike(Exception):
    """Two loads differ in more than numbers that compiled code reads as data."""


def _require(condition: bool) -> None:
    if not condition:
        raise Unlike


def _differ(old: Any, new: Any) -> bool:
    """Whether two atoms are different numbers of one type."""
    _require(type(old) is type(new))
    if encoded(old) == encoded(new):
        return False
    _require(is_word_sized(old) and is_word_sized(new))
    return True


class _Comparison:
    def __init__(self) -> None:
        self._tuples: dict[int, Any] = {}  # the twin of each, by its id

    def _of_items(self, old: Any, new: Any) -> Iterator[Change]:
        """Tuples of atoms are no steps of the walk, and so are gone into here."""
        _require(len(old) == len(new))
        if isinstance(old, tuple):  # whether equal ones are one object is up to Python
            twin = self._tuples.setdefault(id(old), new)
            _require(twin is new or repr(twin) == repr(new))
        if isinstance(old, dict):
            _require(not any(self._of_items(list(old), list(new))))
        pairs = zip(*((e.values() if isinstance(e, dict) else e) for e in (old, new)), strict=True)
        for index, (first, second) in enumerate(pairs):
            if type(first) is tuple is type(second):
                yield from self._of_items(first, second)
            elif (type(first) in ATOMS or type(second) in ATOMS) and _differ(first, second):
                yield Change(old, index, second)

    def _of_variable(self, old: Any, new: Any, path: str) -> Change:
        """`path` is a name that a function reads, or leads through modules as in `rules.SIDES`."""
        first, *others = path.split(".")
        if not others and first in old.__code__.co_freevars:
            index = old.__code__.co_freevars.index(first)
            return Change(old.__closure__[index], first, new.__closure__[index].cell_contents)
        _require(first in old.__globals__)
        scopes = old.__globals__, new.__globals__
        for name in [first, *others][:-1]:
            scopes = vars(scopes[0][name]), vars(scopes[1][name])
        name = path.rpartition(".")[2]
        return Change(scopes[0], name, scopes[1][name])

    def _of_parts(self, old: Node, new: Node) -> Iterator[Change]:
        for (label, first), (_, second) in zip(old.parts, new.parts, strict=True):
            if type(first) not in ATOMS or not _differ(first, second):
                continue
            if old.kind is Nature.FUNCTION and not label.startswith("."):
                yield self._of_variable(old.value, new.value, label)
            elif old.kind is Nature.MODULE:
                yield Change(vars(old.value), label[1:], second)
            elif old.kind is Nature.OBJECT and label.startswith("."):
                yield Change(old.value, label[1:], second)
            else:  # a class's attribute and a default may be written into the code
                _require(isinstance(old.value, (*_ROWS, dict)))

    def changes(self, old: Node, new: Node) -> Iterator[Change]:
        first, second = old.value, new.value
        _require(old.kind is new.kind and type(first).__name__ == type(second).__name__)
        _require([label for label, _ in old.parts] == [label for label, _ in new.parts])
        if old.kind is Nature.FUNCTION:
            _require(first.__code__ == second.__code__)
        yield from self._of_parts(old, new)
        if isinstance(first, Rows):
            _require(old.facts[1] == new.facts[1] == len(first.rows) == len(second.rows))
            for rows in zip(first.rows, second.rows, strict=True):
                _require(type(rows[0]) is type(rows[1]))
                yield from self._of_items(*rows)
        elif isinstance(first, (*_ROWS, dict)):
            _require(getattr(first, "maxlen", None) == getattr(second, "maxlen", None))
            yield from self._of_items(first, second)
        elif type(first) is np.ndarray and old.facts != new.facts:
            layouts = [(each.dtype, each.shape, each.strides) for each in (first, second)]
            _require(layouts[0] == layouts[1] and first.dtype.kind in "biuf")
            _require(first.base is None and second.base is None)
            yield Change(first, None, second)
        elif type(first) not in ATOMS:
            _require(encoded(old.facts) == encoded(new.facts))


def changes_between(old: Reach, new: Reach) -> list[Change]:
    """Say what would make the old load's objects like the new one's. Raises `Unlike`."""
    _require(old.steps == new.steps)
    comparison = _Comparison()
    pairs = zip(old.nodes, new.nodes, strict=True)
    return [change for pair in pairs for change in comparison.changes(*pair)]
