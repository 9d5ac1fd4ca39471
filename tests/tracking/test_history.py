import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import playout
from playout.tracking import chart, history
from tests.support import ROOT

FILE = Path("playout-bench.parquet")
GAME = "game.py:game --mode python --quick"
pytestmark = pytest.mark.usefixtures("clock")


def edit_history(**columns):
    pl.read_parquet(FILE).with_columns(**{n: pl.lit(v) for n, v in columns.items()}).write_parquet(
        FILE
    )


def judged(cli, line, code=0):
    [row] = json.loads(cli(f"bench {line} --format json", code).stdout)
    return row["verdict"], row["against"], row["rows_against"]


@pytest.fixture
def game(write):
    return lambda result: write("game.py", f"def game(rng, n=1): return {result}")


def test_a_slow_entry_fails_again_until_it_is_accepted(cli, clock):
    cli("bench pig --quick")
    clock.pace = 1.25
    assert "add --accept" in cli("bench pig --quick", 1).stderr
    assert judged(cli, "pig --quick", 1) == ("slower", 1, 1)
    assert judged(cli, "pig --quick --against 2") == ("ok", 2, 2)
    assert "Accepted. pig: slower." in cli("bench pig --quick --accept").stderr
    assert judged(cli, "pig --quick") == ("ok", 5, 5)
    assert judged(cli, "pig --quick --against 1", 1) == ("slower", 1, 1)
    baselines = history.entries(history.read(FILE))["baseline"].to_list()
    assert baselines == [True, False, False, False, True, True, False]
    assert "slower, accepted" in cli("bench --show").stdout


def test_changed_results_fail_again_until_they_are_accepted(cli, game):
    for sides, flag, code in ((6, "", 0), (6, "", 0), (8, "", 1), (8, "", 1), (8, "--accept", 0)):
        game(f"rng.die({sides})")
        said = cli(f"bench {GAME} {flag}", code).stderr
        assert ("results changed since entry 2" in said) == (sides == 8)
    assert judged(cli, GAME) == ("ok", 5, 5)


def test_one_alarm_fails_the_whole_entry(cli, game, caplog):
    game("rng.die(6)")
    cli(f"bench {GAME} n=1")
    game("rng.die(8)")
    cli(f"bench {GAME} n=1,2", 1)
    assert "game n=2 --mode python: Nothing was compared: no earlier entry has" in caplog.text
    assert judged(cli, f"{GAME} n=2") == ("first entry", None, None)
    assert "only failed entries have this workload" in caplog.text


def test_the_threshold_decides_and_no_save_writes_nothing(cli, clock):
    cli("bench pig --quick --no-save")
    assert not FILE.exists()
    cli("bench pig --quick")
    before = FILE.read_bytes()
    for clock.pace, flag, code in [
        (1.09, "", 0),
        (1.11, "", 1),
        (1.09, "--threshold 5%", 1),
        (1.25, "--threshold 30%", 0),
    ]:
        assert "added" not in cli(f"bench pig --quick --no-save {flag}", code).stderr
    assert FILE.read_bytes() == before


def test_another_machine_gives_a_baseline_for_results_but_not_for_speed(cli, clock, caplog):
    cli("bench warehouse --quick")
    edit_history(machine="other", versions=json.dumps({"python": "3.99.0", "numpy": "9"}))
    clock.pace = 2
    assert judged(cli, "warehouse --quick --no-save") == ("same results", None, 1)
    assert "Speed was not compared: no baseline is from this machine." in caplog.text
    edit_history(checksum="other")
    for _ in range(2):
        assert judged(cli, "warehouse --quick", 1) == ("results changed", None, 1)


OTHER_NUMPY = {"versions": json.dumps({"python": "3.11.0", "numpy": "9"})}


@pytest.mark.parametrize(
    ("before", "after", "edits", "verdict", "note"),
    [
        ("rng.die(6)", "rng.die(8)", {}, "results changed", ""),
        ("rng.die(6)", "rng.die(8)", {"format_version": 1}, "results changed", ""),
        ("rng.die(6)", "rng.die(6)", OTHER_NUMPY, "same results", ""),
        ("rng.die(6)", "rng.die(8)", OTHER_NUMPY, "first entry", "NumPy 9, whose draws may differ"),
        ("rng.normal()", "rng.normal() * 1.001", {}, "results changed", ""),
        ("rng.normal()", "rng.normal() * (1 + 2**-52)", {}, "same results", ""),
        ("rng.normal()", "rng.normal() * 2", {"format_version": 1}, "first entry", "too old"),
    ],
)
def test_a_users_results_across_machines(game, before, after, edits, verdict, note):
    playout.bench(game(before) + ":game", mode="python", quick=True)
    edit_history(machine="other", **edits)
    table = playout.bench(game(after) + ":game", mode="python", quick=True)
    assert table["verdict"].item() == verdict
    assert note in table["note"].item()
    assert ("Results were not compared" in table["note"].item()) == bool(note)


def test_on_one_machine_the_last_bit_counts(cli, game):
    for result, code in (("rng.normal()", 0), ("rng.normal() * (1 + 2**-52)", 1)):
        game(result)
        cli(f"bench {GAME}", code)


def test_a_comparison_that_is_skipped_is_said(cli, write, caplog):
    for default, reason in ((6, "the history is empty"), (8, "other parameters or defaults")):
        write("game.py", f"def game(rng, sides={default}): return rng.die(sides)")
        assert judged(cli, GAME) == ("first entry", None, None)
        assert reason in caplog.text
    assert judged(cli, "pig --quick --against 1")[0] == "not in that entry"
    assert "entry 1 does not have this workload" in caplog.text


@pytest.mark.parametrize("fixture", ["format-1/bench.parquet", "release-1.0.0/history.parquet"])
def test_a_history_of_format_1_opens_whole_and_is_a_baseline(cli, clock, fixture):
    shutil.copy(ROOT / "tests/fixtures" / fixture, FILE)
    machine = playout.bench("pig", quick=True, save=False)["machine"].item()
    edit_history(machine=machine)
    old = pl.read_parquet(FILE)
    for _ in range(2):  # before and after the file has the columns of format 2
        assert judged(cli, "pig --quick", 1) == ("slower", 1, 1)
    assert history.read(FILE).head(len(old)).select(old.columns).equals(old)
    assert {trials for *_, trials in clock.timings[-10:]} == set(old["trials"])
    edit_history(format_version=history.FORMAT_VERSION + 1)
    assert "newer format" in cli("bench --show", 2).stderr


def test_the_chart_marks_commits_and_alarms(cli, clock):
    for clock.pace, code in ((1, 0), (1, 0), (2, 1), (1, 0)):
        cli("bench pig --quick", code)
    cli("bench --plot history.png")
    assert Path("history.png").exists()
    commits = pl.Series(["aaa", "aaa", "bbb", "ccc"])
    axes = chart.draw(history.entries(history.read(FILE)).with_columns(commit=commits)).axes[0]
    named = {
        tick.get_position()[0]: tick.get_text() for tick in axes.child_axes[0].get_xticklabels()
    }
    assert named == {1: "aaa", 3: "bbb", 4: "ccc"}
    assert axes.collections[-1].get_offsets().tolist() == [[3, pytest.approx(5e5)]]
    assert [1, 2, 4] in [list(line.get_xdata()) for line in axes.lines]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--against 9", "no entry 9"),
        ("--history game.py", "not a benchmark history"),
        ("--show", "no history"),
        ("--show --accept", "measure nothing"),
        ("--accept --no-save", "drop --no-save"),
        ("--threshold 10", "such as 10%"),
        ("--mode python", "Name it first"),
        ("pig --mode python", "always compiled"),
        ("game.py:game --mode fast", "Unknown mode"),
        ("pig goal=1..101", "at most 100"),
    ],
)
def test_bad_input_is_refused(cli, game, line, message):
    game("1")
    assert message in cli(f"bench {line}", 2).stderr
    assert not FILE.exists()
