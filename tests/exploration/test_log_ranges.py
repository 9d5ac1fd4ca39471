"""Ranges in which every power of ten counts equally."""

from collections import Counter

import numpy as np
import pytest

import playout
from playout.errors import InputError
from tests.support import ROOT

LOSS = f"{ROOT}/tests/models/faults/log_scale.py:loss"
QUICK = {"seed": 1, "jobs": 1, "mode": "python"}


def test_a_search_finds_a_tiny_best_value():
    found = playout.search(LOSS, {"rate": "log:1e-7..1.0"}, min="value", budget=2000, **QUICK)
    assert found.winner["rate"] == pytest.approx(1e-5, rel=0.1)


def test_a_design_gives_each_power_of_ten_the_same_share():
    run = playout.run(LOSS, {"rate": "log:1e-7..1"}, design="lhs:28", trials=1, keep=False, **QUICK)
    powers = np.floor(np.log10(run.cells()["rate"].to_numpy()))
    assert Counter(powers) == dict.fromkeys(range(-7, 0), 4)


def test_whole_numbers_stay_whole_and_their_repeats_are_reported():
    run = playout.run("pig", {"goal": "log:1..100"}, design="lhs:40", trials=1, seed=1, keep=False)
    goals = run.cells()["goal"].to_list()
    assert set(range(1, 8)) <= set(goals) <= set(range(1, 101))
    assert f"Merged {40 - len(goals)} of the design's 40 cells" in run.warnings[0]


@pytest.mark.parametrize("text", ["log:0..9", "log:1..9..2", "log:9..1", "log:9..", "log:-9..-1"])
def test_a_bad_log_range_is_refused(text):
    with pytest.raises(InputError, match=r"no log range|is empty"):
        playout.search(LOSS, {"rate": text}, min="value")


def test_a_grid_takes_no_log_range():
    with pytest.raises(InputError, match="--design"):
        playout.run("pig", {"goal": "log:1..100"})
