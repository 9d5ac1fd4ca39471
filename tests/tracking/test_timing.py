import collections
import os

import psutil
import pytest

import playout
from playout.experiments import catalogue
from playout.tracking import history, timing, workloads
from playout.tracking.process import Process

# What release 1.0.0 wrote for each built-in workload: its hash and its checksum.
RELEASED = {
    "pig": ("41544d35eedcef76", "afa577a9aac57425"),
    "piglet": ("ad445801c44a96a5", "11af9c3109c806eb"),
    "pig-turns": ("b023b6d539a729d7", "df316eb811c16d22"),
    "pig-duel": ("36c91bd8d7c5a4fa", "04de5c672ea7ea12"),
    "risk-roll": ("47d36fbce0060b1a", "f1f0da0b9685b4a0"),
    "risk": ("3041635cffbfb51e", "db45fd265f0d0753"),
    "reversi random": ("35b01c643837d058", "4dc90fbf699c5c62"),
    "reversi search": ("8e38573a5a885023", "808c1470baac3a71"),
    "warehouse": ("f19871a4b6d0017d", "05f8a1c395b99c51"),
    "pipeline, 1 core": ("25389688376d7114", "476e6d77f619b458"),
}


def test_the_built_in_set_covers_every_kernel_and_is_still_that_of_the_release(brief):
    assert {name for name, _ in workloads.KERNELS.values()} == set(catalogue.BUILT_IN)
    table = playout.bench(quick=True)
    found = {
        name: tuple(rest) for name, *rest in table["workload", "workload_hash", "checksum"].rows()
    }
    assert dict(list(found.items())[: len(workloads.KERNELS) + 1]) == RELEASED
    samples = history.read("playout-bench.parquet")
    assert samples.height == 2 * len(table)
    assert (samples["seconds"].is_finite() & (samples["seconds"] > 0)).all()


@pytest.mark.parametrize(("pace", "verdict"), [(1.0, "ok"), (1.25, "slower")])
@pytest.mark.parametrize("unlucky", ["baseline", "new entry"])
def test_slow_processes_neither_hide_a_slowdown_nor_pass_for_one(clock, pace, verdict, unlucky):
    for entry, clock.pace in (("baseline", 1.0), ("new entry", pace)):
        clock.luck = iter([1.15, 1.15, 1.0, 1.15, 1.15] if entry == unlucky else [])
        table = playout.bench("warehouse", quick=True)
    assert table["verdict", "slowdown"].row(0) == (verdict, pytest.approx(pace - 1))


@pytest.mark.parametrize("effort", [timing.QUICK, timing.FULL])
@pytest.mark.parametrize("count", [1, 11, 2 * workloads.MAX_CELLS])
def test_each_sample_is_timed_in_every_process_unless_it_is_long(effort, count):
    turns = timing._turns([0.005] * count + [60.0], effort)
    short = {(number, sample) for number in range(count) for sample in range(effort.samples)}
    assert all(short <= set(each) for each in turns)
    long = collections.Counter(s for each in turns for number, s in each if number == count)
    assert long == dict.fromkeys(range(effort.samples), 1)


def test_a_process_keeps_its_state_and_ends_with_its_block(tmp_path):
    with Process() as process:
        process.call(os.chdir, tmp_path.parent)
        assert process.call(os.getcwd) == str(tmp_path.parent)
        number = process.call(os.getpid)
        with pytest.raises(playout.PlayoutError, match=r"died \(exit code 3\)"):
            process.call(os._exit, 3)
    assert number != os.getpid()
    assert not psutil.pid_exists(number)


def test_a_sweep_in_python_mode_with_results_that_widen_late(cli, write, brief):
    write(
        "game.py",
        """
        import random
        def game(sides=6):
            rare = random.random() < 0.004
            return {"roll": random.randint(1, sides), "words": "a"} | (
                {"rare": 0.5} if rare else {}
            )
        """,
    )
    swept = playout.bench("game.py:game", {"sides": [6, 8]}, quick=True, mode="python")
    assert swept["workload"].to_list() == [f"game sides={n} --mode python" for n in (6, 8)]
    assert swept["checksum"].n_unique() == 2
    assert "on entry 1" in cli("bench game.py:game sides=8 --mode python --quick").stdout


def test_a_function_in_memory_and_a_whole_script_are_timed(write, brief):
    def roll(rng) -> int:
        return rng.die(6)

    write("script.py", "import random\ntotal = random.random()")
    assert playout.bench(roll, quick=True)["rate"].item() > 0
    assert playout.bench("script.py", results="total", mode="python", quick=True)["rate"].item() > 0
