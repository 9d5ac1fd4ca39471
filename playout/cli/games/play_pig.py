"""Pig at the keyboard."""

from collections.abc import Iterator

from playout.cli.games.keyboard import ask, say
from playout.contract.experiment import Cell
from playout.errors import InputError
from playout.experiments import catalogue
from playout.experiments.pig import bots, exact, replay
from playout.inputs.files import Files
from playout.inputs.sweeps import one_cell
from playout.kernels.pig.game import goes
from playout.support import units

_KEYS = {"go": ("g", "go", "r", "roll"), "stay": ("s", "stay", "hold"), "hint": ("h", "hint", "?")}
_CHOICES = {key: choice for choice, keys in _KEYS.items() for key in keys}
_ADVICE = "Type g to go, s to stay, h for a hint or q to quit."


def _cell(game: str, given: dict[str, str]) -> Cell:
    """The human takes the seat of `optimal`, whose policy gives the hints."""
    if "player" in given:
        raise InputError("You are the player. Name the bot with opponent=BOT.")
    solo = catalogue.built_in(game)
    if "opponent" not in given:
        rules = {name: value for name, value in given.items() if name != "start"}
        return one_cell(solo, rules | {"bot": "optimal"}, Files())
    defaults = {p.name: p.default for p in solo.parameters if p.name != "bot" and game == "piglet"}
    duel = catalogue.built_in("pig-duel")
    return one_cell(duel, defaults | given | {"player": "optimal"}, Files())


def _human_turn(cell: Cell, points: int, opponent: int, cup: Iterator[int]) -> int:
    pot = 0
    while points + pot < cell["goal"]:
        prompt = f"Points {points}, pot {pot}. [g]o, [s]tay, [h]int, [q]uit?"
        choice = _CHOICES[ask(prompt, _CHOICES, _ADVICE)]
        if choice == "hint":
            best = bots.optimal(cell["goal"], cell["sides"], "opponent" in cell.values)
            hint = "go" if goes(best, points, opponent, pot, 0) else "stay"
            say(f"Hint: optimal play would {hint}.")
        elif choice == "stay":
            break
        elif (face := next(cup)) == 1:
            say("You roll a 1. The pot is lost.")
            return 0
        else:
            say(f"You roll a {face}.")
            pot += face
    say(f"You bank {pot}.")
    return pot


def play(game: str, given: dict[str, str], seed: int) -> None:
    cell = _cell(game, given)
    goal, rival = cell["goal"], cell.values.get("opponent")
    policy = bots.policy_of(cell, "opponent") if rival else None
    cup = replay.dice(seed, 0, cell["sides"])
    against = f" against {rival}" if rival else ""
    say(f"{game.title()} to {goal}{against}. A 1 loses the pot. Seed {seed}.")
    own = other = turns = 0
    yours = cell.values.get("start") != "opponent"
    while max(own, other) < goal:
        if yours or policy is None:
            turns += 1
            scores = f" You have {own} and {rival} has {other}." if rival else ""
            say("", f"Your turn {turns}.{scores}")
            own += _human_turn(cell, own, other, cup)
        else:
            faces, banked = replay.take_turn(policy, other, own, cup)
            other += banked
            say("", f"{rival} {replay.in_words(faces, banked)}.")
        yours = not yours
    if rival:
        winner = "You win" if own > other else f"{rival} wins"
        say("", f"{winner}, {max(own, other)} to {min(own, other)}.")
    else:
        best = exact.solo_means(bots.policy_of(cell, "bot"), goal, cell["sides"])["turns"]
        taken = units.counted(turns, "turn")
        say("", f"You reach {own} in {taken}. Optimal play takes {best:.2f} on average.")
