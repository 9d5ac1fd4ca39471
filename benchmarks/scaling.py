"""The two serial shares of a run, each of which bounds the cores that it can use."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.harness import Result

SECONDS = 6
_SWEEP = "risk attackers=2..101 defenders=1..1000"
WORKLOADS = {
    "Pig with rows": "pig -n 100B",
    "Pig, `--summary-only`": "pig -n 100B --summary-only",
    "Risk, cells of 100,000 trials": "risk attackers=2..101 defenders=1..100 -n 100k",
    "Risk, cells of 1,000 trials": f"{_SWEEP} -n 1000",
    "warehouse with rows": "warehouse -n 100B",
}
# A small machine never stalls, so it is told that it has. The line says when its process is ready.
_SPREAD = """
import os
from playout.cli import main
from playout.engine.backends import spreading
spreading.FEW_CORES, spreading.WATCH_SECONDS, spreading.WORTHWHILE_SECONDS = 0, 0.01, 0
spreading.is_stalled = lambda *_: True
spread = spreading.Spreading._spread
spreading.Spreading._spread = lambda *a: (spread(*a), os.write(1, b"spread\\n"))
main()
"""


def _arguments(workload: str, scratch: str) -> list[str]:
    return ["run", *workload.split(), "-j", "1", "--seed", "1", "--out", f"{scratch}/run"]


def _worker_samples(workload: str, *options: str) -> int:
    """How often py-spy finds the worker at work, in a run of fixed length."""
    with tempfile.TemporaryDirectory() as scratch:
        spy = [Path(sys.executable).with_name("py-spy"), "record", "--nonblocking", *options]
        output = ["--rate", "400", "--format", "raw", "--output", f"{scratch}/stacks"]
        run = [sys.executable, "-m", "playout", *_arguments(workload, scratch)]
        # py-spy's exit code is no guide: it may fail to wait for a child that has ended.
        subprocess.run(
            [*spy, *output, "--", *run, "--time-limit", f"{SECONDS}s"], capture_output=True
        )
        stacks = Path(scratch, "stacks").read_text(encoding="utf-8").splitlines()
    return sum(int(stack.rsplit(" ", 1)[1]) for stack in stacks if ";work (" in stack)


def _clocks(coordinator: psutil.Process) -> Any:
    """Processor seconds of the main thread, of its process outside the system, and of workers."""
    main = coordinator.threads()[0]
    workers = sum(sum(child.cpu_times()[:2]) for child in coordinator.children())
    return np.array([main.user_time + main.system_time, coordinator.cpu_times().user, workers])


def _shares_once_spread(workload: str) -> tuple[float, float]:
    """The coordinator's thread, and all that may need its GIL, each over the worker process."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-c", _SPREAD, *_arguments(workload, scratch)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
            try:
                assert run.stdout and run.stdout.readline() == b"spread\n"
                time.sleep(1)  # for the thread's last task
                before = _clocks(psutil.Process(run.pid))
                time.sleep(SECONDS)
                assert run.poll() is None, f"{workload} ended too soon to be measured"
                thread, process, workers = _clocks(psutil.Process(run.pid)) - before
            finally:
                run.terminate()
    return thread / workers, process / workers


def gil_share() -> Iterator[Result]:
    for name, workload in WORKLOADS.items():
        share = _worker_samples(workload, "--gil") / _worker_samples(workload)
        yield Result(f"{name}: a worker thread holds the GIL", f"{share:.1%}")


def coordinator_share() -> Iterator[Result]:
    for name, workload in WORKLOADS.items():
        thread, process = _shares_once_spread(workload)
        yield Result(f"{name}, spread: the coordinator's thread", f"{thread:.1%}")
        yield Result("The same: its whole process, without system time", f"{process:.1%}")


SUITES = (gil_share, coordinator_share)
