"""What `lru_cache` holds. A key is a tuple that starts with a number for the function.

An entry that cannot change lasts from trial to trial. Any other lasts for its trial.
"""

from typing import Any

from playout.compiler.library.primitives import DONE
from playout.compiler.library.registry import helper, inlined
from playout.compiler.runtime import tables, trials

_of_trial: dict[int, dict[Any, Any]] = {}  # like any global that trials change


@helper
def cached_value(key: Any) -> Any:
    """Give DONE if there is none."""
    lasting = trials.the_cache()
    if (index := tables.find(lasting, key)) >= 0:
        return tables.value_at(lasting, index)
    entries = _of_trial.get(key[0])
    if entries is None or key not in entries:
        return DONE
    if None in entries:  # which marks a cache that forgets what was used longest ago
        entries[key] = entries.pop(key)
    return entries[key]


@helper
@inlined
def note_cached(key: Any, value: Any, most: Any, may_last: bool) -> None:
    if not (may_last and trials.remember(key, value)):
        _note_for_trial(key, value, most)


def _note_for_trial(key: Any, value: Any, most: Any) -> None:
    if key[0] not in _of_trial:
        _of_trial[key[0]] = {} if most is None else {None: None}
    entries = _of_trial[key[0]]
    entries[key] = value
    if most is not None and len(entries) > most + 1:
        del entries[list(entries)[1]]
