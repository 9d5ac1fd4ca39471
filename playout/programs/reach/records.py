"""The state of one object as it was, and how to put that back in place."""

import array
import collections
import copy
import functools
import itertools
import operator
import types
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from playout.programs.reach.anatomy import is_special, own_dict, package, slot_value, slots
from playout.programs.reach.mentions import MISSING, cell_value

Step = Callable[[], Any]

_MOST_MOVES = 4  # of one container


def are_same(first: Iterable[Any], second: Iterable[Any]) -> bool:
    """Compare items by identity, since 1 == 1.0 and a user's `__eq__` could do anything."""
    return all(map(operator.is_, first, second))


class Move(NamedTuple):
    name: str
    put: Callable[[Any], Any]  # gives the number another value
    first: Any
    last: Any


class SavedState:
    """Subclasses note the state when they are made."""

    size = 1  # about how many items a restore copies
    views: Sequence[Collection[Any]] = ()  # live views of all the state, if it has such

    def __init__(self, name: str) -> None:
        self.name = name

    def changes(self) -> list[str]:
        """The names of what differs now."""
        raise NotImplementedError

    def steps(self) -> list[Step]:
        """The calls that put it back. They run for every trial, so most are built-in ones."""
        raise NotImplementedError

    def moved_numbers(self) -> list[Move]:
        """The numbers in it that differ now."""
        return []

    def order(self) -> tuple[Any, ...]:
        """What tells its items apart, if it has such, as they stand now."""
        return ()

    def is_reordered(self) -> bool:
        """Whether it holds the same items as it did."""
        return False


def _moves(name: str, put: Callable[[Any], Any], first: Any, last: Any) -> list[Move]:
    is_moved = {type(first), type(last)} <= {int, float} and first != last
    return [Move(name, put, first, last)] if is_moved else []


def _are_reordered(first: Any, second: Any) -> bool:
    if not {type(first), type(second)} <= {list, collections.deque}:
        return False
    return sorted(map(id, first)) == sorted(map(id, second))


class SequenceState(SavedState):
    """The state of a list, a deque or a set."""

    def __init__(self, name: str, live: Any) -> None:
        super().__init__(name)
        self._live, self._saved, self.size, self.views = live, list(live), len(live), [live]
        if isinstance(live, set):  # its order must be the same before and after the first restore
            self._refill_set()
            self._order = list(live)
        else:
            self._order = self._saved

    def changes(self) -> list[str]:
        is_same = len(self._live) == self.size and are_same(self._live, self._order)
        return [] if is_same else [self.name]

    def moved_numbers(self) -> list[Move]:
        live = self._live
        if not isinstance(live, list) or len(live) != self.size or self.is_reordered():
            return []
        puts = (functools.partial(live.__setitem__, place) for place in range(self.size))
        places = zip(puts, self._saved, live, strict=True)
        return [move for place in places for move in _moves(self.name, *place)][:_MOST_MOVES]

    def order(self) -> tuple[Any, ...]:
        return tuple(map(id, self._live))

    def is_reordered(self) -> bool:
        return _are_reordered(self._live, self._saved)

    def _refill_set(self) -> None:
        live = self._live
        # Even a cleared set remembers where `pop` stopped. Popping its last slot resets that.
        set.clear(live)
        set.add(live, 7)
        set.pop(live)
        set.clear(live)
        set.update(live, self._saved)

    def steps(self) -> list[Step]:
        live, saved, bind = self._live, self._saved, functools.partial
        if isinstance(live, list):
            return [bind(list.__init__, live, saved)]
        if isinstance(live, set):
            return [self._refill_set]
        return [bind(collections.deque.clear, live), bind(collections.deque.extend, live, saved)]


class Entries(SavedState):
    """The state of a dict, which may hold an instance's attributes."""

    def __init__(self, name: str, live: dict[Any, Any], *, are_attributes: bool = False) -> None:
        super().__init__(name)
        self._live, self._are_attributes = live, are_attributes
        self._base: Any = (
            collections.OrderedDict if isinstance(live, collections.OrderedDict) else dict
        )
        self._saved = dict(self._base.items(live))
        self.size, self.views = len(live), [self._base.keys(live), self._base.values(live)]
        if are_attributes and type(live) is dict:
            # Once an instance's dict has been asked for, CPython reads its attributes quickly only
            # if that dict shares no keys with its class.
            live.clear()
            live.update(self._saved)

    def changes(self) -> list[str]:
        live, saved = self._live, self._saved
        if len(live) == len(saved) and all(map(are_same, self.views, (saved, saved.values()))):
            return []
        keys = _differing(live, saved) if self._are_attributes else []
        return [f"{self.name}.{key}" for key in keys] or [self.name]

    def moved_numbers(self) -> list[Move]:
        moves = []
        for key, first in self._saved.items():
            name = f"{self.name}.{key}" if self._are_attributes else self.name
            put = functools.partial(self._base.__setitem__, self._live, key)
            moves += _moves(name, put, first, self._base.get(self._live, key))
        return moves[:_MOST_MOVES]

    def steps(self) -> list[Step]:
        live, base = self._live, self._base
        return [
            functools.partial(base.clear, live),
            functools.partial(base.update, live, self._saved),
        ]


def _differing(live: Any, saved: dict[str, Any]) -> list[str]:
    return [
        key for key in {**saved, **live} if live.get(key, MISSING) is not saved.get(key, MISSING)
    ]


class Variable(SavedState):
    """A global, a closure's cell or a slot. It may be unset."""

    def __init__(self, name: str, get: Step, put: Callable[[Any], Any], delete: Step) -> None:
        super().__init__(name)
        self._get, self.put, self._delete, self.saved = get, put, delete, get()

    @classmethod
    def in_dict(cls, name: str, names: dict[str, Any], key: str) -> "Variable":
        get = functools.partial(names.get, key, MISSING)
        put = functools.partial(operator.setitem, names, key)
        return cls(name, get, put, functools.partial(names.pop, key))

    @classmethod
    def in_cell(cls, name: str, cell: types.CellType) -> "Variable":
        put, delete = (functools.partial(act, cell, "cell_contents") for act in (setattr, delattr))
        return cls(name, functools.partial(cell_value, cell), put, delete)

    @classmethod
    def in_slot(cls, name: str, slot: Any, instance: Any) -> "Variable":
        put, delete = (functools.partial(act, instance) for act in (slot.__set__, slot.__delete__))
        return cls(name, functools.partial(slot_value, slot, instance), put, delete)

    def changes(self) -> list[str]:
        return [] if self._get() is self.saved else [self.name]

    def moved_numbers(self) -> list[Move]:
        return _moves(self.name, self.put, self.saved, self._get())

    def order(self) -> tuple[Any, ...]:
        return tuple(map(id, self._get()))

    def is_reordered(self) -> bool:
        return _are_reordered(self._get(), self.saved)

    def _unset(self) -> None:
        if self._get() is not MISSING:
            self._delete()

    def steps(self) -> list[Step]:
        return [self._unset if self.saved is MISSING else functools.partial(self.put, self.saved)]


class Names(SavedState):
    """The state of a class or a module. Only what differs is touched, to keep Python's caches."""

    def __init__(self, prefix: str, owner: type | dict[str, Any]) -> None:
        super().__init__(prefix)
        self._owner = owner
        self._live = owner if isinstance(owner, dict) else vars(owner)
        self._saved = dict(self._live)
        self.size = len(self._saved)

    def _keys(self) -> list[str]:
        live, saved = self._live, self._saved
        if len(live) == len(saved) and are_same(live.values(), saved.values()):
            return []
        # Python and Enum keep caches under special names.
        return [key for key in _differing(live, saved) if not is_special(key) or key in saved]

    def changes(self) -> list[str]:
        return [self.name + key for key in self._keys()]

    def _restore(self) -> None:
        owner: Any = self._owner
        put: Any = dict.__setitem__ if isinstance(owner, dict) else type.__setattr__
        delete: Any = dict.__delitem__ if isinstance(owner, dict) else type.__delattr__
        for key in self._keys():
            if key in self._saved:
                put(owner, key, self._saved[key])
            else:
                delete(owner, key)

    def steps(self) -> list[Step]:
        return [self._restore]


class Numbers(SavedState):
    """The state of an array."""

    def __init__(self, name: str, live: Any) -> None:
        super().__init__(name)
        self._live = np.asarray(live)
        self._bytes = self._live.tobytes()
        if self._live.dtype.hasobject or not self._bytes:
            self._saved = self._live.copy()
        else:
            self._saved = np.frombuffer(self._bytes, live.dtype).reshape(live.shape)
        self.size = len(self._bytes) // 256

    def changes(self) -> list[str]:
        live = self._live
        if live.flags.c_contiguous and not live.dtype.hasobject:
            is_same = self._bytes.startswith(live.reshape(-1).view(np.uint8).data)  # with no copy
        else:
            is_same = self._bytes == live.tobytes()
        return [] if is_same else [self.name]

    def order(self) -> tuple[Any, ...]:
        return (self._live.tobytes(),)

    def is_reordered(self) -> bool:
        if self._live.dtype.hasobject:
            return _are_reordered(list(self._live.flat), list(self._saved.flat))
        return np.array_equal(np.sort(self._live, None), np.sort(self._saved, None))

    def steps(self) -> list[Step]:
        return [functools.partial(self._live.__setitem__, ..., self._saved)]


class Buffer(SavedState):
    """The state of a bytearray or an `array.array`."""

    def __init__(self, name: str, live: Any) -> None:
        super().__init__(name)
        self._live, self._saved, self.size = live, live[:], len(live) // 32

    def changes(self) -> list[str]:
        return [] if bytes(self._live) == bytes(self._saved) else [self.name]

    def steps(self) -> list[Step]:
        return [functools.partial(self._live.__setitem__, slice(None), self._saved)]


class FrameState(SavedState):
    """The state of a DataFrame or a Series. Both libraries keep the data in one attribute."""

    size = 10_000  # the least of their operations takes microseconds

    def __init__(self, name: str, live: Any) -> None:
        super().__init__(name)
        self._live, self._saved = live, copy.deepcopy(live)

    def changes(self) -> list[str]:
        live, saved = self._live, self._saved
        if package(type(live)) == "polars":
            is_same = live.equals(saved) and _labels(live) == _labels(saved)
        else:
            is_same = live.equals(saved) and all(
                a.names == b.names for a, b in zip(live.axes, saved.axes, strict=True)
            )
        return [] if is_same else [self.name]

    def _restore(self) -> None:
        fresh = copy.deepcopy(self._saved)
        if package(type(fresh)) == "polars":
            self._live.__setstate__(fresh.__getstate__())
        else:
            self._live._update_inplace(fresh)

    def steps(self) -> list[Step]:
        return [self._restore]


def _labels(frame: Any) -> Any:
    return frame.schema if hasattr(frame, "schema") else (frame.name, frame.dtype)


def records_of(name: str, value: Any) -> Iterator[SavedState]:
    """The saved states of a container, an array or an instance."""
    if isinstance(value, list | set | collections.deque):
        yield SequenceState(name, value)
    elif isinstance(value, dict):
        yield Entries(name, value)
    elif isinstance(value, np.ndarray) and value.flags.writeable:
        yield Numbers(name, value)
    elif isinstance(value, bytearray | array.array):
        yield Buffer(name, value)
    if type(value) in (list, dict):
        return
    if (names := own_dict(value)) is not None:
        yield Entries(name, names, are_attributes=True)
    for key, slot in slots(type(value)).items():
        yield Variable.in_slot(f"{name}.{key}", slot, value)


class Watch:
    """Finds the changed ones among many records, without a Python call for each row of a table."""

    def __init__(self, records: list[SavedState]) -> None:
        self._viewed = [record for record in records if record.views]
        self._others = [record for record in records if not record.views]
        self._views = [view for record in self._viewed for view in record.views]
        self._lengths = list(map(len, self._views))
        self._items = list(itertools.chain.from_iterable(self._views))

    def changed(self) -> list[SavedState]:
        is_same = list(map(len, self._views)) == self._lengths and are_same(
            itertools.chain.from_iterable(self._views), self._items
        )
        suspects = self._others if is_same else self._viewed + self._others
        return [record for record in suspects if record.changes()]
