"""A file of data as a parameter's value: an array, a DataFrame, or what JSON holds."""

import csv
import io
import json
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from playout.errors import InputError, shorten
from playout.inputs import sheets

Form: TypeAlias = Literal["numpy", "pandas", "polars"]  # what a table becomes

SUFFIXES = (".csv", ".tsv", ".parquet", ".npy", ".json")
MAX_BYTES = 500_000_000


def read_data(path: Path, form: Form, warn: sheets.Warn) -> Any:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB. Give a part of it.")
    suffix = path.suffix.lower()
    try:
        if suffix == ".npy":
            return np.load(path, allow_pickle=False)
        if suffix == ".json":
            return json.loads(sheets.read_text(path))
        return _parquet(path, form) if suffix == ".parquet" else _csv(path, form, warn)
    except InputError:
        raise
    except Exception as error:  # each library raises kinds of its own
        reason = shorten(str(error).partition("\n")[0], 160).rstrip(".")
        raise InputError(
            f"{path} is not a readable {suffix} file: {reason}. Save it again."
        ) from None


def _parquet(path: Path, form: Form) -> Any:
    if form == "pandas":
        import pandas as pd  # type: ignore[import-untyped]

        return pd.read_parquet(path)
    import polars as pl

    frame = pl.read_parquet(path, glob=False)
    return frame if form == "polars" else as_array(frame)


def _csv(path: Path, form: Form, warn: sheets.Warn) -> Any:
    text = sheets.read_text(path).lstrip("\n")
    top = text.partition("\n")[0]
    delimiter = max(",;\t", key=top.count)
    decimal_comma = delimiter == ";" and "," in text and "." not in text
    if form == "pandas":
        import pandas as pd

        mark = "," if decimal_comma else "."
        return pd.read_csv(io.StringIO(text), sep=delimiter, decimal=mark)
    import polars as pl

    options: dict[str, Any] = {"separator": delimiter, "decimal_comma": decimal_comma}
    if form == "polars":
        return pl.read_csv(text.encode(), infer_schema_length=None, **options)
    lines = [line for line in text.split("\n") if line.strip() and not line.startswith("#")]
    first = next(csv.reader(lines, delimiter=delimiter), [])
    has_header = not any(map(_is_number, first))
    tidied = "\n".join(lines).replace(f"{delimiter} ", delimiter).encode()
    frame = pl.read_csv(tidied, has_header=has_header, infer_schema_length=None, **options)
    if words := [column.name for column in frame if column.dtype == pl.String]:
        raise InputError(
            f"{path} has text in {words[0]}, and an array needs numbers. "
            "Remove that, or annotate the parameter as a DataFrame."
        )
    if gaps := sum(frame.null_count().row(0)):
        warn(f"{path}: empty fields are read as NaN. There are {gaps:,}.")
    return as_array(frame)


def _is_number(field: str) -> bool:
    try:
        float(field.replace(",", "."))
    except ValueError:
        return False
    return True


def as_array(frame: Any) -> Any:
    """A table of one column has one dimension."""
    array = np.asarray(frame)
    return array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array
