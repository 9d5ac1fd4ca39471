"""Factors and inverses of matrices. The interpreter works them out, and the heap remembers them."""

from typing import Any

import numpy as np

from playout.compiler.library.numpy_primitives import array, as_array
from playout.compiler.library.primitives import in_interpreter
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


replaces(np.linalg.cholesky)(lambda a: factored(CHOLESKY, np.linalg.cholesky, as_array(a)))
replaces(np.linalg.inv)(lambda a: factored(INVERSE, np.linalg.inv, as_array(a)))
