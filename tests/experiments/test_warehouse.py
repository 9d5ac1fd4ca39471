import math
import random
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import playout
from benchmarks.baselines.simpy_warehouse import Shop
from playout.experiments.warehouse.replay import _log
from tests.reference import LAW_KELTON
from tests.support import checked, play, words


@pytest.mark.parametrize(
    "parameters",
    [
        "horizon=600",
        f"reorder_point=20 order_up_to=60 {LAW_KELTON.replace('horizon=120', 'horizon=20')}",
        (
            "horizon=300 shortage=backlog backlog_cost=1 initial_stock=0 order_up_to=75 "
            "lead_time=normal:8:12 late_discount=0.05"
        ),
        "horizon=200 shortage=backlog backlog_cost=1 initial_stock=-10 reorder_point=-17",
        "horizon=400 review=24 lead_time=uniform:5:60 late_discount=0.02",
    ],
)
def test_a_simpy_twin_agrees(parameters):
    rules, rng = SimpleNamespace(**checked("warehouse", parameters)[1].values), random.Random(1)
    twins = [Shop(rules, rng).run() for _ in range(1200)]
    for metric, ours in play("warehouse", parameters, 30_000).items():
        theirs = np.array([books[metric] for books in twins])
        error = math.sqrt(ours.var() / len(ours) + theirs.var() / len(theirs))
        assert abs(ours.mean() - theirs.mean()) <= 4.5 * error, metric


shops = st.fixed_dictionaries(
    {
        "reorder_point": st.integers(0, 20),
        "order_up_to": st.integers(20, 70),
        "initial_stock": st.integers(0, 40),
        "horizon": st.sampled_from([0.5, 48, 300]),
        "arrival_rate": st.sampled_from([0, 0.1, 2]),
        "demand": st.sampled_from([(1,), (0.3, 0.4, 0.2, 0.1), (0, 0.5, 0, 0.5, 0)]),
        "lead_time": st.sampled_from(["fixed:0", "fixed:12", "normal:5:9", "uniform:1:30"]),
        "late_discount": st.sampled_from([0, 0.1]),
        "review": st.sampled_from([0, 0.1, 12]),
        "shortage": st.sampled_from(["lost", "backlog"]),
        "backlog_cost": st.just(3),
    }
)


owing_shops = st.builds(
    lambda shop, stock, point, gap: (
        shop
        | {"shortage": "backlog", "initial_stock": stock}
        | {"reorder_point": point, "order_up_to": point + gap}
    ),
    shops,
    st.integers(-20, 5),
    st.integers(-20, 5),
    st.integers(0, 30),
)


@given(shops | owing_shops)
def test_the_books_balance_and_match_the_event_log(shop):
    found, cell = checked("warehouse", shop)
    for trial, row in enumerate(pl.DataFrame(play("warehouse", shop, 9)).to_dicts()):
        story = found.replay(cell, 1, trial)
        assert story.row == row
        assert row["profit"] == pytest.approx(
            row["revenue"] - row["ordering"] - row["holding"] - row["backlog"]
        )
        events = pl.DataFrame(story.events)
        received, left = events.filter(event="delivery")["units"].sum(), events["stock"][-1]
        waiting = max(-shop["initial_stock"], 0)
        assert max(shop["initial_stock"], 0) + received == row["sold"] + max(left, 0)
        assert row["demanded"] == events.filter(event="customer")["units"].sum()
        assert waiting + row["demanded"] >= row["sold"] >= 0
        if shop["shortage"] == "backlog":
            assert waiting + row["demanded"] == row["sold"] + max(-left, 0)
        # Each level lasts until the next event: stock is integrated before it changes.
        hours, level = np.diff(events["hours"]), events["stock"].to_numpy()[:-1]
        assert row["holding"] == pytest.approx(0.1 * hours @ level.clip(0))
        assert row["backlog"] == pytest.approx(3 * hours @ (-level).clip(0))
        assert row["stockout"] == pytest.approx(hours @ (level <= 0) / shop["horizon"])


def test_a_shop_without_customers():
    columns = play("warehouse", "arrival_rate=0 initial_stock=10 lead_time=fixed:100", 1)
    expected = {
        "ordering": 10 + 90 * 0.75,
        "holding": 0.1 * (10 * 100 + 100 * 3500),
        "satisfied": 1,
        "orders": 1,
    }
    assert {name: columns[name][0] for name in expected} == pytest.approx(expected)
    pending = play("warehouse", "arrival_rate=0 initial_stock=10 lead_time=fixed:3600", 1)
    assert (pending["orders"][0], pending["ordering"][0]) == (1, 0)


def test_a_first_backlog_is_sold_on_delivery():
    quiet = "arrival_rate=0 shortage=backlog backlog_cost=1 initial_stock=-10 lead_time=fixed:100"
    columns = play("warehouse", f"{quiet} reorder_point=-7 order_up_to=5", 1)
    expected = {"sold": 10, "revenue": 20, "ordering": 10 + 15, "backlog": 10 * 100, "orders": 1}
    assert {name: columns[name][0] for name in expected} == expected
    never = play("warehouse", f"{quiet} reorder_point=-10", 1)
    assert (never["orders"][0], never["sold"][0], never["backlog"][0]) == (0, 0, 36_000)


def test_without_a_backlog_a_negative_reorder_point_never_orders():
    assert not play("warehouse", "reorder_point=-7", 8)["orders"].any()


def test_a_delivery_comes_before_a_review_at_the_same_instant():
    busy = "arrival_rate=9000 horizon=3 review=0.1 lead_time=fixed:0.1 initial_stock=0"
    busy += " shortage=backlog"
    assert set(play("warehouse", busy, 8)["orders"]) == {30}


def test_every_policy_meets_the_same_customers():
    one, other = (
        play("warehouse", "", 50),
        play("warehouse", "reorder_point=70 lead_time=uniform:1:9", 50),
    )
    assert (one["demanded"] == other["demanded"]).all()
    assert (one["sold"] != other["sold"]).any()


@given(st.floats(2**-53, 1))
def test_the_logarithm_is_accurate(x):
    assert _log(x) == pytest.approx(math.log(x), rel=1e-15, abs=0)


def test_senseless_cells_are_skipped_in_a_sweep_and_refused_alone(caplog):
    run = playout.run("warehouse", words("reorder_point=0..20..10 order_up_to=10,15"), trials=8)
    assert run.cells()["cell", "reorder_point"].rows() == [(0, 0), (1, 0), (2, 10), (3, 10)]
    assert "Skipped 2 of 6 cells" in caplog.text
    with pytest.raises(playout.InputError, match="is above order_up_to"):
        playout.run("warehouse", {"reorder_point": 101})


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ("demand=0.5+0.4", "sum to 0.9"),
        ("holding_cost=-1", "holding_cost must be a number from 0"),
        ("arrival_rate=nan", "arrival_rate must be"),
        ("horizon=1e12", "The limit is 100,000,000"),
        ("initial_stock=-1", "Give shortage=backlog"),
        ("review=1e-9", "The limit is"),
        ("lead_time=normal:48", "normal:MEAN:SD"),
        ("lead_time=uniform:9:1", "LOW above HIGH"),
    ],
)
def test_refusals(parameters, message):
    with pytest.raises(playout.InputError, match=message):
        checked("warehouse", parameters)
