"""Functions that are given for a parameter, or in the place of one of the script's."""

import random
import runpy

import pytest

import playout
from tests.support import rows_of

GAME = """
import enum, random
class Move(enum.Enum):
    HIT = 1
    STAND = 2
total = 0
def dull(): return Move.STAND
def keen(): return Move.HIT if total < 10 else Move.STAND
SEATS, CHOSEN = [dull], dull
def play(bot=dull):
    global total
    total = 0
    while bot() == Move.HIT: total += 3
    return total
def seated(): return play(SEATS[0])
def chosen(): return play(CHOSEN)
"""
BOTS = """
import game
from game import Move, dull as original
def smart(): return Move.HIT if game.total < 20 else Move.STAND
def longer(): return Move.HIT if game.total < 5 else original()
"""
MODES = ["python", pytest.param("compiled", marks=pytest.mark.slow)]


def means(reference, parameters, mode):
    return playout.run(reference, parameters, trials=4, mode=mode).summary()["mean"].to_list()


@pytest.fixture
def game(write):
    write("game.py", GAME)
    write("bots.py", BOTS)


@pytest.mark.parametrize("mode", MODES)
def test_a_bot_that_imports_the_game_shares_its_classes_and_variables(game, mode):
    assert means("game.py:play", {"bot": "bots.py:smart"}, mode) == [21]


@pytest.mark.parametrize("mode", MODES)
def test_a_constant_that_holds_a_function_takes_others(game, mode):
    assert means("game.py:chosen", {"CHOSEN": "dull,keen"}, mode) == [0, 12]


@pytest.mark.parametrize("mode", MODES)
def test_a_function_is_replaced_wherever_it_is_held_and_can_still_be_called(game, mode):
    others = "dull,keen,bots.py:smart,bots.py:longer"
    assert means("game.py:seated", {"dull": others}, mode) == [0, 12, 21, 6]


def test_a_function_of_another_file_and_a_method_are_replaced(write):
    write("rules.py", "def bonus(): return 1\nclass Die:\n    def face(self): return 2")
    write("game.py", "import rules\ndef play(): return 10 * rules.bonus() + rules.Die().face()")
    write("new.py", "def bonus(): return 3\ndef face(self): return 4")
    given = {"rules.bonus": "new.py:bonus", "rules.Die.face": "new.py:face"}
    assert means("game.py:play", given, "python") == [34]
    assert runpy.run_path("rules.py")["bonus"]() == 1


def shy():
    return 1


def throw():
    return random.randint(1, 6) * shy()


def test_a_function_from_python_is_replaced_and_stays_as_it_was():
    run = playout.run(throw, {"shy": [shy, lambda: 2]}, trials=20, seed=1, mode="python")
    single, double = rows_of(run.path).partition_by("cell")
    assert (2 * single["value"]).to_list() == double["value"].to_list()
    assert shy() == 1
