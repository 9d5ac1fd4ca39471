"""The rules, the bots and the endgame solver."""

import functools
import math
import random

import numba
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import playout
from playout.experiments.reversi import bots
from playout.experiments.reversi.games import Table, new_solver
from playout.experiments.reversi.position import SQUARES, Position, follow
from playout.kernels.reversi import evaluation
from playout.kernels.reversi.bots import PERFECT_EMPTIES, move_value
from tests import reversi_twin as twin
from tests.support import assert_fits, checked, play

NEVER = np.zeros(1, np.uint8)


def drawn(diagram):
    signs = "".join(diagram.split())
    return Position(*(sum(1 << s for s in range(64) if signs[s] == side) for side in "XO"))


def test_flips_reach_h8_and_do_not_wrap_round_an_edge():
    before = drawn("""
        X . . . . . . X
        . O . . . . . O
        . . O . . . . O
        . . . O . . . O
        . . . . O . . O
        . . . . . O . O
        . . . . . . O O
        O O O O O O O .
    """)
    assert (
        before.play(63).passed()[:2]
        == drawn("""
        X . . . . . . X
        . X . . . . . X
        . . X . . . . X
        . . . X . . . X
        . . . . X . . X
        . . . . . X . X
        . . . . . . X X
        O O O O O O O X
    """)[:2]
    )


@given(st.lists(st.sampled_from([0, 1, -1, -1]), min_size=64, max_size=64))
def test_moves_and_flips_match_the_twin_on_any_board(board):
    position = Position(*twin.bits(board))
    assert position.moves() == list(twin.moves(board))
    for square in position.moves():
        assert position.play(square)[:2] == twin.bits(twin.after(board, square))


def test_a_thousand_random_games_agree_with_open_spiel():
    run = playout.run(
        "reversi",
        {"player": "random", "opponent": "random", "start": "player"},
        trials=1000,
        seed=1,
    )
    othello, rows = pytest.importorskip("pyspiel").load_game("othello"), run.trials().collect()
    for text, win, loss in zip(
        playout.reversi.games(run)["transcript"], rows["win"], rows["loss"], strict=True
    ):
        state, position = othello.new_initial_state(), Position()
        for square in follow(text)[0]:
            if state.legal_actions() == [64]:
                assert not position.moves()
                state.apply_action(64)
                position = position.passed()
            assert position.moves() == state.legal_actions()
            state.apply_action(square)
            position = position.play(square)
        assert state.is_terminal()
        assert state.returns()[0] == win - loss


@numba.njit
def standing(own, other):
    return evaluation._standing(own, other) - evaluation._standing(other, own)


def lopsided(board):
    return (board * np.arange(64).reshape(8, 8)).sum() / 8 + 0.25


EVALUATIONS = {
    "discs": sum,
    "weights": twin.weights,
    "strong": lambda board: standing(*map(np.uint64, twin.bits(board))),
    lopsided: lambda board: lopsided(np.reshape(board, (8, 8))),
}


def plain_value(kind, depth, no_move, board, square):
    if kind == "minimax":
        return twin.net_flips(board, square, depth, no_move)
    return -twin.minimax(twin.after(board, square), depth - 1, no_move, EVALUATIONS[kind])


def random_board(seed, plies):
    rng, board = random.Random(seed), twin.START
    for _ in range(plies):
        board = board if twin.moves(board) else twin.passed(board)
        if legal := twin.moves(board):
            board = twin.after(board, rng.choice(list(legal)))
    return board


@numba.njit
def kernel_value(records, solvers, own, other, square):
    low, high = np.int64(-evaluation.INFINITY - 1), np.int64(evaluation.INFINITY + 1)
    return move_value(records[0], solvers[0], own, other, square, records[0].depth, low, high)


def decoded(kind, value):
    size = abs(value)
    if size == evaluation.INFINITY:
        size = math.inf
    elif size > evaluation.WON:
        size += twin.WON - evaluation.WON
    elif callable(kind):
        size = np.int64(size).view(np.float64)
    return math.copysign(size, value)


@pytest.mark.parametrize("kind", ["minimax", *EVALUATIONS])
@given(
    st.integers(0, 999),
    st.sampled_from([3, 12, 30, 46, 53, 55, 57]),
    st.integers(1, 5),
    st.booleans(),
)
def test_every_searchers_values_equal_plain_minimax(kind, seed, plies, depth, no_move):
    board, depth = random_board(seed, plies), depth if plies > 50 else min(depth, 3 + (plies == 3))
    bot = (kind, depth) if callable(kind) else f"{kind}:{depth}"
    records = bots.records(
        checked("reversi", {"player": bot, "end": "no-move" if no_move else "standard"})[1], NEVER
    )
    for square in twin.moves(board):
        value = kernel_value(records, new_solver(NEVER), *map(np.uint64, twin.bits(board)), square)
        if kind == "strong" and board.count(0) <= PERFECT_EMPTIES:
            lead = value - evaluation.WON * int(np.sign(value)) * no_move
            assert lead == -twin.perfect(twin.after(board, square), no_move)
        else:
            assert decoded(kind, value) == plain_value(kind, depth, no_move, board, square)


def twin_move(bot, board, no_move, rng):
    def below(count):
        return rng._word() * count >> 64

    kind, _, depth = bot.partition(":")
    if not depth:
        choices = twin.simple_choices(bot, board)
        return choices[below(len(choices))]
    order = []
    for square in twin.moves(board):
        order.append(square)
        swap = below(len(order))
        order[swap], order[-1] = order[-1], order[swap]
    return max(order, key=functools.partial(plain_value, kind, int(depth), no_move, board))


@pytest.mark.parametrize("end", ["standard", "no-move"])
@pytest.mark.parametrize(
    ("player", "opponent"),
    [
        ("random", "book"),
        ("greedy", "worst"),
        ("corner-side", "side"),
        ("corner-worst", "minimax:3"),
        ("discs:3", "weights:2"),
    ],
)
def test_whole_games_match_the_twin(player, opponent, end):
    _, cell = checked("reversi", {"player": player, "opponent": opponent, "end": end})
    columns, transcripts = Table(cell, 5, NEVER).games(0, 4)
    for trial, recorded in enumerate(transcripts):
        board, seat, rng, played = twin.START, trial % 2, playout.Rng(5, trial), []
        while not twin.is_over(board, end == "no-move"):
            if twin.moves(board):
                played.append(twin_move((player, opponent)[seat], board, end == "no-move", rng))
            board, seat = (
                twin.after(board, played[-1]) if twin.moves(board) else twin.passed(board),
                1 - seat,
            )
        assert recorded[recorded < 64].tolist() == played
        assert columns["player_discs"][trial] == board.count(-1 if seat else 1)


simple_bots = st.sampled_from([name for name in bots.BOTS if ":" not in name])


@given(
    st.fixed_dictionaries(
        {
            "player": simple_bots,
            "opponent": simple_bots,
            "start": st.sampled_from(["alternate", "player", "opponent"]),
            "opening": st.sampled_from([0, 0, 1, 8, 59, 60]),
            "end": st.sampled_from(["standard", "no-move"]),
        }
    ),
    st.integers(0, 2**40),
)
def test_games_in_lockstep_equal_games_played_one_by_one(parameters, first):
    table = Table(checked("reversi", parameters)[1], 7, NEVER)
    together, alone = table.in_lockstep(first, 301), table.games(first, 301)[0]
    assert pl.DataFrame(together).equals(pl.DataFrame(alone))


@pytest.mark.parametrize("bot", ["book", "discs:1", "minimax:4"])
def test_ties_are_broken_evenly(bot):
    _, cell = checked("reversi", {"player": bot, "start": "player"})
    assert_fits(Table(cell, 1, NEVER).games(0, 2000)[1][:, 0], Position().moves(), [0.25] * 4)


@pytest.mark.parametrize(("opponent", "score"), [("minimax:4", 0.9), ("weights:4", 0.75)])
def test_strong_is_strong(opponent, score):
    games = play("reversi", f"player=strong:4 opponent={opponent} opening=8", 400)
    points = games["win"] + games["draw"] / 2
    assert points.mean() - 4 * points.std() / 20 > score


def as_line(board):
    return "".join("-XO"[disc] for disc in board) + " X"


@given(st.integers(0, 10_000), st.integers(52, 60))
def test_it_solves_random_endgames(seed, plies):
    board = random_board(seed, plies)
    if board.count(0) <= 8:
        ((move, score),) = playout.reversi.solve(as_line(board))["move", "score"].rows()
        assert score == twin.perfect(board)
        if twin.moves(board):
            assert -twin.perfect(twin.after(board, SQUARES.index(move))) == score
        else:
            assert move == (None if twin.is_over(board, False) else "pass")


def test_a_users_evaluation_takes_the_movers_view_in_either_form():
    def by_array(board):
        return board.sum()

    def by_bits(own, other):
        return sum(
            [int(own >> np.uint64(s) & 1) - int(other >> np.uint64(s) & 1) for s in range(64)]
        )

    games = [
        pl.DataFrame(play("reversi", {"player": bot}, 40))
        for bot in ("discs:2", (by_array, 2), (by_bits, 2))
    ]
    assert games[0].equals(games[1])
    assert games[0].equals(games[2])
    assert games[0]["player_first"].to_list() == [True, False] * 20


def test_a_failing_evaluation_is_reported_with_its_line():
    def broken(board):
        return board[0, 4 + np.count_nonzero(board) // 3]

    with pytest.raises(
        playout.PlayoutError, match=r"broken failed in trial 0.*line \d+: IndexError"
    ):
        playout.run("reversi", {"player": (broken, 2)}, trials=10, jobs=1)
