"""Runs that keep no folder, and results by the rows of a table."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import playout
from playout.results.store import memory


def late_float(rng):
    return 0.5 if rng.die(300) == 1 else 1


def line(rng, x: float, y: float = 2.0):
    return x + 10 * y


@pytest.mark.parametrize(
    ("experiment", "options"),
    [
        ("pig", {"parameters": {"bot": ["timid", "optimal"], "goal": 20}}),
        ("pig", {"summary_only": True, "precision": {"turns": 0.2}}),
        ("pig-duel", {"parameters": {"player": "timid", "opponent": "brave", "goal": 20}}),
        (late_float, {"mode": "python"}),
    ],
)
def test_a_run_in_memory_equals_one_on_disk(experiment, options):
    held = playout.run(experiment, trials=4000, seed=1, keep=False, **options)
    assert list(Path().iterdir()) == []
    kept = playout.run(experiment, trials=4000, seed=1, **options)
    assert_frame_equal(held.summary(), kept.summary())
    assert_frame_equal(held.histogram(), kept.histogram())
    if "summary_only" not in options:
        assert_frame_equal(held.trials(), kept.trials())


def test_a_run_in_memory_can_be_shown_replayed_and_exported():
    run = playout.run("pig", trials=50, seed=1, keep=False)
    rows = run.trials().collect()
    assert "Held in memory" in repr(run)
    assert playout.replay(run, 7).row["turns"] == rows["turns"][7]
    assert pl.read_parquet(playout.export(run, "a.parquet"))["turns"].equals(rows["turns"])
    with pytest.raises(playout.InputError, match="has no folder"):
        playout.verify(run)


def test_the_limits_of_a_run_in_memory(monkeypatch):
    with pytest.raises(playout.InputError, match="drop out"):
        playout.run("pig", keep=False, out="a")
    assert playout.run("pig", trials="1B", time_limit=0.05, keep=False).is_partial
    monkeypatch.setattr(memory, "MAX_BYTES", 5000)
    with pytest.raises(playout.PlayoutError, match="limit in memory"):
        playout.run("pig", trials=100_000, keep=False)
    assert list(Path().iterdir()) == []


def test_results_follow_the_rows_of_a_design_with_repeats():
    design = np.random.default_rng(1).random((6, 2))[[3, 0, 3, 5, 1, 0, 2, 4, 3]]
    table = pl.DataFrame(design, ["x", "y"]).with_row_index("sample_id", 100)
    run = playout.run(line, cells=table, trials=1, mode="python", keep=False)
    assert len(run.cells()) == 6
    for rows in (table, table.reverse()):
        found = playout.align(run, rows, code=line)
        assert found["sample_id"].to_list() == rows["sample_id"].to_list()
        assert found["mean"].to_list() == [x + 10 * y for _, x, y in rows.rows()]


def test_ids_stay_as_typed_and_blanks_are_defaults(cli, write):
    write("cells.csv", "ID,attackers,defenders\n007,5,7\n=b,,3+2\n,5,7\n")
    assert "ID is no parameter" in playout.run("risk", cells="cells.csv", out="a").warnings[0]
    rows = json.loads(cli("align a --cells cells.csv --format json").stdout)
    assert [(row["row"], row["ID"], row["cell"]) for row in rows] == [
        (0, "007", 0),
        (1, "=b", 1),
        (2, None, 0),
    ]
    assert "007" in cli("align a --cells cells.csv").stdout


def test_a_row_has_all_its_cells_or_nulls(caplog):
    run = playout.run("pig", {"bot": ["timid", "brave"]}, cells=[{"goal": 9}], trials=9, keep=False)
    found = playout.align(run, [{"goal": 8}, {"goal": "9"}])
    assert found.select("row", "bot").rows() == [(0, None), (1, "timid"), (1, "brave")]
    assert found["mean"][0] is None
    assert "no cell for 1 row" in caplog.text
    with pytest.raises(playout.InputError, match="No row is a cell"):
        playout.align(run, [{"goal": 8}])
