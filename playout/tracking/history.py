"""The history file: one Parquet row for each timed sample."""

import io
import os
from typing import Any

import polars as pl

from playout.errors import InputError, PlayoutError
from playout.support import disk
from playout.support.paths import local_path

FORMAT_VERSION = 2
SCHEMA: dict[str, Any] = {
    "format_version": pl.Int64,
    "entry": pl.Int64,  # one for each `playout bench`, from 1
    "time": pl.Datetime("us", "UTC"),
    "commit": pl.String,
    "machine": pl.String,
    "versions": pl.String,
    "workload": pl.String,
    "workload_hash": pl.String,
    "checksum": pl.String,
    "compile_seconds": pl.Float64,
    "trials": pl.Int64,
    "seconds": pl.Float64,
    "reference_seconds": pl.Float64,  # of a fixed loop, timed just before
    "rounded_checksum": pl.String,
    "verdict": pl.String,
    "alarm": pl.Boolean,
    "baseline": pl.Boolean,  # whether later entries are compared with it
}
# Format 1 kept no verdicts, and took every entry as a baseline.
_SINCE_FORMAT_1 = {"rounded_checksum": None, "verdict": None, "alarm": False, "baseline": True}


def read(path: str | os.PathLike[str], *, missing_ok: bool = False) -> pl.DataFrame:
    if not local_path(path).exists():
        if missing_ok:
            return pl.DataFrame(schema=SCHEMA)
        raise InputError(f"There is no history at {path}. Run `playout bench` first.")
    try:
        samples = pl.read_parquet(local_path(path).read_bytes())
        if max(samples["format_version"], default=0) > FORMAT_VERSION:
            raise InputError(f"{path} has a newer format than this Playout reads. Upgrade Playout.")
        absent = {n: pl.lit(v) for n, v in _SINCE_FORMAT_1.items() if n not in samples.columns}
        return samples.with_columns(**absent).select(*SCHEMA).cast(pl.Schema(SCHEMA))
    except (OSError, pl.exceptions.PolarsError):
        raise InputError(f"{path} is not a benchmark history. Choose another --history.") from None


def append(path: str | os.PathLike[str], samples: pl.DataFrame) -> int:
    """Add the samples as the next entry, whose number is returned. The file changes in one step."""
    target = local_path(path)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with disk.locked(target.parent, wait=True):
            earlier = read(target, missing_ok=True)
            entry: int = max(earlier["entry"], default=0) + 1
            samples = samples.with_columns(format_version=FORMAT_VERSION, entry=entry)
            samples = samples.select(*SCHEMA).cast(pl.Schema(SCHEMA))
            pl.concat([earlier, samples]).write_parquet(buffer := io.BytesIO())
            disk.replace(target, target.with_name(f".{target.name}.tmp"), buffer.getvalue())
    except OSError as error:
        raise PlayoutError(
            f"Could not write {path}: {error.strerror}. Choose another --history."
        ) from error
    return entry


def entries(samples: pl.DataFrame) -> pl.DataFrame:
    """For each entry and workload, the median and the quartiles of its trials a second."""
    rate = pl.col("trials") / pl.col("seconds")
    return samples.group_by("entry", "workload", maintain_order=True).agg(
        rate.median().alias("rate"),
        rate.quantile(0.25).alias("rate_q1"),
        rate.quantile(0.75).alias("rate_q3"),
        pl.len().cast(pl.Int64).alias("samples"),
        pl.col(
            "compile_seconds", "time", "commit", "machine", "versions", "workload_hash", "checksum"
        ).first(),
        pl.col("verdict", "alarm", "baseline").first(),
    )
