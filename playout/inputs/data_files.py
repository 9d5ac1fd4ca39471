"""A file of data as a parameter's value: an array, a DataFrame, or what JSON holds."""

import csv
import io
import json
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from playout.errors import InputError, shorten
from playout.inputs import sheets
from playout.inputs.data_sheets import read_sheet
from playout.inputs.numerals import is_number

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
    """The table is tidied first, and its types are then those that the library would give."""
    import polars as pl

    names, columns, has_index, is_numeric = read_sheet(path, warn, needs_header=form != "numpy")
    if has_index and form != "pandas":
        warn(f"{path}: its first column has no name, and is left out as an index.")
        names, columns, is_numeric = names and names[1:], columns[1:], is_numeric[1:]
    if form == "numpy" and not all(is_numeric):
        place = is_numeric.index(False)
        text = next((each for each in columns[place] if each and not is_number(each.strip())), "")
        raise InputError(
            f"{path} has text in {names[place] if names else f'column {place + 1}'}, {text!r:.40}, "
            "and an array needs numbers. Remove that, or annotate the parameter as a DataFrame."
        )
    heading = names if names and form != "numpy" else range(len(columns))
    csv.writer(tidied := io.StringIO()).writerows([heading, *zip(*columns, strict=True)])
    if form == "pandas":
        import pandas as pd

        return pd.read_csv(io.StringIO(tidied.getvalue()), index_col=0 if has_index else None)
    if form == "polars":
        return pl.read_csv(tidied.getvalue().encode(), infer_schema_length=None)
    if gaps := sum(column.count("") for column in columns):
        warn(f"{path}: empty fields are read as NaN. There are {gaps:,}.")
    is_whole = all(field.lstrip("+-").isdecimal() for column in columns for field in column)
    table = np.array([[field or "nan" for field in column] for column in columns])
    return as_array(table.T.astype(int if is_whole else float))


def as_array(frame: Any) -> Any:
    """A table of one column has one dimension."""
    array = np.asarray(frame)
    return array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array
