"""An unedited game model in a plain loop, with no prints. It runs under PyPy too.

`python plain_models.py NAME SECONDS` prints the trials, their seconds, and their answers' mean and
standard deviation.
"""

import __future__

import random
import statistics
import sys
import time
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

_ROOT = Path(__file__).parent.parent.parent


def path_of(name: str) -> Path:
    if name == "cardgame":
        return _ROOT / "tests/models/cardgame/sim.py"
    return _ROOT / ("examples" if name == "stickers" else "tests/models") / f"{name}.py"


def _silent(path: Path) -> types.CodeType:
    lines = [line for line in path.read_text().splitlines() if "print(" not in line]
    text = "\n".join(line for line in lines if "playout.trace(" not in line)
    text = text.rstrip().removesuffix('if __name__ == "__main__":')
    return compile(text, path.name, "exec", __future__.annotations.compiler_flag)


class Rng:
    """`random` in the place of Playout's stream."""

    def __init__(self) -> None:
        self.random, self.shuffle, self._randint = random.random, random.shuffle, random.randint

    def die(self, sides: int) -> int:
        return self._randint(1, sides)


def trial_of(name: str) -> Callable[[], float]:
    sys.modules["playout"] = types.SimpleNamespace(experiment=lambda function: function, Rng=Rng)
    path, module = path_of(name), types.ModuleType(name)
    for sibling in ("cards", "factions", "engine", "bots") if name == "cardgame" else ():
        sys.modules[sibling] = types.ModuleType(sibling)
        exec(_silent(path.with_stem(sibling)), vars(sys.modules[sibling]))
    code = _silent(path)
    sys.modules[name], module.input = module, lambda prompt: "100"
    exec(code, vars(module))
    model: Any = module
    rng = Rng()

    def pairs() -> float:
        exec(code, vars(module))
        return model.share

    def volley() -> float:
        model.home.points = model.away.points = 0
        return model.game() == "home"

    return {
        "homework": lambda: model.play(),
        "pairs": pairs,
        "volley": volley,
        "blackjack": lambda: model.blackjack(rng),
        "yahtzee": lambda: model.yahtzee(rng)["total"],
        "goldfish": lambda: model.goldfish(rng).three_on_three,
        "snakes": lambda: model.snakes(rng).rounds,
        "stickers": lambda: model.fill_album()["packets"],
        "fight": lambda: model.fight(rng).rounds,
        "zombie": lambda: model.turn()["score"],
        "boss": lambda: model.fight()["rounds"],
        "gacha": lambda: model.pulls_for()["pulls"],
        "cardgame": lambda: model.play()["rounds"],
        "pig_bots": lambda: model.play(),
        "ising": lambda: model.magnet()["magnetism"],
    }[name]


def main(name: str, seconds: float) -> None:
    trial, began, count = trial_of(name), time.perf_counter(), 0
    while time.perf_counter() - began < seconds:  # which also lets PyPy compile
        count += len([trial() for _ in range(10)])
    began = time.perf_counter()
    answers = [trial() for _ in range(count)]
    taken = time.perf_counter() - began
    print(count, taken, statistics.fmean(answers), statistics.pstdev(answers[:2000]))


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
