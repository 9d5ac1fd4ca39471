"""A damaged manifest or ledger is named, and mended where the rows can tell what is right."""

import json
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import playout
from playout.cli import app
from playout.engine import coordinator
from playout.support import disk
from tests.support import ROOT, rows_of, snapshot, tamper, words

RUN = "run pig-duel player=timid,brave opponent=hold:20 goal=20 --seed 1 --out out"
READING = (
    "summary out",
    "summary out --format json",
    "compare out",
    "distribution out",
    "match out",
    "replay out --trial 3",
)
OLD_RUN = "run pig-duel player=hold:20 opponent=optimal goal=30 --out out"


def call(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


def edit(name, old, new):
    text = Path("out", name).read_text()
    assert old in text
    Path("out", name).write_text(text.replace(old, new, 1))


@pytest.fixture
def answers():
    call(f"{RUN} -n 40")
    shutil.copytree("out", "sound")
    return {line: call(line).stdout for line in READING}


@pytest.mark.slow
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    name=st.sampled_from(["manifest.json", "ledger.json"]),
    share=st.floats(0, 1, exclude_max=True),
    byte=st.sampled_from([None, b"", *(bytes([b]) for b in b'019-."\r ,}k')])
    | st.binary(min_size=1, max_size=1),
)
def test_any_changed_or_cut_byte_gives_the_right_answer_or_is_named(answers, name, share, byte):
    shutil.rmtree("out")
    shutil.copytree("sound", "out")
    data = Path("out", name).read_bytes()
    place = int(share * len(data))
    Path("out", name).write_bytes(
        data[:place] + (b"" if byte is None else byte + data[place + 1 :])
    )
    parts = snapshot("out/trials.parquet")
    for line, answer in answers.items():
        result = call(line)
        assert result.stdout == answer or f"{name} is damaged" in result.stderr
    for line in ("verify out", f"{RUN} -n 40"):
        result = call(line)
        assert result.exit_code == 0 or f"{name} is damaged" in result.output
    repaired = call("verify out --repair").exit_code == 0
    assert snapshot("out/trials.parquet") == parts
    assert repaired or name == "manifest.json"
    if repaired:
        assert {line: call(line).stdout for line in READING} == answers


def test_every_byte_is_covered_by_a_checksum(answers):
    for name in ("manifest.json", "ledger.json"):
        data = (path := Path("out", name)).read_bytes()
        for place in range(len(data)):
            path.write_bytes(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
            with pytest.raises(playout.PlayoutError, match=f"{name} is damaged"):
                playout.load("out")
        path.write_bytes(data.replace(b"\n", b"\r\n"))
        assert call("compare out").stdout == answers["compare out"]


def test_a_lost_ledger_is_rebuilt_with_its_verdicts(cli):
    run = playout.run("pig", {"goal": [20, 30]}, precision="turns=0.05", seed=1, out="out")
    Path("out/ledger.json").unlink()
    assert "ledger.json is damaged: it is missing" in cli("verify out", 1).stdout
    cli("verify out --repair")
    assert playout.load("out").summary().equals(run.summary())
    assert not playout.load("out").is_partial


@pytest.mark.parametrize("option", ["--summary-only", ""])
def test_with_no_witness_left_a_repair_changes_nothing(cli, option):
    cli(f"run pig -n 100 {option} --out out")
    Path("out/ledger.json").write_text("{")
    max(Path("out/trials.parquet").iterdir()).write_bytes(b"PAR1")
    before = snapshot("out")
    assert "Nothing was changed" in cli("verify out --repair", 1).stderr
    assert snapshot("out") == before


@pytest.fixture
def format_1():
    shutil.copytree(ROOT / "tests/fixtures/format-1/rows", "out")
    return json.loads(Path("out/ledger.json").read_text())


@pytest.mark.parametrize("field", ["sum", "squares"])
def test_a_changed_digit_in_format_1_is_named_and_repaired(cli, format_1, field):
    right, value = playout.load("out").summary(), format_1["cells"][0]["metrics"]["turns"][field]
    edit("ledger.json", f'"{field}":"{value}"', f'"{field}":"9{value[1:]}"')
    assert "ledger.json is damaged" in cli("summary out", 1).stderr
    cli("verify out --repair")
    assert playout.load("out").summary().equals(right)


def test_a_wrong_record_of_a_sound_part_leaves_the_part_alone(cli, format_1):
    edit("ledger.json", str(format_1["parts"][1]["crc32"]), "7")
    parts = snapshot("out/trials.parquet")
    cli("verify out --repair")
    assert snapshot("out/trials.parquet") == parts
    assert playout.verify("out").ok


@pytest.mark.parametrize("also_in_the_command", [False, True])
def test_a_changed_seed_in_format_1_mixes_and_overwrites_nothing(
    cli, format_1, also_in_the_command
):
    edit("manifest.json", '"seed": 1', '"seed": 2')
    if also_in_the_command:
        edit("manifest.json", "--seed 1", "--seed 2")
    before = snapshot("out")
    cli("verify out --repair", 1)
    assert call(f"{OLD_RUN} -n 100").exit_code != 0
    assert snapshot("out") == before


def test_a_parameter_that_a_release_adds_makes_no_new_cell():
    playout.run("pig", {"goal": [5, 6]}, trials=10, seed=1, out="out")

    def as_before(manifest):
        for cell in manifest["cells"]:
            del cell["parameters"]["sides"]
        del manifest["mode"]
        manifest["from_a_later_release"] = 1

    tamper("out/manifest.json", as_before)
    run = playout.run("pig", {"goal": [5, 6]}, trials=20, out="out")
    assert run.cells().equals(playout.run("pig", {"goal": [5, 6]}, trials=1).cells())


def test_folders_inside_tmp_do_not_stop_a_resume():
    playout.run("pig", trials=10, out="out")
    for name in ("notes", "ledger.json"):
        Path("out/tmp", name, "inner").mkdir(parents=True)
    assert rows_of(playout.run("pig", trials=20, out="out").path).height == 20
    assert Path("out/tmp/notes/inner").exists()


def test_a_commit_writes_what_is_new_and_can_be_read_at_once(monkeypatch, tasks_of_one_batch):
    monkeypatch.setattr(coordinator, "FIRST_COMMIT_SECONDS", 0)
    monkeypatch.setattr(coordinator, "COMMIT_SECONDS", 0)
    replace, written, seen = disk.replace, [], []

    def spy(path, temporary, *pieces):
        replace(path, temporary, *pieces)
        if path.name == "ledger.json" or path.parent.name == "journal":
            written.append(sum(map(len, pieces)))
        if path.parent.name == "journal" and len(written) % 20 == 0:
            seen.append((playout.load("out").summary()["trials"].sum() // 5, rows_of("out").height))

    monkeypatch.setattr(disk, "replace", spy)
    playout.run("risk", words("attackers=1..10 defenders=1..10"), trials=8, jobs=1, out="out")
    assert len(written) > 50
    assert sum(written) < 6 * Path("out/ledger.json").stat().st_size
    assert seen
    assert all(counted == rows for counted, rows in seen)
    assert not Path("out/journal").exists()


def test_warnings_are_kept_and_shown_again(cli):
    cli("run warehouse reorder_point=30,200 horizon=10 -n 10 --out out")
    cli("run warehouse reorder_point=30 horizon=10 -n 20 --out out")
    (warning,) = (run := playout.load("out")).warnings
    assert warning.startswith("Skipped 1 of 2 cells")
    for text in (cli("summary out").stdout, cli("summary out --format csv").stderr, str(run)):
        assert warning in text
    assert warning in playout.report(run).read_text("utf-8")
