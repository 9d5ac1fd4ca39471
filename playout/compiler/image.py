"""The objects that exist before a trial starts, as the first words of a heap."""

import collections
import enum
import functools
import random
import struct
import types
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from playout.compiler import classes, kinds
from playout.compiler.facts import Facts
from playout.compiler.kinds import BIG, BOOL, FLOAT, INT, NONE, SMALL, STR
from playout.compiler.reasons import Obstacle
from playout.compiler.runtime import arrays, heap, native, tables
from playout.compiler.runtime.sequences import HEADER
from playout.compiler.runtime.streams import GENERATOR_SIZE
from playout.streams.rng import Rng
from playout.support.ownership import is_users

MAX_WORDS = 2**23
UNSET: Any = object()  # the first value of a variable that has none
_ROWS: dict[type, int] = {
    list: kinds.LIST,
    tuple: kinds.TUPLE,
    range: kinds.RANGE,
    collections.deque: kinds.DEQUE,
}
_TABLES: dict[type, int] = {
    dict: kinds.DICT,
    collections.defaultdict: kinds.DEFAULTDICT,
    collections.Counter: kinds.COUNTER,
    set: kinds.SET,
    frozenset: kinds.FROZENSET,
}
_GENERATORS: dict[type, int] = {
    Rng: kinds.RNG,
    np.random.Generator: kinds.GENERATOR,
    np.random.RandomState: kinds.RANDOM_STATE,
}
_ASCII = tuple(map(chr, range(128)))
_NUMPY_NUMBERS = np.bool_, np.int64, np.float64
NUMPY_SCALARS = "the mark of a program that has some"
_SENTINELS = object, type(NotImplemented)


class Record(NamedTuple):
    """An object's rows of `room` words each, and then its header, to which its word points."""

    kind: int
    rows: Sequence[Sequence[Any]] = ()
    room: int = 0
    extra: Any = None
    changes: int = 0
    attributes: dict[str, Any] | None = None  # in place of all that
    bare: Sequence[int] = ()  # likewise


def _key(value: Any) -> Any:
    return (type(value), value) if type(value) in (str, int) else id(value)


def plain(value: Any) -> Any:
    """One of NumPy's scalars is held as the number that equals it."""
    return value.item() if type(value) in _NUMPY_NUMBERS else value


def number_word(value: Any) -> int | None:
    """For values that take no room in the heap."""
    value = plain(value)
    if type(value) is int:
        return value if -SMALL <= value < SMALL else None
    if type(value) is float:
        (bits,) = struct.unpack("q", struct.pack("d", value if value == value else np.nan))
        return int((bits + kinds.FLOAT_SHIFT + 2**63) % 2**64 - 2**63)
    if type(value) is bool:
        return kinds.FALSE_WORD + value
    return kinds.NONE_WORD if value is None else None


def is_symbol(value: Any) -> bool:
    """Whether it is a function, a class or a sentinel, which has no state for a trial to change."""
    if isinstance(value, type) or type(value) in _SENTINELS or hasattr(value, "py_func"):
        return True
    if type(value).__module__ == "playout.compiler.library.standins":
        return False
    return callable(value) and not is_users(
        getattr(getattr(value.__call__, "__code__", None), "co_filename", __file__)
    )


def _ascends(members: list[Any]) -> bool:
    return all(type(each) is int for each in members) and members == sorted(members)


@functools.singledispatch
def record_of(value: Any, facts: Facts) -> Record:
    """The library registers the types that it adds."""
    kind = type(value)
    if kind is str:
        return Record(STR, [value], len(value), ord(value) if len(value) == 1 else 0)
    if kind is int:
        if not -(2**63) <= value < 2**63:
            raise Obstacle("a whole number passes 64 bits")
        return Record(BIG, bare=[value])
    if kind in _ROWS or classes.is_named_tuple(kind):
        if len(value) > MAX_WORDS:
            raise Obstacle(f"a sequence has over {MAX_WORDS:,} items")
        row_kind = _ROWS.get(kind) or facts.instance_kind(kind)
        return Record(row_kind, [list(value)], len(value), getattr(value, "maxlen", None))
    if kind is collections.OrderedDict:
        facts.mark(kind)
        return record_of(dict(value), facts)._replace(extra=True)
    if kind in _TABLES:
        room = max(
            tables.SCANNED, 2 << len(value).bit_length() if len(value) > tables.SCANNED else 0
        )
        keys = list(value) if isinstance(value, dict) else sorted(value, key=repr)
        values = list(value.values()) if isinstance(value, dict) else []
        rows = [keys, values, *[()] * (tables.ROWS - 2)]
        is_disordered = isinstance(value, set | frozenset) and not _ascends(list(value))
        return Record(
            _TABLES[kind], rows, room, getattr(value, "default_factory", None), is_disordered
        )
    if isinstance(value, types.ModuleType):
        raise Obstacle(f"the module {value.__name__} is used as a value")
    return Record(facts.instance_kind(kind), attributes=classes.attributes(value))


def generator_record(kind: int, generator: Any, facts: Facts) -> Record:
    if id(generator) not in facts.settings.streams:
        raise Obstacle(f"this {type(generator).__name__} has no stream of the trial's")
    return Record(kind, bare=[0] * GENERATOR_SIZE)


@record_of.register
def _twister(value: random.Random, facts: Facts) -> Record:
    if type(value) is not random.Random:
        raise Obstacle(f"{type(value).__name__} has no compiled form")
    return generator_record(kinds.TWISTER, value, facts)


@record_of.register(np.random.Generator)
@record_of.register(np.random.RandomState)
def _numpy_generator(value: Any, facts: Facts) -> Record:
    if type(value) not in _GENERATORS:
        raise Obstacle(f"{type(value).__name__} has no compiled form")
    return generator_record(_GENERATORS[type(value)], value, facts)


@record_of.register(np.ndarray)
def _array(value: Any, facts: Facts) -> Record:
    if type(value) is not np.ndarray or not value.ndim or (value.ndim > 1 and not len(value)):
        raise Obstacle(f"this {type(value).__name__} has no compiled form")
    if value.dtype not in native.DTYPES and value.dtype.kind != "U":
        raise Obstacle(f"an array is of {value.dtype}. Only int64, float64 and bool are compiled")
    if value.size > MAX_WORDS:
        raise Obstacle(f"an array has over {MAX_WORDS:,} items")
    memory = "memory", id(value if value.base is None else value.base)
    if facts.is_marked(memory) and not facts.is_marked((memory, id(value))):
        raise Obstacle("two of its arrays are views of the same items. Make one a copy")
    facts.mark(memory)
    facts.mark((memory, id(value)))
    if value.ndim == 1:
        items = value.tolist()
    else:
        items = [row.copy() for row in value]
        for row in items:
            row.flags.writeable = value.flags.writeable
    dtype = native.LABELS if value.dtype.kind == "U" else native.DTYPES.index(value.dtype)
    state = arrays.WRITABLE if value.flags.writeable else arrays.FROZEN
    return Record(kinds.ARRAY, [items], len(value), dtype + arrays.DIMENSION * value.ndim, state)


class Image(NamedTuple):
    words: Any  # from the first register on
    unfinished: int  # the word of a tuple of the strings and tables, for `prepare`
    labels: dict[int, str]  # the names of Enums' members, by their words


class Objects:
    """All that the program can reach."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self.records: dict[Hashable, tuple[Any, Record]] = {}
        self._places: dict[Hashable, int] = {}
        self.admit(_ASCII)

    def _own_kind(self, value: Any, found: dict[Hashable, tuple[Any, Record]]) -> int:
        if number_word(value) is not None:
            if type(value) in _NUMPY_NUMBERS:
                self._facts.mark(NUMPY_SCALARS)
                value = plain(value)
            return self._facts.make({int: INT, float: FLOAT, bool: BOOL}.get(type(value), NONE))
        key = _key(value)
        if key not in self.records and key not in found:
            if is_symbol(value):
                return self._facts.symbol_kind(value)
            found[key] = value, record_of(value, self._facts)
        kind = (found.get(key) or self.records[key])[1].kind
        return INT if kind == BIG else self._facts.make(kind)

    def admit(self, root: Any) -> int:
        """Take in an object with all that it holds, or none of it. Gives its kind."""
        found: dict[Hashable, tuple[Any, Record]] = {}
        kind, done = self._own_kind(root, found), 0
        while fresh := list(found.values())[done:]:
            done = len(found)
            for _, record in fresh:
                for row in (*record.rows, [record.extra]):
                    for part in row:
                        self._own_kind(part, found)
                for name, part in (record.attributes or {}).items():
                    self._facts.add_attribute(record.kind, name, self._own_kind(part, found))
        self.records |= found
        return kind

    def word(self, value: Any) -> int:
        """Once the image has been written."""
        if (word := number_word(value)) is not None:
            return word
        if value is UNSET:
            return kinds.UNSET_WORD
        if (key := _key(value)) not in self.records:
            return self._facts.symbol_kind(value) << 32
        return self.records[key][1].kind << 32 | self._places[key]

    def _sizes(self, record: Record) -> tuple[int, int]:
        """Before the place that its word points at, and from there on."""
        if record.attributes is not None:
            return 0, max(len(self._facts.layout(record.kind)), 1)
        return (0, len(record.bare)) if record.bare else (len(record.rows) * record.room, HEADER)

    def _write(self, words: Any, place: int, record: Record) -> None:
        if record.attributes is not None:
            own = [record.attributes.get(name, UNSET) for name in self._facts.layout(record.kind)]
            words[place : place + len(own)] = list(map(self.word, own))
        elif record.bare:
            words[place : place + len(record.bare)] = record.bare
        else:
            start = place - len(record.rows) * record.room
            for number, row in enumerate(record.rows):
                words[start + number * record.room :][: len(row)] = list(map(self.word, row))
            header = (
                len(record.rows[0]),
                start,
                record.room,
                record.changes,
                self.word(record.extra),
            )
            words[place : place + HEADER] = header

    def image(self) -> Image:
        """Small objects come first, as the words up to the last change are put back each trial."""
        unfinished = tuple(
            value
            for value, record in reversed(self.records.values())  # a key's own table comes first
            if record.kind == STR or kinds.DICT <= record.kind <= kinds.FROZENSET
        )
        self.admit(unfinished)
        is_fixed = {
            key: STR <= record.kind < kinds.LIST for key, (_, record) in self.records.items()
        }
        order = sorted(
            self.records, key=lambda k: (is_fixed[k], sum(self._sizes(self.records[k][1])))
        )
        top = heap.FIRST_SLOT + len(self._facts.slots)
        end = 0
        for key in order:
            if is_fixed[key] and not end:  # the copy of what can change lies between the two
                end, top = top + HEADER + 1, 2 * (top + HEADER + 1) - heap.FIRST_SLOT
            before, after = self._sizes(self.records[key][1])
            self._places[key], top = top + before, top + before + after
        if top > MAX_WORDS:
            raise Obstacle(f"the program's data takes over {MAX_WORDS // 2**17} MB")
        words = np.zeros(top, np.int64)
        for key, (_, record) in self.records.items():
            self._write(words, self._places[key], record)
        for place, value in self._facts.slots.values():
            words[place] = self.word(value)
        words[heap.IMAGE], words[heap.IMAGE_END] = heap.FIRST_SLOT, end
        words[heap.CHARACTERS] = self.word(_ASCII)
        members = (value for value, _ in self.records.values() if isinstance(value, enum.Enum))
        return Image(words, self.word(unfinished), {self.word(each): each.name for each in members})
