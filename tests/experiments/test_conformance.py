"""What every experiment must do, a user's included."""

import hashlib
import os
import subprocess
import sys

import polars as pl
import pytest

import playout
from playout.engine import plan, worker
from playout.experiments import catalogue
from playout.kernels.lane_type import AVX512
from tests.support import HOG, ROOT, play, rows_of, shell, words

# Parameters, a sweep that adds cells around them, and the checksum of 600 rows with seed 1.
# A checksum may change only together with the experiment's revision.
CASES = {
    "pig": ("bot=hold:20", "bot=timid,hold:20,rolls:3", "41540e2576b7"),
    "piglet": ("bot=brave", "bot=timid,brave", "e5dbf50e3824"),
    "pig-turns": ("turns=7", "turns=2,7", "af1f321dc996"),
    "pig-duel": (
        "player=optimal opponent=keep-pace",
        "player=rolls:4,optimal opponent=keep-pace",
        "2ac577615195",
    ),
    "risk-roll": ("attackers=3", "attackers=1..3", "2d3fc8b7a7f0"),
    "risk": ("attackers=30 defenders=9+12+4", "attackers=5,30 defenders=7,9+12+4", "ee9240e13994"),
    "reversi": (
        "player=strong:2 opponent=book opening=4",
        "player=random,strong:2 opponent=book opening=4",
        "c4c0e1c3e66b",
    ),
    "warehouse": ("horizon=500", "horizon=100,500", "c6308a8821f6"),
    HOG: ("dice=4", "dice=3..5", "78b344e1d87c"),
}
every_experiment = pytest.mark.parametrize("name", CASES, ids=lambda name: name.rpartition(":")[2])
TRIALS = 600


def checksum(columns):
    data = b"".join(column.tobytes() for column in columns.values())
    return hashlib.sha256(data).hexdigest()[:12]


def test_no_built_in_experiment_is_left_out():
    assert set(catalogue.BUILT_IN) < set(CASES)


@every_experiment
def test_rows_are_pinned(name):
    assert checksum(play(name, CASES[name][0], TRIALS)) == CASES[name][2]


@every_experiment
def test_rows_depend_on_neither_workers_nor_chunks_nor_other_cells(name, monkeypatch):
    alone, swept, _ = CASES[name]
    expected = pl.DataFrame(play(name, alone, TRIALS))
    settings = [(1, 0.4, 1.0), (2, 1e-9, 1.0), (5, 1e-3, 1.0), (2, 0.4, 1e-4)]
    runs = []
    for jobs, task_seconds, deadline in settings:
        monkeypatch.setattr(plan, "TASK_SECONDS", task_seconds)
        monkeypatch.setattr(worker, "DEADLINE_SECONDS", deadline)
        runs.append(playout.run(name, words(swept), trials=TRIALS, seed=1, jobs=jobs))
        assert rows_of(runs[-1].path).equals(rows_of(runs[0].path))
        assert runs[-1].summary().equals(runs[0].summary())
    cell = playout.results.run.open_folder(runs[0]).cell_number(alone)
    assert rows_of(runs[0].path).filter(cell=cell).select(expected.columns).equals(expected)


@every_experiment
def test_a_trial_needs_none_before_it_and_follows_the_seed(name):
    whole = pl.DataFrame(play(name, CASES[name][0], 100))
    assert pl.DataFrame(play(name, CASES[name][0], 23, first=37)).equals(whole[37:60])
    assert not pl.DataFrame(play(name, CASES[name][0], 100, seed=2**64 - 1)).equals(whole)
    assert not pl.DataFrame(play(name, CASES[name][0], 100, first=2**32)).equals(whole)


@every_experiment
def test_replays_agree_with_stored_rows(name):
    run = playout.run(name, words(CASES[name][1]), trials=TRIALS, seed=3)
    for row in rows_of(run.path).gather_every(71).iter_rows(named=True):
        again = playout.replay(run, row["trial"], cell=row["cell"], code=ROOT / "examples/hog.py")
        assert again.row.items() <= row.items()


@every_experiment
def test_a_second_process_finds_the_cache_warm(name):
    playout.run(name, words(CASES[name][0]), trials=TRIALS, seed=1, out="first")
    second = shell(
        "run", name, *CASES[name][0].split(), "-n", TRIALS, "--seed", 1, "--out", "second"
    )
    assert second.returncode == 0, second.stderr
    assert "Compiling kernels" not in second.stderr
    assert rows_of("second").equals(rows_of("first"))


@pytest.mark.parametrize(
    "setting",
    [
        "NUMBA_CPU_NAME=generic NUMBA_BOUNDSCHECK=1",
        pytest.param(
            "NUMBA_CPU_NAME=haswell NUMBA_CPU_FEATURES=+avx2,+bmi,+bmi2,+fma,+lzcnt,+popcnt,+64bit",
            marks=pytest.mark.skipif(not AVX512, reason="there is no AVX-512 to hold back"),
        ),
    ],
    ids=["plain, with bounds checks", "AVX2"],
)
@pytest.mark.slow
def test_rows_are_the_same_on_other_processors(setting, tmp_path):
    chosen = (
        "pinned or lockstep or test_exact_answer or test_perft or solves_random_endgames"
        " or test_sums_are_exact"
    )
    environment = os.environ | words(setting) | {"NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", chosen]
    result = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
