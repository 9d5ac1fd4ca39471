"""Positions and transcripts, as people write them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from playout.errors import InputError, shorten
from playout.kernels.reversi import board

SQUARES = [f"{file}{rank}" for rank in range(1, 9) for file in "abcdefgh"]
_NUMBERS = {name: square for square, name in enumerate(SQUARES)}
# A move's number or a hyphen between moves, which are dropped; or else a move.
_WORD = re.compile(r"\d+[.):]+|-(?=[a-h])|(pass|..?)")
_SIDES = {"X": "X", "B": "X", "BLACK": "X", "O": "O", "W": "O", "WHITE": "O"}


class Position(NamedTuple):
    own: int = int(board.BLACK_START)
    other: int = int(board.WHITE_START)
    black_to_move: bool = True

    @property
    def mover(self) -> str:
        return "Black" if self.black_to_move else "White"

    @property
    def discs(self) -> tuple[int, int]:
        """Black's and White's."""
        return (self.own, self.other) if self.black_to_move else (self.other, self.own)

    def moves(self) -> list[int]:
        legal = board.moves_of(self.own, self.other)
        return [square for square in range(64) if legal >> square & 1]

    def play(self, square: int) -> "Position":
        own, other = board.play_move(self.own, self.other, square)
        return Position(own, other, not self.black_to_move)

    def passed(self) -> "Position":
        return Position(self.other, self.own, not self.black_to_move)

    def diagram(self, marked: Iterable[int] = ()) -> list[str]:
        """X is Black, O is White, and * a marked square."""
        (black, white), marks = self.discs, set(marked)
        signs = [
            "X" if black >> s & 1 else "O" if white >> s & 1 else "*" if s in marks else "."
            for s in range(64)
        ]
        ranks = [f"{rank + 1} {' '.join(signs[8 * rank : 8 * rank + 8])}" for rank in range(8)]
        return ["  a b c d e f g h", *ranks]


def transcript(squares: Iterable[int]) -> str:
    return "".join(SQUARES[square] for square in squares)


def follow(text: str) -> tuple[list[int], Position]:
    """The moves of `f5d6c3` or `1. F5 d6 2. C3`, and where they lead. Passes may be left out."""
    squares: list[int] = []
    position = Position()
    for word in filter(None, _WORD.findall(re.sub(r"[\s,;]", "", text.lower()))):
        blocked, move = not board.moves_of(position.own, position.other), f"move {len(squares) + 1}"
        if word in ("pa", "ps", "pass", "--"):
            if not blocked:
                raise InputError(f"{move} is a pass, but {position.mover} has a legal move.")
            position = position.passed()
            continue
        if word not in _NUMBERS:
            raise InputError(f"{move}, {word!r}, is no square. Write moves like f5d6c3.")
        position = position.passed() if blocked else position
        if not board.moves_of(position.own, position.other) >> _NUMBERS[word] & 1:
            legal = " ".join(SQUARES[square] for square in position.moves()) or "none"
            raise InputError(f"{move}, {word}, is illegal. {position.mover}'s moves: {legal}.")
        squares.append(_NUMBERS[word])
        position = position.play(squares[-1])
    return squares, position


def read_position(text: str) -> Position:
    """64 squares from a1 to h8 (X, O or -) and the side to move. What follows a ; is ignored."""
    signs = (
        re.sub(r'[\s,"]', "", text.partition(";")[0]).upper().replace("*", "X").replace(".", "-")
    )
    side = _SIDES.get(re.sub("TO(MOVE|PLAY)$", "", signs[64:]))
    if side is None or not re.fullmatch("[XO-]{64}", signs[:64]):
        raise InputError(
            f"{shorten(text)!r} is no position. "
            "Write 64 squares as X, O or -, then the side to move: X, O, Black or White."
        )
    black, white = (sum(1 << s for s in range(64) if signs[s] == sign) for sign in "XO")
    position = Position(black, white)
    return position if side == "X" else position.passed()
