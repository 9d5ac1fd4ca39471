"""`playout.scan`: the tables of many runs, under one schema."""

import logging
from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl
import pyarrow.parquet as pq

from playout.api.runs import Runs, open_runs
from playout.contract.compounds import FAILURE, LABEL, Label
from playout.contract.kinds import NOTHING, AlwaysNone, Kind, Result, Scalar
from playout.errors import InputError
from playout.results.analysis.origin import commit_of, fingerprint_of
from playout.results.run import Level
from playout.results.store import columns
from playout.results.store.folder import Folder
from playout.results.store.summary import SUMMARY_SCHEMA, summary_batches

_log = logging.getLogger("playout")


def _joined(name: str, by_run: Mapping[str, Result]) -> Result:
    """The narrowest kind that holds a result of every run."""
    runs = {kind: run for run, kind in by_run.items() if kind != NOTHING}
    found = " and ".join(f"{kind} in {run}" for kind, run in runs.items())
    joined: Result = NOTHING
    for kind in runs:
        if not (wider := joined.wider(LABEL if kind == FAILURE and len(runs) > 1 else kind)):
            raise InputError(
                f"{name} is {found}, which no one column holds. Take these runs apart."
            )
        joined = wider
    if joined == LABEL and len(runs) > 1:
        _log.warning("%s is %s, so its column is text.", name, found)
    return joined


def _result(folder: Folder, name: str, kind: Result) -> pl.Expr:
    stored = folder.manifest.fields.get(name, AlwaysNone())
    if isinstance(stored, AlwaysNone):
        return pl.lit(None, kind.polars)
    if isinstance(stored, Scalar) and isinstance(kind, Label):  # as `units.as_label` spells it
        number = pl.col(name).cast(pl.Int64 if stored.is_whole else pl.Float64)
        return number.cast(pl.String).str.strip_suffix(".0")
    return _named(name).cast(kind.polars)


def _named(name: str) -> pl.Expr:
    """`pl.col` would take a user's `*` or `^a$` for a pattern."""
    is_pattern = name == "*" or (name.startswith("^") and name.endswith("$"))
    return pl.col(f"^{pl.escape_regex(name)}$" if is_pattern else name)


def _parameter(folder: Folder, name: str, kind: Kind) -> pl.Expr:
    if name not in folder.values[0]:
        return pl.lit(None, kind.polars)
    if name not in folder.swept:
        return pl.lit(columns.stored(folder.values[0][name], kind), kind.polars)
    by_cell = pl.Series(
        [columns.stored(cell[name], kind) for cell in folder.values], dtype=kind.polars
    )
    return pl.col("cell").replace_strict(pl.int_range(len(by_cell), eager=True), by_cell)


class DataSet:
    """The rows or the summaries of some runs. Their parameters come from the manifests."""

    def __init__(self, runs: Runs, *, summary: bool, level: Level) -> None:
        if level is not None and not summary:
            raise InputError("Rows have no intervals. Drop --level, or add --summary.")
        opened = open_runs(runs, rows=not summary)
        _warn_of_repeats(opened)
        self.folders = {run: folder.at_level(level) for run, folder in opened.items()}
        self._is_summary = summary
        values: dict[str, list[Any]] = {}
        results: dict[str, dict[str, Result]] = {}
        for run, folder in self.folders.items():
            for name in folder.values[0]:
                values.setdefault(name, []).extend(cell[name] for cell in folder.values)
            for name, kind in () if summary else folder.manifest.fields.items():
                results.setdefault(name, {})[run] = kind
        self._parameters = {name: columns.kind_of(each) for name, each in values.items()}
        self._results = {name: _joined(name, by_run) for name, by_run in results.items()}

    def _columns(self, run: str) -> list[pl.Expr]:
        """What turns a run's own table into the shared one."""
        folder = self.folders[run]
        first = {"run": pl.lit(run), "cell": pl.col("cell")}
        if self._is_summary:
            last = {name: pl.col(name) for name in SUMMARY_SCHEMA if name != "cell"}
            last["level"] = pl.lit(folder.level)
        else:
            first["trial"] = pl.col("trial")
            headings = columns.labels(self._results, first, prefix="result_")
            last = {headings[n]: _result(folder, n, kind) for n, kind in self._results.items()}
        headings = columns.labels(self._parameters, [*first, *last])
        middle = {headings[n]: _parameter(folder, n, kind) for n, kind in self._parameters.items()}
        shared = first | middle | last
        origin = {
            "fingerprint": fingerprint_of(folder.manifest),
            "commit": commit_of(folder.manifest),
        }
        headings = columns.labels(origin, shared, prefix="run_")
        shared |= {headings[name]: pl.lit(text, pl.String) for name, text in origin.items()}
        return [column.alias(name) for name, column in shared.items()]

    def lazy(self) -> pl.LazyFrame:
        if self._is_summary:
            return pl.concat(self.batches()).lazy()
        return pl.concat(
            folder.scan(*range(len(folder.ledger.parts))).select(self._columns(run))
            for run, folder in self.folders.items()
        )

    def batches(self) -> Iterator[pl.DataFrame]:
        """The same table in pieces of bounded size. There is at least one, which may be empty."""
        for run, folder in self.folders.items():
            shared = self._columns(run)
            for batch in summary_batches(folder) if self._is_summary else _row_groups(folder):
                yield batch.select(shared)


def _warn_of_repeats(folders: Mapping[str, Folder]) -> None:
    """Two runs of one model and seed hold the same trials, for each cell that they share."""
    owners: dict[Any, str] = {}
    for run, folder in folders.items():
        each = folder.manifest
        model = each.experiment, repr(each.code), each.seed, each.first_trial
        earlier = {owners.setdefault((model, repr(cell)), run) for cell in folder.values} - {run}
        if earlier:
            _log.warning(
                "%s and %s have the same seed and share a cell, so those trials are there twice.",
                min(earlier),
                run,
            )


def _row_groups(folder: Folder) -> Iterator[pl.DataFrame]:
    yield folder.scan(0).collect()  # no rows, but the schema
    for number in range(1, len(folder.ledger.parts)):
        with pq.ParquetFile(folder.part_source(number)) as part:
            for group in range(part.num_row_groups):
                yield pl.DataFrame(part.read_row_group(group, use_threads=False))


def scan(runs: Runs, *, summary: bool = False, level: Level = None) -> pl.LazyFrame:
    """Give the rows of many runs as one table, with every parameter. Checks the checksums first.

    Args:
        runs: A run, a folder of runs, a pattern such as `"runs/june-*"`, or a list of these.
        summary: Give a row for each cell and metric instead, which needs no stored rows.
        level: Of the summaries' intervals. The default is each run's own.

    Returns:
        The columns `run`, `cell` and `trial`, the parameters and the results, each in a type that
        holds every run's values. What a run lacks is null. Last come the `fingerprint` and the git
        `commit` of the run's code.

    >>> _ = playout.run("pig", trials=10, out="runs/usual")
    >>> _ = playout.run("pig", {"goal": 20}, trials=20, out="runs/short")
    >>> scan("runs").group_by("run", "goal").len().sort("run").collect().rows()
    [('short', 20, 20), ('usual', 50, 10)]
    """
    return DataSet(runs, summary=summary, level=level).lazy()
