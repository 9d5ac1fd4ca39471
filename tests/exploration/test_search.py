import json
import math
import signal
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from scipy import stats

import playout
from playout.engine.backends.pool import Processes
from playout.results.display.search import of_search
from playout.results.store.opening import read_folder
from tests.support import FOUR_SIGMA, posix_only, rows_of, snapshot, start, wait_until

PIG = "pig bot=hold:1..50 goal=100 --min turns --seed 1"
SHOP = {"reorder_point": "0..120", "order_up_to": "1..150", "horizon": 360}


def hill(rng, x: float = 0.0, y: int = 0, side: str = "left"):
    height = -((x - 0.3) ** 2) - (y - 7) ** 2 / 100 + (side == "right")
    return {"height": height + rng.normal(0, 0.1 + abs(x)), "cost": x + rng.normal(0, 0.1)}


def flat(rng, x: int = 0):
    """Every cell has the mean 0, and noise of its own."""
    for _ in range(x):
        rng.random()
    return rng.normal(0, 1)


def test_it_finds_what_the_solver_says_is_best(cli):
    rows = json.loads(cli(f"search {PIG} --out out --format json").stdout)
    exact = playout.exact("pig", {"bot": "hold:1..50", "goal": 100}).filter(metric="turns")
    assert [row["metric"] for row in rows] == ["turns", "rolls"]
    assert exact.filter(bot=rows[0]["bot"])["mean"][0] < exact["mean"].min() + 0.02
    cells = playout.load("out").summary().filter(metric="turns")
    assert cells["trials"].sum() + rows[0]["trials"] <= 500_000
    assert cells.filter(bot=rows[0]["bot"])["trials"][0] > 10 * cells["trials"].min()
    assert "optim" not in cli("summary out").output


@pytest.mark.slow
def test_floats_whole_numbers_and_choices():
    ranges = {"x": (-1, 1), "y": range(21), "side": ["left", "right"]}
    found = playout.search(hill, ranges, max="height", budget="100k", seed=1)
    assert found.winner["side"] == "right" and abs(found.winner["y"] - 7) <= 2
    assert found.winner["x"] == pytest.approx(0.3, abs=0.2)
    assert "edge" not in found.conclusion


def test_the_winner_is_measured_on_other_trials():
    found = playout.search("pig", {"bot": "hold:15..25"}, min="turns", budget="20k", seed=1)
    chosen = found.trials().filter(bot=found.winner["bot"]).head(1000).collect()["turns"]
    fresh = rows_of(found.path / "fresh")["turns"]
    assert abs(stats.pearsonr(chosen, fresh.head(len(chosen))).statistic) < 4.5 / math.sqrt(
        len(chosen)
    )
    assert found.result()["mean"][0] == pytest.approx(fresh.mean())
    assert playout.verify(found.path).ok and playout.verify(found.path / "fresh").ok


@pytest.mark.slow
def test_the_interval_covers_the_truth_when_all_cells_are_equal():
    """The luckiest of 20 cells lies about two standard errors high, and the winner must not."""
    seeds, scores, named = 25, [], []
    for seed in range(seeds):
        found = playout.search(flat, {"x": "0..19"}, max="value", budget=2000, seed=seed)
        scores.append(found.result()["mean"][0] / found.result()["se"][0])
        named.append(len(found.rivals))
    assert abs(sum(scores)) < 4 * math.sqrt(seeds)
    assert stats.kstest(scores, "norm").pvalue > FOUR_SIGMA
    assert sum(named) > 0.9 * 19 * seeds


@pytest.mark.parametrize(
    ("goal", "ranges", "said"),
    [
        ({"max": "cost"}, "0..1", "on the edge of the range of x"),
        (
            {"target": "cost=2"},
            "0..1",
            "No cell that was tried reaches the target: all are below 2",
        ),
        pytest.param({"target": {"cost": -1}}, "0..1", "all are above -1", marks=pytest.mark.slow),
        ({"max": "height", "where": "cost<=0.1"}, "-1..1", "cost <= 0.1 is shown to hold"),
        ({"max": "height", "where": "cost>=5"}, "-1..1", "cost >= 5 does not hold"),
    ],
)
def test_the_verdict(goal, ranges, said):
    assert said in playout.search(hill, {"x": ranges}, **goal, budget="10k", seed=1).conclusion


def test_the_record_keeps_every_target():
    targets = {"turns": 3.0, "rolls": 9.0}
    found = playout.search("pig", {"goal": "20,21"}, target=targets, budget=1000, seed=1)
    folder = read_folder(found.path)
    assert folder.manifest.search.targets == targets
    folder.manifest.search = replace(folder.manifest.search, question="", ranked=[0, 1])
    assert of_search(folder, [])[0].header == ["goal", "trials", "turns", "rolls"]


def test_a_target_is_met_in_python_mode():
    """All cells share their noise, so the first trials put all on the wrong side of a target."""
    found = playout.search(hill, {"x": "0..1"}, target="cost=0.25", seed=1, mode="python")
    assert found.winner["x"] == pytest.approx(0.25, abs=0.015)


def test_senseless_and_excluded_cells_cost_nothing():
    found = playout.search("warehouse", SHOP, max="profit", where="order_up_to<=60", budget=4000)
    cells = found.cells()
    assert (cells["reorder_point"] <= cells["order_up_to"]).all()
    assert cells["order_up_to"].max() <= 60 and len(cells) == 100


def test_any_workers_give_one_answer_and_start_once(monkeypatch):
    entered, enter = [], Processes.__enter__
    monkeypatch.setattr(Processes, "__enter__", lambda self: entered.append(self) or enter(self))
    found = [
        playout.search("warehouse", SHOP, max="profit", budget=3000, seed=2, **how)
        for how in ({"jobs": 1}, {"jobs": 3}, {"jobs": 2, "backend": "loky"})
    ]
    assert len({each.conclusion for each in found}) == 1 and len(entered) == 1
    assert all(rows_of(each.path).equals(rows_of(found[0].path)) for each in found)


@pytest.mark.parametrize(
    "how",
    [
        pytest.param("kill", marks=pytest.mark.slow),
        pytest.param("interrupt", marks=posix_only("SIGINT")),
    ],
)
def test_a_stopped_search_resumes_to_the_same_answer(cli, how):
    line = (
        "search warehouse reorder_point=0..60 order_up_to=1..90 --max profit --budget 6k --seed 3"
    )
    process = start(*line.split(), "--out", "out")
    wait_until(lambda: Path("out/ledger.json").exists() and len(playout.load("out").cells()) > 50)
    process.kill() if how == "kill" else process.send_signal(signal.SIGINT)
    _, said = process.communicate()
    assert ("Resume with:\nplayout search warehouse" in said) == (how == "interrupt")
    assert playout.load("out").is_partial and "not finished" in cli("summary out").stdout
    cli("plot out")
    resumed, clean = (cli(f"{line} --out {out} --format json") for out in ("out", "clean"))
    assert resumed.stdout == clean.stdout and rows_of("out").equals(rows_of("clean"))


def test_a_finished_search_is_left_alone_but_takes_a_new_budget(cli):
    cli(f"search {PIG} --budget 5k --out out")
    before = snapshot("out")
    cli("search pig goal=100 bot=hold:1..50 --min turns --out out")
    assert "another search" in cli("search pig bot=hold:1..9 --min turns --out out", 2).output
    assert "seed 1" in cli(f"search {PIG.replace('seed 1', 'seed 2')} --out out", 2).output
    assert snapshot("out") == before
    more, clean = (cli(f"search {PIG} --budget 50k --out {o} --format csv") for o in ("out", "new"))
    assert more.stdout == clean.stdout


def test_the_stored_command_repeats_it(cli):
    first = playout.search(
        "pig", {"goal": (20, 60)}, target="turns=5", where="rolls<30", budget=2000
    )
    cli(f"{read_folder(first.path).manifest.command.removeprefix('playout ')} --out again")
    assert rows_of("again").equals(rows_of(first.path))


def test_a_match_keeps_its_pairs():
    found = playout.search(
        "pig-duel",
        {"player": "hold:5..40", "opponent": "hold:20"},
        max="win",
        budget=9001,
        seed=1,
    )
    assert (found.summary()["trials"] % 2 == 0).all() and found.result()["trials"][0] % 2 == 0


def test_the_chart_and_the_report_show_the_winner():
    found = playout.search(hill, {"x": "0..1", "y": "0..20"}, max="height", budget=5000, seed=1)
    panels = playout.plot(found).axes
    stars = [axes.containers[0].lines[0].get_xydata()[0].tolist() for axes in panels]
    mean = found.result().filter(metric="height")["mean"][0]
    assert stars == [[found.winner["x"], mean], [found.winner["y"], mean]]
    page = playout.report(found).read_text(encoding="utf-8")
    assert found.conclusion.splitlines()[0] in page and "playout search" in page


def test_a_study_searches(write):
    study = """
        seed = 1
        [[step]]
        name = "best"
        text = "It takes {best.mean metric=turns|.0f} turns."
        search = "pig"
        parameters = { bot = "hold:10..30", goal = 100 }
        min = "turns"
        budget = "50k"
        [[step]]
        plot = "best"
    """
    playout.run_study(write("s.toml", study), max_trials=100)
    assert "It takes 13 turns." in playout.run_study("s.toml").read_text(encoding="utf-8")
    assert playout.load("runs/study-s/best").summary().select(pl.max("trials")).item() > 2000


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("pig goal=1..9", "one of --max"),
        ("pig goal=1..9 --max turns --min rolls", "one of --max"),
        ("pig goal=9 --max turns", "Give 1 to 50 ranges"),
        ("pig goal=9..1 --max turns", "is empty"),
        ("pig goal=-5..9 --max turns", "goal must"),
        ("pig goal=1..9 --max truns", "turns"),
        ("pig goal=1..9 --target turns", "METRIC=VALUE"),
        ("pig goal=1..9 --target turns=many", "number"),
        ("pig goal=1..9 --max turns --where rolls", "is no condition"),
        ("pig goal=1..9 --max turns --where goal>20", "Narrow the ranges"),
        ("pig goal=1..9 --max turns --budget 10", "1,000"),
        ("warehouse reorder_point=90..120 order_up_to=1..50 --max profit", "make sense"),
    ],
)
def test_bad_input_is_refused_before_any_work(cli, line, said):
    assert said in cli(f"search {line} --out out", 2).output
    assert not Path("out").exists()


def test_a_run_that_is_no_search_is_refused(cli):
    cli("run pig bot=hold:1..3 -n 10 --seed 1 --out out")
    assert "no search" in cli(f"search {PIG} --out out", 2).output
    assert "no search" in cli("plot out --kind search", 2).output
