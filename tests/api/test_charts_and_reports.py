import base64
import csv
import html
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import stats

import playout
from tests.support import band_of, rows_of, words

HOSTILE = ["<script>alert(1)</script>", "$x^{$ [red]a[/red]", "=1+1|\x1b[2J"]


def test_a_few_cells_get_bars():
    run = playout.run("pig", words("bot=timid,brave"), trials=500)
    axes, turns = playout.plot(run).axes[0], run.summary().filter(metric="turns")
    assert [bar.get_width() for bar in axes.patches] == turns["mean"].to_list()
    (whiskers,) = axes.collections
    ends = np.array(whiskers.get_segments())[:, :, 0]
    assert ends == pytest.approx(turns["low", "high"].to_numpy())
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("mean turns", "bot")
    assert axes.figure._repr_png_().startswith(b"\x89PNG")


def test_a_numeric_sweep_gets_a_line_with_a_band():
    run = playout.run("pig", words("bot=hold:20,hold:5..9"), trials=500)
    axes = playout.plot(run, "rolls").axes[0]
    assert axes.lines[0].get_xdata().tolist() == [5, 6, 7, 8, 9, 20]
    rolls = run.summary().filter(metric="rolls")[[1, 2, 3, 4, 5, 0]]
    assert axes.lines[0].get_ydata().tolist() == rolls["mean"].to_list()
    band = axes.collections[0]  # crosses follow it, where a mean rests on too few trials
    assert band_of(band, [5, 6, 7, 8, 9, 20]) == pytest.approx(rolls["low", "high"].to_numpy())


def test_two_sweeps_get_a_heat_map():
    run = playout.run("risk", words("attackers=1..3 defenders=1..4"), trials=500)
    means = run.summary().filter(metric="conquered")["mean"].to_numpy().reshape(3, 4)
    assert (playout.plot(run).axes[0].images[0].get_array() == means).all()


def test_the_exact_distribution_lies_over_the_simulated_one():
    run = playout.run("pig", trials=200_000, seed=1, summary_only=True)
    axes = playout.plot(run, kind="distribution").axes[0]
    turns, chances = axes.lines[0].get_data()
    assert turns[0] == 2
    assert axes.patches[0].get_data().values == pytest.approx(chances, abs=0.004)


def t_interval(values):
    return stats.ttest_1samp(values, 0).confidence_interval()


def wilson_interval(share, count):
    return stats.binomtest(round(share * count), count).proportion_ci(method="wilson")


def interval_of_flags(flags):
    return wilson_interval(flags.mean(), len(flags))


def interval_of_pairs(wins):
    pairs = wins.reshape(-1, 2).mean(axis=1)
    return np.clip(t_interval(pairs), 0, 1)


@pytest.mark.parametrize(
    ("experiment", "parameters", "metric", "interval"),
    [
        ("pig", "bot=timid,brave", "turns", t_interval),
        ("risk", "attackers=5,12", "conquered", interval_of_flags),
        ("pig-duel", "player=hold:15,hold:25 opponent=hold:20", "win", interval_of_pairs),
    ],
    ids=["numbers", "flags", "pairs"],
)
def test_convergence_draws_each_cells_running_mean_and_interval(
    experiment, parameters, metric, interval
):
    playout.run(experiment, words(parameters), trials=100, seed=1, out="out")
    run = playout.run(experiment, words(parameters), trials=200, out="out")  # in a second part
    axes = playout.plot(run, metric, kind="convergence").axes[0]
    means = [line for line in axes.lines if line.get_linestyle() == "-"]
    cells = rows_of("out").partition_by("cell")
    for rows, line, band in zip(cells, means, axes.collections, strict=True):
        values, counts = rows[metric].cast(float).to_numpy(), line.get_xdata()
        assert (counts[0], counts[-1]) == (20, 200)
        assert line.get_ydata() == pytest.approx(values.cumsum()[counts - 1] / counts)
        some = counts[::10]
        assert band_of(band, some) == pytest.approx(np.array([interval(values[:n]) for n in some]))


def test_the_band_of_a_bot_that_never_wins_is_neither_certain_nor_impossible():
    run = playout.run(
        "pig-duel", words("player=timid opponent=hold:20 goal=250"), trials=40, seed=1
    )
    assert not rows_of(run.path)["win"].any()
    (band,) = playout.plot(run, kind="convergence").axes[0].collections
    expected = [wilson_interval(0, pairs) for pairs in (10, 20)]
    assert band_of(band, [20, 40]) == pytest.approx(np.array(expected))


def test_the_trade_off_joins_the_unbeaten_cells():
    run = playout.run(
        "warehouse",
        [{"reorder_point": 0}, {}, {"reorder_point": 42, "order_up_to": 79}],
        trials=4000,
        seed=1,
    )
    front = playout.plot(run, "profit", versus="satisfied").axes[0].lines[-1].get_ydata()
    assert front.tolist() == run.summary().filter(metric="profit")["mean"].gather([2, 0]).to_list()
    stock = playout.plot(run, kind="trace", cell=1, trial=3).axes[0].lines[0].get_ydata()
    assert list(stock) == playout.replay(run, 3, cell=1).events["stock"].to_list()


def test_files_and_policies(cli):
    cli("run pig bot=hold:7 goal=30 -n 10 --out out")
    for suffix, start in (("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")):
        cli(f"plot out --out charts/a.{suffix}")
        assert Path(f"charts/a.{suffix}").read_bytes().startswith(start)
    assert playout.plot("out", kind="policy").axes[0].images[0].get_array()[:, 0].sum() == 7
    cli("pig policy pig-duel player=optimal goal=20 --plot duel.png")
    with Image.open("duel.png") as picture:
        red, _, blue = np.asarray(picture.convert("RGB"), int).T
    assert np.mean(red != blue) > 0.25  # the raster is in colour, and all else is grey
    for wrong in (
        "--out a.jpg",
        "--kind pie",
        "--kind heatmap",
        "--kind tradeoff",
        "--metric nope",
        "--kind trace --trial 10",
    ):
        cli(f"plot out {wrong}", 2)


@pytest.mark.parametrize(
    "command",
    [
        "pig -n 1",
        "pig goal=1..50 sides=2..4 bot=timid,hold:3 -n 3",
        "warehouse arrival_rate=0 -n 40 --summary-only",
        "reversi player=strong:20,book --time-limit 0.1",
        "pig-duel player=timid,brave opponent=timid,brave goal=20 -n 2",
    ],
)
def test_every_run_has_a_self_contained_report(cli, command):
    cli(f"run {command} --seed 1 --out out")
    page = Path(cli("report out").stdout.strip()).read_text("utf-8")
    assert "<img" in page
    assert not re.search(r'(src|href)="(?!data:)', page)
    assert f"playout run {command.split()[0]}" in html.unescape(
        re.search("<pre>(.*)</pre>", page)[1]
    )


def test_users_text_stays_text(cli):
    def named(rng, label: str = "") -> int:
        return rng.die(6)

    run = playout.run(named, {"label": HOSTILE}, trials=50, mode="python", jobs=1, out="out")
    page = playout.report(run).read_text("utf-8")
    for text in (page, run._repr_html_()):
        assert "<script>" not in text
        assert "&lt;script&gt;" in text
    chart = base64.b64decode(re.search('base64,([^"]+)', page)[1]).decode()
    assert "<script>" not in chart
    assert r"\$x^{\$ [red]a[/red]" in [
        label.get_text() for label in playout.plot(run).axes[0].get_yticklabels()
    ]
    for command in ("summary out", "compare out"):
        output = cli(command).stdout
        assert HOSTILE[1] in output
        assert "\x1b" not in output
    assert list(csv.reader(cli("summary out --format csv").stdout.splitlines()))[3][0].startswith(
        "'=1+1"
    )
    assert r"| \<script\>alert(1)\</script\> |" in cli("summary out --format markdown").stdout
    assert rows_of("out")["label"].unique(maintain_order=True).to_list() == HOSTILE
