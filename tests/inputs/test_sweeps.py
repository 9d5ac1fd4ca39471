import numpy as np
import pandas as pd
import polars as pl
import pytest

import playout
from playout.experiments import catalogue
from playout.inputs.files import Files
from playout.inputs.sweeps import sweep
from playout.support import units


def values(experiment, name, given):
    return [
        cell[name]
        for cell in sweep(catalogue.built_in(experiment), {name: given}, None, Files()).cells
    ]


@pytest.mark.parametrize(
    ("experiment", "name", "given", "expected"),
    [
        ("pig", "goal", "1..3,10", [1, 2, 3, 10]),
        ("pig", "goal", "10..35..10", [10, 20, 30]),
        ("pig", "goal", "3..1..-1", [3, 2, 1]),
        ("pig", "goal", "5,5,5.0", [5]),
        ("pig", "goal", range(1, 3), [1, 2]),
        ("pig", "goal", np.array([4, 5]), [4, 5]),
        ("pig", "bot", "hold:10..11,Timid", ["hold:10", "hold:11", "timid"]),
        ("pig", "bot", ["hold:1..2", "brave"], ["hold:1", "hold:2", "brave"]),
        ("risk", "defenders", "3+2+1,4", [(3, 2, 1), (4,)]),
        ("risk", "defenders", "1..2+5", [(1, 5), (2, 5)]),
        ("risk", "defenders", (3, 2), [(3, 2)]),
        ("risk", "high_bonus", "-1..0,+1", [(-1,), (0,), (1,)]),
        ("warehouse", "price", "0..0.3..0.1", [0, 0.1, 0.2, 0.3]),
        ("warehouse", "price", "1e+2", [100]),
        ("warehouse", "lead_time", "normal:1..2:0.50", ["normal:1:0.5", "normal:2:0.5"]),
    ],
)
def test_values(experiment, name, given, expected):
    assert values(experiment, name, given) == expected


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("5..1", "is empty"),
        ("1..5..0", "is empty"),
        ("1,,2", "empty value"),
        ("1..1B", "100,000 cells"),
        (range(10**12), "100,000 cells"),
        ([], "no values"),
        ("1.5", "whole number"),
        (True, "whole number"),
        ("3+2", "whole number"),
        ("1e999", "whole number"),
    ],
)
def test_bad_values(given, message):
    with pytest.raises(playout.InputError, match=message):
        values("pig", "goal", given)


def test_counts_and_times():
    counts = ["1000000", "1_000_000", "1e6", "1000k", "1M", "0.001B", 1e6]
    assert {units.whole("n", count, 1, 10**9) for count in counts} == {10**6}
    assert [units.seconds("t", time) for time in ("90s", "1.5m", "1m30s", 90)] == [90] * 4


def test_the_last_parameter_varies_fastest():
    run = playout.run("pig", {"goal": [5, 6], "bot": ["timid", "brave"]}, trials=1)
    assert run.cells()["goal", "bot"].rows() == [
        (5, "timid"),
        (5, "brave"),
        (6, "timid"),
        (6, "brave"),
    ]


@pytest.mark.parametrize("kind", [list, pl.DataFrame, pd.DataFrame])
def test_cells_from_python(kind):
    cells = kind([{"attackers": 3, "defenders": "2+1"}, {"attackers": 4, "defenders": "5"}])
    run = playout.run("risk", {"stop_at": [0, 1]}, cells=cells, trials=1)
    assert run.cells()["attackers", "defenders", "stop_at"].rows() == [
        (3, "2+1", 0),
        (3, "2+1", 1),
        (4, "5", 0),
        (4, "5", 1),
    ]
    assert playout.exact("risk", cells).height == 10
    assert (
        playout.run("risk", cells=run.path / "cells.parquet", trials=1).cells().equals(run.cells())
    )
