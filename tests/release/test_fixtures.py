"""Files that release 1.0.0 wrote still open, verify, replay and grow. See write_fixtures.py."""

import json
import re
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import playout
from tests.release.surface import FIXTURES, slow_history
from tests.support import assert_as_released, rows_of, snapshot, with_trials

STOP_REASONS = {
    "experiment": "trials",
    "bot": "trials",
    "evaluation": "trials",
    "match": "trials",
    "sprt": "sprt",
    "stopped": "time-limit",
    "precision": "precision",
    "summary-only": "trials",
    "study/holds": "trials",
}
WITH_ROWS = [name for name in STOP_REASONS if name != "summary-only"]


@pytest.fixture(autouse=True)
def copied(tmp_path):
    shutil.copytree(FIXTURES, tmp_path, dirs_exist_ok=True)


def manifest(name):
    return json.loads((FIXTURES / name / "manifest.json").read_text())


def command(name):
    """What the release stored, and told its user to resume with."""
    return manifest(name)["command"].removeprefix("playout ")


def assert_holds(table, released):
    """The released columns are as they were. There may be more."""
    assert_frame_equal(table.select(released.columns), released, check_exact=True)


def assert_same_run(path, clean):
    assert_holds(rows_of(path), rows_of(clean))
    assert_holds(playout.load(path).summary(), playout.load(clean).summary())
    assert not playout.load(path).is_partial
    assert playout.verify(path).ok


@pytest.mark.parametrize("name", STOP_REASONS)
def test_a_run_opens(name):
    run = playout.load(name)
    assert (run.seed, run.stop_reason) == (manifest(name)["seed"], STOP_REASONS[name])
    assert run.is_partial == (name == "stopped")
    assert_as_released(run.summary(), pl.read_parquet(f"{name}/summary.parquet"))
    assert_holds(run.cells(), pl.read_parquet(f"{name}/cells.parquet"))
    if name in WITH_ROWS:
        assert_holds(run.trials().collect(), rows_of(name))


@pytest.mark.parametrize("name", STOP_REASONS)
def test_reading_changes_nothing(name, cli):
    before = snapshot(name)
    lines = ["summary", "distribution", "verify", "replay --trial 1 --code models.py"]
    lines += ["plot --out plot.svg", "report --out report.html"] * (
        name in ("experiment", "stopped")
    )
    lines += ["compare"] * (len(manifest(name)["cells"]) > 1)
    lines += ["match"] * manifest(name)["match"]
    lines += ["reversi games -n 2"] * (name == "stopped")
    for line in lines:
        cli(f"{line} {name}")
    assert snapshot(name) == before


@pytest.mark.parametrize("name", WITH_ROWS)
def test_a_run_verifies(name):
    result = playout.verify(name, code="models.py")
    assert result.problems == []
    assert result.rows == len(rows_of(name))
    assert result.recomputed > 0


@pytest.mark.parametrize("name", WITH_ROWS)
def test_a_replay_gives_the_stored_row(name, caplog):
    for row in rows_of(name).group_by("cell").last().to_dicts():
        again = playout.replay(name, row["trial"], cell=row["cell"], code="models.py")
        assert all(again.row[metric] == row[metric] for metric in manifest(name)["metrics"])
    assert "has changed" not in caplog.text


@pytest.mark.parametrize("name", ["experiment", "bot", "evaluation", "match", "sprt"])
def test_a_run_extends_to_the_rows_of_a_clean_one(name, cli):
    released = rows_of(name)
    longer = with_trials(command(name), 2 * manifest(name)["cells"][0]["trials"])
    cli(f"{longer} --out {name}")
    cli(f"{longer} --out clean")
    assert_same_run(name, "clean")
    assert len(rows_of(name)) > len(released)
    kept = rows_of(name).join(released, ["cell", "trial"], "semi", maintain_order="left")
    assert_holds(kept, released)


def test_a_run_without_rows_extends_to_the_summary_of_a_clean_one(cli):
    for out in ("summary-only", "clean"):
        cli(f"{with_trials(command('summary-only'), 100)} --out {out}")
    run, clean = playout.load("summary-only"), playout.load("clean")
    assert_holds(run.summary(), clean.summary())
    assert_holds(run.histogram(), clean.histogram())


def test_a_stopped_run_resumes_to_the_rows_of_a_clean_one(cli):
    for out in ("stopped", "clean"):
        cli(f"{command('stopped')} --out {out}")
    assert_same_run("stopped", "clean")
    assert len(rows_of("stopped")) == 600 > len(rows_of(FIXTURES / "stopped"))


def test_cells_that_stopped_on_precision_stay_stopped(cli):
    ledger = json.loads(Path("precision/ledger.json").read_text())
    assert [cell["verdict"] for cell in ledger["cells"]] == ["precision", "precision"]
    for line in (command("precision"), with_trials(command("precision"), "10k")):
        cli(f"{line} --out precision")
        assert_holds(rows_of("precision"), rows_of(FIXTURES / "precision"))


def test_edited_code_is_still_refused(cli):
    Path("models.py").write_text(Path("models.py").read_text().replace("= 2.5", "= 3.5"))
    before = snapshot("experiment")
    assert (
        "changed"
        in cli(f"{with_trials(command('experiment'), 100)} --out experiment", code=2).stderr
    )
    assert snapshot("experiment") == before


def assert_tells_the_results(report):
    """The page has the released one's title, headings, quoted values and chart."""
    page, released = (
        Path(report).read_text("utf-8"),
        (FIXTURES / "study/report.html").read_text("utf-8"),
    )
    quoted = re.findall(r"(?:Holding at|The last territory|It takes) [^<]+", released)
    assert len(quoted) == 3
    for text in ["Holding and attacking", "Turns by threshold", "Along a chain", *quoted]:
        assert text in page
    assert page.count("data:image") == released.count("data:image") > 0
    assert page.count("<table") >= released.count("<table") > 0


def test_the_report_of_a_study_is_written_again(cli):
    Path("study/report.html").unlink()
    before = snapshot("study")
    cli("report study")
    assert_tells_the_results("study/report.html")
    assert before.items() <= snapshot("study").items()


def test_a_study_resumes_and_extends(cli):
    Path("study/report.html").unlink()
    before = snapshot("study/holds/trials.parquet")
    cli("study study.toml --out study")
    assert snapshot("study/holds/trials.parquet") == before
    assert_tells_the_results("study/report.html")

    Path("study.toml").write_text(Path("study.toml").read_text().replace("= 200", "= 500"))
    for out in ("study", "clean"):
        cli(f"study study.toml --out {out}")
    assert_same_run("study/holds", "clean/holds")
    assert len(rows_of("study/holds")) == 1000


def test_a_history_shows(cli):
    before, samples = snapshot("."), pl.read_parquet("history.parquet")
    show = "bench --show --history history.parquet"
    assert samples["checksum"][0][:8] in cli(show).stdout
    [entry] = json.loads(cli(f"{show} --format json").stdout)
    assert (entry["entry"], entry["workload"], entry["samples"]) == (1, "pig", len(samples))
    assert entry["rate"] == pytest.approx((samples["trials"] / samples["seconds"]).median())
    cli("bench --plot history.svg --history history.parquet")
    assert before.items() < snapshot(".").items()


def test_a_history_takes_a_new_entry_and_compares_it_with_the_released_one():
    slow_history("history.parquet", playout.run("pig", trials=2, out="here"))
    released = pl.read_parquet("history.parquet")
    entry = playout.bench("pig", quick=True, history="history.parquet")
    assert entry["entry", "against", "verdict"].rows() == [(2, 1, "ok")]
    assert_holds(pl.read_parquet("history.parquet").filter(entry=1), released)
