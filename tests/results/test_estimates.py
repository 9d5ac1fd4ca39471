"""`estimate`: its values against Polars, its coverage, and what it refuses."""

import json
import math

import numpy as np
import polars as pl
import pytest
from scipy import stats

import playout
from playout.errors import InputError
from playout.results.analysis import estimates, jackknife
from playout.results.analysis.samples import PlainMean, Resampled
from playout.results.analysis.statistic import checked_statistics
from playout.results.run import open_folder
from tests.support import rows_of


def draws(rng, scale=1.0):
    x, b = rng.normal(), 1 + rng.random()
    return {
        "x": scale * x,
        "a": b * b + x,
        "b": b,
        "die": rng.die(6),
        "major": x > 0.5,
        "maybe": x if b > 1.25 else None,
        "winner": "red" if x > 0 else "dark blue",
        "visits": [b] * rng.die(3),
    }


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("estimates") / "run"
    return playout.run(draws, {"scale": [1.0, 2.0]}, trials=3000, seed=1, mode="python", out=out)


x, a, b, die = map(pl.col, ("x", "a", "b", "die"))
SAME = {
    "sum(a)/sum(b)": a.sum() / b.sum(),
    "sum(die)/count(*)": die.mean(),
    "STDDEV(x)": x.std(),
    "sqrt(avg(x*x))": (x * x).mean().sqrt(),
    "avg(maybe)": pl.col("maybe").mean(),
    "avg(maybe is not null)": pl.col("maybe").is_not_null().mean(),
    "avg(coalesce(maybe, 2))": pl.col("maybe").fill_null(2).mean(),
    "avg(winner:red) + avg(winner = 'dark blue') * 3": 1 + 2 * (x <= 0).mean(),
    "avg(visits:2)": pl.col("visits").list.get(2, null_on_oob=True).mean(),
    "avg(x) filter (where die in (1, 2))": x.filter(die <= 2).mean(),
    "avg(case when major then a when die between 2 and 3 then 0 end)": (
        pl.when("major").then(a).when(die.is_between(2, 3)).then(0).mean()
    ),
    "avg(case die when 6 then 1 else 0 end)": (die == 6).mean(),
    "avg(log(2, b) + log10(b) + pow(b, 3) + greatest(x, 0) + -die % 4)": (
        b.log(2) + b.log10() + b**3 + x.clip(0) + -die % 4
    ).mean(),
    "corr(x, a)": pl.corr(x, a),
    "quantile(x, 0.9) - median(x)": x.sort().get(2699) - x.median(),
    "quantile_cont(x, 0.9)": x.quantile(0.9, "linear"),
    "tail_mean(x, 0.99)": x.top_k(30).mean(),
    "tail_mean(x, 0.1)": x.bottom_k(300).mean(),
    "tail_mean(die, 0.75)": die.top_k(750).mean(),
    "avg(x / scale)": (x / pl.col("scale")).mean(),
}


@pytest.mark.parametrize("text", SAME)
def test_values_are_those_of_polars(run, text):
    wanted = [cell.select(SAME[text]).item() for cell in rows_of(run.path).partition_by("cell")]
    assert run.estimate(text)["estimate"].to_list() == pytest.approx(wanted)


def test_polars_expressions_conditions_and_missing_values(run):
    found = run.estimate(pl.col("maybe").std(), where="major or die=6").row(0, named=True)
    kept = rows_of(run.path).filter(pl.col("major") | (die == 6), cell=0)["maybe"]
    assert found["estimate"] == pytest.approx(kept.std())
    assert (found["trials"], found["missing"]) == (len(kept), kept.null_count())
    assert not found["thin"]


def test_batches_agree_with_one_piece(run, monkeypatch):
    whole = run.estimate("sum(a)/sum(b)", where="die>1").row(0, named=True)
    monkeypatch.setattr(estimates, "BATCH", 700)
    cut = run.estimate("sum(a)/sum(b)", where="die>1").row(0, named=True)
    assert (cut["ci_method"], cut["trials"]) == ("jackknife in 4 batches", whole["trials"])
    assert abs(cut["estimate"] - whole["estimate"]) < whole["se"] / 10
    assert cut["se"] == pytest.approx(whole["se"], rel=0.4)  # each is good to 6%


def test_pairs_stay_together():
    """With a section to each pair, the jackknife of a mean is Student's t on the pairs."""
    duel = playout.run("pig-duel", {"player": "hold:20", "opponent": "hold:25"}, trials=256, seed=1)
    wanted = duel.summary().filter(metric="win").row(0, named=True)
    assert wanted["ci_method"] == "Student's t on pairs"
    found = duel.estimate("avg(win)").row(0, named=True)
    assert [found[k] for k in ("se", "low")] == pytest.approx([wanted["se"], wanted["low"]])


@pytest.mark.parametrize(
    ("text", "where", "caveat"),
    [
        ("avg(x)", "x>2.6", "too few trials"),
        ("avg(x > 3)", None, "a rare event"),
        ("tail_mean(x, 0.998)", None, "a rare event"),
        ("avg(die)", "die=6", "no variance yet"),
        ("avg(x)", "x>99", "no trial meets the condition"),
        ("sum(a)/sum(x > 99)", None, "undefined for these trials"),
    ],
)
def test_thin_samples_are_flagged(run, text, where, caveat):
    assert run.estimate(text, where=where).select("thin", "caveat").row(0) == (True, caveat)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("avg(y)", "metric"),
        ("x", "not one number"),
        (pl.all().mean(), "not one number"),
        ("sum(x)", "grows with"),
        ("count(*)", "grows with"),
        ("max(x)", "greatest value"),
        (x.min(), "greatest value"),
        ("avg(winner)", "winner:red"),
        ("avg(visits)", "visits:3"),
        ("avg(", "no statistic"),
        ("", "no statistic"),
        ("avg(x), avg(a)", "no statistic"),
        ("tail_mean(x)", "no statistic"),
        ("tail_mean(x, 99)", "quantile"),
        ("avg(log(b))", "base"),
        ("avg(distinct die)", "cannot use"),
        ("avg(x) from read_csv('rows.csv')", "no statistic"),
        ("(select avg(x) from 'rows.csv')", "cannot use"),
        ("(" * 900 + "avg(x)" + ")" * 900, "no statistic"),
        ("avg(x)+" * 500, "at most"),
        (3, "Polars expression"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals(run, given, message):
    with pytest.raises(InputError, match=message):
        run.estimate(given)


def test_command_and_study(run, cli, write):
    printed = cli(f"estimate {run.path} stddev(x) --where major --level 99% --format json").stdout
    wanted = run.estimate("stddev(x)", where="major", level=0.99)
    assert [row["low"] for row in json.loads(printed)] == pytest.approx(wanted["low"].to_list())
    assert "99% interval" in cli(f"estimate {run.path} stddev(x) --level 0.99").stdout
    study = """seed = 1
    [[step]]
    name = "pig"
    run = "pig"
    trials = 500
    text = "At most {step_2.high|.6f}"
    [[step]]
    estimate = "pig"
    expression = "stddev(turns)"
    where = "not turns<3"
    """
    page = playout.run_study(write("s.toml", study), out="s", level=0.9).read_text("utf-8")
    high = playout.load("s/pig").estimate("stddev(turns)", where="turns>=3", level=0.9)["high"][0]
    assert f"{high:.6f}" in page and "90% interval" in page


def _tail_of_normal(share):
    return stats.norm.pdf(stats.norm.ppf(share)) / (1 - share)


@pytest.mark.parametrize(
    ("text", "floor", "truth"),
    [
        ("sum(a)/sum(b)", -math.inf, (7 / 3) / 1.5),
        ("avg(x)", 0.5, _tail_of_normal(stats.norm.cdf(0.5))),
        ("stddev(x)", -math.inf, 1.0),
        ("tail_mean(x, 0.9)", -math.inf, _tail_of_normal(0.9)),
    ],
)
def test_coverage(run, monkeypatch, text, floor, truth):
    """Of 2,000 samples, for which two points are four standard errors.

    The rows come from NumPy, and there are fewer sections, to keep it quick.
    """
    rng, size, covered = np.random.default_rng(1), 3000, 0
    formula = checked_statistics(open_folder(run), text, (), ())[0].formula(0)
    monkeypatch.setattr(jackknife, "SECTIONS", 4)
    monkeypatch.setattr(type(formula), "refuse_a_total", lambda *_: None)
    for _ in range(2000):
        xs, bs = rng.normal(size=size), 1 + rng.random(size)
        rows = {"trial": np.arange(size), "x": xs, "a": bs * bs + xs, "b": bs}
        kept = pl.DataFrame({name: values[xs > floor] for name, values in rows.items()})
        is_mean = formula.averaged is not None
        sample = PlainMean(formula) if is_mean else Resampled(formula, range(size), 1, 1)
        sample.add(kept)
        found = sample.estimate(0.95)
        covered += found.low <= truth <= found.high
    assert abs(covered / 2000 - 0.95) <= 0.02
