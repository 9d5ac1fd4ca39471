"""Which earlier entries a workload is compared with, and what cannot be compared.

Speed is compared on one machine only. Rows are compared on any, as far as they are promised equal.
"""

import json
from typing import Any

import polars as pl

from playout.tracking import regression
from playout.tracking.regression import Verdict


def _libraries(sample: dict[str, Any]) -> str:
    """The versions on which the draws of a user's code may rest."""
    versions = json.loads(sample["versions"])
    python = ".".join(versions.get("python", "").split(".")[:2])
    return f"Python {python} and NumPy {versions.get('numpy')}"


def _compare_rows(old: dict[str, Any], new: dict[str, Any], is_built_in: bool) -> bool | str:
    """Whether two samples have the same rows, or else why their difference says nothing."""
    is_same: bool = old["checksum"] == new["checksum"]
    if is_same or is_built_in or old["machine"] == new["machine"]:
        return is_same
    if _libraries(old) != _libraries(new):
        return f"it is from another machine, with {_libraries(old)}, whose draws may differ"
    if not new["rounded_checksum"]:
        return False
    if old["format_version"] == 1:
        return "it is from another machine, and too old to tell a change from a float's last bit"
    return bool(old["rounded_checksum"] == new["rounded_checksum"])


def _why_none(history: pl.DataFrame, new: dict[str, Any]) -> str:
    """Why no baseline has this workload."""
    if history.is_empty():
        return "the history is empty"
    if not history.filter(workload_hash=new["workload_hash"]).is_empty():
        return "only failed entries have this workload"
    if not history.filter(workload=new["workload"]).is_empty():
        return "earlier entries have other parameters or defaults"
    return "no earlier entry has this workload"


def against_history(
    history: pl.DataFrame,
    new: pl.DataFrame,
    *,
    is_built_in: bool,
    threshold: float,
    entry: int | None = None,
) -> Verdict:
    """Compare one workload's samples with this entry, or else with the latest baselines."""
    ours = new.row(0, named=True)
    chosen = history.filter("baseline") if entry is None else history.filter(entry=entry)
    alike = chosen.filter(workload_hash=ours["workload_hash"])
    if alike.is_empty() and entry is not None:
        note = f"Nothing was compared: entry {entry} does not have this workload."
        return Verdict(verdict="not in that entry", note=note)
    if alike.is_empty():
        return Verdict(note=f"Nothing was compared: {_why_none(history, ours)}.")

    notes, has_same_rows, rows_against = [], None, None
    latest = alike.sort("entry", descending=True).unique(
        ["machine", "versions"], keep="first", maintain_order=True
    )
    for theirs in latest.iter_rows(named=True):
        if isinstance(answer := _compare_rows(theirs, ours, is_built_in), str):
            notes.append(f"Results were not compared with entry {theirs['entry']}: {answer}.")
            continue
        has_same_rows, rows_against = answer, theirs["entry"]
        if not answer and _libraries(theirs) != _libraries(ours):
            notes.append(f"Entry {rows_against} had {_libraries(theirs)}.")
        break

    old = alike.filter(machine=ours["machine"]).filter(pl.col("entry") == pl.col("entry").max())
    if old.is_empty():
        change, against = None, None
        notes.append("Speed was not compared: no baseline is from this machine.")
    else:
        change, against = regression.speed(old, new), old["entry"][0]
    return regression.judge(change, has_same_rows, threshold)._replace(
        against=against, rows_against=rows_against, note=" ".join(notes) or None
    )
