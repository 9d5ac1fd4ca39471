"""The best cell for a metric, and those that cannot be told from it."""

import math
from collections.abc import Sequence

from playout.errors import InputError
from playout.results.analysis import compare
from playout.results.analysis.compare import Comparison
from playout.results.analysis.conditions import Condition
from playout.results.display import numerals
from playout.results.store import columns
from playout.results.store.folder import Folder

_STANDINGS = ("best", "not told apart", "worse", "no estimate", "ruled out")


def _standing(
    folder: Folder, cell: int, conditions: Sequence[Condition]
) -> tuple[bool, bool, bool]:
    """Whether a cell surely, apparently and possibly meets the conditions."""
    checks = [(True, True, True)]
    for condition in conditions:
        estimate = folder.estimate(cell, condition.metric)
        values = [estimate.mean, *(end for end in estimate.ends if end is not None)]
        met = [value is not None and condition.holds(value) for value in values]
        checks.append((all(met), met[0], any(met)))
    surely, apparently, possibly = map(all, zip(*checks, strict=True))
    return surely, apparently, possibly


def best(folder: Folder, metric: str | None, goal: str, where: Sequence[str]) -> Comparison:
    """Keep each cell that the leader does not beat in a one-sided test.

    The true best is lost only if one of the others beats it by chance, so testing each at
    5% / (cells - 1) keeps it at least 95% of the time.
    """
    metric, count = folder.metric(metric), compare.count_comparisons(folder)
    if goal not in ("max", "min"):
        raise InputError(f"The best is the max or the min, not {goal!r}.")
    sign, conditions = 1 if goal == "max" else -1, [Condition.parse(text, folder) for text in where]
    means = {cell: folder.estimate(cell, metric).mean for cell in range(count + 1)}
    merit = {
        c: sign * mean for c, mean in means.items() if mean is not None and math.isfinite(mean)
    }
    standing = {cell: _standing(folder, cell, conditions) for cell in means}
    ranked = sorted(means, key=lambda cell: -merit.get(cell, -math.inf))
    given = f" with {' and '.join(map(str, conditions))}" if conditions else ""
    allowed = [cell for cell in ranked if cell in merit and standing[cell][1]]
    if not allowed:
        raise InputError(
            f"There is no cell{given}. Widen the sweep or ease the condition."
            if merit
            else f"No cell has a finite {metric}. Choose another metric."
        )
    leader = allowed[0]
    yardstick = next((cell for cell in allowed if standing[cell][0]), leader)
    results = compare.against(folder, metric, yardstick, 1 - 2 * compare.RISK / count)

    verdicts = {}
    for cell in ranked:
        beaten = sign * compare.direction(results[cell]) < 0
        verdict = "worse" if beaten else "not told apart" if cell in merit else "no estimate"
        verdicts[cell] = "best" if cell == leader else verdict if standing[cell][2] else "ruled out"
    verdicts = dict(sorted(verdicts.items(), key=lambda item: _STANDINGS.index(item[1])))
    names = columns.cell_names(folder.values)
    rivals = [names[cell] for cell, verdict in verdicts.items() if verdict == "not told apart"]
    value = numerals.estimate_text(folder.estimate(leader, metric))
    conclusion = (
        f"The {'highest' if sign > 0 else 'lowest'} {metric}{given} is {value}, at {names[leader]}."
    )
    conclusion += "" if standing[leader][0] else " It meets the condition only within its error."
    conclusion += (
        f" It cannot be told from {compare.listed(rivals)}."
        if rivals
        else " No other cell is as good."
    )
    kept = f"Differences are from {names[yardstick]}. "
    kept += "One-sided tests keep the true best at least 95% of the time."
    table = compare.table_of(folder, metric, yardstick, results, verdicts)
    method, swept = compare.method_of(folder, kept), columns.varying(folder.values)
    return Comparison(table, conclusion + compare.warning_of(results), method, swept)
