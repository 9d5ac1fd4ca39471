"""Kinds of draw, and games that have no plain answer."""

import re
import threading
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import playout
from playout.api import exact
from playout.contract.experiment import Abandoned

ODD = """
    import random
    def play(game="petersburg"):
        if game == "petersburg":
            prize = 1
            while random.random() < 0.5:
                prize *= 2
            return float(prize)
        if game == "raises":
            return 6 / random.randrange(4)
        if game == "trap":
            place = 0
            while place != 1:
                place = 2 if place == 2 else random.choices([0, 1, 2], [5, 999, 1])[0]
            return 7.0
        if game == "spins":
            face = random.randint(1, 1000)
            while face == 1000:
                pass
            return float(face)
        if game == "normal":
            return random.gauss(0, 1)
        if game == "uniform":
            return random.random() * 3
        if game == "exponential":
            return random.expovariate(2)
        place = 0
        while abs(place) < 20_000:
            place += random.randint(-500, 500)
        return 1.0
"""
FORMS = """
    import numpy as np
    def play(rng, form=0):
        if form == 0: return rng.die(6) + rng.die(6)
        if form == 1: return int(rng.binomial(10, 0.3))
        if form == 2: return int(rng.integers(1, 7, size=3).max())
        if form == 3: return int(np.random.choice([0, 10], p=[0.9, 0.1]))
        if form == 4: return int((np.random.rand(4) < 0.2).sum())
        if form == 5: return int(np.random.permutation(4)[0] + np.random.randint(3))
        if form == 6: return int(np.random.poisson(2.5))
        return int(rng.geometric(0.2))
"""


@pytest.fixture
def odd(write):
    reference = write("odd.py", ODD) + ":play"
    return lambda game, **more: playout.exact(reference, {"game": game}, **more)


@pytest.mark.slow
def test_numpys_forms_and_the_stream(write):
    table = playout.exact(write("forms.py", FORMS) + ":play", {"form": range(8)})
    highest = sum(1 - (face / 6) ** 3 for face in range(6))
    assert table["mean"].to_list() == pytest.approx([7, 3, highest, 1, 0.8, 2.5, 2.5, 5], rel=1e-9)
    table = playout.exact("forms.py:play", {"form": range(8)}, distribution="value")
    found = table.filter(form=1)["probability"].to_numpy()
    assert found == pytest.approx(stats.binom.pmf(np.arange(11), 10, 0.3), rel=1e-12, abs=0)


def test_a_mean_that_the_rest_could_move_is_left_out(odd, caplog):
    assert odd("petersburg")["mean"].to_list() == [None]
    assert "may be infinite" in caplog.text
    assert odd("petersburg", chance="value > 1e3")["chance"][0] == pytest.approx(2**-10, 1e-9, 0)


def test_an_exception_is_reported_with_its_line_and_chance(odd, caplog):
    found = dict(odd("raises")["metric", "mean"].rows())
    assert found == pytest.approx({"value": 11 / 3, "failed": 0.25})
    assert re.search(r"ZeroDivisionError.*line 10.*0\.25|line 10.*ZeroDivisionError", caplog.text)


@pytest.mark.parametrize(("game", "value"), [("trap", 7), ("spins", 500)])
def test_a_game_that_may_never_end(odd, game, value):
    found = dict(odd(game)["metric", "mean"].rows())
    assert found == pytest.approx({"value": value, "never_ends": 0.001})


@pytest.mark.parametrize(("game", "line"), [("normal", 22), ("uniform", 24)])
def test_a_continuous_draw_is_refused_by_its_line(odd, game, line):
    with pytest.raises(playout.InputError) as refusal:
        odd(game)
    assert re.search(rf"line (\d+ or )*{line}\b", str(refusal.value))
    assert "continuous" in str(refusal.value)
    assert f"playout run odd.py:play game={game}" in str(refusal.value)


@pytest.mark.slow
def test_a_continuous_draw_is_not_blamed_on_the_uniform_one_inside_it(odd):
    with pytest.raises(playout.InputError, match="line 26: this draw is continuous"):
        odd("exponential")


def test_endless_states_are_refused_by_their_variable(odd):
    with pytest.raises(playout.InputError, match=r"differ most in place \("):
        odd("walk", max_states=2000)


def test_long_work_stops_when_it_is_told_to(odd, monkeypatch):
    odd("raises")  # which compiles it
    stop = np.zeros(1, np.uint8)
    monkeypatch.setattr(exact, "stoppably", lambda work: work(stop))
    threading.Timer(1, stop.fill, [1]).start()
    with pytest.raises(Abandoned):
        odd("walk", max_states=10**8)


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ({"chance": "valu > 1"}, "value"),
        ({"chance": "value + 1"}, "no condition"),
        ({"distribution": "prize"}, "value"),
        ({"chance": "value > 1", "distribution": "value"}, "one at a time"),
        ({"max_states": "lots"}, "--max-states"),
    ],
)
def test_a_bad_question(odd, question, said):
    with pytest.raises(playout.InputError, match=said):
        odd("raises", **question)


def test_a_built_in_game_gives_a_chance_and_charts(cli):
    table = playout.exact("risk", {"attackers": 5, "defenders": 7}, chance="conquered == 1")
    assert round(table["chance"][0], 4) == 0.2974
    cli("exact risk attackers=1..5 defenders=2,3 --plot means.svg")
    assert "defenders=3" in Path("means.svg").read_text("utf-8")
