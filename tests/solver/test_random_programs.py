"""Small random programs, against a walk of every path and against simulation."""

import random
import textwrap

import pytest

import playout
from tests.solver import paths
from tests.support import assert_fits

DRAWS = [
    "random.randint(1, 3)",
    "random.randrange(1 + {x} % 3)",
    "random.choice([{x}, 2, 2])",
    "random.choices([0, {x}, 5], [1, 2, 4])[0]",
    "random.sample(bag, 2)[1]",
    "int(random.random() * 4)",
    "(random.random() < 0.25)",
    "twice({x})",
]
DRAWING = [
    "{x} += {draw}",
    "{x} = {draw} - {y}",
    "bag.append({draw})",
    "box.held = {draw} + box.held",
    "same[{x} % 3] = {draw}",
    "tally += abs({draw})",
    "random.shuffle(pair); {x} += pair[0]",
    "{x} += 6 // ({draw} - 1)",
    "{x} += (1 if (u := random.random()) < 0.25 else 2 if 2 * u < 1.5 else {y})",
    "if {x} < {draw}: return {y} + tally",
    "seen[{draw} % 2] += 1",
]
PLAIN = ["{x} = max({x}, {y})", "same = list(bag)", "bag.sort()", "tally += 2", "{x} += box.held"]
HEAD = """
import random
class Box:
    def __init__(self): self.held = 0
def twice(x):
    return x + random.randrange(2) * random.randrange(2)
def play(which=0):
    a, b, tally, bag, pair, box, seen = 1, 2, 0, [1, 2, 4], [0, 3], Box(), {0: 0, 1: 0}
    same = bag
"""


def game(number, rng):
    def statement(forms):
        names = {"x": rng.choice("ab"), "y": rng.choice("ab")}
        return rng.choice(forms).format(draw=rng.choice(DRAWS).format(**names), **names)

    return f"""
if which == {number}:
    {statement(DRAWING)}
    for _ in range(2):
        {statement(DRAWING)}
        {statement(PLAIN)}
        tally += a % 2
    if a % 2:
        {statement(DRAWING)}
    {statement(PLAIN)}
    return {" + ".join(rng.sample(["3 * a", "b", "sum(bag)", "box.held", "seen[1]"], 3))} + tally
"""


def programs(seed, count):
    rng = random.Random(seed)
    games = "".join(game(number, rng) for number in range(count))
    return HEAD + textwrap.indent(games + "return 0\n", "    ")


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 9))]
)
def test_the_distributions_are_those_of_every_path_and_of_simulation(write, seed):
    source, cells = programs(seed, 12), {"which": range(12)}
    reference = write("games.py", source) + ":play"
    solved = playout.exact(reference, cells, distribution="value")
    run = playout.run(reference, cells, trials=3000, seed=1, mode="python", on_error="record")
    rows = run.trials().collect().drop_nulls("value")
    for which in cells["which"]:
        walked, own = paths.distribution(source, "play", which), solved.filter(which=which)
        finishing = 1 - walked.pop(None, 0)
        expected = {value: float(chance / finishing) for value, chance in walked.items()}
        assert dict(own["value", "probability"].rows()) == pytest.approx(expected, rel=1e-12, abs=0)
        if len(own) > 1:
            played = rows.filter(cell=which)["value"].to_numpy()
            assert_fits(played, own["value"], own["probability"])
