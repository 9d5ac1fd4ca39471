import base64
import csv
import html
import re
from pathlib import Path

import numpy as np
import pytest

import playout
from tests.support import rows_of, words

HOSTILE = ["<script>alert(1)</script>", "$x^{$ [red]a[/red]", "=1+1|\x1b[2J"]


def test_a_few_cells_get_bars():
    run = playout.run("pig", words("bot=timid,brave"), trials=500)
    axes = playout.plot(run).axes[0]
    assert [bar.get_width() for bar in axes.patches] == run.summary().filter(metric="turns")[
        "mean"
    ].to_list()
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("mean turns", "bot")
    assert axes.figure._repr_png_().startswith(b"\x89PNG")


def test_a_numeric_sweep_gets_a_line_with_a_band():
    run = playout.run("pig", words("bot=hold:20,hold:5..9"), trials=500)
    axes = playout.plot(run, "rolls").axes[0]
    assert axes.lines[0].get_xdata().tolist() == [5, 6, 7, 8, 9, 20]
    assert axes.lines[0].get_ydata()[-1] == run.summary()["mean"][1]
    assert len(axes.collections) == 1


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


def test_convergence_follows_the_running_mean(tiny_tasks):
    run = playout.run("pig-duel", words("player=timid opponent=hold:3"), trials=4000)
    counts, means = playout.plot(run, kind="convergence").axes[0].lines[0].get_data()
    assert means == pytest.approx(
        np.cumsum(rows_of(run.path)["win"].to_numpy())[counts - 1] / counts
    )


def test_a_convergence_band_is_neither_certain_nor_impossible():
    run = playout.run("pig-duel", words("player=timid,optimal opponent=hold:20"), trials=60, seed=1)
    for band in playout.plot(run, kind="convergence").axes[0].collections:
        heights = band.get_paths()[0].vertices[:, 1]
        assert 0 <= heights.min() < heights.max() - 0.1 <= 0.9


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
    assert Path("duel.png").exists()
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
        "pig goal=1..50 sides=2..9 bot=timid,hold:3 -n 3",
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

    run = playout.run(named, {"label": HOSTILE}, trials=50, out="out")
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
