"""Scripts as people write them: drivers, constants, input(), state, and what goes wrong."""

import ast
import os
import subprocess
import sys

import pytest

import playout
from playout.programs.loading.plan import plan_for
from tests.support import rows_of, shell, snapshot


def values(experiment, parameters=None, trials=20, **options):
    options = {"seed": 1, "mode": "python", "jobs": 1} | options
    return rows_of(playout.run(experiment, parameters, trials=trials, **options).path)["value"]


@pytest.mark.parametrize(
    ("source", "kept"),
    [
        ("A = 1\nprint(play())\nA = 2\nprint(A)", "A = 1"),
        ("def main(): play()\nA = 1\nmain()\nB = 2", "def main(): play()\nA = 1"),
        ("TABLE = {'a': play}\nA = 1\nlist(map(play, []))", "TABLE = {'a': play}\nA = 1"),
        ("play()\nA = 3\ndef bot(): return A\nC = play()", "A = 3\ndef bot(): return A"),
        ("n = int(input())\nm = n * 2\nA = 1\nfor _ in range(m): play()", "A = 1"),
        ("if __name__ == '__main__':\n  B = 4\n  A = B + 1\n  x = 0\n  play()", "B = 4\nA = B + 1"),
        (
            "class S:\n  def go(self): play()\nA = S()\nA.go()\nprint(1)",
            "class S:\n  def go(self): play()\nA = S()",
        ),
    ],
)
def test_the_driver_is_left_out(source, kept):
    head = "def play(): return A\n"
    tree = plan_for(ast.parse(head + source), "play").tree
    assert ast.unparse(tree) == ast.unparse(ast.parse(head + kept))


def test_what_is_derived_from_a_constant_follows_it(write, cli):
    write(
        "game.py",
        """
        from dataclasses import dataclass
        SIZE, OTHER = 2, 100
        ROUNDS = int(input("Rounds? "))
        CARDS = list(range(SIZE))
        @dataclass
        class Rules:
            double: int = 2 * SIZE
        def play(bonus=SIZE):
            input("Press Enter")
            return 1000 * ROUNDS + len(CARDS) + Rules().double + bonus + OTHER
        for TIMES in range(3):
            play()
        """,
    )
    assert "line 4 asks for ROUNDS" in cli("run game.py:play", 2).stderr
    assert "Did you mean" in cli("run game.py:play ROUNDS=1 SIZES=3", 2).stderr
    swept = values("game.py:play", {"SIZE": [3, 5], "ROUNDS": 7}, 1, out="out")
    assert swept.to_list() == [7112, 7120]
    assert playout.replay("out", 0, cell=1, code="game.py").row == {"value": 7120}


def test_a_question_inside_a_trial_fails_and_does_not_block(write, cli):
    write("game.py", "def play():\n    return int(input('Guess? '))")
    assert "line 2: EOFError: input() has nobody" in cli("run game.py:play", 1).stderr


def test_a_whole_script_with_a_seed_a_guard_and_an_exit(write, cli):
    write("helper.py", "seen = []\ndef note(x):\n    seen.append(x)\n    return len(seen)")
    write(
        "chain.py",
        """
        import random, sys, helper
        random.seed(42)
        STEPS = 10
        if __name__ == "__main__":
            place = sum(random.choice([-1, 1]) for _ in range(STEPS))
            notes = helper.note(place)
            print(place)
            sys.exit()
        """,
    )
    result = cli("run chain.py --results place,notes STEPS=4,5 -n 50 --seed 1 --out out")
    rows = rows_of("out")
    assert set(rows["notes"]) == {1}
    assert set(rows.filter(cell=1)["place"] % 2) == {1}
    assert rows["place"].n_unique() > 4
    assert result.stdout.startswith("chain.py: 2 cells")
    shown = cli("replay out --trial 3 --code chain.py").stdout
    assert shown.startswith(f"{rows['place'][3]}\n")
    cli("verify out --code chain.py")
    assert "Did you mean place?" in cli("run chain.py --results plaice", 2).stderr
    assert "place" in cli("run chain.py -n 50").stdout
    assert "has changed" in cli("run chain.py --results place STEPS=4 --out out", 2).stderr


def test_state_is_reset_and_that_is_said_once(write):
    write(
        "game.py",
        """
        import random
        deck, games = list(range(9)), 0
        def play():
            global games
            games += 1
            random.shuffle(deck)
            deck.pop()
            return games + len(deck)
        """,
    )
    result = shell("run", "game.py:play", "-n", 50, "--mode", "python", "--out", "out")
    assert set(rows_of("out")["value"]) == {9}
    assert (result.stdout + result.stderr).count("nothing carries over") == 1
    assert "deck" in playout.load("out").warnings[0]


def test_a_generator_that_cannot_be_wound_back_is_loaded_again(write):
    write(
        "game.py",
        "def count():\n  yield from range(99)\nids = count()\ndef play(): return next(ids)",
    )
    assert set(values("game.py:play")) == {0}


def test_the_order_of_a_set_is_the_same_in_every_process(write):
    write(
        "game.py",
        """
        import random
        NAMES = list({"ant", "bee", "cat", "dog", "eel"})
        def play():
            return random.choice(NAMES) + random.choice(list({"x", "y", "z", "w"}))
        """,
    )
    for trials, seed in ((10, "1"), (30, "2")):
        environment = {**os.environ, "PYTHONHASHSEED": seed}
        done = shell(
            "run", "game.py:play", "-n", trials, "--seed", 1, "--out", "out", env=environment
        )
        assert done.returncode == 0, done.stderr
    assert rows_of("out")["value"].equals(values("game.py:play", trials=30, jobs=2))
    assert playout.replay("out", 7, code="game.py").row["value"] == rows_of("out")["value"][7]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return play()", "line 3: RecursionError"),
        (
            "return ctypes.string_at(0) if random.random() < 0.1 else 1",
            "line 3: Python crashed",
        ),
        ("os._exit(3)", "crashed (exit code 3)"),
        ("return {1, 2}", "value holds a set"),
        ("sys.exit('stop')", "line 3: SystemExit: stop"),
    ],
)
def test_what_goes_wrong_gets_one_line(write, cli, body, message):
    write("game.py", f"import ctypes, os, random, sys, time\ndef play():\n    {body}")
    said = cli("run game.py:play -n 100 --seed 1 --mode python", 1).stderr
    (line,) = (line for line in said.splitlines() if "of 100 trials" not in line)
    assert message in line


def test_a_failed_run_can_go_on_with_its_errors_recorded(write, cli):
    write("game.py", "import random\ndef play(): return 6 // (random.randrange(400) - 7)")
    command = "run game.py:play --seed 1 --mode python"
    cli(f"{command} -n 3 --out out")
    assert "ZeroDivisionError" in cli(f"{command} -n 2000 --out out", 1).stderr
    for out in ("out", "clean"):
        assert (
            "failed at game.py, line 2"
            in cli(f"{command} -n 2000 --on-error record --out {out}").stdout
        )
    assert rows_of("out").equals(rows_of("clean"))
    assert playout.load("out").summary().equals(playout.load("clean").summary())


def test_recorded_errors_verify_after_their_line_has_moved(write):
    source = "import random\ndef play(): return 6 // random.randrange(3)"
    write("game.py", source)
    run = playout.run("game.py:play", trials=30, seed=1, mode="python", on_error="record")
    assert rows_of(run.path)["error"].is_not_null().any()
    write("game.py", f"# A note.\n{source}")
    checked = playout.verify(run, code="game.py")
    assert checked.ok and checked.recomputed == 30


def test_a_recorded_error_of_another_type_does_not_verify(write):
    source = """import random
def play():
    if random.random() < 0.5:
        return 6 // int(open("divisor").read())
    return 1
"""
    write("game.py", source)
    write("divisor", "0")
    run = playout.run("game.py:play", trials=30, seed=1, mode="python", on_error="record")
    assert playout.verify(run, code="game.py").ok
    write("divisor", "none")
    assert "divisor has changed" in playout.verify(run, code="game.py").problems[0]


def test_the_mode_is_chosen_said_kept_and_can_be_demanded(write, cli, caplog):
    write(
        "game.py", "import re\ndef play(rng) -> int:\n    return len(re.escape(str(rng.die(20))))"
    )
    assert "line 3" in cli("run game.py:play --mode compiled", 2).stderr
    assert playout.run("game.py:play", trials=5, out="out").mode == "python"
    assert caplog.text.count("plain Python") == 1
    assert "game.py, line 3" in caplog.text
    before = snapshot("out")
    assert "mode is python" in cli("run game.py:play --mode compiled --out out", 2).stderr
    assert snapshot("out") == before


@pytest.mark.parametrize("backend", ["threads", "loky"])
def test_a_script_with_no_guard_runs_its_own_function(write, backend):
    write(
        "script.py",
        f"""
        from functools import lru_cache
        from random import randint
        import playout
        SIDES = 6
        TOP = SIDES * 2
        @lru_cache(maxsize=None)
        def steps(n): return 0 if n < 1 else 1 + steps(n - 1)
        def play(): return steps(randint(1, TOP))
        for given in ({{}}, {{"SIDES": 6}}, {{"SIDES": 1}}):
            run = playout.run(play, given, trials=200, seed=1, backend="{backend}", jobs=2)
            print(*run.summary()["mean", "max"].row(0))
        """,
    )
    lines = subprocess.check_output([sys.executable, "script.py"], text=True).splitlines()
    assert lines[0] == lines[1]
    assert [line.split()[1] for line in lines] == ["12.0", "12.0", "2.0"]


def test_a_notebooks_constant_is_set_where_nothing_can_follow_it():
    cell = {}
    exec("N = 1\nclass Die:\n  def roll(self): return N\ndef play(): return Die().roll()", cell)
    run = playout.run(cell["play"], {"N": [4, 5]}, trials=2)
    assert run.summary()["mean"].to_list() == [4, 5]
    exec("M = 2 * N\ndef play(): return N + M", cell)
    with pytest.raises(playout.InputError, match="whether M follows"):
        playout.run(cell["play"], {"N": [4, 5]})


def test_a_replay_can_be_debugged(write):
    write("game.py", "def play(rng):\n    face = rng.die(1000)\n    breakpoint()\n    return face")
    face = values("game.py:play", out="out")[3]
    session = shell("replay", "out", "--trial", 3, "--code", "game.py", input="p face + 1\nc\n")
    assert f"(Pdb) {face + 1}\n" in session.stdout


@pytest.mark.parametrize(
    ("source", "name", "code", "hint"),
    [
        ("def play(): pass", "play", 0, "returned nothing"),
        ("def play(steps): return len(range(steps))", "play", 1, "If that is a parameter"),
        ("d = []\ndef play(): return d[0]\nfor d in [[1]]: play()", "play", 2, "d=[1]"),
        ("class Game:\n  def play(self): return 1", "Game.play", 2, "is a method"),
    ],
)
def test_a_misunderstanding_gets_a_hint(write, cli, source, name, code, hint):
    write("game.py", source)
    assert hint in cli(f"run game.py:{name} -n 5 --mode python", code).output
