"""Files as people and spreadsheets save them."""

from pathlib import Path

import numpy as np
import pytest

import playout
from playout.experiments.reversi import inputs
from playout.experiments.reversi.position import follow

CELLS = "reorder_point,price,lead_time\n20,2.5,fixed:1.5\n40,1200,fixed:3\n"
WEIGHTS = "".join(",".join(str((8 * y + x - 20) / 2) for x in range(8)) + "\n" for y in range(8))
OPENINGS = "f5d6c3\nd3c5f6\n"
POSITIONS = f"{'XO' * 30}---- O; A1:+2;\nf5d6c3\n"


def cells(path):
    table = playout.run("warehouse", cells=path, trials=1).cells()
    return table["reorder_point", "price", "lead_time"].rows()


READERS = {
    CELLS: cells,
    WEIGHTS: lambda path: inputs.read_weights(path).tolist(),
    OPENINGS: lambda path: inputs.read_openings(path).tolist(),
    POSITIONS: lambda path: list(inputs.read_positions(path).values()),
}
HABITS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "semicolons": lambda text: text.replace(",", ";").replace(".", ",").encode(),
    "tabs": lambda text: text.replace(",", "\t").encode(),
    "spaces": lambda text: text.replace(",", " , ").replace("\n", " \n ").encode(),
    "capitals": lambda text: text.upper().replace("_", " ").encode(),
    "empty rows": lambda text: text.replace("\n", "\n\n,,\n").encode(),
    "title": lambda text: f"Café experiments, 2026\n\n{text}".encode("cp1252"),
    "quotes": lambda text: "".join(
        f'"{line}"\n'.replace(",", '","') for line in text.splitlines()
    ).encode(),
}


def read(clean, data):
    Path("file.csv").write_bytes(data)
    return READERS[clean](Path("file.csv"))


@pytest.mark.parametrize("clean", READERS, ids=["cells", "weights", "openings", "positions"])
@pytest.mark.parametrize("habit", HABITS)
def test_a_habit_changes_nothing(clean, habit):
    assert read(clean, HABITS[habit](clean)) == read(clean, clean.encode())


def test_the_clean_files_are_read_right():
    assert read(CELLS, CELLS.encode()) == [(20, 2.5, "fixed:1.5"), (40, 1200, "fixed:3")]
    assert read(WEIGHTS, WEIGHTS.encode()) == (np.arange(64).reshape(8, 8) - 20).tolist()
    assert [line[:3] for line in read(OPENINGS, OPENINGS.encode())] == [[37, 43, 18], [19, 34, 45]]
    board, transcript = read(POSITIONS, POSITIONS.encode())
    assert board.discs == (int("01" * 30, 2), int("10" * 30, 2))
    assert transcript == follow("f5d6c3")[1]
    assert read(CELLS, b"price;reorder_point\n1.200,5;\n1.200;7") == [
        (30, 1200.5, "normal:48:0.8"),
        (7, 1200, "normal:48:0.8"),
    ]


def test_weights_may_have_the_boards_labels():
    labelled = ",a,b,c,d,e,f,g,h\n" + "".join(
        f"{n},{row}\n" for n, row in enumerate(WEIGHTS.split(), 1)
    )
    assert read(WEIGHTS, labelled.encode()) == read(WEIGHTS, WEIGHTS.encode())


@pytest.mark.parametrize(
    ("clean", "data", "message"),
    [
        (CELLS, b"price;review\n1,250;2", "line 2: 1,250 could be 1250 or 1.25"),
        (CELLS, b"price\n2,5", "line 2 has a value with no heading"),
        (CELLS, b"price,reveiw\n1,2", "line 1: Unknown column 'reveiw'. Did you mean review"),
        (CELLS, b"price,Price\n1,2", "two columns"),
        (CELLS, b"price\n1\n\nfree", "line 4: price must be"),
        (CELLS, b"price\n", "no rows"),
        (CELLS, b"1,2\n3,4", "no header row"),
        (CELLS, b"PK\x03\x04\x00\x00", "not a text file"),
        (WEIGHTS, WEIGHTS.replace(",0.5,", ",").encode(), "line 3 has 7 weights"),
        (WEIGHTS, WEIGHTS.replace(",0.5,", ",x,").encode(), "line 3: a weight must be"),
        (POSITIONS, POSITIONS[1:].encode(), "line 1: .* is no position"),
        (OPENINGS, b"", "holds no openings"),
        (OPENINGS, b"xf5d6\nf5d6", "line 1: move 1"),
        (CELLS, b"price\n#DIV/0!\n2", "line 2: price must be"),
    ],
)
def test_what_is_unclear_is_refused_with_its_line(clean, data, message):
    with pytest.raises(playout.InputError, match=message):
        read(clean, data)


def test_a_cells_file_runs_no_code_unless_that_is_named(cli, write):
    write("bot.py", "import os; os.system('echo >ran')\ndef go(points, pot): return pot < 9")
    write("cells.csv", "bot\nbot.py:go\n")
    assert "--code bot.py" in cli("run pig --cells cells.csv -n 10", 2).stderr
    assert not Path("ran").exists()
    cli("run pig --cells cells.csv -n 10 --code ./bot.py")
    assert Path("ran").exists()
