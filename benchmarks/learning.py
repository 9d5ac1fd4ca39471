"""Learning a bot with the default budget: how near the best it comes, and how long that takes."""

import functools
import tempfile
from collections.abc import Iterator

import numpy as np

import playout
from benchmarks.harness import ROOT, Result, at_least, at_most, in_turns
from benchmarks.pipeline import python
from playout.exploration.learning.question import COMPILED_BUDGET

# Each with its options, the best mean, and the share of that which a bot may miss.
_GAMES = {
    "pig_bots.py:play": ({"decide": "cautious", "min": "value"}, 6.432579103, 0.002),
    "zombie.py:turn": ({"decide": "strategy", "max": "score"}, 2.258550970, 0.005),
}
_SEEDS = range(10)


def _command(*words: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        python("-m", "playout", *words, "--out", f"{folder}/run")


def learned_bots() -> Iterator[Result]:
    for name, (options, best, share) in _GAMES.items():
        with tempfile.TemporaryDirectory() as folder:
            learn = functools.partial(playout.learn, f"{ROOT}/tests/models/{name}", **options)
            found = [learn(seed=seed, out=f"{folder}/{seed}").figures for seed in _SEEDS]
        misses = [abs(each["exact"] / best - 1) for each in found]
        spread = f"{np.median(misses):.3%} off in the median and {max(misses):.3%} at worst"
        near = sum(miss <= share for miss in misses)
        yield at_least(f"{name}, {spread}: within {share:.1%}", near, 9, f" of {len(_SEEDS)}")
        worst = max(abs(each["bound"] - best) for each in found)
        yield at_most(f"{name}: the bound's error", worst, 1e-9, "")


def learning_time() -> Iterator[Result]:
    for name, (options, _, _) in _GAMES.items():
        game = f"{ROOT}/tests/models/{name}"
        flags = [word for key, value in options.items() for word in (f"--{key}", value)]
        commands = ("learn", game, *flags), ("run", game, "-n", str(COMPILED_BUDGET))
        (learning, playing), _ = in_turns([functools.partial(_command, *c) for c in commands], 3)
        work = f"{name}, learned in {np.median(learning):.1f} s, over a run of its budget"
        yield at_most(work, np.median(learning / playing), 3, "x")


SUITES = (learned_bots, learning_time)
