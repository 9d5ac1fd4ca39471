"""`playout.export`: many runs in one file that any reader takes."""

import itertools
import os
import re
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from playout.api.runs import Runs
from playout.api.scan import DataSet
from playout.errors import InputError, PlayoutError
from playout.results.display.text import FORMULA, inert
from playout.results.run import Level
from playout.results.store.manifest import is_run
from playout.support import disk
from playout.support.hints import FilePath
from playout.support.paths import local_path


def _is_counts(dtype: Any) -> bool:
    inner = getattr(dtype, "inner", None)
    return isinstance(inner, pl.Struct) and [each.name for each in inner.fields] == ["key", "value"]


def _plain_column(column: pl.Series) -> Any:
    """The column in Arrow. A dict becomes a map, as fastparquet reads no list of structs."""
    array = column.rechunk().to_arrow()
    if not _is_counts(column.dtype):
        return array
    keys, values = array.values.flatten()
    offsets = array.offsets.cast(pa.int32())
    return pa.MapArray.from_arrays(offsets, keys, values, mask=array.is_null())


def _write_parquet(batches: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    """Write only what Parquet 1.0 had: plain and dictionary encodings, and Snappy."""
    tables = (pa.table({each.name: _plain_column(each) for each in batch}) for batch in batches)
    first = next(tables)
    repetitive = [  # fastparquet reads a map's keys only from a dictionary
        f"{field.name}.key_value.key" if pa.types.is_map(field.type) else field.name
        for field in first.schema
        if field.name != "trial" and not pa.types.is_floating(field.type)
    ]
    with pq.ParquetWriter(
        file,
        first.schema,
        version="1.0",
        data_page_version="1.0",
        compression="snappy",
        use_dictionary=repetitive,
        write_page_checksum=True,
        store_schema=False,
    ) as writer:
        for table in filter(len, itertools.chain([first], tables)):
            writer.write_table(table)


def _json_number(number: pl.Expr) -> pl.Expr:
    """NaN and Infinity are spelled as Python's `json` reads them."""
    return number.cast(pl.String).str.replace("inf", "Infinity", literal=True).fill_null("null")


def _csv_column(place: int, dtype: Any) -> pl.Expr:
    column = pl.nth(place)
    if dtype == pl.String:
        return column.str.replace(f"^{FORMULA}", "'${0}")
    if not isinstance(dtype, pl.List):
        return column
    if not _is_counts(dtype) and (dtype.inner.is_nested() or dtype.inner == pl.String):
        whole = pl.struct(v=column).struct.json_encode().str.strip_prefix('{"v":')
        return pl.when(column.is_not_null()).then(whole.str.strip_suffix("}"))
    item, brackets = _json_number(pl.element()), "[]"
    if _is_counts(dtype):
        entry = pl.element().struct
        quoted = pl.struct(entry.field("key")).struct.json_encode()
        key = quoted.str.strip_prefix('{"key":').str.strip_suffix("}")
        item, brackets = key + ":" + _json_number(entry.field("value")), "{}"
    items = column.list.eval(item).list.join(",")
    return pl.concat_str(pl.lit(brackets[0]), items, pl.lit(brackets[1]))


def _write_csv(batches: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    for number, batch in enumerate(batches):
        fields = [
            _csv_column(place, dtype).alias(inert(name))
            for place, (name, dtype) in enumerate(batch.schema.items())
        ]
        batch.select(fields).write_csv(file, include_header=number == 0)


_WRITERS = {".parquet": _write_parquet, ".csv": _write_csv}


def _checked(out: FilePath) -> Path:
    path = local_path(out)
    if path.suffix.lower() not in _WRITERS or path.is_dir():
        raise InputError(f"Cannot export to {path}. Name a file that ends in .parquet or .csv.")
    if inside := next(filter(is_run, path.resolve().parents), None):
        raise InputError(f"{path} is inside the run {inside}, and could spoil it. Put it outside.")
    return path


def _remove_abandoned(folder: Path) -> None:
    """Remove the unfinished files of exports that were killed."""
    import psutil

    for file in folder.glob(".playout-*.tmp"):
        owner = re.match(r"\.playout-(\d+)-", file.name)
        if not (owner and psutil.pid_exists(int(owner[1]))):
            file.unlink(missing_ok=True)


def export(runs: Runs, out: FilePath, *, summary: bool = False, level: Level = None) -> Path:
    """Write the table of `playout.scan` to one file, in memory that does not grow with the rows.

    Args:
        runs: A run, a folder of runs, a pattern such as `"runs/june-*"`, or a list of these.
        out: A `.parquet` or `.csv` file. One that exists is replaced once the new one is whole.
        summary: Write a row for each cell and metric instead, which needs no stored rows.
        level: Of the summaries' intervals. The default is each run's own.

    Returns:
        The file's path.

    >>> run = playout.run("pig", trials=10, out="runs/usual")
    >>> export(run, "rows.csv").read_text().startswith("run,cell,trial,bot,")
    True
    """
    path = _checked(out)
    data = DataSet(runs, summary=summary, level=level)
    unfinished = path.with_name(f".playout-{os.getpid()}-{secrets.token_hex(4)}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(path.parent)
        try:
            with unfinished.open("wb") as file:
                _WRITERS[path.suffix.lower()](data.batches(), file)
                file.flush()
                disk.sync(file.fileno())
            disk.rename(unfinished, path)
        finally:
            unfinished.unlink(missing_ok=True)
    except OSError as error:
        raise PlayoutError(
            f"Could not write {path}: {error.strerror or error}. Make room, or choose another."
        ) from error
    return path
