"""Find which registers hold a value that may yet be read."""

from collections.abc import Iterator

from playout.compiler.ir.builder import registers_of
from playout.compiler.ir.ops import Block, Op, Operand, Procedure, Register


class Liveness:
    """A set of registers is an int here, with a bit for each."""

    def __init__(self, procedure: Procedure) -> None:
        self._registers = registers_of(procedure.blocks)
        self._bits: dict[Operand | None, int] = {
            register: 1 << number for number, register in enumerate(self._registers)
        }
        self._at_starts = [0] * len(procedure.blocks)
        is_growing = True
        while is_growing:
            is_growing = False
            for number, block in reversed(list(enumerate(procedure.blocks))):
                *_, (_, _, live) = self._backwards(block)
                is_growing |= live != self._at_starts[number]
                self._at_starts[number] = live

    def _backwards(self, block: Block) -> Iterator[tuple[Op, int, int]]:
        """Give each operation with what is live across it, and what is live before it."""
        on_failure = 0 if block.handler is None else self._at_starts[block.handler]
        live = 0
        for successor in block.successors:
            live |= self._at_starts[successor]
        for op in reversed(block.ops):
            live = across = live & ~self._bits.get(op.target, 0) | on_failure
            for source in op.sources:
                live |= self._bits.get(source, 0)
            yield op, across, live

    def _listed(self, bits: int) -> list[Register]:
        found = []
        while bits:
            found.append(self._registers[(bits & -bits).bit_length() - 1])
            bits &= bits - 1
        return found

    def across(
        self, block: Block, sort: type[Op] | tuple[type[Op], ...]
    ) -> dict[Op, list[Register]]:
        """Give the registers whose values must outlast each operation of some sort."""
        steps = self._backwards(block)
        return {op: self._listed(live) for op, live, _ in steps if isinstance(op, sort)}
