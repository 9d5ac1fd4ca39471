"""Advice for the command line, put into Python.

Python offers what the command line offers, under the same names. So the commands' own definitions
say which flags there are, and a new message, flag or command needs nothing here.
"""

import functools
import json
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

import typer

import playout
from playout.cli import app
from playout.support.shell import words_of

_FUNCTIONS = {"list": "describe", "study": "run_study"}  # that are not named as their commands
_METHODS = {"distribution": "quantiles"} | {n: n for n in ("summary", "estimate", "match")}
_NUMBERS = "N", "K", "LEVEL", "CELL"  # the help's names for values that Python takes as numbers
_PHRASES = {
    r"--format csv gives them all": "The Polars table has them all",
    r"(the file that defines it|its file) with --code \S+": "the function or file with `code=`",
    r"--no-save": "`save=False`",
    r"List them with --show": "Polars reads that file",
    r"Save them in a file, and name them file\.py:name": "Run the cells that define them first",
    r"run the same command again": "run the cell again",
}
_NO_FILE = "FILE.py:"  # stands before the name of a function that no file holds
_ADVICE = re.compile(
    r"""
      `(?P<quoted>playout\ [a-z][^`\n]*)`
    | (?:^|(?<=:\ )|(?<=^\ \ ))(?P<command>playout\ [a-z].*)
    # What is not Playout's to reword: code, quoted values, and the user's own errors.
    | `[^`\n]*` | (?<!\w)'[^'\n]*'(?!\w) | "[^"\n]*" | dask\ worker\ .*
    | \w*(?:Error|Exception|Warning):\ .*
    | (?<![^\s(])(?P<flag>--?[a-z][a-z-]*)(?![\w=-])
      (?:\ (?P<value>[^\s-]\S*?)(?=(?P<stop>[.,;:](?!\S)|$)|\s))?
    """,
    re.VERBOSE | re.MULTILINE,
)


@functools.cache
def _commands() -> dict[str, Any]:
    group: Any = typer.main.get_command(app)
    return dict(group.commands)


def _options(*commands: Any) -> dict[str, Any]:
    """Give these commands' options by flag. Of two with one flag, the first command's counts."""
    every = (each for command in reversed(commands) for each in command.params)
    return {flag: each for each in every for flag in each.opts if flag.startswith("-")}


def _keyword(option: Any) -> str:
    flag = next(flag for flag in option.opts if flag.startswith("--"))
    return str(flag[2:].replace("-", "_"))


def _text(word: str) -> str:
    return json.dumps(word, ensure_ascii=False)


def _value(option: Any, word: str) -> str:
    is_number = option.metavar in _NUMBERS and re.fullmatch(r"0|[1-9]\d*|0\.\d+", word)
    return word if is_number else _text(word)


def _parameter(value: str) -> str:
    """Text sweeps in Python as it does in a shell. Functions go by their names."""
    if not re.fullmatch(r"py:\w+(,py:\w+)*", value):
        return _text(value)
    names = value.replace("py:", "").split(",")
    return f"[{', '.join(names)}]" if names[1:] else names[0]


def _arguments(command: Any, words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Sort a command's words into those that stand alone and Python's keyword arguments."""
    options, alone, rest = _options(command), [], iter(words)
    given: dict[str, list[str]] = {}
    for word in rest:
        flag, equals, value = word.partition("=")
        if (option := options.get(flag)) is None:
            alone.append(word)
        elif option.is_flag:
            given[_keyword(option)] = ["True"]
        else:
            value = value if equals else next(rest, "")
            given.setdefault(_keyword(option), []).append(_value(option, value))
    return alone, [f"{n}=[{', '.join(v)}]" if v[1:] else f"{n}={v[0]}" for n, v in given.items()]


def _leading(command: Any, alone: Sequence[str]) -> Iterator[str]:
    """Give the arguments before the keywords: an experiment and its parameters, or runs."""
    if command.params[0].name != "experiment":
        # A run that is held in memory has a name, but no folder.
        yield from (_text(word) if os.path.exists(word) else "run" for word in alone)
        return
    for name in alone[:1]:
        yield name.removeprefix(_NO_FILE) if name.startswith(_NO_FILE) else _text(name)
    if pairs := [word.partition("=") for word in alone[1:]]:
        yield "{" + ", ".join(f"{_text(n)}: {_parameter(v)}" for n, _, v in pairs) + "}"


def _call(line: str) -> str:
    """Turn a command into the call that does the same."""
    _, name, *words = words_of(line)
    if (command := _commands().get(name)) is None:
        return line
    alone, keywords = _arguments(command, words)
    if name in _METHODS:  # whose tables hold every metric
        is_stored = alone and os.path.exists(alone[0])
        run = f"playout.load({_text(alone[0])})" if is_stored else "run"
        return f"{run}.{_METHODS[name]}()"
    if (function := _FUNCTIONS.get(name, name)) not in dir(playout):
        return line
    return f"playout.{function}({', '.join([*_leading(command, alone), *keywords])})"


def _flag(flag: str, word: str | None, is_last: bool) -> str:
    """Turn a flag within a sentence into a keyword. The word after it may be its value."""
    rest = f" {word}" if word else ""
    if (option := _options(*_commands().values()).get(flag)) is None:
        return flag + rest
    name = _keyword(option)
    if option.is_flag:
        return f"`{name}=True`{rest}"
    offered = re.findall(r"\w+", f"{option.metavar} {option.help}")
    if word and (not re.fullmatch("[a-z]+|`.*", word) or (is_last and word in offered)):
        number = word.replace(",", "_")
        is_bare = re.fullmatch(r"[A-Z]+|[\d_]+", number)  # a placeholder, or a count
        return f"`{name}={number if is_bare else _text(word)}`"
    return f"`{name}=`{rest}"


def _translated(found: re.Match[str]) -> str:
    if found["quoted"]:
        return f"`{_call(found['quoted'])}`"
    if found["command"]:
        return _call(found["command"])
    if found["flag"]:
        return _flag(found["flag"], found["value"], found["stop"] is not None)
    return found[0]


def in_python(message: str) -> str:
    """Put the flags and commands of a message into Python.

    >>> print(in_python("Lower -j, or try --kind bars. Resume with: playout run pig goal=9 -n 5"))
    Lower `jobs=`, or try `kind="bars"`. Resume with: playout.run("pig", {"goal": "9"}, trials=5)
    """
    for phrase, python in _PHRASES.items():
        message = re.sub(phrase, python, message)
    return _ADVICE.sub(_translated, message)
