import subprocess
import sys

import pytest

from playout.experiments import catalogue
from playout.inputs.files import Files
from playout.inputs.sweeps import one_cell
from playout.programs.interpreter.pool import NEVER, interpret
from playout.programs.interpreter.program import Order
from playout.programs.reach.impurity import impure_sources
from playout.programs.reach.state import Snapshot
from tests.programs.scripts import load

HEAD = "import array, collections, functools, itertools, random\nimport numpy as np\n"
BUMP = "def bump(x, i=0):\n    x[i] += 1\n    return x[i]\n"
SCRIPTS = {
    "n": "n = 0\ndef game():\n    global n\n    n += 1\n    return n",
    "new": "def game():\n    global new\n    try: return new\n    except NameError: new = 1",
    "gone": "gone = 1\ndef game():\n    global gone\n    del gone",
    "made": "def game():\n    globals()['made'] = globals().get('made', 0) + 1\n    return made",
    "k": "def make(k=0):\n    def game():\n        nonlocal k\n        k += 1\n        return k\n"
    "    return game\ngame = make()",
    "deck": "deck = same = list(range(52))\ndef game(): return deck.pop(), len(same)",
    "left": "left = {1, 2, 3}\ndef game(): return left.pop()",
    "line": "line = collections.deque([1, 2], 2)\ndef game(): return line.popleft()",
    "seen": "seen = collections.Counter(a=1)\ndef game(): return bump(seen, 'a')",
    "order": "order = collections.OrderedDict(a=1, b=2)\ndef game(): return order.popitem(False)",
    "raw": "raw = array.array('i', [1])\ndef game(): return bump(raw)",
    "game.memo": "def game(memo=[0]): return bump(memo)",
    "game.calls": "def game():\n    game.calls = getattr(game, 'calls', 0) + 1\n"
    "    return game.calls",
    "P.count": "class P:\n    count = 0\n    def __init__(self): type(self).count += 1\n"
    "def game(): return P().count",
    "p.hp": "class P: __slots__ = ('hp',)\np = P()\np.hp = 3\n"
    "def game():\n    p.hp -= 1\n    return p.hp",
    "big": "big = [0] * 100_000\ndef game(): return bump(big, 77)",
    "rows": "rows = [[0] * 9 for _ in range(999)]\ndef game(): return bump(rows[5])",
    "grid": "grid = np.zeros((500, 500))\ndef game(): return bump(grid, (3, 4))",
    "flags": "flags = [0] * 100_000\ndef game():\n    flags[0] ^= 1\n    return flags[0]",
    "table": "import polars as pl\ntable = pl.DataFrame({'a': [1]})\n"
    "def game(): return bump(table, (0, 'a'))",
}


def batch(snapshot, game, count=6):
    while True:
        rows = [(snapshot.restore(), game())[1] for _ in range(count)]
        if not snapshot.audit():
            return rows


@pytest.mark.parametrize("name", SCRIPTS)
def test_every_trial_is_like_the_first(tmp_path, name):
    first, game = (load(tmp_path / "game.py", HEAD + BUMP + SCRIPTS[name]).game for _ in "ab")
    snapshot = Snapshot([game])
    assert batch(snapshot, game) == [first()] * 6
    assert (snapshot.changed, snapshot.cannot_restore) == ([name], [])


def test_a_rare_change_to_a_big_table_costs_one_batch(tmp_path):
    module = load(tmp_path / "game.py", f"{BUMP}big = [0] * 9999\ndef game(): return bump(big)")
    snapshot = Snapshot([module.game])
    assert batch(snapshot, lambda: 0, 100) == [0] * 100
    module.game()
    assert snapshot.audit()
    assert [(snapshot.restore(), module.game())[1] for _ in range(3)] == [1, 1, 1]
    assert not snapshot.audit()


def test_iterators_start_again(tmp_path):
    text = """
class Card:
    ids = itertools.count(5)
turns = same = itertools.cycle("abc")
rest = iter([1, 2])
def game(): return next(Card.ids), next(turns), next(same), next(rest)
"""
    game = load(tmp_path / "game.py", HEAD + text).game
    snapshot = Snapshot([game])
    assert batch(snapshot, game) == [(5, "a", "b", 1)] * 6
    assert snapshot.cannot_restore == []


def test_what_is_not_restored(tmp_path):
    text = """
own, other, squares = random.Random(1), [np.random.default_rng(1)], (n * n for n in range(9))
cached, draw, ticket = functools.cache(lambda: 1), random.random, itertools.count().__next__
def game(): return own.random(), other, squares, cached(), draw(), np.random.rand(), ticket()
"""
    module = load(tmp_path / "game.py", HEAD + text)
    snapshot = Snapshot([module.game])
    assert len({row[0] for row in batch(snapshot, module.game)}) == 6
    assert module.cached.cache_info().misses == 1
    assert snapshot.generators == [module.own, module.other[0]]
    assert snapshot.namespaces == [vars(module)]
    assert sorted(snapshot.cannot_restore) == ["squares", "ticket"]


LIBRARY_OBJECT = """
import random
import pandas as pd
risk = pd.Series([1.0, 2.0]).array.copy()
def double(items):
    items.__setitem__(0, 2 * items[0])
def game(chance=0.0):
    if random.random() < chance:
        double(risk)
    return float(risk[0])
"""


def test_a_librarys_object_is_only_compared_until_a_trial_changes_it(write, tmp_path):
    assert Snapshot([load(tmp_path / "other.py", LIBRARY_OBJECT).game]).is_pickled
    files = Files()
    found = catalogue.find(write("game.py", LIBRARY_OBJECT) + ":game", files, ["chance"])

    def values(chance):
        order = Order(found.packed(one_cell(found, {"chance": chance}, files)), 1, range(40))
        return set(interpret(found.program, order, NEVER).fields["value"].values)

    assert [values(chance) for chance in (0, 0.3, 0)] == [{1}, {1, 2}, {1}]


def test_an_argument_is_restored_in_place():
    hand = {"cards": (cards := [1, 2])}
    snapshot = Snapshot([len, {"hand": hand}])
    hand.pop("cards").clear()
    snapshot.restore()
    assert hand["cards"] is cards
    assert cards == [1, 2]
    assert snapshot.changed == ["hand"]


def test_impure_sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = """\
import os, time, math
from datetime import datetime
from time import perf_counter as clock
def helper(): return time.time(), math.pi, os.path.join
def game():
    helper(), clock(), datetime.now()
    return os.urandom(1), id(game), open("x")
"""
    names = {4: ["time.time"], 6: ["datetime.datetime.now", "time.perf_counter"]}
    names[7] = ["id", "open", "os.urandom"]
    assert impure_sources([load(tmp_path / "game.py", text).game]) == [
        f"game.py, line {line}: {name}" for line in names for name in names[line]
    ]


def test_impure_sources_of_a_whole_script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = load(tmp_path / "whole.py", text := "import time as t\nx = t.time()")
    assert impure_sources([compile(text, module.__file__, "exec")]) == [
        "whole.py, line 2: time.time"
    ]


def test_no_heavy_library_is_imported():
    code = "import sys, playout.programs.reach.state, playout.programs.reach.code\n"
    code += "print({'numba', 'polars', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
