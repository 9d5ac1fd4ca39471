"""One run against another, cells against the baseline of their scenario, and a run's origin."""

import json
import math
import shutil
import subprocess

import polars as pl
import pytest
from scipy import stats

import playout
from playout.errors import InputError
from tests.support import words

MODEL = """
def play(rng, size=1):
    x = rng.random()
    return {{"x": size * x ** {power}, "side": "low" if x < {edge} else "high", "{lone}": 1}}
"""


def pig(parameters="", **options):
    options = {"trials": 2000, "seed": 1, "jobs": 1, "keep": False} | options
    return playout.run("pig", words(parameters), **options)


def turns(run, **cell):
    return run.trials().filter(**cell).collect()["turns"].to_numpy()


def test_an_edit_is_paired_for_every_metric_and_matching_cell(cli, write):
    for out, sizes, power, edge in (("old", "1,2,3", 1, 0), ("new", "4,2,1", 2, 0.3)):
        write("model.py", MODEL.format(power=power, edge=edge, lone=out))
        cli(f"run model.py:play size={sizes} -n 300 --seed 1 --mode python -j 1 --out {out}")
    result = cli("compare old new --format json")
    rows = {(row["metric"], row["size"]): row for row in json.loads(result.stdout)}
    assert set(rows) == {(m, size) for m in ("x", "side:high", "side:low") for size in (1, 2)}
    values = {"x": pl.col("x"), "side:high": pl.col("side") == "high"}
    values["side:low"] = ~values["side:high"]
    for (metric, size), row in rows.items():
        new, old = (
            rows.filter(size=size).select(values[metric].cast(float)).collect().to_numpy()[:, 0]
            for rows in (playout.load(out).trials() for out in ("new", "old"))
        )
        ends = stats.ttest_rel(new, old).confidence_interval(0.975)
        wanted = (new - old).mean(), stats.sem(new - old), *ends, old.mean()
        names = "difference", "se", "low", "high", "baseline_mean"
        assert [row[name] for name in names] == pytest.approx(wanted)
    for remark in ("the code, from", "has them: new; old", "old has them: size=3", "size=4"):
        assert remark in result.stderr
    assert "mean before" in cli("compare old new --metric side").stdout
    assert "first is the baseline" in cli("compare old new --best max", 2).stderr


def test_a_changed_parameter_is_named_and_only_shared_trials_count():
    before, after = pig("goal=50"), pig("goal=60", trials=1500)
    found = playout.compare(before, after, "turns")
    gaps = turns(after, cell=0) - turns(before, cell=0)[:1500]
    assert found.table["difference", "trials"].rows() == [(pytest.approx(gaps.mean()), 1500)]
    assert "goal, from 50 to 60" in found.conclusion
    assert "different numbers of trials" in found.conclusion
    assert before.compare(after).table.head(1).equals(found.table)
    assert "No metric differs" in before.compare(pig("goal=50")).conclusion


@pytest.mark.parametrize(
    ("options", "why", "joined"),
    [
        ({"seed": 2}, "their seeds differ, 1 and 2", math.hypot),
        ({"summary_only": True}, "kept no rows", lambda a, b: a + b),
    ],
)
def test_it_says_when_it_cannot_pair(options, why, joined):
    runs = pig("goal=50"), pig("goal=60", **options)
    found = playout.compare(*runs, "turns")
    assert found.conclusion.startswith("The trials cannot be paired")
    assert why in found.conclusion
    assert found.table["se"].item() == pytest.approx(joined(*(r.summary()["se"][0] for r in runs)))


def test_runs_with_nothing_in_common_are_refused():
    with pytest.raises(InputError, match="the same goal"):
        playout.compare(pig("goal=20,30"), pig("goal=40,50"))
    with pytest.raises(InputError, match="Did you mean turns"):
        playout.compare(pig(), pig(), "turn")
    battle = playout.run("risk", words("attackers=3 defenders=2"), trials=10, keep=False)
    with pytest.raises(InputError, match="do not both have any metric"):
        playout.compare(pig(), battle)


def test_paired_intervals_cover_at_their_level():
    def noise(rng, shift=0.0):
        return {f"m{n}": rng.normal() * (1 + shift) + shift for n in range(800)}

    options = {"trials": 40, "seed": 1, "mode": "python", "jobs": 1, "keep": False}
    runs = (playout.run(noise, {"shift": shift}, **options) for shift in (0.0, 0.1))
    table = playout.compare(*runs, level=0.8).table
    covered = ((table["low"] <= 0.1) & (table["high"] >= 0.1)).mean()
    assert covered == pytest.approx(0.8, abs=4 * math.sqrt(0.8 * 0.2 / 800))


def test_each_scenario_has_its_own_baseline():
    bots = "timid", "brave", "hold:20"
    cells = [(bot, goal) for goal in (40, 50) for bot in bots] + [("timid", 70)]
    run = pig(cells=pl.DataFrame(cells, ["bot", "goal"], orient="row"))
    found = run.compare("turns", baseline="bot=brave")
    assert found.table["cell", "baseline_cell"].rows() == [(0, 1), (2, 1), (3, 4), (5, 4)]
    for bot, goal, *ends in found.table["bot", "goal", "low", "high"].rows():
        test = stats.ttest_rel(turns(run, bot=bot, goal=goal), turns(run, bot="brave", goal=goal))
        assert ends == pytest.approx(test.confidence_interval(1 - 0.05 / 4))
    assert "no baseline in their scenario: bot=timid goal=70" in found.conclusion
    with pytest.raises(InputError, match="no other cell shares a scenario"):
        run.compare(baseline="sides=6")


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_runs_and_scan_tell_versions_apart(cli, write):
    def git(*arguments):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def play(out, sides):
        write("die.py", f"def roll(rng):\n    return {{'fingerprint': rng.die({sides})}}")
        cli(f"run die.py:roll -n 5 --mode python -j 1 --out runs/{out}")

    git("init")
    git("commit", "--allow-empty", "-m", "Begin")
    play("1-untracked", 6)
    git("add", "die.py")
    git("commit", "-m", "Add a die")
    play("2-committed", 6)
    play("3-edited", 8)
    head, listed = git("rev-parse", "--short", "HEAD"), playout.runs()
    assert listed["commit"].to_list() == [None, head, f"{head}-dirty"]
    first, second, third = listed["fingerprint"]
    assert first == second != third
    assert f"{third[:8]}     {head}-dirty" in cli("runs").stdout
    scanned = playout.scan("runs").select("run", "run_fingerprint", "commit").unique().sort("run")
    assert scanned.collect().rows() == listed["run", "fingerprint", "commit"].rows()
