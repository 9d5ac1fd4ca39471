"""Write operations on values: turn them into words, call routines, and branch on their kinds."""

import functools
import itertools
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from playout.compiler import kinds
from playout.compiler.containers import ContainerType, Union, has_site, is_unknown, kinds_in, one_of
from playout.compiler.facts import Symbol
from playout.compiler.frontend import items
from playout.compiler.frontend.values import (
    NOTHING,
    Body,
    Constant,
    Items,
    Lazy,
    Method,
    Starred,
    Value,
)
from playout.compiler.image import is_symbol, is_word_sized
from playout.compiler.ir import ops
from playout.compiler.ir.builder import Builder, Condition
from playout.compiler.ir.ops import Literal, Operand, Register
from playout.compiler.kinds import ANY, BOOL, FLOAT, INT, NEVER, NONE, SCALARS
from playout.compiler.numpy_kinds import general, held_as, is_bare
from playout.compiler.reasons import OVERFLOW, TYPE, Obstacle, Place
from playout.compiler.routines import Routine
from playout.compiler.runtime import heap, numbers, sequences, tables

if TYPE_CHECKING:
    from playout.compiler.frontend.round import Round

HEAP = Literal(ANY, 0)  # the object whose words are the registers and the slots
UNSET = Literal(kinds.UNSET, kinds.UNSET_WORD)
_NUMBERS: dict[type, int] = {int: INT, float: FLOAT, bool: BOOL}
_RELATIONS = frozenset({"==", "!=", "<", "<=", ">", ">="})


class CodeWriter(Builder):
    """Writes one procedure.

    Attributes:
        is_watched: Whether the check is told which way the branches go that are being written.
        is_faithful: Whether the exceptions of the routines that are being called are Python's.
    """

    def __init__(self, round: "Round") -> None:
        super().__init__()
        self.round, self.facts = round, round.facts
        self.place: Place | None = round.place
        self.is_watched = self.is_faithful = False
        self.site: Hashable = None  # of the construct in hand, in this version of its function

    def at(self, place: Place | None) -> None:
        """Note the user's construct that is being translated. The library's own have no place."""
        if place:
            self.place = self.round.place = place
            self.place_number = self.round.number_of(place)

    def run(self, write: Callable[[], object]) -> None:
        try:
            write()
        except Obstacle as obstacle:
            self.refuse(obstacle.cause)

    def mark(self) -> int | None:
        return self.round.new_mark(self.place) if self.is_watched else None

    def let(
        self, sort: Callable[..., ops.Op], kind: int, sources: Sequence[Operand], *more: Any
    ) -> Register:
        """Write an operation with a new target."""
        self.round.spend()
        self.emit(sort(target := Register(self.facts.make(kind)), sources, *more))
        return target

    def assign(self, target: Register, source: Operand) -> None:
        self.emit(ops.Assign(target, [source]))

    def copy(self, source: Operand, kind: int) -> Operand:
        return self.let(ops.Assign, kind, [source])

    def binary(self, a: Operand, sign: str, b: Operand | int) -> Operand:
        second = Literal(a.kind, b) if isinstance(b, int) else b
        return self.let(ops.Binary, BOOL if sign in _RELATIONS else a.kind, [a, second], sign)

    def negated(self, condition: Condition) -> Condition:
        return not condition if isinstance(condition, bool) else self.binary(condition, "^", True)

    def any_of(self, conditions: Iterable[Condition]) -> Condition:
        doubtful = [each for each in conditions if each is not False]
        flags = [each for each in doubtful if not isinstance(each, bool)]
        if len(flags) < len(doubtful) or not flags:
            return bool(doubtful)
        return functools.reduce(lambda a, b: self.binary(a, "|", b), flags)

    def all_of(self, conditions: Iterable[Condition]) -> Condition:
        doubtful = [each for each in conditions if each is not True]
        flags = [each for each in doubtful if not isinstance(each, bool)]
        if len(flags) < len(doubtful) or not flags:
            return not doubtful
        return functools.reduce(lambda a, b: self.binary(a, "&", b), flags)

    def load(self, holder: Operand, offset: int, kind: int = ANY) -> Operand:
        return self.from_word(self.let(ops.Load, ANY, [holder], offset), kind)

    def store(self, holder: Operand, offset: int, value: Value) -> None:
        self.emit(ops.Store(None, [holder, self.word(value)], offset))

    def is_set(self, holder: Operand, offset: int) -> Operand:
        return self.binary(self.load(holder, offset), "!=", UNSET)

    def read_field(self, holder: Operand, offset: int, kind: int) -> Operand:
        """Read a variable or an attribute, which must have been set."""
        return self.from_word(self.call(heap.if_set, self.load(holder, offset)), kind)

    def write_field(self, holder: Operand, offset: int, value: Value) -> None:
        """Set a variable or an attribute, which may be in the image."""
        self.call(heap.touch_field, holder, offset)
        self.store(holder, offset, value)

    def fail(self, status: Operand) -> NoReturn:
        self.end(ops.Fail(None, [status]))

    def give_up(self, reason: int) -> NoReturn:
        self.fail(Literal(INT, reason))

    def refuse(self, cause: str) -> NoReturn:
        """Hand over the trials that reach something which is not compiled."""
        self.give_up(self.round.unsupported(cause, self.place))

    def require(self, condition: Condition, reason: int) -> None:
        if condition is False:
            self.give_up(reason)
        if not isinstance(condition, bool):
            self.emit(ops.Require(None, [condition], reason))

    def number_at(self, key: Hashable, number: int | float) -> Operand:
        """Read a number that is the same in all trials, but is not written into the code."""
        routine = numbers.fixed_int if type(number) is int else numbers.fixed_float
        return self.call(routine, self.facts.slot(key, number))

    def looked_up(self, held: Operand, values: Mapping[int, Any]) -> Value:
        """Give the value for a word's kind, from a table. A branch would often be mispredicted."""
        first, *others = values.values()
        if not others:
            return Constant(first)
        sizes = itertools.chain((2**n for n in range(8)), itertools.count(len(values)))
        size = next(each for each in sizes if len({k % each for k in values}) == len(values))
        by_rest = {kind % size: value for kind, value in values.items()}
        row = [by_rest.get(rest, first) for rest in range(size)]
        table = self._constant(self.round.tuple_of(row, (self.site, *values)))
        kind = self.binary(self.call(heap.kind_of, held), "&", kinds.LAST_KIND)  # so not negative
        index = self.call(numbers.int_mod, kind, size)
        return self.call(sequences.item, table, index)

    def _constant(self, value: Any) -> Operand:
        if type(value) is int and not -(2**63) <= value < 2**63:
            self.give_up(OVERFLOW)
        kind = self.round.objects.admit(value)
        if type(value) in _NUMBERS:
            return Literal(kind, value)
        if kind == NONE or is_symbol(value):
            return Literal(kind, kind << 32)
        key = value if kind == kinds.STR else id(value)
        return self.call(heap.constant_at, self.facts.slot(("constant", key), value), kind=kind)

    def known(self, value: Value) -> Value:
        """Give the constant that an operand must be, if its kind has just one value."""
        if isinstance(value, Operand):
            meaning = self.facts.meanings.get(value.kind)
            if value.kind == NONE or isinstance(meaning, Symbol):
                return Constant(meaning.value) if meaning else NOTHING
        return value

    def settle(self, value: Value) -> Operand:
        """Give a value a place in a register, if it has none."""
        match value:
            case Operand():
                return value
            case Constant(number, origin) if origin and is_word_sized(number):
                return self.number_at(("number", origin), number)
            case Constant(constant):
                return self._constant(constant)
            case Starred(row):
                return row
            case Items(parts) if all(isinstance(each, Constant) for each in parts):
                values, origins = ([vars(p)[name] for p in parts] for name in ("value", "origin"))
                return self._constant(self.round.tuple_of(values, tuple(origins)))
            case Items(parts):
                return self.sequence(kinds.TUPLE, parts)
            case Method(receiver, function):
                kind, held = self.facts.method_kind(function), self.settle(receiver)
                self.facts.add_attribute(kind, "__self__", held.kind)
                return self.new_object(kind, [held])
            case Lazy(as_sequence=make) if make:
                return make()
            case Lazy(site=site):
                self.facts.mark(site)
        return self.refuse("an iterator is stored or passed on. Make a list of it, with list(...)")

    def lazy(self, each: Callable[[Body], Value | None], site: Hashable) -> Lazy:
        """An iterator counts as set until it has been gone through."""
        self.surely_set.add(lazy := Lazy(each, self.depth, site=site))
        return lazy

    def word(self, value: Value) -> Operand:
        held = self.settle(value)
        if isinstance(held, Literal) and held.kind == INT and abs(held.value) < kinds.SMALL:
            return Literal(ANY, held.value)
        return self.copy(held, ANY) if held_as(held.kind) in SCALARS else held

    def plain(self, held: Operand) -> Operand:
        """Give Python's own number for a bare scalar of NumPy's. Anything else stays as it is."""
        return self.copy(held, held_as(held.kind)) if is_bare(held.kind) else held

    def from_word(self, word: Operand, kind: int) -> Operand:
        """Narrow a word that is known to be of this kind."""
        if kind == NEVER:
            self.give_up(TYPE)
        is_known = kind == word.kind and not isinstance(kind, Union)
        return word if is_known else self.copy(word, kind)

    def number_in(self, held: Operand) -> Operand:
        """Give the value of a member of an IntEnum. Anything else stays as it is."""

        def value(member: Operand) -> Value:
            return self.load(member, self.facts.layout(member.kind)["value"], INT)

        members = [
            kind
            for kind in self.possible_kinds(held)
            if issubclass(self.facts.class_of(kind) or object, int) and self.facts.layout(kind)
        ]
        return self.settle(self.switch(held, [([k], value) for k in members], lambda: held))

    def converted(self, value: Value, kind: int) -> Operand:
        """Give a value as a routine's parameter of this kind takes it."""
        held = self.settle(value)
        if kind == ANY:
            return self.word(held)
        held = self.number_in(held) if kind in (INT, FLOAT) else held
        if kind == FLOAT or kind == INT == held_as(held.kind):  # NumPy's flags are no indices
            held = self.plain(held)
        if held.kind == kind:
            return held
        if kind in (INT, FLOAT) and held.kind in (INT, BOOL):
            return self.copy(held, kind)
        if kind in (INT, FLOAT) and held.kind in (ANY, kinds.NUMPY_SCALAR):
            return self.call(numbers.as_int if kind == INT else numbers.as_float, held)
        self.require(self.is_among(held, [kind]), TYPE)
        return self.from_word(held, kind)

    def call(self, routine: Routine, *arguments: Value | int, kind: int | None = None) -> Operand:
        """`kind` is that of the result, where the caller knows it better."""
        given = [
            Literal(wanted, int(each)) if isinstance(each, int) else self.settle(each)
            for each, wanted in zip(arguments, routine.parameters, strict=True)
        ]
        found, sources = (
            items.result_type(self.facts, routine, given),
            [*map(self.converted, given, routine.parameters)],
        )
        sort = ops.Draw if routine.is_draw else ops.Call
        if routine.result == NONE:
            self.emit(sort(None, sources, routine.name, self.is_faithful))
            return self.settle(NOTHING)
        result = self.let(sort, routine.result, sources, routine.name, self.is_faithful)
        known = kind if found is None else found
        return result if known is None else self.from_word(result, known)

    def new_table(self, kind: int) -> Operand:
        own = ContainerType(kind, (self.site, kind)) if has_site(kind) else kind
        return self.call(tables.new_table, kind, kind=own)

    def sequence(self, kind: int, values: Sequence[Value]) -> Operand:
        held = [self.settle(each) for each in values]
        room = len(held) if held or kind != kinds.LIST else 8
        own = ContainerType(kind, (self.site, kind, len(held))) if has_site(kind) else kind
        result = self.call(sequences.new_sequence, kind, len(held), room, kind=own)
        for index, each in enumerate(held):
            self.call(sequences.put_item, result, index, each)
        return result

    def new_object(self, kind: int, values: Sequence[Value]) -> Operand:
        """The caller notes the types of its fields, or lets them escape."""
        words = [self.word(each) for each in values]
        result = self.call(heap.new_object, kind, self.facts.reserve(kind, len(words)), kind=kind)
        for index, word in enumerate(words):
            self.store(result, index, word)
        return result

    def untyped(self, value: Value) -> Operand:
        """Give a word for a place that keeps no type."""
        self.facts.escape((word := self.word(value)).kind)
        return word

    def possible_kinds(self, value: Operand) -> list[int]:
        if value.kind != ANY:
            return [general(value.kind)]
        return list(kinds_in(value.kind) or self.facts.made)

    def is_among(self, value: Operand, wanted: Sequence[int]) -> Condition:
        if is_unknown(value.kind):
            return bool(wanted) and self.let(ops.HasKind, BOOL, [value], [*map(int, wanted)])
        possible = self.possible_kinds(value)
        fitting = [int(kind) for kind in possible if kind in wanted]
        if len(fitting) in (0, len(possible)):
            return bool(fitting)
        return self.let(ops.HasKind, BOOL, [value], fitting)

    def _without(self, value: Operand, excluded: Sequence[int]) -> Operand:
        """Narrow a word that is known to be of none of some kinds."""
        if not isinstance(value.kind, Union):
            return value
        return self.copy(value, one_of(k for k in value.kind.kinds if k not in excluded))

    def choose(
        self, condition: Condition, then: Callable[[], Value], otherwise: Callable[[], Value]
    ) -> Value:
        if isinstance(condition, bool):
            return then() if condition else otherwise()
        merge = Merge(self)
        self.branch(condition, lambda: merge.put(then()), lambda: merge.put(otherwise()))
        return merge.value()

    def switch(
        self,
        value: Operand,
        options: Sequence[tuple[Sequence[int], Callable[[Operand], Value]]],
        otherwise: Callable[[], Value] | None = None,
    ) -> Value:
        """Go on by the option for the value's kind. With no `otherwise`, others are handed over."""
        if not options:
            return otherwise() if otherwise else self.give_up(TYPE)
        (wanted, proceed), *others = options

        def narrowed() -> Value:
            return proceed(self.from_word(value, one_of(wanted)) if value.kind == ANY else value)

        if not (others or otherwise):
            self.require(self.is_among(value, wanted), TYPE)
            return narrowed()
        test, merge = self.is_among(value, wanted), Merge(self)
        if isinstance(test, bool):
            return narrowed() if test else self.switch(value, others, otherwise)
        self.dispatch(
            test,
            lambda: merge.put(narrowed()),
            lambda: merge.put(self.switch(self._without(value, wanted), others, otherwise)),
        )
        return merge.value()

    def dispatch(
        self, test: Condition, then: Callable[[], object], otherwise: Callable[[], object]
    ) -> None:
        """Branch on a kind, which the check watches in the library too."""
        was_watched = self.is_watched

        def as_before(write: Callable[[], object]) -> None:
            self.is_watched = was_watched
            write()

        self.is_watched = True
        self.branch(test, lambda: as_before(then), lambda: as_before(otherwise))


class Merge:
    """A value that comes by several paths. Its kind is known once they all have been written."""

    def __init__(self, out: CodeWriter) -> None:
        self._out, self._register = out, Register(NEVER)

    @property
    def is_empty(self) -> bool:
        return self._register.kind == NEVER

    def put(self, value: Value) -> None:
        held = self._out.settle(value)
        self._out.assign(self._register, held)
        self._register.kind = self._out.facts.joined(self._register.kind, held.kind)

    def value(self) -> Operand:
        return self._register
