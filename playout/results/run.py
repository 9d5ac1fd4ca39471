"""A run, as Python users meet it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TypeAlias

import polars as pl

from playout.errors import InputError
from playout.results.analysis import best, compare, distributions, estimates, matches, ratings
from playout.results.analysis.compare_runs import compare_runs
from playout.results.analysis.comparison import Comparison
from playout.results.analysis.grouping import By
from playout.results.analysis.quantiles import QUANTILES, quantile_table
from playout.results.analysis.statistic import Expressions
from playout.results.display import answers, frames, match_overview
from playout.results.display.estimates import of_estimates
from playout.results.display.showing import shown
from playout.results.display.warnings import warnings_of
from playout.results.store import columns
from playout.results.store.folder import Folder, layout_of
from playout.results.store.opening import read_folder
from playout.results.store.summary import cells_table, summary_table
from playout.support.hints import CellName, FilePath
from playout.support.paths import local_path

_WORTH_SORTING = 20_000_000

Level: TypeAlias = float | str | None  # as 0.99 or "99%". None is the run's own.


class Run:
    """The results in a run folder, as they stood when it was opened.

    Methods that give intervals take a `level`, such as 0.99. The default is the run's.
    """

    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    @property
    def path(self) -> Path:
        if not self._folder.is_on_disk:
            raise InputError("This run is held in memory, and has no folder. Drop keep=False.")
        return self._folder.path

    @property
    def seed(self) -> int:
        return self._folder.manifest.seed

    @property
    def is_partial(self) -> bool:
        """Whether the run is still going, or was stopped before its end."""
        asked = self._folder.manifest.search or self._folder.manifest.learning
        return self._folder.is_partial or bool(asked and not asked.conclusion)

    @property
    def stop_reason(self) -> str | None:
        """trials, precision, sprt, time-limit, interrupted or error. None while it runs."""
        return self._folder.manifest.stop_reason

    @property
    def mode(self) -> str:
        """How the trials were played: compiled, or python."""
        return self._folder.manifest.mode

    @property
    def level(self) -> float:
        """The confidence level that the run was given, or 0.95."""
        return self._folder.level

    @property
    def warnings(self) -> list[str]:
        """All that was skipped, merged or remarked on, and that bears on the numbers."""
        return warnings_of(self._folder)

    def cells(self) -> pl.DataFrame:
        """One row for each cell, with every parameter."""
        return cells_table(self._folder)

    def summary(self, *, level: Level = None) -> pl.DataFrame:
        """One row for each cell and metric: the mean, its interval and more. Reads no rows."""
        self._folder.check_parts(read=False)
        folder = self._folder.at_level(level)
        return shown(summary_table(folder), partial(frames.of_summary, folder))

    def trials(self) -> pl.LazyFrame:
        """One row for each trial, with every parameter. Checks the checksums first.

        Up to 20 million rows come sorted by cell and trial. More come as they were written.
        """
        folder = self._folder
        folder.need_rows("trials()")
        rows = folder.scan(*range(len(folder.ledger.parts)))
        spans = [span for part in folder.ledger.parts for span in part.spans]
        if spans != sorted(spans) and folder.trials_done <= _WORTH_SORTING:
            rows = rows.sort("cell", "trial")
        stored, metrics = layout_of(folder.manifest).parameters, folder.manifest.fields
        others = {n: v for n, v in folder.values[0].items() if n not in folder.manifest.columns}
        headings = columns.labels(others, ["cell", "trial", *stored, *metrics])
        constants = []
        for name, value in others.items():  # what is not in the rows is the same in every cell
            kind = columns.kind_of([value])
            constant = pl.lit(columns.stored(value, kind), kind.polars)
            constants.append(constant.alias(headings[name]))
        return rows.select("cell", "trial", *stored, *constants, *metrics)

    def compare(
        self, metric: "str | Run | None" = None, *, baseline: CellName = 0, level: Level = None
    ) -> Comparison:
        """Each cell less the baseline, which is a cell's number or a dict of its parameters.

        If several cells fit, as with `{"method": "ols"}`, each is the baseline of its scenario.
        `before.compare(after)`, with another run, is `playout.compare(before, after)`.
        """
        if not isinstance(metric, Run):
            found = compare.compare(self._folder.at_level(level), metric, baseline)
        elif baseline != 0:
            raise InputError("Of two runs, the first is the baseline. Drop baseline=.")
        else:
            found = compare_runs(self._folder, metric._folder.at_level(level), None)
        return shown(found, answers.of_comparison)

    def best(
        self,
        metric: str | None = None,
        *,
        goal: str = "max",
        where: str | Sequence[str] = (),
        level: Level = None,
    ) -> Comparison:
        """The best cell and those that cannot be told from it, as in `where="satisfied>=0.9"`."""
        found = best.best(self._folder.at_level(level), metric, goal, where)
        return shown(found, answers.of_comparison)

    def quantiles(
        self,
        metric: str | None = None,
        quantiles: float | Sequence[float | str] = QUANTILES,
        *,
        level: Level = None,
    ) -> pl.DataFrame:
        """For each cell and share, the least value that this share of the trials did not exceed."""
        shares = [quantiles] if isinstance(quantiles, float | int | str) else quantiles
        folder = self._folder.at_level(level)
        table = quantile_table(folder, metric, shares)
        return shown(table, partial(frames.of_intervals, folder, frames.ORDER_STATISTICS))

    def histogram(
        self, metric: str | None = None, *, bins: int = 64, level: Level = None
    ) -> pl.DataFrame:
        """For each cell, at most `bins` bins. Whole numbers get one each if they fit."""
        folder = self._folder.at_level(level)
        table = distributions.histogram_table(folder, metric, bins)
        return shown(table, partial(frames.of_intervals, folder, frames.WILSON))

    def chance(self, condition: str, *, level: Level = None) -> pl.DataFrame:
        """For each cell, the chance of a condition such as `"turns<=5 and not winner:red"`."""
        folder = self._folder.at_level(level)
        table = distributions.chance_table(folder, condition)
        return shown(table, partial(frames.of_intervals, folder, frames.WILSON))

    def estimate(
        self,
        expression: Expressions,
        *more: Expressions,
        by: By = None,
        where: str | Sequence[str] | None = None,
        level: Level = None,
    ) -> pl.DataFrame:
        """For each cell, any statistics with their intervals, over the trials that meet `where`.

        An expression is SQL, such as `"sum(a)/sum(b)"` or `"bias=mean(est-truth)"`, or Polars.
        A dict gives several by their names. `by` is a label, a number or a record's field, such as
        `"players.faction"`, whose values each get a row. `playout.plot` draws the table.
        """
        folder = self._folder.at_level(level)
        table = estimates.estimate_table(folder, [expression, *more], where, by)
        return shown(table, partial(of_estimates, parameters=len(folder.values[0])))

    def match(self, *, level: Level = None) -> pl.DataFrame:
        """For each cell of a match: wins, draws and losses, by seat too, and Elo."""
        folder = self._folder.at_level(level)
        return shown(matches.match_table(folder), lambda _: match_overview.of_match(folder))

    def cross_table(self) -> pl.DataFrame:
        """Each bot's score against each other bot."""
        return ratings.cross_table(self._folder)

    def ratings(self, *, level: Level = None) -> pl.DataFrame:
        """Elo ratings fitted to all cells, with mean zero."""
        folder = self._folder.at_level(level)
        return shown(ratings.ratings_table(folder), lambda _: match_overview.of_ratings(folder))

    def __repr__(self) -> str:
        from playout.results.display import overview, text

        return text.render(overview.of_run(self._folder))

    def _repr_html_(self) -> str:
        from playout.results.display import overview, page

        return page.for_notebook(overview.of_run(self._folder))


RunOrPath: TypeAlias = Run | FilePath


def path_of(run: RunOrPath) -> Path:
    return run.path if isinstance(run, Run) else local_path(run)


def open_folder(run: RunOrPath, level: float | str | None = None) -> Folder:
    """A level applies to the folder that is returned, and leaves a Run's own as it is."""
    return (run._folder if isinstance(run, Run) else read_folder(path_of(run))).at_level(level)


def load(path: FilePath) -> Run:
    """Open a run folder, finished or not. Nothing in it is imported or unpickled.

    Args:
        path: The folder.

    Returns:
        The run as it stands now.

    >>> _ = playout.run("pig", trials=10, seed=5, out="first")
    >>> load("first").seed
    5
    """
    return Run(open_folder(path))
