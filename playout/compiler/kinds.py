"""How a value is held in a word, and the kinds of value.

A whole number of up to 49 bits is its own word. A float is its bits plus FLOAT_SHIFT, which leaves
the words around 0 free, as they would be NaNs. Any other word holds a kind in its upper half, and
a place in the heap in its lower.

The IR's types are these same kinds. Only INT, FLOAT and BOOL are then held bare.
"""

from typing import Annotated, TypeAlias

ANY, INT, FLOAT, NEVER = range(4)  # NEVER is the type of what has no value yet

SMALL = 2**48
FLOAT_SHIFT = 2**50
PLACE = 2**32 - 1

# Atoms equal only themselves. They include functions, most classes' objects, and strings, of
# which equal ones share a word.
NONE, UNSET, RNG, TWISTER, GENERATOR, RANDOM_STATE, SLICE = range(2**16, 2**16 + 7)
CELL, BUFFER = SLICE + 1, SLICE + 2  # a variable that closures share; words that are no values
FIRST_ATOM = 2**16 + 64
STR = 2**17 - 1

# From STR to DEQUE, items lie in a row. Named tuples have the kinds between TUPLE and LIST.
RANGE, TUPLE = 2**17, 2**17 + 1
LIST, DEQUE = range(2**17 + 2**12, 2**17 + 2**12 + 2)
# Tables. A dict's views are its own place under another kind.
DICT, DEFAULTDICT, COUNTER, SET, FROZENSET, KEYS, VALUES, ITEMS = range(DEQUE + 1, DEQUE + 9)
ARRAY = ITEMS + 1  # the last kind that has a length
BOOL, BIG = ARRAY + 1, ARRAY + 2  # BIG holds a whole number of 50 to 64 bits
NUMPY_SCALAR = BIG + 1
# Text that was not worked out, as it is most likely only printed. Reading it hands the trial over.
OPAQUE = NUMPY_SCALAR + 1
FIRST_COMPARED = OPAQUE + 1  # classes with their own __eq__ or __hash__
LAST_KIND = 2**18 - 1

NAMES = {
    number: name.lower()
    for name, number in vars().items()
    if name.isupper() and number < FIRST_COMPARED and not name.startswith("FIRST")
}
SCALARS = INT, FLOAT, BOOL
NONE_WORD, UNSET_WORD, OPAQUE_WORD = NONE << 32, UNSET << 32, OPAQUE << 32
FALSE_WORD, TRUE_WORD = BOOL << 32, (BOOL << 32) + 1

# A routine's annotations give the kinds of its arguments and its result.
Heap: TypeAlias = Annotated[list[int], "a pointer to words"]
Word: TypeAlias = Annotated[int, ANY]
Str: TypeAlias = Annotated[int, STR]
