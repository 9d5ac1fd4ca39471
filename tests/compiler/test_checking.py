"""The check finds faults that are planted in the compiler, on paths that trials seldom take."""

import ast

import pytest

import playout
from playout.compiler import library
from playout.compiler.frontend import operators
from playout.compiler.library import registry
from playout.programs.compiled import checking, contest
from tests.support import rows_of

RARE_BRANCH = """
import random
def play(size=7):
    if random.random() < 1e-4:
        return size ^ 5
    return size
"""
RARE_KIND = """
import random
class Plain:
    def worth(self): return 1
class Odd:
    def worth(self): return abs(-len(PIECES))
PIECES = [Plain()] * 9999 + [Odd()]
def play():
    return random.choice(PIECES).worth()
"""
NO_BRANCH = "import random\ndef play():\n    return random.randrange(4) ^ 1"


@pytest.fixture(autouse=True)
def faults(monkeypatch, compiled_at_once):
    library.load()
    monkeypatch.setattr(checking, "_checks", {})
    monkeypatch.setattr(contest, "_contests", {})
    monkeypatch.setitem(operators.NAMES, ast.BitXor, "or")
    monkeypatch.setitem(registry._REPLACEMENTS, abs, int)
    monkeypatch.setattr(checking.cache, "keep", lambda *_, **__: None)


@pytest.mark.parametrize(("source", "line"), [(RARE_BRANCH, 4), (RARE_KIND, 9)])
def test_a_run_ends_with_the_interpreters_rows(write, caplog, source, line):
    write("game.py", source)
    request = {"trials": 60_000, "seed": 1}
    run, plain = (
        playout.run("game.py:play", **request),
        playout.run("game.py:play", **request, mode="python"),
    )
    assert rows_of(plain.path)["value"].n_unique() == 2
    assert rows_of(run.path).equals(rows_of(plain.path))
    assert run.mode == playout.load(run.path).mode == "python"
    assert "of the seed 1" in caplog.text and f"report line {line} of game.py" in caplog.text


def test_rows_of_earlier_commands_are_played_again_too(write):
    write("game.py", RARE_BRANCH)
    assert playout.run("game.py:play", {"size": 6}, trials=50, seed=1, out="out").mode == "compiled"
    run = playout.run("game.py:play", {"size": 7}, trials=60_000, seed=1, out="out")
    assert (run.mode, run.summary()["trials"].to_list()) == ("python", [50, 60_000])
    assert set(rows_of("out")["value"]) == {6, 7, 2}
    assert playout.verify("out", code="game.py").ok


def test_the_first_trial_is_checked_in_a_cell_that_has_no_heat(write, monkeypatch):
    monkeypatch.setattr(contest, "_OPENING_CELLS", 0)
    write("game.py", "def play(size=7):\n    return size ^ 5")
    run = playout.run("game.py:play", trials=5)
    assert (run.mode, run.summary()["mean"].to_list()) == ("python", [2])


def test_heats_find_a_fault_that_no_branch_leads_to(write, monkeypatch):
    monkeypatch.setattr(contest, "_OPENING_CELLS", 0)
    monkeypatch.setattr(checking.Check, "is_new", lambda *_: False)
    monkeypatch.setattr(contest, "SHARE_OF_HEATS", 1e6)
    write("game.py", NO_BRANCH)
    run = playout.run("game.py:play", trials=100, seed=1, jobs=1)
    assert (run.mode, set(rows_of(run.path)["value"])) == ("python", {0, 1, 2, 3})
