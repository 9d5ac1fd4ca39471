"""What a learning bot notes during a trial. Both lists start empty, and join its results."""

from typing import Any

CHOICES: list[int] = []
TEXTS: list[str] = []
CHOICES_FIELD, TEXTS_FIELD = "#choices", "#texts"
FIELDS: dict[str, list[Any]] = {CHOICES_FIELD: CHOICES, TEXTS_FIELD: TEXTS}


def clear() -> None:
    CHOICES.clear()
    TEXTS.clear()


def noted() -> dict[str, list[Any]]:
    return {name: items.copy() for name, items in FIELDS.items()}
