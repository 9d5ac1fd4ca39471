"""Folders of format 3 open whole and can be added to, and their seeds give the same rows.

`write_fixtures` made them once. They stay as they are, whatever a later release would write.
"""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import playout
from tests.support import ROOT, rows_of, snapshot

FIXTURES = ROOT / "tests/fixtures/format-3"
RUNS = {
    "nested": {"experiment": "models.py:table", "parameters": {"seats": [2, 3]}},
    "script": {"experiment": "script.py", "parameters": {"ROLLS": 4}, "results": "half=total/2"},
}
SHARED = {"seed": 1, "mode": "python"}
LESSON = {"decide": "keeps", "max": "kept", "budget": 4000, **SHARED}


def write_fixtures():
    for name, request in RUNS.items():
        playout.run(**request, trials=40, out=name, **SHARED)
    targets = ["kept=4", "high=0.4"]
    playout.search(
        "models.py:throw", {"sides": "4..8"}, target=targets, budget=1000, out="search", **SHARED
    )
    playout.learn("models.py:throw", out="learned", **LESSON)


@pytest.fixture(autouse=True)
def copied(in_scratch_folder):
    shutil.copytree(FIXTURES, ".", dirs_exist_ok=True)


@pytest.mark.parametrize("name", [*RUNS, "search", "learned"])
def test_it_opens_whole_and_unchanged(name):
    before, run = snapshot(name), playout.load(name)
    assert json.loads(Path(name, "manifest.json").read_bytes())["format_version"] == 3
    stored = pl.read_parquet(f"{name}/summary.parquet")
    assert run.summary().select(stored.columns).equals(stored)
    checked = playout.verify(name, code=["models.py", "script.py", "learned/learned.py"])
    assert checked.ok and checked.recomputed
    assert snapshot(name) == before


@pytest.mark.parametrize("name", RUNS)
def test_it_can_be_extended(name):
    playout.run(**RUNS[name], trials=100, out=name)
    assert rows_of(name).equals(rows_of(playout.run(**RUNS[name], trials=100, **SHARED).path))


def test_a_search_and_a_learned_bot_keep_their_answers():
    assert "There, high is" in repr(playout.load("search"))
    learned = playout.learn("models.py:throw", out="learned", **LESSON)
    assert learned.policy().filter("choice")["face"].to_list() == [4, 5, 6]
    assert "It overrules keeps in 2 of 6 situations" in learned.conclusion
