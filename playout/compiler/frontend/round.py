"""One translation of a whole program, under what is known of it so far."""

import contextlib
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from playout.compiler import reasons
from playout.compiler.facts import Facts
from playout.compiler.frontend.frame import Frame
from playout.compiler.frontend.values import NOTHING, Constant, Lazy, Method, Value
from playout.compiler.frontend.writer import CodeWriter
from playout.compiler.functions import Function
from playout.compiler.image import Objects
from playout.compiler.ir import ops
from playout.compiler.ir.builder import Unreachable
from playout.compiler.ir.ops import Operand, Procedure, Register
from playout.compiler.kinds import ANY, NEVER
from playout.compiler.reasons import ERROR, Obstacle, Place
from playout.compiler.runtime import heap

_MOST_STEPS = 200_000  # operations in a program, which would take LLVM over a minute
_MOST_VERSIONS = 6  # of one function, after which its arguments may be of any kind

Write = Callable[[CodeWriter, list[Register]], Value]


class Round:
    """What one attempt at translating the whole program has written and found.

    Attributes:
        places: The number of each place in the user's code, from 1.
        causes: The reason that stands for each thing which is not compiled.
        refused: The cause at each place that hands trials over as it is not compiled.
        passed: The places that some trial can get past.
        marked: The place of each of the check's marks.
        stood_in: Where each function that has a stand-in is called, by its name.
    """

    def __init__(self, facts: Facts, objects: Objects, tuples: dict[Any, tuple[Any, ...]]) -> None:
        self.facts, self.objects, self._tuples = facts, objects, tuples
        self.place: Place | None = None  # the last of the user's that was seen
        self.places: dict[Place, int] = {}
        self.causes: dict[str, int] = {}
        self.last_obstacle: Obstacle | None = None
        self.refused: dict[Place | None, str] = {}
        self.passed: set[Place | None] = set()
        self.stood_in: dict[str, list[Place]] = {}
        self.marked: list[Place | None] = []
        self.procedures: list[Procedure] = []
        self.inlining: list[Function] = []
        self._names: dict[tuple[Function, tuple[Any, ...]], str] = {}
        self._steps = 0
        self._under_way: list[Hashable] = []

    def spend(self) -> None:
        """Count an operation, as inlining can multiply code without bound."""
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise RecursionError

    def number_of(self, place: Place) -> int:
        return self.places.setdefault(place, len(self.places) + 1)

    def unsupported(self, cause: str, place: Place | None) -> int:
        self.last_obstacle = Obstacle(cause, place)
        self.refused.setdefault(place, cause)
        reason = self.causes.setdefault(cause, reasons.FIRST_UNSUPPORTED + len(self.causes))
        return min(reason, reasons.RAISED - 1)

    def new_mark(self, place: Place | None) -> int:
        self.marked += [place, place]
        return len(self.marked) - 2

    def tuple_of(self, items: list[Any], origin: Hashable = None) -> tuple[Any, ...]:
        """Give a tuple that is the same object in every round.

        Those of different origins stay apart, as an edit may make them differ.
        """
        key = tuple(
            (type(each), repr(each)) if type(each) in (int, float, str) else id(each)
            for each in items
        )
        return self._tuples.setdefault((key, origin), tuple(items))

    def needs_no_storage(self, value: Value) -> bool:
        """Whether a variable that is set once can stand for this value."""
        return isinstance(value, Constant | Method) or (
            isinstance(value, Lazy) and not value.as_sequence
        )

    def define(self, name: str, parameters: list[Register], result: int, write: Write) -> Procedure:
        out, inlining, self.inlining = CodeWriter(self), self.inlining, []
        with contextlib.suppress(Unreachable):
            out.run(lambda: out.end(ops.Return(None, [out.settle(write(out, parameters))])))
        self.inlining = inlining
        self.procedures.append(procedure := Procedure(name, parameters, result, out.blocks))
        return procedure

    def name_for(
        self, function: Function, types: tuple[Any, ...], define: Callable[[str], object]
    ) -> str:
        """Give the name of a version of a function, which is defined when it is first asked for."""
        if (key := (function, types)) not in self._names:
            is_plain = function.name.isascii() and function.name.isidentifier()
            self._names[key] = (
                f"{function.name.strip('_') if is_plain else 'function'}.{len(self._names)}"
            )
            self._under_way.append(key)
            define(self._names[key])
            self._under_way.pop()
        return self._names[key]

    def invoke(
        self, out: CodeWriter, key: Any, arguments: Sequence[Operand], result: int
    ) -> Operand:
        """A trip round a cycle takes a frame for each call, and one for each comprehension."""
        cycle = self._under_way[self._under_way.index(key) :] if key in self._under_way else []
        if cycle:
            out.call(heap.descend, 2 * len(cycle))
        value = out.let(ops.Invoke, result, arguments, self._names[key])
        if cycle:
            out.call(heap.descend, -2 * len(cycle))
        return out.give_up(ERROR) if result == NEVER else value

    def _define_version(
        self, function: Function, key: Hashable, types: Sequence[int], name: str
    ) -> None:
        names = [*function.signature.parameters, "closure"]

        def write(out: CodeWriter, arguments: list[Register]) -> Value:
            def leave(value: Value) -> None:
                self.facts.widen(key, (held := out.settle(value)).kind)
                out.end(ops.Return(None, [held]))

            frame = Frame(out, function, key, leave)
            named = dict(zip(function.signature.parameters, arguments, strict=False))
            frame.begin(named, arguments[-1] if function.parent else None)
            frame.execute(function.body)
            leave(NOTHING)
            return NOTHING

        self.define(name, [*map(Register, types, names)], self.facts.type_of(key), write)

    def call(self, out: CodeWriter, function: Function, arguments: Sequence[Operand]) -> Operand:
        """Call the version of a function for these types. A closure is its last argument."""
        facts, plain = self.facts, tuple(int(each.kind) for each in arguments)
        versions = {types for each, (types, *_) in self._names if each is function}
        if plain not in versions and len(versions) >= _MOST_VERSIONS:
            plain = (ANY,) * len(plain)
        is_shared = sum(each is function for each, _ in self._names) >= 2 * _MOST_VERSIONS
        items = tuple(
            frozenset(() if is_shared else facts.parts_of(each.kind).items()) for each in arguments
        )
        key = function, (plain, items)
        types = [facts.widen((key, index), each.kind) for index, each in enumerate(arguments)]
        self.name_for(*key, lambda name: self._define_version(function, key, types, name))
        passed = [out.word(a) if k == ANY else a for a, k in zip(arguments, types, strict=True)]
        return self.invoke(out, key, passed, facts.type_of(key))
