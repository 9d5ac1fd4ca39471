import functools
import itertools
import random

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import playout
from benchmarks.baselines.pig import value_iteration
from playout.experiments.pig.replay import dice
from tests.support import assert_fits, checked, play, words

COIN = random.Random(1)


def wants_to_go(bot, points, pot, opponent, rolls, goal):
    """The built-in bots, from their descriptions."""
    kind, _, n = bot.partition(":")
    if points + pot >= goal:
        return False
    if kind == "keep-pace":
        pace = np.floor(21 + (opponent - points) / 8 + 0.5)
        return goal - max(points, opponent) <= 29 or pot < pace
    return {
        "timid": pot == 0,
        "brave": True,
        "hold": pot < int(n or 0),
        "rolls": rolls < int(n or 0),
    }[kind]


def twin(bots, cup, goal, last_turn):
    """Scores, turns, rolls and busts. A bot is a name or a function."""
    scores, turns, rolls, busts = [0, 0], 0, 0, 0
    while max(scores) < goal and turns < last_turn:
        seat, pot, made = turns % len(bots), 0, 0
        bot, state = bots[seat], (scores[seat], scores[1 - seat])
        while (
            bot(state[0], pot, state[1])
            if callable(bot)
            else wants_to_go(bot, state[0], pot, state[1], made, goal)
        ):
            face, made = next(cup), made + 1
            pot += face
            if face == 1:
                pot, busts = 0, busts + 1
                break
        scores[seat], turns, rolls = scores[seat] + pot, turns + 1, rolls + made
    return scores, turns, rolls, busts


limited = st.sampled_from(["timid", "hold:1", "hold:7", "hold:12", "rolls:1", "rolls:4"])
sides = st.sampled_from([2, 3, 6, 7, 20, 100])


@given(limited | st.just("brave"), st.integers(1, 16), sides, st.sampled_from([20, 600]))
def test_both_solitaire_kernels_match_the_twin(bot, goal, sides, trials):
    columns = play("pig", {"bot": bot, "goal": goal, "sides": sides}, trials)
    for trial in range(trials - 20, trials):
        _, turns, rolls, _ = twin([bot], dice(1, trial, sides), goal, np.inf)
        assert (columns["turns"][trial], columns["rolls"][trial]) == (turns, rolls)


@given(limited, st.integers(1, 30), sides)
def test_fixed_turns_match_the_twin(bot, turns, sides):
    rows = pl.DataFrame(play("pig-turns", {"bot": bot, "turns": turns, "sides": sides}, 20)).rows()
    for trial, row in enumerate(rows):
        (points, _), _, rolls, busts = twin([bot], dice(1, trial, sides), np.inf, turns)
        assert row == (points, rolls, busts)


def sits_on_a_lead(points, pot, opponent):
    return points < opponent + 15 and pot < 12


def overshoots(points, pot, opponent):
    return pot < 18 or pot % 7 == 0


@given(
    limited | st.sampled_from(["keep-pace", sits_on_a_lead, overshoots]),
    limited,
    st.sampled_from([14, 45, 100]),
)
def test_duels_match_the_twin(player, opponent, goal):
    rows = pl.DataFrame(
        play("pig-duel", {"player": player, "opponent": opponent, "goal": goal}, 20)
    ).rows()
    for trial, row in enumerate(rows):
        seat = trial % 2
        scores, turns, _, _ = twin(
            [player, opponent][:: -1 if seat else 1], dice(1, trial, 6), goal, np.inf
        )
        assert row == (scores[seat] >= goal, scores[seat] < goal, seat == 0, turns)


@pytest.mark.parametrize(("goal", "start"), [(1, "opponent"), (30, "alternate"), (250, "player")])
@pytest.mark.parametrize("sides", [2, 3, 6, 7, 10, 16, 41, 100])
def test_bots_that_hold_duel_in_lockstep_as_in_the_general_kernel(sides, goal, start, monkeypatch):
    bots = {"player": f"hold:{sides}", "opponent": f"hold:{2 * sides + 1}"}
    game = bots | {"goal": goal, "sides": sides, "start": start}
    with monkeypatch.context() as patch:
        patch.delattr("playout.kernels.pig.game.play")
        quick = pl.DataFrame(play("pig-duel", game, 3001))
    monkeypatch.setattr("playout.kernels.pig.holds.hold_of", lambda *_: None)
    assert quick.equals(pl.DataFrame(play("pig-duel", game, 3001)))


@pytest.mark.parametrize("sides", [2, 6, 7, 100])
def test_the_dice_of_one_draw_are_fair_and_independent(sides):
    faces = np.fromiter(itertools.islice(dice(1, 0, sides), 400_000), int) - 1
    assert_fits(faces[::2] * sides + faces[1::2], np.arange(sides**2), np.full(sides**2, sides**-2))


def by_recursion(bot, goal, sides):
    """Expected turns, by bisection on each score's value. It shares no table with the solver."""

    @functools.cache
    def turns_left(points):
        def excess(guess):
            @functools.cache
            def onward(pot, rolls):
                stay = turns_left(points + pot) if pot else np.inf
                if points + pot >= goal or not (
                    bot == "optimal" or wants_to_go(bot, points, pot, 0, rolls, goal)
                ):
                    return stay
                go = (
                    guess + sum(onward(pot + face, rolls + 1) for face in range(2, sides + 1))
                ) / sides
                return min(go, stay) if bot == "optimal" else go

            return 1 + onward(0, 0) - guess

        low, high = 0.0, 1e4 * (points < goal)
        while high - low > 1e-11:
            low, high = (middle, high) if excess(middle := (low + high) / 2) > 0 else (low, middle)
        return low

    return turns_left(0)


@pytest.mark.parametrize("bot", ["timid", "brave", "hold:9", "rolls:3", "optimal"])
@pytest.mark.parametrize(("goal", "sides"), [(17, 4), (22, 6)])
def test_the_solver_agrees_with_plain_recursion(bot, goal, sides):
    exact = playout.exact("pig", {"bot": bot, "goal": goal, "sides": sides})["mean"][0]
    assert exact == pytest.approx(by_recursion(bot, goal, sides), abs=1e-8)


def test_the_duel_solver_agrees_with_value_iteration():
    table = playout.exact(
        "pig-duel", words("player=optimal,best-response opponent=optimal goal=35 start=player")
    )
    assert table.filter(metric="win")["mean"].to_list() == pytest.approx(
        [value_iteration(35)] * 2, abs=1e-7
    )


def guards_its_points(points, pot):
    return points < 40 and pot < 20 - points // 4


@pytest.mark.parametrize(
    ("experiment", "parameters", "metric"),
    [
        *(
            ("pig", {"bot": bot}, m)
            for bot in ("hold:20", "rolls:4", "optimal", overshoots)
            for m in ("turns", "rolls")
        ),
        ("piglet", {"bot": "brave"}, "rolls"),
        *(
            ("pig-turns", {"bot": bot, "turns": 6}, m)
            for bot in ("rolls:3", guards_its_points)
            for m in ("points", "rolls", "busts")
        ),
        ("pig-duel", {"player": sits_on_a_lead, "opponent": "best-response"}, "turns"),
        ("pig-duel", {"player": sits_on_a_lead, "opponent": "keep-pace"}, "win"),
        (
            "pig-duel",
            {"player": "timid", "opponent": "brave", "goal": 1, "start": "opponent"},
            "turns",
        ),
    ],
)
def test_simulated_distributions_match_exact_ones(experiment, parameters, metric):
    table = playout.exact(experiment, parameters, distribution=metric)
    assert_fits(play(experiment, parameters, 300_000)[metric], table["value"], table["probability"])
    assert table["probability"].sum() + table["omitted"][0] == pytest.approx(1, abs=1e-11)
    assert table["omitted"][0] < 1e-12
    mean = playout.exact(experiment, parameters).filter(metric=metric)["mean"].item()
    assert (table["value"] * table["probability"]).sum() == pytest.approx(mean, rel=1e-8)


def chances(experiment, parameters, metric):
    return dict(
        playout.exact(experiment, words(parameters), distribution=metric)[
            "value", "probability"
        ].rows()
    )


def test_answers_that_can_be_worked_out_by_hand():
    assert chances("piglet", "bot=brave", "turns")[1] == 1 / 32
    timid = chances("pig-turns", "bot=timid turns=20 sides=2", "points")
    assert timid[0] + timid[2] + timid[4] == pytest.approx(211 / 1048576, rel=1e-12)
    assert chances("pig-turns", "bot=hold:4", "points")[4] == pytest.approx(7 / 36)
    n = np.arange(1, 11)
    for sides, expected in ((2, 2 * n / 2.0**n), (6, 4 * n * (5 / 6) ** n)):
        table = playout.exact("pig-turns", {"bot": "rolls:1..10", "sides": sides})
        assert table.filter(metric="points")["mean"].to_list() == pytest.approx(expected)
    one_turn = [0.624541, 0.099713, 0.094991, 0.074189, 0.054196, 0.035198, 0.017173]
    assert list(chances("pig-turns", "bot=hold:20", "points").values()) == pytest.approx(
        one_turn, abs=1e-6
    )


@pytest.mark.parametrize(
    ("game", "bot", "variance"),
    [
        ("piglet", "timid", 10),
        ("piglet", "brave", 992),
        ("pig", "timid", 5.4731239241),
        ("pig", "brave", 95.7664446733),
    ],
)
def test_variance_of_turns(game, bot, variance):
    turns, weights = np.transpose(list(chances(game, f"bot={bot}", "turns").items()))
    assert weights @ (turns - weights @ turns) ** 2 == pytest.approx(variance, rel=1e-8)


def test_the_best_solitaire_policy_is_no_threshold_and_stays_on_ties():
    go = playout.pig.policy("pig", words("bot=optimal goal=100")).filter(points=25)["go"]
    assert go[21:24].all()
    assert not go[:21].all()
    piglet = playout.pig.policy("piglet", {"bot": "optimal"})
    assert piglet.filter("go")["pot"].max() <= 1


def test_a_users_policy_lists_only_what_the_bot_answered():
    def bot(points, pot, opp=0):
        return pot < (5 if opp == 0 else 9)

    table = playout.pig.policy("pig-duel", {"player": bot, "goal": 20})
    assert all(go == bot(points, pot, opponent) for points, opponent, pot, go in table.rows())
    assert table.filter(points=0, opponent=2)["pot"].to_list()[:3] == [0, 2, 3]
    assert table["points"].unique().to_list()[:2] == [0, 5]


def test_the_largest_goals_work():
    assert playout.exact("pig", words("bot=optimal goal=1000"))["mean"][0] == pytest.approx(
        123, abs=1
    )
    assert (
        0.5
        < play("pig-duel", "player=optimal opponent=hold:25 goal=250", 50_000)["win"].mean()
        < 0.6
    )


def test_a_users_bot_gives_the_rows_of_the_same_built_in(write):
    write("bots.py", "def mine(points, pot, goal):\n    return pot < 20 and points + pot < goal")
    run = playout.run("pig", {"bot": "bots.py:mine,hold:20"}, trials=2000, seed=1)
    mine, built_in = run.trials().collect().drop("bot").partition_by("cell", include_key=False)
    assert mine.equals(built_in)
    write("bots.py", "raise SystemExit('a run folder must not run this')")
    assert playout.verify(run).recomputed == 200
    assert playout.replay(run, 5).row["turns"] == mine["turns"][5]


@pytest.mark.parametrize(
    ("bot", "message"),
    [
        (lambda points, pot: True, "still going at points=0 pot=2000"),
        (
            lambda points, pot: points < 10 and pot < 5,
            "can never finish: it stays at points=10 pot=0",
        ),
        (lambda points, pot: 1 / (7 - pot) > 0, "fails at points=0 pot=7.*line.*ZeroDivisionError"),
        (lambda points, pot: pot < 9 or None, "returns None at points=0 pot=9"),
        (lambda points, pot: 1, "returns 1 at"),
        (
            lambda points, pot, _coin=COIN: _coin.random() < 0.7,
            "differently when asked twice",
        ),
        (lambda pot: True, r"must take \(points, pot\)"),
    ],
)
def test_bad_bots_are_refused_with_the_state(bot, message):
    with pytest.raises(playout.InputError, match=message):
        checked("pig", {"bot": bot})


@pytest.mark.parametrize(
    ("experiment", "parameters", "message"),
    [
        ("pig", "bot=brave goal=1000", "turns a game on average"),
        ("pig", "goal=1001", "1 to 1,000"),
        ("pig", "bot=keep-pace", "needs an opponent"),
        ("pig-turns", "bot=brave", "needs a goal"),
        ("pig-turns", {"bot": lambda points, pot, goal: False}, "needs a goal"),
        ("pig-duel", "player=best-response opponent=best-response", "fixed bot"),
        ("pig-duel", "player=timid opponent=timid goal=251", "1 to 250"),
        ("pig-duel", "player=timid", "no default for opponent"),
        (
            "pig-duel",
            dict.fromkeys(
                ("player", "opponent"),
                lambda points, pot, opponent: pot < 9 and (points, opponent) != (9, 9),
            ),
            "both bots stay on an empty pot at 9 points against 9",
        ),
    ],
)
def test_refusals(experiment, parameters, message):
    with pytest.raises(playout.InputError, match=message):
        checked(experiment, parameters)
