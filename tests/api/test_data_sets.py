"""Many runs as one table or file."""

import csv
import json
import math
import shutil
from pathlib import Path

import duckdb
import fastparquet
import polars as pl
import pyarrow.parquet as pq
import pytest
from polars.testing import assert_frame_equal

import playout
from playout.api.scan import DataSet
from tests.support import ROOT, WINDOWS, snapshot

ORIGIN = "fingerprint", "commit"

TEXTS = ["=1+1", " @x", 'a,"b"\nc', "ünï", "-3"]


def everything(rng, name: str = "x"):
    die = rng.die(6)
    return {
        "whole": die * 10**12,
        "real": [0.1, math.inf, None][die % 3],
        "flag": die > 3,
        "=label": [*TEXTS, None][die - 1],
        "series": None if die == 6 else [n - 1.5 for n in range(die - 1)],
        "counts": None if die == 5 else dict.fromkeys(TEXTS[: die - 1], die),
    }


def run_of(function, out, parameters=None, trials=40):
    return playout.run(function, parameters, trials=trials, seed=1, out=out, mode="python", jobs=1)


def returning(value, out, **parameters):
    def constant(rng, size=1):
        return {"x": value, "run": 7}

    return run_of(constant, out, parameters, trials=2)


@pytest.fixture
def pigs():
    return (
        playout.run("pig", {"bot": ["timid", "hold:20"]}, trials=300, seed=1, out="runs/bots"),
        playout.run("pig", {"goal": [20, 50]}, trials=200, seed=2, out="runs/more/goals"),
    )


def test_runs_lists_all_runs_below_a_folder_also_damaged_ones(pigs, cli):
    shutil.copytree("runs/bots", "runs/torn")
    shutil.copytree("runs/bots", "runs/.playout-half-made")
    Path("runs/torn/manifest.json").write_text("{")
    if not WINDOWS:  # where a link needs a privilege
        Path("runs/more/loop").symlink_to(Path("runs").absolute())
    assert playout.runs().select("run", "state", "trials", "seed", "swept").rows() == [
        ("bots", "complete", 600, 1, "bot"),
        ("more/goals", "complete", 400, 2, "goal"),
        ("torn", "unreadable", None, None, None),
    ]
    assert "manifest.json is damaged" in cli("runs").stdout
    assert json.loads(cli("runs runs/more/g* --format json").stdout)[0]["run"] == "goals"
    assert "holds no runs" in cli("runs runs/bots/tmp").stdout


def test_scan_fills_in_defaults_and_equals_each_runs_own_rows(pigs):
    rows = playout.scan("runs")
    assert rows.filter(goal=50).collect()["run"].to_list() == ["bots"] * 600 + ["more/goals"] * 200
    for name, run in zip(("bots", "more/goals"), pigs, strict=True):
        ours = rows.filter(run=name).drop("run").collect()
        assert_frame_equal(ours.drop(ORIGIN), run.trials().collect(), check_column_order=False)
    assert_frame_equal(playout.scan([*pigs, "runs/bots"]), rows)


@pytest.mark.parametrize(
    ("first", "second", "joined"),
    [
        (True, 2, [1, 2]),
        (1, 2.5, [1.0, 2.5]),
        (None, "a", [None, "a"]),
        (2.0, "a", ["2", "a"]),
        ([1], [0.5], [[1.0], [0.5]]),
        ({"k": 1}, {"k": 0.5}, [[{"key": "k", "value": v}] for v in (1.0, 0.5)]),
    ],
)
def test_types_are_reconciled(first, second, joined):
    runs = returning(first, "a", size=[1, 2]), returning(second, "b", size=0.5)
    rows = playout.scan(runs).collect()
    assert repr(rows["x"].gather([0, -1]).to_list()) == repr(joined)
    assert rows["size"].to_list() == [1, 1, 2, 2, 0.5, 0.5]
    assert rows.columns == [
        "run",
        "cell",
        "trial",
        "size",
        "x",
        "result_run",
        "fingerprint",
        "commit",
    ]


def test_what_one_run_lacks_is_null_and_what_cannot_be_joined_is_refused(pigs):
    rows = playout.scan([pigs[0], returning([1], "a")]).collect()
    assert (rows["x"].null_count(), rows["goal"].null_count()) == (600, 2)
    with pytest.raises(playout.InputError, match=r"x is list\[int\] in a and int in b"):
        playout.scan(["a", returning(1, "b")])


def test_summaries_need_no_rows(pigs, cli, caplog):
    light = playout.run("pig", trials=50, summary_only=True, out="runs/light")
    assert "light" not in playout.scan("runs").collect()["run"]
    assert "kept no rows" in caplog.text
    with pytest.raises(playout.InputError, match="needs rows"):
        playout.scan([*pigs, light])
    cli("export runs --summary --level 99% --out all.parquet")
    found = pl.read_parquet("all.parquet").filter(run="light", level=0.99).drop("run", "level")
    assert_frame_equal(found.drop(ORIGIN), light.summary(level=0.99), check_column_order=False)


def test_fastparquet_and_others_read_every_kind_of_column():
    run = run_of(everything, "a", {"name": TEXTS}, trials=9000)  # several pages of each list
    expected = playout.scan(run).collect().to_dict(as_series=False)
    expected["counts"] = [
        None if row is None else {each["key"]: each["value"] for each in row}
        for row in expected["counts"]
    ]
    path = playout.export(run, "rows.parquet")
    with path.open("rb") as file:
        frame = fastparquet.ParquetFile(file).to_pandas().astype(object)
    assert frame.where(frame.notna(), None).to_dict("list") == expected
    by_duckdb = zip(*duckdb.sql("FROM 'rows.parquet'").fetchall(), strict=True)
    assert list(map(list, by_duckdb)) == list(expected.values())
    group = pq.read_metadata(path).row_group(0).to_dict()["columns"]
    assert {each for c in group for each in c["encodings"]} <= {"PLAIN", "PLAIN_DICTIONARY", "RLE"}
    assert {column["compression"] for column in group} == {"SNAPPY"}


def test_csv_keeps_text_inert_and_lists_as_json():
    run = run_of(everything, "=a", {"name": TEXTS})
    with playout.export(run, "rows.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    written = dict(zip(TEXTS, ["'=1+1", "' @x", 'a,"b"\nc', "ünï", "'-3"], strict=True))
    for row, stored in zip(rows, run.trials().collect().iter_rows(named=True), strict=True):
        assert (row["run"], row["name"]) == ("'=a", written[stored["name"]])
        assert row["'=label"] == written.get(stored["=label"], "")
        assert (float(row["real"]) if row["real"] else None) == stored["real"]
        assert json.loads(row["series"] or "null") == stored["series"]
        counts = stored["counts"]
        counts = None if counts is None else {each["key"]: each["value"] for each in counts}
        assert json.loads(row["counts"] or "null") == counts


def test_format_1_is_exported_and_left_as_it_is():
    shutil.copytree(ROOT / "tests/fixtures/format-1", "old")
    before = snapshot("old")
    rows = pl.read_parquet(playout.export("old/rows", "rows.parquet")).drop("run")
    assert_frame_equal(
        rows.drop(ORIGIN), playout.load("old/rows").trials().collect(), check_column_order=False
    )
    summaries = pl.read_csv(playout.export("old", "all.csv", summary=True))
    assert set(summaries["run"]) == {"rows", "summary-only"}
    assert snapshot("old") == before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("export runs --out a.xlsx", "ends in .parquet or .csv"),
        ("export runs --out runs/bots/trials.parquet/a.parquet", "inside the run"),
        ("export runs nowhere --out a.csv", "nowhere does not exist"),
        ("export runs/bots/tmp --out a.csv", "holds no runs"),
        ("export runs --level 0.9 --out a.csv", "add --summary"),
        ("runs runs/bots/ledger.json", "is not a folder"),
    ],
)
def test_bad_requests_write_nothing(line, message, pigs, cli):
    before = snapshot(".")
    assert message in cli(line, 2).stderr
    assert snapshot(".") == before


def test_a_failed_export_leaves_the_older_file(pigs, cli, monkeypatch):
    def full_disk(self):
        yield pl.DataFrame({"a": [1]})
        raise OSError(28, "No space left on device")

    playout.export("runs", "a.csv")
    before = snapshot(".")
    monkeypatch.setattr(DataSet, "batches", full_disk)
    assert "No space left" in cli("export runs --out a.csv", 1).stderr
    assert snapshot(".") == before
    part = Path("runs/bots/trials.parquet/part-000001.parquet")
    part.write_bytes(part.read_bytes()[::-1])
    assert "fails its checksum" in cli("export runs --out a.csv", 1).stderr
