"""Risk's commands."""

from typing import Annotated, Any

import playout
from playout.cli import options
from playout.cli.options import Format, option


def _show(title: str, table: Any, style: Format) -> None:
    from playout.engine.questions import leading_parameters
    from playout.experiments import catalogue
    from playout.results.display import answers

    remark, parameters = catalogue.built_in("risk").remark, leading_parameters("risk", table)
    options.show(table, style, lambda: answers.of_exact(title, remark, table, parameters))


def odds(words: options.Words = None, style: options.FormatOption = Format.table) -> None:
    """The chance of getting as far as each territory, and the survivors to expect.

    For example: playout risk odds attackers=10 defenders=3+2+1
    """
    table = playout.risk.odds(options.parameters(words))
    _show("Exact odds by territory. Survivors are those alive once it is taken.", table, style)


def needed(
    words: options.Words = None,
    chance: Annotated[
        str, option("P", "The wanted chance, such as 0.9 or 90%. [default: 0.5]", "--chance")
    ] = "0.5",
    style: options.FormatOption = Format.table,
) -> None:
    """The fewest attackers that give a wanted chance.

    For example: playout risk needed defenders=3+2+1 --chance 0.9
    """
    table = playout.risk.needed(options.parameters(words), chance=chance)
    _show("The fewest attackers for the chance.", table, style)
