"""The bot that plays while a table is learned. This text is compiled as if it were the user's.

Its table is an array, so that each round has the same machine code. A situation has the row of its
code, or else the next one that is free.
"""

import math
import random
from typing import Any

from playout.support import visits

CODE, ENTRY, BANNED, ROW_BITS = 0, 1, 2, 2  # the places in a row, which has 2**ROW_BITS
# An entry has the chance of a random choice, then one more than the arm, and then the number of
# the situation's first arm among all. That of a free row is 0.
ARM_SHIFT, FIRST_SHIFT, CHANCE_MASK, ARM_MASK = 16, 24, 2**16 - 1, 2**8 - 1
NEW = 0  # the number of every situation that has no row
OWN = -1  # the arm that leaves the choice to the user's bot
UNSTORED = "NaN"  # in the text of a situation that no table can hold
_MASK = 2**40 - 1

# These are set in each copy of the module.
EXPLORER_TABLE: Any = None
CHOICES: tuple[Any, ...] = ()
IS_FLAG, MOST_DECISIONS = False, 0


def mixed(code: int, value: Any) -> int:
    """Mix a value into a hash, which unlike Python's own is the same in every process."""
    if isinstance(value, int):
        code = (code * 1_000_003 + (value & _MASK)) & _MASK
        return code ^ code >> 21
    if isinstance(value, tuple):
        for item in value:
            code = mixed(code, item)
        return mixed(code, len(value))
    if isinstance(value, str):
        for letter in value:
            code = (code * 131 + ord(letter)) & _MASK
        return mixed(code, len(value))
    if value is None or not math.isfinite(value):
        return mixed(code, _MASK >> 1)
    if value % 1:
        return mixed(mixed(code, hash(value)), hash(value) >> 40)
    return mixed(code, int(value))


def text_of(value: Any) -> str:
    """Write a situation as JSON, by means that compile. `evidence` reads it."""
    if isinstance(value, tuple):
        return "[" + ",".join([text_of(item) for item in value]) + "]"
    if isinstance(value, str):
        return '{"text":[' + ",".join([str(ord(letter)) for letter in value]) + "]}"
    if isinstance(value, float):
        if not math.isfinite(value):
            return UNSTORED
        share, exponent = math.frexp(value)
        return '{"float":[' + str(int(share * 2.0**53)) + "," + str(exponent - 53) + "]}"
    if isinstance(value, bool):
        return "true" if value else "false"
    return "null" if value is None else str(int(value))


def row_of(table: Any, code: int) -> int:
    """Give the place in the table at which a code's row starts, or would."""
    at = code << ROW_BITS & len(table) - 1
    while int(table[at]) != code and int(table[at | ENTRY]):
        at = at + (1 << ROW_BITS) & len(table) - 1
    return at


def note(entry: int, arm: int, is_own: int) -> None:
    visits.CHOICES.append((entry >> FIRST_SHIFT) + arm << 1 | is_own)
    if len(visits.CHOICES) >= MOST_DECISIONS:
        raise SystemExit("it does not finish")  # which a game's own `except Exception` lets pass


def arm_at(at: int, entry: int) -> int:
    """Choose as the table says, but now and then at random."""
    if entry & CHANCE_MASK:
        draw = random.getrandbits(ARM_SHIFT)
        if draw < entry & CHANCE_MASK:
            arm = draw % len(CHOICES)
            if not int(EXPLORER_TABLE[at | BANNED]) >> arm & 1:
                return arm
    return (entry >> ARM_SHIFT & ARM_MASK) - 1


def arm_of(answer: Any) -> int:
    """An answer that is none of the choices has the arm after theirs."""
    if IS_FLAG:
        return 1 if answer else 0
    return CHOICES.index(answer) if answer in CHOICES else len(CHOICES)
