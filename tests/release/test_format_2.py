"""Folders of format 2 open whole and can be added to, and their seeds give the same rows.

`write_fixtures` made them once. They stay as they are, whatever a later release would write.
"""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import playout
from tests.support import ROOT, rows_of, snapshot

FIXTURES = ROOT / "tests/fixtures/format-2"
RUNS = {
    "shapes": {"experiment": "models.py:hand", "parameters": {"DICE": [2, 3]}},
    "summary-only": {"experiment": "models.py:hand", "summary_only": True, "level": 0.99},
    "python": {
        "experiment": "models.py:ratio",
        "parameters": {"table": np.arange(12.0).reshape(4, 3)},
        "mode": "python",
        "on_error": "record",
    },
    "match": {"experiment": "pig-duel", "parameters": {"player": "brave", "opponent": "hold:20"}},
}
SHARD = {"experiment": "risk", "parameters": {"attackers": [3, 3, 5]}, "trials": 40, "seed": 1}


def write_fixtures():
    for name, request in RUNS.items():
        playout.run(**request, trials=40, seed=1, out=name)
    playout.run(**SHARD, shard="1/2", out="shard")
    playout.search("pig", {"bot": "hold:15..20"}, min="turns", budget=1000, seed=1, out="search")
    playout.run_study("study.toml", out="study").unlink()


def reworded(rows):
    """With the stored errors as this Python words them."""
    if sys.version_info < (3, 14):
        return rows
    return rows.with_columns(pl.col("^error$").str.replace("float division", "division"))


@pytest.fixture(autouse=True)
def copied(in_scratch_folder):
    shutil.copytree(FIXTURES, ".", dirs_exist_ok=True)


@pytest.mark.parametrize("name", [*RUNS, "shard", "search", "search/fresh", "study/rolls"])
def test_it_opens_whole_and_unchanged(name):
    before, run = snapshot(name), playout.load(name)
    assert json.loads(Path(name, "manifest.json").read_bytes())["format_version"] == 2
    stored = pl.read_parquet(f"{name}/summary.parquet")
    assert run.summary().select(stored.columns).equals(stored)
    checked = playout.verify(name, code="models.py")
    assert checked.ok and (checked.recomputed or name == "summary-only")
    assert snapshot(name) == before


@pytest.mark.parametrize("name", RUNS)
def test_it_can_be_extended(name):
    longer = playout.run(**RUNS[name], trials=100, out=name)
    fresh = playout.run(**RUNS[name], trials=100, seed=1)
    assert longer.summary().equals(fresh.summary())
    assert name == "summary-only" or reworded(rows_of(name)).equals(rows_of(fresh.path))


def test_a_shard_merges_with_a_new_one():
    whole = playout.merge(["shard", playout.run(**SHARD, shard="0/2")], out="whole")
    assert rows_of("whole").equals(rows_of(playout.run(**SHARD).path))
    assert "more than once" in whole.warnings[0]


def test_a_search_and_a_study_keep_their_words():
    assert "The best of the 6 cells tried" in repr(playout.load("search"))
    assert "A stored study" in playout.report("study").read_text(encoding="utf-8")
