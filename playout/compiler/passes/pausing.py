"""Let a trial pause at any draw, and go on from there as often as there are outcomes.

A pause leaves each procedure as a failure does, but first pushes its live registers and the number
of its site. To resume, each procedure pops these again, and calls the next.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from playout.compiler.ir import ops
from playout.compiler.ir.ops import Block, Literal, Module, Op, Operand, Procedure, Register
from playout.compiler.kinds import ANY, BOOL, INT
from playout.compiler.passes.liveness import Liveness
from playout.compiler.passes.tallies import Tally, after, set_tallies_aside
from playout.compiler.passes.unused import remove_unused
from playout.compiler.reasons import PAUSED, REASON_MASK, TYPE
from playout.compiler.routines import RUNTIME, Routine
from playout.compiler.runtime import heap, pauses

TRIAL = "attempt_trial"


class Pauses(NamedTuple):
    sites: list[list[str]]  # the names of the registers that each pushes, in order
    tallies: int  # how many were set aside


def _call(routine: Routine, *arguments: Operand | int, target: Register | None = None) -> Op:
    sources = [Literal(INT, each) if isinstance(each, int) else each for each in arguments]
    return ops.Call(target, sources, routine.name)


def _goto(number: int) -> Op:
    return ops.Goto(None, (), [number])


def _added(blocks: list[Block], *content: Op, handler: int | None = None) -> int:
    blocks.append(Block(list(content), handler))
    return len(blocks) - 1


def _pauses(op: Op, names: set[str]) -> bool:
    return isinstance(op, ops.Draw) or (isinstance(op, ops.Invoke) and op.procedure in names)


def _is_end(op: Op) -> bool:
    return isinstance(op, ops.Draw) and op.routine == pauses.reach_end.name


def _pausing_names(module: Module) -> set[str]:
    names: set[str] = set()
    while fresh := {
        each.name
        for each in module.procedures
        if each.name not in names
        and any(_pauses(op, names) for block in each.blocks for op in block.ops)
    }:
        names |= fresh
    return names


def _rest_in_loops(procedure: Procedure) -> None:
    for block in procedure.blocks:
        for index, op in enumerate(block.ops):
            if isinstance(op, ops.Call) and op.routine == heap.poll.name:
                block.ops[index] = ops.Draw(Register(BOOL), (), pauses.rest.name, place=op.place)


def _isolate_pauses(blocks: list[Block], names: set[str]) -> None:
    """Give each operation that may pause a block to itself."""
    for number in range(len(blocks)):
        block = blocks[number]
        while (at := next((n for n, op in enumerate(block.ops) if _pauses(op, names)), -1)) >= 0:
            onward = _added(blocks, *block.ops[at + 1 :], handler=block.handler)
            own = _added(blocks, block.ops[at], _goto(onward), handler=block.handler)
            block.ops[at:], block = [_goto(own)], blocks[onward]


def _pausing_blocks(blocks: list[Block], names: set[str]) -> set[int]:
    return {number for number, block in enumerate(blocks) if _pauses(block.ops[0], names)}


def _last_to_draw(module: Module, names: set[str]) -> Procedure:
    """Follow the trial's calls to the procedure that holds its main loop."""
    named = {each.name: each for each in module.procedures}
    every = (op for each in module.procedures for block in each.blocks for op in block.ops)
    calls = Counter(op.procedure for op in every if isinstance(op, ops.Invoke))
    procedure = named[TRIAL]
    while True:
        blocks = procedure.blocks
        firsts = {n: blocks[n].ops[0] for n in _pausing_blocks(blocks, names)}
        firsts = {n: op for n, op in firsts.items() if not _is_end(op)}
        if any(number in after(blocks, [number]) for number in firsts):
            return procedure
        match [op for number, op in firsts.items() if not after(blocks, [number]) & firsts.keys()]:
            case [ops.Invoke(procedure=name)] if calls[name] == 1:
                procedure = named[name]
            case _:
                return procedure


def _on_pause(blocks: list[Block], paused: int, otherwise: int | None) -> int:
    """Add a handler that leads to a block if the trial has paused, and else passes a failure on."""
    status, reason, is_paused = Register(INT), Register(INT), Register(BOOL)
    failed = _added(blocks, ops.Fail(None, [status]), handler=otherwise)
    return _added(
        blocks,
        ops.Catch(status, ()),
        ops.Binary(reason, [status, Literal(INT, REASON_MASK)], "&"),
        ops.Binary(is_paused, [reason, Literal(INT, PAUSED)], "=="),
        ops.Branch(None, [is_paused], [paused, failed]),
    )


def _keeping(live: Sequence[Register], tallies: Sequence[Tally]) -> tuple[list[Op], list[Op]]:
    """Give the operations that save some registers, and those that restore them."""
    saving, restoring = list[Op](), list[Op]()
    for register in live:
        number = next((n for n, each in enumerate(tallies) if register in each), None)
        if number is None:
            saving += [ops.Assign(word := Register(ANY), [register]), _call(pauses.push, word)]
            restoring[:0] = [_call(pauses.pop, target=word), ops.Assign(register, [word])]
        else:
            saving.append(_call(pauses.save_tally, number, register))
            restoring.append(_call(pauses.saved_tally, number, target=register))
    return saving, restoring


def _naming(blocks: list[Block]) -> Callable[[Register], str]:
    """Name a register by its variable, or by the one that it is a copy of."""
    copies = {
        op.target: op.sources[0].name
        for block in blocks
        for op in block.ops
        if isinstance(op, ops.Assign) and isinstance(op.sources[0], Register)
    }
    return lambda register: register.name or copies.get(register, "")


def _make_resumable(
    procedure: Procedure, names: set[str], tallies: Sequence[Tally], sites: list[list[str]]
) -> None:
    blocks, liveness, site = procedure.blocks, Liveness(procedure), Register(ANY)
    otherwise = _added(blocks, ops.Fail(None, [Literal(INT, TYPE)]))
    pausing, called = sorted(_pausing_blocks(blocks, names)), _naming(blocks)
    lives = [liveness.across(blocks[number], Op)[blocks[number].ops[0]] for number in pausing]
    for number, live in zip(pausing, lives, strict=True):
        block, own = blocks[number], Literal(ANY, len(sites))
        (op, _), (onward,) = block.ops, block.successors
        sites.append([called(each) for each in live if not any(each in t for t in tallies)])
        saving, restoring = _keeping(live, tallies)
        saving += [_call(pauses.push, own), ops.Fail(None, [Literal(INT, PAUSED)])]
        if isinstance(op, ops.Invoke):  # whose arguments are not looked at when it resumes
            block.handler = _on_pause(blocks, _added(blocks, *saving), block.handler)
            resuming = _added(blocks, *restoring, _goto(number))
        else:
            assert op.target and isinstance(op, ops.Draw)
            if op.routine == pauses.offer.name:
                block.ops[1] = _goto(_added(blocks, *saving))
                restoring.append(_call(pauses.outcome_taken, target=op.target))
            else:
                block.ops[1] = ops.Branch(None, [op.target], [_added(blocks, *saving), onward])
            resuming = _added(blocks, *restoring, _call(pauses.end_resuming), _goto(onward))
        test = ops.Binary(is_it := Register(BOOL), [site, own], "==")
        otherwise = _added(blocks, test, ops.Branch(None, [is_it], [resuming, otherwise]))
    ways = [_added(blocks, _call(pauses.pop, target=site), _goto(otherwise)), len(blocks)]
    blocks.append(blocks[0])
    flag = Register(BOOL)
    blocks[0] = Block([_call(pauses.is_resuming, target=flag), ops.Branch(None, [flag], ways)])


def _handle_all(blocks: list[Block], count: int, handler: int) -> None:
    for block in blocks[:count]:
        block.handler = handler if block.handler is None else block.handler


def make_pausing(module: Module, *, sets_tallies_aside: bool) -> Pauses:
    """The module's only draws are those of `runtime.pauses`."""
    for procedure in module.procedures:
        remove_unused(procedure)
        _rest_in_loops(procedure)
    names, sites = _pausing_names(module), list[list[str]]()
    for procedure in module.procedures:
        _isolate_pauses(procedure.blocks, names)
    main, tallies = _last_to_draw(module, names), list[Tally]()
    if sets_tallies_aside and main.name != TRIAL:
        tallies = set_tallies_aside(main, _pausing_blocks(main.blocks, names))
    for procedure in module.procedures:
        blocks, status = procedure.blocks, Register(INT)
        is_hook = procedure.name in RUNTIME and procedure.name != TRIAL
        if procedure.name in names and not is_hook:
            _make_resumable(procedure, names, tallies if procedure is main else (), sites)
        count = len(blocks)
        if procedure.name == TRIAL:
            noting = ops.Catch(status, ()), _call(pauses.note_status, status)
            _handle_all(blocks, count, _added(blocks, *noting, ops.Fail(None, [status])))
        elif procedure.name in names and is_hook:  # the runtime, which calls it, cannot pause
            refusal = _added(blocks, ops.Fail(None, [Literal(INT, TYPE)]))
            _handle_all(blocks, count, _on_pause(blocks, refusal, None))
    return Pauses(sites, len(tallies))
