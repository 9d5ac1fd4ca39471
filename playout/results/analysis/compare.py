"""The cells of a run against a baseline, or against that of their own scenario."""

from collections.abc import Mapping
from typing import Any

from playout.errors import InputError
from playout.results.analysis import baselines, comparison, evidence
from playout.results.analysis.compare_groups import compare_groups, grouped_baseline
from playout.results.analysis.comparison import Comparison
from playout.results.analysis.differences import Difference, Pairing, differences
from playout.results.store import columns
from playout.results.store.folder import Folder
from playout.support import units


def method_of(folder: Folder, interval: str) -> str:
    if folder.manifest.summary_only:
        return f"With no rows kept, intervals use the sum of the two standard errors. {interval}"
    return f"Cells are paired on their common trials, with Student's t. {interval}"


def count_comparisons(folder: Folder) -> int:
    if len(folder.manifest.cells) < 2:
        raise InputError(
            f"{folder.path} has one cell. Sweep a parameter to have some to compare, or name a "
            "second run."
        )
    return len(folder.manifest.cells) - 1


def check_baseline(folder: Folder, baseline: Any) -> None:
    """Refuse a baseline that names nothing in the run."""
    if not grouped_baseline(folder, baseline):
        baselines.within_run(folder, baseline)


def _conclusion(
    folder: Folder,
    metric: str,
    baseline: Any,
    base_of: Mapping[int, int],
    results: Mapping[int, Difference],
) -> str:
    names, (base, *more) = columns.cell_names(folder.values), set(base_of.values())
    against = names[base]
    if more:
        against = f"{units.assignments(baselines.named_values(baseline))} in the same scenario"
    elif not evidence.is_finite(own := folder.estimate(base, metric)):
        return (
            f"Nothing can be compared with {against} ({metric}: {own.caveat}). "
            "Choose another baseline."
        )
    named = {names[cell]: result for cell, result in results.items()}
    text = comparison.findings(f"Against {against}, {metric}", named)
    if alone := [name for cell, name in enumerate(names) if cell not in base_of]:
        text += f" Left out, with no baseline in their scenario: {comparison.listed(alone)}."
    return text


def compare(folder: Folder, metric: str | None, baseline: Any) -> Comparison:
    if grouped := grouped_baseline(folder, baseline):
        return compare_groups(folder, metric, *grouped)
    metric, base_of = folder.metric(metric), baselines.within_run(folder, baseline)
    count_comparisons(folder)
    pairing = Pairing(folder, folder, {c: base for c, base in base_of.items() if c != base})
    level = comparison.shared_level(folder.level, count := len(pairing.baselines))
    results = differences(pairing, [metric], level)[metric]
    rows = (
        comparison.row_of(pairing, cell, metric, result, comparison.verdict_of(result))
        for cell, result in results.items()
    )
    warning = comparison.warning_of(results.values(), is_partial=folder.is_partial)
    return Comparison(
        columns.with_parameters(folder.values, rows, comparison.SCHEMA),
        _conclusion(folder, metric, baseline, base_of, results) + warning,
        method_of(folder, comparison.level_note(folder.level, count)),
        columns.varying(folder.values),
        level=folder.level,
    )
