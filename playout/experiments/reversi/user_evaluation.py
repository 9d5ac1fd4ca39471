"""A user's evaluation function, compiled for the search to call.

It sees the position from the side of the player to move, and a higher number is better for that
player. It takes `(board)`, an 8 x 8 array with 1 for the mover's discs and -1 for the other
side's, or `(own, other)`, the two bitboards.
"""

import functools
import inspect
from typing import Any

import numba
import numpy as np

from playout.errors import InputError, PlayoutError
from playout.experiments.reversi import jitting
from playout.experiments.reversi.position import Position
from playout.kernels.jit import Word, checked, routine
from playout.programs.reach.code import UserCode
from playout.support.blame import blame


@routine
def _as_array(own: Word, other: Word) -> Any:
    board = np.empty((8, 8), np.int64)
    for square in range(64):
        mine, theirs = own >> np.uint64(square), other >> np.uint64(square)
        board[square >> 3, square & 7] = np.int64(mine & np.uint64(1)) - np.int64(
            theirs & np.uint64(1)
        )
    return board


def takes_array(code: UserCode) -> bool:
    arguments = len(inspect.signature(code.function).parameters)
    if arguments not in (1, 2):
        raise InputError(f"The evaluation {code.name} must take (board) or (own, other).")
    return arguments == 1


@functools.cache  # which also keeps the machine code alive
def compiled(code: UserCode) -> Any:
    """A C function of the two bitboards that returns nan if the user's code raises."""
    with jitting.compiling(code):
        function, by_array = jitting.jitted(code), takes_array(code)
        arguments = [numba.int64[:, ::1]] if by_array else [numba.uint64, numba.uint64]
        returned = jitting.result_type(function, arguments)
    if not isinstance(returned, numba.types.Number):
        raise InputError(f"The evaluation {code.name} must return a number on every path.")
    signed = np.int64 if isinstance(returned, numba.types.Integer) else np.float64  # 0 - 1 is -1
    if by_array:
        evaluate = checked(lambda own, other: float(signed(function(_as_array(own, other)))))
    else:
        evaluate = checked(lambda own, other: float(signed(function(own, other))))

    def guarded(own: Word, other: Word) -> Any:
        try:
            return evaluate(own, other)
        except Exception:
            return np.nan

    return numba.cfunc("float64(uint64, uint64)")(guarded)


def failure(code: UserCode, own: int, other: int, trial: int) -> PlayoutError:
    """Find out what went wrong by calling the function as plain Python."""
    boards = np.uint64(own), np.uint64(other)
    try:
        result = code.function(_as_array(*boards)) if takes_array(code) else code.function(*boards)
        problem = f"It returns {result}."
    except Exception as error:
        problem = blame(error)
    rows = "/".join(line[2:].replace(" ", "") for line in Position(own, other).diagram()[1:])
    return PlayoutError(f"{code.name} failed in trial {trial}, with X to move on {rows}. {problem}")
