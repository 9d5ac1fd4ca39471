"""Read a study's TOML file, and fill computed numbers into its text."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from playout.engine.questions import questions_of
from playout.errors import InputError, unknown
from playout.experiments.catalogue import BUILT_IN
from playout.inputs.sheets import read_text
from playout.results.stats import numerals
from playout.support import units

MAX_STEPS = 200

# Each action, and the keys that may go with it.
ACTIONS = {
    "run": (
        "parameters",
        "cells",
        "trials",
        "seed",
        "summary_only",
        "precision",
        "min_trials",
        "mode",
        "on_error",
        "results",
        "reset",
        "vary_seeds",
        "sprt",
        "level",
        "metric",
    ),
    "search": (
        *("parameters", "max", "min", "target", "where", "budget"),
        *("seed", "level", "mode", "on_error", "results", "reset", "vary_seeds"),
    ),
    "exact": ("parameters", "cells", "results", "chance", "distribution", "max_states"),
    "plot": (
        *("metric", "kind", "cell", "versus", "goals", "trial", "level"),
        *("x", "y", "colour", "color", "facet", "where", "contour", "reference"),
    ),
    "compare": ("metric", "baseline", "level"),
    "best": ("metric", "goal", "where", "level"),
    "estimate": ("expression", "by", "where", "level"),
    "chance": ("condition", "level"),
    "quantiles": ("metric", "shares", "level"),
    "histogram": ("metric", "bins", "level"),
    "ratings": ("level",),
    "query": (),
}
_COMMON = ("title", "text", "name", "show")
_TYPES: dict[str, Any] = {
    **dict.fromkeys(
        (*ACTIONS, *BUILT_IN, "title", "text", "name", "cells", "metric", "distribution"), str
    ),
    **dict.fromkeys(("kind", "versus", "goals", "goal", "condition"), str),
    **dict.fromkeys(("x", "y", "colour", "color", "facet", "max", "min"), str),
    "parameters": dict,
    "summary_only": bool,
    "show": bool,
    "shares": list,
    "step": list,
    **dict.fromkeys(("where", "expression", "by"), (str, list)),
    **dict.fromkeys(("precision", "target"), (str, dict)),
}
_TYPE_NAMES = {str: "text in quotes", dict: "a table in {}", bool: "true or false", list: "a list"}
_PLACEHOLDER = re.compile(r"\{(\w+)\.(\w+)((?:\s+\w+=[^\s|}]+)*)\s*(?:\|\s*([^}]*))?\}")


@dataclass(frozen=True)
class Step:
    place: str
    action: str | None  # None for text alone
    subject: str  # an experiment, a run's name or a query
    options: dict[str, Any]
    name: str
    title: str
    text: str
    show: bool


@dataclass(frozen=True)
class Study:
    title: str
    text: str
    defaults: dict[str, Any]  # for its runs
    steps: list[Step]


def _check_keys(table: Any, allowed: tuple[str, ...], place: str) -> None:
    if not isinstance(table, dict):
        raise InputError(f"{place} must be a table. Start each step with [[step]].")
    for key, value in table.items():
        if key not in allowed:
            raise InputError(f"{place}: {unknown('key', key, allowed)}")
        if not isinstance(value, _TYPES.get(key, object)):
            wanted = [words for kind, words in _TYPE_NAMES.items() if issubclass(kind, _TYPES[key])]
            raise InputError(f"{place}: {key} must be {' or '.join(wanted)}.")


def _actions(table: dict[str, Any]) -> dict[str, tuple[str, ...]]:
    """A game that answers questions of its own is an action too."""
    actions: dict[str, tuple[str, ...]] = dict(ACTIONS)
    for game in table.keys() & BUILT_IN.keys():
        if questions := questions_of(game).values():
            actions[game] = ("parameters", *(key for each in questions for key in each.options))
    return actions


def _step(table: Any, number: int, path: Path) -> Step:
    place = f"{path}, step {number}"
    known = _actions(table) if isinstance(table, dict) else {}
    actions = [key for key in known if key in table]
    if len(actions) > 1:
        raise InputError(f"{place} has both {actions[0]} and {actions[1]}. Make two steps of it.")
    action = next(iter(actions), None)
    _check_keys(table, (*_COMMON, *((action, *known[action]) if action else ACTIONS)), place)
    name = table.get("name", f"step_{number}")
    if not re.fullmatch(r"[A-Za-z]\w{0,63}", name, re.ASCII):
        raise InputError(
            f"{place}: a name is a letter and then letters, digits or _, not {name!r}."
        )
    options = {key: value for key, value in table.items() if key not in (*_COMMON, action)}
    title, text, show = table.get("title", ""), table.get("text", ""), table.get("show", True)
    return Step(place, action, table.get(action, ""), options, name, title, text, show)


def read_study(path: Path) -> Study:
    try:
        data = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    _check_keys(data, ("title", "text", "seed", "trials", "level", "step"), str(path))
    if not 1 <= len(data.get("step", [])) <= MAX_STEPS:
        raise InputError(f"{path} must have 1 to {MAX_STEPS} steps. Start each with [[step]].")
    steps = [_step(table, number, path) for number, table in enumerate(data["step"], 1)]
    names = [step.name for step in steps]
    for index, step in enumerate(steps):
        if step.name.lower() in map(str.lower, names[:index]):
            raise InputError(f"{step.place}: the name {step.name} is taken. Choose another.")
    tables = [step.name for step in steps if step.action not in (None, "plot")]
    for place, text in [(path, data.get("text", "")), *((step.place, step.text) for step in steps)]:
        for found in _PLACEHOLDER.finditer(text):
            if found[1] not in tables:
                raise InputError(f"{place}: {unknown('step in the text:', found[1], tables)}")
    defaults: dict[str, Any] = {
        key: data[key] for key in ("seed", "trials", "level") if key in data
    }
    return Study(data.get("title", path.stem), data.get("text", ""), defaults, steps)


def _look_up(found: re.Match[str], tables: Mapping[str, pl.DataFrame]) -> str:
    table, wanted = tables[found[1]], dict(word.split("=", 1) for word in found[3].split())
    for column in (found[2], *wanted):
        if column not in table.columns:
            raise InputError(f"{found[0]}: {unknown('column', column, table.columns)}")
    rows = [
        r
        for r in table.iter_rows(named=True)
        if all(units.as_text(r[n]) == v for n, v in wanted.items())
    ]
    if len(rows) != 1:
        raise InputError(f"{found[0]} fits {len(rows)} rows. Pick one with name=value words.")
    value = rows[0][found[2]]
    if not found[4] or value is None:
        return numerals.number(value)
    try:
        return format(value, found[4].strip())
    except (ValueError, TypeError):
        raise InputError(f"{found[0]} has a bad format. Write one like .2f or .1%.") from None


def paragraphs(text: str, tables: Mapping[str, pl.DataFrame]) -> list[str]:
    """The text, with each `{step.column name=value | format}` replaced by that table's value."""
    filled = _PLACEHOLDER.sub(lambda found: _look_up(found, tables), text)
    return [" ".join(part.split()) for part in re.split(r"\n\s*\n", filled) if part.strip()]
