"""Dask as people run it, against real clusters on loopback."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import distributed
import pytest

import playout
from playout.engine import worker
from playout.engine.backends.choice import choose
from playout.engine.execution import execute
from playout.engine.plan import Plan
from playout.engine.request import build_request
from playout.inputs.files import Files
from tests.support import HOG, posix_only, rows_of, start, wait_until

LOOPBACK = {
    "host": "127.0.0.1",
    "threads_per_worker": 1,
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
}
IN_THREADS = {"processes": False, "protocol": "tcp", **LOOPBACK}  # such workers start at once
ENDLESS = {"trials": "100B", "seed": 1, "time_limit": 120}


@pytest.fixture(scope="module")
def single(tmp_path_factory):
    """One worker process with one thread, which may die once with a task; and the file."""
    file = tmp_path_factory.mktemp("dask") / "scheduler.json"
    options = LOOPBACK["scheduler_kwargs"] | {"scheduler_file": str(file), "allowed_failures": 1}
    with distributed.LocalCluster(n_workers=1, **LOOPBACK | {"scheduler_kwargs": options}) as made:
        yield made, file


@pytest.fixture
def empty():
    with distributed.LocalCluster(n_workers=0, **IN_THREADS) as made:
        made.scheduler.get_task_stream()  # which starts the record
        yield made


@pytest.fixture
def until(monkeypatch):
    """Make the next run end once a condition holds, as at a time limit. Its tasks are small."""

    def end_when(condition):
        def is_empty(plan):
            if not condition():
                return False
            monkeypatch.setattr(Plan, "is_empty", usual)
            return True

        usual = Plan.is_empty
        monkeypatch.setattr("playout.engine.plan.TASK_SECONDS", 0.002)
        monkeypatch.setattr(Plan, "is_empty", property(is_empty))

    return end_when


def players(cluster):
    """The workers that have played a task."""
    return {each["worker"] for each in cluster.scheduler.get_task_stream()}


def in_background(function):
    threading.Thread(target=function, daemon=True).start()


def assert_rows_are_the_local_ones(run, experiment="pig"):
    rows = rows_of(run.path)
    assert rows.equals(rows_of(playout.run(experiment, trials=rows.height, seed=1).path))


def test_a_cluster_is_named_in_any_way_and_left_open(single):
    cluster, file = single
    with distributed.Client(cluster) as client:
        mine = client.submit(abs, -1)
        for scheduler in (client, cluster, file, str(file), cluster.scheduler_address):
            with distributed.get_task_stream(client) as stream:
                run = playout.run("pig", trials=2000, seed=1, scheduler=scheduler)
            assert any(task["key"].startswith("playout") for task in stream.data)
            assert_rows_are_the_local_ones(run)
        assert distributed.default_client() is client
        assert (mine.result(), client.submit(abs, -2).result()) == (1, 2)
    wait_until(lambda: not cluster.scheduler.tasks)


def test_a_single_worker_thread_plays_every_trial(single, write):
    write("where.py", "import os\ndef where(rng): return os.getppid()")
    run = playout.run("where.py:where", trials=50, mode="python", scheduler=single[0])
    (nanny,) = single[0].workers.values()
    assert set(rows_of(run.path)[:, -1]) == {nanny.pid} != {os.getpid()}


def test_the_command_line_takes_a_scheduler_file_and_resumes_with_it(single, cli, caplog):
    options = f"--scheduler {single[1]} --worker-timeout 7200s"
    cli(f"run pig -n 1B --time-limit 0.1 {options}")
    assert f" {options}\n" in caplog.text


def test_a_study_plays_on_a_cluster(empty, cli, write):
    empty.scale(1)
    write("study.toml", 'step = [{ run = "pig", trials = 100 }]')
    cli(f"study study.toml --scheduler {empty.scheduler_address} --worker-timeout 1m")
    assert players(empty)


def test_a_cluster_without_a_network_is_reached(monkeypatch):
    monkeypatch.setattr("distributed.comm.inproc.global_manager._ip", "127.0.0.1")
    options = IN_THREADS | {"protocol": "inproc", "host": None}
    with distributed.LocalCluster(n_workers=0, **options) as cluster:
        cluster.new_spec["options"]["dashboard_address"] = "127.0.0.1:0"  # of its health page
        cluster.scale(1)
        run = playout.run(HOG, trials=2000, seed=1, scheduler=cluster)
    assert_rows_are_the_local_ones(run, HOG)


@pytest.mark.skipif(not shutil.which("openssl"), reason="it makes the certificate")
def test_a_client_or_a_cluster_brings_its_tls_settings():
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key -out cert"
    subprocess.run(command.split(), check=True, capture_output=True)
    files = {
        f"tls_{role}_{file}": file
        for role in ("client", "scheduler", "worker")
        for file in ("key", "cert")
    }
    security = distributed.Security(require_encryption=True, tls_ca_file="cert", **files)
    options = IN_THREADS | {"protocol": "tls", "security": security}
    with (
        distributed.LocalCluster(n_workers=1, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        for scheduler in (client, cluster):
            run = playout.run("pig", trials=100, seed=1, scheduler=scheduler)
            assert_rows_are_the_local_ones(run)


def test_a_scheduler_file_that_is_still_being_written_is_awaited(single, caplog):
    def write_slowly():
        wait_until(lambda: "for the scheduler file late.json" in caplog.text)
        for length in (0, 10, None):
            late.write_text(single[1].read_text()[:length])
            time.sleep(0.15)

    late = Path("late.json").absolute()
    in_background(write_slowly)
    assert_rows_are_the_local_ones(playout.run("pig", trials=100, seed=1, scheduler="late.json"))


def test_the_first_worker_is_awaited_and_later_ones_are_kept_busy(
    empty, until, caplog, monkeypatch
):
    def grow():
        wait_until(lambda: "Waiting up to 60 s for a Dask worker." in caplog.text)
        empty.scale(1)
        wait_until(lambda: playing)
        empty.scale(8)  # more than the tasks that a plan for one worker has under way

    def work_once_all_do(*arguments):
        playing.add(distributed.get_worker().address)
        wait_until(lambda: len(playing) == 8)
        return work(*arguments)

    playing, work = set(), worker.work
    monkeypatch.setattr(worker, "work", work_once_all_do)
    until(lambda: len(players(empty)) == 8)
    in_background(grow)
    run = playout.run("pig", **ENDLESS, scheduler=empty, worker_timeout="1m")
    (timing,) = json.loads((run.path / "manifest.json").read_text())["timings"]
    assert (timing["jobs"], len(playing)) == (8, 8)
    monkeypatch.setattr(worker, "work", work)
    assert_rows_are_the_local_ones(run)


def test_a_cluster_adapts_from_zero_to_its_maximum_and_back(empty, until):
    empty.adapt(minimum=0, maximum=3, interval="100ms")
    until(lambda: len(players(empty)) >= 3)
    run = playout.run("pig", **ENDLESS, scheduler=empty)
    assert len(players(empty)) >= 3
    assert_rows_are_the_local_ones(run)
    wait_until(lambda: not empty.scheduler.workers)


def test_a_later_worker_without_playout_is_refused(empty, write):
    def join():
        wait_until(lambda: players(empty))
        command = f"-m dask worker {empty.scheduler_address} --host 127.0.0.1 --nthreads 1"
        options = "--no-nanny --no-dashboard --dashboard-address 127.0.0.1:0"
        # Its working folder comes first on its path.
        joined.append(subprocess.Popen([sys.executable, *f"{command} {options}".split()], cwd=home))

    (home := Path("bare").absolute()).mkdir()
    write("bare/playout.py", "raise ModuleNotFoundError('playout')")
    joined = []
    empty.scale(1)
    in_background(join)
    try:
        with pytest.raises(playout.PlayoutError, match=r"revision \(none installed\)"):
            playout.run("pig", **ENDLESS, summary_only=True, scheduler=empty)
    finally:
        for process in joined:
            process.kill()
            process.wait()


def test_a_run_outlasts_a_spell_without_workers(empty, until, caplog):
    def replace_the_worker():
        wait_until(lambda: players(empty))
        empty.scale(0)
        wait_until(lambda: "No worker is left. Waiting up to 30 s" in caplog.text)
        empty.scale(1)

    empty.scale(1)
    empty.wait_for_workers(1)
    until(lambda: len(players(empty)) == 2)
    in_background(replace_the_worker)
    playout.run("pig", **ENDLESS, scheduler=empty)
    assert len(players(empty)) == 2


def test_workers_that_never_come_back_end_the_run_resumably(empty):
    def remove_the_worker():
        wait_until(lambda: players(empty))
        empty.scale(0)

    empty.scale(1)
    empty.wait_for_workers(1)
    in_background(remove_the_worker)
    with pytest.raises(playout.PlayoutError, match=r"no workers for 0\.2 s\. The work in hand"):
        playout.run("pig", **ENDLESS, out="out", scheduler=empty, worker_timeout=0.2)
    assert playout.load("out").is_partial


def test_no_worker_in_the_time_allowed_is_said_and_nothing_is_written(empty, cli, caplog):
    line = f"run pig --out out --scheduler {empty.scheduler_address} --worker-timeout 0.3s"
    errors = cli(line, 1).stderr
    assert "Waiting up to 0.3 s for a Dask worker." in caplog.text
    assert "no workers for 0.3 s. Allow longer with --worker-timeout" in errors
    assert not Path("out").exists()


@posix_only("SIGINT to send")
def test_ctrl_c_ends_the_wait_and_withdraws_the_request(empty):
    options = "--scheduler", empty.scheduler_address, "--worker-timeout", "1h"
    process = start("run", "pig", "--out", "out", *options)
    try:
        assert "Waiting up to 3600 s for a Dask worker.\n" in process.stderr
        wait_until(lambda: empty.scheduler.tasks)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=120)[1] == "Interrupted.\n"
    finally:
        process.kill()
    assert process.returncode == 130
    assert not Path("out").exists()
    wait_until(lambda: not empty.scheduler.tasks)


def test_one_entered_back_end_serves_many_runs():
    class KeptOpen:
        def __getattr__(self, name):
            return getattr(backend, name)

        def __enter__(self):
            return self

        def __exit__(self, *exception):
            pass

    with choose("dask", 1, None) as backend:
        for name in "abc":
            request = build_request(Files(), "pig", out=name, trials=2000, seed=1)
            run = execute(request, KeptOpen(), time_limit=120)
            assert not run.is_partial
            assert_rows_are_the_local_ones(run)


def test_what_names_no_scheduler_is_refused(single, write):
    closed = distributed.Client(single[0], set_as_default=False)
    closed.close()
    with distributed.LocalCluster(n_workers=0, **IN_THREADS) as closed_cluster:
        pass
    for options, message in (
        ({"scheduler": closed}, "This Client is closed"),
        ({"scheduler": closed_cluster}, "This LocalCluster is closed"),
        ({"scheduler": 8786}, "must be an address, a scheduler file"),
        ({"scheduler": distributed.Client}, "must be an address, a scheduler file"),
        ({"backend": single[0]}, "as `scheduler`"),
        ({"scheduler": single[0], "backend": "loky"}, "needs --backend dask"),
        ({"scheduler": single[0], "worker_timeout": "soon"}, "must be a time"),
        ({"worker_timeout": 5}, "is for Dask's workers"),
        ({"scheduler": "absent.json", "worker_timeout": 0.1}, "absent.json cannot be read"),
        ({"scheduler": ".", "worker_timeout": "1h"}, "cannot be read"),
        ({"scheduler": write("odd.json", "[]"), "worker_timeout": "1h"}, "holds no address"),
    ):
        with pytest.raises(playout.PlayoutError, match=message):
            playout.run("pig", out="out", **options)
    assert not Path("out").exists()


@pytest.mark.slow
def test_a_trial_that_kills_each_restarted_worker_ends_the_run(single, write, cli):
    write(
        "fatal.py",
        f"""
        import os
        def fatal(rng, kind: int = 0):
            if kind == 1 and os.getppid() != {os.getpid()}:
                os.kill(os.getppid(), 9)
            return rng.die(6)
        """,
    )
    line = f"run fatal.py:fatal kind=0..3 --mode python -n 200 --out out --scheduler {single[1]}"
    last = cli(line, 1).stderr.splitlines()[-1]
    assert last.startswith("Error: Dask workers crashed 2 times with one task")
    assert " of cell 1. " in last or " of cell 0. " in last  # a task may hold both
    assert playout.load("out").is_partial
    assert_rows_are_the_local_ones(playout.run("pig", trials=100, seed=1, scheduler=single[0]))
