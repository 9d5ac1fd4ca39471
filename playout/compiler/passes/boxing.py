"""Replace NumPy's types by the kinds that hold them, and box scalars where they become words."""

from collections.abc import Iterator

from playout.compiler.ir import ops
from playout.compiler.ir.builder import registers_of
from playout.compiler.ir.ops import Literal, Op, Procedure, Register
from playout.compiler.kinds import BOOL, FLOAT, INT, SCALARS
from playout.compiler.numpy_kinds import dtype_of, held_as, is_bare
from playout.compiler.runtime import scalars

_BOXING = {INT: scalars.new_scalar, FLOAT: scalars.new_float64, BOOL: scalars.new_flag}
_UNBOXING = {
    INT: scalars.int_of_scalar,
    FLOAT: scalars.float_of_scalar,
    BOOL: scalars.flag_of_scalar,
}


def _converting(op: Op) -> Op:
    if not isinstance(op, ops.Assign) or op.target is None:
        return op
    given, wanted = op.sources[0].kind, op.target.kind
    if is_bare(given) and held_as(wanted) not in SCALARS:
        dtype = [Literal(INT, dtype_of(given))] if held_as(given) == INT else []
        name = _BOXING[held_as(given)].name
        return ops.Call(op.target, [*op.sources, *dtype], name, place=op.place)
    if is_bare(wanted) and held_as(given) not in SCALARS:
        return ops.Call(op.target, op.sources, _UNBOXING[held_as(wanted)].name, place=op.place)
    return op


def _with_copies(block: ops.Block, result: int) -> Iterator[Op]:
    """A return converts its value too."""
    for op in block.ops:
        if isinstance(op, ops.Return) and is_bare(op.sources[0].kind):
            yield ops.Assign(copy := Register(result), op.sources, place=op.place)
            op.sources = [copy]
        yield op


def box_scalars(procedure: Procedure) -> None:
    for block in procedure.blocks:
        block.ops = [*map(_converting, _with_copies(block, procedure.result))]
    for register in (*procedure.parameters, *registers_of(procedure.blocks)):
        register.kind = held_as(register.kind)
    procedure.result = held_as(procedure.result)
