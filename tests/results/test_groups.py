"""`estimate` with several statistics, parameters, groups and the fields of records."""

import json
import math
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats

import playout
from playout.errors import InputError
from playout.results.analysis import estimates, jackknife
from tests.support import rows_of


def table_game(rng, luck=0.5):
    """The players of a trial share its mood, so their records are far from independent."""
    mood = rng.normal()
    players = [
        {
            "team": "=red" if rng.random() < 0.5 else "dark blue",
            "seat": seat,
            "score": luck + mood + 0.1 * rng.normal(),
            "won": seat == 0,
            "hand": {"size": rng.die(3), "best": "ace"},
        }
        for seat in range(rng.integers(5))
    ]
    return {
        "players": None if rng.random() < 0.1 else players,
        "moves": [{"to": 1}],
        "rounds": rng.die(12),
        "level": math.nan if mood > 1 else float(mood > 0),
        "mood": mood,
    }


@pytest.fixture(scope="module")
def run():
    sweep = {"luck": [-0.25, 0.75]}
    return playout.run(table_game, sweep, trials=512, seed=1, mode="python", jobs=1, keep=False)


def trials_of(run, cell=0):
    return run.trials().filter(cell=cell).collect().to_dicts()


def records_of(run, **wanted):
    """By trial, its records that have these values."""
    lists = ([*(trial["players"] or ())] for trial in trials_of(run))
    kept = ([r for r in each if all(r[n] == v for n, v in wanted.items())] for each in lists)
    return [each for each in kept if each]


def test_named_statistics_take_each_cells_parameters(run):
    table = run.estimate(
        "bias = mean(mood) - luck",
        {"rmse": "sqrt(mean((mood-luck)**2))", "sd": pl.col("mood").std()},
        ["edge=quantile(mood, 0.5 - luck/2)", "sum(luck)/count(*)"],
    )
    mood = np.array([trial["mood"] for trial in trials_of(run)])
    wanted = {
        "bias": lambda luck: mood.mean() - luck,
        "rmse": lambda luck: math.sqrt(np.mean((mood - luck) ** 2)),
        "sd": lambda luck: mood.std(ddof=1),
        "edge": lambda luck: np.quantile(mood, 0.5 - luck / 2, method="inverted_cdf"),
        "sum(luck)/count(*)": lambda luck: luck,
    }
    assert table["statistic", "luck", "estimate"].rows() == [
        (name, luck, pytest.approx(value(luck)))
        for name, value in wanted.items()
        for luck in (-0.25, 0.75)
    ]


def test_one_record_for_each_trial_gets_the_interval_of_a_summary(run):
    table = run.estimate("mean(players.score)", by="players.seat").filter(cell=0)
    assert table["players.seat"].to_list() == [0, 1, 2, 3, None]
    for seat in range(4):
        scores = [each[0]["score"] for each in records_of(run, seat=seat)]
        ends = stats.ttest_1samp(scores, 0).confidence_interval()
        assert table["low", "high", "trials"].row(seat) == pytest.approx((*ends, len(scores)))
    without = sum(trial["players"] is None for trial in trials_of(run))
    assert table["estimate", "trials", "missing"].row(4) == (None, without, without)


def test_the_trial_is_the_unit(run):
    row = run.estimate("mean(score)", by="team").row(0, named=True)
    lists = records_of(run, team="=red")
    sums, counts = np.array([(sum(r["score"] for r in each), len(each)) for each in lists]).T
    mean = sums.sum() / counts.sum()
    assert (row["team"], row["trials"]) == ("=red", len(lists))
    assert row["estimate"] == pytest.approx(mean)
    clustered = math.sqrt(np.sum((sums - mean * counts) ** 2)) / counts.sum()
    assert row["se"] == pytest.approx(clustered, rel=4 / math.sqrt(2 * 127))


def test_conditions_nested_fields_and_several_keys(run):
    found = run.estimate("mean(hand.size * rounds)", by=["won", "rounds>6"], where="team='=red'")
    values = {}
    for trial in trials_of(run):
        for each in (r for r in trial["players"] or () if r["team"] == "=red"):
            key = each["won"], trial["rounds"] > 6
            values.setdefault(key, []).append(each["hand"]["size"] * trial["rounds"])
    assert found.filter(cell=0)["won", "rounds>6", "estimate"].rows() == [
        (*key, pytest.approx(np.mean(values[key]))) for key in sorted(values)
    ]


def test_a_statistic_of_trials_is_not_weighted_by_another_ones_records(run):
    table = run.estimate("mean(won)", "mean(rounds)").filter(cell=0)
    assert table["estimate"][1] == pytest.approx(np.mean([t["rounds"] for t in trials_of(run)]))


def test_nan_is_one_group_and_a_key_keeps_clear_of_the_tables_columns(run):
    table = run.estimate("mean(mood)", by=["level", "luck"]).filter(cell=0)
    assert str(table["by_level"].to_list()) == "[0.0, 1.0, nan]"
    assert table["trials"].sum() == 512


def test_small_groups_stay_whole_when_large_ones_are_read_in_batches(run, monkeypatch):
    asked = {"expression": "stddev(mood)", "by": "rounds=1"}
    whole = run.estimate(**asked).filter(cell=0)
    monkeypatch.setattr(estimates, "BATCH", 200)
    cut = run.estimate(**asked).filter(cell=0)
    assert cut["ci_method"].to_list() == ["jackknife in 3 batches", "jackknife"]
    assert cut.row(1) == whole.row(1)
    assert abs(cut["estimate"][0] - whole["estimate"][0]) < whole["se"][0] / 4


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        ("mean(players.scor)", {}, "Did you mean players.score"),
        ("mean(score)", {"by": "tem"}, "players.team"),
        ("mean(score)", {"by": "players"}, "one value for each"),
        ("mean(score)", {"by": "mean(seat)"}, "one value for each"),
        ("mean(score)", {"by": 3}, "as text"),
        ("mean(score)", {"by": ["seat"] * 5}, "at most 4"),
        ("mean(score)", {"by": "score"}, "over 50 groups"),
        ("mean(score)", {"where": "seat"}, "no condition"),
        ("mean(score + to)", {}, "two lists"),
        ("mean(score)/mean(rounds)", {}, "once for each"),
        ("mean(team)", {}, "winner:red"),
        ("sum(won)", {"by": "team"}, "grows with"),
        ("luck", {}, "not one number"),
        (["a=mean(mood)", "a=mean(rounds)"], {}, "Two statistics"),
        ([], {}, "1 to 100"),
        ("a=", {}, "no statistic"),
    ],
)
def test_refusals(run, given, options, message, monkeypatch):
    monkeypatch.setattr("playout.results.analysis.grouping.MOST_GROUPS", 50)
    with pytest.raises(InputError, match=message):
        run.estimate(given, **options)


def test_a_chance_is_not_of_records(run):
    with pytest.raises(InputError, match=r"estimate .avg\(won\)"):
        run.chance("won")


def test_groups_are_compared_with_one_of_them(run):
    found = run.compare("score", baseline="team=dark blue").table.row(0, named=True)
    red, blue = (
        np.mean([r["score"] for each in records_of(run, team=team) for r in each])
        for team in ("=red", "dark blue")
    )
    assert found["team"] == "=red"
    assert (found["difference"], found["baseline_mean"]) == pytest.approx((red - blue, blue))
    with pytest.raises(InputError, match="seat, score, won"):
        run.compare(baseline={"team": "=red"})
    with pytest.raises(InputError, match="Did you mean dark blue"):
        run.compare("score", baseline="team=dark blu")


def test_the_table_is_drawn_like_a_summary(run):
    table = run.estimate("mean(won)", "form=mean(score)", by="seat", where="seat<2")
    wanted = table.filter(statistic="form", cell=0)
    figure = playout.plot(wanted)
    assert figure.get_suptitle() == "form = mean(score) where seat < 2"
    assert [bar.get_width() for bar in figure.axes[0].patches] == wanted["estimate"].to_list()
    lines = playout.plot(table, "form", x="seat").axes[0].lines
    assert lines[0].get_ydata().tolist() == wanted["estimate"].to_list()
    for given, options, message in (
        (table, {"metric": "from"}, "Did you mean form"),
        (table, {"kind": "distribution"}, "one of these kinds"),
        (table, {"level": 0.9}, "drawn as it is"),
        (pl.concat([table, table]), {}, "tells them apart"),
        (run.summary(), {}, "no column statistic"),
        (run, {"by": "seat"}, "groups a statistic"),
    ):
        with pytest.raises(InputError, match=message):
            playout.plot(given, **options)


def test_the_command(cli, write):
    write("duel.py", "def play(rng):\n    return [{'side': '=x', 'won': rng.random() < 0.3}]")
    cli("run duel.py:play -n 200 --seed 1 --out out --mode python -j 1")
    share = np.mean([each[0]["won"] for each in rows_of("out")["value"].to_list()])
    command = "estimate out rate=mean(won) odds=mean(won)/(1-mean(won)) --by side"
    rows = json.loads(cli(f"{command} --format json").stdout)
    assert [(row["side"], row["statistic"], row["estimate"]) for row in rows] == [
        ("=x", "rate", pytest.approx(share)),
        ("=x", "odds", pytest.approx(share / (1 - share))),
    ]
    assert "rate = mean(won)\n\nside" in cli(command).stdout
    assert "\n'=x,rate," in cli(f"{command} --format csv").stdout
    cli("plot out --estimate rate=mean(won) --by side --out chart.svg")
    assert "rate = mean(won)" in Path("chart.svg").read_text("utf-8")


def crowd(rng):
    """Each of 800 tables has 1 to 5 records, which share nearly all of their luck."""
    tables = np.repeat(np.arange(800), rng.integers(1, 6, size=800))
    scores = rng.normal(size=800)[tables] + 0.1 * rng.normal(size=len(tables))
    return [{"table": int(t), "score": float(s)} for t, s in zip(tables, scores, strict=True)]


def test_grouped_intervals_cover_at_their_level(monkeypatch):
    """Each group is an independent repeat. With records as the unit, half would cover."""
    monkeypatch.setattr(jackknife, "SECTIONS", 8)  # which keeps it quick
    run = playout.run(crowd, trials=64, seed=1, mode="python", jobs=1, keep=False)
    table = run.estimate("mean(score)", by="table", level=0.8)
    covered = ((table["low"] <= 0) & (table["high"] >= 0)).mean()
    assert covered == pytest.approx(0.8, abs=4 * math.sqrt(0.8 * 0.2 / 800))
