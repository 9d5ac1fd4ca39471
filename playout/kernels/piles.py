"""Rows of different lengths that lie in one array, each after its length."""

from typing import Any

import numpy as np

from playout.kernels.jit import Ints1, kernel


@kernel
def gathered(pile: Ints1, starts: Ints1) -> tuple[Any, Any]:
    """The lengths of the rows that start there, and all their items. -1 stands for no row."""
    lengths = np.zeros(len(starts), np.int64)
    total = 0
    for row in range(len(starts)):
        if starts[row] >= 0:
            lengths[row] = pile[starts[row]]
            total += lengths[row]
    items, at = np.empty(total, np.int64), 0
    for row in range(len(starts)):
        for index in range(lengths[row]):
            items[np.uint64(at + index)] = pile[np.uint64(starts[row] + 1 + index)]
        at += lengths[row]
    return lengths, items
