"""Kills, signals and failing disks."""

import errno
import itertools
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
import pytest

import playout
from playout.engine import coordinator, worker
from playout.results.store import parts
from playout.support import disk
from tests.support import WINDOWS, posix_only, rows_of, start, wait_until, with_trials, words

KILLS = int(os.environ.get("PLAYOUT_KILLS", "2"))
KILLED = 1 if WINDOWS else -signal.SIGKILL
SWEEP = "bot=timid,brave"
HASTY = """
from playout.cli import main
from playout.engine import coordinator, plan
coordinator.COMMIT_SECONDS = coordinator.FIRST_COMMIT_SECONDS = plan.TASK_SECONDS = 0.01
main()
"""


def assert_prefix_of(clean, path):
    """What an ordinary reader finds is a gap-free start of each cell, and Playout opens it too."""
    rows = rows_of(path)
    counts = dict(rows["cell"].value_counts().rows())
    assert rows.equals(
        clean.filter(pl.col("trial") < pl.col("cell").replace_strict(counts, default=0))
    )
    assert playout.load(path).trials().collect().height <= rows.height


def count_parts():
    return len(list(Path("out/trials.parquet").glob("part-*")))


def test_kill_9_at_random_moments():
    arguments = ["run", "pig", SWEEP, "-n", "3M", "--seed", "1", "--out", "out"]
    clean = rows_of(playout.run("pig", words(SWEEP), trials="3M", seed=1).path)
    rng, kills = random.Random(1), 0
    while kills < KILLS:
        shutil.rmtree("out", ignore_errors=True)
        for _ in range(2):
            wanted = max(count_parts(), 1) + rng.randint(1, 3)  # the first part holds no rows
            process = subprocess.Popen(
                [sys.executable, "-c", HASTY, *arguments], stdout=subprocess.DEVNULL
            )
            wait_until(
                lambda process=process, wanted=wanted: (
                    process.poll() is not None or count_parts() >= wanted
                )
            )
            time.sleep(rng.uniform(0, 0.02))
            process.kill()
            assert process.wait() in (0, KILLED)
            kills += process.returncode == KILLED
            assert_prefix_of(clean, "out")
        playout.run("pig", words(SWEEP), trials="3M", out="out")
        assert rows_of("out").equals(clean)
        assert playout.verify("out").ok


class Crash(BaseException):
    """Nothing catches it, and after it nothing more is written."""


@pytest.mark.parametrize("out_exists", [False, True])
@pytest.mark.parametrize(
    "failure", [Crash(), OSError(errno.ENOSPC, "No space left on device")], ids=["crash", "full"]
)
def test_a_fault_at_each_step_of_writing(monkeypatch, failure, out_exists):
    monkeypatch.setattr(parts, "ROW_GROUP", 64)
    monkeypatch.setattr(coordinator, "FIRST_COMMIT_SECONDS", 0)
    request = {"parameters": words(SWEEP), "trials": 300, "seed": 1, "jobs": 1}
    clean = playout.run("pig", **request)
    rows, steps_with_a_run = rows_of(clean.path), 0
    for step in itertools.count():
        calls, out = itertools.count(), Path(f"out{step}")
        if out_exists:
            out.mkdir()

        def failing(real, step=step, calls=calls):
            def call(*arguments):
                if next(calls) >= step:
                    if real is WRITE:  # a write that stops halfway
                        arguments[0].write_bytes(arguments[1][: len(arguments[1]) // 2])
                    raise failure
                return real(*arguments)

            return call

        with monkeypatch.context() as patch:
            for owner, name in (
                (os, "replace"),
                (os, "rename"),
                (os, "fsync"),
                (disk, "write_synced"),
            ):
                patch.setattr(owner, name, failing(getattr(owner, name)))
            try:
                playout.run("pig", **request, out=out)
                break
            except (Crash, playout.PlayoutError) as error:
                assert isinstance(error, Crash) or "No space left" in str(error)
        if (out / "manifest.json").exists():
            assert_prefix_of(rows, out)
            steps_with_a_run += 1
        assert playout.run("pig", **request, out=out).summary().equals(clean.summary())
        assert rows_of(out).equals(rows)
        assert playout.load(out).stop_reason == "trials"
        if out_exists and steps_with_a_run == 3:
            break  # once the run is there, the steps are those of a new folder
    assert step > (15 if out_exists else 30)


WRITE = disk.write_synced


@posix_only("way to sync a folder")
def test_every_file_is_synced_before_it_is_renamed_and_parts_before_the_ledger(monkeypatch):
    synced, renamed = set(), []
    fsync, replace = os.fsync, os.replace
    monkeypatch.setattr(os, "fsync", lambda fd: synced.add(os.fstat(fd).st_ino) or fsync(fd))

    def checked_replace(source, target):
        synced.remove(os.stat(source).st_ino)
        renamed.append(Path(target).name)
        replace(source, target)

    monkeypatch.setattr(os, "replace", checked_replace)
    playout.run("pig", trials=100)
    assert renamed[-4:] == [
        "part-000001.parquet",
        "ledger.json",
        "summary.parquet",
        "manifest.json",
    ]


def test_a_folder_that_cannot_be_written_gives_one_line(cli, monkeypatch):
    cli("run pig -n 10 --out out")

    def refuse(path, *pieces):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(disk, "write_synced", refuse)
    (line,) = cli("run pig -n 20 --out out", 1).stderr.splitlines()
    assert "Could not write to out: Read-only file system" in line
    cli("run pig -n 10 --out out")


def interrupt(process, number):
    """The run would go on for hours, so that it ends at all shows that it heeds the signal."""
    os.killpg(process.pid, number)
    try:
        _, errors = process.communicate(timeout=120)
    finally:
        process.kill()
    assert process.returncode == 130
    assert "Traceback" not in errors
    return errors.splitlines()[-1]


@posix_only("killpg")
@pytest.mark.parametrize(
    ("number", "backend"),
    [
        (signal.SIGINT, "threads"),
        (signal.SIGTERM, "threads"),
        (signal.SIGINT, "loky"),
        pytest.param(signal.SIGINT, "dask", marks=pytest.mark.slow),
    ],
)
def test_a_signal_keeps_the_work_and_says_how_to_resume(cli, number, backend):
    process = start(
        *f"run warehouse -n 1B -j 2 --out out --backend {backend}".split(), start_new_session=True
    )
    wait_until(lambda: Path("out").exists() and playout.load("out").summary()["trials"][0])
    assert "partial" in cli("summary out").stdout
    assert "partial" in cli("summary out --format json").stderr
    committed = rows_of("out").height
    resume = interrupt(process, number)
    assert playout.load("out").stop_reason == "interrupted"
    kept = rows_of("out").height
    assert kept >= committed
    cli(with_trials(resume.removeprefix("playout "), kept + 10))
    assert rows_of("out")["trial"].to_list() == list(range(kept + 10))


@posix_only("killpg")
@pytest.mark.parametrize("experiment", ["reversi player=strong:20", "endless.py:game"])
@pytest.mark.slow
def test_ctrl_c_stops_a_trial_that_will_not_end(write, experiment):
    write("endless.py", "def game(rng) -> int:\n    while rng.random() < 2: pass\n    return 1")
    process = start("run", *experiment.split(), "--out", "out", start_new_session=True)
    wait_until(Path("out").exists)
    time.sleep(0.5)
    assert rows_of("out").columns[:2] == ["cell", "trial"]
    assert interrupt(process, signal.SIGINT).startswith("playout run")


def test_a_deep_search_lets_go_of_its_cores_at_a_time_limit(monkeypatch, time_runs_out):
    work, begun, ended = worker.work, [], []

    def counted_work(*arguments):
        begun.append(time.perf_counter())
        outcome = work(*arguments)
        ended.append(True)
        return outcome

    monkeypatch.setattr(worker, "work", counted_work)
    time_runs_out(lambda: begun and time.perf_counter() > begun[0] + 0.1)
    run = playout.run("reversi", {"player": "strong:20"}, time_limit=120)
    assert (run.stop_reason, run.is_partial) == ("time-limit", True)
    wait_until(lambda: len(ended) == len(begun) > 0)  # a game at this depth would take hours
