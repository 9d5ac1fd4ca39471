"""A long trial's garbage is freed, and all that it still holds is kept."""

import pytest

from playout.compiler.backend import machine
from tests.compiler.twin import assert_compiles

SESSION = """
import random
from collections import Counter, defaultdict, deque
import numpy as np

class Link:
    def __init__(self, name, rest): self.name, self.rest = name, rest
    def depth(self): return 1 + (self.rest.depth() if self.rest else 0)

KEPT, TOTALS = [], np.zeros((3, 2))

def running():
    seen = [0]
    while True:
        seen = [seen[-1] + (yield seen[-1])]

def churn(box, turns):
    for turn in range(turns):
        box[0] = [turn, [0.5] * 200]
        if turn == turns - 1: raise KeyError(box)

def play():
    chain, recent, names, by_link, members, big = None, deque(maxlen=5), Counter(), {}, set(), 2**60
    lists, total, view, box = defaultdict(list), running(), np.arange(9.0)[1::3], [None]
    next(total)
    diary = ""
    last = lambda: recent[-1]
    for turn in range(6000):
        waste = {n: [n] * 20 for n in range(random.randint(5, 30))}
        recent.append((turn, len(waste), np.float64(turn) / 3))
        names[f"name {turn % 50}"] += 1
        view += 1
        diary += str(turn) if turn % 20 == 0 else ""
        TOTALS[turn % 3] += view[:2]
        big += total.send(turn)
        if turn % 500 == 0:
            chain = Link(str(turn), chain)
            by_link[chain], measure = turn, chain.depth
            members |= {chain, (turn, "a")}
            KEPT.append(chain)
            lists[turn % 3].append(waste)
            try: churn(box, 4000)
            except KeyError as error: box = error.args[0]
    found = [by_link[link] + (link in members) for link in KEPT]
    counts = [names[f"name {n}"] for n in range(50)]
    return [*found, *counts, *last(), *view, *TOTALS.ravel(), measure(), big % 1000, box[0][0],
            len(chain.name), len(lists[2][1]), random.random(), int(diary[-40:-30])]
"""


@pytest.fixture
def small_heap(monkeypatch):
    monkeypatch.setattr(machine, "_local", type(machine._local)())
    monkeypatch.setattr(machine, "_UNCOLLECTED_WORDS", 2**22)
    monkeypatch.setattr(machine, "MOST_HEAP_WORDS", 2**22)


@pytest.mark.slow
def test_a_trial_makes_several_times_what_its_heap_holds(small_heap):
    assert len(assert_compiles(SESSION, trials=3)) == 3
    assert machine._collecting
