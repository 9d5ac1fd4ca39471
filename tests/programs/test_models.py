"""First drafts run unedited, and give the answers that were computed for them."""

import math
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import playout
from tests.support import ROOT, rows_of, start, wait_until, words

MODELS = ROOT / "tests/models"
CONTACTS = np.array([[6.0, 3, 1], [3, 5, 2], [1, 2, 7]])

# The parameters, other options, trials, and answers by (cell, metric) with their own error.
CASES = {
    "homework.py:play": (
        "TARGET=50,100", {}, 8000, {(0, "value"): 6.789419, (1, "value"): 15.421523}
    ),
    "pairs.py": ("hands=20", {"results": "share"}, 500, {(0, "share"): 0.492917}),
    "volley.py:game": ("", {}, 8000, {(0, "value:home"): 0.686813}),
    "blackjack.py:blackjack": (
        "strategy=basic,mimic", {}, 15_000, {(0, "value"): -0.004, (1, "value"): -0.056}
    ),
    "yahtzee.py:yahtzee": (
        "strategy=commonest,none", {}, 800, {(0, "yahtzees"): 0.59837, (1, "yahtzees"): 0.010031}
    ),
    "goldfish.py:goldfish": ("", {}, 3000, {(0, "three_on_three"): 0.788654}),
    "snakes.py:snakes": (
        "players=1,2,4", {}, 3000,
        {(0, "rounds"): 39.59837, (1, "winner:red"): 0.50780, (2, "winner:yellow"): 0.24025},
    ),
    "fight.py:fight": ("", {}, 5000, {(0, "win"): 0.438}),
    "tictactoe.py:tictactoe": (
        "player=random_bot,perfect opponent=random_bot start=player", {}, 2000,
        {(0, "win"): 737 / 1260, (0, "draw"): 8 / 63, (1, "loss"): 0},
    ),
    "two_sample.py:two_sample": (
        "delta=0,0.5", {}, 300, {(0, "reject_t"): 0.05, (1, "reject_t"): 0.3379}
    ),
    "log_odds.py:log_or": (
        "", {"on_error": "record"}, 5000, {(0, "failed"): 0.228372, (0, "estimate"): 0}
    ),
    "clinic.py:mmc": ("hours=1000", {}, 20, {(0, "mean_wait"): 0.189}),
    "epidemic.py:sir": ({"contacts": CONTACTS}, {}, 150, {(0, "major"): 0.5}),
    "portfolio.py:loss": ("", {}, 2000, {(0, "value"): 0}),
}  # fmt: skip
every_model = pytest.mark.parametrize("name", CASES)


def run(name, trials=None, **more):
    parameters, options, usual, _ = CASES[name]
    given = words(parameters) if isinstance(parameters, str) else parameters
    return playout.run(f"{MODELS}/{name}", given, trials=trials or usual, seed=1, **options, **more)


@every_model
def test_the_answer_and_the_same_rows_for_other_workers_and_in_a_replay(name):
    first = run(name, jobs=1, mode="python")
    summary, rows = first.summary(), rows_of(first.path)
    for (cell, metric), answer in CASES[name][3].items():
        mean, se = summary.filter(cell=cell, metric=metric)["mean", "se"].row(0)
        assert abs(mean - answer) <= 4.5 * se
    few = min(CASES[name][2], 60)
    assert rows_of(run(name, few, jobs=3).path).equals(rows.filter(pl.col("trial") < few))
    stored = rows.drop_nulls(pl.selectors.numeric()).row(-1, named=True)
    code = MODELS / name.partition(":")[0]
    again = playout.replay(first, stored["trial"], cell=stored["cell"], code=code)
    assert again.row.items() <= stored.items()


def test_a_mean_over_the_trials_that_did_not_fail_matches_polars():
    done = run("log_odds.py:log_or")
    rows, summary = rows_of(done.path), done.summary().filter(metric="estimate")
    assert summary["mean"].item() == pytest.approx(rows["estimate"].mean(), abs=1e-12)
    assert summary["missing"].item() == rows["error"].count() == rows["estimate"].null_count()
    assert sum("UserWarning: sparse table" in text for text in done.warnings) == 1
    assert any("line 11: ZeroDivisionError" in text for text in done.warnings)
    assert math.isfinite(summary["low"].item())


@pytest.mark.slow
def test_every_model_gives_the_same_rows_on_dask():
    import distributed

    local = {"host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster:
        for name in CASES:
            there = run(name, 6, scheduler=cluster.scheduler_address, mode="python")
            assert rows_of(there.path).equals(rows_of(run(name, 6, mode="python").path)), name


def test_a_killed_run_resumes_in_its_mode_to_the_same_rows():
    command = "run", f"{MODELS}/homework.py:play", "TARGET=50,100", "--seed", 1, "--out", "out"
    process = start(*command, "-n", "1B", "--mode", "python")
    wait_until(lambda: Path("out").exists() and rows_of("out").height)
    process.kill()
    process.wait()
    trials = playout.load("out").summary()["trials"].max() + 1000
    resumed = run("homework.py:play", trials, out="out")
    assert resumed.mode == "python"
    assert rows_of("out").equals(rows_of(run("homework.py:play", trials).path))
    assert playout.verify("out", code=MODELS / "homework.py").ok
