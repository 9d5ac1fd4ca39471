import json
import os
import subprocess
import tempfile
from pathlib import Path

import pytest

import playout
from tests.support import close_idle_interpreters

GAME = """
from pathlib import Path
import rules
BONUS = int((Path(__file__).parent / "bonus.txt").read_text()) + int(open("tax.txt").read())
def game(rng, n=1) -> int:
    return [rng.die(rules.SIDES), BONUS, library_value(), 7][n]
def library_value():
    return library.VALUE
import library
"""


def git(*words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    command = ["git", *identity, "-c", "commit.gpgsign=false", *words]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit(files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    git("add", "--all")
    git("commit", "-m", "Change")


def everything():
    files = [p for p in Path().rglob("*") if p.is_file() and "__pycache__" not in p.parts]
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def verdicts(result):
    return [row["verdict"] for row in json.loads(result.stdout)]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """The current folder is a repository, and this is where temporary files go."""
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    for name in ("repository", "scratch"):
        (tmp_path / name).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    monkeypatch.chdir(tmp_path / "repository")
    git("init")
    commit({"die.py": "def roll(rng, n=6) -> int: return rng.die(n)"})
    return tmp_path / "scratch"


def test_the_commit_has_its_own_modules_and_data_and_nothing_is_touched(
    cli, brief, scratch, monkeypatch
):
    files = {"m/game.py": GAME, "m/rules.py": "SIDES = 6", "m/bonus.txt": "1", "tax.txt": "1"}
    commit(files | {"src/library.py": "VALUE = 1", ".gitattributes": "*.txt export-ignore"})
    monkeypatch.syspath_prepend("src")
    monkeypatch.setenv("PYTHONPATH", os.path.abspath("src"), prepend=os.pathsep)
    Path("m/rules.py").write_text("SIDES = 8")
    git("add", "m/rules.py")
    Path("m/bonus.txt").write_text("2")
    Path("src/library.py").write_text("VALUE = 22")
    os.utime("die.py")  # which git would note in the index, if it were let
    before = everything()
    line = "bench m/game.py:game n=0..3 --mode python --quick --versus HEAD --format json"
    assert verdicts(cli(line, 1)) == ["results changed"] * 3 + ["ok"]
    assert everything() == before
    close_idle_interpreters()
    assert list(scratch.iterdir()) == []


def test_a_slowdown_is_found_by_turns_of_the_same_trials(cli, clock):
    clock.pace = 1.25
    result = cli("bench die.py:roll --mode python --quick --versus HEAD", 1)
    assert f"+25% on {git('rev-parse', '--short', 'HEAD')}" in result.stdout
    assert "Failed. roll --mode python: slower." in result.stderr
    assert [bool(timer.checkout) for timer, *_ in clock.timings[:6]] == [False, True] * 3
    assert len({timer for timer, *_ in clock.timings}) == 10
    assert len({trials for *_, trials in clock.timings}) == 1


def test_compiled_code_is_compared_from_outside_its_repository(brief, monkeypatch):
    game = "import numpy as np\ndef game(rng, data: np.ndarray, n=1) -> float: return {}"
    commit({"game.py": game.format("data[0] * n"), "data.csv": "1\n2\n"})
    commit({"game.py": game.format("n * data[0] + 0"), "data.csv": "3\n2\n"})
    parameters = {"data": os.path.abspath("data.csv"), "n": [0, 1]}
    monkeypatch.chdir("..")
    table = playout.bench(
        "repository/game.py:game", parameters, versus="HEAD~1", mode="compiled", quick=True
    )
    assert table["verdict"].to_list() == ["ok", "results changed"]


def test_a_cell_that_one_side_lacks_is_said(cli, clock, caplog):
    game = "import playout\n@playout.experiment(check=lambda n: n != {})\n"
    game += "def game(rng, n=3): return n"
    commit({"game.py": game.format(1)})
    Path("game.py").write_text(game.format(2))
    result = cli("bench game.py:game n=1..3 --mode python --quick --versus HEAD --format json")
    assert verdicts(result) == ["ok", "not in that commit"]
    assert "n=1 --mode python: Nothing was compared: HEAD does not have this cell" in caplog.text
    assert "n=2 --mode python: Nothing was compared: only HEAD has this cell" in caplog.text


def test_an_error_at_the_commit_is_told_apart(cli):
    Path("die.py").write_text("def renamed(rng): return 1")
    said = cli("bench die.py:renamed --mode python --versus HEAD", 2).stderr
    assert "Error: At HEAD: Unknown function in die.py: 'renamed'" in said


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("die.py:roll --versus nowhere", "'nowhere' names no commit"),
        ("die.py:roll --versus HEAD~5", "names no commit"),
        ("die.py:roll --versus HEAD:die.py", "names no commit"),
        ("die.py:roll --versus HEAD..HEAD", "names no commit"),
        ("die.py:roll --versus ^HEAD", "names no commit"),
        ("die.py:roll --versus=--all", "names no commit"),
        ("die.py:roll --versus=", "names no commit"),
        ("new.py:roll --versus HEAD", "has no file new.py"),
        ("gone.py:roll --versus HEAD", "There is no file gone.py"),
        ("../outside.py:roll --versus HEAD", "needs a git repository"),
        ("--versus HEAD", "Name it"),
        ("pig --versus HEAD", "pig names none"),
        ("die.py:roll --versus HEAD --accept", "uses no history"),
        ("die.py:roll --versus HEAD --against 1", "uses no history"),
    ],
)
def test_bad_input_gets_one_line(cli, scratch, line, message):
    for name in ("new.py", "../outside.py"):
        Path(name).write_text("def roll(rng): return 1")
    [said] = cli(f"bench {line}", 2).stderr.splitlines()
    assert message in said
    assert list(scratch.iterdir()) == []


def test_without_git_only_versus_is_refused(cli, clock, monkeypatch):
    name = git("rev-parse", "--short", "HEAD")
    assert playout.bench("pig", quick=True, save=False)["commit"].item() == name
    Path("die.py").write_text("def roll(rng): return 1")
    assert playout.bench("pig", quick=True, save=False)["commit"].item() == f"{name}-dirty"
    monkeypatch.setenv("PATH", "")
    assert playout.bench("pig", quick=True)["commit"].item() is None
    assert "needs git" in cli("bench die.py:roll --versus HEAD", 2).stderr


def test_a_function_in_memory_has_no_past():
    with pytest.raises(playout.InputError, match="same at every commit"):
        playout.bench(lambda rng: 1, versus="HEAD")
