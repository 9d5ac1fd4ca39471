"""What differs between Windows and POSIX. Nearly all of it is checked on both."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import playout
from playout.compiler.backend import machine
from playout.engine import coordinator
from playout.errors import Interrupted
from playout.results.run import open_folder
from playout.results.store.writer import Writer
from playout.support import disk, signals
from playout.support.shell import command_line, quoted_for_windows, words_of
from tests.support import ROOT, WINDOWS, rows_of, shell, split, start, tamper, wait_until

windows_only = pytest.mark.skipif(not WINDOWS, reason="POSIX replaces a file that is open")


def test_a_live_run_refuses_a_second_writer_and_a_killed_one_resumes(cli):
    process = start("run", "warehouse", "-n", "1B", "--seed", 1, "--out", "out", "-j", 1)
    try:
        wait_until(lambda: Path("out").exists() and playout.load("out").summary()["trials"][0])
        assert "Another Playout" in cli("run warehouse -n 10 --out out", 2).stderr
    finally:
        process.kill()
        process.communicate()
    assert Path("out", disk.LOCK).is_file()
    trials = rows_of("out").height + 10
    cli(f"run warehouse -n {trials} --out out")
    assert rows_of("out").equals(rows_of(playout.run("warehouse", trials=trials, seed=1).path))
    assert not Path("out", disk.LOCK).exists()


def test_writers_that_wait_take_turns_though_each_removes_the_lock_file():
    count = Path("count")
    count.write_text("0")

    def add_one(_):
        with disk.locked(Path(), wait=True):
            count.write_text(str(int(count.read_text()) + 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(400)))
    assert count.read_text() == "400"


def test_a_folder_with_only_a_stale_lock_file_takes_a_new_run():
    Path("out").mkdir()
    Path("out", disk.LOCK).touch()
    assert rows_of(playout.run("pig", trials=5, out="out").path).height == 5


def test_a_writer_that_slips_in_before_a_new_folder_is_locked_keeps_its_rows(monkeypatch):
    populate = Writer._populate_aside

    def populate_and_be_overtaken(writer, tables):
        records = populate(writer, tables)
        playout.run("pig", trials=50, out="out")
        return records

    monkeypatch.setattr(Writer, "_populate_aside", populate_and_be_overtaken)
    with pytest.raises(playout.InputError, match="has just written"):
        playout.run("pig", trials=5, out="out")
    assert rows_of("out").height == 50
    assert playout.verify("out").ok


def test_a_run_outlasts_a_reader_that_holds_a_file_for_a_moment():
    playout.run("pig", trials=5, out="out")
    with open("out/manifest.json", "rb") as reader:
        threading.Timer(0.5, reader.close).start()
        assert rows_of(playout.run("pig", trials=10, out="out").path).height == 10


@windows_only
def test_a_file_that_stays_open_is_named_and_no_row_is_lost(cli, monkeypatch):
    monkeypatch.setattr(disk, "READER_SECONDS", 0.1)
    cli("run pig -n 5 --out out")
    with open("out/summary.parquet", "rb"):
        errors = cli("run pig -n 10 --out out", 1).stderr
    assert "summary.parquet is read-only or open in another program" in errors
    assert rows_of("out").height == 10
    cli("run pig -n 10 --out out")
    assert playout.load("out").summary()["trials"][0] == 10


@pytest.mark.parametrize("number", signals.STOPS, ids=lambda number: number.name)
def test_each_request_to_stop_gives_a_command_that_resumes(cli, monkeypatch, number):
    run = coordinator.Coordinator.run
    with monkeypatch.context() as patch, pytest.raises(Interrupted) as stop:
        patch.setattr(
            coordinator.Coordinator,
            "run",
            lambda *arguments: signal.raise_signal(number) or run(*arguments),
        )
        playout.run("pig", {"bot": "timid,brave"}, trials=1000, out=Path("my runs", "pig"))
    resume = str(stop.value).splitlines()[-1]
    assert split(resume)[-2:] == ["--out", os.path.join("my runs", "pig")]
    cli(resume.removeprefix("playout "))
    assert rows_of("my runs/pig").height == 2000


def test_the_systems_shell_reads_a_printed_command_back():
    words = ["C:\\my models\\", "a,b", "x>1", "a&b", "it's", '["a b", "c&d"]', "", "2^3", "(1|2)"]
    Path("echo.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    line = command_line([sys.executable, "echo.py", *words])
    assert json.loads(subprocess.run(line, shell=True, capture_output=True).stdout) == words


@pytest.mark.parametrize("quote", [shlex.quote, quoted_for_windows])
@example(["C:\\my models\\", "a\\b", 'a\\\\"b', "it's", "", '""', "''"])
@given(st.lists(st.text("a♠ \n\\/'\",$")))
def test_a_command_from_either_system_is_read_back(quote, words):
    assert words_of(" ".join(map(quote, words))) == words


@pytest.mark.parametrize(
    ("played", "model"),
    [
        (r'C:\models\it.py:play "x=1,2" --cells runs\0\cells.parquet', r"C:\models\it.py:play"),
        ("'/my models/it.py:play' x=1,2 --cells runs/0/cells.parquet", "/my models/it.py:play"),
    ],
)
def test_shards_from_either_system_give_commands_for_this_one(played, model):
    for index in range(2):
        playout.run("pig", trials=10, seed=1, shard=(index, 2), out=str(index))
    command = f"playout run {played} --shard 0/2"
    tamper("0/manifest.json", lambda data: data.update(command=command))
    wanted = ["playout", "run", model, "x=1,2", "--cells"]
    merged = open_folder(playout.merge(["0", "1"], out="whole")).manifest
    assert split(merged.command) == [*wanted, os.path.join("whole", "cells.parquet")]
    tamper("0/manifest.json", lambda data: data["cells"][0].update(trials=20))
    with pytest.raises(playout.InputError, match="unfinished") as refusal:
        playout.merge(["0", "1"], out="other")
    assert split(str(refusal.value).partition("resume it with: ")[2])[:5] == wanted


def test_a_script_is_compiled_in_shards_that_are_merged_and_exported(cli, tmp_path):
    (tmp_path / "modèls").mkdir()
    model = f"{shutil.copy(ROOT / 'tests/models/homework.py', tmp_path / 'modèls')}:play"
    line = f"run '{model}' -n 2000 --seed 1 --mode compiled"
    done = shell(*split(line), "--shard", "0/2", "--out", Path("♠", "0"))
    assert done.returncode == 0, done.stderr
    cli(f"{line} --shard 1/2 --out {Path('♠', '1')}")
    # Patterns are left to the program on Windows.
    shards = ["♠\\*"] if WINDOWS else Path("♠").iterdir()
    done = shell("merge", *shards, "--out", "♥")
    assert done.returncode == 0, done.stderr
    single = playout.run(model, trials=2000, seed=1, mode="python")
    assert rows_of("♥").equals(rows_of(single.path))
    assert split(open_folder("♥").manifest.command)[2] == os.path.join("modèls", "homework.py:play")
    for name, read in (("rows.csv", pl.read_csv), ("rows.parquet", pl.read_parquet)):
        cli(f"export ♥ --out {name}")
        assert read(name).drop("fingerprint", "commit").rows() == [
            ("♥", *row) for row in rows_of("♥").rows()
        ]


def test_a_python_model_at_a_full_path_plays_on_two_workers_and_prints_any_text(write, tmp_path):
    (tmp_path / "my modèls").mkdir()
    model = """
        import random, sys
        def low(): return 1
        def play(bonus=low):
            sys.stdout.write("♠")
            return {"suit": random.choice("♠♥"), "bytes": random.choice(b"\\n\\r\\x1a") + bonus()}
    """
    path = tmp_path / write("my modèls/game.py", model)
    options = "-n", 3000, "--seed", 1, "--mode", "python", "--format", "csv"
    done = shell("run", f"{path}:play", f"bonus={path}:low", *options, "-j", 2, "--out", "two")
    assert done.returncode == 0, done.stderr
    assert "suit:♠" in done.stdout
    alone = playout.run(f"{path}:play", trials=3000, seed=1, mode="python", jobs=1)
    assert (
        rows_of("two").select("suit", "bytes").equals(rows_of(alone.path).select("suit", "bytes"))
    )
    assert set(rows_of("two")["bytes"]) == {11, 14, 27}
    assert playout.verify("two", code=f"{path}:play").recomputed


def test_the_compilers_heap_starts_small_and_grows_for_a_trial_that_needs_it(write, monkeypatch):
    sizes, grow = [], machine.Machine._grow
    monkeypatch.setattr(machine, "_local", threading.local())
    monkeypatch.setattr(
        machine.Machine, "_grow", lambda self: sizes.append(self._heap.nbytes) or grow(self)
    )
    write("big.py", "def play(rng, size=1):\n    return sum([rng.die(6)] * size * rng.die(2))")
    request = {"trials": 8, "seed": 1, "jobs": 1}
    playout.run("big.py:play", mode="compiled", **request)
    assert sizes == []
    compiled, plain = (
        playout.run("big.py:play", {"size": 600_000}, mode=mode, **request)
        for mode in ("compiled", "python")
    )
    assert set(sizes) == {8 << 20}
    assert not compiled.warnings  # which would tell of trials that were handed over
    assert rows_of(compiled.path).equals(rows_of(plain.path))
