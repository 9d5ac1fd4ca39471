"""Commands that are printed for the user to paste."""

import re
import shlex
import sys
from collections.abc import Iterable


def command_line(words: Iterable[str]) -> str:
    """Quoted for the shells of this system."""
    return " ".join(map(quoted_for_windows if sys.platform == "win32" else shlex.quote, words))


def quoted_for_windows(word: str) -> str:
    r"""In double quotes, the only kind that both cmd and PowerShell know.

    >>> print(*map(quoted_for_windows, [r"C:\models\game.py:play", "bot=timid,brave", "my run"]))
    C:\models\game.py:play "bot=timid,brave" "my run"
    """
    if re.fullmatch(r"[\w+=:./\\-]+", word):
        return word
    # Backslashes are special only before a quote, which may be the closing one.
    escaped = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""')
    return f'"{escaped}"'
