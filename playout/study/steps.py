"""A study's steps: first all are checked, and then each is carried out."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from playout.api.exact import Question, prepared
from playout.api.plot import check_kind, plot
from playout.api.report import picture
from playout.contract.abilities import ScriptReading
from playout.engine import questions
from playout.engine.backends.base import Backend
from playout.engine.declaration import declare
from playout.engine.execution import execute
from playout.engine.request import DEFAULT_TRIALS, build_request
from playout.errors import InputError, unknown
from playout.experiments import catalogue
from playout.exploration.question import checked_search
from playout.inputs.files import Files
from playout.inputs.sweeps import given_names, sweep
from playout.results.analysis.compare import check_baseline
from playout.results.analysis.conditions import all_of
from playout.results.analysis.names import is_metric, record_field
from playout.results.analysis.statistic import checked_statistics
from playout.results.display import answers, document, match_overview, overview
from playout.results.display.document import Document
from playout.results.display.estimates import of_estimates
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
    new_backend: Callable[[], Backend]
    progress: bool
    folders: dict[str, Folder] = field(default_factory=dict)  # of the runs: planned, then played
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    tabled: list[str] = field(default_factory=list)  # the checked steps that will leave a table

    def prepare(self, step: Step) -> Action:
        """Check a step, given those before it."""
        if step.action is None:
            return list  # text alone has no results
        if step.action in catalogue.BUILT_IN:
            action = self._question(step, step.action)
        else:
            sources = {
                "run": self._run,
                "search": self._search,
                "exact": self._exact,
                "query": self._query,
            }
            action = sources.get(step.action, self._analysis)(step)
        if step.action != "plot":
            self.tabled.append(step.name)
        return action

    def _keep(
        self, step: Step, table: pl.DataFrame, parameters: int, level: float | None = None
    ) -> Document:
        self.tables[step.name] = table
        return document.of_frame(table, parameters, level=level)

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
        _check_metric(planned, metric)
        self.folders[step.name] = planned

        def play() -> Document:
            run = execute(request, self.new_backend(), progress=self.progress)
            folder = self.folders[step.name] = open_folder(run, request.level)
            self.tables[step.name] = Run(folder).summary()
            return [overview.introduction(folder), *overview.results(folder, metric)]

        return play

    def _search(self, step: Step) -> Action:
        options = {key: value for key, value in self.defaults.items() if key != "trials"}
        options |= step.options | {"out": self.out / step.name, "most_trials": self.most_trials}
        asked = checked_search(self.files, step.subject, **options)
        self.folders[step.name] = asked.planned

        def search() -> Document:
            from playout.exploration.rounds import run_search  # which needs the extra

            found = run_search(asked, self.new_backend(), self.progress)
            folder = self.folders[step.name] = open_folder(found)
            self.tables[step.name] = found.result()
            return [overview.introduction(folder), *overview.results(folder)]

        return search

    def _exact(self, step: Step) -> Action:
        option = step.options.get
        given = given_names(option("parameters"), option("cells"), self.files)
        experiment = catalogue.find(step.subject, self.files, given, option("results"))
        swept = sweep(experiment, option("parameters"), option("cells"), self.files)
        question = Question.checked(option("chance"), option("distribution"), option("max_states"))
        solve = prepared(experiment, swept, question, ScriptReading(), swept.words)

        def answer() -> Document:
            table = solve()
            self.tables[step.name] = table
            title = f"{experiment.name}, exact"
            shown = answers.of_exact(title, experiment.remark, table, len(experiment.parameters))
            return [*shown, *swept.warnings]

        return answer

    def _question(self, step: Step, game: str) -> Action:
        table = questions.ask(game, step.subject, **{"parameters": None} | step.options)
        return lambda: self._keep(step, table, questions.leading_parameters(game, table))

    def _query(self, step: Step) -> Action:
        from playout.study import queries  # only a query waits for the SQL parser

        query = queries.checked(step.subject, self.tabled)

        def answer() -> Document:
            table = self.tables[step.name] = queries.answer(query, self.tables)
            return document.of_frame(table, named=table.columns)

        return answer

    def _analysis(self, step: Step) -> Action:
        if step.subject not in self.folders:
            raise unknown("earlier run", step.subject, self.folders)
        _check_options(step, self.folders[step.subject])
        options = dict(step.options)
        if "shares" in options:
            options["quantiles"] = options.pop("shares")
        level = options.pop("level", None)

        def analyse() -> Document:
            folder = self.folders[step.subject].at_level(level)
            run, parameters = Run(folder), len(folder.values[0])
            if step.action == "plot":
                figure = plot(run, **options, out=self.out / f"{step.name}.png")
                return [picture(figure)]
            result = getattr(run, str(step.action))(**options)
            if step.action in ("compare", "best"):
                self.tables[step.name] = result.table
                return answers.of_comparison(result)
            if step.action == "ratings":
                self.tables[step.name] = result
                return match_overview.of_ratings(folder)
            if step.action == "estimate":
                self.tables[step.name] = result
                return of_estimates(result, parameters)
            return self._keep(step, result, parameters, folder.level)

        return analyse


def _check_metric(planned: Folder, name: str | None) -> None:
    """The name may be that of a whole label, dict or series."""
    if name is None or name in planned.manifest.fields or record_field(planned, name):
        return
    if not is_metric(planned, name):
        raise unknown("metric", name, planned.metrics)


def _check_options(step: Step, planned: Folder) -> None:
    option = step.options.get
    for key in ("metric", "versus"):
        _check_metric(planned, option(key))
    planned.at_level(option("level"))
    planned.cell_number(option("cell", 0))
    check_baseline(planned, option("baseline", 0))
    check_kind(planned, option("kind", "bars"))
    where = option("condition", "") if step.action == "chance" else option("where")
    all_of(where, planned, on_rows=step.action in ("chance", "estimate"))
    if step.action == "estimate":
        if not option("expression"):
            raise InputError('An estimate needs a statistic, as in expression = "stddev(x)".')
        checked_statistics(planned, step.options["expression"], where, option("by"))
