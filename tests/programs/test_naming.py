"""A script runs as it stands, wherever its answer is."""

import json
import os
import shutil
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow.parquet as pq
import pytest

import playout
from tests.programs.test_meaning import commands_in
from tests.support import ROOT, assert_mean, rows_of, shell, tamper


@pytest.fixture(autouse=True)
def cases(tmp_path):
    shutil.copytree(ROOT / "tests/models/naming", tmp_path, dirs_exist_ok=True)


def means(run):
    return dict(run.summary().select("metric", "mean").iter_rows())


FORMS = {
    "only_prints.py": ("share_of_sixes", 1 / 6),
    "only_prints.py:study --results sixes": ("sixes", 1000 / 6),
    "in_a_class.py --results 'casino.money,square=casino.money**2'": ("square", 10),
    "'in_a_class.py:Casino(bets).evening() ** 2' bets=16": ("value", 16),
    "nested_extra.py:rally": ("value_0", 0.733432),
    "grid_result.py:trial": ("heat:1:2", 0.5),
    "nested_flags.py:trial": ("ols:est", 5),
    "notebook.ipynb:throw": ("value", 3.5),
    "pack/game.py:trial": ("value", 3.5),
    "pack.game:trial pack.rules.SIDES=20": ("value", 10.5),
}


@pytest.mark.parametrize("words", FORMS)
@pytest.mark.slow
def test_each_form_compiles_resumes_replays_and_verifies(cli, words):
    cli(f"run {words} -n 300 --seed 1 --mode python --out python")
    for trials in (100, 300):
        cli(f"run {words} -n {trials} --seed 1 --mode compiled --out run")
    assert rows_of("run").equals(rows_of("python"))
    run, (metric, mean) = playout.load("run"), FORMS[words]
    assert not run.warnings
    found = run.summary().filter(metric=metric).row(0, named=True)
    assert abs(found["mean"] - mean) < 4.5 * found["se"]
    file = words.strip("'").split()[0].partition(":")[0]
    assert "differs" not in cli(f"replay run --trial 3 --code {file}").output
    assert playout.verify("run", code=file).ok
    rows = "run/trials.parquet"
    counted = duckdb.sql(f"select * from '{rows}/*.parquet'").fetchall()
    assert len(pd.read_parquet(rows)) == len(pq.read_table(rows)) == len(counted) == 300
    cli("export run --out rows.csv")
    cli("export run --out rows.parquet")
    assert len(pd.read_csv("rows.csv")) == len(pd.read_parquet("rows.parquet")) == 300


def test_the_stored_command_of_a_package_reproduces_the_run(cli, write):
    write("pack/__init__.py", "")
    write(
        "pack/other.py",
        "from .rules import SIDES\nfrom . import game\ndef t():\n    return game.trial() * SIDES\n",
    )
    cli("run pack.other:t -n 20 --mode python --out run")
    command = json.loads(Path("run/manifest.json").read_text())["command"]
    cli(f"{command.removeprefix('playout')} --out again")
    assert rows_of("run").equals(rows_of("again"))
    home = Path("site-packages").resolve()
    home.mkdir()
    shutil.move("pack", home)
    done = shell(
        *command.split()[1:], "--out", "installed", env=os.environ | {"PYTHONPATH": str(home)}
    )
    assert done.returncode == 0, done.stderr
    assert rows_of("run").equals(rows_of("installed"))


PRINTS = {
    "print(f'Win rate: {x:.1%} of {N} games')": {"win_rate": 0.123456},
    "print('%d games, mean %.2f' % (N, x))": {"games_mean": 0.123456},
    "print('mean {:.1f}, twice {}'.format(x, round(2 * x, 1)))": {
        "mean": 0.123456,
        "twice": 0.246912,
    },
    "print(str(x) + ' wins and ' + str(2 * x) + ' losses')": {
        "wins_and": 0.123456,
        "losses": 0.246912,
    },
    "text = f'score {x:.0f}'\nprint(text)": {"score": 0.123456},
    "print('Chance:')\nprint(x)": {"chance": 0.123456},
    "for i in range(3):\n    print('roll', x)\nprint('end', x)": {"end": 0.123456},
    "for n in (1, 2):\n    print(f'n={n}: p={n * x}')": {"n_p:1": 0.123456, "n_p:2": 0.246912},
    "for i in range(99):\n    print(i, x)\nprint('end', x)": {"end": 0.123456},
    "for k, v in {'a': x}.items():\n    print(k, 'wins', v)": {"wins:a": 0.123456},
    "t = time.time()\nprint('got', x, 'in', time.time() - t)": {"got": 0.123456},
    "print({'a': x})": {"a_x:a": 0.123456},
}


@pytest.mark.parametrize("text", PRINTS)
def test_printed_numbers_are_named_by_their_words_and_keep_all_digits(write, text):
    write("s.py", f"import random, time\nN = 10\nx = 0.123456 + 0 * random.random()\n{text}\n")
    run = playout.run("s.py", trials=2, mode="python", jobs=1, keep=False)
    assert means(run) == pytest.approx(PRINTS[text], abs=1e-12)


@pytest.mark.parametrize("mode", ["compiled", "python"])
def test_options_and_words_of_the_command_line_are_parameters(write, mode):
    text = """
        import argparse, random, sys
        parser = argparse.ArgumentParser()
        parser.add_argument("-n", "--num-dice", type=int, default=1)
        parser.add_argument("--loud", action="store_true")
        args = parser.parse_args()
        print("total", sum(random.randint(1, 1) for _ in range(args.num_dice)) + 10 * args.loud)
    """
    for given, totals in [({"num_dice": [2, 3], "loud": True}, [12, 13]), ({"argv": "-n 5"}, [5])]:
        run = playout.run(write("s.py", text), given, trials=1, mode=mode)
        assert rows_of(run.path)["total"].to_list() == totals


def test_questions_get_answers_and_the_number_of_trials_suits_the_script(write):
    text = """
        import random, time
        def main():
            n = int(input())
            time.sleep(0.04)
            print(random.randint(n, n))
        main()
    """
    run = playout.run(write("s.py", text), {"answers": "7"}, jobs=4)
    assert rows_of(run.path)[:, -1].to_list() == [7] * 100


def test_a_notebook_passes_over_its_magics(write):
    sources = [
        "%matplotlib inline\n!ls\nimport random",
        "%%bash\nls",
        "%time x = random.randint(4, 4)\nx",
    ]
    write("n.ipynb", json.dumps({"cells": [{"cell_type": "code", "source": s} for s in sources]}))
    assert means(playout.run("n.ipynb", trials=2, mode="python")) == {"x": 4}


def test_each_leaf_keeps_its_kind_and_what_cannot_be_stored_is_left_out(write):
    text = """
        import pandas as pd
        def t(rng):
            x = rng.random()
            players = [{"seat": n, "won": x > 0.5, "name": "ab"[n]} for n in range(2)]
            if x > 0.99:
                players[0]["late"] = 1.5
            table = pd.DataFrame({"a": [x, 2]})
            ols = {"est": x, "hit": x > 0.9}
            return {"ols": ols, "hit": x > 0.9, "players": players, "table": table, "f": len}
    """
    run = playout.run(f"{write('m.py', text)}:t", trials=2000, seed=1, mode="python")
    summary, rows = run.summary(), rows_of(run.path)
    ends = (summary.filter(metric=name).select("low", "high") for name in ("hit", "ols:hit"))
    assert next(ends).equals(next(ends))
    assert rows["players"][0][1] == {
        "seat": 1,
        "won": rows["ols:est"][0] > 0.5,
        "name": "b",
        "late": None,
    }
    assert rows["table"][0].to_list() == [{"a": rows["ols:est"][0]}, {"a": 2}]
    assert "f holds a builtin_function_or_method" in run.warnings[0]
    assert playout.verify(run, code="m.py").ok


@pytest.mark.parametrize("mode", ["compiled", "python"])
def test_a_list_that_is_usually_empty(mode):
    rows = rows_of(playout.run("empty_list.py:play", trials=9000, seed=1, mode=mode).path)
    assert_mean(rows["value"].list.len().to_numpy(), 0.003)


def test_all_that_is_listed_runs_and_a_refusal_ends_with_such_a_command(cli):
    listed = commands_in(cli("list in_a_class.py").stdout + cli("list only_prints.py").stdout)
    assert len(listed) == 4
    for words in ("in_a_class.py:Casino.evening", "only_prints.py:stady", "pack/game.py"):
        listed += [commands_in(cli(f"run {words}", 2).stderr)[-1]]
    for command in listed:
        cli(f"{command} -n 2 --mode python")


def test_the_refusal_of_a_chain_gives_the_chain_as_one_trial(cli):
    shutil.copy(ROOT / "tests/models/meaning/shoe_lazy.py", ".")
    cli(f"{commands_in(cli('run shoe_lazy.py:hand', 2).stderr)[-1]} --seed 1 --out run")
    assert_mean(rows_of("run")["value"].to_numpy(), 8 / 17)


def test_a_run_folder_cannot_bring_its_own_code(cli):
    cli("run 'in_a_class.py:Casino().evening()' -n 2 --mode python --out run")
    text = "random._os.getcwd()"
    tamper("run/manifest.json", lambda data: data["code"].update(name=text))
    assert "never executes code" in cli("replay run --trial 0 --code in_a_class.py", 2).stderr
