import dataclasses
import datetime
import enum
import inspect
import pickle
import threading
from typing import NamedTuple

import cloudpickle
import numpy as np
import numpy.typing as npt
import pandas as pd
import polars as pl
import pytest

import playout
from playout.errors import InputError
from playout.inputs import sweeps
from playout.inputs.files import Files
from playout.programs.parameters import packing, signature, values

EMPTY = inspect.Parameter.empty
CONTACTS = np.array([[6, 3], [3, 5]])


class Suit(enum.Enum):
    HEARTS = 1
    SPADES = 2


@dataclasses.dataclass(frozen=True)
class Rules:
    decks: int = 6
    trump: Suit = Suit.HEARTS


class Point(NamedTuple):
    x: int
    y: float


def basic(hand):
    return hand < 17


def mimic(hand):
    return hand < 16


def resample(rng: playout.Rng, data: np.ndarray) -> float:
    return data[rng.integers(len(data))]


def cells(given, annotation=EMPTY, default=EMPTY, files=None):
    class Stub:
        name = "stub"
        parameters = (signature.parameter_for("x", default, annotation, globals()),)
        cell = staticmethod(values.cell_of)

    asked = {} if given is EMPTY else {"x": given}
    return sweeps.sweep(Stub, asked, None, files or Files()).cells


def arrivals(given, annotation=EMPTY, default=EMPTY):
    """Also checks that each value comes back the same from what a folder holds."""
    found = []
    reader = signature.parameter_for("x", default, annotation, globals()).reader
    for cell in cells(given, annotation, default):
        item = values.arguments(pickle.loads(cloudpickle.dumps(cell)))["x"]
        label = cell["x"]
        stored = str(label) if isinstance(label, str) else label
        functions = [code.function for code in cell.code.values()]
        again = values.argument(reader.restore(stored, cell.tables.get("x"), functions))
        assert callable(item) or repr(again) == repr(item)
        found.append(again)
    return found


@pytest.mark.parametrize(
    ("given", "annotation", "default", "expected"),
    [
        (
            "1,2.5,1k,false,None,basic,word",
            EMPTY,
            EMPTY,
            [1, 2.5, 1000, False, None, basic, "word"],
        ),
        ("1..2", EMPTY, None, [1, 2]),
        ("2,0.5", EMPTY, 1, [2, 0.5]),
        ("5,None", int | None, 3, [5, None]),
        (EMPTY, int, None, [None]),
        ("none,basic", EMPTY, "a", ["none", "basic"]),
        ("basic,mimic", EMPTY, basic, [basic, mimic]),
        ("hearts,2", Suit, EMPTY, [Suit.HEARTS, Suit.SPADES]),
        (Suit, EMPTY, Suit.SPADES, [Suit.HEARTS, Suit.SPADES]),
        (Suit.SPADES, EMPTY, EMPTY, [Suit.SPADES]),
        ("1+2,[3]", list[int], EMPTY, [[1, 2], [3]]),
        ("1+2", list, EMPTY, [[1, 2]]),
        ("1+2", EMPTY, (3, 4), [(1, 2)]),
        ([[1, 2], [3]], list[list[int]], EMPTY, [[[1, 2], [3]]]),
        ([[[1]], [[2]]], EMPTY, [[0]], [[[1]], [[2]]]),
        ({1: (2, None)}, dict, EMPTY, [{1: (2, None)}]),
        ("{'a': 1, 'b': 2},{'a': 3}", EMPTY, {}, [{"a": 1, "b": 2}, {"a": 3}]),
        ({"decks": 2}, EMPTY, Rules(trump=Suit.SPADES), [Rules(2, Suit.SPADES)]),
        ([Rules(1), Rules(2)], Rules, EMPTY, [Rules(1), Rules(2)]),
        (Point(1, 2.0), EMPTY, EMPTY, [Point(1, 2.0)]),
        ((basic, mimic), EMPTY, EMPTY, [(basic, mimic)]),
        ("CONTACTS", np.ndarray, EMPTY, [CONTACTS]),
        (CONTACTS, npt.NDArray[np.int64], EMPTY, [CONTACTS]),
        ([CONTACTS, np.arange(3)], np.ndarray, EMPTY, [CONTACTS, np.arange(3)]),
        ("1+2", np.ndarray, EMPTY, [np.array([1.0, 2.0])]),
        (np.arange(2), int, EMPTY, [0, 1]),
    ],
)
def test_what_arrives(given, annotation, default, expected):
    assert repr(arrivals(given, annotation, default)) == repr(expected)


@pytest.mark.parametrize(
    ("given", "annotation", "default", "message"),
    [
        ("mimc", EMPTY, basic, "Did you mean mimic"),
        ("clubs", Suit, EMPTY, "Choose from HEARTS, SPADES"),
        ("CONTACT", np.ndarray, EMPTY, "Choose from CONTACTS"),
        ("0.5", int, 1, "whole number"),
        ("None", int, 1, "whole number"),
        ("absent.npy", np.ndarray, EMPTY, "There is no file"),
        ({"dex": 1}, Rules, EMPTY, "dex"),
        ("[1,", list, EMPTY, "no list or dict"),
        (3, dict, EMPTY, "takes a dict"),
        (3, EMPTY, basic, "takes a function"),
        (threading.Lock(), EMPTY, EMPTY, "cannot be stored"),
    ],
)
def test_refusals(given, annotation, default, message):
    with pytest.raises(InputError, match=message):
        cells(given, annotation, default)


@pytest.mark.parametrize("default", [threading.Lock(), {"a": 1}, CONTACTS, [], float("inf")])
def test_any_default_stays_in_the_code(default):
    for given in (EMPTY, "default"):
        [cell] = pickle.loads(pickle.dumps(cells(given, default=default)))
        assert (cell.values, cell.tables, values.arguments(cell)) == ({"x": "default"}, {}, {})


def test_frames_come_back_as_they_were():
    columns = {"n": [1, 2], "gap": [0.5, None], "word": ["a", None]}
    columns["day"] = [datetime.datetime(2020, 1, 1), None]
    ours = pl.DataFrame(columns).with_columns(kind=pl.Series(["x", "y"], dtype=pl.Enum(["y", "x"])))
    assert packing.unpack(packing.pack(ours)[0], {}, []).equals(ours)
    theirs = pd.DataFrame(columns).assign(kind=pd.Categorical(["x", "y"]))
    theirs["some"] = pd.array([1, None], "Int64")
    for frame in (theirs, theirs.set_index(["n", "kind"]), pd.DataFrame(np.eye(2))):
        pd.testing.assert_frame_equal(packing.unpack(packing.pack(frame)[0], {}, []), frame)


def test_a_blank_line_is_no_row_and_a_spreadsheets_error_is_no_comment(tmp_path):
    (path := tmp_path / "t.csv").write_text("a,b\n1.5,2\n  \n3,4\n")
    assert arrivals(path, np.ndarray)[0].tolist() == [[1.5, 2], [3, 4]]
    (path := tmp_path / "u.csv").write_text("a,b\n1.5,2\n#DIV/0!,4\n")
    with pytest.raises(InputError, match="#DIV/0!"):
        cells(path, np.ndarray)


def test_files_take_the_declared_form(tmp_path):
    (table := tmp_path / "t.csv").write_text("a,b\n1,2.5\n3,4\n")
    (bare := tmp_path / "bare.csv").write_text("# heights\n1\n2\n")
    (rules := tmp_path / "rules.json").write_text('{"decks": 1}')
    pl.read_csv(table).write_parquet(parquet := tmp_path / "t.parquet")
    for path in (table, parquet):
        for kind in (pd.DataFrame, pl.DataFrame, np.ndarray):
            [found] = arrivals(path, kind)
            assert isinstance(found, kind)
            assert np.asarray(found).tolist() == [[1, 2.5], [3, 4]]
    assert arrivals(bare, np.ndarray)[0].tolist() == [1, 2]
    assert arrivals(bare, pd.Series)[0].name == "# heights"
    assert arrivals(rules, Rules) == [Rules(1)]
    np.save(pickled := tmp_path / "pickled.npy", np.array([{}]))
    with pytest.raises(InputError, match="not a readable"):
        cells(pickled, np.ndarray)


def test_an_array_is_one_cell_with_a_short_label():
    run = playout.run(resample, {"data": np.arange(50.0)}, trials=10_000, seed=1)
    rows = run.trials().collect()
    assert rows["data"].unique().str.contains(r"^array\[50\]#\w{10}$").to_list() == [True]
    assert abs(rows["value"].mean() - 24.5) < 4 * 14.43 / 100


def test_a_run_keeps_its_data_and_refuses_a_changed_file(tmp_path):
    np.save(path := tmp_path / "data.npy", np.full(3, 7.0))
    playout.run(resample, {"data": path}, trials=10, out=(out := tmp_path / "run"))
    np.save(path, np.full(3, 8.0))
    with pytest.raises(InputError, match="has changed since"):
        playout.run(resample, {"data": path}, trials=20, out=out)
    path.unlink()
    assert playout.replay(out, 3, code=resample).row == {"value": 7.0}


def test_which_functions_take_a_stream():
    def annotated(source: "playout.Rng", size): ...
    def sized(size: int): ...

    assert signature.takes_stream(annotated, ["source"])
    assert signature.takes_stream(lambda rng=None: 0, [])
    assert signature.takes_stream(lambda r, size: 0, ["size"])
    assert not signature.takes_stream(lambda size: 0, ["size"])
    assert not any(signature.takes_stream(f, []) for f in (sized, lambda: 0, lambda size=1: 0))
    assert [p.name for p in signature.parameters_of(lambda rng, a, *b, c=1, **d: 0, [])] == [*"ac"]


def test_given_names(tmp_path):
    (table := tmp_path / "cells.csv").write_text("My cells\nTARGET;hold at\n50;basic\n")
    names = sweeps.given_names({"n": 1}, table, Files())
    assert {"TARGET", "hold_at", "n"} <= set(names)
    assert "basic" not in names
    assert sweeps.given_names([{"a": 1}, {"b": 2}], None, Files()) == ["a", "b"]
    assert sweeps.given_names(None, pl.DataFrame({"a": [1]}), Files()) == ["a"]
