"""Columns, which are NumPy arrays where that is possible, and else Arrow's."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from playout.support.lazy import pa

_nbytes = operator.attrgetter("nbytes")


def _bits(flags: Any) -> Any:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def to_arrow(values: Any, absent: Any = None) -> Any:
    """Wrap the memory as it is. `pa.array` would import pandas, which takes longer than a run."""
    if not isinstance(values, np.ndarray):
        return values
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    present = None if absent is None else _bits(~absent)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [present, data])


def texts_to_arrow(texts: Iterable[str]) -> Any:
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = map(pa.py_buffer, (offsets, b"".join(encoded)))
    return pa.StringArray.from_buffers(len(encoded), *buffers)


def to_numpy(array: Any) -> Any:
    """View numbers or flags, with no nulls, in NumPy. Arrow's own method would import pandas."""
    if array.type == pa.bool_():
        return to_numpy(array.cast(pa.uint8())).view(bool)
    kind = np.dtype(str(array.type))
    return np.frombuffer(array.buffers()[1] or b"", kind, len(array), array.offset * kind.itemsize)


def joined(arrays: Sequence[Any]) -> Any:
    """Join NumPy arrays, or Arrow's if any is one."""
    if len(arrays) == 1:
        return arrays[0]
    if all(issubclass(kind, np.ndarray) for kind in set(map(type, arrays))):
        return np.concatenate(arrays)
    return pa.concat_arrays([to_arrow(array) for array in arrays])


def size_of(columns: Mapping[str, Any]) -> int:
    return sum(map(_nbytes, columns.values()))


def from_arrow(column: Any) -> Any:
    """A stored column, in the form that samplers give."""
    array = column.combine_chunks()
    is_plain = pa.types.is_primitive(array.type) and not array.null_count
    return to_numpy(array).copy() if is_plain else array
