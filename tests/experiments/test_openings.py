from pathlib import Path

import pytest

import playout
from playout.experiments.reversi.position import follow
from tests.support import words

BOOK = ["f5d6c3", "f5f6e6", "d3c5f6", "c4e3f5", "e6f4c3"]
WITH_PASS = "d3c3b3b2f5a3a1c1"  # after which Black is blocked


def transcripts(parameters, trials, seed=1):
    games = playout.reversi.games(
        playout.run("reversi", words(parameters), trials=trials, seed=seed)
    )
    return [cell["transcript"].to_list() for cell in games.partition_by("cell")]


def test_a_pair_and_all_cells_share_a_random_opening():
    first, second = (
        [game[:16] for game in cell] for cell in transcripts("player=book,worst opening=8", 40)
    )
    assert first == second
    assert first[::2] == first[1::2]
    assert len(set(first)) == 20


def test_a_book_is_used_in_a_seeded_order_without_repeats_and_is_stored(write):
    write("book.txt", "\n".join([line.upper() for line in BOOK[:2]] + BOOK[2:]))
    orders = [
        [game[:6] for game in transcripts("player=book opening=book.txt", 20, seed)[0][::2]]
        for seed in (1, 2)
    ]
    assert sorted(orders[0][:5]) == sorted(BOOK)
    assert orders[0][:5] == orders[0][5:] != orders[1][:5]
    run = playout.run("reversi", words("player=book opening=book.txt"), trials=4, seed=1)
    Path("book.txt").unlink()
    assert f"Transcript: {orders[0][1]}" in playout.replay(run, 3).text


def test_passes_may_be_written_or_left_out(write):
    assert follow(WITH_PASS + "pae3") == follow(WITH_PASS + "e3")
    write("book.txt", WITH_PASS + "PAe3")
    assert transcripts("player=book opening=book.txt", 2)[0][0].startswith(WITH_PASS + "e3")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("f5d6a1", "line 3: move 3, a1, is illegal"),
        ("f5pa", "line 3: move 2 is a pass"),
        ("f5z9", "line 3: move 2, 'z9'"),
    ],
)
def test_an_illegal_line_is_reported_with_its_number_and_move(write, cli, line, message):
    write("book.txt", f"f5d6\n\n{line}\n")
    assert message in cli("run reversi opening=book.txt", 2).stderr


def test_duplicate_games_are_pointed_out(write, cli):
    write(
        "w.csv",
        "\n".join(",".join(str((8 * y + x) ** 3 % 1009) for x in range(8)) for y in range(8)),
    )
    match = "run reversi player=weights:2:w.csv opponent=weights:1:w.csv -n 400 --seed 1"
    assert "opening=8" in cli(match).stdout
    assert "duplicates" not in cli(f"{match} opening=8").stdout
