import re
import subprocess
import sys
from pathlib import Path
from typing import Literal, NamedTuple

import numba
import numpy as np
import polars as pl
import pytest

import playout
from playout.programs.reach.code import UserCode
from tests.support import HOG, ROOT, assert_mean, play, rows_of, snapshot

HEAD = """\
import random
from typing import NamedTuple
import numpy as np
import playout

class Result(NamedTuple):
    value: int

@playout.experiment
def game(rng: playout.Rng, size: int = 3, items: list[int] = (1, 2)) -> Result:
"""
PAYOUTS = [0, 10, 100]


class Spin(NamedTuple):
    won: bool
    count: int
    amount: float = 0.5


def payout(index, bonus=0):
    return PAYOUTS[index] + bonus if index < 3 else payout(index - 3, bonus + 1)


@playout.experiment(check=lambda stake, mean: stake <= mean)
def wheel(
    rng: playout.Rng,
    stake: int = 1,
    mean: float = 2,
    fair: bool = True,
    mode: Literal["low", "high"] = "low",
    weights: list[float] = (0.5, 0.5),
    label: str = "plain",
) -> Spin:
    if not fair:
        return Spin(False, len(label))
    index = rng.choice(len(weights), p=weights) + (3 if mode == "high" else 0)
    return Spin(won=index > 0, count=payout(index) * stake, amount=index)


def test_every_kind_of_parameter_and_helper():
    sweep = {
        "fair": "yes,no",
        "mode": ["low", "high"],
        "weights": [(0, 0, 1)],
        "mean": 2.5,
        "label": "abc",
    }
    rows = playout.run(wheel, sweep, trials=2, seed=1).trials().collect().filter(trial=0)
    assert rows["won", "count", "amount"].rows() == [
        (True, 100, 2),
        (True, 101, 5),
        (False, 3, 0.5),
        (False, 3, 0.5),
    ]
    assert rows["weights", "mean", "stake"].row(0) == ("0+0+1", 2.5, 1)
    assert wheel(playout.Rng(), weights=(0, 1)) == Spin(True, 10, 1)


def test_a_check_skips_cells_and_a_clashing_name_gets_a_prefix():
    run = playout.run(wheel, {"stake": range(1, 6)}, trials=2)
    assert run.summary().filter(metric="won")["stake", "param_mean"].rows() == [(1, 2), (2, 2)]


def test_a_parameter_may_share_a_name_with_a_metric_or_a_column():
    def echo(rng, trial: int = 1, value: int = 2, cell: int = 3) -> int:
        return trial + value + cell

    run = playout.run(echo, {"trial": 5, "value": 6}, trials=1)
    assert run.trials().collect().to_dicts() == [
        {"cell": 0, "trial": 0, "param_trial": 5, "param_value": 6, "param_cell": 3, "value": 14}
    ]


def test_lists_act_as_lists_and_each_trial_gets_its_own(caplog):
    def draw(rng, deck, *, times=1):
        return sum([deck.pop() for _ in range(times)])

    def cards(
        rng, deck: list[int] = (1, 2), pair: tuple[int, ...] = (7,), odds: np.ndarray = (0.5, 2)
    ) -> float:
        size = len(deck * 3 + list(PAYOUTS + PAYOUTS)) + len(pair + pair)
        return size + draw(rng, deck, times=2) + (odds * 2).sum()

    assert set(play(cards, {}, 50)["value"]) == {14 + 3 + 5}
    assert "Warning" not in caplog.text


@pytest.mark.parametrize("base", [lambda: 2, lambda: len(np.zeros(2))], ids=["plain", "numpy"])
def test_a_negative_power_has_pythons_value(base):
    def halves(rng) -> float:
        return base() ** -rng.die(3)

    rows = playout.run(halves, trials=100, seed=1, mode="compiled").trials().collect()
    assert rows["value"].to_list() == [2 ** -playout.Rng(1, n).die(3) for n in rows["trial"]]


def test_numpys_flags_add_up_to_true():
    def either(rng) -> int:
        flags = np.zeros(3) < 2
        return int(flags[0] + flags[1])

    assert playout.run(either, trials=100, mode="compiled").summary()["mean"].item() == 1


def test_a_helper_keeps_the_signature_that_it_was_compiled_with():
    inverse = numba.njit("float64(float64)")(lambda x: x**-1)

    def game(rng) -> float:
        return inverse(2)

    run = playout.run(game, trials=4)
    assert run.summary()["mean"].item() == playout.replay(run, 0, code=game).row["value"] == 0.5


def test_the_fingerprint_knows_which_helper_has_which_constant():
    def contest(first, second):
        attack, defend = map(lambda sides: lambda rng: rng.die(sides), (first, second))
        return UserCode.of(lambda rng: attack(rng) > defend(rng)).fingerprint

    assert contest(6, 20) == contest(6, 20) != contest(20, 6)


def test_hog():
    assert_mean(play(HOG, "dice=5", 500_000)["score"], 4 * 5 * (5 / 6) ** 5)


def test_the_platformers_clear_rate_falls_as_gaps_widen():
    run = playout.run(
        f"{ROOT}/examples/platformer.py:platformer", {"gap": "2..6"}, trials=5000, seed=1
    )
    summary = run.summary()
    cleared = summary.filter(metric="cleared")["mean"]
    assert cleared.is_sorted(descending=True)
    assert cleared[0] > 0.9
    assert cleared[-1] == 0
    assert summary.filter(metric="head_bumps")["mean"][0] > 0


@pytest.mark.parametrize(
    ("body", "code", "message"),
    [
        ("return Result(open('x').read())", 2, "line 11: game cannot be compiled"),
        ("return Result(rng.dice(2))", 1, "line 11: AttributeError"),
        ("return Result(missing)", 2, "name 'missing' is not defined"),
        ("return Result(np.arange(4).flat[size + 1])", 2, "line 11: game cannot be compiled"),
        ("return Result(1", 2, "line 11"),
        (
            "return Result(np.zeros(size, np.int64)[rng.integers(size + 1)])",
            1,
            "line 11: IndexError",
        ),
        ("return Result(items[rng.die(2)])", 1, "line 11: IndexError"),
        ("return Result(6 // (rng.die(6) - 1))", 1, "line 11: ZeroDivisionError"),
        (
            "return Result(rng.die(size - 3))",
            1,
            "failed in trial 0 (size=3 items=1+2). game.py, line 11: ValueError",
        ),
    ],
)
def test_mistakes_get_one_line(cli, write, body, code, message):
    write("game.py", f"{HEAD}    {body}\n")
    said = cli("run game.py:game -n 1000 --seed 1 --mode compiled --out out", code).stderr
    (line,) = (each for each in said.splitlines() if not re.match(r" *\d+% ", each))  # progress
    assert message in line
    assert Path("out").exists() == (code == 1)


@pytest.mark.parametrize(
    ("body", "mode"),
    [
        ("return Result(rng.die(2.5))", "compiled"),
        ("return Result(rng.random())", "compiled"),
        ("return Result(sum(rng.die(6) for _ in items))", "compiled"),
        ("return Result(random.randint(1, 6))", "compiled"),
        ("return Result(np.random.randint(6))", "compiled"),
        ("return Result(rng.gamma(2))", "compiled"),
    ],
)
def test_what_numba_would_refuse_or_get_wrong_has_pythons_rows(cli, write, body, mode):
    write("game.py", f"{HEAD}    {body}\n")
    for each in (mode, "python"):
        cli(f"run game.py:game -n 200 --seed 1 --mode {each} --out {each}")
    assert rows_of(mode).equals(rows_of("python"))
    assert rows_of(mode)["value"].n_unique() > 1


def test_a_function_that_returns_nothing_is_pointed_out(cli, write):
    write("game.py", f"{HEAD}    pass\n")
    assert "game returned nothing" in cli("run game.py:game -n 10 --mode compiled").output


def test_the_failing_trial_is_named_and_can_be_replayed(cli, write):
    write(
        "game.py",
        f"{HEAD}    if rng.die(5000) == 1:\n        raise ValueError('bad luck')\n"
        "    return Result(1)\n",
    )
    first = next(trial for trial in range(99_999) if playout.Rng(1, trial).die(5000) == 1)
    assert f"failed in trial {first} " in cli("run game.py:game --seed 1 -j 4 --out out", 1).stderr
    assert playout.load("out").stop_reason == "error"
    assert (
        "line 12: ValueError: bad luck"
        in cli(f"replay out --trial {first} --code game.py", 1).stderr
    )


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def game(size: int) -> int: return 1", "no default for size"),
        ("def game(rng, table: dict) -> int: return 1", "no default for table"),
        ("def game(rng, size: int) -> int: return 1", "no default for size"),
        ("def gamme(rng) -> int: return 1", "Did you mean gamme?"),
        ("import nothing_of_this_name\ndef game(): return 1", "line 1: ModuleNotFoundError"),
    ],
)
def test_bad_definitions_are_refused(cli, write, source, message):
    write("game.py", source)
    assert message in cli("run game.py:game", 2).stderr


def test_changed_code_is_refused_but_a_comment_is_no_change(cli, write):
    source = "BONUS = 1\ndef helper(x): return x + BONUS\n"
    source += "def game(rng) -> int: return helper(rng.die(6))\n"
    write("game.py", source)
    cli("run game.py:game -n 10 --out out")
    before = snapshot("out")
    for edit in (
        source.replace("= 1", "= 2"),
        source.replace("x + ", "x - "),
        source.replace("(6)", "(8)"),
    ):
        write("game.py", edit)
        assert "game has changed" in cli("run game.py:game -n 20 --out out", 2).stderr
        assert "has changed" in cli("verify out --code game.py", 2).stderr
    assert snapshot("out") == before
    write("game.py", f"# a comment\n\n{source}")
    cli("run game.py:game -n 20 --out out")
    assert len(rows_of("out")) == 20


def test_replay_runs_plain_python_and_only_the_named_file(cli, write):
    write("game.py", f"{HEAD}    return Result(rng.die(1000))\n")
    cli("run game.py:game -n 10 --out out")
    write(
        "game.py",
        "import os; os.system('echo >ran')\n"
        f"{HEAD}    print(type(rng), {{'plain': object()}}.keys())\n"
        "    return Result(rng.die(1000))\n",
    )
    assert "--code" in cli("replay out --trial 7", 2).stderr
    for command in ("summary out", "verify out", "report out"):
        cli(command)
    assert not Path("ran").exists()
    output = cli("replay out --trial 7 --code game.py").stdout
    assert "dict_keys(['plain'])" in output
    assert f"value={rows_of('out')['value'][7]}" in output


def test_helpers_from_a_sibling_module_reach_other_processes(write):
    write("sibling_rules.py", "SIDES = 4\ndef roll(rng): return rng.die(SIDES)\n")
    write(
        "game.py",
        "from __future__ import annotations\nimport sibling_rules\n"
        "def game(rng: Rng) -> int: return sibling_rules.roll(rng)\n",
    )
    run = playout.run("game.py:game", trials=500, seed=1, backend="loky", jobs=2)
    assert set(run.trials().collect()["value"]) == {1, 2, 3, 4}


def test_a_notebook_may_redefine_a_helper():
    cells = """
import playout
@playout.experiment
def game(rng) -> int:
    return helper()
for source in ("def helper(): return 1", "def helper(): return 2"):
    exec(source)
    print(playout.run(game, trials=4).summary()["mean"][0])
"""
    assert subprocess.check_output([sys.executable, "-c", cells], text=True).split() == [
        "1.0",
        "2.0",
    ]


def test_values_that_are_not_finite_are_reported(cli):
    def odd(rng, kind: int = 0) -> float:
        return (np.nan, np.inf, 1.0)[kind] if rng.die(4) == 1 else rng.random()

    run = playout.run(odd, {"kind": [2, 0, 1]}, trials=1000, seed=1, out="out")
    summary, count = run.summary(), rows_of("out").filter(pl.col("value").is_nan()).height
    assert summary["nonfinite"].to_list() == [0, count, count]
    assert np.isnan(summary["mean"][1])
    assert summary["mean", "max", "low"].row(2) == (np.inf, np.inf, None)
    for command in (
        "summary out",
        "compare out",
        "distribution out",
        "distribution out --chance value<0.5",
    ):
        assert "nan or infinite" in cli(command).stdout
    assert "NaN" not in cli("summary out --format json").stdout
    assert "Not shown: 2 cells" in playout.plot(run).axes[0].get_title()
    assert "nan or infinite" in playout.report(run).read_text("utf-8")
