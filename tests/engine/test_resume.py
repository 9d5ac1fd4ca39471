import json
from pathlib import Path

import polars as pl
import pytest

import playout
from playout.results.store.writer import Writer
from playout.support.disk import locked
from tests.support import rows_of, snapshot, tamper, words


def test_more_trials_and_more_cells_add_only_what_is_missing():
    first = playout.run("pig", words("bot=timid,brave"), trials=1000, out="out")
    kept = snapshot("out/trials.parquet")
    playout.run("pig", words("bot=hold:20,timid,brave"), trials=2500, out="out")
    assert kept.items() <= snapshot("out/trials.parquet").items()
    clean = playout.run("pig", words("bot=timid,brave,hold:20"), trials=2500, seed=first.seed)
    assert rows_of("out").equals(rows_of(clean.path))
    assert playout.load("out").summary().equals(clean.summary())
    assert playout.load("out").trials().collect().equals(clean.trials().collect())
    assert [t["trials"] for t in json.loads(Path("out/manifest.json").read_text())["timings"]] == [
        2000,
        5500,
    ]


def test_cells_that_the_command_does_not_name_are_left_as_they_are():
    playout.run("pig", {"goal": 5}, trials=10, out="out")
    playout.run("pig", {"goal": 6}, trials=30, out="out")
    assert playout.load("out").summary().filter(metric="turns")["trials"].to_list() == [10, 30]


@pytest.mark.parametrize("again", ["-n 100", "-n 50", "", "--seed 1 sides=6"])
def test_a_finished_run_is_left_alone(cli, again):
    cli("run pig goal=20 -n 100 --seed 1 --out out")
    before = snapshot("out")
    assert "100 trials" in cli(f"run pig goal=20 {again} --out out").stdout
    assert snapshot("out") == before


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("risk defenders=3 --seed 2", "the seed 1, not 2"),
        ("pig", "the experiment risk, not pig"),
        ("risk defenders=3 --summary-only", "without --summary-only"),
        ("risk defenders=3 attackers=4", "no column for attackers"),
        ("risk defenders=3+1", "stores defenders as int"),
    ],
)
def test_a_different_run_is_refused_and_the_folder_untouched(cli, command, message):
    cli("run risk defenders=3 -n 100 --seed 1 --out out")
    before = snapshot("out")
    assert message in cli(f"run {command} -n 200 --out out", 2).stderr
    assert snapshot("out") == before


def test_another_revision_or_a_changed_bot_is_refused(cli, write, monkeypatch):
    write("bot.py", "def go(points, pot): return pot < 9")
    cli("run pig bot=bot.py:go -n 10 --out out")
    write("bot.py", "def go(points, pot): return pot < 8")
    assert "bot=bot.py:go has changed" in cli("run pig bot=bot.py:go -n 20 --out out", 2).stderr
    monkeypatch.setattr("playout.contract.experiment.Experiment.revision", 2)
    for command in ("run pig bot=bot.py:go --out out", "replay out --trial 0"):
        assert "revision 1 of pig, not 2" in cli(command, 2).stderr


def test_a_folder_that_holds_something_else_is_refused(cli, write):
    Path("notes").mkdir()
    write("notes/manifest.json", "{}")
    before = snapshot(".")
    for out in ("notes", "notes/manifest.json"):
        assert "something other" in cli(f"run pig --out {out}", 2).stderr
    assert snapshot(".") == before


def test_a_second_writer_is_refused(cli):
    cli("run pig -n 10 --out out")
    with locked(Path("out")):
        assert "Another Playout" in cli("run pig -n 20 --out out", 2).stderr
        assert "Another Playout" in cli("verify out --repair", 2).stderr
        cli("summary out")


def test_an_odd_count_of_paired_games_is_rounded_up():
    assert rows_of(playout.run("reversi", {"player": "book"}, trials=7).path).height == 8
    assert (
        rows_of(playout.run("reversi", words("player=book start=player"), trials=7).path).height
        == 7
    )


def test_a_time_limit_advances_all_cells_and_can_be_resumed(caplog, monkeypatch, time_runs_out):
    add, outcomes = Writer.add, []
    monkeypatch.setattr(Writer, "add", lambda *a: outcomes.append(add(*a)))
    time_runs_out(lambda: outcomes)
    run = playout.run(
        "pig", words("goal=10,20,30"), trials="1000B", time_limit="2m", jobs=1, out="out"
    )
    assert (run.stop_reason, run.is_partial) == ("time-limit", True)
    assert "stopped at its time limit" in repr(run)
    assert f"--seed {run.seed} --out out" in caplog.text
    counts = rows_of("out").group_by("cell").agg(pl.len(), last=pl.col("trial").max())
    assert counts.height == 3
    assert (counts["len"] == counts["last"] + 1).all()
    enough = counts["len"].max() + 1
    resumed = playout.run("pig", words("goal=10,20,30"), trials=enough, out="out")
    assert not resumed.is_partial
    assert resumed.summary().equals(
        playout.run("pig", words("goal=10,20,30"), trials=enough, seed=run.seed).summary()
    )


def stopped_at(**options):
    run = playout.run(
        "risk", words("attackers=1,5,10"), seed=1, precision={"conquered": 0.004}, **options
    )
    return run, run.summary().filter(metric="conquered")


def test_precision_stops_each_cell_at_a_count_that_timing_cannot_change(request):
    run, summary = stopped_at(trials=100_000, jobs=1)
    assert run.stop_reason == "precision"
    assert "1 reached the cap" in repr(run)
    assert summary["trials"][0] == 100_000  # one conquest in half a million is not yet precise
    assert (summary["high"] - summary["low"])[1:].is_between(0.0074, 0.008).all()
    assert (
        rows_of(run.path)["cell"].value_counts().sort("cell")["count"].to_list()
        == summary["trials"].to_list()
    )
    request.getfixturevalue("tiny_tasks")
    stopped_at(trials=7777, jobs=5, out="out")
    assert stopped_at(trials=100_000, jobs=5, out="out")[1].equals(summary)
    before = snapshot("out")
    stopped_at(trials=100_000, out="out")
    assert snapshot("out") == before


def test_a_run_has_one_stop_rule(cli):
    duel = "run pig-duel opponent=hold:25 --seed 1 --out duel"
    cli(f"{duel} player=hold:20 --sprt 0,10")
    before = snapshot("duel")
    for other in ("--sprt=-30,-20", "--precision win=0.02"):
        assert "was run with --sprt=0,10" in cli(f"{duel} player=hold:21 {other}", 2).stderr
    assert snapshot("duel") == before

    cli("run pig goal=20,30 --seed 1 --precision turns=0.1 --out pig")
    assert "name all its cells" in cli("run pig goal=20 --precision turns=0.05 --out pig", 2).stderr
    for out in ("pig", "fresh"):
        cli(f"run pig goal=20,30 --seed 1 --precision turns=0.05 --out {out}")
    assert rows_of("pig").equals(rows_of("fresh"))


def test_a_run_that_lost_its_ledger_is_called_damaged(cli):
    cli("run pig -n 10 --out out")
    Path("out/ledger.json").unlink()
    assert "is damaged" in cli("run pig -n 20 --out out", 1).stderr


def test_the_rate_names_the_trials_that_were_timed():
    playout.run("pig", trials=10, out="out")
    tamper("out/manifest.json", lambda manifest: manifest.update(timings=[]))  # as after a kill
    assert "30 trials, 20 of them in" in repr(playout.run("pig", trials=30, out="out"))


def test_summary_only_keeps_no_rows_and_the_same_statistics():
    full, light = (
        playout.run("warehouse", {"horizon": 200}, trials=5000, seed=1, summary_only=s)
        for s in (False, True)
    )
    assert light.summary().equals(full.summary())
    assert rows_of(light.path).height == 0
    assert playout.replay(light, 4321).row == playout.replay(full, 4321).row
    with pytest.raises(playout.InputError, match="kept none"):
        light.trials()


def test_counts_stay_right_past_2_to_the_32():
    """A run that is made to look as if it had nearly got there goes on across that line."""
    playout.run("pig-turns", words("bot=timid sides=2"), trials=1, summary_only=True, out="out")
    done = 2**32 - 50

    def inflate(ledger):
        ledger["cells"][0]["trials"] = done
        rolls = ledger["cells"][0]["metrics"]["rolls"]
        del rolls["packed"]
        rolls |= {"sum": str(done), "squares": str(done), "bins": [1], "counts": [done]}

    tamper("out/ledger.json", inflate)
    run = playout.run(
        "pig-turns", words("bot=timid sides=2"), trials=done + 100, summary_only=True, out="out"
    )
    assert run.summary().filter(metric="rolls")["trials", "mean"].row(0) == (2**32 + 50, 1)
    assert run.histogram("rolls")["count"].item() == 2**32 + 50
