"""Whether two results are the same."""

import math
from collections.abc import Mapping
from typing import Any


def agree(first: Any, second: Any, tolerance: float = 0.0) -> bool:
    """Whether two results agree, as nan does with nan. In a dict, None is an absent key."""
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        return all(agree(first.get(key), second.get(key), tolerance) for key in {*first, *second})
    if isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        return all(agree(one, other, tolerance) for one, other in zip(first, second, strict=True))
    if {type(first), type(second)} in ({float}, {float, int}):
        both_nan = math.isnan(first) and math.isnan(second)
        if type(first) is type(second) and not tolerance:
            return both_nan or repr(first) == repr(second)  # which tells the zeros apart
        return both_nan or math.isclose(first, second, rel_tol=tolerance, abs_tol=tolerance**1.5)
    return bool(first == second) or (first in ([], {}) and second in ([], {}))
