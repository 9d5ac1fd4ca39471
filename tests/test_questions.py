"""A designer's and a researcher's questions about whole models, each asked in one command."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from tests.support import ROOT, rows_of

MODELS = ROOT / "tests/models"
pytestmark = pytest.mark.slow


def answer(cli, command):
    return json.loads(cli(f"{command} --format json").stdout)


def test_a_palace_that_is_worth_less_makes_games_longer(cli):
    for version in ("old", "new"):
        cards = Path(shutil.copytree(MODELS / "cardgame", version)) / "cards.py"
        if version == "new":
            cards.write_text(cards.read_text().replace("cost, vp = 7, 7", "cost, vp = 7, 6"))
        cli(f"run {version}/sim.py:play -n 2000 --seed 1 --mode python --out runs/{version}")
    (row,) = (r for r in answer(cli, "compare runs/old runs/new") if r["metric"] == "rounds")
    new, old = (rows_of(f"runs/{version}")["rounds"].to_numpy() for version in ("new", "old"))
    assert (row["low"], row["high"]) == pytest.approx(
        stats.ttest_rel(new, old).confidence_interval()
    )
    assert row["difference"] > 4 * row["se"]


def test_the_win_rate_by_faction(cli):
    cli(f"run {MODELS}/cardgame/sim.py:log players=3 -n 2000 --seed 1 --mode python --out log")
    players = [player for game in rows_of("log")["value"].to_list() for player in game]
    rows = answer(cli, "estimate log mean(won) --by faction")
    assert len(rows) == 4
    for row in rows:
        won = [player["won"] for player in players if player["faction"] == row["faction"]]
        ends = stats.binomtest(sum(won), len(won)).proportion_ci(method="wilson")
        assert (row["estimate"], row["low"], row["high"]) == pytest.approx((np.mean(won), *ends))


def test_bias_error_and_coverage_by_method(cli):
    cli(f"run {MODELS}/ademp.py:tidy -n 2000 --seed 1 --mode python --out tidy")
    asked = "bias=mean(est-beta) rmse=sqrt(mean((est-beta)^2)) coverage=mean(covered)"
    rows = answer(cli, f"estimate tidy {asked} --by method")
    found = {(row["method"], row["statistic"]): row for row in rows}
    fits = [fit for trial in rows_of("tidy")["value"].to_list() for fit in trial]
    for method in ("ols", "hc3", "wls", "naive"):
        error, covered = np.array(
            [(fit["est"] - 0.3, fit["covered"]) for fit in fits if fit["method"] == method]
        ).T
        assert [found[method, name]["estimate"] for name in ("bias", "rmse", "coverage")] == (
            pytest.approx([error.mean(), np.sqrt(np.mean(error**2)), covered.mean()])
        )
    for name, truth in (("bias", 0), ("coverage", 0.95)):
        assert abs(found["ols", name]["estimate"] - truth) < 4 * found["ols", name]["se"]


def test_a_dragon_that_meets_two_targets(cli):
    ranges, targets = "DRAGON_HP=80..220 DRAGON_HIT=2..12", "--target won=0.7 --target rounds=5"
    rows = answer(cli, f"search {MODELS}/boss.py:fight {ranges} {targets} --seed 1 --out dragon")
    means = {row["metric"]: row["mean"] for row in rows}
    assert (means["won"], means["rounds"]) == pytest.approx((0.7, 5), rel=0.03)
    assert re.search(r"trials +won +rounds", cli("summary dragon").stdout)
