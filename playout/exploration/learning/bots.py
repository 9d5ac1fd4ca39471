"""Write the functions that stand in for the user's bot while it is watched, taught and bounded."""

import ast
import contextlib
import functools
import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from playout.compiler.library.finite import open_choice
from playout.exploration.learning import explorer, sketches
from playout.exploration.learning.decision import Decision
from playout.exploration.learning.situations import Feature, key_expression
from playout.programs import history
from playout.programs.reach.helpers import plain
from playout.support import sources, visits

TABLE = "EXPLORER_TABLE"
# Their own names have underscores, to keep clear of the bot's parameters.
_SPY = """
{heading}
    _visits.TEXTS.extend(map(_sketch, [{arguments}]))
    _answer = {call}
    _visits.TEXTS.append(_sketch(_answer))
    return _answer
"""
_EXPLORER = """
{heading}
    _at = row_of(EXPLORER_TABLE, {code})
    _entry = int(EXPLORER_TABLE[_at | ENTRY])
    _arm = arm_at(_at, _entry)
    if _arm != OWN:
        note(_entry, _arm, 0)
        return CHOICES[_arm]
    if not _entry:
        _visits.TEXTS.append(text_of({key}))
    _answer = {call}
    note(_entry, arm_of(_answer), 1)
    return _answer
"""
_OPEN = """
{heading}
    return CHOICES[_open_choice(len(CHOICES), {code})]
"""


class Bot(NamedTuple):
    """The user's function that decides."""

    name: str  # of the parameter or the function, as --decide gave it
    function: Callable[..., Any]

    @property
    def own_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.function)

    @property
    def private_defaults(self) -> dict[str, Any]:
        """The defaults that may come from the environment, which no file is to hold."""
        names = history.unwritten_defaults(inspect.unwrap(plain(self.function)))
        return {n: each.default for n, each in self.signature.parameters.items() if n in names}

    def call(self, original: str) -> str:
        return f"{original}({sources.passed_on(self.signature)})"

    def heading(self, name: str, original: str) -> str:
        """Write the `def` line of a function that takes the same arguments."""
        private = self.private_defaults
        bare = [
            each.replace(annotation=each.empty, default=_default(each, original, private))
            for each in self.signature.parameters.values()
        ]
        return f"def {name}{inspect.Signature(bare)}:"


class _Source(str):
    __repr__ = str.__str__


def _default(parameter: inspect.Parameter, original: str, private: Collection[str]) -> Any:
    if parameter.default is parameter.empty:
        return parameter.empty
    if parameter.name not in private:
        with contextlib.suppress(ValueError, SyntaxError):
            ast.literal_eval(repr(parameter.default))
            return parameter.default
    signature = f'__import__("inspect").signature({original})'
    return _Source(f'{signature}.parameters["{parameter.name}"].default')


def defined(text: str, name: str, given: Mapping[str, Any], after: Mapping[str, Any] = {}) -> Any:
    """Run a module's text with some globals given, and others set after it. Give one function."""
    names = {"__name__": "learned", **given}
    exec(sources.written(text), names)
    names.update(after)
    return names[name]


def _code(features: Sequence[Feature]) -> str:
    return functools.reduce(
        lambda code, feature: f"mixed({code}, {feature.expression})", features, "1"
    )


def code_of(key: tuple[Any, ...]) -> int:
    """Give the code that the explorer works out for a situation."""
    return functools.reduce(explorer.mixed, key, 1)


def spy(bot: Bot) -> Any:
    """Make a bot that notes a sketch of each argument and of the answer."""
    text = _SPY.format(
        heading=bot.heading("_bot", "_original"),
        arguments=", ".join(bot.signature.parameters),
        call=bot.call("_original"),
    )
    given = {"_original": bot.function, "_visits": visits, "_sketch": sketches.sketch}
    return defined(text, "_bot", given)


def _beside_explorer(template: str, bot: Bot, decision: Decision, table: Any = None) -> Any:
    """Define a bot in a copy of the explorer's module."""
    text = inspect.getsource(explorer) + template.format(
        heading=bot.heading("_bot", "_original"),
        code=_code(decision.features),
        key=key_expression(decision.features),
        call=bot.call("_original"),
    )
    settings = {
        TABLE: table,
        "CHOICES": decision.choices.values,
        "PLACES": {label: place for place, label in enumerate(decision.labels)},
        "HASHES": [*map(explorer.hash_of, decision.labels)],
        "IS_FLAG": decision.choices.is_flag,
        "MOST_DECISIONS": decision.most_decisions,
    }
    given = {"_original": bot.function, "_visits": visits, "_open_choice": open_choice}
    return defined(text, "_bot", given, settings)


def exploring(bot: Bot, decision: Decision, table: Any) -> Any:
    return _beside_explorer(_EXPLORER, bot, decision, table)


def undecided(bot: Bot, decision: Decision) -> Any:
    """Make a bot that leaves each choice to the solver."""
    return _beside_explorer(_OPEN, bot, decision)
