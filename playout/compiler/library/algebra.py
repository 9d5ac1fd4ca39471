"""`np.linalg`. The interpreter factors and inverts matrices, and the heap remembers the results."""

from typing import Any

import numpy as np

from playout.compiler.kinds import ARRAY, LIST, TUPLE
from playout.compiler.library.numpy_primitives import array, as_array, dimensions
from playout.compiler.library.primitives import has_kind, in_interpreter
from playout.compiler.library.reductions import has_64_bits
from playout.compiler.library.registry import inlined, replaces
from playout.compiler.runtime import matrices

CHOLESKY, INVERSE, NORMAL, LEGACY_NORMAL = range(4)  # what is asked of a matrix


@inlined
def factored(tag: int, function: Any, matrix: Any, *options: Any) -> Any:
    """Call a borrowed function that most models give the same matrix in every trial."""
    if (found := matrices.recalled(tag, matrix)) is not None:
        return array(found)
    result = array(in_interpreter(function, matrix, *options))
    matrices.remember_matrix(tag, matrix, result)
    return result


@replaces(np.linalg.norm)
@inlined
def norm(x: Any, ord: Any = None, axis: Any = None) -> Any:
    if ord is None and axis is None and has_kind(x, ARRAY, LIST, TUPLE):
        a = as_array(x)
        if dimensions(a) == 1 and has_64_bits(a):
            floats = a.astype(float)
            return np.sqrt(floats.dot(floats))
    return in_interpreter(np.linalg.norm, x, ord, axis)


replaces(np.linalg.cholesky)(lambda a: factored(CHOLESKY, np.linalg.cholesky, as_array(a)))
replaces(np.linalg.inv)(lambda a: factored(INVERSE, np.linalg.inv, as_array(a)))
