"""Hashes of a workload's results. Histories keep them, so how they are made must not change."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np


class Checksums(NamedTuple):
    exact: str
    rounded: str | None  # with floats rounded to 6 digits. None if there are no floats.


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _as_bytes(column: Any) -> bytes:
    return column.tobytes() if isinstance(column, np.ndarray) else repr(column.tolist()).encode()


def _rounded(value: Any) -> Any:
    """Floats become text, also within lists and dicts."""
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return f"{value + 0.0:.5e}" if isinstance(value, float) else value


def of_columns(columns: Sequence[Any]) -> Checksums:
    exact = digest(b"".join(map(_as_bytes, columns)))
    values = [column.tolist() for column in columns]
    rounded = _rounded(values)
    return Checksums(exact, None if rounded == values else digest(repr(rounded).encode()))
