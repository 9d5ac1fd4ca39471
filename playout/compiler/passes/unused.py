"""Remove arithmetic whose result nothing needs, such as a count that is only printed."""

from playout.compiler.ir import ops
from playout.compiler.ir.ops import Op, Operand, Procedure
from playout.compiler.runtime import numbers

# These fail only past 64 bits, where Python's own numbers go on.
_HARMLESS = {each.name for each in (numbers.int_add, numbers.int_sub, numbers.int_mul)}


def _has_no_effect(op: Op) -> bool:
    is_harmless = isinstance(op, ops.Call) and op.routine in _HARMLESS
    return is_harmless or isinstance(op, ops.Assign | ops.Binary | ops.HasKind | ops.Load)


def remove_unused(procedure: Procedure) -> None:
    every = [op for block in procedure.blocks for op in block.ops]
    inputs: dict[Operand | None, list[Operand]] = {}
    for op in filter(_has_no_effect, every):
        inputs.setdefault(op.target, []).extend(op.sources)
    waiting = [source for op in every if not _has_no_effect(op) for source in op.sources]
    needed: set[Operand | None] = set()
    while waiting:
        if (operand := waiting.pop()) not in needed:
            needed.add(operand)
            waiting += inputs.get(operand, ())
    for block in procedure.blocks:
        block.ops = [op for op in block.ops if op.target in needed or not _has_no_effect(op)]
