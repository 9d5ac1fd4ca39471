import math

import numpy as np
import polars as pl
import pytest
from scipy import stats

import playout
from tests.support import rows_of, words

# At a low level, few repeats tell intervals that are too narrow or too wide from right ones.
LEVEL, REPEATS = 0.8, 120
FEWEST = REPEATS * LEVEL - 4 * math.sqrt(REPEATS * LEVEL * (1 - LEVEL))
QUICK = {"level": LEVEL, "jobs": 1, "keep": False}


def column(run, cell, metric):
    return rows_of(run.path).filter(cell=cell)[metric].cast(float).to_numpy()


def test_differences_are_paired_on_common_trials_with_bonferroni():
    playout.run("pig", words("bot=timid,brave"), trials=300_000, seed=1, out="out")
    run = playout.run("pig", words("bot=hold:20"), trials=170_001, out="out")
    result = run.compare("rolls", baseline={"bot": "brave"})
    for row in result.table.iter_rows(named=True):
        values = column(run, row["cell"], "rolls")
        expected = stats.ttest_rel(
            values, column(run, 1, "rolls")[: len(values)]
        ).confidence_interval(0.975)
        assert (row["low"], row["high"], row["trials"]) == pytest.approx((*expected, len(values)))
    assert result.conclusion.startswith("Against bot=brave, rolls is lower for bot=timid")


def test_games_are_compared_by_pair_means():
    run = playout.run(
        "pig-duel", words("player=hold:20,hold:25 opponent=optimal"), trials=5000, seed=1
    )
    one, other = (column(run, cell, "win").reshape(-1, 2).mean(axis=1) for cell in (0, 1))
    assert run.compare().table["low", "high"].row(0) == pytest.approx(
        stats.ttest_rel(other, one).confidence_interval()
    )


def test_intervals_cover_together_and_the_true_best_is_kept():
    sweep = {"bot": "hold:23..27"}
    truth = playout.exact("pig", sweep).filter(metric="turns")["mean"].to_numpy()
    covered = kept = dropped = 0
    for seed in range(REPEATS):
        run = playout.run("pig", sweep, trials=3000, seed=seed, **QUICK)
        low, high = run.compare().table["low", "high"].to_numpy().T
        covered += ((low <= truth[1:] - truth[0]) & (truth[1:] - truth[0] <= high)).all()
        worse = run.best(goal="min").table.filter(verdict="worse")["cell"]
        kept, dropped = kept + (truth.argmin() not in worse), dropped + len(worse)
    assert FEWEST <= covered < REPEATS
    assert kept >= FEWEST
    assert dropped > REPEATS


@pytest.mark.slow
def test_a_tie_for_the_best_is_kept_at_the_stated_rate():
    """The hardest case: all cells are equally good, and their luck is independent."""

    def noise(rng, source: int = 0) -> float:
        return rng.substream(source).normal()

    runs = (
        playout.run(noise, {"source": range(5)}, trials=50, seed=seed, **QUICK)
        for seed in range(REPEATS)
    )
    kept = sum(run.best().table.filter(cell=0)["verdict"].item() != "worse" for run in runs)
    assert FEWEST <= kept < REPEATS


def test_pairing_narrows_the_interval_and_a_summary_only_run_falls_back():
    sweep = words("reorder_point=30,31")
    paired, summed = (
        playout.run("warehouse", sweep, trials=20_000, seed=1, summary_only=s)
        for s in (False, True)
    )
    errors = paired.summary().filter(metric="profit")["se"]
    fallback = summed.compare()
    assert fallback.table["se"].item() == pytest.approx(errors.sum())
    assert "sum of the two standard errors" in fallback.method
    assert paired.compare().table["se"].item() < math.hypot(*errors) * (1 - 4 / math.sqrt(20_000))


def test_the_best_under_a_constraint(cli):
    cli("run warehouse reorder_point=0,30,60,80 -n 2000 --seed 1 --out out")
    assert "at reorder_point=0." in cli("compare out --best max").stdout
    result = playout.load("out").best("profit", where="satisfied>=0.9")
    assert result.table["reorder_point", "verdict"].rows() == [
        (60, "best"),
        (80, "worse"),
        (0, "ruled out"),
        (30, "ruled out"),
    ]
    assert (
        "no cell with satisfied > 1"
        in cli("compare out --best max --where 'satisfied>1'", 2).stderr
    )


def test_cells_that_never_differ_are_not_called_equal_with_certainty():
    (row,) = playout.run("pig", words("bot=hold:60,brave"), trials=500).compare().table.to_dicts()
    assert row["low"] < row["difference"] == 0 < row["high"]
    assert row["caveat"] == "no variance yet"


def test_a_steady_difference_of_floats_has_a_sign_but_no_interval():
    rules = "order_cost=10,20,10.1 reorder_point=100 horizon=50 lead_time=fixed:48"
    table = playout.run("warehouse", words(rules), trials=1000, seed=1).compare("profit").table
    assert table["difference"].to_list() == pytest.approx([-10, -0.1])
    assert table["verdict", "low", "caveat"].rows() == [("lower", None, "no variance yet")] * 2


def scaled(rng, scale: float = 1.0) -> float:
    return scale * (2 * rng.random() - 0.9)


def test_huge_values_are_compared_and_reported_but_not_drawn():
    small, huge = (
        playout.run(scaled, {"scale": [0, scale]}, trials=500, seed=1) for scale in (1, 1.5e308)
    )
    one, other = (run.compare().table["difference", "se"].row(0) for run in (small, huge))
    assert np.divide(other, 1.5e308) == pytest.approx(one)
    assert huge.histogram(bins=2).filter(cell=1)["count"].sum() == 500
    assert "too large to draw" in playout.report(huge).read_text("utf-8")
    with pytest.raises(playout.InputError, match="logarithm"):
        playout.plot(huge)


@pytest.mark.slow
def test_without_rows_a_crowded_bin_gives_no_estimate_but_a_common_minimum_is_exact(tiny_tasks):
    def payout(rng, floor: int = 0) -> int:
        return floor + (10**9 if rng.random() < 0.01 else rng.integers(3))

    full, light = (
        playout.run(payout, {"floor": [0, -7]}, trials=9000, seed=1, summary_only=s)
        for s in (False, True)
    )
    for cell, floor in enumerate((0, -7)):
        exact, known = (run.chance(f"value>{floor}").row(cell) for run in (full, light))
        assert known == exact
    table = light.quantiles(quantiles=[0.1, 0.5]).filter(cell=0)
    assert table["value", "caveat"].rows() == [(0, None), (None, "known only to a bin")]
    rough = light.chance("value>1").row(0, named=True)
    assert (rough["probability"], rough["caveat"]) == (None, "known only to a bin")
    assert rough["low"] < 1 / 3 < rough["high"]


@pytest.mark.parametrize("metric", ["profit", "orders", "satisfied"])
def test_quantiles_histograms_and_chances_match_the_rows(metric, tiny_tasks):
    full, light = (
        playout.run("warehouse", words("horizon=60,300"), trials=6001, seed=1, summary_only=s)
        for s in (False, True)
    )
    shares = [0, 0.01, 0.5, 0.9, 1]
    assert light.histogram(metric).equals(full.histogram(metric))
    for cell in (0, 1):
        values = column(full, cell, metric)
        expected = np.quantile(values, shares, method="inverted_cdf")
        assert (
            full.quantiles(metric, shares).filter(cell=cell)["value"].to_list() == expected.tolist()
        )
        assert light.quantiles(metric, shares).filter(cell=cell)[
            "value"
        ].to_list() == pytest.approx(expected, abs=np.ptp(values) / 1000)
        for start, end, count in (
            full.histogram(metric).filter(cell=cell)["from", "to", "count"].rows()
        ):
            assert count == np.sum((start <= values) & (values <= end))
        exact, rough = (
            run.chance(f"{metric}<={expected[2]}").row(cell, named=True) for run in (full, light)
        )
        assert exact["probability"] == np.mean(values <= expected[2])
        assert rough["low"] <= exact["low"] <= exact["high"] <= rough["high"] < exact["high"] + 0.01


@pytest.mark.slow
def test_quantile_intervals_cover():
    def noise(rng, source: int = 0) -> float:
        return rng.substream(source).exponential()

    table = playout.run(noise, {"source": range(1500)}, trials=2000, seed=1).quantiles(
        quantiles=[0.9]
    )
    covered = (
        table.select((pl.col("low") <= math.log(10)) & (math.log(10) <= pl.col("high")))
        .mean()
        .item()
    )
    assert covered == pytest.approx(0.95, abs=4 * math.sqrt(0.95 * 0.05 / 1500))
