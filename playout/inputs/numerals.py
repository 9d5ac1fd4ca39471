"""Numbers in a table, with decimal commas or grouped digits."""

import math
import re
from collections.abc import Iterable, Sequence

from playout.errors import InputError
from playout.inputs.sheets import tidy
from playout.inputs.workbooks import Number

_PARTS = re.compile("([:+])")
_SPECIAL = re.compile(r"(?i)[-+]?(nan|inf|infinity|\d+\.)")
_TOTALS = re.compile(r"(?i)((grand )?totals?|sum|summe|gesamt|totale?|somme):?")
# By decimal mark. The other mark, a space or an apostrophe may group the digits.
_SPELLINGS = {
    mark: re.compile(
        rf"(?:[-+]?[1-9]\d{{0,2}}(?:[{other} ']\d{{3}})+|[-+]?\d*)"
        rf"(?:[{mark}]\d+)?(?:[eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


def _readings(part: str) -> dict[str, str]:
    """What a number would be with a decimal point, and with a decimal comma."""
    return {
        mark: re.sub(rf"(?!\{mark})[., ']", "", part).replace(mark, ".")
        for mark, spelling in _SPELLINGS.items()
        if spelling.fullmatch(part)
    }


class Notation:
    """How a file writes numbers, also within values such as `normal:48:0,8`.

    Whether `1,250` is over a thousand is settled by the file's other numbers, or else refused.
    """

    def __init__(self, fields: Iterable[str], delimiter: str) -> None:
        written = {f for f in fields if not isinstance(f, Number) and not f.isdigit()}
        readings = [_readings(part) for field in written for part in _PARTS.split(field)]
        self._marks = {mark for options in readings if len(options) == 1 for mark in options}
        self._delimiter = delimiter

    def plain(self, field: str) -> str:
        """The field with decimal points and no grouping."""
        if isinstance(field, Number) or field.isdigit():
            return field
        return "".join(map(self._plain_part, _PARTS.split(field)))

    def _plain_part(self, part: str) -> str:
        options = _readings(part)
        if len(set(options.values())) < 2:
            return next(iter(options.values()), part)
        if len(self._marks) == 1:
            return options[next(iter(self._marks))]
        if "," not in part and self._delimiter != ";":
            return options["."]
        one, other = (f"{float(option):g}" for option in options.values())
        raise InputError(
            f"{part} could be {one} or {other}. "
            "Write it with no thousands separator, and not with exactly three decimals."
        )


def is_number(field: str) -> bool:
    """Whether a field is a number in either notation."""
    return bool(_SPECIAL.fullmatch(field) or (re.search(r"\d", field) and _readings(field)))


def is_totals(
    rows: Sequence[Sequence[str]], notation: Notation, *, needs_name: bool = False
) -> bool:
    """Whether the last row sums up the others. Raises `InputError` if that is in doubt."""
    if len(rows) < 2:
        return False
    fields = [tidy(field) for field in rows[-1]]
    is_named, sums = any(map(_TOTALS.fullmatch, fields)), []
    if not is_named and (needs_name or len(rows) < 4 or len(fields) < 2):
        return False
    for place, field in ((n, each) for n, each in enumerate(fields) if is_number(each)):
        above = [tidy(row[place]) for row in rows[:-1] if place < len(row)]
        total = math.fsum(float(notation.plain(each)) for each in above if is_number(each))
        sums.append(math.isclose(total, float(notation.plain(field)), rel_tol=1e-6) and total != 0)
        if not is_named and not sums[-1]:
            return False
    if is_named != any(sums) and (is_named or len(sums) > 1):
        doubt = "is called a total, and does not add up" if is_named else "is the sum of the others"
        raise InputError(f"the last row {doubt}. If it holds totals remove it, or else move it up.")
    return is_named
