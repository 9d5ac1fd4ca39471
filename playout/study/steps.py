"""A study's steps: first all are checked, and then each is carried out."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from playout.api.exact import solvable, solve
from playout.api.plot import check_kind, plot
from playout.api.report import picture
from playout.engine import questions
from playout.engine.backends.choice import choose
from playout.engine.declaration import DEFAULT_TRIALS, declare
from playout.engine.execution import execute
from playout.engine.request import build_request
from playout.errors import InputError, unknown
from playout.experiments import catalogue
from playout.experiments.inputs.files import Files
from playout.experiments.inputs.sweeps import sweep
from playout.results.analysis.conditions import Condition
from playout.results.display import answers, document, match_overview, overview
from playout.results.display.document import Document
from playout.results.run import Run, open_folder
from playout.results.store.folder import Folder
from playout.results.store.writer import is_vacant
from playout.study.file import Step

Action: TypeAlias = Callable[[], Document]  # does a step's work, and gives its part of the page


@dataclass
class StudyContext:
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
        if step.action in catalogue.BUILT_IN:
            return self._question(step, step.action)
        sources = {"run": self._run, "exact": self._exact, "query": self._query}
        return sources.get(step.action, self._analysis)(step)

    def _keep(self, step: Step, table: pl.DataFrame, parameters: int = 0) -> Document:
        self.tables[step.name] = table
        return document.of_frame(table, parameters)

    def _run(self, step: Step) -> Action:
        options, path = self.defaults | step.options, self.out / step.name
        metric = options.pop("metric", None)
        request = build_request(self.files, step.subject, out=path, **options)
        request = replace(request, trials=min(request.trials or DEFAULT_TRIALS, self.most_trials))
        planned = declare(request, None if is_vacant(path) else open_folder(path)).folder
        if len(planned.values) > len(request.sweep.cells):
            raise InputError(
                f"{path} has cells that the study no longer lists. Delete that folder."
            )
        planned.metric(metric)
        self.folders[step.name] = planned

        def play() -> Document:
            run = execute(request, choose(None, self.jobs, None), progress=self.progress)
            folder = self.folders[step.name] = open_folder(run)
            self.tables[step.name] = run.summary()
            return [overview.introduction(folder), *overview.results(folder, metric)]

        return play

    def _exact(self, step: Step) -> Action:
        option = step.options.get
        experiment = solvable(catalogue.find(step.subject, self.files), option("distribution"))
        cells = sweep(experiment, option("parameters"), option("cells"), self.files).cells

        def answer() -> Document:
            table = solve(experiment, cells, option("distribution"))
            self.tables[step.name] = table
            title = f"{experiment.name}, exact"
            return answers.of_exact(title, experiment.remark, table, len(experiment.parameters))

        return answer

    def _question(self, step: Step, game: str) -> Action:
        table = questions.ask(game, step.subject, **{"parameters": None} | step.options)
        return lambda: self._keep(step, table, questions.leading_parameters(game, table))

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
                figure = plot(run, **options, out=self.out / f"{step.name}.png")
                return [picture(figure)]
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
    check_kind(planned, option("kind", "bars"))
    conditions = option("condition", "") if step.action == "chance" else option("where", [])
    for condition in [conditions] if isinstance(conditions, str) else conditions:
        Condition.parse(str(condition), planned)
