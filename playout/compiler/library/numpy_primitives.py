"""What NumPy's part of the library asks of the front end. `frontend.numpy_forms` answers."""

from typing import Any

from playout.compiler.library.standins import Unknown


def are_many(*values: Any) -> Any:
    """Whether any is an array or a sequence. A program with no arrays expects only numbers."""


def dtype_code(dtype: Any, default: int) -> Any:
    """Give the runtime's number for a dtype, or the default for None."""


def exported(name: str) -> Any:
    """Give the place of one of NumPy's distributions in `native`'s table."""


def operated(ufunc: Any, first: Any, second: Any) -> Any:
    """Apply the operator for which a ufunc stands."""


class DType(Unknown):
    """An array's dtype, which can only be given to another array."""

    def __init__(self, code: int) -> None:
        self.code = code


def array(word: Any) -> Any:
    """Give a value that is known to be an array."""


def as_array(value: Any) -> Any:
    """Give an array as it is, and make one of nested sequences."""


def new_array(shape: Any, dtype: int) -> Any:
    """Allocate an array whose items are for the caller to fill."""


def scalar(value: Any, dtype: int) -> Any:
    """Make one of NumPy's scalars of a number."""


def dtype_of(value: Any) -> Any:
    """Give the dtype of an array or a number. It is a constant if it is known, as are the next."""


def items_dtype(items: Any) -> Any:
    """Give the dtype of the array that a sequence with at least one item would make."""


def dimensions(a: Any) -> Any:
    """Count an array's axes."""


def shape_of(a: Any) -> Any:
    """Give the tuple of an array's sizes."""


def is_basic(key: Any) -> Any:
    """Whether a key is known, while translating, to hold only whole numbers, slices and None."""


def item_of(a: Any, index: Any) -> Any:
    """Index an array's first axis with a whole number."""


def scalar_at(a: Any, at: int) -> Any:
    """Read the item at a place of an array's buffer."""


def put_at(a: Any, at: int, value: Any) -> Any:
    """Set the item at a place of an array's buffer."""
