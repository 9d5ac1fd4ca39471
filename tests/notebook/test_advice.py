"""Flags and commands in Python, and frames that stay frames."""

import json
import pickle
from pathlib import Path

import polars as pl
import pytest

import playout
from playout.notebook.advice import in_python


@pytest.mark.parametrize(
    ("message", "python"),
    [
        ("--shard needs --seed. Lower -j.", "`shard=` needs `seed=`. Lower `jobs=`."),
        ("Drop --reset, or give --scheduler too.", "Drop `reset=True`, or give `scheduler=` too."),
        ("It needs --backend dask, not loky.", 'It needs `backend="dask"`, not loky.'),
        ("--max-states 1,500 has no room", "`max_states=1_500` has no room"),
        ("`playout list` names them.", "`playout.describe()` names them."),
        ("For more: playout summary here --metric x", 'For more: playout.load("here").summary()'),
        ("For more: playout plot gone --metric x", 'For more: playout.plot(run, metric="x")'),
        (
            "So:\n  playout run FILE.py:f 'a=x y' b=py:g,py:h --reset",
            'So:\n  playout.run(f, {"a": "x y", "b": [g, h]}, reset=True)',
        ),
        (
            "playout run pig --sprt=-1,2 --code a --code b",
            'playout.run("pig", sprt="-1,2", code=["a", "b"])',
        ),
    ],
)
def test_flags_and_commands_become_python(message, python):
    Path("here").mkdir()
    assert in_python(message) == python
    assert in_python(python) == python


@pytest.mark.parametrize(
    "message",
    [
        "Unknown metric 'a --where b'.",
        "game.py, line 3: ValueError: give --seed",
        "Start some with: dask worker --scheduler-file x",
        "x=--where, a -- b, 3 -n1 and --no-such-flag stay",
        "So: playout is no command",
    ],
)
def test_all_else_is_left_alone(message):
    assert in_python(message) == message


def test_a_translated_command_makes_the_same_run():
    run = playout.run("pig", {"bot": ["timid", "hold:9"]}, trials=500, level=0.9, out="first")
    command = json.loads(Path("first/manifest.json").read_text("utf-8"))["command"]
    assert eval(in_python(command)).summary().equals(run.summary())


def test_a_shown_table_is_a_plain_frame_and_is_never_shown_stale():
    table = playout.run("pig", trials=100, keep=False).summary()
    assert type(table) is pl.DataFrame
    assert pickle.loads(pickle.dumps(table)).equals(table)
    assert "95% interval" in table._repr_html_()
    table.drop_in_place("low")
    assert table._repr_html_() == table.clone()._repr_html_()
