"""`playout.compare`: what changed from one run to another."""

from playout.results.analysis.compare_runs import compare_runs
from playout.results.analysis.comparison import Comparison
from playout.results.display import answers
from playout.results.display.showing import shown
from playout.results.run import Level, RunOrPath, open_folder


def compare(
    before: RunOrPath, after: RunOrPath, metric: str | None = None, *, level: Level = None
) -> Comparison:
    """Give the second run less the first, for every metric and every cell that both have.

    Runs with the same seed are paired trial by trial. If they cannot be, the conclusion says why.
    To compare the cells of one run, use `run.compare()`.

    Args:
        before: A `Run`, or its folder.
        after: Another, such as the same command after an edit.
        metric: Only this one, or all of a label, dict or series.
        level: Of the intervals. The default is that of `after`.

    Returns:
        The differences as a `table`, with a `conclusion` and the `method` in words.

    >>> old, new = (playout.run("pig", {"goal": goal}, trials=500, seed=1) for goal in (50, 60))
    >>> compare(old, new).table.select("metric", "verdict").rows()
    [('turns', 'higher'), ('rolls', 'higher')]
    """
    found = compare_runs(open_folder(before), open_folder(after, level), metric)
    return shown(found, answers.of_comparison)
