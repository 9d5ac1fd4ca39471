"""Play in the terminal."""

import secrets
from typing import Annotated

from playout.cli import options
from playout.cli.games.keyboard import say
from playout.cli.options import argument, option
from playout.errors import unknown
from playout.support import units


def play(
    game: Annotated[str, argument("GAME", "pig, piglet or reversi.")],
    words: Annotated[
        list[str] | None,
        argument("[NAME=VALUE]...", "The game's parameters, and opponent=BOT. You are the player."),
    ] = None,
    seed: Annotated[
        str | None, option("N", "Repeat the same dice and tie-breaks.", "--seed")
    ] = None,
) -> None:
    """Play Pig, Piglet or Reversi in the terminal.

    For example: playout play pig opponent=optimal
    """
    given = options.parameters(words)
    number = secrets.randbits(32) if seed is None else units.whole("The seed", seed, 0, 2**64 - 1)
    if "bot" in given:
        given["opponent"] = given.pop("bot")
    given.setdefault("start", "player")
    try:
        if game in ("pig", "piglet"):
            from playout.cli.games import play_pig

            play_pig.play(game, given, number)
        elif game == "reversi":
            from playout.cli.games import play_reversi

            play_reversi.play(given, number)
        else:
            raise unknown("game", game, ("pig", "piglet", "reversi"))
    except EOFError:
        say("\nGoodbye.")
