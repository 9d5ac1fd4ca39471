"""The game models compile as they stand."""

import pytest

from tests.compiler.twin import compare
from tests.support import ROOT, words


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("homework.py:play", "TARGET=70"),
        ("pairs.py", "hands=100"),
        ("volley.py:game", ""),
        ("blackjack.py:blackjack", ""),
        ("yahtzee.py:yahtzee", ""),
        ("goldfish.py:goldfish", ""),
        ("snakes.py:snakes", ""),
        ("fight.py:fight", ""),
        ("tictactoe.py:tictactoe", "player=perfect opponent=blocker"),
    ],
)
def test_a_model_gives_the_interpreters_rows_and_hands_none_over(name, parameters):
    results = None if ":" in name else "share"
    twins = compare(f"{ROOT}/tests/models/{name}", words(parameters), results, trials=300)
    assert len(twins.rows) == 300
