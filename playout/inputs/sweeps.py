"""From what the user typed to a list of checked cells."""

import itertools
import logging
import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from playout.contract.experiment import Cell, Experiment, InvalidCell
from playout.contract.parameters import Parameter
from playout.errors import InputError, shorten, unknown
from playout.inputs.cell_columns import is_id
from playout.inputs.cell_files import headings, read_cells
from playout.inputs.files import Files
from playout.support import units
from playout.support.terms import Term

MAX_CELLS = 100_000
RANGE = re.compile(rf"({units.NUMBER})\.\.({units.NUMBER})(?:\.\.({units.NUMBER}))?")
LOG = "log:"  # before a range whose every power of ten counts equally

_log = logging.getLogger("playout")


class Sweep(NamedTuple):
    cells: list[Cell]
    named: list[str]  # the parameters that the user gave, in that order
    words: list[str]  # the swept values, as command-line arguments
    from_table: bool
    warnings: list[str]  # what was skipped or merged. They are kept with the run.


class TableRow(NamedTuple):
    place: str  # where it stands, for messages
    values: dict[str, Any]  # of the parameters that it gives
    ids: dict[str, Any]  # what its ID columns hold


def _too_many(what: str) -> InputError:
    return InputError(
        f"{what} makes more than {MAX_CELLS:,} cells, which is the limit. "
        "Use a larger step or fewer values."
    )


def _expand_range(field: str) -> list[str]:
    match = RANGE.fullmatch(field.strip())
    if not match:
        return [field]
    first, last, step = (units.decimal(part or "1") for part in match.groups())
    assert first is not None and last is not None and step is not None
    if step == 0 or (last - first) * step < 0:
        raise InputError(f"The range {field} is empty. Write LOW..HIGH or LOW..HIGH..STEP.")
    if (last - first) / step >= MAX_CELLS:
        raise _too_many(f"The range {field}")
    return [f"{(first + n * step).normalize():f}" for n in range(int((last - first) / step) + 1)]


def is_log_range(text: str, parameter: Parameter) -> bool:
    """Where a parameter takes text, `log:1..5` is a range within a value, such as a bot's name."""
    takes_text = isinstance(parameter.default, str) and parameter.default != "None"
    return text.startswith(LOG) and ".." in text and not takes_text


def _expand_text(text: str, parameter: Parameter) -> list[str]:
    """Split at commas, then unroll ranges, also inside `hold:10..35` and `1..3+2`."""
    values: list[str] = []
    for item in text.split(","):
        if not item.strip():
            raise InputError(f"{parameter.name}={shorten(text)} has an empty value. Fill it in.")
        if is_log_range(item, parameter):
            raise InputError(
                f"{parameter.name}={shorten(item)} is a log range, which has no grid. List the "
                "values, or sample it alone with search or --design."
            )
        fields = re.split(r"([:+])" if parameter.is_list else "(:)", item.strip())
        choices = [_expand_range(field) for field in fields]
        if len(values) + math.prod(map(len, choices)) > MAX_CELLS:
            raise _too_many(f"{parameter.name}={shorten(text)}")
        values += map("".join, itertools.product(*choices))
    return values


def one_value(value: Any, parameter: Parameter, files: Files) -> Any:
    if parameter.reader:
        return parameter.reader.read(value, files)
    if callable(value):
        value = files.name_function(value)
    elif isinstance(value, tuple) and value and callable(value[0]):
        name = files.name_function(value[0])
        value = Term(name, *value[1:]) if len(value) > 1 else name
    elif isinstance(value, os.PathLike):
        value = os.fspath(value)
    return parameter.parse(value)


def values_of(given: Any, parameter: Parameter, files: Files) -> list[Any]:
    if parameter.reader and (checked := parameter.reader.split(given, files)):
        return _distinct(checked, parameter, files)
    if isinstance(given, str):
        given = _expand_text(given, parameter)
    elif isinstance(given, Iterable) and not isinstance(given, tuple):
        items = list(itertools.islice(given, MAX_CELLS + 1))
        texts = (_expand_text(i, parameter) if _has_range(i, parameter) else [i] for i in items)
        given = list(itertools.islice(itertools.chain.from_iterable(texts), MAX_CELLS + 1))
    else:
        given = [given]
    if not given:
        raise InputError(f"{parameter.name} has no values. Give at least one.")
    if len(given) > MAX_CELLS:
        raise _too_many(parameter.name)
    return _distinct([one_value(value, parameter, files) for value in given], parameter, files)


def _distinct(values: list[Any], parameter: Parameter, files: Files) -> list[Any]:
    counts = Counter(values)
    if repeated := [value for value, count in counts.items() if count > 1]:
        shown = shorten(",".join(map(units.as_text, repeated)))
        files.warn(f"{parameter.name}={shown} is given more than once, and is used once.")
    return list(counts)


def _has_range(item: Any, parameter: Parameter) -> bool:
    """Whether an item of a Python list is unrolled. Text that merely holds `1..3` is not."""
    if not isinstance(item, str):
        return False
    if parameter.holds == "text":
        return "," not in item and any(map(RANGE.fullmatch, re.split("[:+]", item)))
    return bool(RANGE.search(item))


def parameter_named(experiment: Experiment, name: str) -> Parameter:
    for parameter in experiment.parameters:
        if parameter.name == name:
            return parameter
    names = [parameter.name for parameter in experiment.parameters]
    raise unknown(f"parameter of {experiment.name}:", name, [*names, *experiment.constants])


def table_rows(experiment: Experiment, table: Any, files: Files) -> list[TableRow]:
    """Every row of a table of cells, checked, with its repeats."""
    names, rows = {parameter.name for parameter in experiment.parameters}, []
    for place, row in read_cells(table, experiment.parameters, files):
        ids = {name: row.pop(name) for name in list(row) if name not in names and is_id(name)}
        try:
            given = {n: one_value(v, parameter_named(experiment, n), files) for n, v in row.items()}
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        rows.append(TableRow(place, given, ids))
        if len(rows) > MAX_CELLS:
            raise _too_many("The table")
    return rows


def _listed_cells(experiment: Experiment, table: Any, files: Files) -> list[dict[str, Any]]:
    """The values that each row gives. Rows that come to the same cell are merged."""
    defaults = {parameter.name: parameter.default for parameter in experiment.parameters}
    rows: dict[tuple[Any, ...], dict[str, Any]] = {}
    repeats = []
    for place, given, ids in table_rows(experiment, table, files):
        for name in ids:
            files.warn(f"The column {name} is no parameter. `playout align` gives results by it.")
        if (key := tuple((defaults | given).values())) in rows:
            repeats.append(place)
        rows.setdefault(key, {}).update(given)
    if repeats:
        files.warn(
            f"Merged {units.counted(len(repeats), 'repeated row')}, since equal cells have equal "
            f"trials. The first: {repeats[0]}."
        )
    return list(rows.values())


def combinations(
    experiment: Experiment, listed: list[dict[str, Any]], axes: dict[str, list[Any]]
) -> Iterator[dict[str, Any]]:
    """Each cell's values, in the order of the experiment's parameters."""
    defaults = {parameter.name: parameter.default for parameter in experiment.parameters}
    required = [name for name, value in defaults.items() if value is None and name not in axes]
    choices = [[(name, value) for value in values] for name, values in axes.items()]
    for row in listed:
        if missing := [name for name in required if name not in row]:
            wanted = " ".join(f"{name}=..." for name in missing)
            raise InputError(
                f"{experiment.name} has no default for {' or '.join(missing)}. Give {wanted}"
            )
        fixed = defaults | row
        for combination in itertools.product(*choices):
            values = fixed.copy()
            values.update(combination)
            yield values


def valid_cells(experiment: Experiment, rows: Iterable[dict[str, Any]], files: Files) -> list[Cell]:
    cells, skipped = [], []
    for values in rows:
        try:
            cells.append(experiment.cell(values, files))
        except InvalidCell as reason:
            skipped.append(str(reason))
    if not cells:
        raise InvalidCell(skipped[0])
    if skipped:
        counts = f"{len(skipped):,} of {len(skipped) + len(cells):,} cells"
        files.warn(f"Skipped {counts} that make no sense. The first: {skipped[0]}")
    return cells


def given_names(parameters: Any, cells: Any, files: Files) -> list[str]:
    """The names that a request gives values for. A table may add some that are no parameters."""
    names = []
    if isinstance(parameters, Mapping):
        names = list(parameters)
    elif cells is None and not isinstance(parameters, str):  # a table, given in their place
        cells = parameters
    if cells is not None:
        names = [*headings(cells, files), *names]
    return [name for name in dict.fromkeys(names) if isinstance(name, str)]


def sweep(experiment: Experiment, parameters: Any, table: Any, files: Files) -> Sweep:
    """Each row of the table, if any, with each combination of values, the last fastest."""
    if parameters is not None and not isinstance(parameters, Mapping):
        if table is not None or isinstance(parameters, str):
            raise InputError('Give parameters as a dict, such as {"goal": [50, 100]}.')
        parameters, table = {}, parameters
    axes = {
        name: values_of(given, parameter_named(experiment, name), files)
        for name, given in (parameters or {}).items()
    }
    listed = [{}] if table is None else _listed_cells(experiment, table, files)
    columns = list(dict.fromkeys(name for row in listed for name in row))
    if twice := [name for name in columns if name in axes]:
        raise InputError(f"{twice[0]} is both a column of the cells and a parameter. Drop one.")
    if len(listed) * math.prod(map(len, axes.values())) > MAX_CELLS:
        raise _too_many("The sweep")

    words = [
        f"{name}={given if isinstance(given, str) else ','.join(map(units.as_text, axes[name]))}"
        for name, given in (parameters or {}).items()
    ]
    cells = valid_cells(experiment, combinations(experiment, listed, axes), files)
    return Sweep(cells, [*columns, *axes], words, table is not None, logged_warnings(files))


def logged_warnings(files: Files) -> list[str]:
    warnings = files.take_warnings()
    for warning in warnings:
        _log.warning("%s", warning)
    return warnings


def one_cell(experiment: Experiment, parameters: Any, files: Files) -> Cell:
    cells = sweep(experiment, parameters, None, files).cells
    if len(cells) > 1:
        raise InputError("This takes one value for each parameter, not a sweep.")
    return cells[0]
