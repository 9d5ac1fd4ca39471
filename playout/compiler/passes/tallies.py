"""Find the counters that are only added to until a trial's last draw.

Such a tally has no bearing on what happens, so it is no part of a paused trial's state. Pig then
has a state for each score and pot, and not one for each number of turns as well.
"""

from collections.abc import Iterable, Iterator

from playout.compiler.ir import ops
from playout.compiler.ir.ops import Block, Op, Operand, Procedure, Register
from playout.compiler.kinds import BOOL, INT
from playout.compiler.passes.liveness import Liveness
from playout.compiler.runtime import numbers, pauses

Tally = frozenset[Operand]  # a variable, with the registers that hold its copies and sums


def after(blocks: list[Block], numbers: Iterable[int]) -> set[int]:
    """Give the blocks that can come after any of some."""
    found, waiting = set[int](), list(numbers)
    while waiting:
        block = blocks[waiting.pop()]
        fresh = {*block.successors, *filter(None, [block.handler])} - found
        found |= fresh
        waiting += fresh
    return found


def _leading_to(blocks: list[Block], numbers: set[int]) -> set[int]:
    found = set(numbers)
    while fresh := {n for n, b in enumerate(blocks) if found.intersection(b.successors)} - found:
        found |= fresh
    return found


def _end_at_last_draw(blocks: list[Block], drawing: set[int]) -> set[int]:
    """Pause on each way out of the blocks that may yet draw, and give the blocks that do so."""
    first = len(blocks)

    def through_end(number: int) -> int:
        ending = ops.Draw(Register(BOOL), (), pauses.reach_end.name)
        blocks.append(Block([ending, ops.Goto(None, (), [number])]))
        return len(blocks) - 1

    for number in sorted(drawing):
        last = blocks[number].ops[-1]
        assert isinstance(last, ops.Exit)
        last.successors = [n if n in drawing else through_end(n) for n in last.successors]
    return set(range(first, len(blocks)))


def _passes_on(op: Op) -> bool:
    is_sum = isinstance(op, ops.Call) and op.routine == numbers.int_add.name
    return is_sum or (isinstance(op, ops.Assign) and bool(op.target and op.target.kind == INT))


def _grown_from(variable: Register, every: list[Op]) -> Tally | None:
    """Give all that a variable flows into, unless it is used for more than adding to it."""
    found: set[Operand] = {variable}
    size = 0
    while size < len(found):
        size = len(found)
        for op in every:
            if uses := sum(source in found for source in op.sources):
                if uses > 1 or not (op.target and _passes_on(op)):
                    return None
                found.add(op.target)
    return frozenset(found)


def _tallies(procedure: Procedure, drawing: set[int], pausing: set[int]) -> Iterator[Tally]:
    blocks, liveness = procedure.blocks, Liveness(procedure)
    live = {n: liveness.across(blocks[n], ops.Op)[blocks[n].ops[0]] for n in pausing}
    repeated = {n for n in drawing if n in after(blocks, [n])}
    every = [op for n in sorted(drawing) for op in blocks[n].ops]
    changed = (op.target for n in sorted(repeated) for op in blocks[n].ops)
    taken: set[Operand] = set()
    for variable in dict.fromkeys(each for each in changed if each and each.name):
        tally = _grown_from(variable, every) if variable.kind == INT else None
        if not tally or tally & taken:
            continue
        copies = {n: len(tally.intersection(registers)) for n, registers in live.items()}
        later = after(blocks, (n for n in copies if copies[n])) & drawing
        writes = (op for n in later for op in blocks[n].ops if op.target in tally)
        if max(copies.values()) == 1 and all(tally.intersection(op.sources) for op in writes):
            taken |= tally
            yield tally


def set_tallies_aside(procedure: Procedure, pausing: set[int]) -> list[Tally]:
    """The procedure runs once, and nothing is drawn after it. Each pause has a block to itself."""
    if not pausing or any(block.handler for block in procedure.blocks):
        return []
    drawing = _leading_to(procedure.blocks, pausing)
    ends = _end_at_last_draw(procedure.blocks, drawing)
    return list(_tallies(procedure, drawing, pausing | ends))[: pauses.MOST_TALLIES]
