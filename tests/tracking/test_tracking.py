import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import playout
from playout.experiments import catalogue
from playout.tracking import history, measure, regression, workloads
from tests.support import ROOT


def samples(rng, entry=1, code=1.0, machine=1.0, noise=0.03, count=15, **fields):
    """Made-up samples, from code and a machine that take so many times longer than usual."""
    load = machine * rng.lognormal(0, noise, count)
    table = {"entry": entry, "machine": "m", "workload_hash": "w", "checksum": "c", "trials": 1000}
    times = {"seconds": code * load * rng.lognormal(0, noise, count), "reference_seconds": load}
    return pl.DataFrame(table | times | fields)


@pytest.mark.parametrize(
    ("change", "alarms"),
    [
        ({}, 0),
        ({"code": 1.25}, 200),
        ({"code": 1.03}, 0),
        ({"code": 0.7}, 0),
        ({"machine": 1.4}, 0),
        ({"machine": 0.7}, 0),
        ({"code": 1.5, "count": 2}, 0),
        ({"checksum": "d"}, 200),
    ],
)
def test_an_alarm_needs_a_large_and_clear_slowdown_or_other_results(change, alarms):
    rng = np.random.default_rng(1)
    assert (
        sum(regression.judge(samples(rng), samples(rng, **change)).alarm for _ in range(200))
        == alarms
    )


def test_only_the_same_machine_and_workload_are_compared():
    rng = np.random.default_rng(1)
    old = pl.concat(
        [
            samples(rng, 1),
            samples(rng, 2, 2.0),
            samples(rng, 3, workload_hash="x"),
            samples(rng, 4).with_columns(machine=pl.lit("n")),
        ]
    )
    new = samples(rng, 5, 2.0)
    assert regression.against_history(old, new, None)[::3] == (2, "ok")
    assert regression.against_history(old, new, 1)[::3] == (1, "slower")
    assert regression.against_history(old.filter(entry=4), new, None).verdict == "first entry"


@pytest.fixture
def brief(monkeypatch):
    monkeypatch.setattr(measure, "QUICK_SAMPLES", 2)
    monkeypatch.setattr(measure, "SAMPLE_SECONDS", 0.01)


def test_the_built_in_set_covers_every_kernel_and_the_pipeline(brief):
    assert {name for name, _ in workloads.KERNELS.values()} == set(catalogue.BUILT_IN)
    table = playout.bench(quick=True)
    assert table["workload"].to_list()[: len(workloads.KERNELS) + 1] == [
        *workloads.KERNELS,
        "pipeline, 1 core",
    ]
    assert history.read("playout-bench.parquet").height == 2 * len(table)


def test_changed_results_fail_the_gate(cli, write, brief):
    for sides, code in ((6, 0), (6, 0), (8, 1)):
        write("game.py", f"def game(rng) -> int: return rng.die({sides})")
        result = cli("bench game.py:game --quick --history h.parquet", code)
    assert "results changed" in result.stderr
    assert len(cli("bench --show --history h.parquet").stdout.splitlines()) == 5
    cli("bench --history h.parquet --plot h.png")
    assert Path("h.png").exists()
    assert "no entry 9" in cli("bench --history h.parquet --against 9", 2).stderr
    assert "not a benchmark history" in cli("bench --history game.py", 2).stderr


def test_history_format_1_opens_and_a_newer_one_is_refused(brief):
    shutil.copy(ROOT / "tests/fixtures/format-1/bench.parquet", "old.parquet")
    old = history.read("old.parquet")
    assert playout.bench("pig", quick=True, history="old.parquet")["entry"].item() == 2
    assert history.read("old.parquet").head(len(old)).equals(old)
    old.with_columns(format_version=2).write_parquet("new.parquet")
    with pytest.raises(playout.InputError, match="newer format"):
        history.read("new.parquet")
