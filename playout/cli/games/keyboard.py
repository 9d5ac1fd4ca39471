"""Talking to the person at the terminal."""

from collections.abc import Collection

from playout.errors import printable


def say(*lines: str) -> None:
    print(*map(printable, lines), sep="\n")


def ask(prompt: str, allowed: Collection[str], advice: str) -> str:
    """Ask until the answer is allowed. Quitting counts as the end of input."""
    while (answer := input(f"{prompt} ").strip().lower()) not in allowed:
        if answer in ("q", "quit"):
            raise EOFError
        say(advice)
    return answer
