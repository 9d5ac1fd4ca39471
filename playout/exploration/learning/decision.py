"""What a bot is given, and what it may answer."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from playout.exploration.learning import explorer
from playout.exploration.learning.choices import Choices
from playout.exploration.learning.situations import Feature


class Decision(NamedTuple):
    features: list[Feature]
    choices: Choices
    labels: list[str]  # that were seen in the situations
    most_decisions: int  # after which a trial counts as endless
    changed: set[str]  # the globals that trials were seen to change
    warnings: list[str]

    def situations(self, texts: Iterable[str]) -> Iterator[tuple[Any, ...]]:
        """Read what the explorer has noted."""
        for text in texts:
            if explorer.UNSTORED not in text:
                yield explorer.situation_of(json.loads(text), self.labels)
