"""The game models compile as they stand."""

import numpy as np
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
        pytest.param("yahtzee.py:yahtzee", "", marks=pytest.mark.slow),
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


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        *(
            pytest.param(each, "", marks=pytest.mark.slow)
            for each in [
                "zombie.py:turn",
                "boss.py:fight",
                "gacha.py:pulls_for",
                "pig_bots.py:play",
            ]
        ),
        ("cardgame/sim.py:play", ""),
        ("ising.py:magnet", "sweeps=2"),
        ("epidemic.py:sir", "n=20"),
        *(
            (f"finance.py:{each}", "")
            for each in ["european", "asian", "retire", "retire_chol", "beam_is"]
        ),
        ("compiler/classmethod_table.py:trial", ""),
        ("compiler/is_on_text.py:trial", ""),
        ("compiler/slow_text_log.py:trial", ""),
        ("compiler/slow_vectorised.py:trial", ""),
    ],
)
@pytest.mark.slow
def test_models_with_classes_and_arrays_compile_too(name, parameters):
    given = words(parameters) | ({"contacts": np.eye(3) * 5 + 1} if "epidemic" in name else {})
    assert not compare(f"{ROOT}/tests/models/{name}", given, trials=60).handed_over
