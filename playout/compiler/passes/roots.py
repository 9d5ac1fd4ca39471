"""Let a program's garbage be collected, at some cost in speed.

Objects move when that happens. So each register that holds a word across a safepoint or a call gets
a place in its procedure's frame, where the collector finds it and keeps it right.
"""

from playout.compiler.ir import ops
from playout.compiler.ir.ops import Block, Literal, Module, Op, Operand, Procedure, Register
from playout.compiler.kinds import ANY, BOOL, INT, SCALARS
from playout.compiler.passes.liveness import Liveness
from playout.compiler.reasons import TYPE
from playout.compiler.routines import RUNTIME, Routine
from playout.compiler.runtime import collector


def _call(routine: Routine, *arguments: Operand | int, target: Register | None = None) -> Op:
    sources = [Literal(INT, each) if isinstance(each, int) else each for each in arguments]
    return ops.Call(target, sources, routine.name)


def _add_frame(procedure: Procedure, *, is_hook: bool) -> None:
    """A hook is called by the runtime."""
    liveness, frame, offsets = (
        Liveness(procedure),
        Register(INT, "frame"),
        dict[Operand | None, int](),
    )
    for block in procedure.blocks:
        for live in liveness.across(block, (ops.Safepoint, ops.Invoke)).values():
            for register in (each for each in live if each.kind not in SCALARS):
                offsets.setdefault(register, len(offsets))

    def saved(register: Register | None) -> list[Op]:
        return (
            [ops.Store(None, [frame, register], offsets[register])]
            if register and register in offsets
            else []
        )

    def rewritten(op: Op) -> list[Op]:
        before: list[Op] = [
            ops.Load(each, [frame], offsets[each])
            for each in op.sources
            if isinstance(each, Register) and each in offsets
        ]
        if isinstance(op, ops.Return):
            before.append(_call(collector.end_frames_at, frame, len(offsets)))
            before += [_call(collector.pin, -1)] * is_hook
        elif isinstance(op, ops.Catch):  # the calls that failed have left their frames
            return [op, _call(collector.end_frames_at, frame, 0)]
        elif isinstance(op, ops.Safepoint):
            return [_call(collector.collect_if_due)]
        return [*before, op, *saved(op.target)]

    for block in procedure.blocks:
        block.ops = [each for op in block.ops for each in rewritten(op)]
    entry = [
        _call(collector.push_frame, len(offsets), target=frame),
        *[_call(collector.pin, 1)] * is_hook,
    ]
    procedure.blocks[0].ops[:0] = [
        *entry,
        *(op for each in procedure.parameters for op in saved(each)),
    ]


def object_sizes(sizes: dict[int, int]) -> Procedure:
    """Write the hook that tells the collector the size of an object of the program's own."""
    word, blocks = Register(ANY), list[Block]()
    for kind, size in sizes.items():
        test = ops.HasKind(is_it := Register(BOOL), [word], [kind])
        blocks.append(Block([test, ops.Branch(None, [is_it], [len(blocks) + 1, len(blocks) + 2])]))
        blocks.append(Block([ops.Return(None, [Literal(INT, size)])]))
    return Procedure(
        "object_size", [word], INT, [*blocks, Block([ops.Fail(None, [Literal(INT, TYPE)])])]
    )


def make_collecting(module: Module) -> None:
    for procedure in module.procedures:
        _add_frame(
            procedure, is_hook=procedure.name in RUNTIME and procedure.name != "attempt_trial"
        )
    module.procedures.append(object_sizes(module.sizes))
