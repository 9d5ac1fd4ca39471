"""Turn a procedure that yields into one that returns each item, and goes on at its next call.

Its parameters are the generator's object, and what is sent to it. Between calls, that object holds
the number of the yield at which it stopped, and the registers that are live there.
"""

from playout.compiler.ir import ops
from playout.compiler.ir.ops import Block, Literal, Op, Procedure, Register
from playout.compiler.kinds import ANY, BOOL
from playout.compiler.passes.liveness import Liveness
from playout.compiler.reasons import ERROR

STATE, RESULT, FIRST_KEPT = range(3)  # the words of a generator. It keeps its arguments at first.
FRESH, RUNNING, FINISHED = 0, -1, -2  # its states, beside the yields' numbers


def _saving(generator: Register, kept: list[Register], state: int) -> list[Op]:
    saving: list[Op] = [ops.Store(None, [generator, Literal(ANY, state)], STATE)]
    for offset, register in enumerate(kept, FIRST_KEPT):
        word = Register(ANY)
        saving += [ops.Assign(word, [register]), ops.Store(None, [generator, word], offset)]
    return saving


def _restoring(generator: Register, kept: list[Register]) -> list[Op]:
    restoring: list[Op] = []
    for offset, register in enumerate(kept, FIRST_KEPT):
        restoring += [
            ops.Load(word := Register(ANY), [generator], offset),
            ops.Assign(register, [word]),
        ]
    return restoring


def make_resumable(procedure: Procedure, done: Literal) -> int:
    """Give the size of its objects. It returns `done` once it has finished."""
    blocks, (generator, _), liveness = procedure.blocks, procedure.parameters, Liveness(procedure)

    def added(*content: Op) -> int:
        blocks.append(Block(list(content)))
        return len(blocks) - 1

    pauses = [(b, *pair) for b in blocks for pair in liveness.across(b, ops.Yield).items()]
    blocks.append(blocks[0])
    starts, size = {FRESH: len(blocks) - 1}, FIRST_KEPT
    for state, (block, pause, live) in enumerate(pauses, 1):
        kept = [each for each in live if each not in procedure.parameters]
        onward = ops.Goto(None, (), block.successors)
        block.ops[-1:] = [*_saving(generator, kept, state), ops.Return(None, pause.sources)]
        starts[state], size = (
            added(*_restoring(generator, kept), onward),
            max(size, FIRST_KEPT + len(kept)),
        )
    starts[FINISHED] = added(*_saving(generator, [], FINISHED), ops.Return(None, [done]))
    found, otherwise = Register(ANY), added(ops.Fail(None, [Literal(ANY, ERROR)]))
    for state, start in starts.items():
        test = ops.Binary(is_it := Register(BOOL), [found, Literal(ANY, state)], "==")
        otherwise = added(test, ops.Branch(None, [is_it], [start, otherwise]))
    entry = [ops.Load(found, [generator], STATE), *_saving(generator, [], RUNNING)]
    blocks[0] = Block([*entry, ops.Goto(None, (), [otherwise])])
    return size
