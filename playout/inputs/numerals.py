"""Numbers in a table, with decimal commas or grouped digits."""

import re
from collections.abc import Iterable

from playout.errors import InputError
from playout.inputs.workbooks import Number

_PARTS = re.compile("([:+])")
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
