"""Start each trial from the user's modules as they were loaded.

What is small, what the code visibly writes to, and what was seen to change is put back before
every trial. The rest, such as a big table, is only compared now and then.
"""

import ast
import collections
import contextlib
import copy
import enum
import functools
import importlib
import itertools
import pickle
import re
import sys
import types
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from playout.programs.loading.outline import changed_in_place, last_name
from playout.programs.reach.anatomy import Nature, is_cache, is_special, own_dict, package, slots
from playout.programs.reach.impurity import draws
from playout.programs.reach.mentions import mentions
from playout.programs.reach.records import (
    Entries,
    FrameState,
    Names,
    SavedState,
    Step,
    Variable,
    Watch,
    records_of,
)
from playout.programs.reach.walk import Node, Reach
from playout.support import sources
from playout.support.ownership import is_users

_SMALL = 400  # items in all, which take about two microseconds to put back
_COST_OF_A_RECORD = 20  # in items
_REPLAYABLE: tuple[type, ...] = (
    itertools.count,
    itertools.cycle,
    itertools.repeat,
    type(itertools.tee(())[0]),
)
_COPYABLE = tuple(
    map(type, [iter([0]), iter((0,)), iter(""), iter("é"), iter(range(0)), reversed([0])])
)


def _written_names(codes: Iterable[types.CodeType]) -> set[str]:
    trees = filter(None, map(sources.definition, codes))
    nodes = itertools.chain.from_iterable(map(ast.walk, trees))
    return {last_name(target) for node in nodes for target in changed_in_place(node)} - {""}


def _with_imports(roots: list[Any]) -> Reach:
    """Walk the roots and the user's modules that functions import, which are loaded now."""
    while True:
        reach, count = Reach(roots), len(roots)
        for code in {function.__code__: None for function in reach.functions}:
            for name, _ in mentions(code).imports:
                files = sources.sibling_files(name, Path(code.co_filename).parent)
                if name and any(is_users(str(file)) for file in files):
                    with contextlib.suppress(Exception):  # the trial will meet and report it
                        module = importlib.import_module(name)
                        if not any(module is root for root in roots):
                            roots = [*roots, module]
        if len(roots) == count:
            return reach


def _places(node: Node, label: str) -> Iterator[Callable[[Any], Any]]:
    """How to replace a part of a node, if that can be done."""
    owner, key = node.value, label.removeprefix(".")
    if node.kind is Nature.FUNCTION and label.isidentifier():
        cells = dict(zip(owner.__code__.co_freevars, owner.__closure__ or (), strict=True))
        if key in cells:
            yield Variable.in_cell(key, cells[key]).put
        else:
            yield Variable.in_dict(key, owner.__globals__, key).put
    elif node.kind is Nature.CLASS and key in vars(owner):
        yield functools.partial(type.__setattr__, owner, key)
    elif label.startswith(".") and node.kind is not Nature.OPAQUE:
        if key in (names := own_dict(owner) or {}):
            yield Variable.in_dict(key, names, key).put
        elif slot := slots(type(owner)).get(key):
            yield Variable.in_slot(key, slot, owner).put


def _renew(make: Step, places: list[Callable[[Any], Any]]) -> None:
    fresh = make()
    for put in places:
        put(fresh)


def is_kernel(node: Node) -> bool:
    return package(type(node.value)) == "numba" and hasattr(node.value, "py_func")


def _is_library_object(node: Node) -> bool:
    homes = {package(base) for base in type(node.value).__mro__}
    return node.kind is Nature.OPAQUE and not homes <= {*sys.stdlib_module_names, "numba"}


def _is_frozen(value: Any) -> bool:
    """Whether it is a frozen dataclass or a member of an Enum with no attributes of its own."""
    if isinstance(value, enum.Enum):
        return all(map(is_special, vars(value)))
    return bool(getattr(vars(type(value)).get("__dataclass_params__"), "frozen", False))


def _names_in(node: Node) -> list[str]:
    return re.findall(r"\w+", node.name)


def _pickle_of(value: Any) -> bytes | None:
    with contextlib.suppress(Exception):  # which is whatever the object raises
        return pickle.dumps(value)
    return None


class Snapshot:
    """The state that a function and its arguments can reach, as it is now.

    Attributes:
        generators: The random generators among it, in a fixed order. They are not restored.
        namespaces: The dicts of the user's modules.
        caches: The user's functions under `lru_cache`. They are not restored either.
        drawing_kernels: The user's Numba functions that draw from a global generator.
        library_objects: What a library keeps out of sight, and may hold a generator in.
        changed: What trials were seen to change, such as `deck` or `home.points`.
        cannot_restore: What has state that cannot be put back.
        is_pickled: Whether there is such state, and pickles show all of it.
    """

    def __init__(self, roots: Iterable[Any]) -> None:
        reach = _with_imports(roots := list(roots))
        self.generators = [node.value for node in reach.nodes if node.kind is Nature.GENERATOR]
        self.namespaces = list(reach.namespaces.values())
        self.caches = [node.value for node in reach.nodes if is_cache(node.value)]
        self.drawing_kernels = [n.value for n in reach.nodes if is_kernel(n) and draws(n.value)]
        self.library_objects = [node.name for node in reach.nodes if _is_library_object(node)]
        self.changed: list[str] = []
        self.cannot_restore: list[str] = []

        self._restored: list[SavedState] = []
        self._watched: list[SavedState] = []
        self._renewals = list(self._renew_iterators(reach))
        written = _written_names({function.__code__: None for function in reach.functions})
        hidden = [
            n for n in reach.nodes if n.kind is Nature.OPAQUE and n.name in self.cannot_restore
        ]
        self._hidden = [node.value for node in hidden]
        is_only_read = all(
            _is_library_object(n) and written.isdisjoint(_names_in(n)) for n in hidden
        )
        self._pickle = _pickle_of(self._hidden) if hidden and is_only_read else None
        self.is_pickled = self._pickle is not None
        self._divide(reach, written, {id(root) for root in roots if type(root) is dict})
        self._arrange()
        self._found_change = False
        self._countdown, self._interval = 1, 0

    def restore(self) -> None:
        """Call before every trial."""
        self._countdown -= 1
        if not self._countdown:
            # Looking within batches too, at odd distances, finds what a later trial would undo.
            self._countdown = self._interval = self._interval * 2 + 1
            self._look()
        for step in self._steps:
            step()

    def audit(self) -> bool:
        """Call after a batch. If True, a trial changed something unforeseen: play it again."""
        self._look()
        found, self._found_change = self._found_change, False
        return found

    def have_pickles_changed(self) -> bool:
        return self.is_pickled and _pickle_of(self._hidden) != self._pickle

    def differing(self) -> list[SavedState]:
        """The records of all that is not as it was."""
        self._countdown = 1  # so that the next restore takes them in
        return self._watch_restored.changed() + self._watch.changed()

    def _look(self) -> None:
        surprises = self._watch.changed()
        named = self._watch_restored.changed() + surprises
        names = [name for record in named for name in record.changes()]
        # The rows of a table go by the table's name.
        shortened = (re.sub(r"(\[[^]]*\])+$", "", name) for name in names)
        self.changed = list(dict.fromkeys([*self.changed, *shortened]))
        if surprises:
            # Where one row of a table changes, others will. They need not each cost a batch.
            families = {_family(record.name) for record in surprises}
            self._restored += [r for r in self._watched if _family(r.name) in families]
            self._watched = [r for r in self._watched if _family(r.name) not in families]
            self._found_change = True
            self._arrange()

    def _arrange(self) -> None:
        self._steps = [step for record in self._restored for step in record.steps()]
        self._steps += self._renewals
        for step in self._steps:
            step()
        self._watch, self._watch_restored = Watch(self._watched), Watch(self._restored)

    def _divide(self, reach: Reach, written: set[str], keywords: set[int]) -> None:
        """Decide which records are restored for every trial, and which are watched.

        The `keywords` are the ids of dicts of arguments, which a call only copies.
        """
        codes = {function.__code__: None for function in reach.functions}
        assigned = {name for code in codes for name in mentions(code).assigned_attributes}
        parts = (pair for node in reach.nodes for pair in node.parts)
        targets = {id(part) for label, part in parts if label.rpartition(".")[2] in written}

        self._restored += _assigned_variables(reach)
        families: dict[str, list[SavedState]] = collections.defaultdict(list)
        written_families, changeable_families = set(), set()
        for node in reach.nodes:
            family = _family(node.name)
            if node.kind in (Nature.FUNCTION, Nature.CLASS):
                if node.kind is Nature.CLASS:
                    record: SavedState = Names(f"{node.name}.", node.value)
                else:
                    record = Entries(node.name, vars(node.value), are_attributes=True)
                is_written = id(node.value) in targets or _has_data(node, assigned)
                (self._restored if is_written else self._watched).append(record)
            elif node.kind is Nature.OBJECT:
                families[family] += records_of(node.name, node.value)
            elif node.kind is Nature.ROWS:
                families[family] += (
                    r for row in node.value.rows for r in records_of(node.name, row)
                )
            elif node.kind is Nature.FRAME:
                families[family].append(FrameState(node.name, node.value))
            if id(node.value) in targets or family.rpartition(".")[2].rstrip("[]") in written:
                written_families.add(family)
            if not (_is_frozen(node.value) or id(node.value) in keywords):
                changeable_families.add(family)

        room = _SMALL
        costs = {f: sum(r.size + _COST_OF_A_RECORD for r in each) for f, each in families.items()}
        for family in sorted(families, key=costs.__getitem__):
            if family in written_families:
                self._restored += families[family]
            elif costs[family] <= room and family in changeable_families:
                self._restored += families[family]
                room -= costs[family]
            else:
                self._watched += families[family]

    def _renew_iterators(self, reach: Reach) -> Iterator[Step]:
        """An iterator cannot be wound back, so each trial gets a new one wherever it was held."""
        opaque = [node for node in reach.nodes if node.kind is Nature.OPAQUE]
        holders: dict[int, list[tuple[Node, str]]] = {id(node.value): [] for node in opaque}
        for node in reach.nodes if opaque else ():
            for label, part in node.parts:
                if id(part) in holders:
                    holders[id(part)].append((node, label))
        for node in opaque:
            value, kind = node.value, type(node.value)
            held = [
                (h, label) for h, label in holders[id(value)] if type(h.value) not in _REPLAYABLE
            ]
            places = [put for holder, label in held for put in _places(holder, label)]
            is_inner = {holder.kind for holder, _ in holders[id(value)]} == {Nature.OPAQUE}
            if is_inner and (kind in _COPYABLE or kind.__module__ == "itertools"):
                continue  # it is renewed or listed with the iterator that holds it
            if not places or len(places) < len(held) or kind not in _REPLAYABLE + _COPYABLE:
                if node.name not in self.cannot_restore:
                    self.cannot_restore.append(node.name)
            elif kind in _COPYABLE:
                yield functools.partial(_renew, functools.partial(copy.copy, value), places)
            else:
                first: Any = itertools.tee(value, 1)[0]
                yield functools.partial(_renew, first.__copy__, places)


def _family(name: str) -> str:
    """The same for all the rows of a table."""
    return re.sub(r"\[[^]]*\]", "[]", name) if "[" in name else name


def _has_data(node: Node, assigned: set[str]) -> bool:
    """Whether it has an attribute, other than a slot or a property, of a name that code assigns."""
    members = vars(node.value)
    return any(not hasattr(type(members[name]), "__set__") for name in assigned & members.keys())


def _assigned_variables(reach: Reach) -> Iterator[SavedState]:
    """Globals and closure cells change only where the code assigns to them."""
    for key, namespace in reach.namespaces.items():
        if key in reach.exposed:
            yield Names("", namespace)
        for name in sorted(reach.assigned.get(key, ())):
            yield Variable.in_dict(name, namespace, name)
    for function in reach.functions:
        code = function.__code__
        assigned = {m.path for m in mentions(code).names if m.is_assigned and not m.is_global}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            if (name,) in assigned:
                yield Variable.in_cell(name, cell)
