"""The objects that exist before a trial starts, as the first words of a heap."""

import collections
import enum
import functools
import random
import struct
import sys
import types
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from playout.compiler import classes, kinds, numpy_kinds
from playout.compiler.containers import ContainerType, has_site, part_at
from playout.compiler.facts import Facts
from playout.compiler.kinds import BIG, BOOL, FLOAT, INT, NONE, SMALL, STR
from playout.compiler.reasons import Obstacle
from playout.compiler.runtime import arrays, dtypes, heap, strings, tables
from playout.compiler.runtime.sequences import DATA, HEADER
from playout.compiler.runtime.streams import GENERATOR_SIZE
from playout.streams.rng import Rng
from playout.support import set_layouts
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
    collections.OrderedDict: kinds.DICT,
}
_GENERATORS: dict[type, int] = {
    Rng: kinds.RNG,
    np.random.Generator: kinds.GENERATOR,
    np.random.RandomState: kinds.RANDOM_STATE,
}
_ASCII = tuple(map(chr, range(128)))
_SENTINELS = object, type(NotImplemented)


class ImageRecord(NamedTuple):
    """An object's rows of `room` words each, and then its header, to which its word points.

    Attributes:
        header: Its values, but for DATA and ROOM, which an object with rows gets as its second
            and third.
        attributes: Its values by name, in place of all that.
        bits: Words that are no values, which follow the header.
    """

    kind: int
    rows: Sequence[Sequence[Any]] = ()
    room: int = 0
    header: Sequence[Any] = ()
    attributes: dict[str, Any] | None = None
    bits: Any = ()


@dataclass(eq=False)
class _Buffer:
    """The items of an array that owns its memory, which its views share."""

    owner: Any


def _key(value: Any) -> Any:
    if isinstance(value, np.str_):
        value = str(value)
    return (type(value), value) if type(value) in (str, int) else id(value)


def number_word(value: Any) -> int | None:
    """Give the word of a value that takes no room in the heap, or else None."""
    if type(value) is int:
        return value if -SMALL <= value < SMALL else None
    if type(value) is float:
        (bits,) = struct.unpack("q", struct.pack("d", value if value == value else np.nan))
        return int((bits + kinds.FLOAT_SHIFT + 2**63) % 2**64 - 2**63)
    if type(value) is bool:
        return kinds.FALSE_WORD + value
    return kinds.NONE_WORD if value is None else None


def is_word_sized(value: Any) -> bool:
    """Whether it is a whole number or a float that takes no room in the heap."""
    return type(value) in (int, float) and number_word(value) is not None


def is_symbol(value: Any) -> bool:
    """Whether it is a function, a class or a sentinel, which has no state for a trial to change."""
    if isinstance(value, type) or type(value) in _SENTINELS or hasattr(value, "py_func"):
        return True
    if type(value).__module__ == "playout.compiler.library.standins":
        return False
    if isinstance(value, types.MethodType) and is_users(type(value.__self__)):
        return False
    return callable(value) and not is_users(
        getattr(getattr(value.__call__, "__code__", None), "co_filename", __file__)
    )


def item_bits(items: Any) -> Any:
    """Give the words that hold the items of an array of one dimension."""
    is_float = items.dtype.kind == "f"
    return (items.view(f"u{items.itemsize}") if is_float else items).astype(np.int64)


def _set_record(members: Any, facts: Facts) -> ImageRecord:
    """Strings have other hashes in the interpreter. Failing its layout, `ready_set` makes one."""
    layout, has_gaps = set_layouts.layout_of(members), set_layouts.has_gaps(members)
    known = layout if set_layouts.is_made_of(members, int, float, bool) and not has_gaps else None
    if not known and len(members) > 1 and set_layouts.is_made_of(members, str, int, float, bool):
        known = facts.settings.text_layouts().get(frozenset(members))
    packed = [(each,) for each in sorted(members, key=repr)] + [()] * (len(layout) - len(members))
    slots = [slot[0] if slot else UNSET for slot in known or packed]
    header = len(members), int(has_gaps), len(members), 0, int(bool(known))
    kind = kinds.SET if type(members) is set else kinds.FROZENSET
    return ImageRecord(kind, [slots, ()], len(slots), header)


def is_plain_key(key: Any) -> bool:
    """Whether a key equals no other word than its own, among those of its type."""
    return type(key) is str or (type(key) is int and is_word_sized(key))


def _room_for(size: int) -> int:
    """A small table is sparse, so that a key is nearly always alone in its chain."""
    return max((4 if size < 2**8 else 2) << size.bit_length(), 2 * tables.SCANNED)


@functools.singledispatch
def record_of(value: Any, facts: Facts) -> ImageRecord:
    kind = type(value)
    if kind is str:
        return ImageRecord(
            STR, [value], len(value), (len(value), 0, ord(value) if len(value) == 1 else 0)
        )
    if kind is int:
        if not -(2**63) <= value < 2**63:
            raise Obstacle("a whole number passes 64 bits")
        return ImageRecord(BIG, bits=[value])
    if kind in _ROWS or classes.is_named_tuple(kind):
        if len(value) > MAX_WORDS:
            raise Obstacle(f"a sequence has over {MAX_WORDS:,} items")
        header = len(value), 0, getattr(value, "maxlen", None)
        return ImageRecord(
            _ROWS.get(kind) or facts.instance_kind(kind), [list(value)], len(value), header
        )
    if kind in (set, frozenset):
        return _set_record(value, facts)
    if kind in _TABLES:
        if is_ordered := kind is collections.OrderedDict:
            facts.mark(kind)
        is_scanned = len(value) <= tables.SCANNED and all(map(is_plain_key, value))
        room = tables.SCANNED if is_scanned else _room_for(len(value))
        rows = [list(value), list(value.values()), *[()] * (tables.rows_for.function(room) - 2)]
        header = len(value), 0, is_ordered or getattr(value, "default_factory", None)
        return ImageRecord(_TABLES[kind], rows, room, header)
    if kind is types.MethodType:
        return ImageRecord(
            facts.method_kind(value.__func__), attributes={"__self__": value.__self__}
        )
    if isinstance(value, types.ModuleType):
        raise Obstacle(f"the module {value.__name__} is used as a value")
    return ImageRecord(facts.instance_kind(kind), attributes=classes.attributes(value))


def generator_record(kind: int, generator: Any, facts: Facts) -> ImageRecord:
    if id(generator) not in facts.settings.streams:
        raise Obstacle(f"this {type(generator).__name__} has no stream of the trial's")
    return ImageRecord(kind, bits=[0] * GENERATOR_SIZE)


@record_of.register
def _twister(value: random.Random, facts: Facts) -> ImageRecord:
    if type(value) is not random.Random:
        raise Obstacle(f"{type(value).__name__} has no compiled form")
    return generator_record(kinds.TWISTER, value, facts)


@record_of.register(np.random.Generator)
@record_of.register(np.random.RandomState)
def _numpy_generator(value: Any, facts: Facts) -> ImageRecord:
    if type(value) not in _GENERATORS:
        raise Obstacle(f"{type(value).__name__} has no compiled form")
    return generator_record(_GENERATORS[type(value)], value, facts)


def _dtype_code(value: Any) -> int:
    if value.dtype.kind != "U" and value.dtype not in dtypes.DTYPES:
        raise Obstacle(f"an array is of {value.dtype}, which is no flag, whole number or float")
    return dtypes.LABEL if value.dtype.kind == "U" else dtypes.DTYPES.index(value.dtype)


@record_of.register(np.number)
@record_of.register(np.bool_)
def _numpy_scalar(value: Any, facts: Facts) -> ImageRecord:
    return ImageRecord(
        kinds.NUMPY_SCALAR, bits=[item_bits(np.array([value]))[0], _dtype_code(value)]
    )


@record_of.register
def _buffer(value: _Buffer, facts: Facts) -> ImageRecord:
    items = value.owner.ravel("K")
    if items.dtype.kind == "U":
        return ImageRecord(kinds.BUFFER, header=[len(items), 1, *items.tolist()])
    return ImageRecord(kinds.BUFFER, header=[len(items), 0], bits=item_bits(items))


@record_of.register(np.ndarray)
def _array(value: Any, facts: Facts) -> ImageRecord:
    """Lay out an array. Until the image is written, its DATA counts from its buffer's start."""
    owner = value.base if isinstance(value.base, np.ndarray) else value
    is_dense = owner.flags.c_contiguous or owner.flags.f_contiguous
    is_plain = type(value) is np.ndarray and 0 < value.ndim <= arrays.MOST_DIMENSIONS
    if not (is_plain and is_dense and owner.dtype == value.dtype and value.itemsize):
        raise Obstacle(f"this {type(value).__name__} has no compiled form")
    if owner.size > MAX_WORDS:
        raise Obstacle(f"an array has over {MAX_WORDS:,} items")
    start = (value.ctypes.data - owner.ctypes.data) // value.itemsize + heap.BUFFER_HEADER
    buffer = facts.buffers.setdefault(id(owner), _Buffer(owner))
    axes = [
        n
        for size, step in zip(value.shape, value.strides, strict=True)
        for n in (size, step // value.itemsize)
    ]
    header = len(value), start, _dtype_code(value), buffer, value.ndim, int(value.flags.writeable)
    return ImageRecord(kinds.ARRAY, header=[*header, *axes])


class Image(NamedTuple):
    words: Any  # from the first register on
    unfinished: int  # the word of a tuple of the strings and tables, for `prepare`
    labels: dict[int, str]  # the names of Enums' members, by their words
    changeable: Any  # a row for each thing that a trial may change: its word, start and end
    names: dict[int, str]  # of the user's globals among those, by their places
    mark_words: int = 0  # how many the program's marks take

    def with_items(self, name: str, items: Any) -> "Image":
        """Give a copy in which the array of a global has other items, as many as before."""
        objects = (
            word & kinds.PLACE for word in self.changeable[:, 0] if word >> 32 == kinds.ARRAY
        )
        words = self.words.copy()
        for place in (each for each in objects if self.names.get(each) == name):
            words[words[place + DATA] :][: items.size] = item_bits(items)
        return self._replace(words=words)


class Change(NamedTuple):
    """Another number for a variable, an attribute or an item, or other items for an array."""

    holder: Any  # a module's dict, a closure's cell, an object, a container or an array
    key: str | int | None  # a name, or the index of an item or of a dict's value
    value: Any


class Objects:
    """All that the program can reach."""

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.records: dict[Hashable, tuple[Any, ImageRecord]] = {}
        self.twins: set[str] = set()  # the strings that may not be the only ones with their text
        self._places: dict[Hashable, int] = {}
        self.admit(_ASCII)

    def _own_kind(self, value: Any, found: dict[Hashable, tuple[Any, ImageRecord]]) -> int:
        if number_word(value) is not None:
            return self.facts.make({int: INT, float: FLOAT, bool: BOOL}.get(type(value), NONE))
        if value is UNSET:
            return kinds.UNSET
        if type(value) in (str, np.str_):
            if sys.intern("".join(list(value))) is not value:
                self.twins.add(str(value))
            value = str(value)
        key = _key(value)
        if key not in self.records and key not in found:
            if is_symbol(value):
                return self.facts.symbol_kind(value)
            found[key] = value, record_of(value, self.facts)
        kind = (found.get(key) or self.records[key])[1].kind
        self.facts.make(INT if kind == BIG else kind)
        if kind in (kinds.ARRAY, kinds.NUMPY_SCALAR):
            return numpy_kinds.type_of(value)
        return INT if kind == BIG else ContainerType(kind, key) if has_site(kind) else kind

    def admit(self, root: Any) -> int:
        """Take in an object with all that it holds, or none of it. Give its type."""
        found: dict[Hashable, tuple[Any, ImageRecord]] = {}
        kind, done = self._own_kind(root, found), 0
        while fresh := list(found.values())[done:]:
            done = len(found)
            for value, record in fresh:
                own = ContainerType(record.kind, _key(value))
                for number, row in enumerate((*record.rows, record.header)):
                    for index, part in enumerate(row):
                        part_kind = self._own_kind(part, found)
                        if not has_site(record.kind) or row is record.header:
                            self.facts.escape(part_kind)
                        elif record.kind == kinds.DICT and number == 0:
                            self.facts.widen_keys(own, part_kind)
                        else:
                            self.facts.widen_items(own, part_kind, part_at(own, index, len(row)))
                for name, part in (record.attributes or {}).items():
                    self.facts.add_attribute(record.kind, name, self._own_kind(part, found))
        self.records |= found
        return kind

    def word(self, value: Any) -> int:
        """Once the image has been written."""
        if (word := number_word(value)) is not None:
            return word
        if value is UNSET:
            return kinds.UNSET_WORD
        if (key := _key(value)) not in self.records:
            return self.facts.symbol_kind(value) << 32
        return self.records[key][1].kind << 32 | self._places[key]

    def _sizes(self, record: ImageRecord) -> tuple[int, int]:
        """Give its words before the place that its word points at, and from there on."""
        if record.attributes is not None:
            return 0, self.facts.size_of(record.kind)
        return len(record.rows) * record.room, len(record.header) + 2 * bool(record.rows) + len(
            record.bits
        )

    def _write(self, words: Any, place: int, value: Any, record: ImageRecord) -> None:
        own = list(record.header)
        if record.attributes is not None:
            own = [record.attributes.get(name, UNSET) for name in self.facts.layout(record.kind)]
        elif record.rows:
            start = place - len(record.rows) * record.room
            for number, row in enumerate(record.rows):
                words[start + number * record.room :][: len(row)] = list(map(self.word, row))
            own[1:1] = start, record.room
        words[place : place + len(own)] = list(map(self.word, own))
        words[place + len(own) :][: len(record.bits)] = record.bits
        if record.kind == kinds.ARRAY:
            words[place + DATA] += words[place + arrays.BUFFER] & kinds.PLACE
        elif record.kind == STR and value in self.twins:
            words[place + strings.CODE_POINT] |= strings.HAS_TWINS

    def image(self) -> Image:
        """Small objects come first, as the words up to the last change are put back each trial."""
        found = [*reversed(self.records.values())]  # a key's own table comes first
        unfinished = (
            *(value for value, record in found if record.kind == STR),
            *(value for value, record in found if kinds.DICT <= record.kind <= kinds.FROZENSET),
        )
        self.admit(unfinished)
        is_fixed = {
            key: STR <= record.kind < kinds.LIST for key, (_, record) in self.records.items()
        }
        order = sorted(
            self.records, key=lambda k: (is_fixed[k], sum(self._sizes(self.records[k][1])))
        )
        top = heap.FIRST_SLOT + len(self.facts.slots)
        assigned = [at for key, (at, _) in self.facts.slots.items() if self.facts.is_marked(key)]
        start, end = min(assigned, default=top), 0
        for key in order:
            if is_fixed[key] and not end:  # the copy of what can change lies between the two
                end, top = top + HEADER + 1, 2 * (top + HEADER + 1) - start
            before, after = self._sizes(self.records[key][1])
            self._places[key], top = top + before, top + before + after
        if top > MAX_WORDS:
            raise Obstacle(f"the program's data takes over {MAX_WORDS // 2**17} MB")
        words = np.zeros(top, np.int64)
        for key, (value, record) in self.records.items():
            self._write(words, self._places[key], value, record)
        for place, value in self.facts.slots.values():
            words[place] = self.word(value)
        words[heap.IMAGE], words[heap.IMAGE_END] = start, end
        words[heap.SLOTS_END] = heap.FIRST_SLOT + len(self.facts.slots)
        words[heap.CHARACTERS] = self.word(_ASCII)
        members = (value for value, _ in self.records.values() if isinstance(value, enum.Enum))
        labels = {self.word(each): each.name for each in members}
        free = [key for key in order if not is_fixed[key]]
        places = {key: at for key, (at, _) in self.facts.slots.items()} | self._places
        names = {places[key]: name for key, name in self.facts.names.items() if key in places}
        return Image(words, self.word(unfinished), labels, self._extents(assigned, free), names)

    def _extents(self, slots: list[int], keys: list[Hashable]) -> Any:
        """List some slots and objects by their places, and then a row that lies past them all."""
        rows = [(kinds.CELL << 32 | at, at, at + 1) for at in slots]
        for key in keys:
            place, (_, record) = self._places[key], self.records[key]
            before, after = self._sizes(record)
            if not kinds.RNG <= record.kind <= kinds.RANDOM_STATE:  # which each trial opens anew
                rows.append((record.kind << 32 | place, place - before, place + after))
        return np.array([*rows, (0, 2**62, 0)], np.int64)

    def _place_of(self, holder: Any, key: Any) -> int | None:
        """Give the place of a value, unless compiled code cannot reach that."""
        if slot := self.facts.slots.get((id(holder), key)):
            return slot[0]
        if id(holder) not in self.records:
            return None
        place, (_, record) = self._places[id(holder)], self.records[id(holder)]
        if record.attributes is not None:
            return place + self.facts.layout(record.kind)[key]
        start = place - len(record.rows) * record.room
        return int(start + record.room * isinstance(holder, dict) + key)

    def changed(self, image: Image, changes: Iterable[Change]) -> Image:
        """Give a copy of the image that was written, with other numbers in it."""
        words = image.words.copy()
        for holder, key, value in changes:
            if key is not None:
                if (place := self._place_of(holder, key)) is not None:
                    words[place] = self.word(value)
            elif (buffer := id(self.facts.buffers.get(id(holder)))) in self._places:
                start = self._places[buffer] + heap.BUFFER_HEADER
                words[start : start + value.size] = item_bits(value.ravel("K"))
        return image._replace(words=words)
