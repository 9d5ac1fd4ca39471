"""What a run has committed. A part that the ledger does not list does not count.

The ledger is `ledger.json` and then the entries in `journal/`, which hold only what a commit
changed. Each entry is named by the checksum of the file before it, so no stale one can be taken.
"""

import base64
import json
import zlib
from dataclasses import dataclass, field
from fractions import Fraction
from json.encoder import encode_basestring_ascii as _quoted
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from playout.contract.kinds import Scalar
from playout.contract.tally import FINITE, Histogram, Sums, Tally
from playout.errors import PlayoutError
from playout.results.store import earlier, seal
from playout.results.store.manifest import Manifest
from playout.results.store.names import JOURNAL, LEDGER, part_name

_compact = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class DamagedLedger(PlayoutError):
    def __init__(self, folder: Path, problem: str) -> None:
        self.problem = f"{LEDGER} is damaged: {problem}"
        super().__init__(
            f"In {folder}, {self.problem}. Rebuild it with: playout verify {folder} --repair"
        )


class Span(NamedTuple):
    """Trials `first` up to, but not including, `stop` of one cell, counted from the run's first."""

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


@dataclass
class Ledger:
    parts: list[Part] = field(default_factory=list)
    tallies: list[Tally] = field(default_factory=list)
    verdicts: dict[int, str] = field(default_factory=dict)  # of the cells that a rule stopped
    # Caches of what follows from the tallies.
    metrics: dict[str, Scalar] | None = field(default=None, init=False)
    remarks: pl.DataFrame | None = field(default=None, init=False)


def part_json(number: int, part: Part) -> bytes:
    return seal.line(_compact({"name": part_name(number)} | part._asdict()))


def _with_fields(text: str, data: dict[str, Any]) -> str:
    """Close the text of a JSON object, after any further fields."""
    return f"{text},{_compact(data)[1:]}" if data else text + "}"


def _sums_json(name: str, sums: Sums, trials: int) -> str:
    """The usual fields are written by hand, as an encoder takes seconds over a large sweep."""
    ends = 'null,"max":null' if sums.least is None else f'{sums.least},"max":{sums.greatest}'
    text = f'{_quoted(name)}:{{"sum":"{sums.total!s}","squares":"{sums.squares!s}","min":{ends}'
    data: dict[str, Any] = {}
    if sums.count != trials:
        data["count"] = sums.count
    if sums.pair_squares:
        data["pair_squares"] = str(sums.pair_squares)
    if sums.nonfinite != FINITE:
        data["nonfinite"] = sums.nonfinite
    if sums.histogram:
        exponent, first, dense = sums.histogram
        packer = zlib.compressobj(1, memLevel=5, strategy=zlib.Z_RLE)
        packed = base64.b64encode(packer.compress(dense.tobytes()) + packer.flush()).decode()
        data |= {"exponent": exponent, "first_bin": first, "width": dense.itemsize}
        data |= {"packed": packed, "at_min": sums.at_min}
    return _with_fields(text, data)


def cell_json(cell: int, tally: Tally, verdict: str | None) -> bytes:
    metrics = [_sums_json(name, sums, tally.trials) for name, sums in tally.metrics.items()]
    text = f'{{"cell":{cell},"trials":{tally.trials},"metrics":{{{",".join(metrics)}}}'
    data: dict[str, Any] = {}
    for name in ("by_seat", "pairs", "sketch", "notes"):
        if value := getattr(tally, name):
            data[name] = value
    return seal.line(_with_fields(text, data | {"verdict": verdict} if verdict else data))


def _histogram(data: dict[str, Any]) -> Histogram | None:
    if "packed" in data:
        dense = np.frombuffer(
            zlib.decompress(base64.b64decode(data["packed"])), f"<u{data['width']}"
        )
        return Histogram(data["exponent"], data["first_bin"], dense)
    return earlier.histogram(data)


def _exact(text: str) -> int | Fraction:
    return Fraction(*map(int, text.split("/"))) if "/" in text else int(text)


def _sums(data: dict[str, Any], trials: int) -> Sums:
    return Sums(
        data.get("count", trials),
        _exact(data["sum"]),
        _exact(data["squares"]),
        _exact(data.get("pair_squares", "0")),
        data["min"],
        data["max"],
        tuple(data.get("nonfinite", FINITE)),
        _histogram(data),
        data.get("at_min", 0),
    )


def _tally(data: dict[str, Any]) -> Tally:
    trials = int(data["trials"])
    metrics = {name: _sums(sums, trials) for name, sums in data["metrics"].items()}
    by_seat, pairs, sketch = (tuple(data.get(name, ())) for name in ("by_seat", "pairs", "sketch"))
    return Tally(trials, metrics, by_seat, pairs, sketch, tuple(map(tuple, data.get("notes", ()))))


def _apply(data: dict[str, Any], ledger: Ledger) -> None:
    ledger.parts += [
        Part(p["size"], p["crc32"], [Span(*s) for s in p["spans"]]) for p in data["parts"]
    ]
    for place, entry in enumerate(data["cells"]):
        cell = entry.get("cell", place)
        ledger.tallies[cell] = _tally(entry)
        ledger.verdicts.pop(cell, None)
        if "verdict" in entry:
            ledger.verdicts[cell] = entry["verdict"]


def read_ledger(folder: Path, manifest: Manifest) -> Ledger:
    ledger = Ledger(tallies=[Tally()] * len(manifest.cells))
    try:
        data = seal.unseal((folder / LEDGER).read_bytes())
        _apply(data, ledger)
        while "checksum" in data or manifest.format_version > 1:
            try:
                entry = (folder / JOURNAL / f"{data['checksum']}.json").read_bytes()
            except FileNotFoundError:
                break
            _apply(data := seal.unseal(entry), ledger)
    except (*seal.DAMAGE, zlib.error) as error:
        raise DamagedLedger(folder, seal.reason(error)) from error
    return ledger
