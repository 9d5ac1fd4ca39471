"""The Pig experiments.

A turn starts with an empty pot. Going rolls a die: a 1 empties the pot and ends the turn, and any
other face is added to the pot. Staying banks the pot and ends the turn.
"""

import contextlib
import functools
import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from playout.contract import parameters
from playout.contract.abilities import (
    START,
    STARTS,
    Distribution,
    Match,
    Solvable,
    WithBots,
    WithPolicy,
    chance_distribution,
    player_first,
)
from playout.contract.experiment import Cell, Columns, InvalidCell, Metric, Replay, Sampler
from playout.contract.kinds import BOOL, INT
from playout.errors import InputError
from playout.experiments.pig import bots, exact, replay, user_bots
from playout.experiments.pig.policy import in_words, policy_table
from playout.inputs.files import Files
from playout.inputs.functions import FunctionName
from playout.kernels.lanes import WIDTH, padded
from playout.kernels.pig import game as pig
from playout.kernels.pig import holds
from playout.kernels.pig.chain import long_steps, single_steps, walk
from playout.support import units

MAX_EXPECTED_TURNS = 1_000_000
_WORTH_A_TABLE = 512  # trials in one call


def _sides(default: int) -> parameters.Parameter:
    return parameters.whole("sides", "faces of the die", default, 2, 100)


def _goal(default: int, largest: int) -> parameters.Parameter:
    return parameters.whole("goal", "banked points that end the game", default, 1, largest)


def _die_by_die(cell: Cell, seed: int, policies: Sequence[pig.Policy]) -> Callable[[int, int], Any]:
    """A sampler of the general kernel, whose columns are points, turns, rolls and busts."""
    seats, offset = [], 0
    for go, max_rolls in policies:
        rows, columns, pots = go.shape
        seats.append(pig.Seat(offset, columns * pots * (rows > 1), pots * (columns > 1), max_rolls))
        offset += go.size
    table = np.concatenate([policy.go.ravel() for policy in policies])
    game = pig.GameRules(
        goal=cell.values.get("goal", pig.UNLIMITED),
        max_turns=cell.values.get("turns", pig.UNLIMITED),
        duel=len(policies) == 2,
        starts=STARTS[cell.values.get("start", "player")],
        may_pass=any(exact.passes(go, cell["sides"]) for go in cell.tables.values()),
    )
    dice = pig.dice_of(cell["sides"])

    def play(first: int, count: int) -> Any:
        out = padded(4, count, WIDTH)
        pig.play(seed, first, out, dice, game, table, seats[0], seats[-1])
        return out[:, :count]

    return play


def _holding(cell: Cell, seed: int, player: int, opponent: int) -> Callable[[int, int], Any]:
    """A sampler of the turns of a duel between bots that hold at these pots."""
    dice = pig.dice_of(cell["sides"])
    table = holds.HoldTable(cell["goal"], player, opponent, STARTS[cell["start"]])

    def play(first: int, count: int) -> Any:
        out = padded(1, count, holds.WIDTH)
        holds.duel(seed, first, out, dice, table)
        return out[0, :count]

    return play


class _Pig(Solvable, WithBots, WithPolicy):
    seats: tuple[str, ...] = ("bot",)
    batch = WIDTH

    def policy(self, cell: Cell) -> tuple[str, Any]:
        return cell[self.seats[0]], in_words(policy_table(cell))

    def cell(self, values: dict[str, Any], files: Files) -> Cell:
        tables = {}
        for seat in self.seats:
            if isinstance(name := values[seat], FunctionName):
                game = (
                    values["sides"],
                    values.get("goal"),
                    values.get("turns"),
                    isinstance(self, Match),
                )
                ask = functools.partial(user_bots.tabulate, name, files.function(name), *game)
                with contextlib.redirect_stdout(sys.stderr):  # stdout is for results
                    tables[seat] = files.once((name, *game), ask)
        return Cell(values, tables)

    def is_sound(self, cell: Cell) -> bool:
        lengths = (1, cell.values.get("goal"))
        return all(
            go.ndim == 3
            and go.shape[2] > cell["sides"]
            and not go[..., -cell["sides"] :].any()
            and go.shape[1] in lengths
            and (len(go) in lengths or "goal" not in cell.values)
            for go in cell.tables.values()
        )

    def policies(self, cell: Cell) -> list[pig.Policy]:
        return [bots.policy_of(cell, seat) for seat in self.seats]

    def replay(self, cell: Cell, seed: int, trial: int) -> Replay:
        by_seat = dict(zip(self.seats, self.policies(cell), strict=True))
        replayed = replay.tell(cell, by_seat, seed, trial)
        return replace(
            replayed, row={metric.name: replayed.row[metric.name] for metric in self.metrics}
        )

    def _refuse_endless(self, cell: Cell) -> None:
        turns = self.solve([cell])[0]["turns"]
        if turns <= MAX_EXPECTED_TURNS:
            return
        game = units.assignments({name: cell[name] for name in (*self.seats, "goal", "sides")})
        if not math.isfinite(turns):
            own, other = exact.stalemate(self.policies(cell), cell["goal"], cell["sides"])
            raise InputError(
                f"{game} can never finish: both bots stay on an empty pot at {own} points "
                f"against {other}. Make one of them go."
            )
        raise InputError(
            f"{game} would take {turns:.2g} turns a game on average, and the limit is "
            f"{MAX_EXPECTED_TURNS:,}. Lower the goal, or choose a bot that stays sooner."
        )


class Solitaire(_Pig):
    metrics = (
        Metric("turns", INT, "turns to reach the goal, the last one included"),
        Metric("rolls", INT, "dice rolled"),
    )
    bots = bots.all_but(bots.NEED_OPPONENT)

    def __init__(self, name: str, description: str, bot: str, goal: int, sides: int) -> None:
        self.name, self.description = name, description
        player = bots.bot_parameter("bot", "who plays", bot, bots.NEED_OPPONENT)
        self.parameters = (player, _goal(goal, 1000), _sides(sides))

    def cell(self, values: dict[str, Any], files: Files) -> Cell:
        cell = super().cell(values, files)
        self._refuse_endless(cell)
        return cell

    def sampler(self, cell: Cell, seed: int, stop: Any) -> Sampler:
        policies = self.policies(cell)
        die_by_die = _die_by_die(cell, seed, policies)

        @functools.cache
        def chain() -> Any:
            single = single_steps(policies[0], cell["sides"], cell["goal"])
            dice = pig.dice_of(cell["sides"])
            return None if single is None else long_steps(single, dice)

        def play(first: int, count: int) -> Columns:
            if (count >= _WORTH_A_TABLE or count == 0) and chain():
                out = padded(2, count, WIDTH)
                walk(seed, first, out, *chain())
            else:
                out = die_by_die(first, count)[1:3]
            return {"turns": out[0, :count], "rolls": out[1, :count]}

        return play

    def warm_up(self, cell: Cell) -> None:
        super().warm_up(cell)
        _die_by_die(cell, 0, self.policies(cell))(0, 0)

    def solve(self, cells: Sequence[Cell]) -> list[dict[str, float]]:
        return [
            exact.solo_means(bots.policy_of(cell, "bot"), cell["goal"], cell["sides"])
            for cell in cells
        ]

    def distribution(self, cell: Cell, metric: str) -> Distribution:
        mean = self.solve([cell])[0][metric]
        if metric == "rolls":
            return exact.rolls_to_goal(self.policies(cell)[0], cell["goal"], cell["sides"], mean)
        return exact.turns_to_goal(self.policies(cell), cell["goal"], cell["sides"], 1.0, mean)


class FixedTurns(_Pig):
    name = "pig-turns"
    description = "A fixed number of Pig turns, with no goal."
    parameters = (
        bots.bot_parameter("bot", "who plays", "hold:20", bots.NEED_GOAL),
        parameters.whole("turns", "turns to play", 1, 1, 1_000_000),
        _sides(6),
    )
    metrics = (
        Metric("points", INT, "points banked"),
        Metric("rolls", INT, "dice rolled"),
        Metric("busts", INT, "turns that ended on a 1"),
    )
    bots = bots.all_but(bots.NEED_GOAL)

    def sampler(self, cell: Cell, seed: int, stop: Any) -> Sampler:
        die_by_die = _die_by_die(cell, seed, self.policies(cell))

        def play(first: int, count: int) -> Columns:
            points, _, rolls, busts = die_by_die(first, count)
            return {"points": points, "rolls": rolls, "busts": busts}

        return play

    def solve(self, cells: Sequence[Cell]) -> list[dict[str, float]]:
        return [exact.fixed_means(bots.policy_of(c, "bot"), c["turns"], c["sides"]) for c in cells]

    def distribution(self, cell: Cell, metric: str) -> Distribution:
        policy = bots.policy_of(cell, "bot")
        return exact.fixed_distribution(policy, cell["turns"], cell["sides"], metric)

    def solves_quickly(self, cell: Cell) -> bool:
        return not cell.tables or cell["turns"] <= 100


class Duel(_Pig, Match):
    name = "pig-duel"
    description = "Two Pig bots take turns, and the first to bank the goal wins."
    parameters = (
        bots.bot_parameter("player", "the bot whose results the rows show", None, ()),
        bots.bot_parameter("opponent", "the other bot", None, ()),
        _goal(100, 250),
        _sides(6),
        START,
    )
    metrics = (
        Metric("win", BOOL, "the player won"),
        Metric("loss", BOOL, "the opponent won"),
        Metric("player_first", BOOL, "the player had the first turn"),
        Metric("turns", INT, "turns of both sides"),
    )
    bots = bots.BOTS
    seats = ("player", "opponent")

    def cell(self, values: dict[str, Any], files: Files) -> Cell:
        if values["player"] == values["opponent"] == "best-response":
            raise InvalidCell(
                "best-response needs a fixed bot to respond to. Make one side optimal."
            )
        cell = super().cell(values, files)
        self._refuse_endless(cell)
        return cell

    def sampler(self, cell: Cell, seed: int, stop: Any) -> Sampler:
        policies = self.policies(cell)
        own, other = (holds.hold_of(policy, cell["goal"]) for policy in policies)
        holding = _holding(cell, seed, own, other) if own and other else None
        die_by_die = _die_by_die(cell, seed, policies)

        def play(first: int, count: int) -> Columns:
            turns = holding(first, count) if holding else die_by_die(first, count)[1]
            starts = player_first(cell["start"], first, count)
            win = starts == (turns & 1).astype(bool)  # the last turn is the winner's
            return {"win": win, "loss": ~win, "player_first": starts, "turns": turns}

        return play

    def warm_up(self, cell: Cell) -> None:
        """Other cells of the run may need the other kernel."""
        _holding(cell, 0, 1, 1)(0, 0)
        _die_by_die(cell, 0, self.policies(cell))(0, 0)

    def solve(self, cells: Sequence[Cell]) -> list[dict[str, float]]:
        return [
            exact.duel_means(self.policies(c), c["goal"], c["sides"], _share_first(c))
            for c in cells
        ]

    def distribution(self, cell: Cell, metric: str) -> Distribution:
        mean = self.solve([cell])[0][metric]
        if metric != "turns":
            return chance_distribution(mean)
        game = cell["goal"], cell["sides"], _share_first(cell)
        return exact.turns_to_goal(self.policies(cell), *game, mean)


def _share_first(cell: Cell) -> float:
    return STARTS[cell["start"]].bit_count() / 2


EXPERIMENTS = (
    Solitaire(
        "pig",
        "One player races to a goal with one die. A 1 loses the turn's pot.",
        "hold:20",
        50,
        6,
    ),
    Solitaire("piglet", "Pig with a coin: heads adds 2, and tails loses the pot.", "timid", 10, 2),
    FixedTurns(),
    Duel(),
)
