"""Scripts built from people's habits. Plain Python is the judge."""

import math
import random
import textwrap
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import playout
from playout.errors import InputError

CALLS = 3000
HEAD = """
import random
SIDES, bonus, calls, purse, score = 6, {"sword": 0}, 0, 40, 0
deck, log = list(range(20)), []
def set_sides(sides):
    global SIDES
    SIDES = sides
def refill(cards):
    cards[:] = range(20)
"""


class Habit(NamedTuple):
    body: str  # of the function. It adds to `value`.
    loop: str = "pass"  # what the driver does before each call
    is_harmless: bool = True


HABITS = [
    Habit("calls += 1; log.append(value)"),
    Habit("score = 0; score += 3; value += score"),
    Habit("random.shuffle(deck); value += deck[0]"),
    Habit("k = random.randrange(20); deck[0], deck[k] = deck[k], deck[0]; value += deck[0]"),
    Habit("value += deck[0]", "random.shuffle(deck)"),
    Habit("value += deck.pop()", "refill(deck)"),
    Habit("value += deck.pop()", "deck = random.sample(range(20), 20)"),
    Habit("score += 5; value += score", "score = 0"),
    Habit("value += random.Random(42).randint(0, 100)"),
    Habit("value += deck[0]; random.shuffle(deck)", is_harmless=False),
    Habit("purse = max(purse - 1, 0); value += 9 * (purse == 0)", is_harmless=False),
    Habit("deck.reverse(); value += deck[0]", is_harmless=False),
    Habit("value += 9 * (score > 50)", "score += 1", is_harmless=False),
]
SET_UPS = [
    "pass",
    "SIDES = 20",
    "set_sides(12)",
    "bonus['sword'] = 10",
    "gear = bonus; gear['sword'] += 4",
    "bonus.update(sword=SIDES)",
    "random.seed(7)",
]
PLACES = ["top", "guard", "main"]


def script(habit, early, has_demo, late, after, place):
    function = f"""
        def play():
            global calls, purse, score
            value = random.randint(1, SIDES) + bonus["sword"]
            {habit.body}
            return value
    """
    driver = f"""
        {early}
        {"print(play())" if has_demo else "pass"}
        {late}
        for _ in range({CALLS}):
            {habit.loop}
            RESULTS.append(play())
        {after}
    """
    function, driver = textwrap.dedent(function), textwrap.dedent(driver)
    indented = textwrap.indent(driver, "    ")
    wrapped = {
        "top": driver,
        "guard": f"if __name__ == '__main__':{indented}",
        "main": f"def main():\n    global SIDES, deck, score{indented}main()\n",
    }
    return f"{HEAD}RESULTS = []\n{function}{wrapped[place]}"


set_ups = st.sampled_from(SET_UPS)
scripts = st.tuples(
    st.sampled_from(HABITS), set_ups, st.booleans(), set_ups, set_ups, st.sampled_from(PLACES)
)


@pytest.mark.slow
@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(scripts)
def test_playout_agrees_with_plain_python_or_refuses_what_is_no_trial(parts):
    Path("habits.py").write_text(text := script(*parts))
    random.seed(1)
    exec(text, names := {"__name__": "__main__"})
    plain = np.array(names["RESULTS"])
    try:
        run = playout.run("habits.py:play", trials=CALLS, seed=1, jobs=1, mode="python", keep=False)
    except InputError as refusal:
        assert not parts[0].is_harmless, refusal
    else:
        mean, error = run.summary().select("mean", "se").row(0)
        assert abs(mean - plain.mean()) <= 4.5 * math.sqrt(error**2 + plain.var() / CALLS)
