"""Numbers, files and failures that were once wrong, misread or misleading."""

import errno
import math
import os
import shutil
import subprocess
import sys
import types
from pathlib import Path

import filelock
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import playout
from playout.errors import InputError, PlayoutError
from playout.inputs.data_files import read_data
from playout.support import disk, machine
from tests.support import ROOT, posix_only, rows_of, shell


@pytest.fixture(autouse=True)
def cases(tmp_path):
    shutil.copytree(ROOT / "tests/models/faults", tmp_path, dirs_exist_ok=True)


def odd(rng):
    """Each pair of columns has another mixture of nan, infinity and None."""
    kinds = {"plain": [], "nan": [math.nan], "inf": [math.inf], "null": [None]}
    kinds["all"] = [math.nan, math.inf, -math.inf, None]
    drawn = {n: [*others, *rng.normal(size=8).tolist()] for n, others in kinds.items()}
    return {f"x_{name}": rng.choice(values) for name, values in drawn.items()}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return playout.run(odd, trials=999, seed=1, mode="python", out=tmp_path_factory.mktemp("r"))


VALUES = {
    "{}": lambda x: x,
    "{} > 0.5": lambda x: x > 0.5,
    "{} != 0": lambda x: x != 0,
    "not {} <= 0": lambda x: ~(x <= 0),
    "-1 < {} < 1": lambda x: (x > -1) & (x < 1),
    "{} between 0 and 9": lambda x: (x >= 0) & (x <= 9),
    "exp(-{}^2)": lambda x: np.exp(-(x**2)),
    "2^{}^2": lambda x: 2 ** (x**2),
    "{} % 0.75": lambda x: x % 0.75,
    "least({}, 1)": lambda x: np.minimum(x, 1),
}
STATISTICS = {
    "avg({})": np.mean,
    "stddev({})": lambda x: np.std(x, ddof=1),
    "median({})": np.nanmedian,
    "quantile({}, 0.25)": lambda x: np.nanquantile(x, 0.25, method="inverted_cdf"),
}
columns = st.sampled_from(["x_plain", "x_nan", "x_inf", "x_null", "x_all"])


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(columns, st.sampled_from([*VALUES]), st.sampled_from([*STATISTICS]))
def test_an_estimate_is_numpys(run, column, value, statistic):
    stored = rows_of(run.path)[column]
    if value.startswith("least"):  # which, as in SQL, passes over a missing value
        stored = stored.fill_null(1.0)
    with np.errstate(all="ignore"):
        expected = STATISTICS[statistic](VALUES[value](stored.drop_nulls().to_numpy()) * 1.0)
    found = run.estimate(statistic.format(value.format(column))).row(0, named=True)
    assert found["estimate"] == (pytest.approx(expected) if np.isfinite(expected) else None)
    assert ("nan or infinite" in (found["caveat"] or "")) == (column[2:] in ("nan", "inf", "all"))


def test_statistics_agree_with_each_other(run):
    ends = "se", "low", "high"
    assert run.estimate("avg(x_null)").select(ends).row(0) == pytest.approx(
        run.summary().filter(metric="x_null").select(ends).row(0)
    )
    assert run.estimate("avg(x_all>0)")["estimate"][0] == run.chance("x_all>0")["probability"][0]
    quantile = run.quantiles("x_all", 0.25)["value"][0]
    assert run.estimate("quantile(x_all, 0.25)")["estimate"][0] == quantile


@pytest.mark.parametrize(
    "text", ["avg(x_nan between symmetric 1 and 0)", "avg(x_nan ignore nulls)"]
)
def test_syntax_that_is_not_honoured_is_refused(run, text):
    with pytest.raises(InputError):
        run.estimate(text)


def test_no_option_is_dropped(cli, write):
    assert "--seed is given 2 times" in cli("run pig --seed 1 --seed 2", 2).stderr
    write(
        "m.py",
        "def t(rng, a=0.5, b=1.0):\n    return {'p': rng.random() < a, 'm': rng.normal(a * b)}",
    )
    cli("search m.py:t a=0.0..1.0 b=1.0..20.0 --target p=0.7 --target m=5 --seed 1 --out s")
    winner = playout.load("s/fresh").cells().row(0, named=True)
    assert (winner["a"], winner["a"] * winner["b"]) == pytest.approx((0.7, 5), rel=0.1)


def test_a_bot_that_did_not_play_has_no_share(write):
    write("m.py", "def t(rng, a='x', b='y'):\n    return {'winner': a if rng.random() < 2 else b}")
    run = playout.run(
        "m.py:t", [{"a": "x", "b": "y"}, {"a": "y", "b": "z"}], trials=9, mode="python"
    )
    shares = run.summary().select("cell", "metric", "mean").rows()
    assert shares == [(0, "winner:x", 1), (0, "winner:y", 0), (1, "winner:y", 1)]


DATA = {
    ",demand\n0,12.5\n1,7.75\n": [12.5, 7.75],
    ",0,1\n0,1.5,2\n1,3,4\n": [[1.5, 2], [3, 4]],
    'a,b\n"1",1.5,2\n"2",3,4\n': [[1.5, 2], [3, 4]],
    "2019,2020\n1.5,2.5\n3.5,4.5\n": [[1.5, 2.5], [3.5, 4.5]],
    "demand\n12,5\n7,75\n3\n": [12.5, 7.75, 3],
    "12,5\n7,05\n": [12.5, 7.05],
    "a;b\n1,5;1.000,25\n2;3\n": [[1.5, 1000.25], [2, 3]],
    "1.5,2,\n3,4,\n": [[1.5, 2], [3, 4]],
    "Sales\n\n,a,b\nx,1,2\ny,3,4\nTotal,4,6\n": [[1, 2], [3, 4]],
    "10,20\n3,4\n": [[10, 20], [3, 4]],
    "12,5\n7,75\n3,25\n": "decimal comma",
    "a,b\n1,2\n3,4\n5,6\n9,12\n": "sum of the others",
    "a,b\n1,2\n3,4,5\n": "number of fields",
}


@pytest.mark.parametrize("text", DATA)
def test_a_data_file_gives_its_array_or_the_cause(write, text):
    path = Path(write("data.csv", text))
    if isinstance(DATA[text], str):
        with pytest.raises(InputError, match=DATA[text]):
            read_data(path, "numpy", print)
    else:
        assert read_data(path, "numpy", print).tolist() == DATA[text]


def test_a_row_of_totals_is_no_cell():
    run = playout.run("data_model.py:shop", cells="total_row.csv", trials=1, mode="python")
    assert run.cells()["stock"].to_list() == [100, 1250, 80]


def test_a_whole_number_is_never_rounded():
    with pytest.raises(PlayoutError, match="would be rounded"):
        playout.run("big.py:hash64", trials=100, mode="python")


@pytest.mark.parametrize("mode", ["compiled", "python"])
@pytest.mark.slow
def test_a_runaway_trial_is_stopped_and_named(mode):
    options = ["--seed", 1, "--mode", mode, "-j", 1]
    eaten = shell("run", "endless.py:eat_rare", *options, "--memory-limit", "1.2GB")
    spun = shell("run", "endless.py:spin", *options, "--time-limit", "4s")
    assert (eaten.returncode, spun.returncode) == (1, 0)
    assert "--memory-limit" in eaten.stderr
    eater, spinner = (each.stderr.split("--trial ")[1].split()[0] for each in (eaten, spun))
    assert eater == spinner  # both take their rare path in the same trial


def test_the_memory_limit_is_the_least_that_is_allowed(monkeypatch, write, caplog):
    monkeypatch.setattr(machine, "_CONTROL_GROUPS", Path.cwd())
    monkeypatch.setattr(machine, "_MEMBERSHIP", Path(write("cgroup", "0::/job/step\n")))
    Path("job").mkdir()
    write("job/memory.max", "1000000000\n")
    assert machine.memory_limit(None) == 750_000_000
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "800")
    assert machine.memory_limit(None) == 600 * 2**20
    assert machine.fitting_processes(machine.memory_limit("2GiB")) == 6


def test_finders_files_have_no_effect(cli, write):
    Path("run").mkdir()
    write("run/.DS_Store", "")
    cli("run pig -n 10 --out run")
    write("run/trials.parquet/.DS_Store", "")
    assert playout.verify("run").ok


@posix_only("fcntl")
def test_macos_gets_a_full_sync(monkeypatch):
    calls = []
    fcntl = types.SimpleNamespace(F_FULLFSYNC=51, fcntl=lambda *given: calls.append(given[1]))
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "fcntl", fcntl)
        patch.setattr(sys, "platform", "darwin")
        disk.write_synced(Path("file"), b"")
    assert calls == [51]


def test_an_export_warns_of_repeated_trials_and_clears_up_after_a_killed_one(cli, caplog, write):
    for name in "ab":
        cli(f"run pig -n 10 --seed 1 --out runs/{name}")
    left = Path(write(".playout-99999999-ab.tmp", ""))
    playout.export("runs", "rows.csv")
    assert "there twice" in caplog.text
    assert not left.exists()


def test_errors_name_their_cause(cli, monkeypatch, write):
    Path("wide.py").write_text("def t():\n    return 1\n", "utf-16")
    assert "UTF-16" in cli("run wide.py:t", 2).stderr
    cli(f"run {write('UP.PY', 'def t(): return 1')}:t -n 1 --mode python")

    def refuse(*arguments, **keywords):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(filelock, "lock_descriptor", refuse)
    assert "cannot lock" in cli("run pig -n 1", 2).stderr


def test_a_damaged_cache_costs_one_line(tmp_path):
    environment = os.environ | {"PLAYOUT_CACHE_DIR": str(tmp_path / "cache")}
    words = "run", "nan_sql.py:trial", "-n", 5, "--mode", "python"
    shell(*words, env=environment)
    for entry in Path("cache").iterdir():
        entry.write_bytes(entry.read_bytes()[:-3])
    done = shell(*words, env=environment)
    assert (done.returncode, done.stderr.count("damaged entry"), "Traceback" in done.stderr) == (
        0,
        1,
        False,
    )


def test_the_gate_does_not_time_an_installed_copy_twice(write):
    Path("src/rules").mkdir(parents=True)
    write("src/rules/__init__.py", "SIDES = 6")
    write("game.py", "import rules\ndef t(rng):\n    return rng.die(rules.SIDES)")
    for words in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=t", "-c", "user.email=t@t", "commit", "-m", "a"],
    ):
        subprocess.run(["git", *words], check=True, capture_output=True)
    shutil.copytree("src", home := Path("site-packages").resolve())
    done = shell(
        "bench",
        "game.py:t",
        "--quick",
        "--versus",
        "HEAD",
        "--mode",
        "python",
        env=os.environ | {"PYTHONPATH": str(home)},
    )
    assert done.returncode == 2
    assert "both sides would time the same code" in done.stderr


@pytest.mark.slow
def test_the_interpreter_gives_blas_one_thread(monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    run = playout.run("blas_threads.py:trial", trials=2, mode="python", keep=False)
    assert run.trials().collect()["threads"].to_list() == [1, 1]
