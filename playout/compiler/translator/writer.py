"""Write operations on values: turn them into words, call routines, and branch on their kinds."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from playout.compiler import kinds
from playout.compiler.image import is_symbol, plain
from playout.compiler.kinds import ANY, BOOL, FLOAT, INT, NEVER, NONE, SCALARS
from playout.compiler.reasons import OVERFLOW, TYPE, Obstacle, Place
from playout.compiler.routines import Routine
from playout.compiler.runtime import heap, numbers, sequences
from playout.compiler.translator.code import Code, Line, Unreachable
from playout.compiler.translator.values import (
    NOTHING,
    Body,
    Constant,
    Held,
    Items,
    Lazy,
    Method,
    Starred,
    Value,
)

if TYPE_CHECKING:
    from playout.compiler.translator.round import Round

_ZEROS = {FLOAT: "0.0", BOOL: "False"}
_BOXING = {INT: "box_int(h, {})", FLOAT: "box_float({})", BOOL: "box_bool({})"}
_UNBOXING = {INT: "as_int(h, {})", FLOAT: "unbox_float({})", BOOL: f"{{}} == {kinds.TRUE_WORD}"}


def zero_of(kind: int) -> str:
    return _ZEROS.get(kind, "0")


def stored_as(value: Held, kind: int) -> str:
    """For a variable whose type holds the value's."""
    return value.code if kind == value.kind else _BOXING.get(value.kind, "{}").format(value.code)


class CodeWriter(Code):
    def __init__(self, round: "Round", result_kind: int) -> None:
        super().__init__()
        self.round, self.facts, self.result_kind = round, round.facts, result_kind
        self.place: Place | None = round.place

    def at(self, place: Place | None) -> None:
        """The user's line that is being translated. The library's own lines have none."""
        if place:
            self.place = self.round.place = place
            self.place_number = self.round.number_of(place)

    def let(self, code: str, kind: int) -> Held:
        self.round.spend()
        self.line(f"{(name := self.name())} = {code}")
        return Held(name, self.facts.make(kind))

    def give_up(self, reason: int) -> NoReturn:
        self.line(f"require(False, {reason})")
        self.line(f"return {zero_of(self.result_kind)}")
        raise Unreachable

    def refuse(self, cause: str) -> NoReturn:
        """It may turn out that this cannot be reached, so only the last round's obstacles count."""
        self.round.obstacles.append(Obstacle(cause, self.place))
        self.give_up(TYPE)

    def require(self, condition: str | bool, reason: int) -> None:
        if condition is False:
            self.give_up(reason)
        if condition is not True:
            self.line(f"require({condition}, {reason})")

    def _constant(self, value: Any) -> Held:
        if type(value) is int and not -(2**63) < value < 2**63:
            self.give_up(OVERFLOW)
        kind, value = self.round.objects.admit(value), plain(value)
        if kind in SCALARS and (kind != FLOAT or math.isfinite(value)):
            return Held(f"({value!r})" if repr(value).startswith("-") else repr(value), kind)
        if kind == NONE or is_symbol(value):
            return Held(str(kind << 32), kind)
        key = value if kind == kinds.STR else id(value)
        return self.from_word(f"h[{self.facts.slot(('constant', key), value)}]", kind)

    def settle(self, value: Value) -> Held:
        match value:
            case Held():
                return value
            case Constant(constant):
                return self._constant(constant)
            case Starred(row):
                return row
            case Items(items) if all(isinstance(each, Constant) for each in items):
                return self._constant(self.round.tuple_of([vars(each)["value"] for each in items]))
            case Items(items):
                return self.sequence(kinds.TUPLE, items)
            case Method(receiver, name):
                return self.new_object(self.facts.callable_kind(name), [self.word(receiver)])
            case Lazy(as_sequence=make) if make:
                return make()
            case Lazy(site=site):
                self.facts.mark(site)
        return self.refuse("an iterator is stored or passed on. Make a list of it, with list(...)")

    def lazy(
        self, each: Callable[[Body, bool], None], is_pure: bool, site: Hashable = None
    ) -> Lazy:
        """It counts as set until it has been gone through."""
        self.surely_set.add(lazy := Lazy(each, is_pure, self.depth, site=site))
        return lazy

    def pinned(self, value: Value) -> Value:
        """Safe from later assignments to the variable that it came from."""
        if isinstance(value, Items):
            return Items([self.pinned(each) for each in value.values])
        if isinstance(value, Held) and value.code in self.variables:
            return self.let(value.code, value.kind)
        return value

    def word(self, value: Value) -> str:
        held = self.settle(value)
        if held.kind == INT and held.code.isdigit() and int(held.code) < kinds.SMALL:
            return held.code
        return self.let(stored_as(held, ANY), ANY).code if held.kind in SCALARS else held.code

    def from_word(self, code: str, kind: int) -> Held:
        """For a word that is known to be of this kind."""
        if kind == NEVER:
            self.give_up(TYPE)
        return self.let(_UNBOXING.get(kind, "{}").format(code), kind)

    def number_in(self, held: Held) -> Held:
        """The value of a member of an IntEnum. Anything else stays as it is."""

        def value(member: Held) -> Value:
            index = self.facts.layout(member.kind)["value"]
            return self.from_word(f"h[place_of({member.code}) + {index}]", INT)

        members = [
            kind
            for kind in self.possible_kinds(held)
            if issubclass(self.facts.class_of(kind) or object, int) and self.facts.layout(kind)
        ]
        return self.settle(self.switch(held, [([k], value) for k in members], lambda: held))

    def converted(self, value: Value, kind: int) -> str:
        """As a routine's parameter of this kind takes it."""
        held = self.settle(value)
        if kind == ANY:
            return self.word(held)
        held = self.number_in(held) if kind in (INT, FLOAT) else held
        if held.kind == kind:
            return held.code
        if kind in (INT, FLOAT) and held.kind in (INT, BOOL):
            whole = held.code if held.kind == INT else f"int({held.code})"
            return whole if kind == INT else f"float({whole})"
        if held.kind != ANY:
            self.give_up(TYPE)
        if kind in (INT, FLOAT):
            return self.let(f"as_{'int' if kind == INT else 'float'}(h, {held.code})", kind).code
        return self.from_word(f"expect({held.code}, {kind})", kind).code

    def call(self, routine: Routine, *arguments: Value | int, kind: int | None = None) -> Held:
        """`kind` is that of the result, where the caller knows it better."""
        codes = [
            str(each) if isinstance(each, int) else self.converted(each, wanted)
            for each, wanted in zip(arguments, routine.parameters, strict=True)
        ]
        if routine.takes_heap:
            codes.insert(0, "h")
        text = f"{routine.name}({', '.join(codes)})"
        if routine.result == NONE:
            self.line(text)
            return self.settle(NOTHING)
        return self.let(text, routine.result if kind is None else kind)

    def sequence(self, kind: int, items: Sequence[Value]) -> Held:
        words = [self.word(each) for each in items]
        room = len(words) if words or kind != kinds.LIST else 8
        result = self.call(sequences.new_sequence, kind, len(words), room, kind=kind)
        for index, word in enumerate(words):
            self.line(f"put_item(h, {result.code}, {index}, {word})")
        return result

    def new_object(self, kind: int, words: Sequence[str]) -> Held:
        if not words:
            return Held(str(kind << 32), kind)
        place = self.call(heap.allocate, len(words))
        for index, word in enumerate(words):
            self.line(f"h[{place.code} + {index}] = {word}")
        return self.call(heap.tagged, kind, place, kind=kind)

    def possible_kinds(self, value: Held) -> list[int]:
        return list(self.facts.made) if value.kind == ANY else [value.kind]

    def is_among(self, value: Held, wanted: Sequence[int]) -> str | bool:
        if value.kind != ANY or not wanted:
            return value.kind in wanted
        reader = numbers.exact_kind if {INT, FLOAT} & set(wanted) else heap.kind_of
        kind = self.call(reader, value)
        return " | ".join(f"({kind.code} == {each})" for each in wanted)

    def choose(
        self, condition: str | bool, then: Callable[[], Value], otherwise: Callable[[], Value]
    ) -> Value:
        if isinstance(condition, bool):
            return then() if condition else otherwise()
        merge = Merge(self)
        self.branch(condition, lambda: merge.put(then()), lambda: merge.put(otherwise()))
        return merge.value()

    def switch(
        self,
        value: Held,
        options: Sequence[tuple[Sequence[int], Callable[[Held], Value]]],
        otherwise: Callable[[], Value] | None = None,
    ) -> Value:
        """Go on by the option for the value's kind. With no `otherwise`, others are handed over."""
        if not options:
            return otherwise() if otherwise else self.give_up(TYPE)
        (wanted, proceed), *others = options

        def narrowed() -> Value:
            if len(wanted) > 1 or value.kind != ANY:
                return proceed(value)
            return proceed(self.from_word(value.code, wanted[0]))

        if others or otherwise:
            return self.choose(
                self.is_among(value, wanted),
                narrowed,
                lambda: self.switch(value, others, otherwise),
            )
        self.require(self.is_among(value, wanted), TYPE)
        return narrowed()


class Merge:
    """A value that comes by several paths. Its type is known once they all have been written."""

    def __init__(self, out: CodeWriter) -> None:
        self._out, self._name = out, out.name()
        self.paths: list[tuple[Line, Held]] = []

    def put(self, value: Value) -> None:
        held = self._out.settle(value)
        self.paths.append((self._out.line("pass"), held))

    def value(self) -> Held:
        kind = NEVER
        for _, held in self.paths:
            kind = kinds.joined(kind, held.kind)
        for line, held in self.paths:
            line.text = f"{self._name} = {stored_as(held, kind)}"
        return Held(self._name, kind)
