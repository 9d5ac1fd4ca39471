"""Reversi at the keyboard."""

import numpy as np

from playout.cli.games.keyboard import ask, say
from playout.contract.experiment import Cell
from playout.errors import InputError
from playout.experiments import catalogue
from playout.experiments.reversi.games import Table
from playout.experiments.reversi.position import SQUARES, Position, follow, transcript
from playout.inputs.files import Files
from playout.inputs.sweeps import one_cell
from playout.support.signals import interruptibly

_ADVISER = "strong:6"


def _bots_move(table: Table, squares: list[int]) -> int:
    return interruptibly(lambda: table.next_move(squares))


def _human_move(position: Position, table: Table, squares: list[int]) -> int:
    legal = [SQUARES[square] for square in position.moves()]
    black, white = (discs.bit_count() for discs in position.discs)
    say("", *position.diagram(position.moves()), f"Black (X) {black}, White (O) {white}.")
    prompt = f"Your move ({' '.join(legal)}), [h]int, [q]uit?"
    advice = f"Type one of {' '.join(legal)}, h for a hint or q to quit."
    while (answer := ask(prompt, [*legal, "h", "hint", "?"], advice)) not in legal:
        say(f"Hint: {_ADVISER} would play {SQUARES[_bots_move(table, squares)]}.")
    return SQUARES.index(answer)


def _game(cell: Cell, table: Table) -> None:
    human_is_black, rival = cell["start"] != "opponent", cell["opponent"]
    squares, position = follow(transcript(interruptibly(table.opening)))
    colour = "Black (X)" if human_is_black else "White (O)"
    say(f"You are {colour} against {rival}. * marks a legal move.")
    while position.moves() or (cell["end"] == "standard" and position.passed().moves()):
        yours = position.black_to_move == human_is_black
        if not position.moves():
            say("You have no move, and pass." if yours else f"{rival} has no move, and passes.")
            position = position.passed()
            continue
        if yours:
            squares.append(_human_move(position, table, squares))
        else:
            squares.append(_bots_move(table, squares))
            say(f"{rival} plays {SQUARES[squares[-1]]}.")
        position = position.play(squares[-1])
    black, white = (discs.bit_count() for discs in position.discs)
    own, other = (black, white) if human_is_black else (white, black)
    result = "A draw" if own == other else "You win" if own > other else "You lose"
    say("", *position.diagram(), f"{result}, {own} to {other}.")
    say(f"Transcript: {transcript(squares)}")


def play(given: dict[str, str], seed: int) -> None:
    if "player" in given:
        raise InputError("You are the player. Name the bot with opponent=BOT.")
    cell = one_cell(catalogue.built_in("reversi"), given | {"player": _ADVISER}, Files())
    _game(cell, Table(cell, seed, np.zeros(1, np.uint8)))
