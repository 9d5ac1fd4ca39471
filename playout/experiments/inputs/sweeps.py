"""From what the user typed to a list of checked cells."""

import itertools
import logging
import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from playout.errors import InputError, shorten, unknown
from playout.experiments.contract import Cell, Experiment, InvalidCell
from playout.experiments.inputs.cell_files import read_cells
from playout.experiments.inputs.files import Files
from playout.experiments.inputs.parameters import Parameter
from playout.support import units
from playout.support.terms import Term

MAX_CELLS = 100_000
_RANGE = re.compile(rf"({units.NUMBER})\.\.({units.NUMBER})(?:\.\.({units.NUMBER}))?")

_log = logging.getLogger("playout")


class Sweep(NamedTuple):
    cells: list[Cell]
    named: list[str]  # the parameters that the user gave, in that order
    words: list[str]  # the swept values, as command-line arguments
    from_table: bool
    warnings: list[str]  # what was skipped or merged. They are kept with the run.


def _too_many(what: str) -> InputError:
    return InputError(
        f"{what} makes more than {MAX_CELLS:,} cells, which is the limit. "
        "Use a larger step or fewer values."
    )


def _expand_range(field: str) -> list[str]:
    match = _RANGE.fullmatch(field.strip())
    if not match:
        return [field]
    first, last, step = (units.decimal(part or "1") for part in match.groups())
    assert first is not None and last is not None and step is not None
    if step == 0 or (last - first) * step < 0:
        raise InputError(f"The range {field} is empty. Write LOW..HIGH or LOW..HIGH..STEP.")
    if (last - first) / step >= MAX_CELLS:
        raise _too_many(f"The range {field}")
    return [f"{(first + n * step).normalize():f}" for n in range(int((last - first) / step) + 1)]


def _expand_text(text: str, parameter: Parameter) -> list[str]:
    """Split at commas, then unroll ranges, also inside `hold:10..35` and `1..3+2`."""
    values: list[str] = []
    for item in text.split(","):
        if not item.strip():
            raise InputError(f"{parameter.name}={shorten(text)} has an empty value. Fill it in.")
        fields = re.split(r"([:+])" if parameter.is_list else "(:)", item.strip())
        choices = [_expand_range(field) for field in fields]
        if len(values) + math.prod(map(len, choices)) > MAX_CELLS:
            raise _too_many(f"{parameter.name}={shorten(text)}")
        values += map("".join, itertools.product(*choices))
    return values


def _one_value(value: Any, parameter: Parameter, files: Files) -> Any:
    if callable(value):
        value = files.name_function(value)
    elif isinstance(value, tuple) and value and callable(value[0]):
        value = (
            Term(files.name_function(value[0]), *value[1:])
            if value[1:]
            else files.name_function(value[0])
        )
    elif isinstance(value, os.PathLike):
        value = os.fspath(value)
    return parameter.parse(value)


def _values(given: Any, parameter: Parameter, files: Files) -> list[Any]:
    if isinstance(given, str):
        given = _expand_text(given, parameter)
    elif isinstance(given, Iterable) and not isinstance(given, tuple):
        items = list(itertools.islice(given, MAX_CELLS + 1))
        texts = (_expand_text(i, parameter) if _is_range(i) else [i] for i in items)
        given = list(itertools.islice(itertools.chain.from_iterable(texts), MAX_CELLS + 1))
    else:
        given = [given]
    if not given:
        raise InputError(f"{parameter.name} has no values. Give at least one.")
    if len(given) > MAX_CELLS:
        raise _too_many(parameter.name)
    return list(dict.fromkeys(_one_value(value, parameter, files) for value in given))


def _is_range(item: Any) -> bool:
    return isinstance(item, str) and bool(_RANGE.search(item))


def _parameter(experiment: Experiment, name: str) -> Parameter:
    by_name = {parameter.name: parameter for parameter in experiment.parameters}
    if name not in by_name:
        raise unknown(f"parameter of {experiment.name}:", name, by_name)
    return by_name[name]


def _listed_cells(experiment: Experiment, table: Any, files: Files) -> list[dict[str, Any]]:
    rows = []
    for place, row in read_cells(table, [p.name for p in experiment.parameters], files):
        try:
            rows.append(
                {n: _one_value(v, _parameter(experiment, n), files) for n, v in row.items()}
            )
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        if len(rows) > MAX_CELLS:
            raise _too_many("The table")
    return rows


def _complete(experiment: Experiment, given: dict[str, Any]) -> dict[str, Any]:
    values = {p.name: given.get(p.name, p.default) for p in experiment.parameters}
    if missing := [name for name, value in values.items() if value is None]:
        wanted = " ".join(f"{name}=..." for name in missing)
        raise InputError(
            f"{experiment.name} has no default for {' or '.join(missing)}. Give {wanted}"
        )
    return values


def _valid_cells(
    experiment: Experiment, rows: Sequence[dict[str, Any]], files: Files
) -> list[Cell]:
    cells, skipped = [], []
    for values in rows:
        try:
            cells.append(experiment.cell(values, files))
        except InvalidCell as reason:
            skipped.append(reason)
    if not cells:
        raise skipped[0]
    if not skipped:
        return cells, []
    counts = f"{len(skipped):,} of {len(rows):,} cells"
    return cells, [f"Skipped {counts} that make no sense. The first: {skipped[0]}"]


def sweep(experiment: Experiment, parameters: Any, table: Any, files: Files) -> Sweep:
    """Each row of the table, if any, with each combination of values, the last fastest."""
    if parameters is not None and not isinstance(parameters, Mapping):
        if table is not None or isinstance(parameters, str):
            raise InputError('Give parameters as a dict, such as {"goal": [50, 100]}.')
        parameters, table = {}, parameters
    axes = {
        name: _values(given, _parameter(experiment, name), files)
        for name, given in (parameters or {}).items()
    }
    listed = [{}] if table is None else _listed_cells(experiment, table, files)
    columns = list(dict.fromkeys(name for row in listed for name in row))
    if twice := [name for name in columns if name in axes]:
        raise InputError(f"{twice[0]} is both a column of the cells and a parameter. Drop one.")
    if len(listed) * math.prod(map(len, axes.values())) > MAX_CELLS:
        raise _too_many("The sweep")

    rows: dict[tuple[Any, ...], dict[str, Any]] = {}
    for row, *combination in itertools.product(listed, *axes.values()):
        values = _complete(experiment, row | dict(zip(axes, combination, strict=True)))
        rows[tuple(values.values())] = values
    words = [
        f"{name}={given if isinstance(given, str) else ','.join(map(units.as_text, axes[name]))}"
        for name, given in (parameters or {}).items()
    ]
    cells, warnings = _valid_cells(experiment, list(rows.values()), files)
    for warning in warnings:
        _log.warning("%s", warning)
    return Sweep(cells, [*columns, *axes], words, table is not None, warnings)


def one_cell(experiment: Experiment, parameters: Any, files: Files) -> Cell:
    cells = sweep(experiment, parameters, None, files).cells
    if len(cells) > 1:
        raise InputError("This takes one value for each parameter, not a sweep.")
    return cells[0]
