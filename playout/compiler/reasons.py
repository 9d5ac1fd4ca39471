"""Why a program does not compile, and why compiled code hands a trial over."""

from typing import NamedTuple

# ERROR is also the status of an exception that Numba's own code raises.
ERROR, OVERFLOW, TYPE, MEMORY, DEPTH_OF_CALLS, SET_ORDER, INEXACT, SEEDED = range(1, 9)
STOPPED, FULL = 9, 10
REASON_BITS = 8  # of a status. The rest is the number of a place.

WORDS = {
    ERROR: "it raises an exception, or may",
    OVERFLOW: "a whole number passes 64 bits",
    TYPE: "compiled code does not do this with values of these types",
    MEMORY: "the trial makes more objects than compiled code has room for",
    DEPTH_OF_CALLS: "the recursion is deep",
    SET_ORDER: "it depends on the order of a set, which sorted() would settle",
    INEXACT: "it meets nan, or a number that needs Python's exact arithmetic",
    SEEDED: "a trial gives a seed that keeps Python's own numbers, or one of several that vary",
}


class Place(NamedTuple):
    filename: str
    line: int


class Obstacle(Exception):
    """What keeps a program in the interpreter, in its author's terms."""

    def __init__(self, cause: str, place: Place | None = None) -> None:
        super().__init__(cause)
        self.cause, self.place = cause, place
