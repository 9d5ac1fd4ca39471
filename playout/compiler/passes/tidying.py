"""Remove the blocks and the copies that writing nested code leaves behind."""

from collections import Counter

from playout.compiler.ir.ops import Assign, Block, Exit, Goto, Operand, Procedure


def _skip_jumps(blocks: list[Block]) -> None:
    """Lead each jump past the blocks that only jump on."""

    def destination(number: int) -> int:
        seen = set()
        while isinstance(blocks[number].ops[0], Goto) and number not in seen:
            seen.add(number)
            (number,) = blocks[number].successors
        return number

    for block in blocks:
        if isinstance(last := block.ops[-1], Exit):
            last.successors = [*map(destination, last.successors)]


def _reached(blocks: list[Block]) -> list[int]:
    found, waiting = {0}, [0]
    while waiting:
        block = blocks[waiting.pop()]
        fresh = {*block.successors, block.handler or 0} - found
        found |= fresh
        waiting += fresh
    return sorted(found)


def _join_blocks(blocks: list[Block]) -> None:
    """Let a block take in one that nothing else leads to."""
    reached = _reached(blocks)
    ways_in = Counter([0, *(each for number in reached for each in blocks[number].successors)])
    for block in (blocks[number] for number in reached):
        while block.ops and isinstance(block.ops[-1], Goto):
            (number,) = block.successors
            if ways_in[number] > 1 or blocks[number].handler != block.handler:
                break
            block.ops[-1:], blocks[number].ops = blocks[number].ops, []


def _forward_copies(blocks: list[Block]) -> None:
    """Read the original in place of a copy, if that is read only in its block and still holds."""
    every = [op for block in blocks for op in block.ops]
    writes = Counter(op.target for op in every)
    reads = Counter(source for op in every for source in op.sources)
    for block in blocks:
        originals: dict[Operand, Operand] = {}
        for op in block.ops:
            for source in op.sources:
                if source in originals:
                    reads[source] -= 1
                    reads[originals[source]] += 1
            op.sources = [originals.get(source, source) for source in op.sources]
            if op.target and (writes[op.target] > 1 or op.target.name):
                originals = {k: v for k, v in originals.items() if v is not op.target}
            elif isinstance(op, Assign) and op.target and op.target.kind == op.sources[0].kind:
                originals[op.target] = op.sources[0]
        block.ops = [op for op in block.ops if type(op) is not Assign or reads[op.target]]  # type: ignore[index]


def tidy(procedure: Procedure) -> None:
    blocks = procedure.blocks
    _skip_jumps(blocks)
    _join_blocks(blocks)
    numbers = {old: new for new, old in enumerate(_reached(blocks))}
    procedure.blocks = [blocks[old] for old in numbers]
    for block in procedure.blocks:
        block.handler = None if block.handler is None else numbers[block.handler]
        if isinstance(last := block.ops[-1], Exit):
            last.successors = [numbers[each] for each in last.successors]
    _forward_copies(procedure.blocks)
