"""Compiled runs: the cache, trials that are handed over, and the check against the interpreter."""

import os
from pathlib import Path

import pytest

import playout
from playout.compiler.backend import cache
from playout.programs.compiled import contest, kernel
from playout.programs.compiled import translated as kernels
from tests.support import rows_of, shell

GAME = "import random\nSIDES = {}\ndef play(): return random.randint(1, SIDES)"


@pytest.fixture
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("PLAYOUT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.slow
def test_only_new_code_or_damage_compiles_again(write, own_cache):
    def start(out):
        done = shell("run", "game.py:play", "-n", 200, "--mode", "compiled", "--out", out)
        assert done.returncode == 0, done.stderr
        return "Compiling. " in done.stderr, rows_of(out)["value"].max()

    write("game.py", GAME.format(4))
    assert [start("first"), start("second")] == [(True, 4), (False, 4)]
    write("game.py", GAME.format(6))
    assert start("another number") == (False, 6)
    write("game.py", GAME.format(4) + " + 1")
    assert start("other code") == (True, 5)
    for entry in own_cache.rglob("*.entry"):
        entry.write_bytes(entry.read_bytes()[:-20])
    assert start("damaged") == (True, 5)
    assert {path.suffix for path in Path("first").rglob("*")} <= {"", ".json", ".parquet", ".lock"}


def test_the_cache_has_a_bound_and_is_not_needed(own_cache, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 50_000)
    for number in range(20):
        cache.cached(number, lambda: os.urandom(10_000))
    assert 40_000 < sum(path.stat().st_size for path in own_cache.rglob("*.entry")) < 65_000
    Path("file").touch()
    monkeypatch.setenv("PLAYOUT_CACHE_DIR", "file/cache")
    assert cache.cached("anything", lambda: 7) == 7


def test_many_trials_that_are_handed_over_are_reported_with_their_line(write):
    write("game.py", "def play(rng, top=70):\n    return 2 ** rng.die(top) % 1000")
    runs = [
        playout.run("game.py:play", {"top": top}, trials=500, seed=1, mode=mode)
        for top, mode in ((70, "compiled"), (70, "python"), (60, "compiled"))
    ]
    assert rows_of(runs[0].path).equals(rows_of(runs[1].path))
    (warning,) = runs[0].warnings
    assert "game.py, line 2: a whole number passes 64 bits" in warning
    assert not runs[2].warnings


def test_a_wrong_row_in_any_cell_keeps_a_run_in_the_interpreter(
    write, own_cache, monkeypatch, caplog
):
    def wrong_for_three(*arguments, right=kernel.fields_in):
        fields = right(*arguments)
        fields["value"].values[fields["value"].values == 3] = 4
        return fields

    monkeypatch.setattr(kernel, "fields_in", wrong_for_three)
    monkeypatch.setattr(contest, "_OPENING_SECONDS", 3600)  # so a slow machine checks all cells
    write("game.py", "def play(size=1): return size")
    run = playout.run("game.py:play", {"size": range(1, 6)}, trials=10, seed=0, mode="compiled")
    assert (run.mode, run.summary()["mean"].to_list()) == ("python", [1, 2, 3, 4, 5])
    assert "another result in trial 0 of the seed 0 size=3" in caplog.text


@pytest.mark.parametrize("has_room", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_scattered_cells_share_their_constants_translation_while_there_is_room(
    write, monkeypatch, has_room
):
    translations = []

    def counted(*arguments, translate=kernels.translate):
        translations.append(translate(*arguments))
        return translations[-1]

    monkeypatch.setattr(kernels, "translate", counted)
    if not has_room:
        monkeypatch.setattr(kernels, "_KEPT_BYTES", 0)
    write("game.py", "BASE = 'x'\ndef play(word='a'): return 10 * len(BASE) + len(word)")
    cells = [{"BASE": "x" * size, "word": word} for word in ("a", "bb") for size in range(1, 11)]
    options = {"mode": "compiled", "jobs": 1, "vary_seeds": "none"}  # so none is made on a guess
    run = playout.run("game.py:play", cells=cells, trials=2, **options)
    assert run.summary()["mean"].to_list() == [10 * len(c["BASE"]) + len(c["word"]) for c in cells]
    assert len(translations) == 10 if has_room else len(translations) >= 20


def test_a_modules_own_rng_gets_a_stream_of_the_trial(write):
    write("game.py", "import playout\nrng = playout.Rng(5)\ndef play(): return rng.die(10**6)")
    rows = [
        rows_of(playout.run("game.py:play", trials=20, seed=1, mode=mode).path)
        for mode in ("compiled", "python")
    ]
    assert rows[0].equals(rows[1])
    assert rows[0]["value"].n_unique() == 20
