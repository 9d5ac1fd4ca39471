import json
from pathlib import Path

import pytest

import playout
from playout.experiments.reversi import inputs
from playout.experiments.reversi.position import follow

BOARD = "-O" + "X" * 62


@pytest.mark.parametrize(
    "text", ["1. F5 d6 2. C3 d3", "1.f5 2.d6 3.c3 4.d3", "1) f5-d6 2) c3-d3", "f5-d6-c3-d3"]
)
def test_numbered_transcripts(text, write):
    squares, position = follow("f5d6c3d3")
    assert inputs.parse_position(text) == position
    book = inputs.read_openings(Path(write("book.txt", f"My book\n{text}\n")))
    assert book[:, :4].tolist() == [squares]
    with pytest.raises(playout.InputError, match="has 56 empty squares"):
        playout.reversi.solve(text)


@pytest.mark.parametrize(
    ("position", "side", "move", "score"),
    [
        (f"{BOARD} X", "black", "a1", 64),
        (f"{BOARD} Black", "black", "a1", 64),
        (f"{BOARD} White to move", "white", "pass", -64),
        (f"--O{'X' * 61} b; h1", "black", "b1", 64),
    ],
)
def test_a_board_that_starts_with_a_dash(cli, position, side, move, score):
    (row,) = json.loads(cli(f'reversi solve "{position}" --format json').stdout)
    assert (row["to_move"], row["move"], row["score"]) == (side, move, score)


def test_an_unknown_side_is_refused(cli):
    assert "the side to move" in cli(f'reversi solve "{BOARD} Red"', 2).stderr
