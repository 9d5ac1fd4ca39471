"""Learning a bot, on games whose best play is known."""

import functools
import json
import math
import runpy
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from scipy import stats

import playout
from playout.errors import InputError, Interrupted, PlayoutError
from playout.exploration.learning import course, rounds
from playout.exploration.learning.evidence import Evidence
from playout.kernels import credit, values
from tests.support import ROOT, rows_of

MODELS = f"{ROOT}/tests/models"
# Keep a die, or roll it again, twice at most. The best keeps 5 or 6, and then 4 to 6.
REROLL = """
import random
LEAST = 2
def keeps(face, left):
    return face >= LEAST
def best(face, left):
    return face >= 3 + left
def play():
    for left in (2, 1):
        face = random.randint(1, 6)
        if keeps(face, left):
            return face
    return random.randint(1, 6)
"""
BEST_MEAN = 14 / 3
QUICK = {"seed": 1, "mode": "python", "budget": "10k"}


@pytest.fixture
def reroll(write):
    write("reroll.py", REROLL)
    return functools.partial(playout.learn, "reroll.py:play", decide="keeps", max="value")


def test_the_kernels_agree_with_their_plain_twins():
    rng = np.random.default_rng(1)
    lengths, rewards = rng.integers(0, 5, 50), np.r_[np.nan, rng.normal(size=49)]
    choices, sums, twin = rng.integers(0, 6, lengths.sum()), np.zeros((6, 3)), np.zeros((6, 3))
    credit.credit(sums, choices, lengths, rewards)
    for choice, reward in zip(choices, rewards.repeat(lengths), strict=True):
        twin[choice] += 0 if math.isnan(reward) else np.array([1, reward, reward**2])
    assert sums == pytest.approx(twin)

    # A choice between 1 for sure, and a toss for 3 or for choosing again at a cost of 0.5.
    edges = np.array([0, 2, 4, 4, 4]), np.array([2, 1, 3, 0]), np.array([1, 1, 0.5, 0.5])
    worth, is_choice = np.array([-9.0, -9, 1, 3]), np.array([1, 0, 0, 0], np.uint8)
    while values.sweep(*edges, np.array([0, 0, 0, -0.5]), is_choice, worth) > 1e-14:
        pass
    assert worth[0] == pytest.approx(2.5)


def test_it_learns_the_best_bot_and_the_saved_file_stands_alone(reroll, cli):
    said = cli(
        "learn reroll.py:play --decide keeps --max value --budget 10k --seed 1 --mode python "
        "--out run --save bot.py --format json"
    )
    rows = {row["bot"]: row for row in json.loads(said.stdout)}
    assert abs(rows["learned"]["mean"] - BEST_MEAN) < 4 * rows["learned"]["se"]
    assert "Where face is 2 to 4 and left is 2: False in place of True" in said.stderr
    assert "is not known" in said.stderr

    script = (
        "import sys, bot; print([bot.keeps(f, 2) for f in range(1, 8)], 'playout' in sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert printed == f"{[False] * 4 + [True] * 3} False\n"
    again = playout.run(
        "reroll.py:play", {"keeps": "bot.py:keeps,best"}, trials=500, seed=1, mode="python"
    )
    learned = rows_of("run").filter(cell=1)["value"].to_list()
    assert rows_of(again.path)["value"].to_list() == learned * 2
    assert playout.verify("run", code=["reroll.py", "bot.py"]).ok
    assert "The learned keeps" in playout.report("run").read_text("utf-8")
    grid = playout.plot("run", kind="policy", out="policy.png").axes[0].images[0].get_array()
    assert grid.tolist() == [[0, 0, 0, 1, 1, 1], [0, 0, 0, 0, 1, 1]]


def test_workers_and_an_interruption_leave_the_table_as_it_is(reroll, monkeypatch):
    whole = reroll(jobs=1, **QUICK)
    monkeypatch.setattr(course, "_SECONDS_BETWEEN_SAVES", 0)
    played = []

    def play(self, evidence, *arguments, usual=rounds.Rounds.play):
        played.append(evidence.rounds)
        if len(played) == 20:
            raise KeyboardInterrupt
        return usual(self, evidence, *arguments)

    monkeypatch.setattr(rounds.Rounds, "play", play)
    with pytest.raises(
        Interrupted, match=r"Resume with:\nplayout learn reroll.py:play .* --out run"
    ):
        reroll(jobs=3, out="run", **QUICK)
    assert playout.load("run").is_partial
    with pytest.raises(InputError, match="another question"):
        reroll(out="run", budget="30k")
    resumed = reroll(jobs=2, out="run")
    assert played[20] == 19
    assert resumed.policy().equals(whole.policy())
    assert resumed.conclusion == whole.conclusion


@pytest.mark.slow
def test_compiled_it_learns_the_same_table_and_proves_it_the_best(reroll):
    found = reroll(seed=1, budget="10k", mode="compiled")
    assert found.policy()["choice"].equals(reroll(**QUICK).policy()["choice"])
    assert found.figures["bound"] == pytest.approx(BEST_MEAN, rel=1e-12)
    assert found.figures["exact"] == pytest.approx(BEST_MEAN, rel=1e-12)
    assert found.conclusion.endswith("it is the best possible.")


DOORS = """
import enum, random
from dataclasses import dataclass
class Door(enum.Enum):
    LEFT, RIGHT, WAIT, WALL = range(4)
@dataclass
class Hint:
    side: Door
    noises: list
def guess(hint, rng, patience=3):
    return rng.choice([Door.LEFT, Door.RIGHT])
def play(bot=guess):
    prize = random.choice([Door.LEFT, Door.RIGHT])
    hint = Hint(prize, [random.choice([0.5, None])])
    while (door := bot(hint, random.Random())) is Door.WAIT:
        pass
    if door is Door.WALL:
        raise ValueError("there is no such door")
    return {"won": door is prize}
"""


@pytest.mark.parametrize("mode", ["python", pytest.param("compiled", marks=pytest.mark.slow)])
def test_records_enums_and_choices_that_raise_or_stall(write, mode):
    write("doors.py", DOORS)
    choices = "LEFT,RIGHT,WAIT,WALL"
    found = playout.learn(
        "doors.py:play", decide="bot", max="won", choices=choices, seed=1, budget=4000, mode=mode
    )
    table = found.policy()
    assert table.columns[:3] == ["hint.side", "hint.noises", "patience"]
    assert table["choice"].to_list() == table["hint.side"].to_list()
    found.save("open.py")
    again = playout.run("doors.py:play", {"bot": "open.py:bot"}, trials=50, mode=mode)
    assert again.summary()["mean"].to_list() == [1]


def test_a_choice_that_stalls_the_fresh_trials_is_taken_back(write, monkeypatch):
    write(
        "wait.py",
        "def goes(n): return True\ndef play():\n    while not goes(0): pass\n    return 1",
    )

    def always_wait(self, caution):
        self.arms[1:] = 0

    monkeypatch.setattr(Evidence, "improve", always_wait)
    found = playout.learn("wait.py:play", decide="goes", max="value", budget=2000, mode="python")
    assert found.policy()["changed"].to_list() == [False]
    assert found.figures["fallback"] == 1


@pytest.mark.slow
def test_a_game_that_hangs_without_asking_the_bot_is_stopped(write, monkeypatch):
    write(
        "hang.py",
        "def ok(): return True\ndef play():\n    go = ok()\n    while not go: pass\n    return 1",
    )
    monkeypatch.setattr(rounds, "_PATIENCE_SECONDS", 2)
    with pytest.raises(PlayoutError, match="some choice keeps it from ending"):
        playout.learn("hang.py:play", decide="ok", max="value", **QUICK)


@pytest.mark.slow
def test_in_a_match_it_learns_the_best_reply(write):
    write(
        "hands.py",
        """
import playout
def any_hand(rng): return rng.choice(["rock", "paper", "scissors"])
def stubborn(rng): return rng.choice(["rock", "rock", "rock", "scissors"])
BEATS = {"rock": "scissors", "paper": "rock", "scissors": "paper"}
@playout.match
def hands(rng, first, second):
    one, other = first(rng), second(rng)
    return (BEATS[one] == other) - (BEATS[other] == one)
""",
    )
    bots = {"player": "any_hand", "opponent": "stubborn"}
    found = playout.learn(
        "hands.py:hands", bots, decide="player", max="win", choices="rock,paper,scissors", **QUICK
    )
    assert found.policy()["choice"].to_list() == ["paper"]
    assert abs(found.figures["gain"] - (0.75 - 1 / 3)) < 4 * found.figures["se"]


def test_a_bot_that_reads_the_games_variables_falls_back_on_them_still(write):
    write(
        "peek.py",
        """
import random
secret = 0
def calls(lucky): return secret > 0.5
def play():
    global secret
    secret, lucky = random.random(), random.random() < 0.5
    call = calls(lucky)
    return call if lucky else call == (secret > 0.5)
""",
    )
    found = playout.learn("peek.py:play", decide="calls", max="value", **QUICK)
    assert found.policy()["changed"].to_list() == [False, True]
    assert found.result()["mean"][1] == 1


@pytest.mark.parametrize(
    "bot",
    [
        "KEY = os.environ['KEY']\ndef calls(lucky): return not KEY",
        "KEYS = {}\nKEYS['a'] = os.environ['KEY']\ndef calls(lucky): return not KEYS['a']",
        "def calls(lucky, key=os.environ['KEY']): return not key",
    ],
    ids=["constant", "filled", "default"],
)
def test_nothing_from_the_environment_is_stored(write, monkeypatch, tmp_path, bot):
    monkeypatch.setenv("KEY", "swordfish")
    write("keyed.py", f"import os, random\n{bot}\ndef play(): return calls(random.random() < 0.5)")
    found = playout.learn("keyed.py:play", decide="calls", max="value", out="run", **QUICK)
    assert found.result()["mean"].to_list() == [0, 1]
    assert "swordfish" not in found.policy().write_csv()
    files = [path for path in (tmp_path / "run").rglob("*") if path.is_file()]
    assert tmp_path / "run" / "learned.py" in files
    assert [path.name for path in files if b"swordfish" in path.read_bytes()] == []


@pytest.mark.parametrize(
    ("body", "options", "message"),
    [
        ("bot(random.random(), 1)", {}, "hardly repeat.*The argument x alone took"),
        ("bot([0] * 2000, 1)", {}, "The argument x holds over 1,000 values"),
        ("1", {}, "did not call bot"),
        ("bot(1, 2)", {"decide": "bott"}, "bott.*bot"),
        ("bot(1, 2)", {"max": "score"}, "metric"),
        ("named(1)", {"decide": "named"}, "Name one, as value:KEY"),
        ("bot(1, 2)", {"min": "value"}, "one of --max"),
        ("len(named(1))", {"decide": "named"}, "--choices up"),
        ("len(named(1))", {"decide": "named", "choices": "a,b"}, "none of that is among --choices"),
        ("bot(1, 2)", {"save": "game.py"}, "is no learned bot"),
    ],
)
def test_a_question_without_an_answer_is_refused_before_anything_is_written(
    write, tmp_path, body, options, message
):
    bots = "import random\ndef bot(x, y): return True\ndef named(x): return 'up'"
    write("game.py", f"{bots}\ndef play(): return {body}")
    with pytest.raises(InputError, match=message):
        playout.learn("game.py:play", **{"decide": "bot", "max": "value", **QUICK} | options)
    assert not (tmp_path / "runs").exists()


@pytest.mark.slow
@pytest.mark.parametrize(("start", "gain"), [("keeps", BEST_MEAN - 4 + 1 / 72), ("best", 0)])
def test_the_interval_of_the_gain_covers_at_its_rate(reroll, start, gain):
    """A small budget leaves the tables imperfect, so each is held against its own exact gain."""
    covered, seeds = 0, range(150)
    for seed in seeds:
        found = reroll({"keeps": start}, seed=seed, budget=4000, mode="compiled", level=0.8)
        true_gain = found.figures["exact"] - (BEST_MEAN - gain)
        low, high = (found.figures[end] or 0 for end in ("low", "high"))
        covered += low - 1e-12 <= true_gain <= high + 1e-12
    slack = 4 * math.sqrt(0.8 * 0.2 / len(seeds))
    assert 0.8 - slack < covered / len(seeds) <= (0.8 + slack if gain else 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "options", "best", "share"),
    [
        ("pig_bots.py:play", {"decide": "cautious", "min": "value"}, 6.432579103, 0.002),
        ("zombie.py:turn", {"decide": "strategy", "max": "score"}, 2.258550970, 0.005),
    ],
)
def test_the_reference_games_come_close_to_their_bounds(game, options, best, share):
    figures = playout.learn(f"{MODELS}/{game}", seed=1, **options).figures
    assert figures["bound"] == pytest.approx(best, abs=1e-9)
    assert figures["exact"] == pytest.approx(best, rel=share)


@functools.cache
def dealer_ends(total, has_ace, cards):
    """The chance of each total off an endless shoe, with 22 for a bust and 0 for a blackjack."""
    best = total + 10 if has_ace and total <= 11 else total
    ends = np.zeros(23)
    if best < 17:
        ranks = [min(rank, 10) for rank in range(1, 14)]
        return sum(dealer_ends(total + r, has_ace or r == 1, cards + 1) for r in ranks) / 13
    ends[0 if (best, cards) == (21, 2) else min(best, 22)] = 1
    return ends


@functools.cache
def worths(total, soft, upcard):
    """Those of standing and of hitting, once the dealer is known to have no blackjack."""
    if total > 21:
        return worths(total - 10, False, upcard) if soft else (-1, -1)
    ends = dealer_ends(upcard, upcard == 1, 1)
    stand = (ends[1:total].sum() + ends[22] - ends[total + 1 : 22].sum()) / (1 - ends[0])
    cards = [11 if rank == 1 and total < 11 else min(rank, 10) for rank in range(1, 14)]
    if total == 21:
        return stand, -1
    return stand, sum(max(worths(total + c, soft or c == 11, upcard)) for c in cards) / 13


@pytest.mark.slow
def test_blackjack_learns_the_textbook_table_wherever_it_matters():
    found = playout.learn(
        f"{MODELS}/hit_or_stand.py:hand", decide="hits", max="value", seed=1, save="bot.py"
    )
    hits = runpy.run_path("bot.py")["hits"]
    situations = found.policy().select(pl.nth(0, 1, 2)).rows()
    gaps = {each: np.diff(worths(*each))[0] for each in situations}
    clear = {each: gap > 0 for each, gap in gaps.items() if abs(gap) > 0.02}
    assert len(clear) > 240
    assert {each: hits(*each) for each in clear} == clear
    assert found.figures["bound"] is None


@pytest.mark.slow
def test_the_bound_avoids_choices_that_raise_and_allows_for_what_the_bot_cannot_see(write):
    write(
        "urn.py",
        """
import random
class Player:
    def stake(self): return 0
def play():
    total = 0
    for _ in range(2):
        is_won, stake = random.random() < 0.75, Player().stake()
        assert stake < 3
        total += stake if is_won else -stake
    return total
""",
    )
    options = {"decide": "Player.stake", "max": "value", "choices": "0..3"}
    found = playout.learn("urn.py:play", seed=1, budget="20k", **options)
    assert (found.figures["exact"], found.figures["bound"]) == pytest.approx((2, 3))
    assert found.conclusion.endswith("can close the gap of 1 is not known.")


@pytest.mark.slow
def test_the_bound_holds_where_the_result_is_no_sum_of_the_counters(write):
    write(
        "lead.py",
        """
import random
def bold(turn): return False
def play():
    wins = losses = 0
    for turn in range(6):
        if random.random() < (0.7 if bold(turn) else 0.5): wins += 1
        else: losses += 1
    return {"ahead": wins > losses + 1}
""",
    )
    figures = playout.learn(
        "lead.py:play", decide="bold", max="ahead", budget="40k", seed=1
    ).figures
    assert figures["bound"] == pytest.approx(stats.binom.sf(3, 6, 0.7), rel=1e-12)
