import itertools
import re

from playout.experiments.pig.replay import dice
from playout.experiments.reversi.position import SQUARES, follow


def test_pig_asks_again_hints_and_leaves_cleanly(cli):
    output = cli("play pig --seed 1", keys="x\n\nh\ng\n").stdout
    assert output.count("Type g to go") == 2
    assert "optimal play would go" in output
    assert f"You roll a {next(dice(1, 0, 6))}" in output
    assert output.endswith("Goodbye.\n")


def test_piglet_alone_counts_the_turns(cli):
    flips = list(itertools.islice(dice(4, 0, 2), 200))
    turns = next(n for n in range(200) if flips[:n].count(2) == 5)
    keys = "".join("g\ns\n" if flip == 2 else "g\n" for flip in flips)
    assert f"You reach 10 in {turns} turns" in cli("play piglet --seed 4", keys=keys).stdout


def test_a_bot_beats_a_player_who_never_rolls(cli):
    output = cli(
        "play pig opponent=best-response goal=30 start=opponent --seed 1", keys="s\n" * 99
    ).stdout
    assert re.search(r"best-response wins, \d+ to 0", output)


def test_a_whole_game_of_reversi_with_a_pass(cli, write):
    write("book.txt", "d3c3b3b2f5a3a1c1")
    keys = "h\n" + "\n".join(SQUARES * 40)
    output = cli("play reversi opponent=book opening=book.txt --seed 1", keys=keys).stdout
    assert all(
        text in output
        for text in (
            "You have no move, and pass.",
            "Hint: strong:6 would play",
            " * ",
            "Type one of",
        )
    )
    _, final = follow(re.search(r"Transcript: (\w+)", output)[1])
    assert not final.moves()
    assert "{} to {}.".format(*(discs.bit_count() for discs in final.discs)) in output
