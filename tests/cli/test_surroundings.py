"""URLs as paths, and a Numba that may not compile."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import playout
from tests.support import ROOT, posix_only, shell

NO_JIT = os.environ | {"NUMBA_DISABLE_JIT": "1"}


@pytest.mark.parametrize(
    "line",
    [
        "run risk-roll --out URL",
        "run risk-roll --cells URL.csv",
        "run URL.py:model",
        "summary URL",
        "plot URL",
        "plot here --out URL.png",
        "report URL",
        "report here --out URL.html",
        "study URL.toml",
        "study one.toml --out URL",
        "bench --quick --history URL",
        "reversi solve URL",
    ],
)
def test_a_url_is_refused(cli, write, line):
    write("one.toml", 'step = [{ exact = "risk-roll" }]')
    playout.run("risk-roll", trials=10, out="here")
    assert "is a URL" in cli(line.replace("URL", "memory://bucket/run"), 2).stderr
    assert sorted(os.listdir()) == ["here", "one.toml"]


def test_a_url_that_pathlib_has_mangled_is_refused():
    with pytest.raises(playout.InputError, match="is a URL"):
        playout.run("risk-roll", out=Path("memory://bucket/run"))


def test_a_file_url_is_its_path(cli, write, tmp_path):
    cells, out = tmp_path / write("my cells.csv", "attackers\n1\n2"), tmp_path / "my run"
    cli(f"run risk-roll -n 10 --cells {cells.as_uri()} --out {out.as_uri()}")
    cli(f"report {out.as_uri()} --out {out.as_uri()}/page.html")
    assert "playout run risk-roll" in (out / "page.html").read_text("utf-8")
    assert playout.load(out.as_uri()).cells().height == 2
    assert sorted(os.listdir()) == ["my cells.csv", "my run"]


@posix_only("colons in names")
def test_a_folder_that_looks_like_a_url_opens_by_its_dot(cli):
    cli("run risk-roll -n 10 --out ./memory:/run")
    cli("report ./memory:/run")
    assert "playout run risk-roll" in Path("memory:/run/report.html").read_text("utf-8")


@pytest.mark.parametrize("line", ["run pig", f"run {ROOT}/examples/hog.py:hog", "reversi perft 2"])
def test_without_the_jit_a_command_says_so(line):
    done = shell(*line.split(), env=NO_JIT)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "NUMBA_DISABLE_JIT" in done.stderr


def test_without_the_jit_python_says_so():
    program = "import playout\ntry: playout.run('risk')\nexcept playout.InputError as e: print(e)"
    done = subprocess.run([sys.executable, "-c", program], env=NO_JIT, capture_output=True)
    assert b"NUMBA_DISABLE_JIT" in done.stdout
