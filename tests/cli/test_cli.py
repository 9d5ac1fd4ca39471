import io
import itertools
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest
import typer

import playout
from playout.cli import app
from playout.engine import progress
from tests.support import PLAYOUT, posix_only


def test_help_groups_every_command_by_task(cli):
    sections = re.findall(r"^(\S.*):\n((?:  .*\n)+)", cli("--help").stdout, re.M)
    listed = {task: re.findall(r"^  (\w+)", lines, re.M) for task, lines in sections}
    assert listed["Built-in games"] == ["play", "pig", "risk", "reversi"]
    assert {"search", "sensitivity"} <= set(listed["Find what works best"])
    names = [name for each in listed.values() for name in each]
    assert sorted(names) == sorted(typer.main.get_command(app).commands)
    assert "..." not in "".join(lines for _, lines in sections)


def test_help_imports_neither_numba_nor_polars():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *PLAYOUT[1:], "--help"], capture_output=True, text=True
    )
    assert "reversi" in result.stdout
    assert not {"numba", "polars", "numpy"} & {
        line.split()[-1] for line in result.stderr.splitlines()
    }


def test_the_public_names_all_exist(cli):
    assert all(getattr(playout, name) for name in playout.__all__)
    assert cli("--version").stdout == f"playout {playout.__version__}\n"


def test_list(cli):
    assert [line.split()[0] for line in cli("list").stdout.splitlines()[2:4]] == ["pig", "piglet"]
    assert "NOT counting the one left at home" in cli("list risk").stdout
    described = json.loads(cli("list reversi --format json").stdout)
    assert {"kind": "parameter", "name": "player", "default": "minimax:4"}.items() <= described[
        1
    ].items()


@pytest.mark.parametrize(
    ("command", "fields"),
    [
        ("summary out", "bot goal sides metric trials mean std se low high min max"),
        ("run pig -n 10", "bot goal sides metric trials mean std se low high min max"),
        ("exact pig", "bot goal sides metric mean"),
        ("exact pig --distribution turns", "bot goal sides value probability"),
        ("compare out --metric turns", "bot goal sides metric difference se low high"),
        (
            "distribution out --histogram",
            "bot goal sides metric from to count probability low high",
        ),
        ("replay out --trial 3 --cell bot=brave", "turn mover dice"),
        ("pig policy pig", "points pot go"),
        ("risk needed", "defenders"),
        ("risk odds defenders=2+2", "attackers defenders"),
        ("reversi perft 3", "depth leaves"),
        (f"reversi solve '{'XO' * 30}---- O'", "line to_move empties move score nodes seconds"),
    ],
)
def test_all_four_formats(cli, command, fields):
    cli("run pig bot=timid,brave -n 100 --out out")
    objects = json.loads(cli(f"{command} --format json").stdout)
    assert list(objects[0])[: len(fields.split())] == fields.split()
    table = pl.read_csv(io.StringIO(cli(f"{command} --format csv").stdout))
    assert (table.columns, len(table)) == (list(objects[0]), len(objects))
    assert len(cli(f"{command} --format markdown").stdout.splitlines()) == len(objects) + 2
    assert cli(command).stdout.strip()


def test_a_hundred_cells_fit_a_screen_each_metric(cli):
    lines = cli("run risk attackers=1..10 defenders=1..10 -n 1000 --out out").stdout.splitlines()
    assert len(lines) < 100
    assert max(len(line) for line in lines if line[:1].isdigit()) <= 100
    assert (
        sum(" to " in line for line in cli("summary out --metric rounds").stdout.splitlines())
        >= 100
    )


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run pgi", "Did you mean pig?"),
        ("run pig gaol=5", "Did you mean goal?"),
        ("run pig bot=timd", "Did you mean timid?"),
        ("run reversi player=minmax:4", "Did you mean minimax:D?"),
        ("run reversi player=minimax:0", "from 1 to 20"),
        ("run reversi opening=nowhere.txt", "no file nowhere.txt"),
        ("run pig goal", "Write name=value"),
        ("run pig goal=5 goal=6", "given twice"),
        ("run pig -n 0", "number of trials"),
        ("run pig -n lots", "number of trials"),
        ("run pig --seed -1", "The seed"),
        ("run pig -j 0", "jobs must be"),
        ("run pig --backend ray", "back end"),
        ("run pig --time-limit soon", "such as 90s"),
        ("run pig --precision turns", "METRIC=HALF_WIDTH"),
        ("run pig --precision turn=1", "Did you mean turns?"),
        ("run pig --sprt 0,5", "needs a match"),
        ("run reversi --sprt 5,0", "below its ELO1"),
        ("run missing.py:game", "no file missing.py"),
        ("exact warehouse", "no exact solver"),
        ("summary nowhere", "does not exist"),
        ("summary .", "not a run folder"),
        ("reversi perft 30", "from 0 to 14"),
        ("reversi solve f5d6", "58 empty squares"),
        ("play chess", "Unknown game"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(cli, command, message):
    result = cli(command, 2)
    (line,) = result.stderr.splitlines()
    assert message in line
    assert not result.stdout
    assert not list(Path().iterdir())


def test_progress_is_plain_lines_in_a_pipe(cli, monkeypatch):
    clock = itertools.count(step=2)  # seconds, at each reading
    monkeypatch.setattr(progress, "time", SimpleNamespace(perf_counter=clock.__next__))
    piped = cli("run pig -n 1000").stderr
    assert "100%  1,000 of 1,000 trials" in piped
    assert "0:00:00 left\n" in piped
    assert "\x1b" not in piped


@posix_only("pseudo-terminals")
def test_progress_is_a_bar_in_a_terminal():
    reader, terminal = os.openpty()
    subprocess.run(
        [*PLAYOUT, "run", "pig", "-n", "1000"],
        stderr=terminal,
        stdout=subprocess.DEVNULL,
        env=os.environ | {"TERM": "xterm"},
        timeout=120,
    )
    shown = os.read(reader, 4000).decode(errors="replace")
    assert "\x1b[" in shown
    assert " left" in shown
