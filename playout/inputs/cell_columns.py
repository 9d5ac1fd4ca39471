"""Which parameter each column of a table of cells gives."""

import functools
import re
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from playout.contract.parameters import Parameter
from playout.errors import InputError, unknown
from playout.inputs.sheets import Warn, tidy

Rows: TypeAlias = Iterator[tuple[str, dict[str, Any]]]  # where a row stands, and its values
Columns: TypeAlias = dict[int, Parameter]  # by their place in a row

MOST_ROWS_READ = 100_001  # one more than a sweep may have
NAMES_ROWS = "names the rows"  # the description of what stands in for an ID column's parameter


def is_id(heading: object) -> bool:
    """Whether a column that is no parameter names the rows, as `id` and `Sample ID` do."""
    return bool(re.fullmatch(r"(?i)(.*[ _-])?id", str(heading)))


def as_name(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", tidy(heading))


@functools.lru_cache(maxsize=1024)
def _key(heading: str) -> str:
    return re.sub(r"[\s_-]+", "", heading).casefold()


def parameter_for(heading: str, parameters: Sequence[Parameter]) -> Parameter | None:
    for candidate in (heading, heading.removeprefix("param_")):
        if similar := [each for each in parameters if _key(each.name) == _key(candidate)]:
            return next((each for each in similar if each.name == candidate), similar[0])
    return None


def columns_of(
    header: Sequence[str], parameters: Sequence[Parameter], place: str, warn: Warn
) -> Columns:
    """Row numbers are passed over, such as those of a run's own cells.parquet."""
    names, columns = [parameter.name for parameter in parameters], Columns()
    for index, heading in enumerate(header):
        numbers_cells = heading == "cell" and ("cell" not in names or "param_cell" in header)
        if heading in ("", "#") or numbers_cells:
            continue
        parameter = parameter_for(heading, parameters)
        if parameter is None and is_id(heading) and header.count(heading) == 1:
            columns[index] = Parameter(heading, NAMES_ROWS, None, "text", str)
        elif parameter is None and re.fullmatch("(?i)(note|remark|comment)s?", heading):
            warn(f"{place}: left out the column {heading}, which is no parameter.")
        elif parameter is None:
            raise InputError(f"{place}: {unknown('column', heading, names)}")
        elif any(parameter is each for each in columns.values()):
            raise InputError(f"{place}: there are two columns for {parameter.name}. Remove one.")
        else:
            columns[index] = parameter
    return columns
