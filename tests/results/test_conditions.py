"""Conditions, missing values and confidence levels, against Polars and SciPy."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import playout
from playout.errors import InputError
from playout.results.analysis.conditions import Condition
from playout.results.run import open_folder
from tests.support import rows_of


def patchy(rng, lost=0.2):
    die, x = rng.die(6), rng.normal()
    if rng.random() < lost / 4:
        raise ValueError("bad luck")
    return {
        "die": die,
        "x": None if rng.random() < lost else x + lost * die,
        "winner": "red" if x > lost else "dark blue",
        "visits": [die + n for n in range(rng.die(4))],
        "card": {"ones": 2} if die == 1 else {"rest": die},
    }


def played(path, **options):
    cells = {"lost": [0.2, 0.5]}
    return playout.run(
        patchy, cells, trials=2000, seed=1, mode="python", on_error="record", out=path, **options
    )


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return played(tmp_path_factory.mktemp("rows") / "run")


@pytest.fixture(scope="module")
def binned(tmp_path_factory):
    return played(tmp_path_factory.mktemp("bins") / "run", summary_only=True)


x, die, winner = map(pl.col, ("x", "die", "winner"))
METRICS = {
    "x": x,
    "winner:red": winner == "red",
    "visits:3": pl.col("visits").list.get(3, null_on_oob=True),
    "card:ones": (die == 1) * 2,
}
CONDITIONS = {
    "x>0": x > 0,
    "-1<x<2": (x > -1) & (x < 2),
    "x*2 > die-3 or winner=red": (x * 2 > die - 3) | (winner == "red"),
    "not winner:red": winner != "red",
    "winner != 'dark blue' OR visits:3>=8": (winner == "red") | (METRICS["visits:3"] >= 8),
    "die=1 or die=2 and x<0": (die == 1) | (die == 2) & (x < 0),
    "not (die=1 or not(x<0 and card:rest>3))": ~((die == 1) | ~((x < 0) & (die > 3))),
    "failed or die=6 and lost<0.3": pl.col("error").is_not_null()
    | (die == 6) & (pl.col("lost") < 0.3),
}


def by_cell(run, expression):
    return [cell.select(expression).to_series() for cell in rows_of(run.path).partition_by("cell")]


@pytest.mark.parametrize("text", CONDITIONS)
def test_chances(run, text):
    table, wanted = run.chance(text), by_cell(run, CONDITIONS[text])
    assert table["probability"].to_list() == pytest.approx([met.mean() for met in wanted])
    assert table["trials"].to_list() == [met.count() for met in wanted]
    assert ("leaves out" in (table["caveat"][0] or "")) == wanted[0].has_nulls()
    assert run.chance(table["condition"][0]).equals(table)


@pytest.mark.parametrize(
    "text", ["not winner:red", "visits:3<5 or visits:3=9", "card:ones>0 and lost<0.3"]
)
def test_chances_without_rows(run, binned, text):
    columns = "probability", "low", "high"
    assert binned.chance(text).select(columns)[0].equals(run.chance(text).select(columns)[0])


def test_several_metrics_need_rows(binned):
    with pytest.raises(InputError, match="needs rows"):
        binned.chance("die=1 and x>0")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "x",
        "lost",
        "x>",
        "x>1 and",
        "(x>1",
        "x>1)",
        "x>die",
        "x>1 die",
        "y>1",
        "x>a",
        "'x",
        "(" * 999,
    ],
)
def test_bad_conditions(run, text):
    with pytest.raises(InputError):
        Condition.parse(text, open_folder(run))


@pytest.mark.parametrize("metric", METRICS)
def test_missing_values(run, metric):
    base, other = by_cell(run, METRICS[metric].cast(pl.Float64))
    gaps, comparison = (other - base).drop_nulls(), run.compare(metric)
    row = comparison.table.row(0, named=True)
    assert row["trials"] == len(gaps) < 2000
    assert (row["difference"], row["se"]) == pytest.approx((gaps.mean(), stats.sem(gaps)))
    assert f"leaves out up to {2000 - len(gaps):,}" in comparison.conclusion

    values = base.drop_nulls().to_numpy()
    quantile = run.quantiles(metric, 0.7).row(0, named=True)
    assert quantile["value"] == np.quantile(values, 0.7, method="inverted_cdf")
    assert quantile["trials"] == len(values)
    bins = run.histogram(metric).filter(cell=0)
    assert (bins["count"].sum(), bins["probability"].sum()) == pytest.approx((len(values), 1))


def test_best_takes_any_condition(run):
    assert run.best("x").table["lost"][0] == 0.5
    for where in ("not failed>0.08", "die>9 or winner:red>0.36", "lost!=0.5"):
        assert run.best("x", where=where).table["verdict"].to_list() == ["best", "ruled out"]
        assert run.best("x", where=where).table["lost"][0] == 0.2
    with pytest.raises(InputError, match="Give a limit"):
        run.best("x", where="winner:red")


def test_a_study_names_keys_that_no_trial_has_given_yet(write):
    write("game.py", "def game(rng):\n    return 'red' if rng.random() < 0.5 else 'blue'\n")
    study = """step = [
      { name = "g", run = "game.py:game", trials = 99, mode = "python", metric = "value:red" },
      { name = "c", chance = "g", condition = "value:red or value=blue" },
      { text = "is {c.probability|.1%}" },
    ]"""
    assert "is 100.0%" in playout.run_study(write("s.toml", study)).read_text("utf-8")


def test_every_interval_follows_the_level(run):
    bots = ["hold:15", "hold:25"]
    duel = playout.run("pig-duel", {"player": bots, "opponent": bots}, trials=2000, seed=1)
    tables = [
        lambda level: run.summary(level=level).filter(metric="x"),
        lambda level: run.summary(level=level).filter(metric="winner:red"),
        lambda level: run.compare("x", level=level).table,
        lambda level: run.chance("x>0", level=level),
        lambda level: run.histogram("die", level=level),
        lambda level: run.estimate("stddev(x)", level=level),
        lambda level: duel.summary(level=level),
        lambda level: duel.match(level=level).rename({"elo_low": "low", "elo_high": "high"}),
        lambda level: duel.ratings(level=level),
    ]
    ratio = stats.norm.isf(0.0005) / stats.norm.isf(0.025)
    for table in tables:
        usual, wide = (
            table(level)["high"][0] - table(level)["low"][0] for level in (None, "99.9%")
        )
        assert wide / usual == pytest.approx(ratio, rel=0.15 if table is tables[-1] else 0.03)
    usual, wide = (
        run.quantiles("x", 0.5, level=level).row(0, named=True) for level in (None, 0.999)
    )
    assert wide["low"] < usual["low"] < usual["high"] < wide["high"]


def test_a_run_keeps_its_level_and_stops_by_it():
    options = {"precision": "turns=0.05", "seed": 1, "trials": "1M", "min_trials": 1000}
    usual, strict = (
        playout.run("pig", **options),
        playout.run("pig", **options, level=0.999, out="r"),
    )
    row = playout.load("r").summary().row(0, named=True)
    assert row["high"] - row["mean"] == pytest.approx(3.29 * row["se"], rel=1e-3)
    assert row["high"] - row["mean"] <= 0.05
    assert row["trials"] > 2 * usual.summary()["trials"][0]
    assert playout.run("pig", **options, out="r").summary().equals(strict.summary())
    assert "--level 0.999" in open_folder("r").manifest.command
    assert playout.verify("r").ok
    with pytest.raises(InputError, match="level"):
        playout.run("pig", level=95)


def test_an_sprt_follows_the_level():
    bots = {"player": "hold:25", "opponent": "hold:10"}
    row = playout.run("pig-duel", bots, sprt="0,10", seed=1, level=0.999).match().row(0, named=True)
    assert row["decision"] == "H1" and row["llr"] >= np.log(999)
