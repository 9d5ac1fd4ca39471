"""A game that the kernel played, board by board."""

from typing import Any

from playout.contract.experiment import Cell, Replay
from playout.experiments.reversi.position import SQUARES, Position, transcript

_BOARDS_ACROSS = 4
_BOARD_WIDTH = 20


def tell(cell: Cell, row: dict[str, Any], squares: list[int]) -> Replay:
    black, white = ("player", "opponent") if row["player_first"] else ("opponent", "player")
    position, boards, events = Position(), [], []
    for number, square in enumerate(squares, 1):
        note = ""
        if not position.moves():
            note, position = f"({position.mover} passed)", position.passed()
        mover, position = position.mover, position.play(square)
        boards.append([note, f"{number}. {mover} {SQUARES[square]}", *position.diagram()])
        discs = dict(zip(("black", "white"), (d.bit_count() for d in position.discs), strict=True))
        events.append({"move": number, "mover": mover.lower(), "square": SQUARES[square]} | discs)
    lines = [f"Black (X) is the {black}, {cell[black]}. White (O) is the {white}, {cell[white]}."]
    for start in range(0, len(boards), _BOARDS_ACROSS):
        strips = zip(*boards[start : start + _BOARDS_ACROSS], strict=True)
        lines += ["".join(part.ljust(_BOARD_WIDTH) for part in strip).rstrip() for strip in strips]
    lines += ["", f"Black {events[-1]['black']}, White {events[-1]['white']}."]
    return Replay(row, [*lines, f"Transcript: {transcript(squares)}"], events, ("black", "white"))
