"""The generators of a script. TrialStreams patches for good, so each check has its own process."""

import multiprocessing
import pickle
import random
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from playout import Rng
from playout.programs.interpreter.streams import TrialStreams, loading
from tests.streams.test_rng import Twin
from tests.support import FOUR_SIGMA

MODULE = """
import random, numpy as np
from random import gauss, seed
from numpy.random import PCG64, RandomState, default_rng
mine, modern, legacy = random.Random(1), default_rng(1), RandomState(1)
bound = modern.random
"""
DRAWS = [
    "random.random()",
    "stats.norm.cdf(gauss(0, 1))",
    "np.random.rand()",
    "mine.random()",
    "bound()",
    "stats.norm.cdf(legacy.randn())",
    "stats.norm.cdf(stats.norm.rvs())",
    "stats.uniform.rvs(random_state=42)",
    "stats.uniform.rvs(random_state=rng)",
    "rng.substream(3).random()",
    "seed(7) or random.random()",
    "np.random.seed(7) or np.random.rand()",
    "default_rng(7).random()",
    "default_rng().random()",
    "random.Random().random()",
    "np.random.Generator(PCG64(8)).random()",
    "np.random.Generator(PCG64(8).jumped()).random()",
    "np.random.Generator(np.random.Philox(key=8)).random()",
    "default_rng(np.random.SeedSequence(8).spawn(2)[1]).random()",
]


def load(source):
    with loading() as report:
        exec(source, names := {"stats": stats})
    return names, report.drew_unseeded


def adopted():
    before = load(MODULE)[0]  # its names are NumPy's own
    streams = TrialStreams()
    streams.adopt([before], [before[name] for name in ("mine", "modern", "legacy")])
    return streams, before | {"rng": streams.rng}


def trials_are_pure_uniform_and_independent():
    streams, names = adopted()
    code = compile(f"[{', '.join(DRAWS)}]", "draws", "eval")

    def play(trial):
        streams.start(1, trial)
        return eval(code, names)

    rows = np.array([play(trial) for trial in range(2001)])
    assert [play(trial) for trial in (9, 3)] == rows[[9, 3]].tolist()
    for column in rows.T:
        assert stats.kstest(column, "uniform").pvalue > FOUR_SIGMA / len(DRAWS)
    correlations = np.corrcoef(np.hstack([rows[1:], rows[:-1]]).T)
    assert np.abs(np.triu(correlations, 1)).max() < 5 / np.sqrt(len(rows))


def streams_have_their_documented_numbers():
    streams, names = adopted()
    streams.start(4, 9)
    for generator, number in (random, 2**20), (names["mine"], 2**21):
        twin = Twin(4, 9, number)
        halves = np.array([twin._word() for _ in range(312)], "<u8").view("<u4")
        assert generator.getstate() == (3, (*halves.tolist(), 0), None)
    drawn = np.random.rand(), names["bound"](), names["legacy"].rand(), streams.rng.random()
    assert drawn == tuple(Twin(4, 9, n).random() for n in (2**20 + 1, 2**21 + 1, 2**21 + 2, 0))
    seeded = [np.random.default_rng(seed).random() for seed in (50, None, 7, 50, None)]
    assert seeded == [Twin(4, 9, 2**22 + k).random() for k in (0, 1, 2, 0, 3)]


def equal_seeds_give_equal_numbers_within_a_trial():
    streams, names = adopted()
    streams.start(1, 0)
    for generator in random, names["mine"], random.Random():
        generator.seed("a")
        generator.seed()
        assert generator.gauss(0, 1) == random.Random("a").gauss(0, 1)
    for generator in np.random, names["legacy"], np.random.RandomState():
        generator.seed([1, 2])
        generator.seed()
        assert generator.randn() == np.random.RandomState(np.array([1, 2])).randn()


def libraries_still_work():
    streams, names = adopted()
    frame = pd.DataFrame({"a": range(1000)})

    def samples(trial):
        streams.start(1, trial)
        states = None, 3, streams.rng, names["legacy"], np.random.PCG64(1)
        return [frame.sample(4, random_state=state).a.tolist() for state in states]

    assert samples(0) == samples(0)
    assert all(one != two for one, two in zip(samples(0), samples(1), strict=True))
    assert np.random.default_rng(streams.rng) is streams.rng
    assert type(np.random.default_rng(1)) is np.random.Generator
    assert isinstance(names["legacy"], np.random.RandomState)
    assert not isinstance(streams.rng, np.random.RandomState)
    for generator in np.random.default_rng(1), np.random.RandomState(1), random.Random(1):
        assert pickle.loads(pickle.dumps(generator)).random() == generator.random()
    state = np.random.get_state(legacy=False)
    first = np.random.rand()
    np.random.set_state(state)
    assert np.random.rand() == first


def a_first_import_does_not_shift_the_streams():
    streams, _ = adopted()
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        with open(f"{folder}/late_library.py", "w") as file:
            file.write("import random; random.seed(1); own = random.Random()")
        patch.syspath_prepend(folder)
        source = "import late_library, random; x = random.random(), random.Random().random()"
        assert load(source)[0]["x"][1] == load(source)[0]["x"][1]
        del sys.modules["late_library"]
        results = []
        for _ in range(2):
            streams.start(1, 0)
            exec(source, names := {})
            results.append(names["x"])
        assert results[0] == results[1]


def seeds_are_usual_in_a_load_between_trials():
    source = MODULE + "seed(0); np.random.seed(0)\n"
    source += "x = gauss(0, 1), np.random.rand(), mine.random(), bound(), legacy.rand()"
    exec(source, usual := {})
    streams, _ = adopted()
    streams.start(1, 0)
    assert load(source)[0]["x"] == usual["x"]
    assert np.random.rand() == Twin(1, 0, 2**20 + 1).random()
    streams.adopt([], [own := Rng(5)])
    streams.start(1, 0)
    assert own.random() == Twin(1, 0, 2**21).random()


@pytest.mark.parametrize(
    "check",
    [
        trials_are_pure_uniform_and_independent,
        streams_have_their_documented_numbers,
        equal_seeds_give_equal_numbers_within_a_trial,
        libraries_still_work,
        a_first_import_does_not_shift_the_streams,
        seeds_are_usual_in_a_load_between_trials,
    ],
)
def test_in_a_child(check):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        child.submit(check).result()


@pytest.mark.parametrize(
    ("source", "drew_unseeded"),
    [
        ("x = random.random()", True),
        ("x = np.random.rand()", True),
        ("x = np.random.rand(); np.random.seed(1)", True),
        ("seed(1); seed(); x = random.random()", True),
        ("seed(1); x = np.random.rand()", True),
        ("seed(1); np.random.seed(1); x = random.random(), np.random.rand()", False),
        ("x = default_rng().random(), random.Random().random(), RandomState().rand()", False),
    ],
)
def test_a_load_repeats_and_leaves_the_process_as_it_was(source, drew_unseeded):
    def process():
        patched = random.seed, random.Random.seed, np.random.bit_generator.randbits
        return patched, random.getstate(), pickle.dumps(np.random.get_state())

    np.random.randn()
    before = process()
    (one, drew), (two, _) = load(MODULE + source), load(MODULE + source)
    assert (one["x"], drew) == (two["x"], drew_unseeded)
    assert process() == before
