"""What differs between Windows and POSIX. Nearly all of it is checked on both."""

import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import playout
from playout.compiler.backend import machine
from playout.engine import coordinator
from playout.errors import Interrupted
from playout.results.store.writer import Writer
from playout.support import disk, signals
from playout.support.shell import command_line
from tests.support import WINDOWS, rows_of, shell, split, start, wait_until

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
            lambda *given: signal.raise_signal(number) or run(*given),
        )
        playout.run("pig", {"bot": "timid,brave"}, trials=1000, out=Path("my runs", "pig"))
    resume = str(stop.value).splitlines()[-1]
    assert split(resume)[-2:] == ["--out", os.path.join("my runs", "pig")]
    cli(resume.removeprefix("playout "))
    assert rows_of("my runs/pig").height == 2000


def test_the_systems_shell_reads_a_printed_command_back():
    given = ["C:\\my models\\", "a,b", "x>1", "a&b", "it's", '["a b", "c&d"]', "", "2^3", "(1|2)"]
    Path("echo.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    line = command_line([sys.executable, "echo.py", *given])
    assert json.loads(subprocess.run(line, shell=True, capture_output=True).stdout) == given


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
