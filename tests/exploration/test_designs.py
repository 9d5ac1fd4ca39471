import numpy as np
import pytest

import playout
from playout.results.store.opening import read_folder
from tests.support import rows_of

RANGES = {"x": "0..1", "y": "-10..10", "n": 3}


def model(rng, x: float, y: float, n: int = 0):
    return x * y + n * rng.random()


@pytest.mark.parametrize("design", ["sobol:64", "lhs:64", "lhs:50"])
def test_each_stratum_of_each_range_has_one_cell(design):
    cells = playout.run(model, RANGES, design=design, trials=2, seed=1).cells()
    count = int(design.partition(":")[2])
    for shares in (cells["x"], (cells["y"] + 10) / 20):
        assert sorted(np.floor(shares * count)) == list(range(count))
    assert set(cells["n"]) == {3}


def test_a_sobol_design_grows_and_follows_the_seed():
    small = playout.run(model, RANGES, design="sobol:10", trials=2, seed=1, out="out").cells()
    grown = playout.run(model, RANGES, design="sobol:300", out="out").cells()
    other = playout.run(model, RANGES, design="sobol:10", trials=2, seed=2).cells()
    assert len(grown) == 300 and grown.head(10).equals(small) and not other.equals(small)


def test_repeats_and_senseless_cells_are_said(cli):
    cli("run warehouse reorder_point=1..6 order_up_to=1..6 --design lhs:40 -n 2 --out out")
    merged, skipped = playout.load("out").warnings
    assert "of the design's 40 cells" in merged and "make no sense" in skipped
    cli(f"{read_folder(playout.load('out').path).manifest.command[8:]} --out again")
    assert rows_of("again").equals(rows_of("out"))


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("goal=1..99 --design grid:8", "sobol:N or lhs:N"),
        ("goal=1..99 --design sobol", "sobol:N or lhs:N"),
        ("goal=1..99 --design sobol:1M", "100,000"),
        ("--design sobol:8", "ranges"),
        ("--design sobol:8 --cells x.csv", "Drop one"),
    ],
)
def test_bad_designs(cli, line, said):
    assert said in cli(f"run pig {line}", 2).output
