"""The command that learns a bot."""

from typing import Annotated

import typer

import playout
from playout.cli import options
from playout.cli.folders import show_finding
from playout.cli.guard import notice
from playout.cli.options import Format, argument, option


def learn(
    context: typer.Context,
    experiment: Annotated[str, argument("FILE:FUNCTION", "Your game.")],
    decide: Annotated[
        str, option("NAME", "The function that chooses, or a parameter that holds it.", "--decide")
    ],
    words: Annotated[list[str] | None, argument("[NAME=VALUE]...", "Parameters.")] = None,
    greatest: Annotated[str | None, option("METRIC", "Make this mean high.", "--max")] = None,
    least: Annotated[str | None, option("METRIC", "Make this mean low.", "--min")] = None,
    choices: Annotated[
        str | None, option("A,B,...", "What it may answer. [default: yes or no]", "--choices")
    ] = None,
    budget: Annotated[
        str | None, option("N", "Trials in all. [default: 10M, or 200k in Python mode]", "--budget")
    ] = None,
    seed: options.SeedOption = None,
    out: Annotated[
        str | None, option("DIR", "The run folder, to write or resume.", "--out")
    ] = None,
    save: Annotated[str | None, option("FILE.py", "Write the learned bot here.", "--save")] = None,
    max_states: Annotated[
        str | None, option("N", "For the exact bound. [default: 1.5M]", "--max-states")
    ] = None,
    level: options.LevelOption = None,
    mode: options.ModeOption = None,
    results: options.ResultsOption = None,
    reset: options.ResetOption = False,
    vary_seeds: options.VarySeedsOption = None,
    jobs: options.JobsOption = None,
    memory_limit: options.MemoryLimitOption = None,
    style: options.FormatOption = Format.table,
) -> None:
    """Learn the best bot for a game, and say how far it is from the best possible.

    For example: playout learn pig.py:play --decide rolls_again --min turns --save best.py
    """
    given = options.passed_on(context, playout.learn)
    found = playout.learn(
        experiment, options.parameters(words), max=greatest, min=least, **given, progress=True
    )
    show_finding(found, "run", style)
    if save:
        name = decide.rpartition(".")[2]
        notice(f"Saved. To play it, give {decide}={save}:{name}")
