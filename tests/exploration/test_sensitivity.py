import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import playout
from playout.exploration import sobol
from tests.support import FOUR_SIGMA, rows_of

FOUR_ERRORS = 0.995  # the level of an interval of four standard errors, at 7 degrees of freedom


def ishigami(rng, x1: float, x2: float, x3: float):
    return math.sin(x1) + 7 * math.sin(x2) ** 2 + 0.1 * x3**4 * math.sin(x1)


def noisy(rng, signal: float, noise: float):
    """The mean is `signal`. The other parameter changes only the spread."""
    value = signal + noise * rng.normal(0, 1)
    return {"value": value, "rare": value if signal > 0.5 else None, "same": 1.5}


@pytest.mark.slow
def test_ishigami():
    """The indices are those of Ishigami and Homma (1990), for a = 7 and b = 0.1."""
    ranges = dict.fromkeys(["x1", "x2", "x3"], (-math.pi, math.pi))
    table = playout.sensitivity(ishigami, ranges, trials=20, seed=1, level=FOUR_ERRORS).table
    for name, truth in {"first": [0.3139, 0.4424, 0], "total": [0.5576, 0.4424, 0.2437]}.items():
        low, high = table[f"{name}_low"].to_numpy(), table[f"{name}_high"].to_numpy()
        assert ((low < truth) & (truth < high) & (high - low < 0.05)).all()


def test_noise_is_no_effect_and_the_intervals_cover():
    """The mean is 2x + y, so x has 4/5 of its variance. The noise grows with y."""
    seeds, covered, estimates = 300, 0, []
    for seed in range(seeds):
        x, y = np.moveaxis(sobol.design(128, 2, seed), -1, 0)[..., None]
        noise = np.random.default_rng(seed).normal(0, 0.5, sobol.GROUPS)
        found = sobol.indices(2 * x + y + y * noise, 0.95)
        covered += found.low[1, 1] < 0.2 < found.high[1, 1]
        estimates.append(found.value[1, 1])
    assert stats.binom.cdf(covered, seeds, 0.95) > FOUR_SIGMA
    assert abs(np.mean(estimates) - 0.2) < 4 * stats.sem(estimates)


def test_the_command_prints_indices_and_draws_them(cli):
    line = "sensitivity pig goal=20..200 bot=hold:18,hold:20 --points 64 -n 40 --seed 1 --out out"
    goal, bot = json.loads(cli(f"{line} --format json").stdout)
    assert (goal["parameter"], bot["parameter"]) == ("goal", "bot")
    assert goal["total"] > 0.7 and bot["total"] < 0.1 and Path("out/sensitivity.png").exists()
    rows = rows_of("out")
    assert "mean of rolls" in cli(f"{line} --metric rolls").stdout and rows_of("out").equals(rows)


def test_the_chart_has_the_table():
    found = playout.sensitivity(noisy, {"noise": "0..2", "signal": "0..1"}, points=64, seed=1)
    axes, table = found.plot().axes[0], found.table.reverse()
    assert [bar.get_width() for bar in axes.patches] == [*table["first"], *table["total"]]
    for name, whiskers in zip(("first", "total"), axes.collections, strict=True):
        ends = np.array(whiskers.get_segments())[..., 0]
        assert ends == pytest.approx(table[f"{name}_low", f"{name}_high"].to_numpy())


@pytest.mark.parametrize(("metric", "said"), [("rare", "No trial of"), ("same", "in every cell")])
def test_a_metric_without_indices(metric, said):
    with pytest.raises(playout.PlayoutError, match=said):
        playout.sensitivity(noisy, {"signal": "0..1", "noise": 1}, metric, points=32, seed=1)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("pig goal=1..99 --points 100", "such as 64"),
        ("pig goal=1..99 --points 65536", "32,768"),
        ("pig goal=1..99 --metric truns --points 32", "turns"),
        ("warehouse reorder_point=0..99 order_up_to=1..99", "every cell makes sense"),
    ],
)
def test_bad_input_is_refused_before_any_work(cli, line, said):
    assert said in cli(f"sensitivity {line} --out out", 2).output and not Path("out").exists()
