"""Results of any shape are stored whole, and tallied as scalar metrics."""

import enum
import itertools
import os
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest

import playout
from playout.programs import sampling
from tests.support import rows_of


class Side(enum.Enum):
    HOME = 1
    AWAY = 2


@dataclass
class Everything:
    side: Side
    maybe: int | None
    curve: np.ndarray
    card: Counter
    flags: list
    share: Fraction
    never: None = None


def everything(rng):
    face = rng.die(6)
    if face == 6:
        return None
    card = Counter(rng.choice("abc") for _ in range(face - 1))
    curve = np.arange(face) * rng.random()
    return Everything(
        Side(1 + face % 2), face % 3 or None, curve, card, [face > 2], Fraction(1, face)
    )


def growing(rng):
    """Its first hundreds of trials are narrower than its later ones."""
    rare = rng.die(500)
    row = {"count": 0.5 if rare == 1 else rare, "flag": 2 if rare == 2 else rare > 9}
    row["items"] = [rare, 0.25] if rare == 3 else [rare]
    return row | ({"late": "yes"} if rare == 4 else {})


def run(function, **options):
    return playout.run(function, **{"trials": 3000, "seed": 1, "mode": "python"} | options)


def test_every_metric_matches_polars_with_and_without_rows():
    full = run(everything, out="out")
    rows = rows_of("out")
    key = pl.element().struct
    b = pl.col("card").list.eval(key.field("value") * (key.field("key") == "b")).list.sum()
    expected = {
        "side:AWAY": pl.col("side") == "AWAY",
        "maybe": pl.col("maybe"),
        "curve:3": pl.col("curve").list.get(3, null_on_oob=True),
        "card:b": b,
        "flags:0": pl.col("flags").list.first(),
        "share": pl.col("share"),
    }
    for metric, expression in expected.items():
        column = rows.select(expression).to_series()
        mean, std, missing = full.summary().filter(metric=metric)["mean", "std", "missing"].row(0)
        assert (mean, std) == pytest.approx((column.mean(), column.cast(float).std()))
        assert missing == column.null_count() > 0
    assert full.summary().filter(metric="never")["mean", "missing"].row(0) == (None, 3000)
    assert run(everything, summary_only=True).summary().equals(full.summary())
    assert playout.verify(full, code=everything).ok


def test_four_readers_open_the_rows():
    run(everything, out="out", trials=50)
    path, rows = "out/trials.parquet", rows_of("out")
    assert pq.read_table(path).to_pylist() == rows.to_dicts()
    assert duckdb.sql(f"FROM '{path}/*.parquet' ORDER BY trial").pl().to_dicts() == rows.to_dicts()
    assert list(pd.read_parquet(path).columns) == rows.columns


@pytest.mark.parametrize(
    ("result", "metrics"),
    [
        ((1, 2.5), ["value_0", "value_1"]),
        ("red", ["value:red"]),
        ([1, 2], ["value:0", "value:1"]),
        ({10: 1, 2: 1}, ["value:2", "value:10"]),
        (None, ["value"]),
        (2**70, ["value"]),
    ],
)
def test_the_names_of_metrics(result, metrics):
    assert run(lambda: result, trials=2).summary()["metric"].to_list() == metrics


@pytest.mark.parametrize("summary_only", [False, True])
def test_later_results_are_taken_in(summary_only):
    run(growing, trials=10, out="out", summary_only=summary_only)
    assert playout.load("out").summary()["metric"].to_list() == ["count", "flag", "items:0"]
    widened, clean = (run(growing, out=out, summary_only=summary_only) for out in ("out", "clean"))
    assert widened.summary().equals(clean.summary())
    assert widened.histogram("count").equals(clean.histogram("count"))
    assert rows_of("out").equals(rows_of("clean"))
    assert widened.summary().filter(metric="count")["min"].item() == 0.5
    assert {"items:1", "late:yes"} < set(widened.summary()["metric"])
    assert playout.verify("out", code=growing).ok


def test_a_number_becomes_a_label_where_there_are_rows(monkeypatch):
    def winner(rng):
        return "draw" if rng.die(300) == 1 else rng.die(2)

    monkeypatch.setattr(sampling, "_TRIED_TRIALS", 1)
    for options in ({"out": "rows"}, {"out": "none", "summary_only": True}):
        run(winner, trials=4, **options)
    assert run(winner, out="rows").summary()["metric"].to_list() == [
        "value:1",
        "value:2",
        "value:draw",
    ]
    with pytest.raises(playout.PlayoutError, match="Annotate it as str"):
        run(winner, out="none", summary_only=True)


def test_a_crash_while_widening_loses_nothing(monkeypatch):
    class Crash(BaseException):
        pass

    clean, replace = rows_of(run(growing, trials=600).path), os.replace
    for step in itertools.count(0, 2):
        run(growing, trials=10, out=(out := f"out{step}"))
        calls = itertools.count()

        def failing(source, target, calls=calls, step=step):
            if "widen" in str(source) and next(calls) >= step:
                raise Crash
            replace(source, target)

        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", failing)
            try:
                run(growing, trials=600, out=out)
                break
            except Crash:
                pass
        assert rows_of(run(growing, trials=600, out=out).path).equals(clean)
    assert step > 2  # it crashed at several places


def test_thousands_of_labels_and_a_long_series():
    def wide(rng):
        return {"name": f"n{rng.die(5000)}", "curve": rng.random(10_000)}

    done = run(wide, trials=300, precision="curve:9999=0.5", min_trials=200)
    summary = done.summary()
    assert summary["trials"].unique().to_list() == [200]
    assert summary.filter(pl.col("metric").str.starts_with("curve:")).height == 10_000
    assert summary.filter(pl.col("metric").str.starts_with("name:"))["mean"].sum() == pytest.approx(
        1
    )


def test_a_users_match_has_pairs_an_sprt_and_ratings():
    @playout.match
    def higher(rng, first, second, bonus=1):
        return rng.die(first) + bonus - rng.die(second)

    league = run(higher, parameters={"player": [4, 8], "opponent": [4, 8]}, trials=601)
    assert rows_of(league.path)["player_first"].head(4).to_list() == [True, False, True, False]
    assert league.match()["games"].to_list() == [602] * 4
    assert league.ratings()["bot"].cast(int).to_list() == [8, 4]
    assert league.cross_table().height == 2
    test = run(higher, parameters={"player": 8, "opponent": 4}, sprt=(0, 20))
    assert test.match()["decision"].item() == "H1"
