"""Under auto the interpreter starts at once, and compiled code takes over where it is faster."""

import os
import signal
from collections import defaultdict
from pathlib import Path

import psutil
import pytest

import playout
from playout.compiler.backend import building, cache, machine
from playout.programs import playing
from playout.programs.compiled import contest, heats
from tests.support import posix_only, rows_of, start, wait_until

GAME = "import random\ndef play(bot='a', top=6):\n    return 2 ** random.randint(1, top) % 1000"
UNSUPPORTED = """
import random
def play(chance=1.0):
    total = 0
    for _ in range(random.randint(1, 2)):
        total += len('a'.casefold()) if random.random() < chance else 0
    return total
"""


@pytest.fixture(autouse=True)
def game(write):
    write("game.py", GAME)


@pytest.fixture
def forgetful(monkeypatch):
    """Nothing is known of who is faster."""
    monkeypatch.setattr(contest, "_contests", {})
    monkeypatch.setattr(contest.cache, "recalled", _but_for("contest", cache.recalled))


def _but_for(first_part, recalled):
    return lambda parts: None if parts[0] == first_part else recalled(parts)


@pytest.fixture
def cold(monkeypatch, forgetful):
    """No program has machine code. What they all share stays in the cache."""
    monkeypatch.setattr(machine, "_entries", {})
    monkeypatch.setattr(building, "_demands", defaultdict(building._Demand))
    monkeypatch.setattr(building, "_builder", builder := building._Builder())
    monkeypatch.setattr(building, "_cached", lambda target: None)
    yield builder
    builder.close()


@pytest.fixture
def compiled_cells(monkeypatch):
    """The values of each cell in which compiled code has given rows."""
    cells, play = [], playing.CompiledSampler._compiled

    def noted(sampler, trials):
        cells.append(sampler._cell.values)
        return play(sampler, trials)

    monkeypatch.setattr(playing.CompiledSampler, "_compiled", noted)
    return cells


@pytest.fixture
def faster(monkeypatch):
    """Decide the heats by the cell, and not by the clock."""

    def decide(is_compiled_faster):
        def lap(heat, trials, batch, right=heats.Heat._lap):
            seconds = 0.0 if is_compiled_faster(heat._cell) else 9.0
            return right(heat, trials, batch)._replace(interpreted=3.0, compiled=seconds)

        monkeypatch.setattr(heats.Heat, "_lap", lap)

    return decide


def rows(parameters=None, **options):
    return rows_of(playout.run("game.py:play", parameters, seed=1, **options).path)


def test_a_small_run_builds_nothing_and_says_that_the_program_compiles(cold, monkeypatch):
    monkeypatch.setattr(cold, "order", pytest.fail)
    monkeypatch.setattr(building, "_build", pytest.fail)
    monkeypatch.setattr(building, "WORTHWHILE_SECONDS", 1000)
    for trials in (10, 20):
        assert playout.run("game.py:play", trials=trials, out="out").mode == "compiled"
    assert playout.verify("out", code="game.py").ok


def test_a_loop_of_small_runs_comes_to_use_compiled_code(cold, compiled_cells, faster):
    faster(lambda cell: True)
    wanted = rows(trials=50, mode="python")
    while not (cold._thread or compiled_cells):
        assert rows(trials=50).equals(wanted)
    wait_until(lambda: not cold._thread)
    assert rows(trials=50).equals(wanted)
    assert compiled_cells


def test_compiled_code_takes_over_in_the_middle_of_a_run(
    compiled_cells, forgetful, faster, monkeypatch, tasks_of_one_batch
):
    def late(code, *, waits, right=machine.compiled):
        if next(calls) < 20:
            raise machine.Unbuilt
        return right(code)

    calls = iter(range(10**9))
    monkeypatch.setattr(machine, "compiled", late)
    faster(lambda cell: True)
    assert rows(trials=60, jobs=2).equals(rows(trials=60, mode="python"))
    assert 0 < len(compiled_cells) <= 40


def test_each_cell_is_played_by_the_faster_and_others_follow_those_like_them(
    compiled_cells, forgetful, faster, monkeypatch
):
    monkeypatch.setattr(contest, "_OPENING_SECONDS", 1e9)
    monkeypatch.setattr(contest, "_OPENING_CELLS", 2)
    cells = [{"bot": bot, "top": top} for top in (4, 5) for bot in "ab"]
    wanted = rows(cells=cells, trials=30, mode="python")
    monkeypatch.setattr(machine, "compiled", lambda code, waits, f=machine.compiled: f(code))
    faster(lambda cell: cell["bot"] == "a")
    assert rows(cells=cells, trials=30, jobs=1).equals(wanted)
    assert {tuple(cell.values()) for cell in compiled_cells} == {("a", 4), ("a", 5)}


def test_trials_that_are_handed_over_count_against_compiled_code(
    compiled_cells, forgetful, monkeypatch
):
    monkeypatch.setattr(machine, "compiled", lambda code, waits, f=machine.compiled: f(code))
    run = playout.run("game.py:play", {"top": 10**5}, trials=50, seed=1, jobs=1)
    assert (run.mode, compiled_cells) == ("compiled", [])
    (warning,) = run.warnings
    assert "left to the interpreter" in warning and "line 3: a whole number passes" in warning


@pytest.mark.parametrize(("chance", "mode"), [(0.9, "python"), (0.1, "compiled")])
def test_what_most_trials_cannot_get_past_settles_the_mode(cold, write, caplog, chance, mode):
    write("game.py", UNSUPPORTED)
    assert playout.run("game.py:play", {"chance": chance}, trials=5).mode == mode
    assert ("line 6: play cannot be compiled" in caplog.text) == (mode == "python")
    assert not machine._entries


def test_the_interpreter_plays_on_if_the_compiler_dies(cold, monkeypatch, caplog):
    monkeypatch.setattr(building, "WORTHWHILE_SECONDS", 0)
    monkeypatch.setattr(building.Child, "send", _killing_for(building.Target))
    assert len(rows(trials=50)) == 50
    wait_until(lambda: not cold._thread)
    assert caplog.text.count("The interpreter plays on.") == 1


def _killing_for(kind, send=building.Child.send):
    return lambda child, sent: child.process.kill() if type(sent) is kind else send(child, sent)


@posix_only("SIGINT for another process")
@pytest.mark.parametrize("number", [signal.SIGINT, getattr(signal, "SIGKILL", None)])
def test_a_run_that_is_stopped_leaves_no_compiler_behind(number):
    def compilers():
        children = psutil.Process(process.pid).children()
        return [each for each in children if "building" in "".join(each.cmdline())]

    environment = os.environ | {"PLAYOUT_CACHE_DIR": "cache"}
    command = "run", "game.py:play", "--seed", 1, "--out", "out", "-j", 1
    process = start(*command, "-n", "1B", env=environment)
    wait_until(lambda: Path("out").exists() and rows_of("out").height)
    (compiler,) = compilers()
    process.send_signal(number)
    process.communicate()
    if number == signal.SIGINT:
        assert not compiler.is_running()
        assert {path.suffix for path in Path("cache").iterdir()} <= {".entry", ".tmp"}
    wait_until(lambda: not compiler.is_running() or compiler.status() == psutil.STATUS_ZOMBIE)
