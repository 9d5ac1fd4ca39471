"""What a run was asked to do.

A field that a later release adds needs a default here, which is what older folders get.
"""

import json
import re
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from playout.contract.compounds import kind_named
from playout.contract.kinds import TEXT, Kind
from playout.errors import InputError, PlayoutError
from playout.results.stats.fields import Fields
from playout.results.stats.intervals import LEVEL
from playout.results.store import earlier, seal
from playout.results.store.names import LEDGER, MANIFEST, TRIALS

FORMAT_VERSION = 3
_encode = json.JSONEncoder(check_circular=False).encode


@dataclass(slots=True)
class CellRecord:
    parameters: dict[str, Any]
    trials: int  # wanted
    paired: bool = False
    tables: dict[str, str] = field(default_factory=dict)  # by parameter: a hash that names a file
    code: dict[str, dict[str, str]] = field(default_factory=dict)  # by parameter: name, fingerprint
    exact: dict[str, float] = field(default_factory=dict)

    def rounded(self, trials: int) -> int:
        """Round trials up to whole pairs, if the cell has pairs."""
        return trials + trials % 2 if self.paired else trials

    def to_json(self) -> bytes:
        """Write the cell as a line of JSON, without the fields that are empty."""
        filled = {name: value for name in self.__slots__ if (value := getattr(self, name))}
        return seal.line(_encode(filled | {"trials": self.trials}))  # a shard may have none


@dataclass(frozen=True)
class Shard:
    """One of `count` stretches into which every cell's trials are cut."""

    index: int  # from 0
    count: int
    trials: int  # that the whole run asks of each cell

    def __str__(self) -> str:
        return f"{self.index}/{self.count}"

    def share(self, *, match: bool) -> range:
        """Give this shard's trials. A match is cut between pairs, so an odd total rounds up."""
        unit = 2 if match else 1
        pieces = -(-self.trials // unit)
        first, stop = (-(-pieces * n // self.count) * unit for n in (self.index, self.index + 1))
        return range(first, stop)


@dataclass(frozen=True)
class SearchRecord:
    question: str  # the ranges and the goal, as they are typed
    metric: str
    aim: str  # max, min or target
    target: float  # of `metric`
    where: str | None
    budget: int
    targets: dict[str, float] = field(default_factory=dict)  # all of them, by metric
    ranked: list[int] = field(default_factory=list)  # the winner, then the cells not told from it
    conclusion: list[str] = field(default_factory=list)  # sentences, once it is finished


@dataclass(frozen=True)
class LearningRecord:
    question: str  # the parameters and the options, as they are typed
    decide: str
    metric: str
    budget: int
    figures: dict[str, float | None] = field(default_factory=dict)  # of the conclusion
    conclusion: list[str] = field(default_factory=list)  # sentences, once it is finished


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
    fields: Fields  # of the results. The file calls them metrics.
    columns: dict[str, Kind]  # the parameters in the rows
    stop_rule: dict[str, Any]
    versions: dict[str, str]
    machine: dict[str, Any]
    timings: list[dict[str, Any]]  # one for each command that added trials
    cells: list[CellRecord]
    mode: str = "compiled"  # or python
    nullable: bool = False  # whether the results' columns are optional in Parquet
    first_trial: int = 0  # the number of each cell's first row. The ledger counts from it.
    warnings: list[str] = field(default_factory=list)  # of the request. Tallies hold the trials'.
    variety: str = ""  # how to make a match's games differ, should most be duplicates
    given_in_python: bool = False  # whether `command` lacks functions that no file holds
    search: SearchRecord | None = None
    learning: LearningRecord | None = None
    level: float = LEVEL  # of the intervals, unless a command asks for another
    shard: Shard | None = None  # then each cell wants only its share, from `first_trial` on
    results: str | None = None  # the expressions that --results gave
    reset: bool = False  # whether --reset was given
    vary_seeds: str | None = None  # which seeds in a user's trial name its streams
    files: dict[str, str] = field(default_factory=dict)  # that a user's code reads: their digests
    packages: dict[str, str] = field(default_factory=dict)  # that it reaches: their versions
    witness: list[str] = field(default_factory=list)  # without rows: digests of some trials

    def sealed(self, cells: list[bytes]) -> seal.Sealed:
        """Write it in the newest format. The caller keeps `cells`, their JSON, which is slow."""
        settings = vars(self) | {"format_version": FORMAT_VERSION}
        del settings["cells"]
        settings["search"] = self.search and vars(self.search)
        settings["learning"] = self.learning and vars(self.learning)
        settings["metrics"] = settings.pop("fields")
        settings["shard"] = asdict(self.shard) if self.shard else None
        head = json.dumps(settings, indent=2, default=lambda kind: kind.name)
        return seal.seal(seal.line(head[2:-2]), *seal.listing("cells", cells))


def _known(kind: Any, data: dict[str, Any]) -> dict[str, Any]:
    return {each.name: data[each.name] for each in fields(kind) if each.name in data}


def _cells(listed: list[dict[str, Any]], columns: dict[str, Kind]) -> list[CellRecord]:
    """A parameter that is not a column is the same in every cell, also in one that lacks it."""
    shared = {n: v for cell in listed for n, v in cell.get("parameters", {}).items()}
    cells = []
    for cell in listed:
        given = cell.get("parameters", {})
        if not columns.keys() <= given.keys():
            raise ValueError("a cell lacks a swept parameter")
        values = {n: tuple(v) if isinstance(v, list) else v for n, v in (shared | given).items()}
        cells.append(record := CellRecord(**_known(CellRecord, cell | {"parameters": values})))
        if not all(re.fullmatch("[0-9a-f]+", digest) for digest in record.tables.values()):
            raise ValueError("a table's name is no hash")
    return cells


def _parse(data: dict[str, Any]) -> Manifest:
    if search := data.get("search"):
        data = data | {"search": SearchRecord(**_known(SearchRecord, search))}
    if learning := data.get("learning"):
        data = data | {"learning": LearningRecord(**_known(LearningRecord, learning))}
    if data["format_version"] == 1:
        data = earlier.manifest_data(data)
    elif "checksum" not in data:
        raise ValueError("it has no checksum")
    kinds = Fields({name: kind_named(kind) for name, kind in data["metrics"].items()})
    manifest = Manifest(**_known(Manifest, data | {"fields": kinds}))
    manifest.columns = {
        name: TEXT if kind == TEXT.name else kind_named(kind)
        for name, kind in data["columns"].items()
    }
    manifest.cells = _cells(data["cells"], manifest.columns)
    manifest.shard = Shard(**_known(Shard, data["shard"])) if data.get("shard") else None
    return manifest


def is_run(folder: Path) -> bool:
    """Whether the folder holds a run, sound or not."""
    return sum((folder / name).exists() for name in (MANIFEST, LEDGER, TRIALS)) > 1


def read_manifest(folder: Path) -> Manifest:
    try:
        data = seal.unseal((folder / MANIFEST).read_bytes())
        if data["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{folder} has the newer format version {data['format_version']}, and this Playout "
                f"reads up to {FORMAT_VERSION}. Upgrade Playout to open it."
            )
        return _parse(data)
    except InputError:
        raise
    except seal.DAMAGE as error:
        if not is_run(folder):
            problem = "is not a run folder" if folder.exists() else "does not exist"
            raise InputError(
                f"{folder} {problem}. Name a folder that `playout run` wrote."
            ) from None
        raise PlayoutError(
            f"{folder / MANIFEST} is damaged: {seal.reason(error)}. Nothing else says for sure "
            f"what was run, so restore it from a copy. {TRIALS} can be read without Playout."
        ) from error
