"""A user's bot is plain Python. It is asked about every state it can reach, and becomes a table."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from playout.errors import InputError
from playout.support.blame import blame

POT_LIMIT = 2_000
DUEL_POT_LIMIT = 500
MAX_STATES = 10_000_000
_MAX_TABLE = 200_000_000


def possible_scores(below: int, sides: int) -> list[int]:
    return [score for score in range(below) if score != 1 and (sides > 2 or score % 2 == 0)]


@dataclass
class _Interview:
    name: str
    function: Callable[..., Any]
    goal: int | None
    sides: int
    duel: bool

    def __post_init__(self) -> None:
        self.asked = 0
        try:
            signature = inspect.signature(self.function)
        except ValueError:
            raise InputError(f"The bot {self.name} must be a Python function.") from None
        names = dict(signature.parameters)
        goal = names.pop("goal", None)
        if goal and self.goal is None and goal.default is goal.empty:
            raise InputError(f"The bot {self.name} needs a goal, and pig-turns has none. Use pig.")
        self.keywords: dict[str, Any] = {"goal": self.goal} if goal and self.goal else {}
        third = next(iter(list(names.values())[2:3]), None)
        # A third argument with a default is the bot's own business, unless it is named like ours.
        if third and third.kind in (third.VAR_POSITIONAL, third.VAR_KEYWORD):
            third = None
        named = [each for each in list(names.values())[2:] if each.name.startswith("opp")]
        self.opponent = (
            named[0] if named else third if third and third.default is third.empty else None
        )
        arguments, keywords = self._arguments(0, 0, 0)
        try:
            signature.bind(*arguments, **keywords)
        except TypeError:
            raise InputError(
                f"The bot {self.name} must take (points, pot) or (points, pot, opponent), "
                f"and may also take goal. It takes {signature}."
            ) from None

    def _arguments(self, points: int, pot: int, opponent: int) -> tuple[Any, dict[str, Any]]:
        if self.opponent is None:
            return (points, pot), self.keywords
        if self.opponent.kind == self.opponent.POSITIONAL_ONLY:
            return (points, pot, opponent), self.keywords
        return (points, pot), self.keywords | {self.opponent.name: opponent}

    def refuse(self, problem: str, points: int, pot: int, opponent: int, fix: str) -> InputError:
        state = f"points={points} pot={pot}"
        state += f" opponent={opponent}" if self.duel and self.opponent else ""
        return InputError(f"The bot {self.name} {problem} at {state}. {fix}")

    def goes(self, points: int, pot: int, opponent: int) -> bool:
        arguments, keywords = self._arguments(points, pot, opponent)
        try:
            first = self.function(*arguments, **keywords)
            second = self.function(*arguments, **keywords)
        except (Exception, SystemExit) as error:
            raise self.refuse("fails", points, pot, opponent, blame(error)) from error
        if not isinstance(first, bool | np.bool_):
            fix = "Return True to go or False to stay."
            raise self.refuse(f"returns {first!r:.40}", points, pot, opponent, fix)
        if first != second:
            fix = "Its answer must depend on its arguments alone."
            raise self.refuse("answers differently when asked twice", points, pot, opponent, fix)
        return bool(first)

    def turn(self, points: int, opponent: int) -> tuple[int, int]:
        """The pots at which the bot goes and stays in this turn, as sets of bits."""
        faces, limit = (1 << self.sides + 1) - 4, DUEL_POT_LIMIT if self.duel else POT_LIMIT
        waiting, goes, stays = 1, 0, 0
        while waiting:
            bit = waiting & -waiting
            pot = bit.bit_length() - 1
            waiting ^= bit
            self.asked += 1
            if not self.goes(points, pot, opponent):
                stays |= bit
            elif pot >= limit:
                fix = f"It must stay by a pot of {limit:,}."
                raise self.refuse("is still going", points, pot, opponent, fix)
            else:
                goes, waiting = goes | bit, waiting | faces << pot
        return goes, stays


def tabulate(
    name: str, function: Any, sides: int, goal: int | None, turns: int | None, duel: bool
) -> Any:
    """The table `go[points, opponent, pot]` for a game to a `goal`, or of a number of `turns`."""
    bot = _Interview(name, function, goal, sides, duel)
    scores = [0]
    if duel and goal and bot.opponent:
        scores = possible_scores(goal, sides)
    rows: dict[tuple[int, int], int] = {}
    seen, fresh, finishes, played = {0}, [0], False, 0
    while fresh and played != turns:
        reached: set[int] = set()
        for points in fresh:
            gains = 0
            for opponent in scores:
                rows[points, opponent], stays = bot.turn(points, opponent)
                gains |= stays
            if goal and gains == 1 and not duel:
                raise bot.refuse("can never finish: it stays", points, 0, 0, "Go on an empty pot.")
            reached.update(points + pot for pot in range(gains.bit_length()) if gains >> pot & 1)
            if bot.asked > MAX_STATES:
                raise _too_large(name)
        finishes |= goal is not None and max(reached) >= goal
        fresh = sorted(points for points in reached - seen if goal is None or points < goal)
        seen.update(fresh)
        played += 1
    if goal and not finishes:
        raise bot.refuse("can never finish: it stays", max(seen), 0, 0, "Go on an empty pot.")
    for (points, opponent), goes in list(rows.items())[:50]:  # a bot with a memory shows it late
        if bot.turn(points, opponent)[0] != goes:
            fix = "Its answer must depend on its arguments alone."
            raise bot.refuse("answers differently when asked twice", points, 0, opponent, fix)
    return _as_table(name, rows, goal, sides, len(scores) > 1)


def asked(go: Any, sides: int) -> Any:
    """Which entries of a table are answers. The others are states that the bot cannot reach."""
    reached = np.zeros(go.shape, bool)
    reached[:, possible_scores(go.shape[1], sides), 0] = True
    for pot in range(go.shape[2] - sides):
        rolls = reached[..., pot] & (go[..., pot] != 0)
        reached[..., pot + 2 : pot + sides + 1] |= rolls[..., None]
    gains, visited = (reached & (go == 0)).any(axis=1), np.arange(len(go) + go.shape[2]) == 0
    for points in range(len(go)):
        visited[points : points + go.shape[2]] |= visited[points] & gains[points]
    return reached & visited[: len(go), None, None]


def _too_large(name: str) -> InputError:
    return InputError(
        f"The bot {name} can reach more than {MAX_STATES:,} states, which is the limit. "
        "Use a smaller goal or fewer turns."
    )


def _as_table(
    name: str, rows: dict[tuple[int, int], int], goal: int | None, sides: int, by_opponent: bool
) -> Any:
    pots = max(max(rows.values()).bit_length(), 1) + sides
    if len(set(rows.values())) == 1:
        rows, shape = {(0, 0): rows[0, 0]}, (1, 1, pots)
    else:
        height = goal or max(points for points, _ in rows) + 1
        shape = (height, height if by_opponent else 1, pots)
    if shape[0] * shape[1] * pots > _MAX_TABLE:
        raise _too_large(name)
    go = np.zeros(shape, np.uint8)
    for state, goes in rows.items():
        packed = np.frombuffer(goes.to_bytes(pots // 8 + 1, "little"), np.uint8)
        go[state] = np.unpackbits(packed, count=pots, bitorder="little")
    return go
