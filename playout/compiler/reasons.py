"""Why a program does not compile, and why compiled code leaves a trial or a part of one.

A status is a reason, with the number of a place in the user's code above it.
"""

from typing import NamedTuple

REASON_BITS = 12
REASON_MASK = 2**REASON_BITS - 1

# These hand the trial over. ERROR is also the status of an exception that Numba's own code raises.
ERROR, OVERFLOW, TYPE, MEMORY, DEPTH_OF_CALLS, SET_ORDER, INEXACT, SEEDED = range(1, 9)
STOPPED, FULL = 9, 10
PAUSED, NOT_FINITE = 11, 12  # only in a program that is being solved
FIRST_UNSUPPORTED = 16  # and those after it, one for each thing in a program that is not compiled

# These are exceptions that the user's code may catch. With RAISED, a register holds its object.
RAISED, INDEX_ERROR, KEY_ERROR, VALUE_ERROR, ZERO_DIVISION = range(
    2**REASON_BITS - 5, 2**REASON_BITS
)
EXCEPTIONS: dict[int, type[Exception]] = {
    INDEX_ERROR: IndexError,
    KEY_ERROR: KeyError,
    VALUE_ERROR: ValueError,
    ZERO_DIVISION: ZeroDivisionError,
}

WORDS = {
    ERROR: "it raises an exception, or may",
    OVERFLOW: "a whole number passes 64 bits",
    TYPE: "compiled code does not do this with values of these types",
    MEMORY: "the trial keeps more objects than compiled code has room for",
    DEPTH_OF_CALLS: "the recursion is deep",
    SET_ORDER: "it depends on the order of a set, which sorted() would settle",
    INEXACT: "it meets nan, or a number that needs Python's exact arithmetic",
    SEEDED: "a trial gives a seed that keeps Python's own numbers, or one of several that vary",
}
CONTINUOUS_DRAW = "this draw is continuous, or has no list of outcomes"
_NAMES = {value: name for name, value in vars().items() if name.isupper() and type(value) is int}


def name_of(reason: int) -> str:
    return "UNSUPPORTED" if FIRST_UNSUPPORTED <= reason < RAISED else _NAMES[reason]


class Place(NamedTuple):
    filename: str
    line: int
    columns: tuple[int, int | None] = (0, None)  # of a construct, in bytes of that line


class Obstacle(Exception):
    """What keeps a program or a trial in the interpreter, in its author's terms."""

    def __init__(self, cause: str, place: Place | None = None) -> None:
        super().__init__(cause, place)
        self.cause, self.place = cause, place

    def __str__(self) -> str:
        return self.cause


class Explanations(NamedTuple):
    """What a program's numbers stand for.

    Attributes:
        places: By the number in a status. The first is where the trial's function starts.
        causes: From the reason FIRST_UNSUPPORTED on.
        marks: The place of each of the check's marks.
        dead_ends: The constructs that are not compiled for any type of value, with the causes.
        stood_in: Where each function that has a stand-in is called, by its name.
    """

    places: tuple[Place, ...]
    causes: tuple[str, ...]
    marks: tuple[Place, ...]
    dead_ends: dict[Place, str]
    stood_in: dict[str, list[Place]]

    def of(self, status: int) -> Obstacle:
        reason, place = status & REASON_MASK, self.places[max(status >> REASON_BITS, 0)]
        if FIRST_UNSUPPORTED <= reason < RAISED:
            return Obstacle(self.causes[reason - FIRST_UNSUPPORTED], place)
        return Obstacle(WORDS.get(reason, WORDS[ERROR]), place)
