"""`replay` of a trial that is chosen by its results."""

import math

import pytest

import playout
from playout.errors import InputError
from tests.support import rows_of, words


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("choice") / "run"
    return playout.run("pig", words("goal=20,50"), trials=3000, seed=1, jobs=1, out=out)


@pytest.mark.parametrize(
    ("options", "keeps", "rank"),
    [
        ({"where": "turns>15"}, lambda r: r["turns"] > 15, lambda r: 0),
        ({"where": ["goal=50", "turns=3"]}, lambda r: r["cell"] and r["turns"] == 3, lambda r: 0),
        ({"max": "turns"}, lambda r: True, lambda r: -r["turns"]),
        ({"max": "turns", "cell": 0}, lambda r: not r["cell"], lambda r: -r["turns"]),
        (
            {"min": "rolls/turns", "where": "turns>9"},
            lambda r: r["turns"] > 9,
            lambda r: r["rolls"] / r["turns"],
        ),
    ],
)
def test_it_finds_the_first_such_trial(run, options, keeps, rank):
    kept = list(filter(keeps, rows_of(run.path).to_dicts()))
    wanted, again = min(kept, key=rank), playout.replay(run, **options)
    assert (again.cell, again.trial) == (wanted["cell"], wanted["trial"])
    assert again.row["rolls"] == wanted["rolls"]
    assert f"of the {len(kept):,} trials" in again.text


def test_the_command_and_its_refusals(run, cli):
    longest = playout.replay(run, max="turns")
    assert cli(f"replay {run.path} --max turns").stdout.strip() == longest.text
    assert f"trial {longest.trial} of" in cli(f"replay {run.path} --max turns --format csv").stderr
    for options, message in {
        "": "Say which trial",
        "--trial 1 --max turns": "Say which trial",
        "--min turns --max turns": "Say which trial",
        "--where turns>999": "None of the 6,000 trials has turns > 999",
        "--max turn": "Did you mean turns",
        "--max avg(turns)": "one value for each trial",
    }.items():
        assert message in cli(f"replay {run.path} {options}", 2).stderr
    with pytest.raises(InputError, match="needs rows"):
        playout.replay(playout.run("pig", trials=10, summary_only=True, keep=False), max="turns")


def race(rng):
    return [{"name": name, "time": rng.random() if rng.die(3) > 1 else math.nan} for name in "ab"]


def test_records_count_and_nan_does_not():
    run = playout.run(race, trials=50, seed=1, mode="python", jobs=1, keep=False)
    times = [each[1]["time"] for each in run.trials().collect()["value"].to_list()]
    slowest = max(time for time in times if not math.isnan(time))
    assert playout.replay(run, max="time", where="name=b", code=race).trial == times.index(slowest)
    with pytest.raises(InputError, match="is a label"):
        playout.replay(run, max="name", code=race)
