"""Shards, and their merge, against the single run."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import playout
from playout import InputError, PlayoutError
from playout.engine import plan
from playout.results.run import open_folder
from playout.results.store.manifest import Shard
from tests.support import rows_of, snapshot, tamper

# Rare trials widen the results of drift, and fail in brittle.
MODEL = """
def drift(rng):
    x = rng.random()
    row = {"score": int(10 * x), "side": "low" if x < 0.5 else "high", "path": [x] * int(3 * x)}
    if x < 0.004:
        row["score"] = 0.5
    if x > 0.996:
        row["bonus"] = 7
    return row

def brittle(rng):
    x = rng.random()
    return x / (x > 0.004)
"""
KILLED = """
import os, sys, playout
replace, left = os.replace, int(sys.argv[1])
def dying(*paths):
    global left
    if (left := left - 1) < 0:
        os._exit(9)
    replace(*paths)
os.replace = dying
playout.merge(["0", "1", "2"], out="whole")
"""
DUEL = {"player": "timid", "opponent": "brave"}
KINDS = {
    "match": ("pig-duel", DUEL | {"start": ["alternate", "player"]}, {}),
    "sweep": ("risk", {"attackers": [2, 5], "defenders": [1, 3]}, {}),
    "summary-only": ("warehouse", {}, {"summary_only": True}),
    "python": ("model.py:drift", {}, {"mode": "python"}),
    "python, summary-only": ("model.py:drift", {}, {"mode": "python", "summary_only": True}),
}


@pytest.fixture(autouse=True)
def model(write):
    write("model.py", MODEL)


def shards_of(count, experiment="pig", parameters=None, home=".", **options):
    options = {"trials": 90, "seed": 1, "jobs": 1} | options
    return [
        playout.run(experiment, parameters, shard=(i, count), out=Path(home, str(i)), **options)
        for i in range(count)
    ]


def assert_same_run(merged, single):
    merged, single = playout.load(merged.path), playout.load(single.path)
    assert_frame_equal(
        merged.summary().sort("cell", "metric"),
        single.summary().sort("cell", "metric"),
        check_exact=True,
    )
    assert_frame_equal(
        rows_of(merged.path), rows_of(single.path), check_exact=True, check_column_order=False
    )
    assert merged.histogram().equals(single.histogram())
    assert (merged.warnings, merged.stop_reason) == (single.warnings, single.stop_reason)
    ours, theirs = open_folder(merged), open_folder(single)
    assert ours.manifest.cells == theirs.manifest.cells
    assert ours.manifest.command == theirs.manifest.command
    if ours.manifest.match:
        assert merged.match().equals(single.match())


@given(st.integers(1, 10**15), st.integers(1, 60), st.booleans())
def test_the_shares_tile_the_trials_evenly(trials, count, match):
    shares = [Shard(i, count, trials).share(match=match) for i in range(count)]
    assert [s.start for s in shares] == [0, *(s.stop for s in shares[:-1])]
    assert shares[-1].stop == trials + (trials % 2 if match else 0)
    assert max(map(len, shares)) - min(map(len, shares)) <= 1 + match
    assert not (match and any(share.start % 2 for share in shares))


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=4)
@example(trials=3, order=[4, 0, 3, 1, 2], seed=1)
@example(trials=701, order=[2, 0, 3, 1], seed=1)
@given(
    trials=st.integers(1, 900),
    order=st.integers(1, 7).flatmap(lambda count: st.permutations(range(count))),
    seed=st.integers(0, 2**64 - 1),
)
def test_any_shards_in_any_order_give_the_single_run(kind, trials, order, seed):
    experiment, parameters, options = KINDS[kind]
    home, options = tempfile.mkdtemp(dir="."), options | {"trials": trials, "seed": seed}
    shards = shards_of(len(order), experiment, parameters, home, **options)
    merged = playout.merge([shards[i] for i in order], out=Path(home, "whole"))
    assert_same_run(merged, playout.run(experiment, parameters, jobs=1, **options))
    assert playout.verify(merged).ok


@pytest.mark.parametrize("summary_only", [False, True])
def test_shards_that_widened_differently_are_merged_and_left_untouched(summary_only):
    options = {"trials": 1000, "seed": 1, "mode": "python", "summary_only": summary_only}
    shards = shards_of(8, "model.py:drift", home="shards", **options)
    assert len({repr(open_folder(shard).manifest.fields) for shard in shards}) > 1
    before = snapshot("shards")
    merged = playout.merge(shards, out="whole")
    assert snapshot("shards") == before
    assert_same_run(merged, playout.run("model.py:drift", **options))
    assert playout.verify(merged, code="model.py").ok
    assert list(Path("whole/tmp").iterdir()) == []


@pytest.mark.parametrize("summary_only", [False, True])
def test_only_the_shards_that_fail_need_to_record_errors(summary_only):
    options = {"trials": 1000, "seed": 1, "mode": "python", "summary_only": summary_only}
    failed = 0
    for index in range(8):
        place = {"shard": (index, 8), "out": str(index)}
        try:
            playout.run("model.py:brittle", **options, **place)
        except PlayoutError:
            failed += 1
            playout.run("model.py:brittle", on_error="record", **options, **place)
    assert 0 < failed < 8
    merged = playout.merge(map(str, range(8)), out="whole")
    single = playout.run("model.py:brittle", on_error="record", **options)
    assert merged.summary().equals(single.summary())
    assert rows_of("whole").equals(rows_of(single.path))


def test_parts_are_copied_and_the_merged_run_is_extended():
    def parts(run):
        return [p.read_bytes() for p in sorted((run.path / "trials.parquet").iterdir())[1:]]

    cells = [{"bot": "optimal"}, {"bot": "timid"}]
    shards = shards_of(3, cells=cells)
    merged = playout.merge(shards, out="whole")
    assert parts(merged) == [part for shard in shards for part in parts(shard)]
    assert str(Path("whole", "cells.parquet")) in open_folder(merged).manifest.command
    for shard in shards:
        shutil.rmtree(shard.path)
    assert playout.verify(merged).ok
    playout.run("pig", cells=cells, trials=200, out="whole")
    assert rows_of("whole").equals(rows_of(playout.run("pig", cells, trials=200, seed=1).path))


def test_a_shard_is_resumed_replayed_verified_and_repaired(cli, caplog, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(plan, "TASK_SECONDS", 1e-12)  # so that no machine finishes in the time
        cli("run pig -n 60k --seed 1 --shard 1/3 --out one --time-limit 1ms -j 1")
    assert playout.load("one").is_partial
    assert "-n 60000 --seed 1 --shard 1/3 --out one" in caplog.text
    assert "shard 1/3, whose share is trials 20,000 to 39,999" in cli("summary one").output
    shard = playout.run("pig", out="one")
    rows = rows_of("one")
    assert rows.equals(rows_of(playout.run("pig", trials="40k", seed=1).path)[20_000:])
    assert playout.replay(shard, 20_005).row.items() <= rows.row(5, named=True).items()
    with pytest.raises(InputError, match="from 20,000 to 39,999"):
        playout.replay(shard, 5)
    for lost in ("trials.parquet/part-000001.parquet", "ledger.json"):
        Path("one", lost).unlink()
        assert not playout.verify("one").ok
        assert playout.verify("one", repair=True).ok
        assert rows_of("one").equals(rows)
        assert playout.load("one").summary().equals(shard.summary())


def test_an_empty_shard_is_a_finished_run(cli):
    command = "run pig-duel player=timid opponent=brave -n 2 --seed 1 --shard 2/3 --out empty"
    assert "share is empty" in cli(command).output
    before = snapshot("empty")
    cli(command)
    assert snapshot("empty") == before
    assert "All is well" in cli("verify empty").output
    assert "no trials" in cli("replay empty --trial 0", 2).output


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--shard 0/2", "needs --seed"),
        ("--seed 1 --shard 2/2", "count from 0"),
        ("--seed 1 --shard 1", "as I/N"),
        ("--seed 1 --shard /4", "from 0 to 3"),
        ("--seed 1 --shard 0/10001", "from 1 to 10,000"),
        ("--seed 1 --shard 0/2 --precision turns=1%", "cannot stop"),
        ("--seed 1 --shard 0/2 --sprt 0,5", "cannot stop"),
        ("--out 0 --precision turns=1%", "cannot stop"),
        ("--out 0 --shard 1/2", "holds shard 0/2, not shard 1/2"),
        ("--out 0 -n 200", "would move its share"),
        ("--out plain --shard 0/2", "holds a whole run"),
    ],
)
def test_a_bad_shard_is_refused(cli, words, message):
    shards_of(2)
    playout.run("pig", trials=90, seed=1, out="plain")
    before = snapshot(".")
    assert message in cli(f"run pig {words}", 2).output
    assert snapshot(".") == before


def test_one_refusal_names_every_problem(cli):
    shards_of(8)
    shutil.copytree("1", "copy")
    tamper("2/manifest.json", lambda data: data["cells"][0].update(trials=20))
    playout.run("pig", trials=90, seed=2, shard="3/8", out="alien")
    playout.run("pig", trials=90, seed=1, out="plain")
    text = cli("merge alien 0 1 copy 2 6 plain nowhere --out whole", 2).output
    assert "Shards 3-5,7 of 8 are missing" in text
    assert "alien is a shard of another run than 0: it differs in its seed (2, not 1)" in text
    assert "Shard 1/8 is repeated, as 1 and copy" in text
    assert "Shard 2/8 is unfinished" in text
    assert "playout run pig -n 90 --seed 1 --shard 2/8 --out 2" in text
    assert "plain is no shard" in text
    assert "nowhere does not exist" in text
    assert not Path("whole").exists()


@pytest.mark.parametrize(
    ("change", "trait"),
    [
        ({"experiment": "pig-turns", "parameters": None}, "experiment"),
        ({"parameters": {"bot": ["brave", "timid"]}}, "cells"),
        ({"trials": 91}, "-n"),
        ({"shard": "2/4"}, "number of shards"),
        ({"summary_only": True}, "--summary-only"),
    ],
)
def test_a_foreign_shard_is_named(change, trait):
    usual = {"experiment": "pig", "parameters": {"bot": ["timid", "brave"]}, "trials": 90}
    shards = shards_of(3, **usual)[:2]
    alien = playout.run(**{**usual, "seed": 1, "shard": "2/3", "out": "alien", **change})
    with pytest.raises(InputError, match=f"alien is a shard .* differs in its {trait}"):
        playout.merge([alien, *shards], out="whole")


def test_a_merge_overwrites_nothing_and_copies_no_damage():
    shards = shards_of(2)
    playout.run("pig", trials=90, seed=2, out="other")
    part = Path("1/trials.parquet/part-000001.parquet")
    before = snapshot(".")
    for out in ("0", "0/inside", "other", "model.py"):
        with pytest.raises(InputError, match="Choose another --out"):
            playout.merge(shards, out=out)
    assert snapshot(".") == before
    part.write_bytes(part.read_bytes()[::-1])
    with pytest.raises(PlayoutError, match="verify 1 --repair"):
        playout.merge(shards, out="whole")
    assert not Path("whole").exists()


def test_other_levels_and_versions_are_remarked_on():
    shards_of(3)
    tamper("2/manifest.json", lambda data: data.update(level=0.9, versions={}))
    level, versions = playout.merge(["0", "1", "2"], out="whole").warnings
    assert "--level" in level
    assert versions.endswith(": 2.")


def test_a_merge_that_fails_at_any_rename_is_run_again(monkeypatch):
    shards, single = shards_of(3), playout.run("pig", trials=90, seed=1)
    replace, calls = os.replace, []
    monkeypatch.setattr(os, "replace", lambda *paths: (calls.append(paths), replace(*paths)))
    playout.merge(shards, out="counted")
    for fatal in range(len(calls)):
        left = iter(range(fatal))

        def failing(*paths, left=left):
            if next(left, None) is None:
                raise OSError(28, "No space left on device")
            replace(*paths)

        monkeypatch.setattr(os, "replace", failing)
        with pytest.raises(PlayoutError, match="run the same command again"):
            playout.merge(shards, out=f"whole{fatal}")
        monkeypatch.setattr(os, "replace", replace)
        assert_same_run(playout.merge(shards, out=f"whole{fatal}"), single)


def test_a_killed_merge_is_a_partial_run_and_is_run_again(cli):
    shards_of(3)
    assert subprocess.run([sys.executable, "-c", KILLED, "8"]).returncode == 9
    assert playout.load("whole").summary()["trials"][0] == 30
    cli("merge 0 1 2 whole --out whole")  # as a pattern would give them
    assert_same_run(playout.load("whole"), playout.run("pig", trials=90, seed=1))
    assert playout.verify("whole").ok
    before = snapshot("whole")
    cli("merge 0 1 2 --out whole")
    assert snapshot("whole") == before
