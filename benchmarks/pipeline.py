"""Whole commands: start-up, Parquet, scaling and memory."""

import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import playout
from benchmarks.baselines import pig
from benchmarks.harness import Contender, Result, at_least, at_most, in_turns, kernel, race, timed
from playout.engine import worker
from playout.engine.restore import Restored
from playout.experiments import catalogue
from playout.kernels.lane_type import AVX512
from playout.kernels.lanes import WIDTH
from playout.results.run import open_folder
from playout.results.store.ledger import Span
from playout.results.store.writer import Writer

MILLION = 1_000_000
_SCRATCH = tempfile.TemporaryDirectory()
OUT = Path(_SCRATCH.name, "run")
_SLOW_DISK = """
import time
from playout.cli import main
from playout.support import disk
write = disk.write_synced
disk.write_synced = lambda path, *data: (time.sleep(sum(map(len, data)) / 20e6), write(path, *data))
main()
"""


def python(*words: object, **environment: str) -> float:
    """Run Python to its end, and return its peak memory in MB."""
    # A child starts with its parent's peak, so a small process in between does the measuring.
    measure = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-S", "-c", measure, sys.executable, *map(str, words)]
    peak = int(subprocess.check_output(command, env=os.environ | environment))
    return peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def run(*words: object, entry: tuple[str, str] = ("-m", "playout"), **environment: str) -> float:
    shutil.rmtree(OUT, ignore_errors=True)
    return python(*entry, "run", *words, "--seed", 1, "--out", OUT, **environment)


def _whole_command(trials: int) -> float:
    run("pig", "-n", trials, "-j", 1)
    return playout.load(OUT).summary()["mean"][0]


def throughput() -> Iterator[Result]:
    command = Contender("Playout", _whole_command, 100 * MILLION)
    target = 4 if AVX512 else 3.5
    plain = Contender("plain Numba storing nothing", pig.plain_numba, 5 * MILLION, target)
    yield from race(
        "Pig, 100M trials to Parquet, whole command", command, plain, spread=3.1, rounds=3
    )
    size = sum(path.stat().st_size for path in (OUT / "trials.parquet").iterdir())
    yield at_most("The same: bytes a row", size / command.size, 2, "")

    def summary_only(trials: int) -> float:
        shutil.rmtree(OUT)
        done = playout.run("pig", trials=trials, jobs=1, summary_only=True, out=OUT)
        return done.summary()["mean"][0]

    bare = Contender("the bare kernel", kernel("pig", "turns"), 200 * MILLION, 0.85)
    yield from race(
        "Pig, `--summary-only`", Contender("Playout", summary_only, bare.size), bare, spread=3.1
    )


def scaling() -> Iterator[Result]:
    def on_cores(jobs: int) -> float:
        run("pig", "-n", "100M", "-j", jobs)
        return open_folder(OUT).manifest.timings[0]["seconds"]

    def independent(jobs: int) -> None:
        with ThreadPoolExecutor(jobs) as pool:
            list(pool.map(kernel("pig", "turns"), [50 * MILLION // jobs] * jobs))

    calls = [
        lambda: on_cores(1),
        lambda: on_cores(2),
        lambda: independent(1),
        lambda: independent(2),
    ]
    seconds, (one, two, *_) = in_turns(calls, 5)
    yield at_least(
        "Pig, 100M trials, two cores over one: whole command",
        np.median(seconds[0] / seconds[1]),
        1.8,
        "x",
    )
    yield at_least("The same without start-up", np.median(np.divide(one, two)), 1.8, "x")
    yield Result(
        "The same for the bare kernel: what the machine allows",
        f"{np.median(seconds[2] / seconds[3]):.3g}x",
    )
    sweeps = [
        lambda last=last: run("risk", f"attackers=1..{last}", "defenders=1..100", "-n", 100)
        for last in (10, 100)
    ]
    (few, many), _ = in_turns(sweeps, 3)
    yield at_most(
        f"10,000 cells of 100 trials ({np.median(many):.1f} s) over 1,000 cells",
        np.median(many / few),
        10,
        "x",
    )


def seconds_to_stop(*words: object) -> float:
    """The longest that SIGTERM takes, at several moments of a run."""
    whole, _ = timed(lambda: run(*words))
    waits = []
    for share in (0.3, 0.5, 0.7, 0.9):
        shutil.rmtree(OUT, ignore_errors=True)
        command = [sys.executable, "-m", "playout", "run", *map(str, words), "--out", OUT]
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as child:
            time.sleep(share * whole)
            child.terminate()
            waits.append(timed(child.wait)[0])
    return max(waits)


def many_cells() -> Iterator[Result]:
    sweep = "risk", "attackers=1..1000", "defenders=1..100", "-n", 100
    (many, one), (peaks, _) = in_turns([lambda: run(*sweep), lambda: run("risk", "-n", "10M")], 2)
    work = f"100,000 Risk cells of 100 trials ({np.median(many):.1f} s) over one cell of 10M"
    yield at_most(work, np.median(many / one), 10, "x")
    yield at_most("The same: peak memory", max(peaks), 600, " MB")
    yield at_most("The same: SIGTERM", seconds_to_stop(*sweep), 2, " s")
    floats = f"{Path(__file__).with_name('five_floats.py')}:five_floats", "k=1..5000", "-n", 3000
    calls = [lambda: run(*floats, "--summary-only"), lambda: run(*floats)]
    (light, full), peaks = in_turns(calls, 2)
    work = "5,000 cells of five floats, `--summary-only` over keeping rows"
    yield at_most(f"{work}: time", np.median(light / full), 1.5, "x")
    yield at_most("The same: peak memory", max(peaks[0]) / max(peaks[1]), 1.5, "x")
    yield at_most("The same: SIGTERM", seconds_to_stop(*floats, "--summary-only"), 2, " s")


def start_up() -> Iterator[Result]:
    (ours, imports), _ = in_turns(
        [
            lambda: run("pig", "-n", "1M"),
            lambda: python("-c", "import numba, polars, pyarrow.parquet"),
        ]
    )
    yield at_most(
        f"`playout run pig -n 1M` ({np.median(ours):.2f} s) over importing its libraries",
        np.median(ours / imports),
        2.5,
        "x",
    )
    with tempfile.TemporaryDirectory() as cache:
        seconds, _ = timed(lambda: run("reversi", "-n", 2, NUMBA_CACHE_DIR=cache))
    yield at_most("First `playout run reversi`, compiling", seconds, 30, " s")


def memory() -> Iterator[Result]:
    small, large = run("pig", "-n", "10M"), run("pig", "-n", "100M")
    yield at_most("Peak memory, 100M trials", large, 500, " MB")
    yield at_most("The same over 10M trials", large / small, 1.2, "x")
    yield at_most(
        "Peak memory, 1B trials on a disk of 20 MB/s",
        run("pig", "-n", "1B", entry=("-c", _SLOW_DISK)),
        500,
        " MB",
    )
    yield at_most("Peak memory, 1B trials", run("pig", "-n", "1B"), 500, " MB")
    with tempfile.TemporaryDirectory() as scratch:
        playout.run("pig", trials=1000, out=scratch)
        (huge, tiny), _ = in_turns(
            [lambda path=path: python("-m", "playout", "summary", path) for path in (OUT, scratch)]
        )
    yield at_most("`summary` of 1B trials over that of 1,000", np.median(huge / tiny), 1.1, "x")


def analysis() -> Iterator[Result]:
    script = "import playout, sys; run = playout.load(sys.argv[1]); run.compare()\n"
    script += "for kind in ('line', 'distribution', 'convergence'): playout.plot(run, kind=kind)"
    seconds, peak = [], 0.0
    for trials in ("2.5M", "25M"):
        run("pig", "bot=hold:18..21", "-n", trials)
        (taken,), ((peak, *_),) = in_turns([lambda: python("-c", script, OUT)], 3)
        seconds.append(np.median(taken))
    yield at_most("Comparing and plotting 100M rows: peak memory", peak, 1000, " MB")
    yield at_most(
        f"The same in {seconds[1]:.1f} s, over 10M rows", seconds[1] / seconds[0], 10, "x"
    )


def coordinator() -> Iterator[Result]:
    """What limits a cluster: the work that no worker can take over."""
    shutil.rmtree(OUT, ignore_errors=True)
    folder = open_folder(playout.run("pig", trials=2, out=OUT))
    job, writer = worker.Job.of(catalogue.built_in("pig"), folder.manifest), Writer(folder)
    cells = {0: Restored(folder).cell(0)}

    def take(trials: int, repeats: int) -> tuple[float, int]:
        seconds = []
        for _ in range(repeats):
            first = writer.tallies[0].trials
            sent = pickle.dumps(
                worker.work(job, cells, [Span(0, first, first + trials)], np.zeros(1, np.uint8))
            )
            began = time.perf_counter()
            outcome = pickle.loads(sent)
            writer.add(outcome.tallies, outcome.rows)
            seconds.append(time.perf_counter() - began)
        return float(np.mean(seconds)), len(sent)

    seconds, size = take(4 * MILLION, 15)
    yield Result(
        "Coordinator: syncing parts that workers encoded", f"{seconds / size * 1e9:.2g} ns a byte"
    )
    yield Result(
        "Coordinator: taking in the rows of small chunks",
        f"{take(100_000, 100)[0] / 100_000 * 1e9:.2g} ns a row",
    )
    for backend in ("threads", "loky", "dask"):
        shutil.rmtree(OUT)
        yield Result(
            f"Coordinator: processor time a chunk, with {backend}",
            f"{_time_a_chunk(backend) * 1e3:.2g} ms",
        )


def _time_a_chunk(backend: str) -> float:
    """From the difference between two runs whose chunks are as small as can be."""
    script = (
        "import sys, time, playout, playout.engine.plan as p\n"
        "if __name__ == '__main__':\n"
        "  p.TASK_SECONDS = 1e-9\n"
        "  for n in (100, 100, 1100):\n"
        "    began = time.process_time()\n"
        "    out = f'{sys.argv[2]}/{began}'\n"
        f"    trials = {WIDTH} * n\n"
        "    playout.run('risk-roll', trials=trials, jobs=2, backend=sys.argv[1], out=out)\n"
        "    print(time.process_time() - began)"
    )
    output = subprocess.check_output([sys.executable, "-c", script, backend, OUT])
    _, few, many = map(float, output.split())
    return (many - few) / 1000


SUITES = (throughput, scaling, many_cells, start_up, memory, analysis, coordinator)
