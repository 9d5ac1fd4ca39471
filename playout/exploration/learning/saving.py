"""The learned bot as a Python file. That very text is what the fresh trials measure."""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

from playout.exploration.learning import bots
from playout.exploration.learning.changes import Changes
from playout.exploration.learning.decision import Decision
from playout.exploration.learning.originals import ORIGINAL, Original
from playout.exploration.learning.situations import key_expression
from playout.results.learned import SIGNATURE

TABLE = "CHANGES"
_BY_SITUATION = """\
# By {key}: the choice.
{table} = {{{entries}}}


{heading}
    {situation} = {key}
    if {situation} in {table}:
        return {table}[{situation}]
    return {call}
"""
_BY_STRETCH = """\
# By {key}: from which {along} to which, and the choice.
{table} = {{{entries}}}


{heading}
    for {first}, {last}, {choice} in {table}.get({key}, ()):
        if {first} <= {along} <= {last}:
            return {choice}
    return {call}
"""


class Saved(NamedTuple):
    text: str
    function: Callable[..., Any]


def _entries(changes: Changes, sources: list[str]) -> str:
    lines = []
    for others, group in itertools.groupby(changes.stretches, lambda each: each.others):
        stretches = [*group]
        spans = ", ".join(f"({s.first}, {s.last}, {sources[s.arm]})" for s in stretches)
        value = sources[stretches[0].arm] if changes.along is None else f"[{spans}]"
        lines.append(f"    {others!r}: {value},\n")
    return "\n" * bool(lines) + "".join(lines)


def saved(
    bot: bots.Bot, decision: Decision, original: Original, changes: Changes, command: str
) -> Saved:
    features, taken = list(decision.features), bot.signature.parameters
    along = "" if changes.along is None else features.pop(changes.along).expression
    body = (_BY_STRETCH if along else _BY_SITUATION).format(
        table=TABLE,
        entries=_entries(changes, decision.choices.sources),
        heading=bot.heading(bot.own_name, ORIGINAL),
        key=key_expression(features),
        along=along,
        call=bot.call(ORIGINAL),
        **{name: name + "_" * (name in taken) for name in ("situation", "first", "last", "choice")},
    )
    comment = f"{SIGNATURE}, to choose as {TABLE} says and else as the original:\n"
    comment += f"# {' '.join(command.split())}" + "\n" * original.text.startswith(("def", "@"))
    text = f"{comment}\n\n{original.text}\n\n\n{body}"
    return Saved(
        text, bots.defined(body if original.imported else text, bot.own_name, original.imported)
    )
