"""Conditions such as `turns <= 5`. They are matched against a pattern, never evaluated."""

import operator
import re
from typing import Any, NamedTuple

from playout.errors import InputError, shorten
from playout.results.store.folder import Folder
from playout.support import units

_RELATIONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}


class Condition(NamedTuple):
    metric: str
    relation: str
    bound: float

    @classmethod
    def parse(cls, text: str, folder: Folder) -> "Condition":
        match = re.fullmatch(rf"\s*(\w+)\s*({'|'.join(_RELATIONS)})\s*(\S+)\s*", str(text))
        if not match:
            raise InputError(
                f'{shorten(str(text))!r} is no condition. Write it like "turns<=5", in quotes.'
            )
        bound = {"true": 1, "false": 0}.get(match[3].lower(), match[3])
        return cls(folder.metric(match[1]), match[2], units.real(f"The bound in {text}", bound))

    def holds(self, values: Any) -> Any:
        return _RELATIONS[self.relation](values, self.bound)

    def __str__(self) -> str:
        return f"{self.metric} {self.relation} {units.as_text(self.bound)}"
