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
PLACES: dict[str, int] = {}  # of the labels that are known, among their hashes
HASHES: list[int] = []
IS_FLAG, MOST_DECISIONS = False, 0


def _stirred(code: int, number: int) -> int:
    code = (code * 1_000_003 + (number & _MASK)) & _MASK
    return code ^ code >> 21


def hash_of(text: str) -> int:
    code = len(text)
    for letter in text:
        code = _stirred(code, ord(letter))
    return code


def _number_of(value: Any) -> int:
    """Equal values have the same. `floor` and `fabs` tell the compiler what type a value has."""
    if isinstance(value, str):
        place = PLACES.get(value, -1)
        return HASHES[place] if place >= 0 else hash_of(value)
    if isinstance(value, int):
        return math.floor(value)
    if value is None or not math.isfinite(value):
        return _MASK >> 1
    if math.fabs(value) % 1:
        return _stirred(hash(value) >> 40 & _MASK, hash(value))
    return math.floor(value)  # type: ignore[no-any-return]


def mixed(code: int, value: Any) -> int:
    """Mix a value into a hash, which unlike Python's own is the same in every process."""
    if not isinstance(value, tuple):
        return _stirred(code, _number_of(value))
    for item in value:
        code = mixed(code, item) if isinstance(item, tuple) else _stirred(code, _number_of(item))
    return _stirred(code, len(value))


def text_of(value: Any) -> str:
    """Write a situation as JSON, by means that compile. `situation_of` reads it."""
    if isinstance(value, tuple):
        return "[" + ",".join([text_of(item) for item in value]) + "]"
    if isinstance(value, str):
        if value in PLACES:
            return f'"{PLACES[value]}"'
        return '{"text":[' + ",".join([str(ord(letter)) for letter in value]) + "]}"
    if isinstance(value, float):
        if not math.isfinite(value):
            return UNSTORED
        share, exponent = math.frexp(value)
        return f'{{"float":[{int(share * 2.0**53)},{exponent - 53}]}}'
    if isinstance(value, bool):
        return "true" if value else "false"
    return "null" if value is None else str(math.floor(value))


def situation_of(data: Any, labels: list[str]) -> Any:
    """A known label is written as its number, in quotes."""
    if isinstance(data, dict):
        return "".join(map(chr, data["text"])) if "text" in data else math.ldexp(*data["float"])
    if isinstance(data, list):
        return tuple([situation_of(each, labels) for each in data])
    return labels[int(data)] if isinstance(data, str) else data


def row_of(table: Any, code: int) -> int:
    """Give the place in the table at which a code's row starts, or would."""
    at = code << ROW_BITS & len(table) - 1
    while int(table[at]) != code and int(table[at | ENTRY]):
        at = at + (1 << ROW_BITS) & len(table) - 1
    return at


def note(entry: int, arm: int, is_own: int) -> None:
    """Note a choice by its number among all, which is odd if the user's bot made it."""
    visits.CHOICES.append((entry >> FIRST_SHIFT) + arm << 1 | is_own)
    if len(visits.CHOICES) >= MOST_DECISIONS:
        raise SystemExit("it does not finish")  # which a game's own `except Exception` lets pass


def arm_at(at: int, entry: int) -> int:
    """Choose as the table says, or now and then at random. Its own arm then asks the user's bot."""
    usual = (entry >> ARM_SHIFT & ARM_MASK) - 1
    if entry & CHANCE_MASK:
        draw = random.getrandbits(ARM_SHIFT)
        if draw < entry & CHANCE_MASK:
            arm, banned = draw % len(CHOICES), int(EXPLORER_TABLE[at | BANNED])
            if not banned >> (len(CHOICES) if arm == usual else arm) & 1:
                return OWN if arm == usual else arm
    return usual


def arm_of(answer: Any) -> int:
    """An answer that is none of the choices has the arm after theirs."""
    if IS_FLAG:
        return 1 if answer else 0
    return CHOICES.index(answer) if answer in CHOICES else len(CHOICES)
