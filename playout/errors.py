"""What can go wrong. Each message names the cause and the fix, and is shown without a traceback."""

import difflib
import re
from collections.abc import Iterable

_MOST_CHOICES = 40


class PlayoutError(Exception):
    """The work failed. The command line exits with 1."""


class InputError(PlayoutError, ValueError):
    """The request was refused before any work started. The command line exits with 2."""


class Interrupted(KeyboardInterrupt):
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
