"""Which cell each cell is compared with: one of its own run, or its twin in another run."""

from collections.abc import Iterable, Mapping
from typing import Any

from playout.errors import InputError
from playout.results.store import columns
from playout.results.store.folder import Folder
from playout.support import units


def comparable(value: Any) -> Any:
    """Give a form of a parameter's value in which 1, 1.0 and "1" are equal."""
    number = units.decimal(text := units.as_text(value))
    return text if number is None else number


def _key(values: Mapping[str, Any], names: Iterable[str]) -> tuple[Any, ...]:
    return tuple(comparable(values[name]) for name in names)


def named_values(baseline: Any) -> dict[str, Any]:
    """Give the values that a baseline names. A cell's number names none."""
    if isinstance(baseline, Mapping):
        return dict(baseline)
    words = (word.partition("=") for word in str(baseline).split()) if "=" in str(baseline) else ()
    return {name: value for name, _, value in words}


def within_run(folder: Folder, baseline: Any) -> dict[int, int]:
    """Give each cell's baseline, which for a baseline is itself.

    If several cells fit, each is the baseline of its scenario: the cells that agree with it in
    every parameter that was not named. A cell whose scenario has no baseline is left out.
    """
    named, cells = named_values(baseline), list(enumerate(folder.values))
    fitting = []
    if named and named.keys() <= folder.values[0].keys():
        wanted = _key(named, named)
        fitting = [cell for cell, values in cells if _key(values, named) == wanted]
    if len(fitting) < 2:
        return dict.fromkeys(range(len(cells)), folder.cell_number(baseline))
    others = [name for name in folder.swept if name not in named]
    by_scenario = {_key(folder.values[cell], others): cell for cell in fitting}
    scenarios = ((cell, _key(values, others)) for cell, values in cells)
    found = {cell: by_scenario[key] for cell, key in scenarios if key in by_scenario}
    if len(found) == len(fitting):
        example = columns.cell_names(folder.values)[fitting[0]]
        raise InputError(
            f"{units.assignments(named)} fits {len(fitting):,} cells of {folder.path}, and no "
            f'other cell shares a scenario with them. Name one, as in "{example}".'
        )
    return found


def between_runs(before: Folder, after: Folder) -> dict[int, int]:
    """Give the cell of `before` for each cell of `after` that has one.

    Cells match if they agree in the parameters that both runs have and either one sweeps.
    """
    swept = dict.fromkeys([*before.swept, *after.swept])
    shared = [name for name in swept if name in before.values[0] and name in after.values[0]]
    twins = {_key(values, shared): cell for cell, values in enumerate(before.values)}
    if len(twins) < len(before.values):
        lacking = units.some(name for name in before.swept if name not in shared)
        raise InputError(
            f"{before.path} sweeps {lacking}, which {after.path} lacks, so their cells do not "
            "match one to one. Name the runs in the other order, or give both the same sweep."
        )
    keys = ((cell, _key(values, shared)) for cell, values in enumerate(after.values))
    if not (found := {cell: twins[key] for cell, key in keys if key in twins}):
        raise InputError(
            f"No cell of {after.path} has the same {' and '.join(shared)} as one of {before.path}. "
            "Give both runs the same sweep."
        )
    return found
