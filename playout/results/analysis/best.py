"""The best cell for a metric, and those that cannot be told from it."""

from collections.abc import Mapping, Sequence
from enum import IntEnum

from playout.errors import InputError
from playout.results.analysis import compare, comparison, evidence
from playout.results.analysis.comparison import NO_ESTIMATE, NOT_TOLD_APART, TOO_THIN, Comparison
from playout.results.analysis.conditions import Clause, Condition, Where, all_of
from playout.results.analysis.differences import Pairing, differences, of_all_trials
from playout.results.stats import intervals, numerals
from playout.results.stats.intervals import Estimate
from playout.results.store import columns
from playout.results.store.folder import Folder

BEST, BEST_RANKED = "best", "best of those ranked"
MAY_MISS, WORSE, RULED_OUT = "may miss the condition", "worse", "ruled out"
_ORDER = (BEST, BEST_RANKED, NO_ESTIMATE, MAY_MISS, NOT_TOLD_APART, TOO_THIN, WORSE, RULED_OUT)


class Meets(IntEnum):
    """Whether a cell meets a condition. `and` takes the least, and `or` the greatest."""

    NO = 0
    UNKNOWN = 1  # the condition's metric has no estimate
    PERHAPS = 2
    YES = 3


def meets(folder: Folder, cell: int, condition: Condition) -> Meets:
    def judge(clause: Clause) -> Meets:
        if clause.is_parameter:
            return Meets.YES if clause.holds(folder.values[cell][clause.name]) else Meets.NO
        if not evidence.is_finite(folder.estimate(cell, clause.name)):
            return Meets.UNKNOWN
        surely, possibly = clause.holds_between(*evidence.range_of_mean(folder, cell, clause.name))
        return Meets.YES if surely else Meets.PERHAPS if possibly else Meets.NO

    return condition.fold(judge, min, max)


def on_means(folder: Folder, where: Where) -> Condition | None:
    condition = all_of(where, folder)
    for clause in condition.clauses if condition else ():
        if not clause.relation and not clause.is_parameter:
            raise InputError(
                f'Cells are judged by their means. Give a limit, as in "{clause.name}>=0.9".'
            )
    return condition


def _why_unranked(folder: Folder, cells: Sequence[int], metrics: Sequence[str]) -> str:
    estimates = ((metric, folder.estimate(cell, metric)) for cell in cells for metric in metrics)
    reasons = {f"{metric}: {e.caveat}" for metric, e in estimates if not evidence.is_finite(e)}
    return "; ".join(sorted(reasons))


def _conclusion(
    folder: Folder,
    metrics: Sequence[str],
    goal: str,
    given: str,
    leader: int,
    verdicts: Mapping[int, str],
) -> str:
    """`metrics` are the one to rank by and then those of the conditions, which `given` states."""
    names = columns.cell_names(folder.values)
    others: dict[str, list[int]] = {verdict: [] for verdict in _ORDER}
    for cell, verdict in verdicts.items():
        if cell != leader:
            others[verdict].append(cell)
    named = {v: comparison.listed([names[cell] for cell in cells]) for v, cells in others.items()}
    value = numerals.estimate_text(folder.estimate(leader, metrics[0]))
    extreme = f"{'highest' if goal == 'max' else 'lowest'} {metrics[0]}"
    found = f"is {value}, at {names[leader]}."

    sentences = []
    if unranked := others[NO_ESTIMATE]:
        why = _why_unranked(folder, unranked, metrics)
        sentences.append(f"No best can be named: {named[NO_ESTIMATE]} could not be ranked ({why}).")
    if verdicts[leader] == MAY_MISS:
        sentences.append(f"No cell is shown to have {given}.")
        sentences.append(f"Of those that may miss the condition, the {extreme} {found}")
        return " ".join(sentences)
    opening = "Of the other cells, the" if unranked else "The"
    sentences.append(f"{opening} {extreme}{f' with {given}' if given else ''} {found}")
    if others[NOT_TOLD_APART]:
        sentences.append(f"It cannot be told from {named[NOT_TOLD_APART]}.")
    if others[TOO_THIN]:
        sentences.append(f"The sample is too thin to tell it from {named[TOO_THIN]}.")
    if others[MAY_MISS]:
        sentences.append(f"As good or better, but may miss the condition: {named[MAY_MISS]}.")
    if len(sentences) == 1:
        sentences.append(f"No other cell{' that meets the condition' if given else ''} is as good.")
    return " ".join(sentences)


def best(folder: Folder, metric: str | None, goal: str, where: Where) -> Comparison:
    """Keep each cell that the leader does not beat in a one-sided test.

    The true best is lost only if one of the others beats it by chance, so testing each at
    (1 - level) / (cells - 1) keeps it as often as the level says. Only a cell that is shown to meet
    the conditions can beat another.
    """
    metric, count = folder.metric(metric), compare.count_comparisons(folder)
    if goal not in ("max", "min"):
        raise InputError(f"The best is the max or the min, not {goal!r}.")
    sign, condition = 1 if goal == "max" else -1, on_means(folder, where)
    cells, given = range(count + 1), str(condition or "")
    metrics = [metric, *(condition.metrics if condition else ())]
    standing = [meets(folder, cell, condition) if condition else Meets.YES for cell in cells]
    estimates = {cell: folder.estimate(cell, metric) for cell in cells}
    merit = {c: sign * (e.mean or 0) for c, e in estimates.items() if evidence.is_finite(e)}

    candidates = [cell for cell in merit if standing[cell] >= Meets.PERHAPS]
    if not candidates:
        if possible := [cell for cell in cells if standing[cell] != Meets.NO]:
            why = _why_unranked(folder, possible, metrics)
            advice = "Finish the run" if folder.is_partial else "Choose another metric"
            raise InputError(f"No cell can be ranked ({why}). {advice}.")
        raise InputError(f"There is no cell with {given}. Widen the sweep or ease the condition.")
    leader = max(candidates, key=lambda cell: (standing[cell], merit[cell]))
    pairing = Pairing(folder, folder, dict.fromkeys(cells, leader))
    results = differences(pairing, [metric], 1 - 2 * (1 - folder.level) / count)[metric]
    results[leader] = of_all_trials(folder, leader, metric, Estimate(0.0))

    def verdict_of(cell: int) -> str:
        against_leader = comparison.verdict_of(results[cell])
        if standing[cell] == Meets.NO:
            return RULED_OUT
        if standing[leader] == Meets.YES and against_leader == ("lower" if sign > 0 else "higher"):
            return WORSE
        if cell not in merit or standing[cell] == Meets.UNKNOWN:
            return NO_ESTIMATE
        if standing[cell] == Meets.PERHAPS:
            return MAY_MISS
        return TOO_THIN if against_leader in (TOO_THIN, NO_ESTIMATE) else NOT_TOLD_APART

    verdicts = {cell: verdict_of(cell) for cell in cells}
    if standing[leader] == Meets.YES:
        verdicts[leader] = BEST_RANKED if NO_ESTIMATE in verdicts.values() else BEST
    order = sorted(cells, key=lambda c: (c != leader, _ORDER.index(verdicts[c]), -merit.get(c, 0)))
    verdicts = {cell: verdicts[cell] for cell in order}
    rows = (comparison.row_of(pairing, c, metric, results[c], verdicts[c]) for c in order)

    method = f"Differences are from {columns.cell_names(folder.values)[leader]}. "
    level = intervals.percent(folder.level)
    method += f"One-sided tests keep the true best at least {level} of the time."
    if condition:
        method += f" Conditions are judged by each cell's own {level} interval."
    conclusion = _conclusion(folder, metrics, goal, given, leader, verdicts)
    return Comparison(
        columns.with_parameters(folder.values, rows, comparison.SCHEMA),
        conclusion + comparison.warning_of(results.values(), is_partial=folder.is_partial),
        compare.method_of(folder, method),
        columns.varying(folder.values),
        is_ranking=True,
        level=folder.level,
    )
