"""Two versions of a model: every metric in each cell of one run, less the same in another."""

from collections.abc import Iterator, Mapping, Sequence

from playout.errors import InputError, unknown
from playout.results.analysis import baselines, comparison, records
from playout.results.analysis.comparison import Comparison
from playout.results.analysis.differences import Difference, Pairing, differences
from playout.results.analysis.origin import fingerprint_of
from playout.results.stats import intervals
from playout.results.store import columns
from playout.results.store.folder import Folder
from playout.support import units

MOST_DIFFERENCES = 1_000_000


def _has(folder: Folder, metric: str, other: Folder) -> bool:
    """Whether a run has a metric, or the label or dict in which it never turned up."""
    if metric in folder.metrics:
        return True
    own, theirs = folder.manifest.fields, other.manifest.fields
    name = own.source(metric)
    return bool(name and name == theirs.source(metric) and type(own[name]) is type(theirs[name]))


def _metrics(before: Folder, after: Folder, asked: str | None) -> tuple[list[str], list[str]]:
    """Give the metrics to compare, and those that only one of the runs has."""
    known = list(after.metrics | before.metrics)
    if asked is not None:
        chosen = [asked] if asked in known else [m for m in known if m.startswith(f"{asked}:")]
        if not chosen:
            raise unknown("metric", asked, known)
        known = chosen
    shared = {m: _has(before, m, after) and _has(after, m, before) for m in known}
    if not any(shared.values()):
        raise InputError(
            f"{before.path} and {after.path} do not both have {asked or 'any metric'}. The first "
            f"has {units.some(before.metrics)}, and the second {units.some(after.metrics)}."
        )
    return [m for m in known if shared[m]], [m for m in known if not shared[m]]


def _settings(before: Folder, after: Folder) -> Iterator[str]:
    """Name what differs between the runs, other than by their sweeps."""
    if before.manifest.experiment != after.manifest.experiment:
        yield f"the experiment, from {before.manifest.experiment} to {after.manifest.experiment}"
    old, new = fingerprint_of(before.manifest), fingerprint_of(after.manifest)
    if old and new and old != new:
        is_comparable = before.values[0].keys() == after.values[0].keys()  # or a constant is named
        yield f"the code, from {old[:8]} to {new[:8]}" if is_comparable else "perhaps the code"
    files = before.manifest.files
    yield from (n for n, digest in after.manifest.files.items() if files.get(n, digest) != digest)
    for name in before.values[0] | after.values[0]:
        if name not in before.swept and name not in after.swept:
            old, new = (units.as_text(f.values[0].get(name, "unset")) for f in (before, after))
            if baselines.comparable(old) != baselines.comparable(new):
                yield f"{name}, from {old} to {new}"


def _remarks(pairing: Pairing, lone_metrics: Sequence[str]) -> Iterator[str]:
    after, before, twins = pairing
    if changes := list(_settings(before, after)):
        yield f"What changed: {comparison.listed(changes)}."
    if lone_metrics:
        yield f"Left out, as only one run has them: {comparison.listed(lone_metrics)}."
    if lists := {field.owner: None for field in records.all_fields(after.manifest.fields).values()}:
        yield f"Of the records in {units.some(lists)}, only their number is a metric."
    for folder, matched in ((before, set(twins.values())), (after, set(twins))):
        names = columns.cell_names(folder.values)
        if lone := [name for cell, name in enumerate(names) if cell not in matched]:
            yield f"Left out, as only {folder.path} has them: {comparison.listed(lone)}."
    counts = ({f.ledger.tallies[each].trials for f, each in pairing.sides(c)} for c in twins)
    if not pairing.obstacle and any(len(each) > 1 for each in counts):
        yield "The runs have different numbers of trials. Differences use those that both have."


def _findings(pairing: Pairing, results: Mapping[tuple[str, int], Difference]) -> str:
    after, before, twins = pairing
    names = columns.cell_names(after.values)
    named = {
        f"{metric} at {names[cell]}" if len(twins) > 1 else metric: result
        for (metric, cell), result in results.items()
    }
    if not pairing.obstacle and all(r.estimate[:2] == (0, 0) for r in results.values()):
        return f"No metric differs in any trial that {before.path} and {after.path} share."
    return comparison.findings(f"Against {before.path}, {after.path}", named)


def _method(pairing: Pairing, metrics: int) -> str:
    level, cells = pairing.folder.level, len(pairing.baselines)
    how = "Trials are paired by their numbers, with Student's t."
    if pairing.are_independent:
        how = (
            "Intervals are those of independent samples, and wider than they need be. To pair the "
            f"trials, run the second again with the seed {pairing.base_folder.manifest.seed}."
        )
    elif pairing.obstacle:
        how = "Intervals use the sum of the two standard errors."
    if metrics == 1:
        return f"{how} {comparison.level_note(level, cells)}"
    each = f"Each interval is {intervals.percent(level)}."
    if cells > 1:
        each = f"Each metric's {comparison.level_note(level, cells).removeprefix('The ')}"
    by_chance = f"1 in {1 / (1 - level):,.0f} of the metrics that did not change"
    return f"{how} {each} So up to {by_chance} will seem to."


def compare_runs(before: Folder, after: Folder, metric: str | None) -> Comparison:
    """Give `after` less `before`, at the level of `after`."""
    metrics, lone_metrics = _metrics(before, after, metric)
    pairing = Pairing(after, before, baselines.between_runs(before, after))
    if len(metrics) * (cells := len(pairing.baselines)) > MOST_DIFFERENCES:
        raise InputError(
            f"{len(metrics):,} metrics in {cells:,} cells are over {MOST_DIFFERENCES:,} "
            "differences, which is the limit. Name one metric."
        )
    found = differences(pairing, metrics, comparison.shared_level(after.level, cells))
    results = {(m, cell): result for m in metrics for cell, result in found[m].items()}
    rows = (
        comparison.row_of(pairing, cell, m, result, comparison.verdict_of(result))
        for (m, cell), result in results.items()
    )
    unpaired = [f"The trials cannot be paired: {pairing.obstacle}."] if pairing.obstacle else []
    sentences = [*unpaired, _findings(pairing, results), *_remarks(pairing, lone_metrics)]
    is_partial = before.is_partial or after.is_partial
    return Comparison(
        columns.with_parameters(after.values, rows, comparison.SCHEMA),
        " ".join(sentences) + comparison.warning_of(results.values(), is_partial=is_partial),
        _method(pairing, len(metrics)),
        after.swept,
        level=after.level,
        is_of_runs=True,
    )
