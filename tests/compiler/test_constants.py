"""Numbers are data: cells and edits that change only numbers share their code."""

from pathlib import Path

import pytest

from playout.experiments import catalogue
from playout.inputs.files import Files
from playout.inputs.sweeps import one_cell
from playout.programs.columns import rows_of
from playout.programs.compiled import translated
from playout.programs.interpreter.pool import NEVER

SCRIPT = """
import dataclasses
import numpy as np
import rules
from typing import NamedTuple

RATE = 0.5
DOUBLE = RATE * 2
TABLE = [(1, RATE), {"a": [RATE + 1]}]
ROWS = [[RATE * k, k] for k in range(300)]
WEIGHTS = np.array([RATE, 1 - RATE])
spent = RATE

class Pair(NamedTuple):
    low: float
    high: float

@dataclasses.dataclass
class Shop:
    price: float

def scaled(by):
    return lambda x: by * x

PAIR, SHOP, SCALED = Pair(RATE, 3.0), Shop(RATE / 4), scaled(RATE + 2)
EXTRA
def play():
    global spent
    spent += DOUBLE
    SHOP.price += 1
    parts = TABLE[0][1], TABLE[1]["a"][0], ROWS[299][0], WEIGHTS[1], PAIR.low, SCALED(3)
    return [spent, SHOP.price, rules.SIDES, other(), *parts]
"""
PLAIN = "def other(): return RATE"


def kernels(reference, settings):
    files = Files()
    found = catalogue.find(reference, files, list(settings[0]), None)
    cells = [one_cell(found, each, files) for each in settings]
    return [*map(translated.Translated(found, cells).kernel, cells)]


@pytest.mark.parametrize(
    ("extra", "translations"),
    [
        (PLAIN, 1),
        ("def other(rate=RATE): return rate", 3),
        ("class Rules:\n    rate = RATE\ndef other(): return Rules.rate", 3),
        ("SIZES = [0] * int(RATE * 8)\ndef other(): return len(SIZES)", 3),
        ("IS_HIGH = RATE > 0.6\ndef other(): return 1 if IS_HIGH else 2", 2),
    ],
)
def test_a_sweep_gives_each_cell_the_numbers_of_its_own_load(
    write, monkeypatch, extra, translations
):
    source, made = SCRIPT.replace("EXTRA", extra), []
    write("rules.py", "SIDES = 6")
    write("game.py", source)
    usual = translated.translate
    monkeypatch.setattr(translated, "translate", lambda *given: made.append(1) or usual(*given))
    settings = [{"RATE": rate, "rules.SIDES": n} for rate, n in ((0.25, 4), (0.5, 8), (0.75, 8))]
    found = kernels("game.py:play", settings)
    assert len(made) == translations
    for kernel, (rate, sides) in zip(found, map(dict.values, settings), strict=True):
        if extra != PLAIN and kernel is not found[-1]:
            continue
        text = source.replace("RATE = 0.5", f"RATE = {rate}").replace("rules.SIDES", str(sides))
        exec(text.replace("import rules", ""), names := {})
        wanted = {"value": names["play"]()}
        assert rows_of(kernel(1, range(2), NEVER).fields, 2) == [wanted, wanted]


def test_an_edit_of_any_sort_of_number_leaves_the_code_as_it_is():
    text = """
import dataclasses
LIMIT = {0}
class Card:
    cost = {0}
class Other(Card):
    cost = 3
@dataclasses.dataclass
class Hero:
    hp: int = {0}
def play(rng, bonus={0}):
    card = rng.choice([Card(), Other()])
    return rng.die({0}) + LIMIT * 2 + card.cost + Hero().hp + bonus + max((3, {0}, 5)) - {0}.5
"""
    codes = set()
    for number in (3, 70):
        Path("game.py").write_text(text.format(number))
        (kernel,) = kernels("game.py:play", [{}])
        codes.add(kernel.code)
    assert len(codes) == 1
