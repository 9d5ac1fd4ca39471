"""Unedited models, against answers that were worked out by other means."""

import json

import pytest

import playout
from tests.support import ROOT, words

MODELS = ROOT / "tests" / "models"
SLOW = pytest.mark.slow


def means(reference, parameters=""):
    table = playout.exact(f"{MODELS}/{reference}", words(parameters))
    assert max(table["unexplored"]) < 1e-12
    return table


@pytest.mark.parametrize(
    ("reference", "parameters", "metric", "answers"),
    [
        ("homework.py:play", "TARGET=50,100", "value", "6.789419 15.421523"),
        ("volley.py:game", "", "value:home", "0.686813"),
        ("zombie.py:turn", "", "score", "2.087459223"),
        ("gacha.py:pulls_for", "copies=1,7", "pulls", "93.445998 654.121986"),
        ("gacha.py:pulls_for", "copies=1", "over_150", "0.199807643"),
        pytest.param("zombie.py:first_roll", "", "bust", "0.024346024", marks=SLOW),
        pytest.param("pig_bots.py:play", "", "value", "15.525", marks=SLOW),
    ],
)
def test_a_mean_is_right_to_the_digits_given(reference, parameters, metric, answers):
    found = means(reference, parameters).filter(metric=metric)["mean"]
    digits = len(answers.rpartition(".")[2])
    assert " ".join(f"{each:.{digits}f}" for each in found) == answers


def test_a_match():
    table = means("tictactoe.py:tictactoe", "player=random_bot opponent=random_bot")
    found = dict(table["metric", "mean"].rows())
    first = means("tictactoe.py:tictactoe", "player=random_bot opponent=random_bot start=player")
    assert first.filter(metric="win")["mean"][0] == pytest.approx(737 / 1260, abs=1e-14)
    assert found["draw"] == pytest.approx(8 / 63, abs=1e-14)
    assert found["win"] == pytest.approx((1 - 8 / 63) / 2, abs=1e-14)


def test_a_small_chance_keeps_its_digits(cli):
    line = f"exact {MODELS}/gacha.py:pulls_for copies=7 --chance 'pulls<=100' --format json"
    (row,) = json.loads(cli(line).stdout)
    assert row["chance"] == pytest.approx(3.422994e-8, abs=5e-15)
    assert row["unexplored"] < 1e-17


def test_risk_as_a_script_agrees_with_the_built_in_solver():
    armies = {"attackers": [1, 4, 10], "defenders": [1, 10]}
    script = playout.exact(f"{ROOT}/benchmarks/baselines/plain_dice.py:risk", armies)
    built_in = playout.exact("risk", armies).filter(metric="conquered")
    assert script["mean"].to_list() == pytest.approx(built_in["mean"].to_list(), rel=1e-12, abs=0)


def test_too_many_states_are_refused_with_their_variables_and_a_command():
    with pytest.raises(playout.InputError, match=r"(?s)differ most in .*pulls|pity.*playout run"):
        playout.exact(f"{MODELS}/gacha.py:pulls_for", {"copies": 7}, max_states=100)


@SLOW
@pytest.mark.parametrize("reference", ["boss.py:fight", "blackjack.py:blackjack"])
def test_a_large_game_is_refused(reference):
    with pytest.raises(playout.InputError, match="differ most in"):
        playout.exact(f"{MODELS}/{reference}", max_states=50_000)
