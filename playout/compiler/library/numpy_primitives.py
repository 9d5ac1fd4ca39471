"""What NumPy's part of the library asks of the front end. `frontend.numpy_forms` answers."""

from typing import Any

from playout.compiler.kinds import ARRAY, NUMPY_SCALAR
from playout.compiler.library.primitives import as_kind
from playout.compiler.library.standins import Unknown
from playout.compiler.runtime import arrays, scalars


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
    return as_kind(ARRAY, word)


def as_array(value: Any) -> Any:
    return array(arrays.as_array(value))


def scalar(value: Any, dtype: int) -> Any:
    return as_kind(NUMPY_SCALAR, scalars.as_scalar(value, dtype))
