import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest

import playout
from playout.engine import request, worker
from playout.results.store import parts, writer
from tests.support import ROOT, WINDOWS, assert_as_released, rows_of, snapshot, words

VERSION_1 = ROOT / "tests/fixtures/format-1"


def test_four_readers_see_the_same_rows():
    run = playout.run(
        "risk", words("defenders=3+2,4 attackers=5"), trials=300_000, seed=1, out="out"
    )
    rows, path = rows_of("out"), "out/trials.parquet"
    kinds = {
        "cell": pl.Int64,
        "trial": pl.Int64,
        "defenders": pl.String,
        "attackers": pl.Int64,
        "conquered": pl.Boolean,
    }
    assert list(rows.schema.items())[:5] == list(kinds.items())
    for table in (
        pq.read_table(path),
        pd.read_parquet(path),
        duckdb.sql(f"FROM '{path}/*.parquet'").pl(),
    ):
        assert pl.DataFrame(table).sort("cell", "trial").equals(rows)
    assert run.trials().collect().select(rows.columns).equals(rows)
    assert run.trials().select("ties", "defender_dice").unique().collect().rows() == [
        ("defender", 2)
    ]
    assert pl.read_parquet("out/summary.parquet").equals(run.summary())
    assert pl.read_parquet("out/cells.parquet").equals(run.cells())
    assert not list(Path("out/tmp").iterdir())


def test_a_default_folder_is_never_one_that_exists(monkeypatch):
    names = iter(["same"] * 50 + ["other"])
    first = playout.run("pig", trials=2)
    monkeypatch.setattr(request, "_fresh_name", lambda _: next(names))
    first.path.rename("runs/same")
    assert playout.run("pig", trials=2).path == Path("runs/other")


def test_the_manifest_says_how_to_repeat_the_run(cli):
    first = playout.run("pig", [{"bot": "timid"}, {"goal": 9}], trials=50, out="first")
    manifest = json.loads(Path("first/manifest.json").read_text())
    assert (manifest["seed"], manifest["state"], manifest["stop_reason"]) == (
        first.seed,
        "complete",
        "trials",
    )
    cli(manifest["command"].removeprefix("playout") + " --out second")
    assert rows_of("second").drop("sides").equals(rows_of("first"))


def test_many_small_cells_make_a_handful_of_files():
    run = playout.run("risk", words("attackers=1..100 defenders=1..100"), trials=100)
    assert len(list((run.path / "trials.parquet").iterdir())) <= 12
    assert rows_of(run.path).height == 1_000_000


def test_odd_paths_and_stray_files_do_not_confuse_playouts_reader():
    run = playout.run("pig", trials=10, out="goal=3/[a]" + ("" if WINDOWS else "*"))
    (run.path / "trials.parquet/.DS_Store").touch()
    assert playout.load(run.path).trials().collect()["goal"].to_list() == [50] * 10


def test_results_never_import_numba():
    playout.run("pig", {"goal": [5, 6]}, trials=10, out="out")
    script = "import playout, sys; r = playout.load('out'); repr(r), r.compare(), playout.plot(r)"
    script += "; assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("name", ["rows", "summary-only"])
def test_format_version_1_opens_whole_and_can_be_extended(name):
    shutil.copytree(VERSION_1 / name, "old")
    run, stored = playout.load("old"), pl.read_parquet("old/summary.parquet")
    assert_as_released(run.summary(), stored)
    assert playout.verify("old").ok
    assert run.quantiles()["value"].null_count() == 0
    assert playout.replay("old", 3, cell=1).events.height > 1
    if name == "rows":
        assert run.match()["games"].to_list() == [40, 40]
        request = {
            "experiment": "pig-duel",
            "parameters": words("player=hold:20 opponent=optimal goal=30"),
        }
    else:
        request = {
            "experiment": "warehouse",
            "parameters": words("horizon=100 demand=1,0.5+0.5"),
            "summary_only": True,
        }
    fresh = playout.run(**request, trials=100, seed=1).summary()
    assert (
        playout.run(**request, trials=100, out="old")
        .summary()["mean"]
        .head(len(fresh))
        .equals(fresh["mean"])
    )


def test_a_newer_format_is_refused_and_a_damaged_one_is_explained(cli):
    shutil.copytree(VERSION_1 / "rows", "new")
    Path("new/ledger.json").write_text("{")
    assert "damaged" in cli("summary new", 1).stderr
    Path("new/manifest.json").write_text('{"format_version": 4}')
    before = snapshot("new")
    for command in ("summary new", "run pig --out new", "verify new --repair"):
        assert "newer format version 4" in cli(command, 2).stderr
    assert snapshot("new") == before


def test_a_slow_disk_holds_the_workers_back(monkeypatch, tasks_of_one_batch):
    played, backlog = [], []
    work, add = worker.work, writer.Writer.add
    monkeypatch.setattr(worker, "work", lambda *a: played.append(1) or work(*a))

    def slow_add(*arguments):
        time.sleep(0.005)
        backlog.append(len(played) - len(backlog))
        add(*arguments)

    monkeypatch.setattr(writer.Writer, "add", slow_add)
    playout.run("pig", trials=2000, jobs=2)
    assert len(backlog) > 40
    assert max(backlog) <= 14


def test_one_flipped_bit_fails_a_page_checksum():
    run = playout.run("pig", trials=parts.ROW_GROUP)
    part = max((run.path / "trials.parquet").iterdir(), key=lambda path: path.stat().st_size)
    data = bytearray(part.read_bytes())
    data[len(data) // 2] ^= 1
    part.write_bytes(data)
    with pytest.raises(OSError, match="CRC"):
        pq.read_table(part, page_checksum_verification=True)
