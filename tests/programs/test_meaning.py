"""Playout gives the answer that the script gives under plain Python, or refuses with a choice."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell

import playout
from playout.errors import InputError
from tests.support import ROOT, assert_mean, rows_of, shell, snapshot, tamper

both_modes = pytest.mark.parametrize("mode", ["auto", "python"])


@pytest.fixture(autouse=True)
def cases(tmp_path):
    shutil.copytree(ROOT / "tests/models/meaning", tmp_path, dirs_exist_ok=True)


def commands_in(message):
    lines = (line.strip() for line in message.splitlines())
    return [line.removeprefix("playout ") for line in lines if line.startswith("playout run ")]


MEANS = {
    "main_setup.py:attack": 13.5,
    "driver_setup.py:roll": 10.5,
    "redefined.py:hit": 0.8,
    "driver_loop.py:top_card_is_ace": 1 / 13,
    "lru_clear.py:season": 0.5,
    "lru.py:season --reset": 0.5,
    "seeded_data.py --results resampled": 49.0958,
    "njit_helper.py:trial": 50,
    "njit_helper.py:seeded": 50,
}
SAME_IN_EVERY_TRIAL = {
    "seed_world.py:game": ("value", [16]),
    "fixed_design.py:trial": ("sxx", [8.962096]),
    "fixed_network.py:outbreak": ("edges", [99]),
    "cached_data.py:survey": ("truth", [1.5501415]),
    "seed_sweep.py:trial data_seed=0..2": ("value", [-0.183178, 0.0374873, -0.0497062]),
    "const_two.py:fight HP=4,100": ("value", [4, 100]),
}


@pytest.mark.parametrize("words", MEANS)
@pytest.mark.usefixtures("compiled_at_once")
def test_the_mean_is_the_scripts_and_both_modes_give_the_same_rows(cli, words):
    for mode in ("auto", "python"):
        cli(f"run {words} -n 3000 --seed 1 --mode {mode} --out {mode} -j {len(mode) // 3}")
    assert rows_of("auto").equals(rows_of("python"))
    values = rows_of("auto")[:, -1].to_numpy().astype(float)
    assert_mean(values, MEANS[words])
    assert values.std() > 0


@both_modes
@pytest.mark.parametrize("words", SAME_IN_EVERY_TRIAL)
@pytest.mark.usefixtures("compiled_at_once")
def test_what_the_script_fixes_stays_fixed(cli, words, mode):
    cli(f"run {words} -n 200 --mode {mode} --out run")
    said = " ".join(playout.load("run").warnings)
    name, values = SAME_IN_EVERY_TRIAL[words]
    assert rows_of("run")[name].to_numpy() == pytest.approx(np.repeat(values, 200), abs=1e-6)
    assert said.count("Python's own numbers, the same in every trial") == ("HP" not in words)


def test_a_kept_seed_is_handed_over_by_compiled_code(cli):
    cli("run seed_world.py:game -n 50 --mode compiled --out run")
    assert set(rows_of("run")["value"]) == {16}


@both_modes
@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("shoe_lazy.py:hand", "shoe.cards"),
        ("bankroll.py:spin", "bankroll"),
        ("lru.py:season", "the cache of strength"),
        ("library_generator.py:trial", "GAME"),
        ("seed_order.py:trial extra=false,true", "lines 7, 8"),
    ],
)
def test_two_readings_are_refused_with_commands_that_work(cli, words, named, mode):
    if "library" in words:
        pytest.importorskip("pyspiel")
    message = cli(f"run {words} --mode {mode}", 2).stderr
    assert named in message
    assert not Path("runs").exists()
    assert commands_in(message)
    for command in commands_in(message):
        cli(f"{command.removesuffix(' -n 100')} -n 4")


@pytest.mark.parametrize(("words", "line"), [("setstate.py:t", 4), ("rare_clock.py:t", 4)])
def test_what_cannot_be_repeated_is_refused(cli, words, line):
    assert f"line {line}" in cli(f"run {words}", 2).stderr


@pytest.mark.parametrize(
    "value",
    [
        "int(time.time()) % 2",
        "datetime.date.today().day",
        "datetime.datetime.now().minute",
        "secrets.randbelow(9999)",
        "os.urandom(4)[0]",
        "STARTED % 7",
    ],
)
def test_the_clock_and_entropy_are_found_on_a_rare_path(cli, write, value):
    head = "import datetime, os, random, secrets, time\nSTARTED = int(time.time())\n"
    write("m.py", f"{head}def t():\n    return {value} if random.random() < 0.1 else 0\n")
    assert "could not be repeated" in cli("run m.py:t", 2).stderr


def test_a_clock_that_does_not_reach_the_result_is_let_be(cli, write):
    text = """
        import random, time
        def t():
            random.seed(time.time())
            began = time.perf_counter()
            state = random.getstate()
            random.setstate(state)
            print(time.perf_counter() - began)
            return random.random()
    """
    cli(f"run {write('m.py', text)}:t -n 2000 --seed 1 --out run")
    assert_mean(rows_of("run")["value"].to_numpy(), 0.5)


def test_varied_seeds_stay_paired_between_cells(cli):
    cli("run seed_order.py:trial extra=false,true --vary-seeds all -n 50 --out run")
    first, second = (rows["value"] for rows in rows_of("run").partition_by("cell"))
    assert first.equals(second)
    assert first.n_unique() == 50
    cli("run seed_order.py:trial extra=false,true -n 60 --out run")  # the run knows the choice
    assert "Seeds are given at" in cli("run seed_order.py:trial --vary-seeds 3", 2).stderr


def test_a_loop_over_a_global_is_refused_with_its_values(cli, write):
    text = """
        import random
        P = 0.5
        def hit():
            return random.random() < P
        def main():
            global P
            for chance in [0.0, 1.0]:
                P = chance
                print(sum(hit() for _ in range(100)))
        main()
    """
    (command,) = commands_in(cli(f"run {write('m.py', text)}:hit", 2).stderr)
    cli(f"{command} -n 2 --out run")
    assert rows_of("run")["value"].to_list() == [False, False, True, True]


def test_a_constant_holds_against_functions_that_set_it(cli, write):
    text = """
        HP = 10
        def hard():
            global HP
            HP = 20
        def fight():
            return HP
        hard()
        left = fight()
    """
    write("m.py", text)
    for number, words in enumerate(["m.py:fight", "m.py --results left"]):
        cli(f"run {words} HP=4 -n 2 --mode compiled --out {number}")
        assert rows_of(str(number))[:, -1].to_list() == [4, 4]


def test_a_bot_from_python_sees_the_constant():
    done = subprocess.run([sys.executable, "passed_bot.py"], capture_output=True, text=True)
    assert [line.split()[1] for line in done.stdout.splitlines() if "_sees" in line] == [
        "50.000"
    ] * 2


@pytest.fixture
def notebook():
    kernel = InteractiveShell()

    def run_cells(*cells):
        for cell in cells:
            kernel.run_cell(cell, store_history=True).raise_error()
        return kernel.user_ns

    main = sys.modules["__main__"]
    yield run_cells
    sys.modules["__main__"] = main


@both_modes
@pytest.mark.usefixtures("compiled_at_once")
def test_what_a_notebook_derives_from_a_constant_follows_it(notebook, mode):
    names = notebook(
        "ARMOUR = 10\nFACTOR = 2", "CRITICAL = FACTOR * ARMOUR", "def hit():\n    return CRITICAL"
    )
    run = playout.run(names["hit"], {"ARMOUR": [1, 5]}, trials=2, mode=mode)
    assert rows_of(run.path)["value"].to_list() == [2, 2, 10, 10]
    assert run.mode == mode.replace("auto", "compiled")
    notebook("TABLE = {}\nTABLE['a'] = ARMOUR", "def hit():\n    return TABLE['a']")
    with pytest.raises(InputError, match="cannot be worked out again"):
        playout.run(names["hit"], {"ARMOUR": [1, 5]})


@pytest.mark.parametrize("name", ["reads", "reads_top_set"])
def test_a_changed_file_is_another_model(cli, name):
    cli(f"run {name}.py:game -n 20 --out run")
    Path("bonus.txt").write_text("5")
    before = snapshot("run")
    assert "bonus.txt has changed" in cli(f"run {name}.py:game -n 40 --out run", 2).stderr
    said = cli(f"verify run --code {name}.py", 1).output
    assert "bonus.txt has changed" in said
    assert "--repair" not in said
    assert snapshot("run") == before


@pytest.mark.parametrize("options", [[], ["--summary-only"]])
@pytest.mark.slow
def test_only_an_upgrade_that_changes_rows_is_refused(write, options):
    home = Path("site-packages").resolve()
    (home / "rules-1.dist-info").mkdir(parents=True)
    (home / "rules-1.dist-info/top_level.txt").write_text("rules")
    write("m.py", "import random, rules\ndef t():\n    return rules.score(random.random())\n")
    chance = 0.5 if options else 0.002

    def run_with(version, bonus, trials):
        (home / "rules-1.dist-info/METADATA").write_text(f"Name: rules\nVersion: {version}\n")
        (home / "rules.py").write_text(f"def score(x):\n    return {bonus} * (x < {chance})\n")
        environment = os.environ | {"PYTHONPATH": str(home), "PYTHONDONTWRITEBYTECODE": "1"}
        words = ["run", "m.py:t", "-n", trials, "--seed", 1, "--out", "run", *options]
        return shell(*words, env=environment)

    assert run_with(1, 1, 10_000).returncode == 0
    assert run_with(2, 1, 11_000).returncode == 0
    assert "rules went from 2 to 3" in run_with(3, 7, 12_000).stderr


def test_new_cells_are_not_added_to_rows_of_another_model(cli, write, monkeypatch):
    write("m.py", "import os\ndef t(n=1):\n    return n + len(os.environ['LEVEL'])\n")
    for level, words, code in [("a", "n=1", 0), ("a", "n=2", 0), ("abc", "n=3", 2)]:
        done = shell(
            "run", "m.py:t", words, "-n", 5, "--out", "run", env=os.environ | {"LEVEL": level}
        )
        assert done.returncode == code, done.stderr


def test_an_older_run_whose_meaning_has_changed_opens_and_is_not_extended(cli):
    cli("run seed_world.py:game -n 50 --vary-seeds all --out run")
    tamper("run/manifest.json", lambda data: data.pop("vary_seeds"))
    assert playout.load("run").summary()["trials"].to_list() == [50]
    assert "an earlier release" in cli("run seed_world.py:game -n 60 --out run", 2).stderr


def test_no_secret_is_stored(cli, monkeypatch):
    monkeypatch.setenv("MY_KEY", "hunter2")
    said = cli("run secret.py:t -n 5 --out run").output
    cli("report run --out run/report.html")
    assert "hunter2" not in said
    assert not [path for path, (data, _) in snapshot("run").items() if b"hunter2" in data]
    (cell,) = json.loads(Path("run/manifest.json").read_text())["cells"]
    assert cell["parameters"] == {"token": "default"}
