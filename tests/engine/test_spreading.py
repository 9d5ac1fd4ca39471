"""The default back end. Few machines have the cores to stall it, so these tests pretend to."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import joblib
import psutil
import pytest

import playout
from playout.engine import worker
from playout.engine.backends import remote, spreading
from playout.engine.backends.choice import choose
from playout.engine.backends.spreading import Spreading, Usage, is_stalled
from tests.support import HOG, close_idle_interpreters, posix_only, rows_of, wait_until


def backend_of(run):
    return json.loads((run.path / "manifest.json").read_text())["timings"][-1]["backend"]


def processes(parent=None):
    found = []
    for child in psutil.Process(parent).children():
        try:
            found += [child] if "LokyProcess" in " ".join(child.cmdline()) else []
        except psutil.NoSuchProcess:
            continue
    return found


@pytest.fixture
def stalled(monkeypatch):
    """Six cores, on which this process's threads mostly wait, as they would for the GIL."""
    work = worker.work
    monkeypatch.setattr(joblib, "cpu_count", lambda: 6)
    monkeypatch.setattr(worker, "work", lambda *a: time.sleep(0.1) or work(*a))
    monkeypatch.setattr(spreading, "idle_cores", lambda: 5)
    monkeypatch.setattr(spreading, "WATCH_SECONDS", 0.2)


@pytest.fixture
def spread(monkeypatch, tmp_path):
    """Two processes, which threads wait for so that they get tasks of a short run."""
    work, spread_out, done = worker.work, Spreading._spread, []

    def spread_and_tell(*arguments):
        try:
            spread_out(*arguments)
        finally:
            done.append(True)

    monkeypatch.setattr(joblib, "cpu_count", lambda: 6)
    monkeypatch.setattr(worker, "work", lambda *a: (wait_until(lambda: done), work(*a))[1])
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(Spreading, "_spread", spread_and_tell)
    monkeypatch.setattr(spreading, "is_stalled", lambda *_: True)
    monkeypatch.setattr(spreading, "affordable_processes", lambda: 2)
    monkeypatch.setattr(spreading, "WATCH_SECONDS", 0.01)
    monkeypatch.setattr(spreading, "WORTHWHILE_SECONDS", -1)


def both_ways(experiment, parameters, trials):
    there, here = (
        playout.run(experiment, parameters, trials=trials, seed=1, backend=backend)
        for backend in (None, "threads")
    )
    assert rows_of(there.path).equals(rows_of(here.path))
    assert there.summary().equals(here.summary())
    assert backend_of(here) == "threads"
    assert not processes()
    close_idle_interpreters()
    assert not list(Path(tempfile.gettempdir()).glob("playout-*"))
    return there


@pytest.mark.parametrize(
    ("load", "expected"),
    [
        (Usage(in_tasks=64, computing=9, idle=54), True),
        (Usage(in_tasks=64, computing=61, idle=2), False),
        (Usage(in_tasks=64, computing=30, idle=0), False),  # another program has the cores
        (Usage(in_tasks=9, computing=8.5, idle=55), False),  # the disk holds the threads back
        (Usage(in_tasks=256, computing=63, idle=64), False),  # more jobs than the cores allowed
    ],
)
def test_a_stall_is_threads_waiting_beside_idle_cores(load, expected):
    assert is_stalled(64, load) == expected


def test_a_run_whose_threads_stall_spreads(stalled, monkeypatch, time_runs_out):
    calls = []
    monkeypatch.setattr(Spreading, "_spread", lambda *_: calls.append(1))
    time_runs_out(lambda: calls)
    playout.run("pig", trials="1000B", time_limit=120, summary_only=True)
    assert calls == [1]


def test_only_a_compiled_run_on_many_cores_is_watched_for_a_stall(monkeypatch):
    watched = []
    monkeypatch.setattr(joblib, "cpu_count", lambda: 6)
    monkeypatch.setattr(Spreading, "_watch", lambda self, *_: watched.append(self.jobs))
    playout.run("pig", trials=10, backend="threads", jobs=5)
    playout.run("pig", trials=10, jobs=4)
    playout.run(HOG, trials=10, mode="python", jobs=5)
    playout.run("pig", trials=10, jobs=6)
    wait_until(lambda: 6 in watched)
    assert watched == [6]


@pytest.mark.parametrize(("share", "spreads"), [(0.9, False), (1.1, True)])
def test_a_stalled_run_spreads_only_if_enough_of_it_is_left(monkeypatch, share, spreads):
    def stall_at_the_last_look(*_):
        plan.is_closed = True
        return True

    backend, calls = Spreading(6), []
    backlog = share * spreading.WORTHWHILE_SECONDS * backend.jobs
    plan = SimpleNamespace(is_closed=False, backlog_seconds=backlog)
    monkeypatch.setattr(spreading, "WATCH_SECONDS", 0.01)
    monkeypatch.setattr(spreading, "is_stalled", stall_at_the_last_look)
    monkeypatch.setattr(Spreading, "_spread", lambda *_: calls.append(1))
    backend._watch(plan, None, {})
    assert bool(calls) == spreads


@pytest.mark.parametrize(
    ("experiment", "parameters"), [("pig", {"bot": ["timid", "optimal"]}), (HOG, {"dice": [2, 3]})]
)
@pytest.mark.usefixtures("compiled_at_once")
def test_spreading_keeps_the_rows_and_leaves_no_process(spread, caplog, experiment, parameters):
    assert backend_of(both_ways(experiment, parameters, 200_000)) == "loky"
    assert "failed" not in caplog.text


def test_threads_take_over_from_a_killed_process(spread, monkeypatch, caplog):
    pack, calls = remote.pack, iter(range(10**9))

    def pack_and_kill(*arguments):
        if next(calls) == 1:  # the first task after the rehearsal
            processes()[0].kill()
            wait_until(lambda: not processes())  # loky has noticed, and ended the other
        return pack(*arguments)

    monkeypatch.setattr(remote, "pack", pack_and_kill)
    both_ways("pig", {}, 1_000_000)
    assert caplog.text.count("Threads play on") == 1


def test_threads_play_on_if_tasks_cannot_be_sent(spread, monkeypatch, caplog):
    monkeypatch.setattr(remote, "pack", lambda *_: 1 / 0)
    assert backend_of(both_ways("pig", {}, 100_000)) == "threads"
    assert "failed (ZeroDivisionError)" in caplog.text


def test_no_process_starts_without_the_memory_for_it(spread, monkeypatch):
    monkeypatch.setattr(spreading, "affordable_processes", lambda: 0)
    assert backend_of(both_ways("pig", {}, 100_000)) == "threads"


def test_only_the_default_spreads_and_a_resume_command_keeps_the_choice():
    assert choose(None, 2, None).words() == []
    assert choose("threads", 2, None).words() == ["--backend", "threads"]


@posix_only("killpg")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_signal_while_processes_start_leaves_no_traceback_and_no_process(
    name, monkeypatch, tmp_path
):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    script = (
        "from playout.cli import main; from playout.engine.backends import spreading as s\n"
        "s.FEW_CORES, s.WATCH_SECONDS, s.is_stalled = 0, 0.1, lambda *_: True\n"
        "main()"
    )
    command = [sys.executable, "-c", script, "run", "pig", "-n", "100B", "-j", "1", "--out", "out"]
    with subprocess.Popen(
        [*command, "--summary-only"], stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as run:
        try:
            wait_until(lambda: processes(run.pid))
            (child,) = processes(run.pid)
            time.sleep(0.3)
            (os.killpg if name == "SIGINT" else os.kill)(run.pid, getattr(signal, name))
            run.wait(120)
            errors = run.stderr.read()
        finally:
            run.kill()
    assert "Traceback" not in errors
    assert ("Resume with" in errors) == (name == "SIGINT")
    wait_until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
