"""Let a ufunc write its result over an operand that was only made for it.

In `np.exp(a * x + b)`, all three results then share one buffer, which stays in the cache.
"""

from collections import Counter

from playout.compiler.ir import ops
from playout.compiler.ir.ops import Literal, Operand, Procedure
from playout.compiler.kinds import INT
from playout.compiler.runtime import arrays, ufuncs

_MAKING = ufuncs.applied.name, ufuncs.chosen.name


def reuse_temporaries(procedure: Procedure) -> None:
    """A new array is spent at its only reading, if no turn of a loop can come between the two."""
    every = [op for block in procedure.blocks for op in block.ops]
    readers = Counter(source for op in every for source in set(op.sources))
    for block in procedure.blocks:
        fresh: set[Operand | None] = set()
        for op in block.ops:
            routine = op.routine if isinstance(op, ops.Call) else ""
            is_spent = [each in fresh and readers[each] == 1 for each in op.sources]
            if routine == ufuncs.applied.name:
                op.sources = [*op.sources[:-1], Literal(INT, is_spent[1] + 2 * is_spent[2])]
            is_passed_on = isinstance(op, ops.Assign) or routine == arrays.expect_type.name
            if routine in _MAKING or (is_passed_on and is_spent[0]):
                fresh.add(op.target)
            else:
                fresh.discard(op.target)
