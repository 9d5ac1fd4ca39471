import json
import math
import shutil
from pathlib import Path

import pytest

import playout
from tests.engine.stop_coverage import CASES, repeated
from tests.support import ROOT, rows_of, snapshot

REPEATS = 300


def claim(rng) -> float:
    return rng.normal(10, 1) + (1000.0 if rng.random() < 0.002 else 0.0)


def normal(rng, mu: float = 0.0) -> float:
    return rng.normal(mu, 1)


def counts(run):
    return rows_of(run.path)["cell"].value_counts().sort("cell")["count"].to_list()


@pytest.mark.parametrize("name", CASES)
def test_intervals_cover_after_a_stop(name):
    coverage, trials = repeated(*CASES[name], REPEATS)
    assert coverage >= 0.95 - 4 * math.sqrt(0.95 * 0.05 / REPEATS)
    assert trials.max() <= 13_000 if name == "normal" else trials.min() >= 5_000


def test_a_rare_large_claim_is_seen_and_confirmed():
    options = {"precision": "value=0.5", "seed": 1}
    short = playout.run(claim, trials=40_000, out="out", **options)
    assert "value is skewed, so it needs 50,000 trials" in repr(short)
    run = playout.run(claim, trials="10M", out="out", **options)
    (row,) = run.summary().to_dicts()
    assert abs(row["mean"] - 12) < 4 * row["se"]
    assert 50_000 <= row["trials"] < 60_000
    assert "An event rarer than about 1 in 18,000 trials could still be unseen" in repr(run)
    assert counts(playout.run(claim, trials="10M", **options)) == counts(run)


def test_the_floor_can_be_changed(cli):
    def stops(more):
        cli(f"run risk attackers=5 defenders=7 --seed 1 --precision rounds=2 --out out {more}")
        return counts(playout.load("out"))

    assert stops("--min-trials 201") == [202]
    assert "--min-trials 201" in json.loads(Path("out/manifest.json").read_text())["command"]
    assert stops("") == [5_000]
    assert stops("--min-trials 7k") == [7_000]
    before = snapshot("out")
    stops("--min-trials 7k")
    assert snapshot("out") == before
    assert "No cell stops before 5,000" in cli("run pig -n 900 --precision turns=2").stdout
    assert counts(playout.run("risk", precision="conquered=0.2", seed=1)) == [100]


def test_relative_precision_follows_the_mean_unless_that_may_be_zero():
    run = playout.run(normal, {"mu": [-1, 2, 0]}, precision={"value": "1%"}, trials=90_000, seed=1)
    summary = run.summary()
    assert (1.96 * summary["se"] / summary["mean"].abs())[:2].is_between(0.009, 0.01).all()
    assert summary["trials"][2] == 90_000
    assert "The mean of value may be 0" in repr(run)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--min-trials 10", "floor of --precision"),
        ("--precision turns=1 --min-trials 0", "--min-trials must be a whole number"),
        ("--precision turns=0%", "in percent"),
        ("--precision turns=lots%", "in percent"),
    ],
)
def test_bad_rules_are_refused(cli, options, message):
    assert message in cli(f"run pig {options}", 2).stderr


def test_numeric_cells_that_stopped_without_a_floor_stay_stopped(cli):
    """The fixture's cells stopped at 550 trials. Here they did so on a numeric metric."""
    shutil.copytree(ROOT / "tests/fixtures/release-1.0.0/precision", "old")
    manifest = json.loads((path := Path("old/manifest.json")).read_text())
    path.write_text(json.dumps(manifest | {"stop_rule": {"precision": {"rounds": 0.1}}}))

    def stops(more):
        cli(f"run risk defenders=7 -n 20k --out old {more}")
        return counts(playout.load("old"))

    assert stops("attackers=5 --precision rounds=0.1") == [550, 550]
    assert stops("attackers=5,9 --precision rounds=0.1") == [550, 550, 5_000]
    assert stops("attackers=5,8,9 --precision rounds=0.1") == [550, 550, 5_000]
    assert stops("attackers=5") == [20_000, 550, 5_000]
    assert stops("attackers=5,8,9 --precision rounds=0.09") == [20_000, 5_000, 5_000]
