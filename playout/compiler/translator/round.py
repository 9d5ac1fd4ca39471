"""One translation of a whole program, under what is known of it so far."""

import contextlib
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from playout.compiler import kinds
from playout.compiler.facts import Facts
from playout.compiler.functions import Function
from playout.compiler.image import Objects
from playout.compiler.kinds import ANY, BOOL, FLOAT, INT, NEVER
from playout.compiler.reasons import ERROR, Obstacle, Place
from playout.compiler.runtime import heap
from playout.compiler.translator.code import Unreachable
from playout.compiler.translator.frame import Frame
from playout.compiler.translator.values import NOTHING, Constant, Held, Lazy, Method, Value
from playout.compiler.translator.writer import CodeWriter, stored_as, zero_of

_ANNOTATIONS = {INT: "int", FLOAT: "float", BOOL: "bool"}
_MOST_STEPS = 30_000  # operations in a program, which would take Numba over a minute
_MOST_VERSIONS = 6  # of one function, after which its arguments may be of any kind


class Round:
    def __init__(self, facts: Facts, objects: Objects, tuples: dict[Any, tuple[Any, ...]]) -> None:
        self.facts, self.objects, self._tuples = facts, objects, tuples
        self.place: Place | None = None  # the last line of the user's that was seen
        self.places: dict[Place, int] = {}
        self.obstacles: list[Obstacle] = []
        self.routines: list[str] = []
        self.inlining: list[Function] = []
        self._names: dict[tuple[Function, tuple[int, ...]], str] = {}
        self._steps = 0
        self._under_way: list[Hashable] = []

    def spend(self) -> None:
        """Inlining can multiply code without bound."""
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise RecursionError

    def number_of(self, place: Place) -> int:
        return self.places.setdefault(place, len(self.places) + 1)

    def tuple_of(self, items: list[Any]) -> tuple[Any, ...]:
        """The same object in every round."""
        key = tuple(
            (type(each), repr(each)) if type(each) in (int, float, str) else id(each)
            for each in items
        )
        return self._tuples.setdefault(key, tuple(items))

    def needs_no_storage(self, value: Value) -> bool:
        """Whether a variable that is set once can stand for this value."""
        return isinstance(value, Constant | Method) or (
            isinstance(value, Lazy) and not value.as_sequence
        )

    def define(
        self,
        name: str,
        parameters: Sequence[int],
        result: int,
        write: Callable[[CodeWriter, list[Held]], object],
    ) -> None:
        out = CodeWriter(self, result)
        arguments = [Held(f"argument_{n}", kind) for n, kind in enumerate(parameters)]
        with contextlib.suppress(Unreachable):
            write(out, arguments)
        heads = [f"{each.code}: {_ANNOTATIONS.get(each.kind, 'Word')}" for each in arguments]
        returns = "None" if result == kinds.UNSET else _ANNOTATIONS.get(result, "Word")
        ending = "return" if result == kinds.UNSET else f"return {zero_of(result)}"
        lines = [
            f"def {name}({', '.join(['h: Heap', *heads])}) -> {returns}:",
            *out.rendered(),
            ending,
        ]
        self.routines.append("\n    ".join(lines))

    def _define_version(
        self, function: Function, key: Hashable, name: str, types: Sequence[int]
    ) -> None:
        def write(out: CodeWriter, arguments: list[Held]) -> None:
            def leave(value: Value) -> None:
                held = out.settle(value)
                out.line(f"return {stored_as(held, self.facts.widen(key, held.kind))}")
                raise Unreachable

            frame = Frame(out, function, key, leave)
            named: dict[str, Value] = dict(
                zip(function.signature.parameters, arguments, strict=False)
            )
            frame.begin(named, arguments[-1] if function.parent else None)
            frame.execute(function.body)
            leave(NOTHING)

        self._under_way.append(key)
        inlining, self.inlining = self.inlining, []
        self.define(name, types, self.facts.type_of(key), write)
        self.inlining = inlining
        self._under_way.pop()

    def call(self, out: CodeWriter, function: Function, arguments: Sequence[Held]) -> Held:
        """Call the version of a function for these kinds. A closure is its last argument."""
        types = tuple(each.kind for each in arguments)
        versions = sum(each is function for each, _ in self._names)
        if (function, types) not in self._names and versions >= _MOST_VERSIONS:
            types = (ANY,) * len(types)
        if (key := (function, types)) not in self._names:
            stem = function.name.strip("_") if function.name.isascii() else "function"
            self._names[key] = f"{stem}_v{len(self._names)}"
            self._define_version(function, key, self._names[key], types)
        # A trip round a cycle takes a frame for each call, and one for each comprehension.
        frames = (
            2 * (len(self._under_way) - self._under_way.index(key)) if key in self._under_way else 0
        )
        if frames:
            out.call(heap.descend, frames)
        codes = [stored_as(each, kind) for each, kind in zip(arguments, types, strict=True)]
        result = out.let(f"{self._names[key]}({', '.join(['h', *codes])})", self.facts.type_of(key))
        if frames:
            out.call(heap.descend, -frames)
        return out.give_up(ERROR) if result.kind == NEVER else result
