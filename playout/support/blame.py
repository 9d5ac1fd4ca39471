"""Which files are the user's, and where in them something went wrong."""

import functools
import os
import re
import traceback
from collections.abc import Iterable
from pathlib import Path

from playout.support.ownership import is_users


def place_of(steps: Iterable[tuple[str, int]]) -> str:
    """The first of these files and lines that is the user's, as the start of a message."""
    return next(
        (f"{short_path(file)}, line {line}: " for file, line in steps if is_users(file)), ""
    )


def blame(error: BaseException) -> str:
    """An exception in a user's code, in one line, with the place where it was raised."""
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}: {error.msg}"
    steps = [
        (frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    place = place_of(steps[::-1])
    return f"{place}{type(error).__name__}: {error}".removesuffix(": ")


def kind_of(message: str) -> str:
    """Which error a message tells of, without its place and its words."""
    return re.sub(r"^.+?, line \d+: ", "", message).partition(":")[0]


def short_path(filename: str) -> str:
    return _relative(filename, os.getcwd())


@functools.lru_cache(maxsize=256)
def _relative(filename: str, here: str) -> str:
    path = Path(filename)
    return str(path.relative_to(here) if path.is_relative_to(here) else path)
