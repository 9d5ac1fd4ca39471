"""Verdicts on cells that are nan, infinite, empty, thin or on a border."""

from typing import NamedTuple

import numpy as np
import pytest

import playout
from playout.contract.tally import Tally
from playout.results.run import Run, open_folder

WITH_AND_WITHOUT_ROWS = pytest.mark.parametrize("summary_only", [False, True])


class Result(NamedTuple):
    gain: float
    service: float


def shop(rng, gain: float = 0.0, service: float = 0.0, flaw: int = 0) -> Result:
    luck, is_flawed = rng.normal(), rng.random() < 0.05
    return Result(
        np.nan if is_flawed and flaw == 1 else np.inf if is_flawed and flaw == 2 else gain + luck,
        np.nan if is_flawed and flaw == 3 else service + luck,
    )


def shops(*cells, trials=1000, **options):
    rows = [dict(zip(("gain", "service", "flaw"), cell, strict=True)) for cell in cells]
    return playout.run(shop, cells=rows, trials=trials, seed=1, **options)


def verdicts(comparison):
    return comparison.table.sort("cell")["verdict"].to_list()


def note(figure):
    return figure.axes[0].get_title().replace("\n", " ")


@WITH_AND_WITHOUT_ROWS
def test_no_winner_is_named_over_cells_that_cannot_be_ranked(summary_only):
    run = shops((0, 0, 0), (1, 0, 1), (5, 0, 2), (-1, 0, 0), summary_only=summary_only)
    assert verdicts(run.best()) == ["best of those ranked", "no estimate", "no estimate", "worse"]
    assert run.best().conclusion.startswith("No best can be named")
    assert "as good" not in run.best().conclusion
    assert verdicts(run.compare()) == ["no estimate", "no estimate", "lower"]
    assert run.compare(baseline=1).conclusion.startswith("Nothing can be compared")


@WITH_AND_WITHOUT_ROWS
def test_an_empty_cell_is_neither_ranked_nor_ruled_out(summary_only):
    folder = open_folder(shops((0, 5, 0), (1, 5, 0), summary_only=summary_only))
    folder.ledger.tallies[1] = Tally()
    run = Run(folder)
    assert verdicts(run.compare()) == ["no estimate"]
    assert verdicts(run.best(where="service>0")) == ["best of those ranked", "no estimate"]
    assert "The run is partial" in run.best().conclusion
    assert "The run is partial" in note(playout.plot(run))


def test_a_better_cell_on_the_border_may_miss_the_condition():
    run = shops((0, 5, 0), (9, 0, 0), (9, -5, 0), (-9, 0, 0))
    border = run.summary().filter(metric="service", cell=1)["mean"].item()
    for bound in (border - 0.01, border + 0.01):
        result = run.best(where=f"service>={bound}")
        assert verdicts(result) == ["best", "may miss the condition", "ruled out", "worse"]
        assert "may miss the condition: gain=9 service=0" in result.conclusion
    result = run.best(where=f"service=={border + 0.01}")
    assert verdicts(result) == ["ruled out", "may miss the condition"] * 2
    assert result.conclusion.startswith("No cell is shown to have")


def test_a_condition_that_is_nan_rules_nothing_out():
    run = shops((0, 5, 0), (9, 5, 3), (-9, 5, 3))
    assert verdicts(run.best(where="service>0")) == ["best of those ranked", "no estimate", "worse"]
    with pytest.raises(playout.InputError, match=r"No cell can be ranked \(service: nan"):
        run.best(where="service>99")


@WITH_AND_WITHOUT_ROWS
@pytest.mark.parametrize(("trials", "verdict"), [(20, "too thin to tell"), (30, "higher")])
def test_a_verdict_needs_thirty_trials(summary_only, trials, verdict):
    def steady(rng, value: int = 0) -> int:
        return value

    run = playout.run(steady, {"value": [0, 1]}, trials=trials, summary_only=summary_only)
    assert verdicts(run.compare()) == [verdict]
    assert ("No other cell is as good" in run.best().conclusion) == (verdict == "higher")


def test_a_few_rare_events_give_no_verdict():
    def prize(rng, size: int = 0) -> int:
        return size * (rng.random() < 0.001)

    rows = playout.run(prize, {"size": 1}, trials=50_000, seed=1).trials().collect()
    six_prizes = rows.filter(value=1)["trial"][5] + 1
    result = playout.run(prize, {"size": [0, 1]}, trials=six_prizes, seed=1).compare()
    assert result.table["low"].item() > 0
    assert verdicts(result) == ["too thin to tell"]


def test_the_trade_off_rings_cells_that_are_not_shown_to_be_beaten():
    run = shops((5, 0, 0), (0, 5, 0), (4.99, -0.01, 0), (-1, -1, 0), (9, 9, 1))
    figure = playout.plot(run, "gain", versus="service")
    rings, front = (line.get_ydata().tolist() for line in figure.axes[0].lines[-2:])
    gains = run.summary().filter(metric="gain")["mean"]
    assert (rings, front) == ([gains[2]], [gains[1], gains[0]])
    assert "Not shown: 1 cell" in note(figure)


@pytest.mark.parametrize("kind", ["bars", "line", "heatmap", "convergence"])
def test_charts_count_thin_cells_and_those_left_out(kind):
    def patchy(rng, x: int = 0, y: int = 0) -> float:
        return np.nan if x + y == 0 else rng.normal()

    run = playout.run(patchy, {"x": [0, 1, 2], "y": [0, 1]}, trials=29, seed=1)
    text = note(playout.plot(run, kind=kind))
    assert "Too thin a sample to trust" in text
    assert "Not shown: 1 cell" in text
    assert "interval is within" not in text


def test_ratings_are_thin_when_a_bot_never_scores():
    def thin(bots):
        sweep = {"player": bots, "opponent": bots, "goal": 100}
        return playout.run("pig-duel", sweep, trials=100, seed=1).ratings()["thin"].to_list()

    assert thin("hold:20,hold:21,hold:10") == [False] * 3
    assert thin("hold:20,hold:21,timid") == [True] * 3
