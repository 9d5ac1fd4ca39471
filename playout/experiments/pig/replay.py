"""One game of Pig in plain Python, with the dice that the kernels see."""

import math
from collections.abc import Iterator
from typing import Any

from playout.contract.abilities import player_first
from playout.contract.experiment import Cell, Replay
from playout.kernels.pig.game import Policy, dice_of, goes
from playout.streams.rng import Rng


def dice(seed: int, trial: int, sides: int) -> Iterator[int]:
    stream, per_draw = Rng(seed, trial), dice_of(sides).per_draw
    while True:
        digits = stream._word()
        for _ in range(per_draw):
            above_one, digits = divmod(digits * sides, 2**64)
            yield above_one + 1


def take_turn(
    policy: Policy, points: int, opponent: int, cup: Iterator[int]
) -> tuple[list[int], int]:
    """The faces rolled and the points banked."""
    faces: list[int] = []
    while goes(policy, points, opponent, sum(faces), len(faces)):
        faces.append(next(cup))
        if faces[-1] == 1:
            return faces, 0
    return faces, sum(faces)


def in_words(faces: list[int], banked: int) -> str:
    if not faces:
        return "stays without rolling"
    return f"rolls {' '.join(map(str, faces))}, " + (
        f"stays and banks {banked}" if banked else "bust"
    )


def tell(cell: Cell, policies: dict[str, Policy], seed: int, trial: int) -> Replay:
    cup, seats = dice(seed, trial, cell["sides"]), list(policies)
    goal, last_turn = cell.values.get("goal", math.inf), cell.values.get("turns", math.inf)
    starts = bool(player_first(cell.values.get("start", "player"), trial, 1)[0])
    order, scores = seats if starts else seats[::-1], dict.fromkeys(seats, 0)
    series = ("points",) if len(seats) == 1 else tuple(seats)
    lines: list[str] = []
    events: list[dict[str, Any]] = []
    rolls = busts = 0
    while max(scores.values()) < goal and len(events) < last_turn:
        seat = order[len(events) % len(order)]
        opponent = sum(scores.values()) - scores[seat]
        faces, banked = take_turn(policies[seat], scores[seat], opponent, cup)
        scores[seat] += banked
        rolls, busts = rolls + len(faces), busts + (1 in faces)
        turn = {"turn": len(events) + 1, "mover": seat, "dice": " ".join(map(str, faces))}
        events.append(turn | {"banked": banked} | dict(zip(series, scores.values(), strict=True)))
        score = " to ".join(map(str, scores.values()))
        lines.append(f"Turn {len(events)}: {seat} {in_words(faces, banked)}. Score {score}.")
    points = scores[seats[0]]
    row = {"turns": len(events), "rolls": rolls, "busts": busts, "points": points}
    row |= {"win": points >= goal, "loss": points < goal, "player_first": starts}
    return Replay(row, lines, events, series)
