"""Commands that are printed for the user to paste, and read back from a manifest."""

import re
import shlex
import sys
from collections.abc import Iterable

# A word's first character shows which system quoted it, if any did.
_WORD = re.compile(r"""(?P<posix>'[^']*'(?:"'"'[^']*')*)|"(?P<windows>(?:[^"]|"")*)"|\S+""")


def command_line(words: Iterable[str]) -> str:
    """Quoted for the shells of this system."""
    return " ".join(map(quoted_for_windows if sys.platform == "win32" else shlex.quote, words))


def quoted_for_windows(word: str) -> str:
    r"""Put a word in double quotes, the only kind that both cmd and PowerShell know.

    >>> print(*map(quoted_for_windows, [r"C:\models\game.py:play", "bot=timid,brave", "my run"]))
    C:\models\game.py:play "bot=timid,brave" "my run"
    """
    if re.fullmatch(r"[\w+=:./\\-]+", word):
        return word
    # Backslashes are special only before a quote, which may be the closing one.
    escaped = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""')
    return f'"{escaped}"'


def words_of(line: str) -> list[str]:
    r"""Undo `command_line`, on whichever system that ran.

    >>> print(*words_of(r'''C:\game.py:play "my runs\\" 'x>1' '''), sep="|")
    C:\game.py:play|my runs\|x>1
    """
    return [_unquoted(word) for word in _WORD.finditer(line)]


def _unquoted(word: re.Match[str]) -> str:
    if word.lastgroup == "posix":
        return shlex.split(word[0])[0]
    if word.lastgroup == "windows":
        return re.sub(r'(\\+)\1(?="|\Z)', r"\1", word["windows"]).replace('""', '"')
    return word[0]
