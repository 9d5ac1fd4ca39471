"""Users' code for which release 1.0.0 gave wrong numbers without a word."""

import sys

import numpy as np
import pytest

import playout
from tests.support import ROOT, assert_mean

WRONG = ROOT / "tests/models/wrong.py"
NO_ROOT = "math domain error" if sys.version_info < (3, 14) else "expected a nonnegative input"

pytestmark = pytest.mark.parametrize("mode", ["auto", "compiled"])


def values(name, mode, parameters=None, trials=2000, **options):
    run = playout.run(name, parameters, trials=trials, seed=1, mode=mode, **options)
    return run.trials().collect().sort("cell", "trial")["value"].to_numpy()


def line_of(text):
    return WRONG.read_text().splitlines().index(f"    {text}") + 1


@pytest.mark.parametrize(
    ("arguments", "line", "error"),
    [
        ("first_six turns=100,2", "return found", "UnboundLocalError"),
        ("root", "return int(math.sqrt(rng.normal(3, 1)))", f"ValueError: {NO_ROOT}"),
    ],
)
def test_pythons_error_comes_with_its_trial_and_line(cli, mode, arguments, line, error):
    said = cli(f"run {WRONG}:{arguments} -n 10000 --seed 1 --mode {mode}", 1).stderr
    assert "failed in trial " in said
    assert f"line {line_of(line)}: {error}" in said


def test_a_product_passes_64_bits(mode):
    pots = values(f"{WRONG}:growth", mode, {"rounds": [5, 60]})
    assert pots.min() > 0
    assert pots.max() > 2**64
    assert np.array_equal(pots, values(f"{WRONG}:growth", "python", {"rounds": [5, 60]}))


def test_two_is_no_bool(mode):
    with pytest.raises(playout.PlayoutError, match="bool"):
        values(f"{WRONG}:not_a_flag", mode)


def test_fields_go_by_their_names(mode):
    rows = playout.run(f"{WRONG}:swapped", trials=100, mode=mode).trials().collect()
    assert rows["cost"].max() < 1
    assert rows["gain"].min() >= 100


def test_a_size_gives_several_dice(mode):
    totals = values(f"{WRONG}:two_dice", mode)
    assert_mean(totals, 7)


def test_an_array_is_one_value(mode):
    drawn = values(f"{WRONG}:resample", mode, {"data": np.arange(50.0)})
    assert len(drawn) == 2000
    assert_mean(drawn, 24.5)


def test_a_matrix_is_one_value(mode):
    def corner(rng, data: np.ndarray) -> float:
        return data[-1, -1]

    assert list(values(corner, mode, {"data": np.arange(6.0).reshape(3, 2)}, 2)) == [5, 5]


@pytest.mark.parametrize("count", ["rng.die(9)", "len(np.zeros(rng.die(9)))"])
@pytest.mark.slow
def test_a_recursive_helper_reaches_other_processes(write, mode, count):
    source = "import numpy as np\ndef fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)\n"
    write("game.py", f"{source}def game(rng) -> int: return fib({count})\n")
    threads = values("game.py:game", mode)
    assert np.array_equal(values("game.py:game", mode, backend="loky", jobs=2), threads)
    assert set(threads) == {1, 2, 3, 5, 8, 13, 21, 34}
