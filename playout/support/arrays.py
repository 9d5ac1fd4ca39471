"""Columns, which are NumPy arrays where that is possible, and else Arrow's."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa


def to_arrow(values: Any) -> Any:
    """Wrap the memory as it is. `pa.array` would import pandas, which takes longer than a run."""
    if not isinstance(values, np.ndarray):
        return values
    data = np.packbits(values, bitorder="little") if values.dtype == bool else values
    buffer = pa.py_buffer(np.ascontiguousarray(data))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def joined(arrays: Sequence[Any]) -> Any:
    """Of NumPy arrays, or of Arrow's if any is one."""
    if len(arrays) == 1:
        return arrays[0]
    if all(isinstance(array, np.ndarray) for array in arrays):
        return np.concatenate(arrays)
    return pa.concat_arrays([to_arrow(array) for array in arrays])


def size_of(columns: Mapping[str, Any]) -> int:
    return sum(column.nbytes for column in columns.values())


def from_arrow(column: Any) -> Any:
    """A stored column, in the form that samplers give."""
    array = column.combine_chunks()
    is_plain = pa.types.is_primitive(array.type) and not array.null_count
    return array.to_numpy(zero_copy_only=False).copy() if is_plain else array


def plain_row(row: dict[str, Any]) -> dict[str, Any]:
    """With each stored list of (key, value) as a dict."""

    def plain(value: Any) -> Any:
        is_dict = isinstance(value, list) and value and isinstance(value[0], dict)
        return {entry["key"]: entry["value"] for entry in value} if is_dict else value

    return {name: plain(value) for name, value in row.items()}
