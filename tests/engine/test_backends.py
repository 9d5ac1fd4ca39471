import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import joblib
import psutil
import pytest

import playout
from playout.engine.backends import remote
from playout.engine.backends.choice import choose
from tests.support import HOG, rows_of, start, wait_until, words

# A trial's parent process is the worker that plays it, or else the test itself.
KILLS_ONE_WORKER = """
import os
def play(rng):
    if os.getppid() != {test}:
        try:
            os.mkdir({mark!r})
        except FileExistsError:
            pass
        else:
            os.kill(os.getppid(), 9)
    return rng.die(6)
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers on loopback, in a folder of their own."""
    import distributed

    (home := tmp_path / "elsewhere").mkdir()
    port = free_port()
    address, local = (
        f"tcp://127.0.0.1:{port}",
        ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"],
    )

    def launch(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *local]
        patience = {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1"}  # it has two workers
        return subprocess.Popen(
            command, cwd=home, stderr=subprocess.DEVNULL, env=os.environ | patience
        )

    processes = [launch("scheduler", "--port", str(port))]
    processes += [launch("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        with distributed.Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def has_rows():
    return Path("out").exists() and rows_of("out").height > 0


def assert_survives_a_killed_worker(**where):
    """The first worker to play a trial dies of it, and so with a task in hand."""
    mark = Path("killed").absolute()
    Path("once.py").write_text(KILLS_ONE_WORKER.format(test=os.getpid(), mark=str(mark)), "utf-8")
    request = {"trials": 500, "seed": 1, "mode": "python"}
    undisturbed = playout.run("once.py:play", **request, jobs=1)
    assert not mark.exists()
    run = playout.run("once.py:play", **request, **where, allow_writes=True)
    assert mark.exists()
    assert rows_of(run.path).equals(rows_of(undisturbed.path))


@pytest.mark.parametrize(
    ("experiment", "parameters"),
    [("pig-duel", "player=optimal,timid opponent=hold:20"), (HOG, "dice=2,3")],
)
@pytest.mark.usefixtures("compiled_at_once")
def test_all_back_ends_give_the_same_rows(experiment, parameters):
    runs = [
        playout.run(experiment, words(parameters), trials=300_000, seed=1, jobs=2, backend=b)
        for b in ("threads", "loky", "dask")
    ]
    assert rows_of(runs[0].path).equals(rows_of(runs[1].path))
    assert rows_of(runs[0].path).equals(rows_of(runs[2].path))


@pytest.mark.usefixtures("compiled_at_once")
def test_a_cluster_needs_no_copy_of_the_users_files_and_refuses_another_revision(
    cluster, write, monkeypatch
):
    write(
        "cluster_rules.py",
        "from typing import NamedTuple\nclass Result(NamedTuple):\n    face: int\n"
        "def roll(rng): return rng.die(9)",
    )
    write(
        "game.py", "from cluster_rules import *\ndef game(rng) -> Result: return Result(roll(rng))"
    )
    write("judge.py", "def judge(board): return board[0].sum()")
    for experiment, parameters in (
        ("game.py:game", {}),
        ("reversi", {"player": "judge.py:judge:1"}),
    ):
        there, here = (
            playout.run(experiment, parameters, trials=500, seed=1, scheduler=a)
            for a in (cluster[0], None)
        )
        assert rows_of(there.path).equals(rows_of(here.path))
    monkeypatch.setattr(remote, "revision", lambda: "0.1")
    with pytest.raises(playout.PlayoutError, match=r"this run uses 0\.1"):
        playout.run("pig", scheduler=cluster[0], out="refused")
    assert not Path("refused").exists()


def test_a_worker_that_joins_later_is_checked_too():
    with pytest.raises(playout.PlayoutError, match="Install the same Playout"):
        remote.work("0.1", b"")


def test_a_killed_dask_worker_costs_a_retry(cluster):
    address, (_, *workers) = cluster
    assert_survives_a_killed_worker(scheduler=address)
    assert [worker.poll() for worker in workers].count(None) == 1


def test_a_trial_that_keeps_killing_its_dask_worker_is_named(cluster, write):
    address, (_, *workers) = cluster
    write(
        "fatal.py",
        "import os\ndef fatal(rng):\n"
        f"    if os.getppid() in {[worker.pid for worker in workers]}:\n"
        "        os.kill(os.getppid(), 9)\n"
        "    return rng.die(6)",
    )
    command = "run", "fatal.py:fatal", "--mode", "python", "-n", 1, "--out", "out"
    process = start(*command, "--scheduler", address)
    _, errors = process.communicate(timeout=120)
    assert process.returncode == 1
    assert "crashed 2 times with one task, last the one at tcp://127.0.0.1:" in errors
    assert "trials 0 to 0 of cell 0" in errors
    assert "Traceback" not in errors
    assert playout.load("out").is_partial


def test_a_lost_scheduler_leaves_a_resumable_run(cluster):
    address, (scheduler, *_) = cluster
    process = start("run", "warehouse", "-n", "1B", "--out", "out", "--scheduler", address)
    wait_until(has_rows)
    scheduler.kill()
    _, errors = process.communicate(timeout=120)
    assert process.returncode == 1
    assert "scheduler" in errors.splitlines()[-1]
    assert "Traceback" not in errors
    assert playout.verify("out").ok


def loky_workers(process):
    return [
        c for c in psutil.Process(process.pid).children() if "popen_loky" in " ".join(c.cmdline())
    ]


def test_a_killed_loky_worker_costs_a_retry():
    assert_survives_a_killed_worker(backend="loky", jobs=2)


def test_workers_do_not_outlive_a_killed_run():
    process = start("run", "warehouse", "-n", "1B", "--out", "out", "--backend", "loky", "-j", 2)
    wait_until(has_rows)
    workers = loky_workers(process)
    process.kill()
    process.wait()
    assert len(workers) == 2
    wait_until(
        lambda: not any(w.is_running() and w.status() != psutil.STATUS_ZOMBIE for w in workers)
    )


def test_loky_workers_end_with_a_run_even_if_they_are_idle():
    with choose("loky", 2, None) as backend:
        workers = {backend._pool._executor.submit(os.getpid).result() for _ in range(4)}
        assert all(map(psutil.pid_exists, workers))
    assert not any(map(psutil.pid_exists, workers))


def test_far_more_jobs_than_cores_start_only_a_few_threads():
    run = playout.run("pig", trials=100_000, jobs=4096)
    (timing,) = json.loads((run.path / "manifest.json").read_text())["timings"]
    assert (timing["trials"], timing["jobs"]) == (100_000, min(8 * joblib.cpu_count(), 4096))


def test_an_unreachable_scheduler_fails_clearly(cli, monkeypatch):
    monkeypatch.setattr("playout.engine.backends.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unlistening.getsockname()[1]}"
        assert (
            f"No Dask scheduler answers at {address}"
            in cli(f"run pig --scheduler {address} --out out", 1).stderr
        )
    assert not Path("out").exists()
