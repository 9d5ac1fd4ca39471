"""Groups of records against one of them, such as each method against `method=ols`, in each cell."""

from typing import Any

import polars as pl

from playout.contract.kinds import Scalar
from playout.errors import InputError, unknown
from playout.results.analysis import baselines, comparison, names, records
from playout.results.analysis.comparison import Comparison
from playout.results.analysis.differences import Difference
from playout.results.analysis.estimates import estimate_table, samples_of
from playout.results.analysis.grouping import Grouping
from playout.results.analysis.statistic import Statistic
from playout.results.stats.intervals import Estimate
from playout.results.store import columns
from playout.results.store.folder import Folder
from playout.support import units

MOST_GROUPS = 100  # in a cell, since the rows are read again for each


def grouped_baseline(folder: Folder, baseline: Any) -> tuple[str, Any] | None:
    """Give the field and its value, if a baseline names a field of some records."""
    if isinstance(baseline, str) and baseline.count("=") == 1:  # the value may have spaces
        baseline = dict([map(str.strip, baseline.split("="))])  # type: ignore[list-item]
    named = list(baselines.named_values(baseline).items())
    return named[0] if len(named) == 1 and names.record_field(folder, named[0][0]) else None


def _checked_metric(folder: Folder, metric: str | None, field: str) -> str:
    owner = names.list_among(folder, [field])
    found = names.record_field(folder, metric) if metric else None
    if metric and found and found.owner == owner and isinstance(found.kind, Scalar):
        return metric
    numbers = [
        name.removeprefix(f"{owner}.")
        for name, each in records.all_fields(folder.manifest.fields).items()
        if each.owner == owner and isinstance(each.kind, Scalar)
    ]
    raise InputError(
        f"To compare the records of {owner} by {field}, name one of their numbers as the metric: "
        f"{units.some(numbers, 20) or 'they have none'}."
    )


def _difference(
    folder: Folder, field: str, own: dict[str, Any], base: dict[str, Any] | None, level: float
) -> Difference:
    """`own` and `base` are the rows of two groups of one cell in a table of means."""
    if base is None:
        return Difference(Estimate(caveat="no record of the cell is the baseline"), 0, 0)
    values = pl.col(own["statistic"]).cast(pl.Float64)
    mine, theirs = (values.filter(pl.col(field) == pl.lit(r["key"])).mean() for r in (own, base))
    statistic = Statistic(folder, None, mine - theirs, None, Grouping(folder, None))
    estimate = samples_of(statistic, own["cell"])[()].estimate(level)
    trials = min(row["trials"] - row["missing"] for row in (own, base))
    return Difference(estimate, trials, trials)


def _means(folder: Folder, metric: str, field: str) -> pl.DataFrame:
    """Give the table of the groups' means without its parameters. A group's value is its `key`."""
    table = estimate_table(folder, {metric: pl.col(metric).mean()}, None, field)
    table = table[:, len(folder.values[0]) :]
    return table.rename({table.columns[0]: "key"}).drop_nulls("key")


def compare_groups(folder: Folder, metric: str | None, field: str, value: Any) -> Comparison:
    metric = _checked_metric(folder, metric, field)
    means, wanted = _means(folder, metric, field), baselines.comparable(value)
    if means["key"].n_unique() > MOST_GROUPS:
        raise InputError(f"{field} has over {MOST_GROUPS} values, the most that can be compared.")
    groups = means.to_dicts()
    base_of = {row["cell"]: row for row in groups if baselines.comparable(row["key"]) == wanted}
    if not base_of:
        raise unknown(f"value of {field}:", value, map(units.as_text, means["key"].unique().sort()))
    if not (others := [row for row in groups if row is not base_of.get(row["cell"])]):
        raise InputError(f"Every record has {field}={value}. Choose a field that varies.")

    level = comparison.shared_level(folder.level, len(others))
    rows, results = [], {}
    for own in others:
        cell, base = own["cell"], base_of.get(own["cell"])
        result = _difference(folder, field, own, base, level)
        sides = own["estimate"], base["estimate"] if base else None
        verdict = comparison.verdict_of(result)
        rows.append((cell, own["key"], *comparison.fields_of(metric, result, sides, verdict, cell)))
        scenario = {name: folder.values[cell][name] for name in folder.swept}
        results[units.assignments(scenario | {field: own["key"]})] = result
    heading = columns.labels([field], ["cell", *comparison.SCHEMA], prefix="by_")[field]
    schema = {heading: means["key"].dtype} | comparison.SCHEMA
    subject = f"Against {units.assignments({field: value})} in the same cell, {metric}"
    warning = comparison.warning_of(results.values(), is_partial=folder.is_partial)
    return Comparison(
        columns.with_parameters(folder.values, rows, schema),
        comparison.findings(subject, results) + warning,
        "A jackknife over whole trials keeps the records of each together. "
        + comparison.level_note(folder.level, len(others)),
        [*folder.swept, heading],
        level=folder.level,
    )
