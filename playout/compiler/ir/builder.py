"""Lay out a procedure's blocks from branches, loops and handlers that nest."""

import contextlib
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import NoReturn, TypeAlias

from playout.compiler.ir.ops import Block, Branch, Exit, Goto, Op, Operand, Register, Yield

Condition: TypeAlias = Operand | bool  # a flag, or what it is known to be


class Unreachable(Exception):
    """Nothing runs after the last operation that was written."""


@dataclass(eq=False)
class JumpTarget:
    """A point that jumps lead to before it has been written."""

    jumps: list[Goto] = field(default_factory=list)
    arrivals: list[set[Hashable]] = field(default_factory=list)  # what is surely set at each jump


class Builder:
    """Builds the blocks of one procedure.

    Its methods take functions that write a body, which end normally or by `Unreachable`.
    """

    def __init__(self) -> None:
        self.blocks: list[Block] = [Block()]
        self.surely_set: set[Hashable] = set()  # on every path to here
        self.used_up: set[Hashable] = set()  # what was set, but on some path is no longer
        self.depth = 0  # of loops
        self.nesting = 0  # of bodies of any sort
        self.place_number = 0
        self.handler: int | None = None
        self._current: Block | None = self.blocks[0]

    def emit(self, op: Op) -> None:
        assert self._current
        op.place = self.place_number
        self._current.ops.append(op)

    def end(self, op: Exit) -> NoReturn:
        self.emit(op)
        self._current = None
        raise Unreachable

    def new_block(self) -> int:
        self.blocks.append(Block())
        return len(self.blocks) - 1

    def _enter(self, number: int) -> None:
        self._current = self.blocks[number]
        self._current.handler = self.handler

    def _step(self) -> int:
        """Go on in a new block."""
        self.emit(Goto(None, (), [number := self.new_block()]))
        self._enter(number)
        return number

    def jump(self, label: JumpTarget) -> NoReturn:
        label.jumps.append(goto := Goto(None, ()))
        label.arrivals.append(self.surely_set)
        self.end(goto)

    def run(self, write: Callable[[], object]) -> None:
        write()

    def _body(self, write: Callable[[], object], label: JumpTarget, known: set[Hashable]) -> None:
        self.surely_set = set(known)
        self.nesting += 1
        try:
            with contextlib.suppress(Unreachable):
                self.run(write)
                self.jump(label)
        finally:
            self.nesting -= 1

    def _arrive(self, label: JumpTarget) -> None:
        if not label.jumps:
            raise Unreachable
        self._enter(number := self.new_block())
        for goto in label.jumps:
            goto.successors = [number]
        self.surely_set = set.intersection(*label.arrivals)

    def mark(self) -> int | None:
        """Give the mark for a branch that is being written, if the check is to watch it."""
        return None

    def branch(
        self,
        condition: Condition,
        then: Callable[[], object],
        otherwise: Callable[[], object] = tuple,
    ) -> None:
        if isinstance(condition, bool):
            (then if condition else otherwise)()
            return
        ways, known, after = [self.new_block(), self.new_block()], self.surely_set, JumpTarget()
        self.emit(Branch(None, [condition], ways, self.mark()))
        for number, write in zip(ways, (then, otherwise), strict=True):
            self._enter(number)
            self._body(write, after, known)
        self._arrive(after)

    def block(self, write: Callable[[JumpTarget], object]) -> None:
        """Write a body that may jump to its own end."""
        self._body(lambda: write(after), after := JumpTarget(), self.surely_set)
        self._arrive(after)

    def loop(self, write: Callable[[JumpTarget], object]) -> None:
        """Write a body that is repeated until it jumps out."""
        start, after = self._step(), JumpTarget()

        def turn() -> None:
            write(after)
            self.end(Goto(None, (), [start]))

        self.depth += 1
        self._body(turn, after, self.surely_set)
        self.depth -= 1
        self._arrive(after)

    def leave_unless(self, condition: Condition, label: JumpTarget) -> None:
        self.branch(condition, tuple, lambda: self.jump(label))

    @contextlib.contextmanager
    def handled_by(self, handler: int | None) -> Iterator[None]:
        """Let the failures of what is written meanwhile lead to another block."""
        outer = self.handler
        if handler == outer:
            yield
            return
        self.handler = handler
        self._step()
        try:
            yield
        finally:
            self.handler = outer
        self._step()

    def attempt(
        self,
        body: Callable[[], object],
        on_failure: Callable[[], object],
        on_success: Callable[[], object] = tuple,
    ) -> None:
        handler, known, after = self.new_block(), self.surely_set, JumpTarget()

        def guarded() -> None:
            with self.handled_by(handler):
                body()
            on_success()

        self._body(guarded, after, known)
        self._enter(handler)
        self._body(on_failure, after, known - self.used_up)
        self._arrive(after)

    def pause(self, item: Operand) -> None:
        self.emit(Yield(None, [item], [number := self.new_block()]))
        self._enter(number)


def registers_of(blocks: list[Block]) -> list[Register]:
    """List the registers that some blocks name, in the order in which they do."""
    named = (each for block in blocks for op in block.ops for each in (*op.sources, op.target))
    return [each for each in dict.fromkeys(named) if isinstance(each, Register)]
