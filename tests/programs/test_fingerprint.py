import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import playout
from playout.programs.reach.code import UserCode
from playout.programs.reach.fingerprint import digest, script_fingerprint
from playout.programs.reach.first_fingerprint import first_fingerprint
from tests.programs.numba_models import EDITED_CLASS, EDITED_DEFAULT
from tests.programs.scripts import load

PROGRAM = '''
import collections, contextlib, dataclasses, enum, fractions, functools, itertools, random, re
from typing import NamedTuple
import numpy as np

class Suit(enum.Enum):
    HEARTS = 101
    SPADES = "s"

@dataclasses.dataclass(frozen=True, order=True)
class Card:
    suit: Suit
    rank: int = 102

class Base:
    __slots__ = ("life",)
    bonus = 103
    @property
    def power(self): return 104

class Hero(Base):
    def __init__(self, life):
        super().__init__()
        self.life = life
    @staticmethod
    def hit(): return f"{105:>{4}} and {Hero.bonus!r}" "more"

class Row(NamedTuple):
    value: int = 106

@functools.lru_cache
def cached(n): return n + 107

@contextlib.contextmanager
def managed(): yield 108

@functools.singledispatch
def worth(x): return 0
@worth.register(int)
def _(x): return 109

def maker(k): return lambda: k
first, second = (lambda: 110), (lambda: 111)
closed, hero, part = maker(112), Hero(113), functools.partial(max, 114)
TABLE = {"a": [np.array([115.0])], "b": collections.deque([116]), "c": fractions.Fraction(1, 117)}
NAMES = {"north", "south", "118", Card(Suit.HEARTS, 119), Card(Suit.SPADES), frozenset("xyz")}
ids, word, dice, each = itertools.count(120), re.compile("121"), random.Random(), np.vectorize(lambda x: 122)
thing = object()

def unused(): return 999

def game(rule=lambda: 123, *, scale=124) -> int:
    """Plays."""
    parts = Row, cached, managed, worth, first, second, closed, hero.hit, part, TABLE, NAMES
    return [p for p in (parts, ids, word, dice, each, thing) if p not in {"one", "two"}], 125
'''  # noqa: E501
ANNOTATED = """
from typing import TypedDict
class Score(TypedDict):
    points: int
class Rules:
    limit: int = 3
class Card: ...
def game():
    import math
    from random import random
    def score(luck: float) -> Score:
        return {"points": math.floor(luck * Rules.limit)}
    class Hand:
        cards: list[Card]
    return score(random())
"""


def fingerprint(text, name="game.py"):
    return UserCode.of(load(Path(name).resolve(), text).game).fingerprint


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_every_reachable_number_counts():
    edits = [PROGRAM, *(PROGRAM.replace(str(n), "7") for n in range(101, 126))]
    assert len(set(map(fingerprint, edits))) == len(edits)


def test_what_cannot_change_a_result_does_not_count():
    edited = PROGRAM.replace("Plays.", "Other.").replace("-> int", "").replace("999", "0")
    edited = edited.replace("def game", "import playout\n# Note\n\ndef  game")
    assert fingerprint(edited, "other.py") == fingerprint(PROGRAM)
    module = load(Path("game.py"), PROGRAM)
    module.cached(1), module.dice.random(), module.worth(1.5)
    assert UserCode.of(module.game).fingerprint == fingerprint(PROGRAM)


@pytest.mark.parametrize("hash_seed", ["1", "2"])
def test_it_is_the_same_in_every_process_and_python(hash_seed):
    tell = "from playout.programs.reach.code import *\nprint(UserCode.of(game).fingerprint)"
    Path("game.py").write_text(PROGRAM + tell)
    environment = os.environ | {"PYTHONHASHSEED": hash_seed}
    output = subprocess.check_output([sys.executable, "game.py"], env=environment, text=True)
    assert output.strip() == "7cb5e682baa8dd4e"  # run folders hold such values


def test_imports_and_annotations_count_alike_in_every_python():
    assert fingerprint(ANNOTATED) == "a891e7d36aa82394"
    assert script_fingerprint(Path("game.py"), ANNOTATED) == "fd708c141f5f5349"


def test_a_function_keeps_its_own_source_when_its_file_is_edited():
    text = "def game(): return 1\n"
    old, before = load(Path("game.py"), text).game, fingerprint(text)
    Path("game.py").write_text(f"# moved\n\n{text}")
    assert UserCode.of(old).fingerprint == before
    assert fingerprint(text.replace("1", "2")) != UserCode.of(old).fingerprint


def test_code_without_source_is_told_apart():
    def made(text):
        exec(text, scope := {})
        return UserCode.of(scope["Game"]())

    text = "class Game:\n    def __call__(self): return 1"
    assert made(text) == made(text) != made(text.replace("1", "2"))


@pytest.mark.parametrize("text", [EDITED_CLASS, EDITED_DEFAULT])
def test_an_edit_is_refused_and_a_new_run_gets_the_new_code(text):
    Path("game.py").write_text(text)
    old = playout.run("game.py:game", trials=10, seed=1, out="out").summary()["mean"].item()
    Path("game.py").write_text(text.replace("2.0", "200.0"))
    with pytest.raises(playout.InputError, match="has changed"):
        playout.run("game.py:game", trials=20, out="out")
    exec(text, notebook := {"__name__": "notebook"})
    means = [playout.run(notebook["game"], trials=10, seed=1).summary()["mean"].item()]
    exec(text.replace("2.0", "200.0"), notebook)
    means.append(playout.run(notebook["game"], trials=10, seed=1).summary()["mean"].item())
    assert means == pytest.approx([old, old * 100])


def test_the_first_releases_fingerprint_matches():
    game = load(Path("game.py"), "def game(): return 1").game
    assert UserCode.of(game).matches(first_fingerprint(game))
    assert not UserCode.of(lambda: 2).matches(first_fingerprint(game))


def test_modules_beside_a_script_count():
    def both(deeper):
        Path("deeper.py").write_text(deeper)
        text = "def game():\n    import rules\n    return rules.N\n"
        return UserCode.of_source("game", "game.py", text).fingerprint, fingerprint(text)

    Path("rules.py").write_text("from deeper import N")
    assert both("N = 1") == both("N = 1  # one")
    assert not set(both("N = 1")) & set(both("N = 2"))


def test_digests_tell_values_apart():
    def values():
        grid = np.arange(6).reshape(2, 3)
        frames = [pl.DataFrame({name: [1, last]}) for name in "ab" for last in (2, None)]
        arrays = [grid, grid.T, grid.ravel(), grid * 1.0, np.array([{1: 2}]), np.array([{1: 3}])]
        return [1, 1.0, True, "1", None, [1], (1,), {1}, {1: 1}, 10**5000, *arrays, *frames]

    digests = list(map(digest, values()))
    assert digests == list(map(digest, values()))
    assert len(set(digests)) == len(digests)
