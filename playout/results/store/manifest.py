"""The two JSON files of a run folder: what was asked for, and what has been committed."""

import json
import re
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple

from playout.errors import InputError, PlayoutError
from playout.results.stats import kinds
from playout.results.stats.kinds import Kind, Scalar
from playout.results.stats.tally import Tally

FORMAT_VERSION = 1
MANIFEST, LEDGER = "manifest.json", "ledger.json"
CELLS, SUMMARY, TRIALS = "cells.parquet", "summary.parquet", "trials.parquet"
TABLES, TEMPORARY = "tables", "tmp"
PART_NAME = re.compile(r"part-(\d{6,})\.parquet")


class Span(NamedTuple):
    """Trials `first` up to, but not including, `stop` of one cell."""

    cell: int
    first: int
    stop: int

    @property
    def size(self) -> int:
        return self.stop - self.first


class Part(NamedTuple):
    size: int
    crc32: int
    spans: list[Span]  # its rows, in order


def part_name(number: int) -> str:
    return f"part-{number:06}.parquet"


@dataclass
class CellRecord:
    parameters: dict[str, Any]
    trials: int  # wanted
    paired: bool = False
    tables: dict[str, str] = field(default_factory=dict)  # by parameter: a hash that names a file
    code: dict[str, dict[str, str]] = field(default_factory=dict)  # by parameter: name, fingerprint
    exact: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        values = self.parameters.items()
        self.parameters = {name: tuple(v) if isinstance(v, list) else v for name, v in values}
        if not all(re.fullmatch("[0-9a-f]+", digest) for digest in self.tables.values()):
            raise ValueError("a table's name is no hash")

    @property
    def key(self) -> tuple[Any, ...]:
        return tuple(self.parameters.values())


@dataclass
class Manifest:
    format_version: int
    experiment: str
    revision: int
    code: dict[str, str] | None  # a user's experiment: name, fingerprint
    seed: int
    state: str  # running, stopped or complete
    stop_reason: str | None  # trials, precision, sprt, time-limit, interrupted or error
    command: str
    summary_only: bool
    match: bool
    remark: str
    metrics: dict[str, Scalar]
    columns: dict[str, Kind]  # the parameters in the rows
    stop_rule: dict[str, Any]
    versions: dict[str, str]
    machine: dict[str, Any]
    timings: list[dict[str, Any]]  # one for each command that added trials
    cells: list[CellRecord]
    variety: str = ""  # how to make a match's games differ, should most be duplicates
    given_in_python: bool = False  # whether `command` lacks functions that no file holds

    def to_bytes(self) -> bytes:
        """Indented, but with one line for each cell."""
        settings = {name: value for name, value in vars(self).items() if name != "cells"}
        head = json.dumps(settings, indent=2, default=lambda kind: kind.name)
        cells = ",\n".join(f"    {json.dumps(vars(cell))}" for cell in self.cells)
        return f'{head[:-2]},\n  "cells": [\n{cells}\n  ]\n}}\n'.encode()


@dataclass
class Ledger:
    """Replacing this file is what commits work. A part that it does not list does not count."""

    parts: list[Part] = field(default_factory=list)
    tallies: list[Tally] = field(default_factory=list)
    verdicts: dict[int, str] = field(default_factory=dict)  # of the cells that a rule stopped

    def to_bytes(self) -> bytes:
        parts = [{"name": part_name(n)} | part._asdict() for n, part in enumerate(self.parts)]
        cells = [tally.to_json() for tally in self.tallies]
        for cell, verdict in self.verdicts.items():
            cells[cell]["verdict"] = verdict
        return json.dumps({"parts": parts, "cells": cells}, separators=(",", ":")).encode()


def _known(kind: Any, data: dict[str, Any]) -> dict[str, Any]:
    return {each.name: data[each.name] for each in fields(kind) if each.name in data}


def _manifest_data(folder: Path) -> dict[str, Any]:
    try:
        data = json.loads((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        data = {}
    except ValueError:
        if (folder / LEDGER).exists():
            raise
        data = {}
    if not isinstance(data, dict) or "format_version" not in data:
        problem = "is not a run folder" if folder.exists() else "does not exist"
        raise InputError(f"{folder} {problem}. Name a folder that `playout run` wrote.")
    if data["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{folder} has the newer format version {data['format_version']}, and this Playout "
            f"reads up to {FORMAT_VERSION}. Upgrade Playout to open it."
        )
    return data


def read(folder: Path) -> tuple[Manifest, Ledger]:
    try:
        while True:
            data = _manifest_data(folder)
            book = json.loads((folder / LEDGER).read_bytes())
            if len(book["cells"]) <= len(data["cells"]) or _manifest_data(folder) == data:
                break  # else a writer has just added cells
        manifest = Manifest(**_known(Manifest, data))
        manifest.metrics = {name: kinds.BY_NAME[kind] for name, kind in data["metrics"].items()}
        manifest.columns = {name: kinds.BY_NAME[kind] for name, kind in data["columns"].items()}
        manifest.cells = [CellRecord(**_known(CellRecord, cell)) for cell in data["cells"]]
        ledger = Ledger(
            [Part(p["size"], p["crc32"], [Span(*s) for s in p["spans"]]) for p in book["parts"]],
            [Tally.from_json(cell) for cell in book["cells"]],
            {number: c["verdict"] for number, c in enumerate(book["cells"]) if "verdict" in c},
        )
        if len(ledger.tallies) > len(manifest.cells):
            raise ValueError("cells are missing")
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, FileNotFoundError) as error:
        raise PlayoutError(
            f"{MANIFEST} or {LEDGER} in {folder} is damaged ({type(error).__name__}: {error}). "
            f"Restore it from a copy. The rows in {TRIALS} can still be read without Playout."
        ) from error
    ledger.tallies += [Tally()] * (len(manifest.cells) - len(ledger.tallies))
    return manifest, ledger
