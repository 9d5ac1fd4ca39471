"""What `lru_cache` holds of a function that draws. It lasts for one trial."""

from typing import Any

from playout.compiler.library.primitives import hand_over
from playout.compiler.library.registry import helper
from playout.compiler.reasons import MEMORY

_drawn: dict[Any, Any] = {}  # of this trial, like any global that trials change


@helper
def drawn() -> Any:
    return _drawn


@helper
def note_drawn(key: Any, value: Any, most: Any) -> Any:
    if most is not None and len(_drawn) >= most:  # Python's cache might now forget one
        hand_over(MEMORY)
    _drawn[key] = value
    return value
