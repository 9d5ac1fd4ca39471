"""What can go wrong. Each message names the cause and the fix, and is shown without a traceback."""

import difflib
import re
import traceback
from collections.abc import Callable, Iterable

_MOST_CHOICES, _MOST_STEPS = 40, 3

# Messages are written for the command line. Where they are read elsewhere, as in a notebook, a
# function here puts them into that reader's terms.
translators: list[Callable[[str], str]] = []


def worded(message: str) -> str:
    """Put a message into the terms of whoever reads it."""
    for translate in translators:
        message = translate(message)
    return message


class _Explained(BaseException):
    """An error whose message says all that its reader needs."""

    def __str__(self) -> str:
        return worded(super().__str__())

    def _render_traceback_(self) -> list[str]:
        """Give what IPython shows: the user's lines that led here, and none of Playout's."""
        steps = traceback.walk_tb(self.__traceback__)
        own = [step for step in steps if step[0].f_globals.get("__name__") == "__main__"]
        places = [
            f"{worded(step.filename)}, line {step.lineno}: {step.line}"
            for step in traceback.StackSummary.extract(iter(own[-_MOST_STEPS:]))
        ]
        return [*map(printable, [*places, f"{type(self).__name__}: {self}"])]


class PlayoutError(_Explained, Exception):
    """The work failed. The command line exits with 1."""


class InputError(PlayoutError, ValueError):
    """The request was refused before any work started. The command line exits with 2."""


class Interrupted(_Explained, KeyboardInterrupt):
    """A signal stopped a run. Its finished work is saved, and the message says how to resume."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """Refuse a name, and suggest the nearest."""
    names = list(known)
    by_lower_case = {each.lower(): each for each in names}
    nearest = difflib.get_close_matches(str(name).lower(), by_lower_case, n=1)
    guess = f" Did you mean {by_lower_case[nearest[0]]}?" if nearest else ""
    listed = ", ".join(names[:_MOST_CHOICES]) + (", ..." if names[_MOST_CHOICES:] else "")
    choices = f"Choose from {listed}." if names else "There are none."
    return InputError(f"Unknown {kind} {shorten(str(name))!r}.{guess} {choices}")


def shorten(text: str, limit: int = 80) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def printable(text: str) -> str:
    """Spell out control characters, so that a user's text cannot steer a terminal."""
    return re.sub(r"[\0-\t\v-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)
