"""Where a table differs from the user's bot, in as few entries as one of its numbers allows."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from playout.exploration.learning.evidence import Evidence
from playout.exploration.learning.explorer import OWN


class Stretch(NamedTuple):
    """Situations with one choice, which differ only in a whole number that counts up."""

    others: tuple[Any, ...]  # the features that they share
    first: int
    last: int
    arm: int
    situations: list[int]


class Changes(NamedTuple):
    along: int | None  # which feature counts up. With none, each stretch is one situation.
    stretches: list[Stretch]


def in_order(value: Any) -> Any:
    """A key that sorts any situations, with numbers by their size."""
    if isinstance(value, tuple):
        return 2, [*map(in_order, value)]
    return (0, value) if isinstance(value, int | float) else (1, str(value))


def _along(feature: int, evidence: Evidence, changed: Sequence[int]) -> Changes:
    groups = defaultdict[tuple[Any, ...], list[tuple[int, int]]](list)
    for number in changed:
        key = evidence.keys[number]
        groups[key[:feature] + key[feature + 1 :]].append((key[feature], number))
    found: list[Stretch] = []
    for others, members in groups.items():
        for count, (value, number) in enumerate(sorted(members)):
            arm = int(evidence.arms[number])
            if count and (found[-1].last, found[-1].arm) == (value - 1, arm):
                found[-1].situations.append(number)
                found[-1] = found[-1]._replace(last=value)
            else:
                found.append(Stretch(others, value, value, arm, [number]))
    return Changes(feature, found)


def changes_in(evidence: Evidence) -> Changes:
    changed, keys = np.flatnonzero(evidence.arms != OWN).tolist(), evidence.keys
    single = [Stretch(keys[n], 0, 0, int(evidence.arms[n]), [n]) for n in changed]
    features = enumerate(zip(*keys[1:], strict=True))
    whole = [feature for feature, values in features if set(map(type, values)) == {int}]
    ways = [
        *(_along(feature, evidence, changed) for feature in reversed(whole)),
        Changes(None, single),
    ]
    along, stretches = min(ways, key=lambda each: len(each.stretches))
    return Changes(along, sorted(stretches, key=lambda each: in_order(each.others)))
