"""A study's steps: first all are checked, and then each is carried out."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from playout import experiments, plotting, reporting, risk, runner, solving
from playout.engine import backends
from playout.engine.request import DEFAULT_TRIALS, Request
from playout.engine.stopping import StopRule
from playout.errors import InputError, unknown
from playout.experiments.files import Files
from playout.experiments.sweeps import sweep
from playout.results import answers, document, match_overview, overview
from playout.results.conditions import Condition
from playout.results.document import Document
from playout.results.folder import Folder
from playout.results.run import Run, open_folder
from playout.results.writer import is_vacant
from playout.study_file import Step

Action: TypeAlias = Callable[[], Document]  # does a step's work, and gives its part of the page


@dataclass
class Workshop:
    files: Files
    out: Path
    defaults: dict[str, Any]
    most_trials: int
    jobs: Any
    progress: bool
    folders: dict[str, Folder] = field(default_factory=dict)  # of the runs: planned, then played
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)

    def prepare(self, step: Step) -> Action:
        """Check a step, given those before it."""
        if step.action is None:
            return list
        sources = {"run": self._run, "exact": self._exact, "risk": self._risk, "query": self._query}
        return sources.get(step.action, self._analysis)(step)

    def _keep(self, step: Step, table: pl.DataFrame, parameters: int = 0) -> Document:
        self.tables[step.name] = table
        return document.of_frame(table, parameters)

    def _run(self, step: Step) -> Action:
        option, path = (self.defaults | step.options).get, self.out / step.name
        experiment = experiments.find(step.subject, self.files)
        rule = StopRule.parse(experiment, option("precision"), option("sprt"))
        trials, summary_only = option("trials", DEFAULT_TRIALS), option("summary_only", False)
        request = Request(experiment, trials, option("seed"), summary_only, rule)
        request.trials = min(request.trials, self.most_trials)
        cells = sweep(experiment, option("parameters"), option("cells"), self.files)
        request.choose_cells(cells, option("cells"), path, self.files)
        planned = request.new_folder(path) if is_vacant(path) else open_folder(path)
        request.extend(planned)
        if len(planned.values) > len(cells.cells):
            raise InputError(
                f"{path} has cells that the study no longer lists. Delete that folder."
            )
        planned.metric(option("metric"))
        self.folders[step.name] = planned

        def play() -> Document:
            workers = backends.choose(None, self.jobs, None)
            run = runner.execute(request, path, workers, progress=self.progress)
            folder = self.folders[step.name] = open_folder(run)
            self.tables[step.name] = run.summary()
            return [overview.introduction(folder), *overview.results(folder, option("metric"))]

        return play

    def _exact(self, step: Step) -> Action:
        option, experiment = step.options.get, experiments.find(step.subject, self.files)
        solving.check_solvable(experiment, option("distribution"))
        cells = sweep(experiment, option("parameters"), option("cells"), self.files).cells

        def solve() -> Document:
            table = solving.solve(experiment, cells, option("distribution"))
            self.tables[step.name] = table
            title = f"{experiment.name}, exact"
            return answers.of_exact(title, experiment.remark, table, len(experiment.parameters))

        return solve

    def _risk(self, step: Step) -> Action:
        parameters = step.options.get("parameters")
        if step.subject == "odds":
            table = risk.odds(parameters)
        elif step.subject == "needed":
            table = risk.needed(parameters, chance=step.options.get("wanted", 0.5))
        else:
            raise unknown("question for risk:", step.subject, ("odds", "needed"))
        return lambda: self._keep(step, table, table.columns.index("ties") + 1)

    def _query(self, step: Step) -> Action:
        if not re.match(r"\s*(select|with)\b", step.subject, re.IGNORECASE):
            raise InputError("A query must start with SELECT or WITH.")

        def ask() -> Document:
            try:
                return self._keep(step, pl.SQLContext(self.tables).execute(step.subject).collect())
            except pl.exceptions.PolarsError as error:
                raise InputError(f"The query fails: {str(error).splitlines()[0]}") from error

        return ask

    def _analysis(self, step: Step) -> Action:
        if step.subject not in self.folders:
            raise unknown("earlier run", step.subject, self.folders)
        _check_options(step, self.folders[step.subject])
        options = {{"shares": "quantiles"}.get(k, k): v for k, v in step.options.items()}

        def analyse() -> Document:
            folder = self.folders[step.subject]
            run, parameters = Run(folder), len(folder.values[0])
            if step.action == "plot":
                figure = plotting.plot(run, **options, out=self.out / f"{step.name}.png")
                return [reporting.picture(figure)]
            result = getattr(run, str(step.action))(**options)
            if step.action in ("compare", "best"):
                self.tables[step.name] = result.table
                return answers.of_comparison(result, parameters)
            if step.action == "ratings":
                self.tables[step.name] = result
                return match_overview.of_ratings(folder)
            return self._keep(step, result, parameters)

        return analyse


def _check_options(step: Step, planned: Folder) -> None:
    option = step.options.get
    for key in ("metric", "versus"):
        planned.metric(option(key))
    for key in ("cell", "baseline"):
        planned.cell_number(option(key, 0))
    if option("kind", "bars") not in plotting.KINDS:
        raise unknown("kind of chart", option("kind"), plotting.KINDS)
    conditions = option("condition", "") if step.action == "chance" else option("where", [])
    for condition in [conditions] if isinstance(conditions, str) else conditions:
        Condition.parse(str(condition), planned)
