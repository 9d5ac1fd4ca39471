import json
import math
import statistics
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import playout
from playout.contract.kinds import BOOL, FLOAT, INT
from playout.engine.reduce import tally_of
from playout.results.stats import intervals
from playout.results.store import ledger
from tests.support import play, words


def as_json(tally):
    return json.loads(ledger.cell_json(0, tally, None).rstrip(b",\n"))


def tally(values, paired=False, binned=False):
    values = np.asarray(values)
    kind = {"b": BOOL, "i": INT, "f": FLOAT}[values.dtype.kind]
    return tally_of({"x": values}, {"x": kind}, match=False, paired=paired, binned=binned), kind


def estimate(values, paired=False):
    found, kind = tally(values, paired)
    return intervals.mean_of(kind, found.metrics["x"], found.trials, paired)


samples = (
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=30)
    | st.lists(st.floats(1e9, 1e9 + 1), min_size=2, max_size=30)
    | st.lists(st.integers(-(2**63), 2**63 - 1), min_size=2, max_size=30)
    | st.lists(st.integers(-3000, 3000), min_size=2, max_size=30)
)


@given(samples, st.integers(1, 29))
def test_sums_are_exact_however_the_values_are_split(values, cut):
    cut = min(cut, len(values) - 1)
    whole, merged = (
        tally(values, binned=True)[0],
        tally(values[:cut], binned=True)[0] + tally(values[cut:], binned=True)[0],
    )
    sums = merged.metrics["x"]
    assert (sums.total, sums.squares) == (
        sum(map(Fraction, values)),
        sum(Fraction(v) ** 2 for v in values),
    )
    assert as_json(merged) == as_json(whole) == as_json(ledger._tally(as_json(whole)))
    assert sums.histogram.counts.sum() == len(values)
    if max(map(abs, values)) < 1e300:
        spread = intervals.deviation(sums.total, sums.squares, len(values))
        assert spread == pytest.approx(statistics.stdev(values), rel=1e-12, abs=1e-320)


@pytest.mark.parametrize("freedom", [1, 2, 3, 10, 29, 300, 301, 5000, 10**12])
@pytest.mark.parametrize("level", [0.9, 0.95, 1 - 0.05 / 10_000])
def test_t_quantiles_match_scipy(freedom, level):
    assert intervals.t_quantile(freedom, level) == pytest.approx(
        stats.t.isf((1 - level) / 2, freedom), rel=1e-7
    )


def test_intervals_match_scipy():
    values = np.random.default_rng(1).normal(1e9, 1, 50)
    assert estimate(values)[2:4] == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval(), abs=1e-6, rel=0
    )
    assert estimate(np.arange(50) < 7)[2:4] == pytest.approx(
        stats.binomtest(7, 50).proportion_ci(method="wilson")
    )


@pytest.mark.parametrize(
    ("experiment", "parameters", "metric", "paired"),
    [
        ("pig", "", "turns", False),
        ("risk", "attackers=4", "conquered", False),
        ("pig-duel", "player=hold:15 opponent=hold:20 goal=20", "win", True),
    ],
)
def test_intervals_cover_95_percent(experiment, parameters, metric, paired):
    truth, runs = (
        playout.exact(experiment, words(parameters)).filter(metric=metric)["mean"].item(),
        3000,
    )
    found = [
        estimate(run, paired)
        for run in play(experiment, parameters, runs * 1000)[metric].reshape(runs, -1)
    ]
    covered = np.mean([each.low <= truth <= each.high for each in found])
    assert covered == pytest.approx(0.95, abs=4 * math.sqrt(0.95 * 0.05 / runs))
    assert np.mean([each.caveat is not None for each in found]) < 0.01


def test_pairs_that_do_not_vary_fall_back_to_wilson_on_the_pair_count():
    assert estimate([True, False] * 50, paired=True)[2:5] == (
        *intervals.wilson(0.5, 50),
        "Wilson on pairs",
    )


@pytest.mark.parametrize(
    "values",
    [
        [1.5],
        [1.0, 2.0],
        [False] * 999,
        [3] * 999,
        [0.5] * 999,
        [0] * 999 + [7],
        [True] * 999 + [False],
    ],
)
def test_a_thin_sample_is_flagged_and_never_certain(values):
    found = estimate(values)
    assert found.caveat
    assert found.low is None or found.low < found.high


def waits_in_a_queue(rng, shape):
    """The twentieth customer's, by Lindley's recursion, at a server that is half used."""
    waits = np.zeros(shape)
    for _ in range(20):
        waits = np.maximum(waits + rng.exponential(0.5, shape) - rng.exponential(1, shape), 0)
    return waits


@pytest.mark.parametrize(
    ("draw", "is_sound"),
    [
        (waits_in_a_queue, True),
        (lambda rng, shape: rng.exponential(1, shape), True),
        (lambda rng, shape: rng.standard_t(3, shape), True),
        (lambda rng, shape: rng.exponential(1, shape) * (rng.random(shape) < 0.03), False),
        (lambda rng, shape: rng.lognormal(0, 2, shape), False),
        (lambda rng, shape: rng.pareto(1.5, shape), False),
    ],
    ids=["queue", "exponential", "t3", "seldom", "lognormal", "pareto"],
)
def test_samples_of_200_are_thin_where_their_intervals_cover_badly(draw, is_sound):
    samples = draw(np.random.default_rng(1), (2000, 200))
    found = [estimate(sample) for sample in samples]
    truth = samples.mean()
    covered = np.mean([each.se > 0 and each.low <= truth <= each.high for each in found])
    thin = np.mean([each.caveat is not None for each in found])
    if is_sound:
        assert covered > 0.915
        assert thin < 0.12
    else:
        assert covered < 0.87
        assert thin > 0.63


def test_risk_1_against_10_is_flagged(cli):
    assert "Too thin a sample" in cli("run risk attackers=1 --seed 1 --out out").stdout
    summary = playout.load("out").summary()
    assert dict(summary["metric", "thin"].rows()) == {
        "conquered": True,
        "territories": True,
        "attacker_losses": True,
        "defender_losses": False,
        "rounds": False,
    }
