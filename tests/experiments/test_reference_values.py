import numpy as np
import pytest

import playout
from tests import reference
from tests.support import assert_mean, play, words

TRIALS = {"reversi": 30_000, "warehouse": 20_000}
SOLVABLE = [row for row in reference.MEANS if row.experiment not in TRIALS]


def name(row):
    return f"{row.experiment} {row.parameters[:50]} {row.metric}"


@pytest.mark.parametrize("row", reference.MEANS, ids=name)
def test_simulation(row):
    values = play(row.experiment, row.parameters, TRIALS.get(row.experiment, 1_000_000))[row.metric]
    assert_mean(values, row.mean, row.tolerance)


@pytest.mark.parametrize("row", SOLVABLE, ids=name)
def test_exact_answer(row):
    table = playout.exact(row.experiment, words(row.parameters)).filter(metric=row.metric)
    assert table["mean"].item() == pytest.approx(row.mean, abs=row.tolerance, rel=0)


def test_osbornes_table_exactly_and_by_simulation():
    sweep, published = words("attackers=1..10 defenders=1..10"), np.ravel(reference.OSBORNE) / 1000
    exact = playout.exact("risk", sweep).filter(metric="conquered")["mean"].to_numpy()
    assert np.abs(exact - published).max() <= 0.0005
    run = playout.run("risk", sweep, trials=200_000, seed=1, summary_only=True)
    seen = run.summary().filter(metric="conquered")
    assert (np.abs(seen["mean"] - published) <= 0.0005 + 4.5 * seen["se"]).all()


@pytest.mark.parametrize(("policy", "cost"), reference.LAW_KELTON_COSTS.items())
def test_law_and_keltons_runs(policy, cost):
    model = "reorder_point={} order_up_to={} ".format(*policy) + reference.LAW_KELTON
    monthly = -play("warehouse", model, 4000)["profit"] / 120
    assert abs(cost - monthly.mean()) < 3 * monthly.std()


def test_perft():
    assert [playout.reversi.perft(depth) for depth in range(1, 12)] == reference.PERFT
