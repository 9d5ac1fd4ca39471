"""Pig's own tools."""

import polars as pl

from playout.errors import InputError
from playout.experiments import catalogue
from playout.experiments.pig.policy import policy_table
from playout.inputs.files import Files
from playout.inputs.sweeps import one_cell
from playout.support.hints import Parameters

__all__ = ["policy"]


def policy(experiment: str = "pig", parameters: Parameters | None = None) -> pl.DataFrame:
    """The go/stay table of `bot`, or of `player` in `pig-duel`.

    A user's bot is only asked about states that it can reach, so only those are listed.

    Args:
        experiment: `pig`, `piglet`, `pig-turns` or `pig-duel`.
        parameters: One value for each, by name.

    Returns:
        `go` by `points`, `opponent` (if the bot looks at that) and `pot`.

    >>> policy("pig", {"bot": "hold:20"}).filter(points=0, go=True)["pot"].max()
    19
    """
    if experiment not in ("pig", "piglet", "pig-turns", "pig-duel"):
        raise InputError(f"{experiment} has no policies. Name pig, piglet, pig-turns or pig-duel.")
    given = dict(parameters or {})
    if experiment == "pig-duel" and given.get("player") != "best-response":
        given.setdefault("opponent", "timid")  # only a best response depends on its opponent
    return policy_table(one_cell(catalogue.built_in(experiment), given, Files()))
