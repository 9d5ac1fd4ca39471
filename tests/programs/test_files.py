"""No run, check, replay or load changes a file of the user's."""

import os
import shutil
import tempfile
import textwrap
from pathlib import Path

import pytest

import playout
from tests.support import ROOT, rows_of, shell, snapshot

CASES = ROOT / "tests/models/meaning"
HEAD = """
import json, os, pathlib, random, shutil, sqlite3, threading, zipfile
from os import remove
import numpy as np
def read(name):
    return pathlib.Path(name).read_text()
"""
# What the code does, and what it then sees.
HABITS = {
    "open": ("open('old.txt', 'w').write('new')", "read('old.txt') == 'new'"),
    "append": ("open('old.txt', 'a').write('!')", "read('old.txt') == 'old!'"),
    "update": ("open('old.txt', 'r+').write('O')", "read('old.txt') == 'Old'"),
    "pathlib": (
        "pathlib.Path('a/b').mkdir(parents=True); pathlib.Path('a/b/c').write_text('c')",
        "[p.name for p in pathlib.Path('a').rglob('*')] == ['b', 'c']",
    ),
    "remove": (
        "remove('old.txt')",
        "not os.path.exists('old.txt') and 'old.txt' not in os.listdir()",
    ),
    "rename": (
        "os.rename('data', 'moved')",
        "read('moved/in.txt') == 'in' and not os.path.isdir('data')",
    ),
    "replace": ("os.replace('old.txt', 'data/in.txt')", "read('data/in.txt') == 'old'"),
    "rmtree": ("shutil.rmtree('data'); os.mkdir('data')", "os.listdir('data') == []"),
    "copy": (
        "shutil.copytree('data', 'twin'); shutil.move('old.txt', 'twin')",
        "len(os.listdir('twin')) == 2",
    ),
    "chdir": (
        "os.makedirs('out'); os.chdir('out'); open('x', 'w').close(); os.chdir('..')",
        "os.path.exists('out/x')",
    ),
    "descriptor": (
        "os.close(os.open('old.txt', os.O_WRONLY | os.O_TRUNC))",
        "read('old.txt') == ''",
    ),
    "thread": (
        "t = threading.Thread(target=os.truncate, args=('old.txt', 1)); t.start(); t.join()",
        "read('old.txt') == 'o'",
    ),
    "numpy": (
        "np.savetxt('old.txt', [1, 2]); np.save('n', [3]); np.arange(2).tofile('raw')",
        "np.loadtxt('old.txt').sum() + np.load('n.npy')[0] == 6",
    ),
    "pandas": (
        "import pandas as pd; t = pd.DataFrame({'a': [1]}); t.to_csv('old.txt'); t.to_parquet('p')",
        "len(pd.read_csv('old.txt')) == len(pd.read_parquet('p')) == 1",
    ),
    "polars": (
        (
            "import polars as pl; t = pl.DataFrame([1]); "
            "t.write_csv('old.txt'); t.write_parquet('p'); t.lazy().sink_ipc('i')"
        ),
        "pl.read_csv('old.txt').equals(pl.scan_parquet('p').collect())",
    ),
    "pyarrow": (
        (
            "import pyarrow as pa, pyarrow.parquet as pq; "
            "pq.write_table(pa.table({'a': [1]}), 'old.txt')"
        ),
        "len(pq.read_table('old.txt')) == 1",
    ),
    "matplotlib": (
        "import matplotlib.figure as m; m.Figure((1, 1)).savefig('c.png')",
        "os.path.getsize('c.png') > 0",
    ),
    "sqlite": ("sqlite3.connect('d.db').execute('create table t (a)')", "os.path.exists('d.db')"),
    "zip": ("zipfile.ZipFile('old.txt', 'w').close()", "zipfile.is_zipfile('old.txt')"),
}


@pytest.fixture
def project(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/in.txt").write_text("in")
    (tmp_path / "old.txt").write_text("old")
    return tmp_path


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("place", ["load", "trial"])
def test_code_sees_its_own_changes_and_the_user_sees_none(project, write, habit, place):
    action, seen = HABITS[habit]
    at_load, in_trial = (action, "pass") if place == "load" else ("pass", action)
    write("m.py", f"{HEAD}\n{at_load}\ndef trial():\n    {in_trial}\n    return bool({seen})\n")
    before, names = snapshot(project), sorted(project.rglob("*"))
    run = playout.run("m.py:trial", trials=3, jobs=1, keep=False, mode="python")
    assert run.summary()["mean"].to_list() == [1]
    assert (snapshot(project), sorted(project.rglob("*"))) == (before, names)
    assert sum("--allow-writes" in text for text in run.warnings) == 1


@pytest.mark.parametrize("name", ["writes_top", "appends"])
def test_a_run_a_check_and_a_replay_leave_the_results_of_a_script(cli, name):
    shutil.copy(CASES / f"{name}.py", ".")
    for file in ("results.csv", "log.csv"):
        Path(file).write_text("kept\n")
    cli(f"run {name}.py:game -n 200 --out run")
    cli(f"verify run --code {name}.py")
    cli(f"replay run --trial 3 --code {name}.py")
    cli(f"list {name}.py:game")
    assert Path("results.csv").read_text() == Path("log.csv").read_text() == "kept\n"


def test_allow_writes_lets_each_trial_write_once(cli):
    shutil.copy(CASES / "appends.py", ".")
    cli("run appends.py:game -n 50 -j 1 --out run --allow-writes")
    assert sorted(map(int, Path("log.csv").read_text().split())) == sorted(rows_of("run")["value"])


def test_nothing_is_written_at_exit_and_no_scratch_stays(project, write):
    text = """
        import atexit, logging, random
        logging.basicConfig(filename="old.txt", level=logging.INFO)
        atexit.register(lambda: open("old.txt", "w").close())
        def trial():
            return random.random()
    """
    write("m.py", textwrap.dedent(text))
    with tempfile.TemporaryDirectory() as temporary:
        done = shell(
            "run", "m.py:trial", "-n", 9, "--mode", "python", env=os.environ | {"TMPDIR": temporary}
        )
        assert done.returncode == 0, done.stderr
        assert not [p for p in Path(temporary).rglob("*") if p.is_file()]
    assert (project / "old.txt").read_text() == "old"


def test_the_temporary_folder_is_the_real_one(write):
    with tempfile.TemporaryDirectory() as folder:
        write("m.py", f"open({folder!r} + '/note', 'w').close()\ndef trial():\n    return 1\n")
        assert not playout.run("m.py:trial", trials=2, keep=False).warnings
        assert os.listdir(folder) == ["note"]
